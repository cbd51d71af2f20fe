//! Measures how far each rounding moves each output.
//!
//! The analysis runs twice on a copy of the kernel in which every place that could round adds some noise: first a part
//! of its result, and then a part of its group's size. Each place has a span of its own, so its share of the bound is known.

use std::collections::BTreeMap;

use nc_analysis::errors::{self, Liberties, Noise};
use nc_dialects::{
    Arith, Control, FileId, FpModel, Function, Kind, Op, Region, RegionRole, Rewrite, Rewriter, Scalar, Span,
    Value, rebuild,
};

use crate::budget::Goal;
use crate::graph::{Edge, Graph, first_carried};
use crate::plan::number;
use crate::scales::Scales;

/// The noise, as a part of a size. If the first is too much for a bound, the next is tried.
const LEVELS: [f64; 2] = [1e-7, 1e-13];

/// What may round.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// The sums and differences of a group, which are exact in fixed point.
    Sums(usize),
    /// Its other ops.
    Products(usize),
    /// The data that it starts with.
    Source(usize),
    Edge(Edge),
    /// A constant, in a group that uses it.
    Constant(Value, usize),
}

/// For one output, in the units of [`Goal::load`].
#[derive(Default)]
pub struct Sensitivity {
    /// What no choice of types changes.
    pub floor: f64,
    /// For each place: the load of a relative error of 1, and of an absolute one.
    places: BTreeMap<Place, [f64; 2]>,
}

impl Sensitivity {
    /// The load of rounding to a type there.
    pub fn rounding(&self, place: Place, to: Scalar) -> f64 {
        match to.fixed() {
            Some(format) => self.absolute(place, format.step() / 2.0),
            None => {
                let relative = self
                    .places
                    .get(&place)
                    .map_or(0.0, |[relative, _]| relative * (-f64::from(to.digits())).exp2());
                // Half a step is on average about three quarters of the worst relative error.
                0.75 * relative + self.absolute(place, to.to_float(1) / 2.0)
            }
        }
    }

    pub fn absolute(&self, place: Place, error: f64) -> f64 {
        self.places.get(&place).filter(|_| error > 0.0).map_or(0.0, |[_, absolute]| absolute * error)
    }
}

/// One for each goal. `None` if an output whose error counts has no bound under any noise.
pub fn measure(graph: &Graph, scales: &Scales, goals: &[Goal]) -> Option<Vec<Sensitivity>> {
    let mut marker = Marker {
        graph,
        is_source: (0..graph.groups.len()).map(|group| graph.is_source(group)).collect(),
        places: BTreeMap::new(),
    };
    let marked = rebuild(graph.function, &mut marker);
    let size = |place: Place| match place {
        Place::Sums(group) | Place::Products(group) | Place::Source(group) => scales.held[group],
        Place::Edge(edge) => scales.held[edge.from],
        Place::Constant(value, _) => number(graph.function, value).abs(),
    };
    let places: BTreeMap<Span, Place> =
        marker.places.into_iter().map(|(place, span)| (span, place)).collect();
    let mut all: Vec<Sensitivity> = goals.iter().map(|_| Sensitivity::default()).collect();
    for (column, is_absolute) in [false, true].into_iter().enumerate() {
        let unit = |place: Place| {
            if is_absolute { Some(size(place)).filter(|size| size.is_finite()).unwrap_or(0.0) } else { 1.0 }
        };
        let (level, report) = LEVELS.into_iter().find_map(|level| {
            let noise = |place: Place| {
                let (absolute, relative) =
                    if is_absolute { (level * unit(place), 0.0) } else { (0.0, level) };
                Noise { absolute, relative }
            };
            let noise = places.iter().map(|(&span, &place)| (span, noise(place))).collect();
            let report = errors::analyse(&marked, &Liberties { noise, ..Liberties::NONE });
            let is_bounded = goals
                .iter()
                .zip(&report.outputs)
                .all(|(goal, output)| output.absolute.is_some() || !goal.counts_errors());
            is_bounded.then_some((level, report))
        })?;
        for ((own, goal), output) in all.iter_mut().zip(goals).zip(&report.outputs) {
            // Where only a closer look would prove a promise, the probe says no more than which places matter most.
            let load = Some(goal.load(output)).filter(|load| load.is_finite()).unwrap_or(level * 1e3);
            for &(span, share) in &output.shares {
                match places.get(&span) {
                    Some(&place) if unit(place) > 0.0 => {
                        own.places.entry(place).or_default()[column] = share * load / (level * unit(place))
                    }
                    None if !is_absolute => own.floor += share * load,
                    _ => {}
                }
            }
        }
    }
    Some(all)
}

struct Marker<'a> {
    graph: &'a Graph<'a>,
    is_source: Vec<bool>,
    places: BTreeMap<Place, Span>,
}

impl Marker<'_> {
    fn span(&mut self, place: Place) -> Span {
        let next = self.places.len() as u32;
        *self.places.entry(place).or_insert(Span { file: FileId(u32::MAX), start: next, end: next })
    }

    fn noisy(&mut self, rewriter: &mut Rewriter, value: Value, place: Place) -> Value {
        let span = std::mem::replace(&mut rewriter.new.span, self.span(place));
        let pinned = rewriter.new.pin(value);
        rewriter.new.span = span;
        pinned
    }

    /// An old value as a group takes it.
    fn taken(&mut self, rewriter: &mut Rewriter, value: Value, to: Option<usize>, is_factor: bool) -> Value {
        let (function, mut new) = (self.graph.function, rewriter.get(value));
        let Some(to) = to.filter(|_| function.ty(value).scalar.is_float()) else { return new };
        let from = self.graph.group(value);
        if let Some(from) = from.filter(|&from| from != to && self.is_source[from]) {
            new = self.noisy(rewriter, new, Place::Source(from));
        }
        match from {
            Some(from) if from != to => self.noisy(rewriter, new, Place::Edge(Edge { from, to, is_factor })),
            None if number(function, value).is_normal() => {
                self.noisy(rewriter, new, Place::Constant(value, to))
            }
            _ => new,
        }
    }

    fn handed(&mut self, rewriter: &mut Rewriter, op: Op, values: &[Value], first: usize) -> Vec<Value> {
        let results = &self.graph.function[op].results;
        let each = |(position, &value): (usize, &Value)| {
            let result = position.checked_sub(first).and_then(|position| results.get(position));
            self.taken(rewriter, value, result.and_then(|&result| self.graph.group(result)), false)
        };
        values.iter().enumerate().map(each).collect()
    }
}

impl Rewrite for Marker<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (old, data): (&Function, _) = (self.graph.function, &self.graph.function[op]);
        let host = self.graph.host(op);
        rewriter.new.model = FpModel::CONSISTENT;
        let own = match data.kind {
            Kind::Arith(Arith::Add | Arith::Sub) | Kind::Control(Control::Reduce(Arith::Add)) => {
                host.map(Place::Sums)
            }
            Kind::Arith(Arith::Cast) if old.ty(data.operands[0]).scalar.is_float() => None,
            Kind::Arith(arith)
                if !arith.is_math()
                    && !arith.mixes_formats()
                    && ![Arith::Cast, Arith::Fma].contains(&arith) =>
            {
                None
            }
            Kind::Arith(_) | Kind::Control(_) => host.map(Place::Products),
            _ => None,
        };
        if !data.regions.is_empty() {
            let operands = self.handed(rewriter, op, &data.operands, first_carried(old, op, None));
            let region = |(position, &region): (usize, &Region)| {
                let role = if data.kind.is_loop() { RegionRole::Loop } else { RegionRole::Once };
                let parameters = rewriter.new.open(role, &old.types(&old[region].parameters));
                rewriter.inline(region, &parameters, self);
                let yields =
                    self.handed(rewriter, op, &old[region].yields, first_carried(old, op, Some(position)));
                rewriter.new.close(&yields)
            };
            let regions: Vec<_> = data.regions.iter().enumerate().map(region).collect();
            rewriter.new.span = own.map_or(data.span, |place| self.span(place));
            let results = rewriter.new.push_with_regions(
                data.kind.clone(),
                &operands,
                &regions,
                &old.types(&data.results),
            );
            return rewriter.set_all(&data.results, &results);
        }
        // Comparisons stay as they are, so that they still narrow what they compare.
        let is_compared = data.results.first().is_some_and(|&result| !old.ty(result).scalar.is_real())
            || self.graph.checking.contains(&op);
        let is_factor = matches!(data.kind, Kind::Arith(arith) if arith.mixes_formats());
        let to = host.filter(|_| !is_compared);
        let operands: Vec<Value> =
            data.operands.iter().map(|&value| self.taken(rewriter, value, to, is_factor)).collect();
        rewriter.new.span = own.map_or(data.span, |place| self.span(place));
        match data.results.first() {
            Some(&result) => {
                let new = rewriter.new.value(data.kind.clone(), &operands, old.ty(result));
                rewriter.set(result, new);
            }
            None => rewriter.new.statement(data.kind.clone(), &operands),
        }
    }
}
