//! Lowers the numeric dialect to the vector dialect, running the iterations of a loop in lanes.
//!
//! Each innermost loop is studied once (`body`), given a [`Schedule`] by the cost model (`schedule`),
//! and cut into whole vectors and a tail (`strips`), each of which is the body widened (`widen`).
//! A nest with accesses that lie along its outer loop runs in `tiles` of such vectors.
//! Whatever is left stays scalar, with its indices turned into addresses.

mod accesses;
mod alignment;
mod apart;
mod body;
mod brackets;
mod carried;
mod compress;
mod cycles;
mod gaps;
mod grids;
mod indices;
mod lanes;
mod loops;
mod memory;
mod nests;
mod obstacles;
mod ordered;
mod pack;
mod rare;
mod records;
mod reductions;
mod rows;
mod scans;
mod schedule;
mod searches;
mod strips;
mod systems;
mod tiles;
mod variation;
mod verdicts;
mod widen;

pub(crate) use accesses::is_dense;
pub(crate) use grids::MOST_TRIPS as MOST_GRID_TRIPS;
pub(crate) use nests::{can_move, few_within, index_of, is_plain, view_of, within};
pub(crate) use scans::Join;
pub(crate) use strips::length;
pub(crate) use verdicts::recurrence;

use cranelift_entity::SecondaryMap;
use nc_analysis::{Facts, Poly};
use nc_dialects::{
    Access, Arith, Control, Demand, Diagnostic, Dialect, Fate, For, Function, Kind, Knob, Memory, Obstacle,
    Op, Rewrite, Rewriter, Span, Target, Value, Verdict, rebuild,
};

use crate::Costs;
use crate::emit::emit;
use crate::split::Router;
use accesses::Pattern;
use body::Body;
pub use carried::untangle;
pub use nests::{schedule_nests, schedule_nests_by_chance, skew_rows};
use pack::Packing;
pub use verdicts::diagnose_scalar_loops;

/// Vectorises every loop for which that is legal and faster, and leaves a [`Verdict`] on each loop.
pub fn vectorise(function: &Function, target: &Target) -> Result<Function, Vec<Diagnostic>> {
    let lowered = lower(function, target, Packing::new(false))?;
    let is_packed = lowered.verdicts.iter().any(|verdict| matches!(verdict.fate, Fate::Packed { .. }));
    if is_packed && !function.switch(Knob::Layouts, None, true) {
        vectorise_plainly(function, target)
    } else {
        Ok(lowered)
    }
}

/// As [`vectorise`], but packs straight-line code in the order in which it is written.
pub fn vectorise_plainly(function: &Function, target: &Target) -> Result<Function, Vec<Diagnostic>> {
    lower(function, target, Packing::new(true))
}

/// The bytes in the widest lane of an innermost loop, if any number of its iterations can run together.
pub(crate) fn widest_lane(facts: &Facts, op: Op) -> Option<u32> {
    let body = Body::of(facts.function(), facts, op).ok().filter(|body| body.max_lanes == u32::MAX)?;
    body.lane_types().map(|scalar| scalar.bytes()).max()
}

/// The same for one that can run in any lanes, if it makes only contiguous accesses there.
pub(crate) fn widest_streaming_lane(facts: &Facts, op: Op) -> Option<u32> {
    let body = Body::of(facts.function(), facts, op).ok()?;
    let streams =
        body.ops.iter().all(|&op| matches!(body.accesses.pattern(op), None | Some(Pattern::Grouped(_))));
    body.lane_types().map(|scalar| scalar.bytes()).max().filter(|_| streams)
}

fn lower(function: &Function, target: &Target, packing: Packing) -> Result<Function, Vec<Diagnostic>> {
    let has_odd_step = |&op: &Op| {
        matches!(function[op].kind, Kind::Control(Control::For(_)))
            && function.integer(function[op].operands[2]).is_none_or(|step| step <= 0)
    };
    if let Some(op) = function.ops_in(&[function.body]).find(has_odd_step) {
        let error = Diagnostic::new("`vectorise` needs each `for` to have a constant, positive step");
        return Err(vec![error.label(function[op].span, "this loop").help("run `normalise` first")]);
    }
    let facts = Facts::new(function);
    let (costs, uses) = (Costs::new(target), function.use_counts());
    let router = Router::new(target);
    let mut lowered =
        rebuild(function, &mut Vectoriser { facts: &facts, target, costs, router, uses, packing });
    lowered.dialect = Dialect::Vector;
    Ok(lowered)
}

struct Vectoriser<'a> {
    facts: &'a Facts<'a>,
    target: &'a Target,
    costs: Costs<'a>,
    router: Router<'a>,
    uses: SecondaryMap<Value, u32>,
    packing: Packing,
}

impl Vectoriser<'_> {
    /// The `#[must_vectorize]` loop that is or holds `op`, if `op` is an innermost loop outside any spare copy.
    fn demand(&self, op: Op) -> Option<Span> {
        let function = self.facts.function();
        let demands = [op].into_iter().chain(self.facts.nesting().enclosing(op)).filter_map(|op| {
            match function[op].kind {
                Kind::Control(Control::For(form))
                    if ![Demand::Inherited, Demand::Jammed, Demand::Streamed].contains(&form.demand) =>
                {
                    Some((form.demand, function[op].span))
                }
                _ => None,
            }
        });
        let demands: Vec<(Demand, Span)> = demands.collect();
        let is_spare = demands.iter().any(|&(demand, _)| demand == Demand::Waived);
        let &(_, span) =
            demands.first().filter(|&&(demand, _)| demand == Demand::MustVectorise && !is_spare)?;
        let mut inner = function.ops_in(&function[op].regions);
        inner.all(|inner| !function[inner].kind.is_loop()).then_some(span)
    }

    fn one_at_a_time(&mut self, rewriter: &mut Rewriter, op: Op, obstacle: &Obstacle) {
        let packed = pack::carry(self, rewriter, op).or_else(|| {
            if !apart::unroll(self, rewriter, op) {
                rewriter.copy(op, self);
            }
            rewriter.old[op].regions.iter().find_map(|&body| self.packing.lanes_in(rewriter.old, body))
        });
        self.record(rewriter, op, packed.map(|lanes| Fate::Packed { lanes, is_loop: true }).ok_or(obstacle));
    }

    fn record(&self, rewriter: &mut Rewriter, op: Op, fate: Result<Fate, &Obstacle>) {
        let function = self.facts.function();
        let is_waived = |op: Op| matches!(function[op].kind, Kind::Control(Control::For(form)) if form.demand == Demand::Waived);
        rewriter.new.judge(Verdict {
            span: function[op].span,
            is_spare: [op].into_iter().chain(self.facts.nesting().enclosing(op)).any(is_waived),
            fate: fate.unwrap_or_else(|obstacle| verdicts::refused(function, op, obstacle)),
            demanded_by: self.demand(op),
        });
    }
}

impl Rewrite for Vectoriser<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        let data = &old[op];
        match &data.kind {
            Kind::Control(Control::For(For { demand: Demand::Lanes(vectors), .. }))
                if let Ok(body) = Body::around_loops(old, self.facts, op)
                    && let Some(schedule) = schedule::around_loops(self, &body, (*vectors).into()) =>
            {
                self.record(rewriter, op, Ok(verdicts::scheduled(self.facts, &body, schedule)));
                for &inner in body.ops.iter().filter(|&&inner| old[inner].kind.is_loop()) {
                    rewriter.new.judge(Verdict::new(
                        old[inner].span,
                        Fate::InLanes { is_masked: !body.is_lock_step(inner) },
                    ));
                }
                strips::emit(self, rewriter, &body, schedule);
            }
            Kind::Control(Control::For(_)) if searches::emit(self, rewriter, op) => {}
            Kind::Control(Control::For(_)) if grids::emit(self, rewriter, op) => {}
            Kind::Control(Control::For(_)) if tiles::emit(self, rewriter, op) => {}
            Kind::Control(Control::For(_)) => {
                let planned = Body::for_target(self.facts, op, self.target)
                    .and_then(|body| schedule::plan(self, rewriter, body));
                match planned {
                    Ok((schedule, body)) => {
                        self.record(rewriter, op, Ok(verdicts::scheduled(self.facts, &body, schedule)));
                        strips::emit(self, rewriter, &body, schedule);
                    }
                    Err(obstacle) => self.one_at_a_time(rewriter, op, &obstacle),
                }
            }
            Kind::Control(Control::While) => {
                let obstacle = Obstacle::at(old, op, "the length of a `while` loop is not known beforehand");
                self.one_at_a_time(rewriter, op, &obstacle);
            }
            Kind::Control(Control::Reduce(combine)) => ordered::emit(self, rewriter, op, *combine),
            Kind::Memory(Memory::Store) if pack::take(self, rewriter, op) => {}
            Kind::Arith(_) if pack::is_joint(old, data) && pack::take(self, rewriter, op) => {}
            _ => lower_scalar(self, rewriter, op),
        }
    }
}

/// Lowers an op as it stands, for one iteration.
fn lower_scalar(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, op: Op) {
    let old = rewriter.old;
    let data = &old[op];
    match data.kind {
        Kind::Memory(Memory::View(_)) => rewriter.set(data.results[0], rewriter.get(data.operands[0])),
        Kind::Memory(Memory::Load | Memory::Store) => lower_access(rewriter, op),
        _ => rewriter.copy(op, vectoriser),
    }
}

fn lower_access(rewriter: &mut Rewriter, op: Op) {
    let old = rewriter.old;
    let (data, (view, indices)) = (&old[op], old.indexed_access(op).expect("it is a load or a store"));
    rewriter.locate(op);
    let address = element_address(rewriter, view, indices.iter().copied().enumerate());
    let access = Access { space: old.view(view).space, offset: 0 };
    if let Some(&result) = data.results.first() {
        let element = rewriter.new.value(Memory::Read(access), &[address], old.ty(result));
        rewriter.set(result, element);
    } else {
        let element = rewriter.get(data.operands[0]);
        rewriter.new.statement(Memory::Write(access), &[element, address]);
    }
}

/// The address of the element with these old indices on some axes, and 0 on the others.
fn element_address(
    rewriter: &mut Rewriter,
    view: Value,
    indices: impl Iterator<Item = (usize, Value)>,
) -> Value {
    let parts = rewriter.old.view(view);
    let mut address = rewriter.get(view);
    for (axis, index) in indices {
        let (index, stride) = (rewriter.get(index), rewriter.get(parts.strides[axis]));
        let step = rewriter.new.arith_with(Arith::Mul, stride, parts.element.bytes().into());
        let offset = rewriter.new.arith(Arith::Mul, &[index, step]);
        address = rewriter.new.arith(Arith::Add, &[address, offset]);
    }
    address
}

/// The address of the element at an offset from the start of a view.
fn offset_address(rewriter: &mut Rewriter, view: Value, offset: &Poly) -> Value {
    let (base, elements) = (rewriter.get(view), emit(rewriter, offset));
    let bytes = rewriter.new.arith_with(Arith::Mul, elements, rewriter.old.view(view).element.bytes().into());
    rewriter.new.arith(Arith::Add, &[base, bytes])
}
