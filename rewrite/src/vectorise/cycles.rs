//! Estimates how long a region of vector ops will take, once later passes have done their work.

use nc_dialects::{Control, Effect, Function, Kind, Op, Region, Target, Type, Value, Vector};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Vectoriser;
use super::rare::is_rare;
use crate::networks::Network;

/// The cycles that a loop's own counting and branch take in each iteration.
pub const LOOP_OVERHEAD: f32 = 0.5;
/// What a branch on data costs on average, mispredictions included.
const BRANCH: f32 = 2.0;
/// What it takes to test a register for floating-point events.
const WATCH: f32 = 1.5;
/// What it takes to store a register and load it again.
const SPILL: f32 = 1.0;

/// The cost of the effects in a region, and of the `needed` values. Addresses are taken to be free.
pub fn region_cycles(
    vectoriser: &mut Vectoriser,
    function: &Function,
    region: Region,
    needed: &mut FxHashSet<Value>,
) -> f32 {
    let (mut cycles, mut plain) = (0.0, Vec::new());
    for &op in function[region].ops.iter().rev() {
        let data = &function[op];
        let result = data.results.first();
        match &data.kind {
            Kind::Control(Control::Watch(_)) => {
                let registers =
                    function.ty(data.operands[1]).bytes().div_ceil(vectoriser.target.vector_bytes);
                cycles += WATCH * registers as f32;
                needed.extend(
                    function
                        .watch(data)
                        .into_iter()
                        .flat_map(|parts| [parts.active, parts.result, parts.error]),
                );
            }
            Kind::Control(control) => {
                needed.extend(data.regions.iter().flat_map(|&branch| &function[branch].yields));
                let is_rare = is_rare(function, op);
                let usual = &data.regions[usize::from(is_rare)..];
                let sides = usual.iter().map(|&branch| region_cycles(vectoriser, function, branch, needed));
                let is_unpredictable = *control == Control::If && !is_rare;
                cycles += sides.fold(0.0, f32::max) + if is_unpredictable { BRANCH } else { LOOP_OVERHEAD };
                needed.extend(&data.operands);
            }
            _ if result.is_some_and(|result| !needed.contains(result))
                && function.effect_of(data) != Effect::Environment => {}
            kind => {
                plain.push(op);
                let address = matches!(kind, Kind::Memory(_)).then_some(usize::from(result.is_none()));
                let operands =
                    data.operands.iter().enumerate().filter(|&(position, _)| Some(position) != address);
                needed.extend(operands.map(|(_, &value)| value));
            }
        }
    }
    plain.reverse();
    let networks = Network::all(function, &plain, &mut vectoriser.costs);
    cycles + op_cycles(vectoriser, function, &plain)
        - networks.iter().map(|network| network.gain).sum::<f32>()
}

/// The sum of the costs of some ops, in which permutes of the same operands share their shuffles.
fn op_cycles(vectoriser: &mut Vectoriser, function: &Function, ops: &[Op]) -> f32 {
    let indices = |op: Op| match &function[op].kind {
        Kind::Vector(Vector::Permute(indices)) => Some(&indices[..]),
        _ => None,
    };
    let kin = |op: Op| (&function[op].operands[..], indices(op).map(<[u32]>::len));
    let mut siblings: FxHashMap<_, Vec<Op>> = FxHashMap::default();
    for &op in ops.iter().filter(|&&op| indices(op).is_some()) {
        siblings.entry(kin(op)).or_default().push(op);
    }
    let mut cycles = 0.0;
    for &op in ops {
        if indices(op).is_none() {
            cycles += vectoriser.costs.of_op(function, op).throughput;
        } else if let Some(group) = siblings.remove(&kin(op)) {
            let all: Vec<&[u32]> = group.iter().filter_map(|&op| indices(op)).collect();
            let operands = function.types(&function[op].operands);
            cycles +=
                vectoriser.router.shared_cycles(&operands, &all, vectoriser.target).unwrap_or_else(|| {
                    group.iter().map(|&op| vectoriser.costs.of_op(function, op).throughput).sum()
                });
        }
    }
    cycles
}

/// The cost of the vector registers that a region lacks at its fullest, if its ops run in their order.
pub fn spill_cycles(target: &Target, function: &Function, region: Region, needed: &FxHashSet<Value>) -> f32 {
    let registers = |value: Value| match function.ty(value) {
        ty @ Type { scalar, .. } if ty.is_vector() || scalar.is_float() => {
            ty.bytes().div_ceil(target.vector_bytes)
        }
        _ => 0,
    };
    let results = function[region].ops.iter().flat_map(|&op| function[op].results.iter().copied());
    // What comes from outside or from memory can be read where it is used.
    let is_computed =
        |&value: &Value| function.producer(value).is_some_and(|data| data.kind.effect() != Effect::Reads);
    let computed: FxHashSet<Value> = results.filter(is_computed).collect();
    let (mut live, mut held, mut most) = (FxHashSet::default(), 0, 0);
    for data in function[region].ops.iter().rev().map(|&op| &function[op]) {
        if data.results.is_empty() || data.results.iter().any(|result| needed.contains(result)) {
            held -= data
                .results
                .iter()
                .filter(|&result| live.remove(result))
                .map(|&result| registers(result))
                .sum::<u32>();
            let born = data.operands.iter().filter(|&value| computed.contains(value) && live.insert(*value));
            held += born.map(|&value| registers(value)).sum::<u32>();
            most = most.max(held);
        }
    }
    SPILL * most.saturating_sub(target.vector_registers) as f32
}
