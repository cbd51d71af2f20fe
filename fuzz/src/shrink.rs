//! Makes a failing program smaller, by deleting and lowering the choices that made it.

use std::collections::HashSet;

use crate::choices::Choices;
use crate::generate::{Generated, generate};
use crate::trial::{Effort, Failure};

/// A count and not a time, so that a seed always shrinks to the same program.
const MOST_TRIALS: usize = 1500;

type Trial = fn(&Generated, &[nc::Target], Effort) -> Result<Option<crate::totals::Coverage>, Failure>;

/// A smaller program that fails in the same way on the same target.
pub fn shrink(program: Generated, mut failure: Failure, trial: Trial) -> (Generated, Failure) {
    let mut trials = 0..MOST_TRIALS;
    // On its own a target is verified after each pass, which may show the fault sooner.
    failure = trial(&program, failure.target.as_slice(), Effort::Thorough).err().unwrap_or(failure);
    let fails = |candidate: &Generated| {
        let found = trials.next().map(|_| trial(candidate, failure.target.as_slice(), Effort::Thorough));
        let alike = found.and_then(Result::err).filter(|found| found.kind() == failure.kind());
        alike.map(|found| failure = found).is_some()
    };

    (smallest(program, generate, fails), failure)
}

/// Edits a program until no edit gives a shorter one that `keeps` accepts.
pub fn smallest(
    mut best: Generated,
    generate: fn(Choices) -> Generated,
    mut keeps: impl FnMut(&Generated) -> bool,
) -> Generated {
    let mut tried = HashSet::new();
    loop {
        let mut candidates = edits(&best.choices).map(|script| generate(Choices::scripted(script)));
        let found = candidates.find(|candidate| {
            candidate.source.len() < best.source.len()
                && tried.insert(candidate.source.clone())
                && keeps(candidate)
        });
        drop(candidates);
        match found {
            Some(smaller) => best = smaller,
            None => return best,
        }
    }
}

/// The boldest come first.
fn edits(choices: &Choices) -> impl Iterator<Item = Vec<u32>> {
    let made = &choices.made;
    let splice = |start: usize, with: &[u32], end: usize| [&made[..start], with, &made[end..]].concat();
    let mut spans = choices.spans.clone();
    spans.sort_by_key(|span| std::cmp::Reverse(span.len()));
    let mut whole_parts = Vec::new();
    for span in &spans {
        let parts = spans.iter().filter(|part| span.start < part.start && part.end <= span.end);
        whole_parts.extend(parts.take(8).map(|part| splice(span.start, &made[part.clone()], span.end)));
        // What the simplest replacement takes depends on where it stands.
        whole_parts
            .extend((0..span.len().min(14)).map(|zeros| splice(span.start, &vec![0; zeros], span.end)));
    }
    let single_choices = (1..made.len()).flat_map(move |at| {
        let lowered =
            [0, made[at] / 2, made[at].saturating_sub(1)].into_iter().filter(move |&lower| lower < made[at]);
        let shortened = (1..=4.min(made.len() - at))
            .flat_map(move |count| [splice(at, &[], at + count), splice(at, &[0], at + count)]);
        lowered.map(move |lower| splice(at, &[lower], at + 1)).chain(shortened)
    });
    whole_parts.into_iter().chain(single_choices)
}
