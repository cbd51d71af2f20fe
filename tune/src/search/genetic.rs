//! Each generation crosses and mutates the winners of small tournaments, and the best of parents and children go on.

use super::{Ended, Point, Trail};

const POPULATION: usize = 8;

pub fn search(trail: &mut Trail) -> Ended {
    let (size, start) = (POPULATION.max(trail.judge.width()), trail.best.clone());
    let mut children: Vec<Point> =
        (0..size).map(|_| trail.mutated(&start.0, start.0.len().div_ceil(2))).collect();
    let mut population = vec![start];
    loop {
        let times = trail.times(&children)?;
        population.extend(children.into_iter().zip(times));
        population.sort_by(|a, b| a.1.total_cmp(&b.1).then_with(|| a.0.cmp(&b.0)));
        population.dedup();
        population.truncate(size);
        let child = |_| {
            let mut parent = || {
                &population
                    [trail.random.usize(..population.len()).min(trail.random.usize(..population.len()))]
                .0
            };
            let pairs = parent().iter().zip(parent());
            let crossed =
                pairs.map(|(&first, &second)| if trail.random.bool() { first } else { second }).collect();
            let count = trail.random.usize(..=2);
            trail.mutated(&crossed, count)
        };
        children = (0..size).map(child).collect();
    }
}
