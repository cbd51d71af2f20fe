//! Permutes, splats, builds, extracts, and casts between the widths of integer vectors.

use nc_dialects::Cost;
use nc_dialects::machine::Register;

use super::Selector;
use super::form::{Forms, declare};
use crate::select::{Node, Query};

pub(super) fn forms(forms: &mut Forms) {
    declare! { forms;
        for ($T $E) in [(B16 B) (H8 H) (S4 S) (D2 D)]
        [dup] (d: Out($T), n: Element(Reads, $E)) => (V(d).$T, V(n).$E[n.unsigned()]);
    }
}

pub(super) fn cost(_: &Query) -> Option<Cost> {
    None
}

pub(super) fn select(_: &mut Selector, _: &Node) -> Option<Register> {
    None
}
