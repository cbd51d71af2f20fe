//! What decides the meaning of a source file, beside its text.

use nc_dialects::{Diagnostic, FpModel, Provision};

use crate::fp_words::check_model;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The model of code that has no `#[fp_model]`. [`fp_model`](crate::fp_model) reads one from words.
    pub fp_model: FpModel,
    /// No code fuses a multiplication into an addition, whatever its model.
    pub no_fma: bool,
    /// If true, all code rounds each quotient correctly. If false, code with no `#[fp_model]` need not.
    pub prec_div: Option<bool>,
    /// The same for square roots.
    pub prec_sqrt: Option<bool>,
    /// No code reorders or fuses across parentheses, whatever its model.
    pub protect_parens: bool,
    /// Every kernel is `#[ftz]`.
    pub ftz: bool,
    /// Code may rest on a declared range without checking it, unless a memory access does.
    pub assume_ranges: bool,
    /// Each float constant that may not be exactly what the source means gets an entry in `Function::origins`.
    pub traces_constants: bool,
    /// The IR is for precision tuning: it has a `pin` for each value of a variable with a wish.
    pub marks_wishes: bool,
    /// The IR is for floating-point checks: a `Watch` follows each operation, and no model takes values to be finite.
    pub watches_floats: bool,
    /// Names of consts, each with the expression that replaces its value.
    pub defines: Vec<(String, String)>,
}

impl Options {
    /// Refuses options that contradict each other.
    pub fn check(&self) -> Result<(), Diagnostic> {
        check_model(self.fp_model)?;
        let loosened = self.switches().into_iter().find(|&(.., forbids)| forbids == Some(false));
        match loosened.filter(|_| self.fp_model.is_strict()) {
            None => Ok(()),
            Some((name, ..)) => {
                Err(Diagnostic::new(format!("`--no-{name}` cannot be combined with `strict` or `except`"))
                    .note(
                        "an estimate neither rounds in the caller's mode nor raises the flags of the source",
                    )
                    .help("drop it, and put `#[fp_model(fast)]` on the code that may be approximate"))
            }
        }
    }

    /// The model of code that has no `#[fp_model]`, with the switches applied.
    pub fn default_model(&self) -> FpModel {
        let allowed = self.switches().into_iter().filter(|&(.., forbids)| forbids == Some(false));
        self.restrict(allowed.fold(self.fp_model, |model, (_, provision, _)| model.with(provision)))
    }

    /// What is left of a model after the switches that forbid.
    pub(crate) fn restrict(&self, model: FpModel) -> FpModel {
        let forbidden = self.switches().into_iter().filter(|&(.., forbids)| forbids == Some(true));
        let model = if self.watches_floats { model.without(Provision::Finite) } else { model };
        forbidden.fold(model, |model, (_, provision, _)| model.without(provision))
    }

    /// The name of each switch, what it is about, and whether it forbids or allows that.
    fn switches(&self) -> [(&'static str, Provision, Option<bool>); 3] {
        [
            ("no-fma", Provision::Fuse, self.no_fma.then_some(true)),
            ("prec-div", Provision::LooseDivision, self.prec_div),
            ("prec-sqrt", Provision::LooseRoot, self.prec_sqrt),
        ]
    }
}
