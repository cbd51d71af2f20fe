//! What two families' subscripts demand of their members' constants, if those are to meet.

use std::ops::ControlFlow;

use nc_dialects::{Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Dependences;
use super::family::{Access, Family, Member, Offsets, Subscript};
use crate::Poly;
use crate::poly::gcd;

/// With a stride below this, a subscript that wraps cannot come round within 2^47 iterations.
const SHORT_STRIDE: i128 = 1 << 16;

pub(super) struct Axes(Vec<Axis>);

struct Axis {
    /// The constants must differ by a multiple of this.
    modulus: i128,
    motion: Motion,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Motion {
    /// Both subscripts are the same but for their constants, and move this far in each iteration.
    Uniform(i128),
    /// Likewise, but all that is known of the distance moved is that it is not zero.
    Onward,
    Irregular,
}

/// In which iterations two accesses may touch one element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meeting {
    Never,
    /// When the second runs this many iterations after the first.
    After(i128),
    Anywhen,
}

impl Axes {
    pub fn new(dependences: &Dependences, first: &Family, second: &Family) -> Axes {
        Axes(first.paired_with(second).map(|(a, b)| Axis::new(dependences, a, b)).collect())
    }

    /// Whether the constants alone decide if two members meet.
    pub fn are_uniform(&self) -> bool {
        self.0.iter().all(|axis| matches!(axis.motion, Motion::Uniform(_)))
    }

    /// Members with different keys never meet.
    pub fn key(&self, member: &Member) -> Offsets {
        let reduce =
            |(axis, offset): (&Axis, &i128)| offset.checked_rem_euclid(axis.modulus).unwrap_or(*offset);
        self.0.iter().zip(&member.offsets).map(reduce).collect()
    }

    /// Visits each pair of members that have the same key, once.
    pub fn join<'s>(
        &self,
        first: &'s Family,
        second: &'s Family,
        skipped: &FxHashSet<Op>,
        mut visit: impl FnMut([Access<'s>; 2]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut buckets: FxHashMap<Offsets, Vec<Access>> = FxHashMap::default();
        let counts = |access: &Access| !skipped.contains(&access.member.op);
        second
            .accesses()
            .filter(counts)
            .for_each(|access| buckets.entry(self.key(access.member)).or_default().push(access));
        for a in first.accesses().filter(counts) {
            for &b in buckets.get(&self.key(a.member)).into_iter().flatten() {
                if !std::ptr::eq(first, second) || a.member.op <= b.member.op {
                    visit([a, b])?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// For two members that have the same key.
    pub fn meeting(&self, first: Access, second: Access) -> Meeting {
        let mut meeting = Meeting::Anywhen;
        for (axis, (a, b)) in self.0.iter().zip(first.member.offsets.iter().zip(&second.member.offsets)) {
            let demanded = match axis.motion {
                Motion::Uniform(stride) if stride != 0 => Meeting::After((a - b) / stride),
                Motion::Onward if a == b => Meeting::After(0),
                Motion::Uniform(_) | Motion::Onward | Motion::Irregular => continue,
            };
            if meeting != Meeting::Anywhen && meeting != demanded {
                return Meeting::Never;
            }
            meeting = demanded;
        }
        meeting
    }
}

impl Axis {
    fn new(dependences: &Dependences, a: &Subscript, b: &Subscript) -> Axis {
        let facts = dependences.facts;
        let varies = |symbol: Value| facts.nesting().defines(dependences.looped, symbol);
        let (mut rests, mut factor, mut step) = ([a.poly.clone(), b.poly.clone()], 0, Some(1));
        if let Some((index, increment)) = dependences.counter()
            && let [(first, first_rest), (second, second_rest)] = [a.poly.split(index), b.poly.split(index)]
            && let Some(shared) = first.as_constant().filter(|_| first == second)
        {
            (rests, factor) = ([first_rest, second_rest], i128::from(shared));
            step = facts.function().integer(increment).map(i128::from).or((shared == 0).then_some(1));
        }
        let stride = factor * step.unwrap_or(1);
        // Terms that vary do not cancel, since the two accesses may see different values.
        let moving =
            rests.iter().flat_map(Poly::terms).filter(|(monomial, _)| monomial.symbols().any(varies));
        let others = moving.fold((&rests[0] - &rests[1]).content(), |divisor, (_, by)| gcd(divisor, by));
        let modulus = gcd(stride, others);
        let is_exact = a.is_exact && b.is_exact;
        let motion = match step {
            _ if others != 0 => Motion::Irregular,
            Some(_) if is_exact || stride.abs() < SHORT_STRIDE => Motion::Uniform(stride),
            None if is_exact || factor.abs() == 1 => Motion::Onward,
            Some(_) | None => Motion::Irregular,
        };
        let may_wrap = !is_exact && !matches!(motion, Motion::Uniform(_));
        Axis { modulus: if may_wrap { gcd(modulus, 1 << 64) } else { modulus }, motion }
    }
}
