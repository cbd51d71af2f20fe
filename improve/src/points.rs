//! Seeded random inputs that meet a formula's conditions.

use egg::Id;
use fastrand::Rng;

use crate::estimate::Format;
use crate::table::Table;
use crate::term::Terms;

/// A value for each variable.
pub type Point = Vec<f64>;

/// The inputs for which a formula has to be right.
#[derive(Default)]
pub struct Domain {
    /// The lowest and highest value of each variable, both finite.
    pub bounds: Vec<[f64; 2]>,
    /// Terms that are true.
    pub conditions: Vec<Id>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    /// Each float is as likely as any other, so nearly all are huge or tiny.
    Floats,
    /// Near 1, or evenly spread over a range that has ends.
    Tame,
    /// Tame, of middling size, or close to a constant, to an end of the range or to another variable.
    Ordinary,
    /// All of those, and the very values at which a rewritten formula may divide by zero or overflow.
    Hostile,
}

/// How many points are drawn for each that is wanted, before the conditions are taken to be too narrow.
const PATIENCE: usize = 64;

pub struct Sampler<'d> {
    domain: &'d Domain,
    format: Format,
    /// The constants of the formula, and 1.
    landmarks: Vec<f64>,
    random: Rng,
}

impl<'d> Sampler<'d> {
    pub fn new(terms: &Terms, root: Id, domain: &'d Domain, seed: u64) -> Sampler<'d> {
        let constants = terms.parts(root).into_iter().filter_map(|part| terms.constant(part));
        let landmarks = constants.map(|constant| constant.estimate.value).chain([1.0]).collect();
        Sampler { domain, format: terms.format, landmarks, random: Rng::with_seed(seed) }
    }

    /// At most `count` points.
    pub fn draw(&mut self, terms: &Terms, spread: Spread, count: usize) -> Vec<Point> {
        let mut points = Vec::new();
        for _ in 0..PATIENCE {
            let mut table = Table::new((0..count).map(|_| self.point(spread)).collect());
            let tests: Vec<_> =
                self.domain.conditions.iter().map(|&test| table.column(terms, test)).collect();
            let is_met = |row: usize| tests.iter().all(|test| test[row].value != 0.0);
            points
                .extend(table.points.into_iter().zip(0..).filter(|&(_, row)| is_met(row)).map(|(at, _)| at));
            if points.len() >= count {
                break;
            }
        }
        points.truncate(count);
        points
    }

    fn point(&mut self, spread: Spread) -> Point {
        let mut point = Point::new();
        for &[low, high] in &self.domain.bounds {
            let mut tries = (0..8).map(|_| self.value(spread, [low, high], &point));
            let inside = tries.find(|value| (low..=high).contains(value));
            point.push(inside.unwrap_or_else(|| self.any_float([low, high])));
        }
        point
    }

    fn value(&mut self, spread: Spread, bounds: [f64; 2], earlier: &[f64]) -> f64 {
        let (format, digits) = (self.format, f64::from(self.format.scalar.digits()));
        let has_ends = bounds.iter().all(|end| end.abs() < format.most);
        let value = match (spread, self.random.u8(..8)) {
            (Spread::Floats, _) | (Spread::Hostile, 0..3) => self.any_float(bounds),
            (Spread::Hostile, 3) => {
                let special = [0.0, 0.0, format.least, format.most, self.landmark(bounds, earlier)];
                special[self.random.usize(..special.len())] * self.sign()
            }
            (Spread::Hostile, 4) => self.landmark(bounds, earlier),
            (Spread::Hostile, _) => self.value(Spread::Ordinary, bounds, earlier),
            (Spread::Tame, 0..5) | (Spread::Ordinary, 0..2) if has_ends => {
                let share = self.random.f64();
                bounds[0] * (1.0 - share) + bounds[1] * share
            }
            (Spread::Tame, _) => self.scaled(-2.0, 2.0),
            (Spread::Ordinary, 0..4) => self.scaled(-10.0, 10.0),
            (Spread::Ordinary, 4..7) => self.scaled(-digits, digits),
            (Spread::Ordinary, _) => self.landmark(bounds, earlier) * (1.0 + self.scaled(-digits, -1.0)),
        };
        format.round(value)
    }

    fn any_float(&mut self, bounds: [f64; 2]) -> f64 {
        let [low, high] = bounds.map(|end| self.format.ordinal(end));
        self.format.at_ordinal(self.random.i64(low..=high))
    }

    /// Of either sign, and between these powers of two.
    fn scaled(&mut self, low: f64, high: f64) -> f64 {
        libm::exp2(low + (high - low) * self.random.f64()) * self.sign()
    }

    fn sign(&mut self) -> f64 {
        if self.random.bool() { 1.0 } else { -1.0 }
    }

    fn landmark(&mut self, bounds: [f64; 2], earlier: &[f64]) -> f64 {
        let ends = bounds.into_iter().filter(|end| end.abs() < self.format.most);
        let fixed: Vec<f64> = self.landmarks.iter().copied().chain(ends).collect();
        let choices = if earlier.is_empty() || self.random.u8(..3) == 0 { &fixed } else { earlier };
        choices[self.random.usize(..choices.len())] * self.sign()
    }
}
