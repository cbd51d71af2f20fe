//! Lowers the numeric dialect to the vector dialect, running the iterations of a loop in lanes.
//!
//! Each innermost loop is studied once (`body`), given a [`Schedule`] by the cost model (`schedule`),
//! and cut into whole vectors and a tail (`strips`), each of which is the body widened (`widen`).
//! Whatever is left stays scalar, with its indices turned into addresses.

mod accesses;
mod body;
mod indices;
mod lanes;
mod memory;
mod ordered;
mod rare;
mod reductions;
mod schedule;
mod strips;
mod widen;

use nc_analysis::Facts;
use nc_dialects::{
    Access, Arith, Control, Demand, Diagnostic, Dialect, Function, Kind, Memory, Op, Rewrite, Rewriter, Span,
    Target, Value, rebuild,
};

use crate::Costs;
use body::Body;
pub use body::Obstacle;

/// Vectorises every loop for which that is legal and faster, and refuses to leave scalar one that must not be.
pub fn vectorise(function: &Function, target: &Target) -> Result<Function, Vec<Diagnostic>> {
    let has_odd_step = |&op: &Op| {
        matches!(function[op].kind, Kind::Control(Control::For(_)))
            && function.integer(function[op].operands[2]).is_none_or(|step| step <= 0)
    };
    if let Some(op) = function.ops_in(&[function.body]).find(has_odd_step) {
        let error = Diagnostic::new("`vectorise` needs each `for` to have a constant, positive step");
        return Err(vec![error.label(function[op].span, "this loop").help("run `normalise` first")]);
    }
    let (lowered, verdicts) = vectorise_with_verdicts(function, target);
    let mut errors: Vec<Diagnostic> = verdicts.into_iter().filter_map(Verdict::refusal).collect();
    errors.dedup();
    if errors.is_empty() { Ok(lowered) } else { Err(errors) }
}

/// What became of one loop.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub span: Span,
    /// The most iterations that run together.
    pub lanes: Result<u32, Obstacle>,
    /// The `#[must_vectorize]` loop that this one has to answer for, if any.
    pub demanded_by: Option<Span>,
}

impl Verdict {
    fn refusal(self) -> Option<Diagnostic> {
        let (obstacle, demand) = self.lanes.err().zip(self.demanded_by)?;
        let error = Diagnostic::new(format!("this loop must vectorise, but {}", obstacle.reason));
        let header = Span { end: demand.start + "for".len() as u32, ..demand };
        Some(error.label(header, "it is `#[must_vectorize]`").label(obstacle.span, "the obstacle"))
    }
}

/// As [`vectorise`], with a verdict on each loop, in program order.
pub fn vectorise_with_verdicts(function: &Function, target: &Target) -> (Function, Vec<Verdict>) {
    let facts = Facts::new(function);
    let mut pass = Vectoriser { facts: &facts, target, costs: Costs::new(target), verdicts: Vec::new() };
    let mut lowered = rebuild(function, &mut pass);
    lowered.dialect = Dialect::Vector;
    (lowered, pass.verdicts)
}

struct Vectoriser<'a> {
    facts: &'a Facts<'a>,
    target: &'a Target,
    costs: Costs<'a>,
    verdicts: Vec<Verdict>,
}

impl Vectoriser<'_> {
    /// The `#[must_vectorize]` loop that is or holds `op`, if `op` is an innermost loop.
    fn demand(&self, op: Op) -> Option<Span> {
        let function = self.facts.function();
        let demands = [op].into_iter().chain(self.facts.nesting().enclosing(op)).filter_map(|op| {
            match function[op].kind {
                Kind::Control(Control::For(form)) if form.demand != Demand::Inherited => {
                    Some((form.demand, function[op].span))
                }
                _ => None,
            }
        });
        let (_, span) = demands.into_iter().next().filter(|&(demand, _)| demand == Demand::MustVectorise)?;
        let mut inner = function.ops_in(&function[op].regions);
        inner.all(|inner| !function[inner].kind.is_loop()).then_some(span)
    }

    fn record(&mut self, op: Op, lanes: Result<u32, Obstacle>) {
        self.verdicts.push(Verdict {
            span: self.facts.function()[op].span,
            lanes,
            demanded_by: self.demand(op),
        });
    }
}

impl Rewrite for Vectoriser<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        let data = &old[op];
        match &data.kind {
            Kind::Control(Control::For(_)) => {
                let planned = Body::of(old, self.facts, op)
                    .and_then(|body| Ok((schedule::choose(self, rewriter, &body)?, body)));
                let lanes = planned.as_ref().map(|(schedule, _)| schedule.lanes * schedule.unroll);
                self.record(op, lanes.map_err(Obstacle::clone));
                match planned {
                    Ok((schedule, body)) => strips::emit(self, rewriter, &body, schedule),
                    Err(_) => rewriter.copy(op, self),
                }
            }
            Kind::Control(Control::While) => {
                self.record(
                    op,
                    Err(Obstacle::at(old, op, "the length of a `while` loop is not known beforehand")),
                );
                rewriter.copy(op, self);
            }
            Kind::Control(Control::Reduce(combine)) => ordered::emit(self, rewriter, op, *combine),
            _ => lower_scalar(self, rewriter, op),
        }
    }
}

/// Lowers an op as it stands, for one iteration.
fn lower_scalar(vectoriser: &mut Vectoriser, rewriter: &mut Rewriter, op: Op) {
    let old = rewriter.old;
    let data = &old[op];
    if let Kind::Memory(Memory::View(_)) = data.kind {
        return rewriter.set(data.results[0], rewriter.get(data.operands[0]));
    }
    let Some((view, indices)) = old.indexed_access(op) else { return rewriter.copy(op, vectoriser) };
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
