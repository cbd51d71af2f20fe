//! Looks for the fastest point of a grid. It knows neither what the points mean nor where they are timed.

mod genetic;
mod orthogonal;
mod simplex;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::convert::Infallible;

use fastrand::Rng;

/// A position along each axis.
pub type Point = Vec<usize>;

/// A search that comes up with no new point so many times in a row has run dry.
const PATIENCE: usize = 5000;

pub struct Space {
    pub lengths: Vec<usize>,
    pub start: Point,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    Orthogonal,
    Simplex,
    Genetic,
    Random,
    Exhaustive,
}

impl Method {
    pub const NAMED: [(&str, Method); 5] = [
        ("orthogonal", Method::Orthogonal),
        ("simplex", Method::Simplex),
        ("genetic", Method::Genetic),
        ("random", Method::Random),
        ("exhaustive", Method::Exhaustive),
    ];
}

/// Whatever times the points.
pub trait Judge {
    /// How many it can time at once.
    fn width(&self) -> usize;

    /// The time of each, or infinity. No point comes twice. `None` ends the search.
    fn times(&mut self, batch: &[Point]) -> Option<Vec<f64>>;
}

/// Goes on until the judge has had enough, or nothing new is left to try.
pub fn search(method: Method, space: &Space, seed: u64, judge: &mut dyn Judge) {
    let best = (space.start.clone(), f64::INFINITY);
    let mut trail =
        Trail { space, judge, random: Rng::with_seed(seed), known: HashMap::new(), best, repeats: 0 };
    if trail.time(&space.start).is_some() && !space.lengths.is_empty() {
        match method {
            Method::Orthogonal => orthogonal::search(&mut trail),
            Method::Simplex => simplex::search(&mut trail),
            Method::Genetic => genetic::search(&mut trail),
            Method::Random => random(&mut trail),
            Method::Exhaustive => exhaustive(&mut trail),
        };
    }
}

/// A search ends only by `?`.
type Ended = Option<Infallible>;

struct Trail<'a> {
    space: &'a Space,
    judge: &'a mut dyn Judge,
    random: Rng,
    known: HashMap<Point, f64>,
    best: (Point, f64),
    repeats: usize,
}

impl Trail<'_> {
    fn times(&mut self, points: &[Point]) -> Option<Vec<f64>> {
        let mut fresh: Vec<Point> = Vec::new();
        for point in points.iter().filter(|point| !self.known.contains_key(*point)) {
            fresh.extend((!fresh.contains(point)).then(|| point.clone()));
        }
        self.repeats = if fresh.is_empty() { self.repeats + 1 } else { 0 };
        (self.repeats < PATIENCE).then_some(())?;
        for batch in fresh.chunks(self.judge.width()) {
            for (point, time) in batch.iter().zip(self.judge.times(batch)?) {
                self.known.insert(point.clone(), time);
                if time < self.best.1 {
                    self.best = (point.clone(), time);
                }
            }
        }
        Some(points.iter().map(|point| self.known[point]).collect())
    }

    fn time(&mut self, point: &Point) -> Option<f64> {
        Some(self.times(std::slice::from_ref(point))?[0])
    }

    /// The point, with about so many of its positions drawn anew: most often close by.
    fn mutated(&mut self, point: &Point, count: usize) -> Point {
        let mut point = point.clone();
        for _ in 0..count {
            let axis = self.random.usize(..point.len());
            let reach = if self.random.u8(..3) == 0 { usize::MAX } else { 2 };
            let (low, high) = (point[axis].saturating_sub(reach), point[axis].saturating_add(reach));
            point[axis] = self.random.usize(low..=high.min(self.space.lengths[axis] - 1));
        }
        point
    }
}

fn random(trail: &mut Trail) -> Ended {
    loop {
        let draw = |_| trail.space.lengths.iter().map(|&length| trail.random.usize(..length)).collect();
        let batch: Vec<Point> = (0..trail.judge.width()).map(draw).collect();
        trail.times(&batch)?;
    }
}

fn exhaustive(trail: &mut Trail) -> Ended {
    let lengths = &trail.space.lengths;
    let next = |point: &Point| {
        let axis = (0..point.len()).find(|&axis| point[axis] + 1 < lengths[axis])?;
        Some([&vec![0; axis][..], &[point[axis] + 1], &point[axis + 1..]].concat())
    };
    let mut points = std::iter::successors(Some(vec![0; lengths.len()]), next).peekable();
    loop {
        points.peek()?;
        let batch: Vec<Point> = points.by_ref().take(trail.judge.width()).collect();
        trail.times(&batch)?;
    }
}
