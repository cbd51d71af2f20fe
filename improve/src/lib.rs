//! Searches for forms of a kernel's formulas that have less round-off, and writes them as nc source.
//!
//! [`sites`] lists the formulas, and a [`Search`] works on one. Forms come from an e-graph of identities and from
//! series, and are judged against real values at sample points. So the errors here are measured, and never proved.

mod estimate;
mod graph;
mod normal;
mod points;
mod pool;
mod ratio;
mod regimes;
mod search;
mod series;
mod source;
mod table;
mod term;
mod truth;

use std::fmt;

use egg::Id;
use nc_dialects::{Function, Sources};

use self::points::{Sampler, Spread};
pub use self::source::{Edit, Site};
use self::source::{Formula, MOST_OPS, MOST_VARIABLES, Outline};
use self::truth::Sample;

/// The points on which errors are reported. The search sees none of them.
const TEST_POINTS: [(Spread, usize); 2] = [(Spread::Floats, 512), (Spread::Ordinary, 256)];

/// The formulas that go into the real outputs of a kernel, which the front end has lowered with its constants traced.
pub fn sites(kernel: &Function) -> Vec<Site> {
    Outline::new(kernel).sites()
}

/// Why a formula was not searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    TooLarge,
    Half,
    Unnamed,
    Varies,
    FewPoints,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Refusal::TooLarge => write!(out, "it has more than {MOST_OPS} values or {MOST_VARIABLES} inputs"),
            Refusal::Half => out.write_str("it computes in a 16-bit type"),
            Refusal::Unnamed => out.write_str("it uses a value that the kernel's own text does not name"),
            Refusal::Varies => out.write_str("it is another formula for each element"),
            Refusal::FewPoints => {
                out.write_str("too few random inputs meet its conditions and give a finite result")
            }
        }
    }
}

/// A form, as source.
#[derive(Clone, Debug)]
pub enum Text {
    Edit(Edit),
    /// The formula alone, where the source cannot be edited.
    Kernel(String),
}

/// Gives the traced kernel that some text makes, with its sources, or `None` if it has an error or is not wanted.
pub type Lower<'a> = &'a mut dyn FnMut(&Text) -> Option<(Function, Sources)>;

/// Errors in bits: the logarithm of one more than the number of floats between a result and the real one.
#[derive(Clone, Copy, Debug)]
pub struct Errors {
    /// The mean over inputs that are drawn evenly from the floats.
    pub all_floats: f64,
    /// The mean over inputs of middling size, and those near a constant or each other.
    pub ordinary: f64,
    pub worst: f64,
}

impl Errors {
    /// Whether the difference is worth an edit.
    pub fn is_clearly_below(&self, other: &Errors) -> bool {
        let gains = [other.all_floats - self.all_floats, other.ordinary - self.ordinary];
        gains[0] + gains[1] > 0.3 || gains[0] + gains[1] > 0.0 && other.worst - self.worst > 8.0
    }
}

/// What has been found for one site.
pub struct Search<'k> {
    outline: Outline<'k>,
    sources: &'k Sources,
    site: &'k Site,
    formula: Formula,
    forms: Vec<Id>,
}

impl<'k> Search<'k> {
    pub fn run(kernel: &'k Function, sources: &'k Sources, site: &'k Site) -> Result<Search<'k>, Refusal> {
        let outline = Outline::new(kernel);
        let mut formula = Formula::read(&outline, sources, site)?;
        let forms = search::search(&mut formula)?;
        Ok(Search { outline, sources, site, formula, forms })
    }

    /// How many forms did better than the user's at the training points. The best has rank 0.
    pub fn form_count(&self) -> usize {
        self.forms.len()
    }

    /// The source of the form of this rank. `lower` is last called with the text that this gives.
    pub fn text(&mut self, rank: usize, lower: Lower) -> Option<Text> {
        self.formula.write(&self.outline, self.sources, self.site, self.forms[rank], lower)
    }

    /// The errors of the user's form, and of the best one if there is any.
    pub fn measure(&self) -> (Errors, Option<Errors>) {
        let formula = &self.formula;
        let mut sampler = Sampler::new(&formula.terms, formula.root, &formula.domain, 2);
        let samples = TEST_POINTS.map(|(spread, count)| {
            let mut sample = Sample::default();
            sample.extend(formula, &mut sampler, spread, count);
            sample
        });
        let errors = |form: Id| {
            let bits = samples.each_ref().map(|sample| sample.errors(formula, form));
            let [all_floats, ordinary] =
                bits.each_ref().map(|bits| bits.iter().sum::<f64>() / bits.len() as f64);
            Errors { all_floats, ordinary, worst: bits.into_iter().flatten().fold(0.0, f64::max) }
        };
        (errors(formula.root), self.forms.first().copied().map(errors))
    }
}
