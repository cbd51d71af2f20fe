//! How a run of watches lays its values out for the runtime. First comes a word for each lane, zero unless it is a suspect.

use nc_dialects::{Arith, Function, Op, Value, Vector};
use rustc_hash::FxHashMap;

/// Where one operand of a watch is, in a buffer of 32-bit words.
#[derive(Clone, Copy)]
pub struct Slot {
    pub first: i32,
    /// One or two.
    pub words: i32,
    /// The words from one lane to the next.
    pub stride: i32,
    /// What each lane adds to the one before.
    pub step: i32,
}

impl Slot {
    pub fn entries(self) -> [i32; 4] {
        [self.first, self.words, self.stride, self.step]
    }
}

#[derive(Default)]
pub struct Plan {
    /// For each watch its site, and then a slot for each operand.
    pub entries: Vec<i32>,
    /// The values to store, each with its offset in bytes.
    pub stored: Vec<(Value, u32)>,
    pub bytes: u32,
}

impl Plan {
    pub fn new(function: &Function, run: &[Op]) -> Plan {
        let bytes = 4 * function.ty(function[run[0]].operands[0]).lanes;
        let (mut plan, mut offsets) = (Plan { bytes, ..Plan::default() }, FxHashMap::default());
        for data in run.iter().map(|&op| &function[op]) {
            plan.entries.push(function.watch(data).expect("it is a watch").watch.site as i32);
            for &operand in &data.operands {
                let (value, step) = progression(function, operand).unwrap_or((operand, 0));
                let ty = function.ty(value);
                let words = ty.scalar.bytes().div_ceil(4);
                let offset = *offsets.entry(value).or_insert_with(|| {
                    let offset = plan.bytes.next_multiple_of(4 * words);
                    plan.stored.push((value, offset));
                    plan.bytes = offset + 4 * words * ty.lanes;
                    offset
                });
                let stride = if ty.is_vector() { words as i32 } else { 0 };
                plan.entries
                    .extend(Slot { first: offset as i32 / 4, words: words as i32, stride, step }.entries());
            }
        }
        plan
    }
}

/// The scalar in lane 0 and the step, if a vector is no more than that. The loop then need not compute it.
fn progression(function: &Function, vector: Value) -> Option<(Value, i32)> {
    let repeated = |value: Value| Some(function.operands_of(value, Vector::Splat)?[0]);
    let stepped = || {
        let &[first, offsets] = function.operands_of(vector, Arith::Add)? else { return None };
        let offsets =
            function.constant(offsets).filter(|_| function.ty(vector).scalar == nc_dialects::Scalar::I64)?;
        let step = i32::try_from(*offsets.get(1)? as i64).ok()?;
        let is_even = offsets.iter().zip(0..).all(|(&offset, lane)| offset as i64 == lane * i64::from(step));
        Some((repeated(first).filter(|_| is_even)?, step))
    };
    repeated(vector).map(|scalar| (scalar, 0)).or_else(stepped)
}
