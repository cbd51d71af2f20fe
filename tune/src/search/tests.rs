//! The searches, on a landscape whose lowest point is known.

use std::collections::HashSet;

use super::{Judge, Method, Point, Space, search};

const LOWEST: [usize; 4] = [6, 2, 9, 0];

/// A tilted valley, beside points that fail.
struct Valley {
    width: usize,
    most: usize,
    seen: HashSet<Point>,
}

fn height(point: &Point) -> f64 {
    let [a, b, c, d] = [0, 1, 2, 3].map(|axis| point[axis] as f64 - LOWEST[axis] as f64);
    if point[0] + point[1] > 12 {
        f64::INFINITY
    } else {
        1.0 + 0.02 * (a * a + a * b + b * b + c * c / 4.0 + d)
    }
}

impl Judge for Valley {
    fn width(&self) -> usize {
        self.width
    }

    fn times(&mut self, batch: &[Point]) -> Option<Vec<f64>> {
        (self.seen.len() < self.most).then_some(())?;
        assert!(batch.len() <= self.width && batch.iter().all(|point| self.seen.insert(point.clone())));
        Some(batch.iter().map(height).collect())
    }
}

fn explore(method: Method, lengths: [usize; 4], seed: u64, width: usize, most: usize) -> HashSet<Point> {
    let mut valley = Valley { width, most, seen: HashSet::new() };
    search(method, &Space { lengths: lengths.into(), start: vec![1, 1, 1, 1] }, seed, &mut valley);
    assert!(
        valley
            .seen
            .iter()
            .all(|point| point.iter().zip(lengths).all(|(&position, length)| position < length))
    );
    valley.seen
}

#[test]
fn a_guided_search_comes_close_with_a_tenth_of_the_points() {
    for method in [Method::Orthogonal, Method::Simplex, Method::Genetic] {
        for (seed, width) in (0..5).flat_map(|seed| [(seed, 1), (seed, 4)]) {
            let best = explore(method, [10, 8, 12, 2], seed, width, 192)
                .iter()
                .map(height)
                .fold(f64::INFINITY, f64::min);
            assert!(best <= 1.03, "{method:?} with seed {seed} has {best}");
        }
    }
}

#[test]
fn every_search_ends_by_itself_and_an_exhaustive_one_has_tried_all() {
    for (_, method) in Method::NAMED {
        let count = explore(method, [3, 2, 4, 2], 0, 3, usize::MAX).len();
        assert!(count == 48 || method != Method::Exhaustive && count > 4, "{method:?} has tried {count}");
    }
}
