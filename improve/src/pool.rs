//! The forms that have been tried, and what each costs at the training points.

use egg::Id;
use rustc_hash::FxHashSet;

use crate::estimate::{Estimate, Format};
use crate::points::Point;
use crate::table::Table;
use crate::term::Terms;
use crate::truth::Sample;

/// The bits of mean error that a unit of weight has to save.
const THRIFT: f32 = 0.008;
/// What one point costs at which a form does harm: as much as several bits everywhere.
const HARM: f32 = 2000.0;

pub struct Candidate {
    pub term: Id,
    /// The bits of error at each point.
    pub costs: Vec<f32>,
    /// What its weight costs, in the same unit as the sum of those.
    pub price: f32,
}

impl Candidate {
    pub fn total(&self) -> f32 {
        self.price + self.costs.iter().sum::<f32>()
    }
}

pub struct Pool {
    pub table: Table,
    truths: Vec<f64>,
    original: Id,
    /// The best first.
    pub candidates: Vec<Candidate>,
    seen: FxHashSet<Id>,
}

/// Whether a form is far off where the original is known to be close.
pub fn does_harm(format: Format, original: Estimate, value: f64) -> bool {
    let slack = (original.error + format.step(original.value)) * f64::from(1 << (format.scalar.digits() / 4));
    original.is_finite() && (!value.is_finite() || (value - original.value).abs() > slack)
}

impl Pool {
    pub fn new(terms: &Terms, original: Id, sample: Sample) -> Pool {
        let (candidates, seen) = Default::default();
        let mut pool =
            Pool { table: Table::new(sample.points), truths: sample.values, original, candidates, seen };
        pool.add(terms, [original]);
        pool
    }

    pub fn add(&mut self, terms: &Terms, forms: impl IntoIterator<Item = Id>) {
        for term in forms {
            if self.seen.insert(term) {
                let (values, original) =
                    (self.table.column(terms, term), self.table.column(terms, self.original));
                let cost = |(row, &truth): (usize, &f64)| {
                    let value = values[row].value;
                    let is_harmed = does_harm(terms.format, original[row], value);
                    if is_harmed { HARM } else { terms.format.bits_between(value, truth) as f32 }
                };
                let costs = self.truths.iter().enumerate().map(cost).collect();
                let price = THRIFT * terms.weight(term) * self.truths.len() as f32;
                self.candidates.push(Candidate { term, costs, price });
            }
        }
        self.candidates.sort_by_cached_key(|candidate| candidate.total().to_bits());
    }

    /// Judges these forms afresh, with more points, and forgets the others.
    pub fn add_points(&mut self, terms: &Terms, more: impl Iterator<Item = (Point, f64)>, forms: Vec<Id>) {
        let mut sample = Sample {
            points: std::mem::take(&mut self.table.points),
            values: std::mem::take(&mut self.truths),
        };
        for (point, value) in more {
            sample.points.push(point);
            sample.values.push(value);
        }
        *self = Pool::new(terms, self.original, sample);
        self.add(terms, forms);
    }

    pub fn best(&self) -> &Candidate {
        &self.candidates[0]
    }

    /// The least cost of any form at each point.
    pub fn floor(&self) -> Vec<f32> {
        let least = |row: usize| self.candidates.iter().map(|form| form.costs[row]).fold(HARM, f32::min);
        (0..self.truths.len()).map(least).collect()
    }

    /// The best form, and then each time that which helps most where those before it do badly.
    pub fn cover(&self, most: usize) -> Vec<&Candidate> {
        let (mut chosen, mut floor) = (vec![self.best()], self.best().costs.clone());
        while chosen.len() < most {
            let gain = |form: &Candidate| {
                let savings = floor.iter().zip(&form.costs).map(|(old, new)| (old - new - 1.0).max(0.0));
                savings.sum::<f32>() / (form.price + self.best().price)
            };
            let gains = self.candidates.iter().rev().map(|form| (form, gain(form)));
            let Some((next, _)) = gains.filter(|&(_, gain)| gain > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))
            else {
                break;
            };
            floor.iter_mut().zip(&next.costs).for_each(|(old, new)| *old = old.min(*new));
            chosen.push(next);
        }
        chosen
    }
}
