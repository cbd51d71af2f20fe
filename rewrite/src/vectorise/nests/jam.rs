//! Writes several iterations of a loop at once, with one copy of each loop inside it for them all.

use nc_dialects::{
    Arith, Builder, Control, Demand, For, Memory, Op, Provision, RegionRole, Rewrite, Rewriter, Value,
};
use rustc_hash::FxHashMap;

use super::band::{Band, bounds};
use super::ranges::{Block, in_steps};
use super::sharing::{Share, Sharing};
use super::steps::{Addend, Step, steps};
use super::triangle::Diagonal;

/// What one of the iterations has made of the old values so far.
pub type Iteration = Vec<(Value, Value)>;

#[derive(Clone)]
pub struct Jam<'a> {
    pub band: &'a Band<'a>,
    pub sharing: &'a Sharing,
    pub unrolled: Option<u32>,
    /// The values that have been computed beforehand.
    pub panels: FxHashMap<Value, Panel>,
    pub cut: Option<Cut>,
    pub guard: Option<Guard>,
}

/// Scratch with an element for each combination of some indices.
#[derive(Clone)]
pub struct Panel {
    pub view: Value,
    /// Each old index, and the new value that it starts from.
    pub axes: Vec<(Value, Value)>,
}

/// Only a block of an inner loop runs. What it carries waits in the `partials` for the next.
#[derive(Clone)]
pub struct Cut {
    pub looped: Op,
    pub block: Block,
    pub partials: Vec<Panel>,
}

/// Only the points of a triangle store.
#[derive(Clone, Copy)]
pub struct Guard {
    pub diagonal: Diagonal,
    /// The old indices of the column and of the row.
    pub indices: [Value; 2],
    pub first_column: Value,
    pub width: u32,
}

impl Panel {
    fn subscripts(&self, rewriter: &mut Rewriter) -> Vec<Value> {
        let subscript = |&(index, first): &(Value, Value)| {
            let index = rewriter.get(index);
            rewriter.new.arith(Arith::Sub, &[index, first])
        };
        self.axes.iter().map(subscript).collect()
    }

    fn load(&self, rewriter: &mut Rewriter) -> Value {
        let subscripts = self.subscripts(rewriter);
        rewriter.new.load(self.view, &subscripts)
    }

    pub fn store(&self, rewriter: &mut Rewriter, old: Value) {
        let (subscripts, element) = (self.subscripts(rewriter), rewriter.get(old));
        rewriter.new.store(element, self.view, &subscripts);
    }
}

impl Rewrite for Jam<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        if let Some(panel) = data.results.first().and_then(|result| self.panels.get(result)) {
            let element = panel.load(rewriter);
            rewriter.set(data.results[0], element);
        } else if let Some(guard) = self.guard.filter(|_| data.kind == Memory::Store.into()) {
            let point = guard.indices.map(|index| rewriter.get(index));
            let is_inside = guard.diagonal.holds(&mut rewriter.new, point, guard.first_column, guard.width);
            Builder::only_if(rewriter, is_inside, |rewriter| {
                rewriter.copy(op, self);
            });
        } else if let Some(times) = self.unrolled.filter(|_| self.band.inner_loops().contains(&op)) {
            let operands = rewriter.get_all(&data.operands);
            let range = [operands[0], operands[1]];
            let results = in_steps(
                rewriter,
                range,
                &if times > 4 { vec![times, 4, 1] } else { vec![times, 1] },
                None,
                &operands[3..],
                |rewriter, indices, carried| self.iterations(rewriter, op, indices, carried.to_vec()),
            );
            rewriter.set_all(&data.results, &results);
        } else {
            rewriter.copy(op, self);
        }
    }
}

impl Jam<'_> {
    /// Runs a point of the band for each copy.
    pub fn points(&mut self, rewriter: &mut Rewriter, copies: &mut [Iteration]) {
        let ops = &self.sharing.ops[..];
        let Some(Cut { looped, block, partials }) = self.cut.clone() else {
            return self.ops(rewriter, ops, copies);
        };
        let (data, at) = (&rewriter.old[looped], ops.iter().position(|&op| op == looped).expect("it is cut"));
        self.ops(rewriter, &ops[..at], copies);
        rewriter.locate(looped);
        let initial = Builder::if_else_in(rewriter, block.is_first, |rewriter, is_first| {
            if is_first {
                return of_each(rewriter, copies, &data.operands[3..]);
            }
            let waiting = |copy| {
                resume(rewriter, copy);
                partials.iter().map(|panel| panel.load(rewriter)).collect::<Vec<Value>>()
            };
            copies.iter().flat_map(waiting).collect()
        });
        share_out(copies, &data.results, &initial);
        let bounds = [block.range[0], block.range[1], rewriter.new.index(1)];
        if bounds[0] != bounds[1] {
            self.shared_loop(rewriter, looped, &bounds, copies);
        }
        Builder::if_else_in(rewriter, block.is_last, |rewriter, is_last| {
            if is_last {
                self.ops(rewriter, &ops[at + 1..], &mut copies.to_vec());
            }
            for copy in copies.iter().filter(|_| !is_last) {
                resume(rewriter, copy);
                partials.iter().zip(&data.results).for_each(|(panel, &result)| panel.store(rewriter, result));
            }
            Vec::new()
        });
    }

    /// Takes the partial results of a point through some iterations of the loop that carries them.
    pub fn advance(&mut self, rewriter: &mut Rewriter, looped: Op, indices: &[Value], partials: &[Panel]) {
        let ops = &self.sharing.ops[..];
        self.each(
            rewriter,
            &ops[..ops.iter().take_while(|&&op| op != looped).count()],
            &mut Iteration::new(),
        );
        let waiting = partials.iter().map(|panel| panel.load(rewriter)).collect();
        let (carried, results) =
            (self.iterations(rewriter, looped, indices, waiting), &rewriter.old[looped].results);
        rewriter.set_all(results, &carried);
        partials.iter().zip(results).for_each(|(panel, &result)| panel.store(rewriter, result));
    }

    /// Between the loops that they share, the copies go one after another. Meanwhile the results of such a loop
    /// stand for what it carries.
    fn ops(&mut self, rewriter: &mut Rewriter, mut ops: &[Op], copies: &mut [Iteration]) {
        let (old, count) = (rewriter.old, copies.len());
        let mut behind: Option<Op> = None;
        loop {
            let length = ops.iter().position(|&op| count > 1 && self.sharing.share(op).is_some());
            let (apart, ahead) = (&ops[..length.unwrap_or(ops.len())], length.map(|length| ops[length]));
            for (position, copy) in copies.iter_mut().enumerate() {
                resume(rewriter, copy);
                if let Some(op) = behind {
                    let carried = rewriter.get_all(&old[op].results);
                    self.unshared(rewriter, op, 1, [position, count], carried, copy);
                }
                self.each(rewriter, apart, copy);
                if let Some(op) = ahead {
                    let carried = rewriter.get_all(&old[op].operands[bounds(old, op).len()..]);
                    self.unshared(rewriter, op, 0, [position, count], carried, copy);
                }
            }
            let Some(op) = ahead else { return };
            let shrinks = matches!(self.sharing.share(op), Some(Share::Part { grows: false, .. }));
            resume(rewriter, &copies[if shrinks { count - 1 } else { 0 }]);
            self.shared_loop(rewriter, op, &rewriter.get_all(bounds(old, op)), copies);
            (ops, behind) = (&ops[apart.len() + 1..], Some(op));
        }
    }

    fn each(&mut self, rewriter: &mut Rewriter, ops: &[Op], copy: &mut Iteration) {
        for &op in ops {
            rewriter.locate(op);
            self.op(rewriter, op);
            copy.extend(rewriter.old[op].results.iter().map(|&result| (result, rewriter.get(result))));
        }
    }

    /// Runs the iterations that one of so many copies has beyond the others, at one end of a shared loop.
    fn unshared(
        &mut self,
        rewriter: &mut Rewriter,
        op: Op,
        end: usize,
        [position, count]: [usize; 2],
        mut carried: Vec<Value>,
        copy: &mut Iteration,
    ) {
        let data = &rewriter.old[op];
        let (above, below) = (position as i64, (count - 1 - position) as i64);
        let extra = match self.sharing.share(op) {
            Some(Share::Part { bound, grows }) if bound == end => [below, above][usize::from(grows)],
            Some(Share::Skewed(lag)) => i64::from(lag) * [below, above][end],
            _ => 0,
        };
        if extra > 0 {
            let edge = rewriter.get(data.operands[end]);
            let offsets = if end == 0 { 0..extra } else { -extra..0 };
            let indices: Vec<Value> =
                offsets.map(|offset| rewriter.new.arith_with(Arith::Add, edge, offset)).collect();
            carried = self.iterations(rewriter, op, &indices, carried);
        }
        remember(rewriter, copy, data.results.iter().copied().zip(carried));
    }

    fn iterations(
        &mut self,
        rewriter: &mut Rewriter,
        op: Op,
        indices: &[Value],
        carried: Vec<Value>,
    ) -> Vec<Value> {
        let region = rewriter.old[op].regions[0];
        indices.iter().fold(carried, |carried, &index| {
            rewriter.inline(region, &[&[index], &carried[..]].concat(), self)
        })
    }

    fn shared_loop(&mut self, rewriter: &mut Rewriter, op: Op, bounds: &[Value], copies: &mut [Iteration]) {
        let old = rewriter.old;
        let (data, region) = (&old[op], &old[old[op].regions[0]]);
        let carried_count = data.operands.len() - bounds.len();
        let (indices, carried) = region.parameters.split_at(region.parameters.len() - carried_count);
        let mut operands = [bounds, &of_each(rewriter, copies, &data.results[..carried_count])].concat();
        let lag = if let Some(Share::Skewed(lag)) = self.sharing.share(op) { i64::from(lag) } else { 0 };
        if lag > 0 {
            operands[0] = rewriter.new.arith_with(Arith::Add, operands[0], lag * (copies.len() as i64 - 1));
        }
        let types = [old.types(indices), old.types(carried).repeat(copies.len())].concat();
        let parameters = rewriter.new.open(RegionRole::Loop, &types);
        rewriter.set_all(indices, &parameters[..indices.len()]);
        let inside = &mut copies.to_vec();
        share_out(inside, carried, &parameters[indices.len()..]);
        for (row, copy) in (0..).zip(inside.iter_mut()).filter(|_| lag > 0) {
            copy.push((indices[0], rewriter.new.arith_with(Arith::Sub, parameters[0], lag * row)));
        }
        match steps(self.band, op).filter(|_| copies.len() > 1 && lag == 0) {
            Some(steps) => self.in_turns(rewriter, &steps, inside),
            None => self.ops(rewriter, &region.ops, inside),
        }
        let yields = of_each(rewriter, inside, &region.yields);
        let body = rewriter.new.close(&yields);
        rewriter.locate(op);
        let types = old.types(&data.results).repeat(copies.len());
        let results = rewriter.new.push_with_regions(data.kind.clone(), &operands, &[body], &types);
        if copies.len() > 1 && data.kind == Control::For(For::default()).into() {
            rewriter.new.mark_last_loop(Demand::Jammed);
        }
        share_out(copies, &data.results, &results);
    }

    fn in_turns(&mut self, rewriter: &mut Rewriter, steps: &[Step], copies: &mut [Iteration]) {
        let old = rewriter.old;
        for copy in copies.iter_mut() {
            resume(rewriter, copy);
            let addends = steps.iter().flat_map(|step| &step.terms);
            copy.extend(addends.map(|addend| (old[addend.root].results[0], rewriter.get(addend.carried))));
        }
        for step in steps {
            for copy in copies.iter_mut() {
                resume(rewriter, copy);
                self.each(rewriter, &step.ops, copy);
                for &Addend { term, root, .. } in &step.terms {
                    rewriter.locate(root);
                    let operands = rewriter.get_all(&[old[root].results[0], term.value]);
                    let sum =
                        rewriter.new.arith(if term.is_negative { Arith::Sub } else { Arith::Add }, &operands);
                    if rewriter.new.ty(sum).scalar.is_float() {
                        rewriter.new.remark("adds the terms of a sum one by one", Provision::Reorder);
                    }
                    remember(rewriter, copy, [(old[root].results[0], sum)]);
                }
            }
        }
    }
}

fn remember(rewriter: &mut Rewriter, copy: &mut Iteration, pairs: impl IntoIterator<Item = (Value, Value)>) {
    for (old, new) in pairs {
        rewriter.set(old, new);
        copy.push((old, new));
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
