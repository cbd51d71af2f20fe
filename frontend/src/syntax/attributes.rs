//! Attributes, and where each may stand.

use nc_dialects::{Diagnostic, FpModel};

use super::{Children, Pair, Tree};
use crate::ast::Name;
use crate::fp_words::model_in_source;
use crate::spelling::not_found;

/// What attributes are written on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    Kernel,
    ForLoop,
    /// A `fn`, a block, or any other statement.
    Code,
    OtherItem,
}

#[derive(Default)]
pub(super) struct Attributes {
    pub model: Option<FpModel>,
    /// The settings of each `#[fp_model]` so far.
    words: Vec<Name>,
    pub no_alloc: bool,
    pub ftz: bool,
    pub must_vectorize: bool,
}

impl Tree<'_> {
    pub(super) fn attributes(&mut self, pairs: Vec<Pair>, subject: Subject) -> Attributes {
        let mut attributes = Attributes::default();
        for pair in pairs {
            let error = self.attribute(pair, subject, &mut attributes).err();
            self.errors.extend(error);
        }
        attributes
    }

    fn attribute(
        &mut self,
        pair: Pair,
        subject: Subject,
        attributes: &mut Attributes,
    ) -> Result<(), Diagnostic> {
        let whole = self.span(&pair);
        let mut children = Children::of(pair);
        let Name { text, span } = self.name(&children.required());
        let (is_allowed, place) = match (text.as_str(), children.next()) {
            ("fp_model", Some(setting)) => {
                attributes.words.push(self.name(&setting));
                attributes.model = Some(model_in_source(&attributes.words)?);
                (subject != Subject::OtherItem, "a kernel, a fn, a statement or a block")
            }
            ("fp_model", None) => {
                return Err(
                    Diagnostic::new("`#[fp_model]` needs a model").label(span, "write `#[fp_model(fast)]`")
                );
            }
            ("no_alloc", None) => {
                attributes.no_alloc = true;
                (subject == Subject::Kernel, "a kernel")
            }
            ("ftz", None) => {
                attributes.ftz = true;
                (subject == Subject::Kernel, "a kernel")
            }
            ("must_vectorize", None) => {
                attributes.must_vectorize = true;
                (subject == Subject::ForLoop, "a `for` loop")
            }
            ("no_alloc" | "ftz" | "must_vectorize", Some(setting)) => {
                return Err(Diagnostic::new(format!("`#[{text}]` takes no setting"))
                    .label(self.span(&setting), "remove this"));
            }
            _ => {
                return Err(not_found(
                    "the attribute",
                    &text,
                    span,
                    ["fp_model", "must_vectorize", "no_alloc", "ftz"],
                ));
            }
        };
        if is_allowed {
            Ok(())
        } else {
            Err(Diagnostic::new(format!("`#[{text}]` goes on {place}")).label(whole, "not allowed here"))
        }
    }
}
