//! Writes a random, well-typed program. Each file adds one family of constructs, as rows of a weighted
//! table whose first row is the simplest.
//!
//! Nothing is declared ahead: whatever needs an array or a variable takes one that fits, or else declares it.

mod arrays;
mod builtins;
mod carried;
mod chains;
mod constants;
mod expressions;
mod fixed_point;
mod folds;
mod functions;
mod fusion;
mod irregular;
mod kernel;
mod layouts;
mod loops;
mod models;
mod nests;
mod networks;
mod operators;
mod places;
mod ranges;
mod records;
mod scopes;
mod statements;
mod subscripts;
mod tables;
mod threads;
mod tiles;
mod types;
mod walks;

use crate::choices::Choices;
use models::Freedom;
use scopes::Frame;
use types::Type;

pub use kernel::KERNEL;
pub use subscripts::INDEX_PREFIX;

pub struct Generated {
    pub source: String,
    pub options: nc::Options,
    /// Whether some of it is under a model that lets passes change values.
    pub is_relaxed: bool,
    /// Whether chance picks the schedules of its nests, and not the cost model.
    pub has_random_schedules: bool,
    /// Seeds the arguments of its calls.
    pub data_seed: u64,
    pub choices: Choices,
}

/// The program of a seed, or else the one that is all one nest.
pub fn seeded(seed: u64, is_nest: bool) -> Generated {
    generate(Choices::seeded(seed).starting_with(is_nest.then_some(1)))
}

pub fn generate(mut choices: Choices) -> Generated {
    let is_nest = choices.percent(12);
    let has_random_schedules = choices.percent(if is_nest { 75 } else { 30 });
    let data_seed = choices.below(1 << 30) as u64;
    let freedom = Freedom::choose(&mut choices);
    let budget = choices.weighted(&[(14, 5), (5, 9), (1, 18)]);
    let mut generator = Generator { choices, freedom, budget, ..Generator::default() };
    let options = generator.options();
    let kernel = match is_nest {
        true if generator.choices.percent(30) => generator.table_kernel(),
        true => generator.nest_kernel(),
        false => generator.kernel(),
    };
    generator.items.extend(has_random_schedules.then(|| "// under random schedules".into()));
    generator.items.push(kernel);
    let source = generator.items.join("\n\n") + "\n";
    Generated {
        source: generator.with_threads(source, &options),
        options,
        is_relaxed: freedom == Freedom::Any,
        has_random_schedules,
        data_seed,
        choices: generator.choices,
    }
}

#[derive(Default)]
struct Generator {
    choices: Choices,
    freedom: Freedom,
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
}
