//! One axis at a time, from the best point so far. Where no axis gains, it tries several at once.

use super::{Ended, Point, Trail};

/// A walk along an axis goes on until it is this much slower than where it began.
const UPHILL: f64 = 1.04;

/// An axis of no more values is tried whole, as they may have no order.
const SHORT: usize = 3;

pub fn search(trail: &mut Trail) -> Ended {
    loop {
        let before = trail.best.0.clone();
        (0..before.len()).try_for_each(|axis| walk(trail, axis))?;
        while trail.best.0 == before {
            let counts: Vec<usize> = (0..trail.judge.width()).map(|_| trail.random.usize(2..=4)).collect();
            let batch: Vec<Point> = counts.into_iter().map(|count| trail.mutated(&before, count)).collect();
            trail.times(&batch)?;
        }
    }
}

fn walk(trail: &mut Trail, axis: usize) -> Option<()> {
    let ((origin, time), length) = (trail.best.clone(), trail.space.lengths[axis]);
    let at = |position: usize| [&origin[..axis], &[position], &origin[axis + 1..]].concat();
    if length <= SHORT.max(2 * trail.judge.width()) {
        return trail.times(&Vec::from_iter((0..length).map(at))).map(drop);
    }
    for positions in [Vec::from_iter(origin[axis] + 1..length), Vec::from_iter((0..origin[axis]).rev())] {
        for position in positions {
            if trail.time(&at(position))? > UPHILL * time {
                break;
            }
        }
    }
    Some(())
}
