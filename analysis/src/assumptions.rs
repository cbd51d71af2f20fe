//! What follows for the conditions of a function once some of them are taken as given.

use nc_dialects::{Arith, Control, Definition, Function, Value};
use rustc_hash::FxHashMap;

use crate::{Claim, Clause};

/// How many conditions are taken apart for one claim. The rest stay whole.
const MOST_PARTS: u32 = 256;

#[derive(Clone, Default)]
pub struct Assumptions {
    truths: FxHashMap<Value, bool>,
    atoms: Vec<Claim>,
}

impl Assumptions {
    /// These and `claim`, unless they contradict each other.
    pub fn and(self, function: &Function, claim: Claim) -> Option<Assumptions> {
        self.with(function, claim, &mut { MOST_PARTS })
    }

    /// The simplest claims that together say as much as all that is assumed. One may be about a value inside
    /// an `if`, and then those before it say that its branch runs.
    pub fn atoms(&self) -> &[Claim] {
        &self.atoms
    }

    pub fn is_same_as(&self, other: &Assumptions) -> bool {
        self.consists_of(&other.atoms)
    }

    /// Whether these are its atoms, in any order.
    pub fn consists_of(&self, atoms: &[Claim]) -> bool {
        atoms.len() == self.atoms.len() && atoms.iter().all(|atom| self.atoms.contains(atom))
    }

    pub fn truth(&self, function: &Function, condition: Value) -> Option<bool> {
        match function.operands_of(condition, Arith::Not) {
            Some(&[opposite]) => self.truth(function, opposite).map(|truth| !truth),
            _ => self.truths.get(&condition).copied().or(function.integer(condition).map(|bits| bits != 0)),
        }
    }

    /// What `value` comes to, once each choice that is settled has been made.
    pub fn resolve(&self, function: &Function, mut value: Value) -> Value {
        while let Some((condition, arms)) = choice(function, value)
            && let Some(truth) = self.truth(function, condition)
        {
            value = arms[usize::from(!truth)];
        }
        value
    }

    fn with(mut self, function: &Function, claim: Claim, parts: &mut u32) -> Option<Assumptions> {
        if let Some(truth) = self.truth(function, claim.condition) {
            return (truth == claim.truth).then_some(self);
        }
        if let Some(&[opposite]) = function.operands_of(claim.condition, Arith::Not) {
            return self.with(function, Claim::new(opposite, !claim.truth), parts);
        }
        self.truths.insert(claim.condition, claim.truth);
        *parts = parts.saturating_sub(1);
        match (choice(function, claim.condition), claim.clause(function)) {
            _ if *parts == 0 => {}
            (Some((condition, arms)), _) => {
                let ways = [(true, arms[0]), (false, arms[1])].map(|(side, arm)| {
                    let taken = self.clone().with(function, Claim::new(condition, side), parts)?;
                    taken.with(function, Claim::new(arm, claim.truth), parts)
                });
                if let [only, None] | [None, only] = ways {
                    return only;
                }
            }
            (None, Clause::Both([first, second])) => {
                return self.with(function, first, parts)?.with(function, second, parts);
            }
            (None, _) => {}
        }
        self.atoms.push(claim);
        Some(self)
    }
}

/// The condition of the `select` or the `if` that gives `value`, and what that is for true and for false.
pub fn choice(function: &Function, value: Value) -> Option<(Value, [Value; 2])> {
    if let Some(&[condition, if_true, if_false]) = function.operands_of(value, Arith::Select) {
        return Some((condition, [if_true, if_false]));
    }
    let Definition::Result(op, slot) = function.definition(value) else { return None };
    let data = &function[op];
    (data.kind == Control::If.into())
        .then(|| (data.operands[0], [0, 1].map(|side| function[data.regions[side]].yields[slot])))
}
