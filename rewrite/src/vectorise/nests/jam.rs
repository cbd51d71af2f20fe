//! Writes several iterations of a loop at once, with one copy of each loop inside it for them all.

use nc_dialects::{Arith, Builder, Control, Kind, Op, RegionRole, Rewrite, Rewriter, Scalar, Value};
use rustc_hash::FxHashMap;

use super::band::{Band, index_of};
use super::choose::bounds;

/// What one of the iterations has made of the old values so far.
pub type Iteration = Vec<(Value, Value)>;

pub struct Jam<'a> {
    pub band: &'a Band<'a>,
    /// For each packed load: the view of its panel, and the loop that it runs along.
    pub panels: FxHashMap<Op, (Value, Op)>,
    pub unrolled: Option<(Op, u32)>,
}

impl Rewrite for Jam<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        if let Some(&(panel, along)) = self.panels.get(&op) {
            let operands =
                rewriter.get_all(&[index_of(rewriter.old, along), rewriter.old[along].operands[0]]);
            let position = rewriter.new.arith(Arith::Sub, &operands);
            let element = rewriter.new.load(panel, &[position]);
            rewriter.set(data.results[0], element);
        } else if let Some((_, times)) = self.unrolled.filter(|&(unrolled, _)| unrolled == op) {
            let operands = rewriter.get_all(&data.operands);
            let results = in_steps(
                rewriter,
                [operands[0], operands[1]],
                &[times, 1],
                &operands[3..],
                |rewriter, indices, carried| {
                    let step = |carried: Vec<Value>, &index: &Value| {
                        rewriter.inline(data.regions[0], &[&[index], &carried[..]].concat(), self)
                    };
                    indices.iter().fold(carried.to_vec(), step)
                },
            );
            rewriter.set_all(&data.results, &results);
        } else {
            rewriter.copy(op, self);
        }
    }
}

impl Jam<'_> {
    /// Runs the ops for each copy. Between the loops that they share, the copies go one after another.
    pub fn ops(&mut self, rewriter: &mut Rewriter, ops: &[Op], copies: &mut [Iteration]) {
        let (band, is_alone) = (self.band, copies.len() == 1);
        let is_shared = |&op: &Op| {
            let is_counted = match band.function()[op].kind {
                Kind::Control(Control::For(form)) => !form.exits_early,
                ref kind => matches!(kind, Kind::Control(Control::Reduce(_))),
            };
            !is_alone && is_counted && bounds(band, op).iter().all(|&bound| band.is_invariant(bound))
        };
        for run in ops.split_inclusive(is_shared) {
            let shared = run.last().copied().filter(is_shared);
            for copy in copies.iter_mut() {
                resume(rewriter, copy);
                for &op in &run[..run.len() - usize::from(shared.is_some())] {
                    rewriter.locate(op);
                    self.op(rewriter, op);
                    copy.extend(
                        rewriter.old[op].results.iter().map(|&result| (result, rewriter.get(result))),
                    );
                }
            }
            if let Some(op) = shared {
                self.shared_loop(rewriter, op, copies);
            }
        }
    }

    fn shared_loop(&mut self, rewriter: &mut Rewriter, op: Op, copies: &mut [Iteration]) {
        let (old, bounds) = (rewriter.old, bounds(self.band, op));
        let (data, region) = (&old[op], &old[old[op].regions[0]]);
        let initial = &data.operands[bounds.len()..];
        let (indices, carried) = region.parameters.split_at(region.parameters.len() - initial.len());
        let operands = [rewriter.get_all(bounds), of_each(rewriter, copies, initial)].concat();
        let types = [old.types(indices), old.types(carried).repeat(copies.len())].concat();
        let parameters = rewriter.new.open(RegionRole::Loop, &types);
        rewriter.set_all(indices, &parameters[..indices.len()]);
        share_out(copies, carried, &parameters[indices.len()..]);
        self.ops(rewriter, &region.ops, copies);
        let yields = of_each(rewriter, copies, &region.yields);
        let body = rewriter.new.close(&yields);
        rewriter.locate(op);
        let results = rewriter.new.push_with_regions(
            data.kind.clone(),
            &operands,
            &[body],
            &old.types(&data.results).repeat(copies.len()),
        );
        share_out(copies, &data.results, &results);
    }
}

fn resume(rewriter: &mut Rewriter, copy: &Iteration) {
    copy.iter().for_each(|&(old, new)| rewriter.set(old, new));
}

/// What these values are in the first copy, then in the second, and so on.
fn of_each(rewriter: &mut Rewriter, copies: &[Iteration], values: &[Value]) -> Vec<Value> {
    let values_in = |copy| {
        resume(rewriter, copy);
        rewriter.get_all(values)
    };
    copies.iter().flat_map(values_in).collect()
}

/// The inverse of [`of_each`].
fn share_out(copies: &mut [Iteration], old: &[Value], new: &[Value]) {
    for (position, copy) in copies.iter_mut().enumerate() {
        copy.extend(old.iter().copied().zip(new[position * old.len()..].iter().copied()));
    }
}

/// Loops over a range in groups of each size in turn, for as long as a whole one is left. The last size is 1.
/// Each loop counts its groups, so that it has a step of 1.
pub fn in_steps(
    rewriter: &mut Rewriter,
    [mut start, end]: [Value; 2],
    sizes: &[u32],
    initial: &[Value],
    mut body: impl FnMut(&mut Rewriter, &[Value], &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let (mut carried, zero, one) = (initial.to_vec(), rewriter.new.index(0), rewriter.new.index(1));
    let end = rewriter.new.arith(Arith::Max, &[start, end]);
    for size in sizes.iter().map(|&size| i64::from(size)) {
        let builder = &mut rewriter.new;
        let left = builder.arith(Arith::Sub, &[end, start]);
        let left = builder.cast(left, Scalar::U64);
        let groups = builder.arith_with(Arith::Div, left, size);
        let groups = builder.cast(groups, Scalar::I64);
        let past = |builder: &mut Builder, group: Value| {
            let done = builder.arith_with(Arith::Mul, group, size);
            builder.arith(Arith::Add, &[start, done])
        };
        if builder.integer(groups) != Some(0) {
            carried =
                Builder::for_loop_in(rewriter, [zero, groups, one], &carried, |rewriter, group, carried| {
                    let first = past(&mut rewriter.new, group);
                    let indices: Vec<Value> =
                        (0..size).map(|k| rewriter.new.arith_with(Arith::Add, first, k)).collect();
                    body(rewriter, &indices, carried)
                });
        }
        start = past(&mut rewriter.new, groups);
    }
    carried
}
