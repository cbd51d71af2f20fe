//! What has been written to an array: cells at known offsets from one place, or any values over a box.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use nc_dialects::{Op, Value};

use super::relations::Generic;
use crate::errors::tape::{Id, Summary};
use crate::{Facts, Poly};

/// With more cells than this, a loop leaves one box for them all.
const MOST_BOXES: usize = 8;

/// Subscripts, with their constants apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub view: Value,
    pub base: Vec<Poly>,
    pub offsets: Vec<i128>,
}

#[derive(Clone)]
pub enum Entry {
    Cells {
        view: Value,
        base: Vec<Poly>,
        cells: BTreeMap<Vec<i128>, Id>,
    },
    Area(Area),
    /// Later entries may be taken back. If the loop at this level starts here, so do its earlier iterations' writes.
    Mark(Option<usize>),
}

#[derive(Clone)]
pub struct Area {
    pub view: Value,
    /// From the first index to below the second, on each axis where that is known.
    pub axes: Vec<Option<[Poly; 2]>>,
    /// Every element in it has been written.
    pub is_certain: bool,
    /// Each element has a value that one of these stands for.
    pub values: Vec<Id>,
    pub summary: OnceCell<Box<Summary>>,
    /// How the elements follow from their index, if they all do so alike.
    pub generic: Option<Generic>,
}

impl Place {
    pub fn new(view: Value, subscripts: Vec<Poly>) -> Place {
        let base = subscripts.iter().map(Poly::without_constant).collect();
        Place { view, base, offsets: subscripts.iter().map(Poly::constant_term).collect() }
    }

    /// The same subscripts, at another value of an index.
    pub fn at(&self, index: Value, value: &Poly) -> Option<Place> {
        let subscript = |(base, &offset): (&Poly, &i128)| Some(base.substitute(index, value)? + offset);
        Some(Place::new(
            self.view,
            self.base.iter().zip(&self.offsets).map(subscript).collect::<Option<_>>()?,
        ))
    }

    pub fn area(&self) -> Area {
        Area::of_cells(self.view, &self.base, [(&self.offsets, &0)].into_iter())
    }
}

impl Entry {
    /// The same, with no axis that rests on a value which is about to change.
    pub fn without(self, is_stale: impl Fn(Value) -> bool + Copy) -> Vec<Entry> {
        match &self {
            Entry::Cells { base, .. } if !base.iter().any(|poly| poly.symbols().any(is_stale)) => vec![self],
            Entry::Area(area) if !area.is_moving(is_stale) => vec![self],
            _ => self
                .areas()
                .into_iter()
                .map(|area| Entry::Area(Area { generic: None, ..area.over(None, is_stale) }))
                .collect(),
        }
    }

    /// Boxes that hold all of it. They are exact unless there are many cells.
    pub fn areas(&self) -> Vec<Area> {
        match self {
            Entry::Cells { view, base, cells } if cells.len() <= MOST_BOXES => {
                cells.iter().map(|cell| Area::of_cells(*view, base, [cell].into_iter())).collect()
            }
            Entry::Cells { view, base, cells } => vec![Area::of_cells(*view, base, cells.iter())],
            Entry::Area(area) => vec![area.clone()],
            Entry::Mark(_) => Vec::new(),
        }
    }
}

impl Area {
    fn of_cells<'c>(
        view: Value,
        base: &[Poly],
        cells: impl Iterator<Item = (&'c Vec<i128>, &'c Id)> + Clone,
    ) -> Area {
        let ends = |axis: usize| {
            let offsets = || cells.clone().map(|(offsets, _)| offsets[axis]);
            [offsets().min().unwrap_or(0), offsets().max().unwrap_or(-1) + 1]
        };
        let ends: Vec<[i128; 2]> = (0..base.len()).map(ends).collect();
        let volume = ends.iter().try_fold(1_i128, |volume, [low, high]| volume.checked_mul(high - low));
        let values: Vec<Id> = cells.map(|(_, &id)| id).collect();
        let axes =
            base.iter().zip(ends).map(|(base, ends)| Some(ends.map(|end| base.clone() + end))).collect();
        Area {
            view,
            axes,
            is_certain: volume == Some(values.len() as i128),
            values,
            summary: OnceCell::new(),
            generic: None,
        }
    }

    /// Whether the two are proved to share no element.
    pub fn misses(&self, other: &Area, facts: &Facts, at: Op) -> bool {
        let is_before = |a: &[Poly; 2], b: &[Poly; 2]| is_at_most(facts, &a[1], &b[0], at);
        let mut axes = self.axes.iter().zip(&other.axes).filter_map(|(a, b)| a.as_ref().zip(b.as_ref()));
        self.view == other.view && axes.any(|(a, b)| is_before(a, b) || is_before(b, a))
    }

    /// Whether every element of `other` is proved to have been written here.
    pub fn covers(&self, other: &Area, facts: &Facts, at: Op) -> bool {
        let extents = facts.function().view(self.view).extents;
        let holds = |axis: usize| {
            let Some([low, high]) = &self.axes[axis] else { return false };
            let inner = other.axes.get(axis).and_then(Option::as_ref).filter(|_| other.view == self.view);
            let starts = is_at_most(facts, low, &Poly::default(), at)
                || inner.is_some_and(|inner| is_at_most(facts, low, &inner[0], at));
            starts
                && (is_at_most(facts, &facts.poly(extents[axis]), high, at)
                    || inner.is_some_and(|inner| is_at_most(facts, &inner[1], high, at)))
        };
        self.is_certain
            && (self.view == other.view || spans_as_much(facts, self.view, other.view))
            && (0..self.axes.len()).all(holds)
    }

    pub fn is_moving(&self, is_stale: impl Fn(Value) -> bool) -> bool {
        self.axes.iter().flatten().flatten().any(|end| end.symbols().any(&is_stale))
    }

    /// What a loop writes if each iteration writes this. With no `index` and its range, the loop may stop anywhere.
    pub fn over(mut self, index: Option<(Value, &[Poly; 2])>, is_stale: impl Fn(Value) -> bool) -> Area {
        let mut moving = 0;
        for axis in &mut self.axes {
            let Some(ends) = axis.take_if(|ends| ends.iter().any(|end| end.symbols().any(&is_stale))) else {
                continue;
            };
            moving += 1;
            *axis = index.and_then(|(index, range)| swept(&ends, index, range, &is_stale));
            let is_gapless = |(index, _): (Value, _)| {
                let (step, width) = (ends[0].split(index).0, &ends[1] - &ends[0]);
                step == width || -step == width
            };
            self.is_certain &= axis.is_some() && index.is_some_and(is_gapless);
        }
        self.is_certain &= moving <= 1;
        Area { summary: OnceCell::new(), ..self }
    }
}

/// The indices that an interval passes over as it moves with a loop.
fn swept(
    ends: &[Poly; 2],
    index: Value,
    range: &[Poly; 2],
    is_stale: &impl Fn(Value) -> bool,
) -> Option<[Poly; 2]> {
    let [(step, low), (other_step, high)] = ends.each_ref().map(|end| end.split(index));
    let is_steady =
        step == other_step && ![&step, &low, &high].iter().any(|poly| poly.symbols().any(is_stale));
    // A step that is no constant has to be the interval's own width, which is not negative if anything is written.
    let rises = step
        .as_constant()
        .map_or((step == &high - &low).then_some(true), |step| Some(step > 0))
        .filter(|_| is_steady)?;
    let [first, last] = [range[0].clone(), range[1].clone() - 1];
    let [lowest, highest] = if rises { [first, last] } else { [last, first] };
    Some([low + &step.times(&lowest)?, high + &step.times(&highest)?])
}

fn is_at_most(facts: &Facts, low: &Poly, high: &Poly, at: Op) -> bool {
    let gap = high - low;
    gap.as_constant().map_or_else(|| facts.is_non_negative(&gap, at), |gap| gap >= 0)
}

/// Whether two views are the same memory in different shapes.
fn spans_as_much(facts: &Facts, first: Value, second: Value) -> bool {
    let [first, second] = [first, second].map(|view| facts.function().view(view));
    let size = |extents: &[Value]| {
        extents.iter().try_fold(Poly::constant(1), |size, &extent| size.times(&facts.poly(extent)))
    };
    first.address == second.address
        && size(first.extents).is_some_and(|own| Some(own) == size(second.extents))
}
