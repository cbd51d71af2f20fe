//! Takes conditions apart, with negations pushed down to the comparisons.

use nc_dialects::{Arith, Control, Definition, Function, Kind, Value};

/// How many parts of one condition are looked at.
pub(crate) const MAX_PARTS: usize = 48;

/// The statement that a `bool` has this value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub condition: Value,
    pub truth: bool,
}

/// What a [`Claim`] comes to. Only scalar integers are compared.
#[derive(Clone, Copy, Debug)]
pub enum Clause {
    Same(Claim),
    /// If the condition is the result of an `if`, the second claim is about a value inside that.
    Both([Claim; 2]),
    Either([Claim; 2]),
    /// `left + gap <= right`, where the gap is 0 or 1.
    Ordered {
        left: Value,
        right: Value,
        gap: i128,
    },
    Equal(Value, Value),
    Unequal(Value, Value),
    Opaque,
}

impl Claim {
    pub fn new(condition: Value, truth: bool) -> Claim {
        Claim { condition, truth }
    }

    pub fn negated(self) -> Claim {
        Claim::new(self.condition, !self.truth)
    }

    pub fn clause(self, function: &Function) -> Clause {
        let Definition::Result(op, slot) = function.definition(self.condition) else { return Clause::Opaque };
        let (data, truth) = (&function[op], self.truth);
        let connective = |is_and: bool, left: Claim, right| {
            let claims = [left, Claim::new(right, truth)];
            if is_and == truth { Clause::Both(claims) } else { Clause::Either(claims) }
        };
        if data.kind == Control::If.into() {
            let [if_true, if_false] = [0, 1].map(|side| function[data.regions[side]].yields[slot]);
            let taken = Claim::new(data.operands[0], truth);
            return match (function.integer(if_true), function.integer(if_false)) {
                (_, Some(0)) => connective(true, taken, if_true),
                (_, Some(_)) => connective(false, taken.negated(), if_true),
                (Some(0), _) => connective(true, taken.negated(), if_false),
                (Some(_), _) => connective(false, taken, if_false),
                (None, None) => Clause::Opaque,
            };
        }
        let Kind::Arith(op) = data.kind else { return Clause::Opaque };
        match (op, &data.operands[..]) {
            _ if !data.operands.iter().all(|&operand| is_number(function, operand)) => Clause::Opaque,
            (Arith::Not, &[opposite]) => Clause::Same(Claim::new(opposite, !truth)),
            (Arith::And | Arith::Or, &[left, right]) => {
                connective(op == Arith::And, Claim::new(left, truth), right)
            }
            (Arith::Lt | Arith::Le, &[left, right]) => {
                let (left, right) = if truth { (left, right) } else { (right, left) };
                Clause::Ordered { left, right, gap: ((op == Arith::Lt) == truth).into() }
            }
            (Arith::Eq | Arith::Ne, &[left, right]) if (op == Arith::Eq) == truth => {
                Clause::Equal(left, right)
            }
            (Arith::Eq | Arith::Ne, &[left, right]) => Clause::Unequal(left, right),
            _ => Clause::Opaque,
        }
    }

    /// Simpler claims that all follow from this one, in the order in which they are written.
    /// Those of a very long condition are not all there.
    pub fn conjuncts(self, function: &Function) -> Vec<Claim> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        for _ in 0..MAX_PARTS {
            let Some(claim) = pending.pop() else { break };
            match claim.clause(function) {
                Clause::Same(inner) => pending.push(inner),
                Clause::Both([first, second]) => pending.extend([second, first]),
                _ => found.push(claim),
            }
        }
        found
    }
}

/// Whether [`Facts`](crate::Facts) can say anything of a value: it is one integer or `bool`.
pub fn is_number(function: &Function, value: Value) -> bool {
    let ty = function.ty(value);
    !ty.is_vector() && !ty.scalar.is_real()
}
