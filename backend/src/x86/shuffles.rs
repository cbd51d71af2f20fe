//! Permutes, splats, builds, extracts, and casts between the widths of integer vectors.

use nc_dialects::Cost;
use nc_dialects::machine::Register;

use super::{Selector, X86};
use crate::select::{Node, Query};

pub(super) fn cost(_: X86, _: &Query) -> Option<Cost> {
    None
}

pub(super) fn select(_: &mut Selector, _: &Node) -> Option<Register> {
    None
}
