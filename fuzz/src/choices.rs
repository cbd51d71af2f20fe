//! The sequence of decisions that makes a program. Any sequence makes a valid one, and a shorter or lower
//! sequence a simpler one, so a shrinker needs to know nothing of the language.

use std::ops::Range;

use fastrand::Rng;

#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub made: Vec<u32>,
    /// The runs of `made` that each gave one statement or expression.
    pub spans: Vec<Range<usize>>,
    script: Vec<u32>,
    /// Decides once the script has ended. Without it, every decision from there on is 0.
    random: Option<Rng>,
}

impl Choices {
    pub fn seeded(seed: u64) -> Choices {
        Choices { random: Some(Rng::with_seed(seed)), ..Choices::default() }
    }

    pub fn scripted(script: Vec<u32>) -> Choices {
        Choices { script, ..Choices::default() }
    }

    pub fn starting_with(self, choice: Option<u32>) -> Choices {
        Choices { script: choice.into_iter().collect(), ..self }
    }

    fn decide(&mut self, count: usize, draw: impl FnOnce(&mut Rng) -> usize) -> usize {
        let choice = match self.script.get(self.made.len()) {
            Some(&choice) => (choice as usize).min(count - 1),
            None => self.random.as_mut().map_or(0, draw),
        };
        self.made.push(choice as u32);
        choice
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.decide(count, |random| random.usize(..count))
    }

    /// True this many times in a hundred. False must lead to the simpler program.
    pub fn percent(&mut self, chance: u32) -> bool {
        self.decide(2, |random| (random.u32(..100) < chance).into()) == 1
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn weighted<T: Clone>(&mut self, options: &[(u32, T)]) -> T {
        let draw = |random: &mut Rng| {
            let ticket = random.u32(..options.iter().map(|(weight, _)| weight).sum::<u32>());
            let mut total = 0;
            let passed = options.iter().take_while(|(weight, _)| {
                total += weight;
                total <= ticket
            });
            passed.count()
        };
        options[self.decide(options.len(), draw)].1.clone()
    }
}
