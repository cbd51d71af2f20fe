//! Whether fusing pays: it has to save accesses, cost no loop its lanes, and leave enough registers.

use nc_analysis::Facts;
use nc_dialects::{Arith, Control, Function, Kind, Op, Target, Type, Value, partial_sums};
use rustc_hash::FxHashSet;

use super::nest::{MOST_OPS, Nest};
use crate::vectorise::{view_of, widest_lane};

/// The constants and tables that a math function is taken to keep in registers.
const MATH_REGISTERS: u32 = 9;

/// The registers of each kind that a loop needs for what it computes.
const WORKING_REGISTERS: u32 = 4;

/// A constant that finds no register is read from memory, so this many cost what a saved access does.
const SPILLS_FOR_AN_ACCESS: u32 = 2;

pub fn pays(facts: &Facts, target: &Target, earlier: &[Nest], next: &Nest) -> bool {
    let function = facts.function();
    let is_shared = |&access: &Op| {
        let mut others = earlier.iter().flat_map(|nest| nest.accesses(function).map(move |op| (nest, op)));
        others.any(|(nest, op)| next.has_same_element(facts, access, nest, op))
    };
    let saved = next.accesses(function).filter(is_shared).count() as u32;
    let size: usize = earlier.iter().chain([next]).map(|nest| nest.ops.len()).sum();
    if saved == 0 || size > MOST_OPS || !suit_each_other(facts, &earlier[0], next) {
        return false;
    }
    let [before, own, together] =
        [earlier.iter().collect(), vec![next], earlier.iter().chain([next]).collect()]
            .map(|nests: Vec<&Nest>| Needs::of(facts, target, &nests));
    let lacking = |needs: &Needs| {
        (needs.held + needs.carried + WORKING_REGISTERS).saturating_sub(target.vector_registers)
    };
    together.carried <= (target.vector_registers / 2).max(before.carried).max(own.carried)
        && together.arrays
            <= (target.general_registers - WORKING_REGISTERS).max(before.arrays).max(own.arrays)
        && lacking(&together) <= lacking(&before) + lacking(&own) + SPILLS_FOR_AN_ACCESS * saved
}

/// Whether both run in about as many lanes, or wait for chains that could overlap, and both step through rows alike.
fn suit_each_other(facts: &Facts, a: &Nest, b: &Nest) -> bool {
    let follows_rows = |nest: &Nest| {
        let moves_along_row = |access: Op| {
            facts.offset(access).is_none_or(|offset| offset.split(nest.innermost().index).0.is_constant())
        };
        nest.levels.len() == 1 || nest.accesses(facts.function()).all(moves_along_row)
    };
    let have_like_lanes = match [a, b].map(|nest| widest_lane(facts, nest.innermost().op)) {
        [Some(a), Some(b)] => a.max(b) <= 2 * a.min(b),
        [None, None] => [a, b].iter().all(|nest| is_ordered_chain(facts.function(), nest.innermost().op)),
        _ => false,
    };
    have_like_lanes && follows_rows(a) == follows_rows(b)
}

/// Whether a loop carries only floats that have to be updated in their order. Others may yet run in lanes by
/// themselves, as searches and scans do.
fn is_ordered_chain(function: &Function, op: Op) -> bool {
    let is_ordered = |&next: &Value| {
        function.ty(next).scalar.is_float()
            && function.producer(next).is_some_and(|data| {
                matches!(data.kind, Kind::Arith(Arith::Add | Arith::Sub | Arith::Mul | Arith::Fma))
                    && !data.model.may_reorder()
            })
    };
    let yields = &function[function[op].regions[0]].yields;
    !yields.is_empty() && yields.iter().all(is_ordered)
}

/// The registers that some nests would keep for as long as they run together.
struct Needs {
    /// For constants and invariants.
    held: u32,
    carried: u32,
    arrays: u32,
}

impl Needs {
    fn of(facts: &Facts, target: &Target, nests: &[&Nest]) -> Needs {
        let function = facts.function();
        let (mut invariants, mut functions) = (FxHashSet::<Value>::default(), FxHashSet::default());
        for nest in nests {
            for data in nest.ops.iter().map(|&op| &function[op]) {
                let Kind::Arith(arith) = data.kind else { continue };
                functions.extend(arith.is_math().then_some(arith));
                let is_held = |&&value: &&Value| {
                    function.ty(value) != Type::I64 && !facts.nesting().defines(nest.op(), value)
                };
                invariants.extend(data.operands.iter().filter(is_held));
            }
        }
        let arrays = nests.iter().flat_map(|nest| nest.accesses(function)).map(|op| view_of(function, op));
        Needs {
            held: invariants.len() as u32 + MATH_REGISTERS * functions.len() as u32,
            carried: nests.iter().map(|nest| carried_registers(function, target, nest.innermost().op)).sum(),
            arrays: arrays.collect::<FxHashSet<Value>>().len() as u32,
        }
    }
}

/// The fewest vector registers that hold what a `For` or a `Reduce` carries.
pub fn carried_registers(function: &Function, target: &Target, op: Op) -> u32 {
    let registers = |&result: &Value| match (&function[op].kind, function.ty(result).scalar) {
        (Kind::Control(Control::Reduce(_)), scalar) => {
            partial_sums(scalar) as u32 / target.lanes(scalar.bytes())
        }
        _ => 1,
    };
    function[op].results.iter().map(registers).sum()
}
