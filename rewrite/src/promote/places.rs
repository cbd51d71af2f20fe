//! Names the element that each access touches, so that most pairs compare without a proof.

use cranelift_entity::SecondaryMap;
use nc_analysis::{Facts, Poly};
use nc_dialects::{Definition, Function, Memory, Op, Region, Value, ViewParts};
use rustc_hash::FxHashMap;

/// Accesses with equal places touch the same element, for the same values of their symbols. Those of one
/// family with different offsets never do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    /// The first access with the same address, element type and symbolic part of the offset.
    pub family: Op,
    /// The constant part of the offset, in elements.
    pub offset: i64,
}

pub struct Places<'f> {
    pub function: &'f Function,
    pub facts: Facts<'f>,
    /// With whether the offset is wholly constant.
    places: SecondaryMap<Op, Option<(Place, bool)>>,
}

impl<'f> Places<'f> {
    pub fn new(function: &'f Function) -> Places<'f> {
        let mut this = Places { function, facts: Facts::new(function), places: SecondaryMap::new() };
        let mut families = FxHashMap::default();
        for op in function.ops_within(function.body) {
            let Some((view, _)) = function.indexed_access(op) else { continue };
            let ViewParts { address, element, .. } = function.view(view);
            this.places[op] = Some(match this.facts.offset(op) {
                Some(offset) => {
                    let family = *families.entry((address, element, offset.without_constant())).or_insert(op);
                    (Place { family, offset: offset.constant_term() as i64 }, offset.is_constant())
                }
                None => (Place { family: op, offset: 0 }, false),
            });
        }
        this
    }

    /// `None` unless `op` is a load or a store.
    pub fn find(&self, op: Op) -> Option<Place> {
        self.places[op].map(|(place, _)| place)
    }

    pub fn of(&self, access: Op) -> Place {
        self.find(access).expect("it is a load or a store")
    }

    pub fn constant_offset(&self, access: Op) -> Option<i64> {
        self.places[access].and_then(|(place, is_constant)| is_constant.then_some(place.offset))
    }

    /// The view of an access, and then its indices.
    pub fn subscript(&self, access: Op) -> &'f [Value] {
        &self.function[access].operands[usize::from(self.is_store(access))..]
    }

    pub fn view(&self, access: Op) -> ViewParts<'f> {
        self.function.view(self.subscript(access)[0])
    }

    pub fn is_store(&self, op: Op) -> bool {
        self.function[op].kind == Memory::Store.into()
    }

    /// The loads and stores anywhere in these regions, in program order.
    pub fn accesses_within(&self, regions: &[Region]) -> Vec<Op> {
        self.function.ops_in(regions).filter(|&op| self.find(op).is_some()).collect()
    }

    /// Whether `other`, whenever it runs, is proved to miss the element of `access`, which must not vary
    /// between the two. They are of different families, in spaces that may overlap.
    pub fn are_apart(&self, access: Op, other: Op) -> bool {
        let (ours, theirs) = (self.subscript(access), self.subscript(other));
        if ours[0] != theirs[0] {
            return self.view(access).is_beside(&self.view(other))
                || self.are_distinct_arrays([access, other].map(|op| self.view(op).address));
        }
        let is_positive = |difference: Poly| self.facts.is_non_negative(&(difference - 1), other);
        ours[1..].iter().zip(&theirs[1..]).any(|(&a, &b)| {
            let difference = self.facts.exact(a, other) - &self.facts.exact(b, other);
            is_positive(difference.clone()) || is_positive(-difference)
        })
    }

    /// Scratch overlaps no other scratch, and nothing that the caller passes.
    fn are_distinct_arrays(&self, [a, b]: [Value; 2]) -> bool {
        let function = self.function;
        let is_scratch = |address| function.operands_of(address, Memory::Alloc).is_some();
        let is_argument = |address| matches!(function.definition(address), Definition::Parameter(region, _) if region == function.body);
        a != b && (is_scratch(a) && (is_scratch(b) || is_argument(b)) || is_argument(a) && is_scratch(b))
    }
}
