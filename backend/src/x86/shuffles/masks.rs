//! Permutes of mask registers, which can only shift and join. Their bits past the last lane are junk.

use nc_dialects::machine::Register;
use nc_dialects::{ANY_LANE, Cost, Type};

use super::super::Selector;
use super::super::emit::mask_suffix;
use crate::select::{Node, Query, operands};
use crate::shuffle::ops::locate;

const BITS: u32 = 64;

/// Lanes of an operand that move together.
struct Run {
    operand: usize,
    from: u32,
    to: u32,
    length: u32,
}

fn runs(operands: &[Type], indices: &[u32]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (to, &index) in (0..).zip(indices).filter(|&(_, &index)| index != ANY_LANE) {
        let (operand, from) = locate(operands, index);
        match runs.last_mut().filter(|run| run.operand == operand && run.from + to == run.to + from) {
            Some(run) => run.length = to + 1 - run.to,
            None => runs.push(Run { operand, from, to, length: 1 }),
        }
    }
    runs
}

/// The lanes of the first, if two runs are low parts that `kunpck` can join.
fn joined_halves(runs: &[Run]) -> Option<u32> {
    let [low, high] = runs else { return None };
    let half = high.to;
    ([8, 16, 32].contains(&half) && low.from == low.to && high.from == 0 && high.length <= half)
        .then_some(half)
}

pub(super) fn cost(query: &Query, indices: &[u32]) -> Cost {
    let runs = runs(&query.operands, indices);
    let count = match &runs[..] {
        [run] => usize::from(run.from != run.to),
        _ if joined_halves(&runs).is_some() => 1,
        _ => 3 * runs.len(),
    };
    Cost { throughput: 0.5 * count as f32, latency: 3.0 * count.min(4) as f32 }
}

pub(super) fn permute(selector: &mut Selector, node: &Node, indices: &[u32]) -> Register {
    let runs = runs(&selector.source.types(node.operands), indices);
    let sources: Vec<Register> =
        runs.iter().map(|run| selector.register(node.operands[run.operand])).collect();
    if let Some(half) = joined_halves(&runs) {
        let name = ["kunpck", mask_suffix(half), mask_suffix(2 * half)];
        return selector.op(name, node.ty, operands![sources[1], sources[0]]);
    }
    let mut joined = None;
    for (k, (run, mut mask)) in runs.iter().zip(sources).enumerate() {
        // Going to an end of the register clears what lies beyond the run, where that would land on another.
        let top = (k + 1 < runs.len()).then_some(BITS - run.length);
        let bottom = (k > 0).then_some(0);
        let mut position = run.from;
        for next in top.into_iter().chain(bottom).chain([run.to]) {
            if next != position {
                let name = if next > position { "kshiftlq" } else { "kshiftrq" };
                mask = selector.op(name, node.ty, operands![mask, i64::from(next.abs_diff(position))]);
            }
            position = next;
        }
        joined = Some(
            joined.map_or(mask, |earlier: Register| selector.op("korq", node.ty, operands![earlier, mask])),
        );
    }
    joined.unwrap_or_else(|| selector.uniform(node.ty, 0))
}
