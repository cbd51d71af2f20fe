//! Reads a formula out of a kernel, and writes another form of it back as source.

mod edit;
mod outline;
mod print;
mod read;

use egg::Id;
use nc_dialects::{Function, MathLibrary, Scalar, Sources, Span};
use rustc_hash::FxHashMap;

pub use self::edit::Edit;
use self::outline::{Key, Slot};
pub use self::outline::{Outline, Site};
use self::read::Reader;
pub use self::read::{MOST_OPS, MOST_VARIABLES};
use crate::points::{Domain, Sampler, Spread};
use crate::table::Table;
use crate::term::Terms;
use crate::{Lower, Refusal, Text};

pub struct Formula {
    pub terms: Terms,
    pub root: Id,
    pub variables: Vec<Variable>,
    pub domain: Domain,
    pub library: Option<MathLibrary>,
    /// The user's names for some of its parts.
    names: FxHashMap<Id, String>,
    /// Some of its variables are spelled as arrays.
    is_whole_array: bool,
}

pub struct Variable {
    key: Key,
    text: String,
    /// Those of its `in` range.
    ends: [Option<f64>; 2],
}

impl Formula {
    pub fn read(outline: &Outline, sources: &Sources, site: &Site) -> Result<Formula, Refusal> {
        let scalar = outline.kernel.ty(site.value).scalar;
        if !matches!(scalar, Scalar::F32 | Scalar::F64) {
            return Err(Refusal::Half);
        }
        let empty = || {
            let (root, variables, domain, names) = Default::default();
            let (terms, library) = (Terms::new(scalar), outline.kernel.library);
            Formula { terms, root, variables, domain, library, names, is_whole_array: false }
        };
        let mut formula = empty();
        Reader::new(outline, sources, &mut formula).read(site)?;
        let shape = |value| {
            let mut copy = empty();
            Reader::new(outline, sources, &mut copy).read_shape(value)
        };
        let own = shape(site.value);
        if site.copies.iter().all(|&copy| shape(copy) == own) { Ok(formula) } else { Err(Refusal::Varies) }
    }

    /// Source that has been seen to give `form`: an edit if one is wanted and can be found, or else a kernel.
    pub fn write(
        &mut self,
        outline: &Outline,
        sources: &Sources,
        site: &Site,
        form: Id,
        lower: Lower,
    ) -> Option<Text> {
        let edits = edit::edits(outline, sources, site, self, form).into_iter().map(Text::Edit);
        let kernel = Text::Kernel(edit::kernel(&outline.kernel.signature.name, self, form));
        edits.chain([kernel]).find(|text| {
            lower(text).is_some_and(|(kernel, sources)| self.gives(&kernel, &sources, site, text, form))
        })
    }

    fn gives(&mut self, kernel: &Function, sources: &Sources, site: &Site, text: &Text, form: Id) -> bool {
        let outline = Outline::new(kernel);
        let keys: Vec<Key> = self.variables.iter().map(|variable| variable.key).collect();
        let mut slot = site.slot;
        if let Text::Kernel(_) = text {
            slot = Slot::Store(0);
            let parameters = self.variables.iter_mut().zip(&kernel[kernel.body].parameters);
            parameters.for_each(|(variable, &parameter)| variable.key = outline.key(parameter));
        }
        let found =
            outline.value_in(slot).and_then(|value| Reader::new(&outline, sources, self).read_again(value));
        self.variables.iter_mut().zip(keys).for_each(|(variable, key)| variable.key = key);
        let points =
            Sampler::new(&self.terms, self.root, &self.domain, 3).draw(&self.terms, Spread::Hostile, 512);
        let mut table = Table::new(points);
        found.is_some_and(|found| {
            let [found, wanted] = [found, form].map(|term| table.column(&self.terms, term));
            found
                .iter()
                .zip(&*wanted)
                .all(|(a, b)| a.value == b.value || a.value.is_nan() && b.value.is_nan())
        })
    }
}

fn is_within(inner: Span, outer: Span) -> bool {
    inner.file == outer.file && outer.start <= inner.start && inner.end <= outer.end
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_numeric())
        && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}
