//! Moves the watches up to their values, and groups them into runs, each of which gets one test.

use nc_dialects::{Effect, Function, Op, Region, Value};
use rustc_hash::FxHashMap;

use crate::narrow::is_barrier;

/// A run is cut once its results take this many bytes, since they all wait in registers. Traps need whole bodies, to stop
/// at the first event.
const RUN_BYTES: u32 = 1024;
const TRAPPING_RUN_BYTES: u32 = 8192;
const SHORTEST_RUN: usize = 4;
const LONGEST_RUN: usize = 64;

pub struct Run {
    pub watches: Vec<Op>,
    /// It is the first of its straight stretch of code.
    pub is_first: bool,
}

/// Each is filed under its last watch.
pub type Runs = FxHashMap<Op, Run>;

pub fn find(function: &mut Function) -> Runs {
    let inner = function.ops_in(&[function.body]).flat_map(|op| function[op].regions.clone());
    let regions: Vec<Region> = inner.chain([function.body]).collect();
    let (mut runs, uses, traps) = (Runs::default(), function.use_counts(), crate::checks_of(function).traps);
    for region in regions {
        let mut ops = function[region].ops.clone();
        for stretch in ops.split_mut(|&op| is_barrier(function, op)) {
            if !traps {
                lift(function, stretch, |value| uses[value]);
            }
            cut(function, stretch, if traps { TRAPPING_RUN_BYTES } else { RUN_BYTES }, &mut runs);
        }
        function[region].ops = ops;
    }
    runs
}

/// Puts each watch, and the counters that only watches need, right behind the last of its operands.
fn lift(function: &Function, ops: &mut [Op], uses: impl Fn(Value) -> u32) {
    let (mut lifted_uses, mut is_lifted) = (FxHashMap::<Value, u32>::default(), vec![false; ops.len()]);
    for (position, data) in ops.iter().map(|&op| &function[op]).enumerate().rev() {
        let serves_watches = |result: &Value| lifted_uses.get(result) == Some(&uses(*result));
        let is_pure = data.regions.is_empty() && function.effect_of(data) == Effect::None;
        if data.kind.is_watch() || is_pure && data.results.iter().all(serves_watches) {
            is_lifted[position] = true;
            data.operands.iter().for_each(|&operand| *lifted_uses.entry(operand).or_default() += 1);
        }
    }
    let (mut made_at, mut times) = (FxHashMap::<Value, usize>::default(), FxHashMap::default());
    for (position, &op) in ops.iter().enumerate() {
        let earliest =
            || function[op].operands.iter().filter_map(|operand| made_at.get(operand)).max().copied();
        let time = if is_lifted[position] { earliest().unwrap_or(0) } else { position };
        made_at.extend(function[op].results.iter().map(|&result| (result, time)));
        times.insert(op, time);
    }
    ops.sort_by_key(|op| times[op]);
}

fn cut(function: &Function, ops: &[Op], most_bytes: u32, runs: &mut Runs) {
    let watches: Vec<Op> = ops.iter().copied().filter(|&op| function[op].kind.is_watch()).collect();
    let lanes = |op: Op| function.ty(function[op].operands[0]).lanes;
    for alike in watches.chunk_by(|&a, &b| lanes(a) == lanes(b)) {
        let bytes: u32 = alike.iter().map(|&op| function.ty(function[op].operands[1]).bytes()).sum();
        let length =
            alike.len().div_ceil(bytes.div_ceil(most_bytes) as usize).clamp(SHORTEST_RUN, LONGEST_RUN);
        for run in alike.chunks(length) {
            runs.insert(run[run.len() - 1], Run { watches: run.to_vec(), is_first: run[0] == watches[0] });
        }
    }
}
