//! Nelder and Mead's method, on real coordinates that are rounded to be timed. A simplex that has shrunk to a point starts
//! again from the best.

use super::{Ended, Point, Trail};

/// How far past the centre of the others the worst vertex goes: reflected, expanded, and contracted outside and inside.
const MOVES: [f64; 4] = [1.0, 2.0, 0.5, -0.5];

/// The most steps of one simplex, for each of its vertices.
const STEPS: usize = 8;

type Vertex = (Vec<f64>, f64);

pub fn search(trail: &mut Trail) -> Ended {
    loop {
        let mut simplex = around_best(trail)?;
        for _ in 0..STEPS * simplex.len() {
            simplex.sort_by(|a, b| a.1.total_cmp(&b.1));
            if simplex.iter().all(|vertex| nearest(trail, &vertex.0) == nearest(trail, &simplex[0].0)) {
                break;
            }
            step(trail, &mut simplex)?;
        }
    }
}

fn around_best(trail: &mut Trail) -> Option<Vec<Vertex>> {
    let origin: Vec<f64> = trail.best.0.iter().map(|&position| position as f64).collect();
    let mut places = vec![origin; trail.space.lengths.len() + 1];
    for (axis, &length) in trail.space.lengths.iter().enumerate() {
        let (own, size) = (places[axis][axis], trail.random.usize(1..=length.div_ceil(3)) as f64);
        let rises = own < size || own + size < length as f64 && trail.random.bool();
        places[axis][axis] += if rises { size } else { -size };
    }
    timed(trail, places)
}

/// `simplex` is sorted, the best first.
fn step(trail: &mut Trail, simplex: &mut Vec<Vertex>) -> Option<()> {
    let worst = simplex.pop().expect("it has vertices");
    let centre: Vec<f64> = (0..worst.0.len())
        .map(|axis| simplex.iter().map(|vertex| vertex.0[axis]).sum::<f64>() / simplex.len() as f64)
        .collect();
    let moves = MOVES.map(|share| between(&centre, &worst.0, -share));
    // Spare workers try the later moves beforehand.
    timed(trail, moves[..trail.judge.width().min(MOVES.len())].to_vec())?;
    let mut moved = |number: usize| timed(trail, vec![moves[number].clone()])?.pop();
    let reflected = moved(0)?;
    let chosen = if reflected.1 < simplex[0].1 {
        Some(std::cmp::min_by(reflected, moved(1)?, |a, b| a.1.total_cmp(&b.1)))
    } else if reflected.1 < simplex[simplex.len() - 1].1 {
        Some(reflected)
    } else {
        Some(moved(if reflected.1 < worst.1 { 2 } else { 3 })?).filter(|own| own.1 < worst.1.min(reflected.1))
    };
    match chosen {
        Some(vertex) => simplex.push(vertex),
        None => {
            let shrunk = simplex.iter().chain([&worst]).map(|vertex| between(&simplex[0].0, &vertex.0, 0.5));
            *simplex = timed(trail, shrunk.collect())?;
        }
    }
    Some(())
}

fn between(from: &[f64], to: &[f64], share: f64) -> Vec<f64> {
    from.iter().zip(to).map(|(from, to)| from + share * (to - from)).collect()
}

fn nearest(trail: &Trail, place: &[f64]) -> Point {
    place
        .iter()
        .zip(&trail.space.lengths)
        .map(|(position, length)| (position.round() as usize).min(length - 1))
        .collect()
}

fn timed(trail: &mut Trail, places: Vec<Vec<f64>>) -> Option<Vec<Vertex>> {
    let points: Vec<Point> = places.iter().map(|place| nearest(trail, place)).collect();
    Some(places.into_iter().zip(trail.times(&points)?).collect())
}
