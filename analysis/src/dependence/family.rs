//! Sorts a loop's accesses into families, whose members' subscripts differ only by constants.

use nc_dialects::{Effect, Function, Kind, Memory, Op, Space, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Facts, Poly};

/// Constants up to this size are too close together for their difference to wrap.
const MAX_OFFSET: i128 = 1 << 61;

pub(super) type Offsets = SmallVec<[i128; 3]>;

pub(super) struct Family {
    pub writes: bool,
    /// Whether the array is scratch that the loop makes anew in each iteration.
    pub is_local: bool,
    /// `None` if subscripts say nothing: the access is by address, or its array changes as the loop runs.
    pub view: Option<Value>,
    space: Space,
    pub subscripts: Vec<Subscript>,
    pub members: Vec<Member>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Subscript {
    /// All but the constant term.
    pub poly: Poly,
    /// Whether the index equals the polynomial, and not just modulo 2^64.
    pub is_exact: bool,
}

pub(super) struct Member {
    pub op: Op,
    /// The constant term of each subscript.
    pub offsets: Offsets,
}

#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    pub family: &'a Family,
    pub member: &'a Member,
}

/// The families of the accesses among `ops`, which are those of the loop.
pub(super) fn gather(facts: &Facts, looped: Op, ops: &[Op]) -> Vec<Family> {
    let function = facts.function();
    let varies = |value: Value| facts.nesting().defines(looped, value);
    let is_local = |view: Value| {
        let address = function.view(view).address;
        varies(address) && function.operands_of(address, Memory::Alloc).is_some()
    };
    let (mut first_views, mut by_space) = (FxHashMap::default(), FxHashMap::default());
    let mut first_like = |view: Value| {
        let data = function.producer(view)?;
        let is_steady = is_local(view) || !data.operands.iter().any(|&operand| varies(operand));
        let twin = || {
            let first = *by_space.entry(&data.kind).or_insert(view);
            if function.meet_index_for_index([first, view]) { first } else { view }
        };
        is_steady.then(twin).map(|view| *first_views.entry((&data.kind, &data.operands)).or_insert(view))
    };
    let (mut families, mut positions) = (Vec::new(), FxHashMap::default());
    for &op in ops {
        let Some(space) = function.space(op) else { continue };
        let indexed =
            function.indexed_access(op).and_then(|(view, indices)| Some((first_like(view)?, indices)));
        let (view, indices) =
            (indexed.map(|(view, _)| view), indexed.map_or(&[][..], |(_, indices)| indices));
        let subscript = |&index: &Value| {
            let poly = facts.poly(index);
            if poly.constant_term().abs() > MAX_OFFSET {
                return (Subscript { poly: Poly::symbol(index), is_exact: true }, 0);
            }
            let is_exact = facts.is_exact_index(index, op);
            (Subscript { poly: poly.without_constant(), is_exact }, poly.constant_term())
        };
        let (subscripts, offsets): (Vec<Subscript>, Offsets) = indices.iter().map(subscript).unzip();
        let writes = function[op].kind.effect() == Effect::Writes;
        let position = *positions.entry((writes, view, space, subscripts.clone())).or_insert_with(|| {
            let is_local = view.is_some_and(is_local);
            families.push(Family { writes, is_local, view, space, subscripts, members: Vec::new() });
            families.len() - 1
        });
        families[position].members.push(Member { op, offsets });
    }
    families
}

impl Family {
    pub fn may_overlap(&self, other: &Family, function: &Function) -> bool {
        let scratch = |family: &Family| {
            let address = function.view(family.view?).address;
            (function.producer(address)?.kind == Kind::Memory(Memory::Alloc)).then_some(address)
        };
        let is_beside = |(a, b)| function.view(a).is_beside(&function.view(b));
        self.space.may_overlap(other.space)
            && !self.view.zip(other.view).is_some_and(is_beside)
            && scratch(self).zip(scratch(other)).is_none_or(|(a, b)| a == b)
    }

    pub fn accesses(&self) -> impl Iterator<Item = Access<'_>> {
        self.members.iter().map(|member| Access { family: self, member })
    }

    /// The two families' subscripts axis by axis, or nothing if they are not into the same array.
    pub fn paired_with<'a>(
        &'a self,
        other: &'a Family,
    ) -> impl Iterator<Item = (&'a Subscript, &'a Subscript)> {
        self.subscripts.iter().zip(&other.subscripts).filter(|_| self.view == other.view)
    }
}
