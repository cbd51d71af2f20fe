//! Finds the parts that several sums have in common, up to a factor. Each is all that a sum takes from one row
//! of an array, as when the jammed rows of a separable stencil weigh the same row in the same proportions.

use nc_analysis::{Facts, Poly, gcd};
use nc_dialects::{Kind, Memory, Scalar, Value};
use rustc_hash::FxHashMap;

use super::super::terms::{Sum, Term};

/// A sum, with the terms that others share taken out.
pub struct Factored {
    pub own: Sum,
    /// Each with what it is multiplied by.
    pub shared: Vec<(Vec<Term>, i64)>,
}

/// The terms of one sum that read one row.
struct Row {
    terms: Vec<Term>,
    /// The same, with their weights divided by `factor`.
    reduced: Vec<Term>,
    factor: i64,
}

pub fn factor(facts: &Facts, sums: Vec<(Value, Sum)>) -> FxHashMap<Value, Factored> {
    let scalar = |root: Value| facts.function().ty(root).scalar.signed();
    let rows: Vec<Vec<Row>> = sums.iter().map(|(_, sum)| rows(facts, sum)).collect();
    let mut counts: FxHashMap<(Scalar, &[Term]), u32> = FxHashMap::default();
    for ((root, _), rows) in sums.iter().zip(&rows) {
        rows.iter().for_each(|row| *counts.entry((scalar(*root), &row.reduced)).or_default() += 1);
    }
    let factored = |((root, mut own), rows): ((Value, Sum), &Vec<Row>)| {
        let common: Vec<&Row> =
            rows.iter().filter(|row| counts[&(scalar(root), &row.reduced[..])] > 1).collect();
        own.terms.retain(|term| !common.iter().any(|row| row.terms.contains(term)));
        (root, Factored { own, shared: common.iter().map(|row| (row.reduced.clone(), row.factor)).collect() })
    };
    sums.into_iter().zip(&rows).map(factored).collect()
}

fn rows(facts: &Facts, sum: &Sum) -> Vec<Row> {
    let mut groups: Vec<(Poly, Vec<Term>)> = Vec::new();
    for term in sum
        .terms
        .iter()
        .filter(|term| term.second.is_none() && i32::try_from(term.weight).is_ok_and(|weight| weight != 0))
    {
        let Some(read) = facts.function().producer(term.first) else { continue };
        let Kind::Memory(Memory::Read(_)) = read.kind else { continue };
        let address = facts.poly(read.operands[0]).without_constant();
        match groups.iter_mut().find(|(known, _)| *known == address) {
            Some((_, terms)) => terms.push(*term),
            None => groups.push((address, vec![*term])),
        }
    }
    groups.into_iter().filter(|(_, terms)| terms.len() > 1).map(|(_, terms)| Row::new(terms)).collect()
}

impl Row {
    fn new(mut terms: Vec<Term>) -> Row {
        terms.sort_by_key(|term| term.first);
        let size = terms.iter().map(|term| term.weight.into()).fold(0, gcd) as i64;
        let factor = size * terms[0].weight.signum();
        let reduced = terms.iter().map(|term| Term::multiple(term.first, term.weight / factor)).collect();
        Row { terms, reduced, factor }
    }
}
