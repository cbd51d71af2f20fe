//! Finds the balanced trees of one op, such as a `sum` of fixed length unrolls to.
//!
//! A level of such a tree is a vector, and halving that joins the very pairs that the tree does.

use cranelift_entity::SecondaryMap;
use nc_dialects::{Builder, Effect, Function, Kind, Op, OpData, Target, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::block::{Place, Run};
use crate::vectorise::reductions::Reduction;
use crate::vectorise::scans::Join;

/// A lower tree does not repay the shuffles that halve it.
const LEAST_HEIGHT: u32 = 4;

/// Whether an op could be part of a tree.
pub fn is_joint(function: &Function, data: &OpData) -> bool {
    matches!(data.kind, Kind::Arith(op) if op.identity(function.ty(data.results[0]).scalar).is_some())
        && function.effect_of(data) == Effect::None
        && !function.is_strict(data)
}

/// The trees that end before the total of any is used, and how many of the ops that takes.
pub fn first(
    function: &Function,
    target: &Target,
    uses: &SecondaryMap<Value, u32>,
    ops: &[Op],
) -> Option<(usize, Vec<Run>)> {
    let (mut heights, mut inner): (FxHashMap<Value, u32>, FxHashSet<Value>) = Default::default();
    for data in ops.iter().map(|&op| &function[op]).filter(|data| is_joint(function, data)) {
        let is_alike = |other: &OpData| other.kind == data.kind && other.model == data.model;
        let height = |&value: &Value| {
            heights
                .get(&value)
                .copied()
                .filter(|_| uses[value] == 1 && function.producer(value).is_some_and(is_alike))
        };
        let below = data.operands.iter().map(height).min().flatten().unwrap_or(0);
        inner.extend(data.operands.iter().filter(|value| height(value) == Some(below)));
        heights.insert(data.results[0], below + 1);
    }
    let (mut length, mut runs, mut totals) = (0, Vec::new(), FxHashSet::default());
    for (position, &op) in ops.iter().enumerate() {
        let data = &function[op];
        if data.operands.iter().any(|value| totals.contains(value)) || !data.regions.is_empty() && length > 0
        {
            break;
        }
        let Some(&total) = data.results.first().filter(|total| !inner.contains(total)) else { continue };
        if let Some(&height) = heights.get(&total).filter(|&&height| height >= LEAST_HEIGHT) {
            let depth = height.min(target.lanes(function.ty(total).scalar.bytes()).ilog2());
            runs.push(Run::new(function, Place::Tree(op), &level(function, total, depth)));
            totals.insert(total);
            length = position + 1;
        }
    }
    (length > 0).then_some((length, runs))
}

/// The values so far below the total, with the operands of each op half the level apart.
fn level(function: &Function, total: Value, depth: u32) -> Vec<Value> {
    let operand =
        |value: Value, side: usize| function.producer(value).expect("a joint is an op").operands[side];
    (0..depth).fold(vec![total], |above, _| {
        [0, 1].iter().flat_map(|&side| above.iter().map(move |&value| operand(value, side))).collect()
    })
}

/// The total of the tree that ends in `root`, from a level of it.
pub fn total(builder: &mut Builder, root: &OpData, level: Value) -> Value {
    let Kind::Arith(combine) = root.kind else { unreachable!("a joint is arithmetic") };
    Reduction { join: Join::Op(combine), model: root.model, span: root.span, updates: 1 }
        .halve(builder, level, 1)
}
