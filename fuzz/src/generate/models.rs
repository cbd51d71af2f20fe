//! Floating-point models, as attributes and as options.

use nc::Options;

use super::Generator;
use crate::choices::Choices;

/// The models under which no pass may change a value.
const EXACT: &[(u32, &str)] =
    &[(2, "consistent"), (5, "strict"), (3, "consistent, double"), (1, "except"), (1, "strict, no-except")];
const RELAXED: &[(u32, &str)] =
    &[(8, "fast"), (5, "fast=2"), (3, "precise"), (1, "double"), (1, "fast, double"), (1, "precise, except")];

/// Which models a program may use.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Freedom {
    #[default]
    None,
    Exact,
    Any,
}

impl Freedom {
    pub fn choose(choices: &mut Choices) -> Freedom {
        choices.weighted(&[(68, Freedom::None), (12, Freedom::Exact), (20, Freedom::Any)])
    }
}

impl Generator {
    /// An `fp_model` attribute and a space, or nothing.
    pub fn model(&mut self, chance: u32) -> String {
        if self.freedom == Freedom::None || !self.choices.percent(chance) {
            return String::new();
        }
        let is_relaxed = self.freedom == Freedom::Any && !self.choices.percent(20);
        format!("#[fp_model({})] ", self.choices.weighted(if is_relaxed { RELAXED } else { EXACT }))
    }

    /// The switches. If there are any, a comment in the file spells them.
    pub fn options(&mut self) -> Options {
        let mut words = Vec::new();
        let mut switch = |chance, word| {
            let is_on = self.freedom == Freedom::Any && self.choices.percent(chance);
            words.extend(is_on.then_some(word));
            is_on
        };
        let (no_fma, protect_parens) = (switch(10, "--no-fma"), switch(20, "--protect-parens"));
        let [prec_div, prec_sqrt] =
            [["--prec-div", "--no-prec-div"], ["--prec-sqrt", "--no-prec-sqrt"]].map(|[forbid, allow]| {
                if switch(10, forbid) { Some(true) } else { switch(15, allow).then_some(false) }
            });
        if !words.is_empty() {
            self.items.push(format!("// {}", words.join(" ")));
        }
        Options { no_fma, protect_parens, prec_div, prec_sqrt, ..Options::default() }
    }
}
