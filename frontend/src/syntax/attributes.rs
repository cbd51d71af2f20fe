//! Attributes, and where each may stand.

use nc_dialects::{Diagnostic, FpModel};

use super::{Children, Pair, Tree};
use crate::ast::{Name, Wish, WishKind};
use crate::fp_words::{model_in_source, words};
use crate::spelling::not_found;

/// What attributes are written on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    Kernel,
    ForLoop,
    Let,
    /// Of a kernel.
    Parameter,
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
    pub wish: Option<Wish>,
    pub tuned_outputs: Vec<Name>,
    /// The names and values in `#[bench]`.
    pub bench: Vec<(String, String)>,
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
        let mut wish = |kind: WishKind| match attributes.wish.replace(Wish { kind, span: whole }) {
            Some(earlier) => {
                Err(Diagnostic::new("only one of `#[keep]`, `#[retype]` and `#[format]` can stand here")
                    .label(whole, "a second one")
                    .label(earlier.span, "the first"))
            }
            None => Ok(()),
        };
        let on_variable =
            (matches!(subject, Subject::Let | Subject::Parameter), "a `let`, or a kernel's parameter");
        let (is_allowed, place) = match (text.as_str(), children.next()) {
            ("keep", None) => wish(WishKind::Keep).map(|()| on_variable)?,
            ("format", Some(ty)) => wish(WishKind::Format(self.ty(ty))).map(|()| on_variable)?,
            ("retype", None) => {
                wish(WishKind::Retype)?;
                (
                    matches!(subject, Subject::Kernel | Subject::Parameter),
                    "a kernel, or one of its parameters",
                )
            }
            ("tune", Some(setting)) => {
                let list = self.name(&setting);
                attributes
                    .tuned_outputs
                    .extend(words(&list).map(|(text, span)| Name { text: text.into(), span }));
                (subject == Subject::Kernel, "a kernel")
            }
            ("bench", setting) => {
                let list =
                    setting.map(|setting| self.name(&setting)).unwrap_or(Name { text: String::new(), span });
                for item in list.text.trim_end().trim_end_matches(',').split(',') {
                    let refusal = || {
                        Diagnostic::new("`#[bench]` takes names with values")
                            .label(list.span, "write `#[bench(n = 1000, x = 0.5)]`")
                    };
                    let (name, value) = item.split_once('=').ok_or_else(refusal)?;
                    attributes.bench.push((name.trim().into(), value.trim().into()));
                }
                (subject == Subject::Kernel, "a kernel")
            }
            ("format" | "tune", None) => {
                let example =
                    if text == "tune" { "write `#[tune(y)]`" } else { "write `#[format(fix<8, 8>)]`" };
                return Err(Diagnostic::new(format!("`#[{text}]` needs a setting")).label(span, example));
            }
            ("fp_model", Some(setting)) => {
                attributes.words.push(self.name(&setting));
                attributes.model = Some(model_in_source(&attributes.words)?);
                (
                    !matches!(subject, Subject::OtherItem | Subject::Parameter),
                    "a kernel, a fn, a statement or a block",
                )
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
            ("no_alloc" | "ftz" | "must_vectorize" | "keep" | "retype", Some(setting)) => {
                return Err(Diagnostic::new(format!("`#[{text}]` takes no setting"))
                    .label(self.span(&setting), "remove this"));
            }
            _ => {
                return Err(not_found(
                    "the attribute",
                    &text,
                    span,
                    [
                        "fp_model",
                        "must_vectorize",
                        "no_alloc",
                        "ftz",
                        "keep",
                        "retype",
                        "format",
                        "tune",
                        "bench",
                    ],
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
