//! Cuts the body of a shared loop into steps, which the rows of a tile take in turns. A step is a few terms
//! with the loads that only they need, so that a long sum takes no more registers than a short one.

use nc_dialects::{Definition, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::band::{Band, body_of, is_plain};
use crate::sums::Term;

#[derive(Default)]
pub struct Step {
    pub ops: Vec<Op>,
    /// Each is added to a carried value after the ops. The sums may be reordered.
    pub terms: Vec<Addend>,
}

#[derive(Clone, Copy)]
pub struct Addend {
    pub term: Term,
    pub carried: Value,
    /// The last op of the sum as it was. Its result stands for the sum so far.
    pub root: Op,
}

/// `None` if the body has to run in its own order.
pub fn steps(band: &Band, looped: Op) -> Option<Vec<Step>> {
    let (function, body) = (band.function(), body_of(band.function(), looped));
    let is_simple = |&op: &Op| function[op].regions.is_empty() && !function[op].results.is_empty();
    if band.distances.is_none() || !is_plain(function, looped) || !body.iter().all(is_simple) {
        return None;
    }
    let region = &function[function[looped].regions[0]];
    let running = band.followers(region.parameters[1..].iter().copied());
    let mut done: FxHashSet<Op> = FxHashSet::default();
    let mut step = |value: Value, addend: Option<Addend>| {
        let ops = band.slice(&[value]).into_iter().filter(|op| body.contains(op) && done.insert(*op));
        Step { ops: ops.collect(), terms: addend.into_iter().collect() }
    };
    let mut small = Vec::new();
    for (&carried, &next) in region.parameters[1..].iter().zip(&region.yields) {
        if let Some(addends) = addends(band, looped, carried, next) {
            small.extend(addends.into_iter().map(|addend| step(addend.term.value, Some(addend))));
        } else {
            let chain = band.slice(&[next]).into_iter().flat_map(|op| function[op].results.iter().copied());
            let links: Vec<Value> = chain.filter(|value| running.contains(value)).chain([next]).collect();
            small.extend(links.into_iter().map(|value| step(value, None)));
        }
    }
    Some(joined(band, small, &running))
}

/// The terms, if `next` is `carried` plus several that may be reordered, and nothing else needs either.
fn addends(band: &Band, looped: Op, carried: Value, next: Value) -> Option<Vec<Addend>> {
    let root = band.sums.root(next).filter(|&root| band.facts.nesting().contains(looped, root))?;
    let mut terms = band.sums.terms(root);
    terms.remove(terms.iter().position(|&term| term == Term::positive(carried))?);
    let is_private = band.sums.uses[carried] == 1 && band.sums.uses[next] == 1;
    (is_private && terms.len() > 1)
        .then(|| terms.into_iter().map(|term| Addend { term, carried, root }).collect())
}

/// Joins steps for as long as a later one needs data that they have loaded or computed.
fn joined(band: &Band, small: Vec<Step>, running: &FxHashSet<Value>) -> Vec<Step> {
    let function = band.function();
    let mut steps: Vec<Step> = Vec::new();
    for step in small {
        let operands = step.ops.iter().flat_map(|&op| function[op].operands.iter().copied());
        let used = operands.chain(step.terms.iter().map(|addend| addend.term.value));
        let data = used.filter(|value| !running.contains(value) && function.ty(*value) != Type::I64);
        let source = |value| match function.definition(value) {
            Definition::Result(op, _) => steps.iter().position(|step| step.ops.contains(&op)),
            _ => None,
        };
        let first = data.filter_map(source).min().unwrap_or(steps.len());
        let mut whole = Step::default();
        for part in steps.drain(first..).chain([step]) {
            whole.ops.extend(part.ops);
            whole.terms.extend(part.terms);
        }
        steps.push(whole);
    }
    steps
}
