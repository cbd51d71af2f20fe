//! Conditions that are constant only because a division of literals has been guessed to be of integers.
//!
//! In `let a = 1 / 2; if a > 0 { x * a }`, the use that makes `a` a float is in the arm that the guess would
//! skip. So one walk looks through that arm for the sake of its types, and does not count.

use nc_dialects::RegionRole;

use super::lessons::{Base, Lesson};
use super::value::{Numeric, Val};
use super::{Lowered, Lowering};

#[derive(Default)]
pub struct Doubts {
    /// The types of the divisions that have dropped a remainder.
    pub quotients: Vec<Base>,
    /// A comparison that the next condition may rest on has used such a type.
    pub in_condition: bool,
    /// The walk is in code that a constant condition skips, where recursion need not end.
    pub in_skipped_code: bool,
}

impl Lowering<'_> {
    pub(super) fn note_comparison(&mut self, element: Numeric) {
        let doubts = &mut self.walk.doubts;
        let is_quotient = |&quotient: &Base| self.lessons.may_become_float_with(element.base, quotient);
        doubts.in_condition |= doubts.quotients.iter().rev().any(is_quotient);
    }

    /// Called with the code that a constant condition skips.
    pub(super) fn skip(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<Val>) {
        let site = self.site();
        if !self.walk.doubts.in_condition || self.lessons.knows(Lesson::Looked, site) {
            return;
        }
        self.lessons.learn(Lesson::Looked, site);
        let slots = self.walk.flow.slots.clone();
        let outer = std::mem::replace(&mut self.walk.doubts.in_skipped_code, true);
        self.open(RegionRole::Once, &[]);
        self.guarded(lower).ok();
        self.close(&[]);
        self.walk.flow.slots = slots;
        (self.walk.doubts.in_skipped_code, self.walk.doubts.in_condition) = (outer, true);
    }
}
