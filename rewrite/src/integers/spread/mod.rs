//! Picks the order in which each region holds its widened lanes, and uses the instructions that come with it.
//!
//! A vector that is widened to twice its bytes is held in two *parts*. If those are the even and the odd lanes,
//! widening is a mask or a shift, and a dot product finds the neighbouring taps of a filter side by side. If they
//! are the halves of each block, any two vectors pair up in one shuffle, and a pack brings all lanes home.
//!
//! Each old value still maps to a vector in the natural order: a permute of its parts. Users look through
//! that, so it stays only where something needs the natural order.

mod casts;
mod dots;
mod lanes;
mod rows;
mod steps;

use nc_analysis::Facts;
use nc_dialects::{
    Arith, Effect, Function, Kind, Memory, Op, OpData, Region, Rewrite, Rewriter, Scalar, Space, Span,
    Target, Type, Value, Vector, Verbatim, rebuild,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::price::{MARGIN, Pricer};
use super::resizing;
use super::terms::Sums;
use crate::dce;
use crate::windows::{Window, Windows, may_have_windows};
use rows::Factored;

/// Which lanes of a vector go in each of its two parts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    /// There is only one part.
    Natural,
    /// The low and the high half of each block.
    Blocks,
    /// The even and the odd lanes.
    Alternate,
}

/// A target without packs widens and narrows as part of its arithmetic, which selection sees to.
pub fn spread(function: &Function, target: &Target) -> Function {
    let resizes = |op: Op| resizing(function, op).is_some_and(|[from, _]| function.ty(from).is_vector());
    if !casts::has_pack(target, Scalar::U8) || !function.ops_in(&[function.body]).any(resizes) {
        return function.clone();
    }
    let sums = Sums::new(function);
    let unrolled = steps::unroll(&sums, target);
    let sums = unrolled.as_ref().map_or(sums, Sums::new);
    let function = sums.shapes.function;
    let facts = Facts::shallow(function);
    let regions = function.ops_in(&[function.body]).flat_map(|op| function[op].regions.iter().copied());
    let surveys = regions.chain([function.body]).filter_map(|region| Survey::new(&sums, &facts, region));
    let surveys = surveys.map(|survey| (function[survey.region].ops[0], survey)).collect();
    let pricer = Pricer::new(target, None);
    dce(&rebuild(function, &mut Chooser { sums: &sums, pricer, surveys, done: FxHashSet::default() }))
}

/// What is known of a region in which vectors of integers change their width.
struct Survey<'a> {
    facts: &'a Facts<'a>,
    region: Region,
    /// That of the op that owns it.
    span: Span,
    /// The bytes in its narrowest lanes, which keep the natural order.
    narrowest: u32,
    /// By their roots.
    sums: FxHashMap<Value, Factored>,
    windows: Option<Windows>,
    /// Those of its unmasked reads whose memory it does not write.
    steady_reads: FxHashSet<Value>,
}

impl<'a> Survey<'a> {
    fn new(sums: &Sums, facts: &'a Facts<'a>, region: Region) -> Option<Survey<'a>> {
        let function = sums.shapes.function;
        let ops = &function[region].ops;
        let resized =
            ops.iter().filter_map(|&op| resizing(function, op)).flatten().map(|value| function.ty(value));
        let narrowest = resized.filter(|ty| ty.is_vector()).map(|ty| ty.scalar.bytes()).min()?;
        let (mut roots, mut partials) = (Vec::new(), FxHashSet::default());
        for data in ops.iter().rev().map(|&op| &function[op]) {
            if let Kind::Arith(Arith::Add | Arith::Sub | Arith::Mul) = data.kind
                && let (value, ty) = (data.results[0], function.ty(data.results[0]))
                && ty.is_vector()
                && ty.scalar.is_integer()
                && !partials.contains(&value)
            {
                let sum = sums.read(value);
                partials.extend(sum.partials.iter().copied());
                roots.push((value, sum));
            }
        }
        let owner = facts.nesting().owner(region);
        let windows =
            owner.filter(|&op| may_have_windows(function, op)).and_then(|op| Windows::of(facts, op));
        Some(Survey {
            facts,
            steady_reads: steady_reads(function, region),
            region,
            span: owner.map_or(function.span, |op| function[op].span),
            narrowest,
            sums: rows::factor(facts, roots),
            windows,
        })
    }
}

fn steady_reads(function: &Function, region: Region) -> FxHashSet<Value> {
    let writes = function.ops_in(&[region]).filter(|&op| function[op].kind.effect() == Effect::Writes);
    let written: FxHashSet<Space> = writes.map(|op| function.space(op).unwrap_or(Space::SHARED)).collect();
    let steady = |data: &OpData| match (&data.kind, &data.operands[..]) {
        (Kind::Memory(Memory::Read(access)), [_])
            if !written.iter().any(|space| space.may_overlap(access.space)) =>
        {
            Some(data.results[0])
        }
        _ => None,
    };
    function[region].ops.iter().filter_map(|&op| steady(&function[op])).collect()
}

struct Chooser<'a> {
    sums: &'a Sums<'a>,
    pricer: Pricer<'a>,
    /// By the first op of the region, at which all of it is rewritten.
    surveys: FxHashMap<Op, Survey<'a>>,
    done: FxHashSet<Op>,
}

impl Rewrite for Chooser<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if let Some(survey) = self.surveys.remove(&op)
            && let Some(order) = self.choose(rewriter, &survey)
        {
            let mut spreader = Spreader::new(self.sums, self.pricer.target, &survey, order);
            spreader.region(rewriter, self);
            rewriter.new.span = survey.span;
            spreader.notes.into_iter().for_each(|note| rewriter.new.note(note));
            self.done.extend(&rewriter.old[survey.region].ops);
        } else if !self.done.contains(&op) {
            rewriter.copy(op, self);
        }
    }
}

impl Chooser<'_> {
    /// The cheapest order, unless the region is best as it is.
    fn choose(&mut self, rewriter: &mut Rewriter, survey: &Survey) -> Option<Order> {
        let (old, target) = (rewriter.old, self.pricer.target);
        let region = &old[survey.region];
        let (arguments, types) = (rewriter.get_all(&region.parameters), old.types(&region.parameters));
        let as_written = |rewriter: &mut Rewriter, parameters: &[Value]| {
            rewriter.inline(survey.region, parameters, &mut Verbatim)
        };
        let mut best = (self.pricer.trial(rewriter, &types, as_written) * MARGIN, None);
        for order in [Order::Natural, Order::Blocks, Order::Alternate] {
            let cycles = self.pricer.trial(rewriter, &types, |rewriter, parameters| {
                rewriter.set_all(&region.parameters, parameters);
                Spreader::new(self.sums, target, survey, order).region(rewriter, &mut Verbatim);
                rewriter.get_all(&region.yields)
            });
            if cycles < best.0 {
                best = (cycles, Some(order));
            }
        }
        rewriter.set_all(&region.parameters, &arguments);
        best.1
    }
}

/// Rewrites one region in one order.
struct Spreader<'a> {
    sums: &'a Sums<'a>,
    target: &'a Target,
    survey: &'a Survey<'a>,
    order: Order,
    /// The old values that are held in parts, and the bytes in the lanes that those are for.
    spread: FxHashMap<Value, u32>,
    /// The new reads of the region's windows, both ways round.
    reads: FxHashMap<Window, Value>,
    windows: FxHashMap<Value, Window>,
    notes: Vec<&'static str>,
}

impl<'a> Spreader<'a> {
    fn new(sums: &'a Sums<'a>, target: &'a Target, survey: &'a Survey, order: Order) -> Spreader<'a> {
        let (spread, reads, windows, notes) = Default::default();
        Spreader { sums, target, survey, order, spread, reads, windows, notes }
    }

    /// `inner` rewrites the regions inside it.
    fn region(&mut self, rewriter: &mut Rewriter, inner: &mut impl Rewrite) {
        let old = rewriter.old;
        for &op in &old[self.survey.region].ops {
            rewriter.locate(op);
            match self.op(rewriter, &old[op]) {
                Some(value) => rewriter.set(old[op].results[0], value),
                None => rewriter.copy(op, inner),
            }
        }
    }

    /// What stands for an op's result, unless the op is to be copied.
    fn op(&mut self, rewriter: &mut Rewriter, data: &OpData) -> Option<Value> {
        let old = rewriter.old;
        let Kind::Arith(op) = data.kind else { return self.read(rewriter, data) };
        let (value, last) = (data.results[0], data.operands[data.operands.len() - 1]);
        let (from, to) = (old.ty(last), old.ty(value));
        let fills_blocks = (to.lanes.is_power_of_two() || self.order == Order::Natural)
            && (to.lanes * self.survey.narrowest).is_multiple_of(Vector::PACKED_BLOCK);
        if !fills_blocks
            || op == Arith::Bitcast
            || from.scalar.is_float()
            || to.scalar.is_float()
            || old.effect_of(data) != Effect::None
        {
            return None;
        }
        let resizes = op == Arith::Cast && from.scalar.is_integer() && from.bytes() != to.bytes();
        match resizes {
            true if from.bytes() < to.bytes() => Some(self.extend(rewriter, last, value)),
            true => self.pack(rewriter, last, value).or_else(|| self.truncate(rewriter, last, value)),
            // A product is the one term of its own sum, and stands as it is if no dot product pays.
            false if op == Arith::Mul => {
                let product = self
                    .lane_wise(rewriter, op, data)
                    .unwrap_or_else(|| rewriter.new.arith(op, &rewriter.get_all(&data.operands)));
                rewriter.set(value, product);
                self.sum(rewriter, value).or(Some(product))
            }
            false => self.sum(rewriter, value).or_else(|| self.lane_wise(rewriter, op, data)),
        }
    }

    /// Does an op part by part, if its operands are all held in the same way.
    fn lane_wise(&mut self, rewriter: &mut Rewriter, op: Arith, data: &OpData) -> Option<Value> {
        let (value, ty) = (data.results[0], rewriter.old.ty(data.results[0]));
        let varying = data.operands.iter().filter(|&&operand| !self.sums.is_uniform(operand));
        let mut widths = varying.map(|operand| self.spread.get(operand).copied());
        let bytes = widths.next()??;
        let is_own_width = ty.scalar == Scalar::Bool || ty.scalar.bytes() == bytes;
        (is_own_width && widths.all(|other| other == Some(bytes))).then_some(())?;
        Some(self.by_parts(rewriter, value, bytes, |spreader, rewriter, lanes| {
            let operands: Vec<Value> =
                data.operands.iter().map(|&operand| spreader.part(rewriter, operand, lanes)).collect();
            rewriter.new.value(op, &operands, ty.scalar.by(lanes.len() as u32))
        }))
    }

    /// Makes each part of an old value, as if its lanes had so many bytes, and gives the whole.
    fn by_parts(
        &mut self,
        rewriter: &mut Rewriter,
        value: Value,
        bytes: u32,
        mut make: impl FnMut(&mut Self, &mut Rewriter, &[u32]) -> Value,
    ) -> Value {
        let Type { lanes, .. } = rewriter.old.ty(value);
        let narrowest = if self.order == Order::Natural { bytes } else { self.survey.narrowest };
        let layout = self.layout(self.order, lanes, narrowest, bytes);
        let parts: Vec<Value> = layout.iter().map(|lanes| make(self, rewriter, lanes)).collect();
        self.spread.insert(value, bytes);
        lanes::assemble(&mut rewriter.new, &parts, &layout)
    }
}
