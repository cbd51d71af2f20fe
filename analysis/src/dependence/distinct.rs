//! Dearer ways to show that two accesses never meet, for loops that would otherwise be refused.

use nc_dialects::{Arith, Control, Op, Value};

use super::Dependences;
use super::separate::Comparison;
use crate::{Claim, Clause, Poly};

/// The most colours that are tried for a grid, of which a sweep reads some and writes another.
const MOST_COLOURS: i128 = 4;

impl Dependences<'_> {
    /// Whether `sink` never touches, in a later iteration, what `source` has.
    pub(super) fn are_distinct(&self, ops: [Op; 2], comparison: &Comparison) -> bool {
        let differences = &comparison.differences;
        let total = differences.iter().fold(Poly::default(), |total, difference| total + difference);
        let is_other_colour =
            |colours| comparison.prover.remainder(&total, colours).is_some_and(|by| by != 0);
        let unequal = self.unequal(ops, comparison);
        differences.iter().any(|difference| comparison.is_never_zero(difference))
            || (2..=MOST_COLOURS).any(is_other_colour)
            || differences
                .iter()
                .any(|difference| unequal.contains(difference) || unequal.contains(&-difference.clone()))
            || differences.iter().any(|difference| self.falls_between_rows(difference, comparison))
            || self.differs_once_others_agree(comparison)
            || self.dividends(ops, comparison).is_some_and(|difference| comparison.is_never_zero(&difference))
    }

    /// What the branches around the two accesses show not to be zero.
    fn unequal(&self, ops: [Op; 2], comparison: &Comparison) -> Vec<Poly> {
        let (function, nesting) = (self.facts.function(), self.facts.nesting());
        let mut found = Vec::new();
        for (op, is_sink) in ops.into_iter().zip([false, true]) {
            let inner = std::iter::once(op).chain(nesting.enclosing(op));
            for (inner, outer) in inner
                .zip(nesting.enclosing(op))
                .filter(|&(_, outer)| function[outer].kind == Control::If.into())
            {
                let claim = Claim::new(
                    function[outer].operands[0],
                    nesting.region(inner) == function[outer].regions[0],
                );
                for part in claim.conjuncts(function) {
                    if let Clause::Unequal(left, right) = part.clause(function) {
                        let gap = self.facts.exact(left, op) - &self.facts.exact(right, op);
                        found.push(if is_sink { gap.renamed(comparison.later) } else { gap });
                    }
                }
            }
        }
        found
    }

    /// Whether the difference is some rows and a part of one, as between `i * n + j` for two values of `j`.
    fn falls_between_rows(&self, difference: &Poly, comparison: &Comparison) -> bool {
        self.changing(difference, comparison).any(|symbol| {
            let (row, rest) = difference.split((comparison.later)(symbol));
            let Some(rows) = row.times(&Poly::symbol(symbol)) else { return false };
            let part = (rest + &rows).without_multiples_of(&row);
            let is_inside = |part: Poly| {
                comparison.prover.proves(part.clone() - 1) && comparison.prover.proves(&row - &part - 1)
            };
            is_inside(part.clone()) || is_inside(-part)
        })
    }

    /// Where one axis is a bare symbol, the two can meet only if that has not changed.
    fn differs_once_others_agree(&self, comparison: &Comparison) -> bool {
        comparison.differences.iter().any(|axis| {
            self.changing(axis, comparison).any(|symbol| {
                let (before, after) = (Poly::symbol(symbol), (comparison.later)(symbol));
                let mut others =
                    comparison.differences.iter().filter_map(|other| other.substitute(after, &before));
                *axis == Poly::symbol(after) - &before && others.any(|other| comparison.is_never_zero(&other))
            })
        })
    }

    /// The symbols that a difference has under both their names.
    fn changing(&self, difference: &Poly, comparison: &Comparison) -> impl Iterator<Item = Value> {
        let is_real = |symbol: &Value| (symbol.as_u32() as usize) < self.facts.function().value_count();
        difference.symbols().filter(is_real).filter(|&symbol| {
            (comparison.later)(symbol) != symbol && difference.mentions((comparison.later)(symbol))
        })
    }

    /// If both take their quotient and remainder by one number as indices, the difference of what they divide.
    fn dividends(&self, ops: [Op; 2], comparison: &Comparison) -> Option<Poly> {
        let function = self.facts.function();
        let division = |op: Op| {
            let (view, indices) = function.indexed_access(op)?;
            let operands = |index, arith: Arith| function.operands_of(index, arith);
            indices.iter().enumerate().find_map(|(axis, &index)| {
                let divided = operands(index, Arith::Div)?;
                let other = indices.iter().position(|&index| operands(index, Arith::Rem) == Some(divided))?;
                Some(((view, axis, other, divided[1]), self.facts.exact(divided[0], op)))
            })
        };
        let ((shape, source), (same, sink)) = (division(ops[0])?, division(ops[1])?);
        let is_steady =
            [shape.0, shape.3].iter().all(|&value| !self.facts.nesting().defines(self.looped, value));
        (shape == same && is_steady).then(|| sink.renamed(comparison.later) - &source)
    }
}
