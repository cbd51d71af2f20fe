//! Writes a random, well-typed program. Each file adds one family of constructs, as rows of a weighted
//! table whose first row is the simplest.
//!
//! Nothing is declared ahead: whatever needs an array or a variable takes one that fits, or else declares it.

mod arrays;
mod builtins;
mod carried;
mod constants;
mod expressions;
mod functions;
mod kernel;
mod layouts;
mod loops;
mod operators;
mod places;
mod records;
mod scopes;
mod statements;
mod subscripts;
mod types;

use crate::choices::Choices;
use scopes::Frame;
use types::Type;

pub use kernel::KERNEL;
pub use subscripts::INDEX_PREFIX;

pub struct Generated {
    pub source: String,
    /// Whether some of it is under a model that lets passes change values.
    pub is_relaxed: bool,
    /// Seeds the arguments of its calls.
    pub data_seed: u64,
    pub choices: Choices,
}

pub fn generate(mut choices: Choices) -> Generated {
    let data_seed = choices.below(1 << 30) as u64;
    let is_relaxed = choices.percent(15);
    let budget = choices.weighted(&[(14, 5), (5, 9), (1, 18)]);
    let mut generator = Generator { choices, is_relaxed, budget, ..Generator::default() };
    let kernel = generator.kernel();
    generator.items.push(kernel);
    Generated {
        source: generator.items.join("\n\n") + "\n",
        is_relaxed,
        data_seed,
        choices: generator.choices,
    }
}

#[derive(Default)]
struct Generator {
    choices: Choices,
    is_relaxed: bool,
    /// The finished items of the file.
    items: Vec<String>,
    /// The kernel or `fn` being written.
    frame: Frame,
    /// The types used so far.
    palette: Vec<Type>,
    names: usize,
    /// How many more statements and operations there may be. Small programs compile fast and find as much.
    budget: usize,
    /// Of the expression being written.
    depth: usize,
}

impl Generator {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Takes one from the budget, if there is any left.
    fn spend(&mut self) -> bool {
        self.budget.checked_sub(1).map(|rest| self.budget = rest).is_some()
    }

    /// Marks the choices that `write` makes as a unit, for the shrinker.
    fn spanned<T>(&mut self, write: impl FnOnce(&mut Generator) -> T) -> T {
        let start = self.choices.made.len();
        let written = write(self);
        self.choices.spans.push(start..self.choices.made.len());
        written
    }

    /// An `fp_model` attribute and a space, or nothing.
    fn model(&mut self, chance: u32) -> &'static str {
        if !self.is_relaxed || !self.choices.percent(chance) {
            return "";
        }
        self.choices.weighted(&[(5, "#[fp_model(fast)] "), (1, "#[fp_model(consistent)] ")])
    }
}
