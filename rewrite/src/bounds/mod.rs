//! Removes the checks that cannot fail, and simplifies the other integer ops that the same facts decide.

mod diagnose;

use nc_analysis::{Facts, is_number};
use nc_dialects::{Arith, ArithShape, Control, Function, Kind, Op, Rewrite, Rewriter, Value, rebuild};

pub use diagnose::diagnose_bounds;

pub fn bounds(function: &Function) -> Function {
    rebuild(function, &mut Simplify { facts: Facts::new(function) })
}

struct Simplify<'f> {
    facts: Facts<'f>,
}

impl Rewrite for Simplify<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (data, facts) = (&rewriter.old[op], &self.facts);
        match (&data.kind, &data.operands[..]) {
            (Kind::Control(Control::Check(_)), &[condition]) if facts.is_always(condition, true, op) => {}
            (Kind::Control(Control::If), &[condition]) if let Some(truth) = facts.decide(condition, op) => {
                let results = rewriter.inline(data.regions[usize::from(!truth)], &[], self);
                rewriter.set_all(&data.results, &results);
            }
            (Kind::Control(Control::For(_)), &[start, end, _, ref initial @ ..])
                if facts.is_at_most(end, start, op) =>
            {
                rewriter.set_all(&data.results, &rewriter.get_all(initial));
            }
            (&Kind::Arith(arith), operands)
                if let Some(simpler) = self.arith(rewriter, op, arith, operands) =>
            {
                rewriter.set(data.results[0], simpler);
            }
            _ => rewriter.copy(op, self),
        }
    }
}

impl Simplify<'_> {
    fn arith(&self, rewriter: &mut Rewriter, op: Op, arith: Arith, operands: &[Value]) -> Option<Value> {
        let (old, facts) = (rewriter.old, &self.facts);
        let is_non_negative =
            |value| facts.bounds(value, op).low >= 0 || facts.is_non_negative(&facts.exact(value, op), op);
        match (arith, operands) {
            _ if !is_number(old, operands[0]) => None,
            _ if arith.shape() == ArithShape::Compare => {
                Some(rewriter.new.boolean(facts.decide(old[op].results[0], op)?))
            }
            (Arith::Select, &[condition, if_true, if_false]) => {
                Some(rewriter.get(if facts.decide(condition, op)? { if_true } else { if_false }))
            }
            (Arith::Min | Arith::Max, &[left, right]) => {
                let mut orders = [(left, right), (right, left)].into_iter();
                let (low, high) = orders.find(|&(low, high)| facts.is_at_most(low, high, op))?;
                Some(rewriter.get(if arith == Arith::Min { low } else { high }))
            }
            (Arith::Abs, &[value]) => is_non_negative(value).then(|| rewriter.get(value)),
            (Arith::Div | Arith::Rem, &[dividend, divisor]) => {
                let power =
                    old.integer(divisor).filter(|&divisor| divisor > 0 && divisor.count_ones() == 1)?;
                let (cheaper, by) = if arith == Arith::Div {
                    (Arith::Shr, power.ilog2().into())
                } else {
                    (Arith::And, power - 1)
                };
                is_non_negative(dividend)
                    .then(|| rewriter.new.arith_with(cheaper, rewriter.get(dividend), by))
            }
            _ => None,
        }
    }
}
