//! Runs a loop one iteration after another if its length is known and that tells more, and otherwise once for all.

use std::collections::BTreeMap;
use std::rc::Rc;

use nc_dialects::{Arith, Control, Kind, Memory, Op, Scalar, Value, combine_by_halving, partial_sums};
use rustc_hash::FxHashMap;

use super::inputs::LONGEST;
use super::memory::{Key, Writes};
use super::regions::{Area, Entry, Place};
use super::states::{Sighting, Slot, Solution};
use super::{Failed, Known, Walker};
use crate::errors::Hazard;
use crate::errors::bounds::Bounds;
use crate::errors::state::State;
use crate::errors::tape::{Id, Summary, Witness};
use crate::{DependenceKind, Dependences, Distance, Interval, Poly};

/// How many ops a nest may be unrolled to.
pub const MOST_UNROLLED: usize = 300_000;

/// A loop this short is always unrolled.
const SHORT: i128 = 16;

/// For each loop, the accesses that may meet what an earlier iteration has written, and how much earlier if that is fixed.
#[derive(Default)]
pub struct Cache(FxHashMap<Op, Rc<FxHashMap<Op, Option<u64>>>>);

/// A loop that is being run for all its iterations at once.
pub struct Frame {
    pub op: Op,
    pub trips: Bounds,
    /// The sizes without a range that `trips` rests on.
    pub unranged: Vec<usize>,
    /// The index and its range, if it takes each value of that in turn.
    pub index: Option<(Value, [Poly; 2])>,
    pub carried: Rc<FxHashMap<Op, Option<u64>>>,
    pub initial: Vec<Id>,
    pub solved: BTreeMap<Slot, Solution>,
    /// Of the current pass.
    pub first_node: Id,
    pub seen: Vec<Sighting>,
}

/// What one run of a loop's body has given.
pub struct Pass {
    /// What each carried value becomes, and what the loop gives if this iteration is its last.
    pub next: Vec<Id>,
    pub last: Vec<Id>,
    pub writes: Writes,
    pub seen: Vec<Sighting>,
    /// What decides whether it goes on, unless that is a count.
    pub exit: Option<Id>,
}

impl Frame {
    pub fn carries_to(&self, access: Op) -> bool {
        self.carried.contains_key(&access)
    }
}

impl Walker<'_> {
    pub(super) fn run_loop(&mut self, op: Op) -> Result<Vec<Known>, Failed> {
        let (marks, recorded, sightings) = (self.arrays.mark(), self.recorded.len(), self.sightings.len());
        let allowance = self.allowance;
        let unrolled = self.unrolled(op);
        self.allowance = allowance;
        let writes = self.arrays.take_since(&marks);
        if let Some(results) = unrolled {
            self.arrays.restore(writes);
            return results;
        }
        self.recorded.truncate(recorded);
        self.sightings.truncate(sightings);
        Ok(self.for_all_iterations(op))
    }

    /// The operands that say how often a loop runs.
    fn limits(&self, op: Op) -> &'_ [Value] {
        let data = &self.function[op];
        match data.kind {
            Kind::Control(Control::For(_)) => &data.operands[..3],
            Kind::Control(Control::Reduce(_)) => &data.operands,
            _ => &[],
        }
    }

    /// `None` if it is not to be unrolled, or turns out not to stop at a known iteration.
    fn unrolled(&mut self, op: Op) -> Option<Result<Vec<Known>, Failed>> {
        let (function, data) = (self.function, &self.function[op]);
        let known = |value: &Value| {
            if let Known::Bits(bits) = self.get(*value) { Some(i128::from(bits as i64)) } else { None }
        };
        let limits: Vec<i128> = self.limits(op).iter().map(known).collect::<Option<_>>()?;
        let size = function.ops_in(&data.regions).take(MOST_UNROLLED).count().max(1);
        let trips = match (&data.kind, &limits[..]) {
            (Kind::Control(Control::For(_)), &[start, end, step]) => {
                (end - start + step.max(1) - 1).max(0) / step.max(1)
            }
            (Kind::Control(Control::While), _) => (self.allowance / size).min(4096) as i128,
            _ => limits.iter().try_fold(1_i128, |trips, &count| trips.checked_mul(count.max(0)))?,
        };
        let is_worthwhile = trips <= SHORT || limits.is_empty() || self.tells_iterations_apart(op);
        if trips > (self.allowance / size) as i128 || !is_worthwhile || self.is_exhausted() {
            return None;
        }
        self.allowance /= trips.max(1) as usize;
        let mut carried: Vec<Known> =
            data.operands[limits.len()..].iter().map(|&value| self.get(value)).collect();
        let mut terms = Vec::new();
        for trip in 0..trips {
            let (marks, reads) = (self.arrays.mark(), self.arrays.reads());
            let step = self.iteration(op, &limits, trip, &carried);
            let is_stale = |value: Value| self.facts.nesting().defines(op, value);
            self.arrays.forget_stale_reads(reads, is_stale);
            for (key, entries) in self.arrays.take_since(&marks) {
                entries
                    .into_iter()
                    .flat_map(|entry| entry.without(is_stale))
                    .for_each(|entry| self.arrays.push(key, entry));
            }
            let (next, stops) = match step? {
                Ok(step) => step,
                Err(failed) => return Some(Err(failed)),
            };
            if let Kind::Control(Control::Reduce(_)) = data.kind {
                terms.push(next)
            } else {
                carried = next
            }
            if stops {
                return Some(Ok(carried));
            } else if self.is_exhausted() {
                return None;
            }
        }
        match data.kind {
            Kind::Control(Control::Reduce(combine)) => Some(Ok(self.in_fixed_order(op, combine, &terms))),
            _ => (!limits.is_empty()).then_some(Ok(carried)),
        }
    }

    /// Whether the iterations differ in what is known of them: they read a table, or single cells, or their own number.
    fn tells_iterations_apart(&self, op: Op) -> bool {
        let function = self.function;
        function.ops_in(&function[op].regions).any(|inner| match function[inner].kind {
            Kind::Memory(Memory::Load) => {
                let key = self.arrays.key(function, inner);
                self.arrays.has_cells(key)
                    || function
                        .producer(key.0)
                        .is_some_and(|data| matches!(data.kind, Kind::Memory(Memory::Table(_))))
            }
            Kind::Arith(Arith::Cast) => {
                function.ty(function[inner].operands[0]).scalar == Scalar::I64
                    && function.ty(function[inner].results[0]).scalar.is_real()
            }
            _ => false,
        })
    }

    /// What an iteration gives and whether it is the last, if that is known.
    fn iteration(
        &mut self,
        op: Op,
        limits: &[i128],
        trip: i128,
        carried: &[Known],
    ) -> Option<Result<(Vec<Known>, bool), Failed>> {
        let data = &self.function[op];
        let truth = |known: Known| if let Known::Bits(bits) = known { Some(bits != 0) } else { None };
        let indices: Vec<Known> = match data.kind {
            Kind::Control(Control::For(_)) => vec![Known::Bits((limits[0] + trip * limits[2]) as u64)],
            _ => (0..limits.len())
                .map(|axis| {
                    Known::Bits((trip / limits[axis + 1..].iter().product::<i128>() % limits[axis]) as u64)
                })
                .collect(),
        };
        let mut yields = match self.region(data.regions[0], &[&indices, carried].concat()) {
            Ok(yields) => yields,
            Err(failed) => return Some(Err(failed)),
        };
        Some(match data.kind {
            Kind::Control(Control::While) if truth(yields.remove(0))? => {
                self.region(data.regions[1], &yields).map(|next| (next, false))
            }
            Kind::Control(Control::While) => Ok((yields, true)),
            Kind::Control(Control::For(form)) if form.exits_early => {
                let stops = truth(yields.pop()?)?;
                Ok((yields, stops))
            }
            _ => Ok((yields, false)),
        })
    }

    fn in_fixed_order(&mut self, op: Op, combine: Arith, terms: &[Vec<Known>]) -> Vec<Known> {
        let data = &self.function[op];
        let total = |(position, &result): (usize, &Value)| {
            let scalar = self.function.ty(result).scalar;
            let mut partials: Vec<Id> =
                terms.iter().map(|terms| self.node_for(terms[position], scalar)).collect();
            let empty = self.tape.number(f64::from(combine == Arith::Mul), scalar, data.span);
            let mut join = |a: Id, b: Id| self.on_floats(combine, &[a, b], scalar, data.model, data.span);
            for (place, term) in
                partials.split_off(partial_sums(scalar).min(terms.len())).into_iter().enumerate()
            {
                let place = place % partials.len();
                partials[place] = join(partials[place], term);
            }
            Known::Node(combine_by_halving(partials, join).unwrap_or(empty))
        };
        data.results.iter().enumerate().map(total).collect()
    }

    fn for_all_iterations(&mut self, op: Op) -> Vec<Known> {
        let frame = self.frame(op);
        let (initial, level) = (frame.initial.clone(), self.frames.len());
        self.frames.push(frame);
        self.trials += 1;
        self.solve(level);
        self.trials -= 1;
        let results = self.pass(level).map_or(initial, |pass| self.leave(level, pass));
        self.frames.pop();
        results.into_iter().map(|id| self.settled(id)).collect()
    }

    fn frame(&mut self, op: Op) -> Frame {
        let (function, data) = (self.function, &self.function[op]);
        let limits: Vec<Id> = self.limits(op).to_vec().into_iter().map(|value| self.node(value)).collect();
        let range = |position: usize| {
            self.tape.state(limits[position]).exact.hull(self.tape.state(limits[position]).computed)
        };
        let proved = |poly: Poly| {
            let Interval { low, high } = self.facts.poly_bounds(&poly, op);
            let is_certain = limits.iter().all(|&id| self.tape.state(id).error == 0.0);
            if is_certain && low <= high { Bounds::of_integers(low, high) } else { Bounds::ALL }
        };
        let counted = |length: Bounds| Bounds::new(length.low.ceil().max(0.0), length.high.ceil().max(0.0));
        let (exact, first) = (
            |position: usize| self.facts.exact(data.operands[position], op),
            function[data.regions[0]].parameters.first(),
        );
        let (mut trips, index) = match data.kind {
            Kind::Control(Control::For(form)) => {
                let trips = counted(
                    (range(1) - range(0)).meet(proved(exact(1) - &exact(0)))
                        / range(2).meet(Bounds::new(1.0, f64::INFINITY)),
                );
                let is_whole = !form.exits_early && self.get(data.operands[2]) == Known::Bits(1);
                let trips =
                    if form.exits_early { Bounds::new(trips.low.min(1.0), trips.high) } else { trips };
                (trips, is_whole.then(|| [self.poly(data.operands[0]), self.poly(data.operands[1])]))
            }
            Kind::Control(Control::While) => (Bounds::POSITIVE, None),
            _ => {
                let trips = (0..limits.len())
                    .fold(Bounds::ONE, |trips, axis| trips * counted(range(axis).meet(proved(exact(axis)))));
                (trips, (limits.len() == 1).then(|| [Poly::default(), self.poly(data.operands[0])]))
            }
        };
        trips.high = if trips.high > LONGEST { f64::INFINITY } else { trips.high };
        let start = |walker: &mut Self, (position, &result): (usize, &Value)| match data.kind {
            Kind::Control(Control::Reduce(combine)) => {
                walker.tape.number(f64::from(combine == Arith::Mul), function.ty(result).scalar, data.span)
            }
            _ => walker.node(data.operands[limits.len() + position]),
        };
        let initial = data.results.iter().enumerate().map(|result| start(self, result)).collect();
        let unranged =
            if trips.high.is_finite() { Vec::new() } else { self.tape.summarise(&limits, 0).unranged };
        let (index, carried) = (first.copied().zip(index), self.carried_accesses(op));
        Frame {
            op,
            trips,
            unranged,
            index,
            carried,
            initial,
            solved: BTreeMap::new(),
            first_node: 0,
            seen: Vec::new(),
        }
    }

    fn carried_accesses(&mut self, op: Op) -> Rc<FxHashMap<Op, Option<u64>>> {
        let (function, facts, arrays) = (self.function, self.facts, &self.arrays);
        let find = || {
            let accesses: Vec<Op> = function
                .ops_in(&function[op].regions)
                .filter(|&inner| function.indexed_access(inner).is_some())
                .collect();
            let stored: Vec<Key> = accesses
                .iter()
                .filter(|&&inner| function[inner].results.is_empty())
                .map(|&inner| arrays.key(function, inner))
                .collect();
            let is_shared = |inner: &Op| {
                let key = arrays.key(function, *inner);
                stored.contains(&key) && !facts.nesting().defines(op, key.0)
            };
            let mut carried: FxHashMap<Op, Option<u64>> = FxHashMap::default();
            if function[op].kind == Control::While.into() || accesses.len() > 512 {
                carried.extend(accesses.into_iter().filter(is_shared).map(|inner| (inner, None)));
            } else if !stored.is_empty() {
                let graph = Dependences::new(facts, op).graph();
                let all = graph
                    .edge_weights()
                    .filter(|found| found.kind != DependenceKind::Anti && found.distance != Distance::Zero);
                for found in all.filter(|found| {
                    is_shared(&found.sink)
                        && arrays.key(function, found.source) == arrays.key(function, found.sink)
                }) {
                    let distance =
                        if let Distance::Constant(distance) = found.distance { Some(distance) } else { None };
                    carried
                        .entry(found.sink)
                        .and_modify(|known| *known = known.filter(|_| *known == distance))
                        .or_insert(distance);
                }
            }
            Rc::new(carried)
        };
        self.dependences.0.entry(op).or_insert_with(find).clone()
    }

    /// Runs the body with what is known of its states so far. `None` if it always fails, so that it cannot have run.
    pub(super) fn pass(&mut self, level: usize) -> Option<Pass> {
        let marks = self.arrays.mark_loop(Some(level));
        self.frames[level].first_node = self.tape.len();
        let body = self.scoped(|walker| walker.body(level));
        let (writes, seen) = (self.arrays.take_since(&marks), std::mem::take(&mut self.frames[level].seen));
        body.ok().map(|pass| Pass { writes, seen, ..pass })
    }

    fn body(&mut self, level: usize) -> Result<Pass, Failed> {
        let (function, op) = (self.function, self.frames[level].op);
        let (data, initial) = (&function[op], self.frames[level].initial.clone());
        let state = |(position, before)| self.state_at_start(level, Slot::Carried(position), before, None);
        let carried: Vec<Id> = initial.into_iter().enumerate().map(state).collect();
        let mut arguments = self.indices(op);
        if !matches!(data.kind, Kind::Control(Control::Reduce(_))) {
            arguments.extend(carried.iter().map(|&id| Known::Node(id)));
        }
        let mut last = self.region_nodes(data.regions[0], &arguments)?;
        let mut exit = None;
        let next = match data.kind {
            Kind::Control(Control::While) => {
                let (condition, tested) = (*exit.insert(last.remove(0)), last.clone());
                let narrowest = |walker: &mut Self, truth: bool| -> Vec<Id> {
                    walker.assume(condition, truth, Witness::Either);
                    tested.iter().map(|&id| walker.scopes.narrowest(id)).collect()
                };
                last = self.scoped(|walker| narrowest(walker, false));
                let arguments: Vec<Known> = narrowest(self, true).into_iter().map(Known::Node).collect();
                self.region_nodes(data.regions[1], &arguments).unwrap_or(carried)
            }
            Kind::Control(Control::Reduce(combine)) => {
                let join = |(&total, &term): (&Id, &Id)| self.reduced(combine, [total, term], op);
                last = carried.iter().zip(&last).map(join).collect();
                last.clone()
            }
            _ => {
                exit = last.split_off(carried.len()).pop();
                last.clone()
            }
        };
        Ok(Pass { next, last, writes: Writes::new(), seen: Vec::new(), exit })
    }

    /// One step of a `sum` or a `prod`, whose factors meet in an order that is not that of their indices.
    fn reduced(&mut self, combine: Arith, operands: [Id; 2], op: Op) -> Id {
        let data = &self.function[op];
        let mut rounding = self.rounding(combine, data.model, data.span);
        rounding.may_reorder |= combine == Arith::Mul;
        self.tape.add(
            crate::errors::tape::Kind::Op(combine, rounding),
            &operands,
            self.tape[operands[0]].scalar,
            data.span,
        )
    }

    fn region_nodes(&mut self, region: nc_dialects::Region, arguments: &[Known]) -> Result<Vec<Id>, Failed> {
        self.region(region, arguments)?;
        Ok(self.function[region].yields.iter().map(|&value| self.node(value)).collect())
    }

    /// A leaf for each index of a loop.
    fn indices(&mut self, op: Op) -> Vec<Known> {
        let limits: Vec<Id> = self.limits(op).to_vec().into_iter().map(|value| self.node(value)).collect();
        let span = self.function[op].span;
        let ranges: Vec<(Option<Id>, Id)> = match self.function[op].kind {
            Kind::Control(Control::For(_)) => vec![(Some(limits[0]), limits[1])],
            _ => limits.iter().map(|&count| (None, count)).collect(),
        };
        let index = |(start, end): (Option<Id>, Id)| {
            let all = |id: Id| self.tape.state(id).exact.hull(self.tape.state(id).computed);
            let low = start.map_or(0.0, |start| all(start).low);
            let state = State::exactly(Bounds::new(low, (all(end) - Bounds::ONE).high.max(low)), Scalar::I64);
            let is_shifted = start.is_some_and(|start| self.tape.state(start).error > 0.0);
            Known::Node(self.opaque(
                if is_shifted { state.unrelated() } else { state },
                &limits,
                Scalar::I64,
                span,
                Hazard::Flip,
            ))
        };
        ranges.into_iter().map(index).collect()
    }

    /// Logs what all the iterations have written, and gives the results.
    fn leave(&mut self, level: usize, pass: Pass) -> Vec<Id> {
        let (op, span) = (self.frames[level].op, self.function[self.frames[level].op].span);
        let mut deciders: Vec<Id> =
            self.limits(op).to_vec().into_iter().map(|value| self.node(value)).collect();
        deciders.extend(pass.exit);
        deciders.retain(|&id| self.tape.state(id).error > 0.0);
        let mut results = self.results(level, &pass);
        for result in results.iter_mut().filter(|_| !deciders.is_empty()) {
            let (summary, scalar) = (self.summarise(&[*result]), self.tape[*result].scalar);
            *result = self.opaque(
                summary.state.unrelated(),
                &[&deciders[..], &[*result]].concat(),
                scalar,
                span,
                Hazard::Flip,
            );
        }
        let (index, is_entered) = (self.frames[level].index.clone(), self.frames[level].trips.low >= 1.0);
        let is_stale = |value: Value| self.facts.nesting().defines(op, value);
        for (key, entries) in pass.writes.into_iter().filter(|(key, _)| !is_stale(key.0)) {
            for entry in entries {
                let generic = self.generic_of(&entry);
                for area in entry.areas() {
                    let was_moving = area.is_moving(is_stale);
                    let mut area = area.over(index.as_ref().map(|(index, range)| (*index, range)), is_stale);
                    area.is_certain &= was_moving || is_entered;
                    if !deciders.is_empty() {
                        area.values =
                            vec![self.opaque(State::unbounded(), &deciders, key.1, span, Hazard::Flip)];
                    }
                    self.arrays.push(key, Entry::Area(Area { generic: generic.clone(), ..area }));
                }
            }
        }
        results
    }

    fn generic_of(&mut self, entry: &Entry) -> Option<super::relations::Generic> {
        let Entry::Cells { view, base, cells } = entry else { return None };
        let (offsets, &value) = cells.first_key_value().filter(|_| cells.len() == 1)?;
        self.generic(&Place { view: *view, base: base.clone(), offsets: offsets.clone() }, value)
    }

    /// For a state of which nothing can be said.
    pub(super) fn lost(&self, level: usize, hazard: Hazard) -> Summary {
        let frame = &self.frames[level];
        Summary { unranged: frame.unranged.clone(), ..Summary::failed(self.function[frame.op].span, hazard) }
    }
}
