//! The inputs of whole calls: fresh ones in patterns that gather errors, and small changes to old ones.

use fastrand::Rng;
use nc_dialects::{Argument, Signature};

use super::domain::{Domain, Domains, Role, Slot, Style};

#[derive(Clone)]
pub struct Point {
    /// The rank of each lane of each parameter.
    pub ranks: Vec<Vec<i128>>,
    /// Seeds the signs of the errors that inputs carry.
    drift: u64,
}

impl Point {
    pub fn fresh(sizes: &[i64], counts: &[usize], domains: &Domains, random: &mut Rng) -> Point {
        let (mut point, shared) = (Point { ranks: Vec::new(), drift: random.u64(..) }, Style::any(random));
        let is_alike = random.bool();
        for (position, slot) in domains.0.iter().enumerate() {
            let style = if is_alike { shared } else { Style::any(random) };
            point.ranks.push(match slot.role {
                Role::Size => vec![sizes[position].into()],
                Role::Input => pattern(slot, counts[position], style, random),
                Role::Output => vec![0; counts[position]],
            });
        }
        if random.u8(..6) == 0 {
            point.cancel(domains, random);
        }
        point
    }

    /// A neighbour, which often differs only near `lane`.
    pub fn changed(&self, lane: usize, domains: &Domains, random: &mut Rng) -> Point {
        let mut point = self.clone();
        for _ in 0..random.u8(1..4) {
            let Some(position) = point.any_input(domains, random) else { break };
            let (slot, ranks) = (&domains.0[position], &mut point.ranks[position]);
            let (count, style) = (ranks.len(), Style::any(random));
            let start = if random.bool() { lane.min(count - 1) } else { random.usize(..count) };
            let lanes = match random.u8(..4) {
                0 => 0..count,
                1 => start.saturating_sub(random.usize(..=count / 4))..start + 1,
                _ => start..start + 1,
            };
            let (choice, step) = (random.u8(..16), slot.lane(start).step(random));
            for lane in lanes {
                let (domain, rank) = (slot.lane(lane), ranks[lane]);
                ranks[lane] = match choice {
                    0 => domain.draw(style, random),
                    1 => domain.clamp(-rank),
                    2..8 => domain.nudged(rank, random),
                    _ => domain.clamp(rank + step * if rank < 0 { -1 } else { 1 }),
                };
            }
        }
        match random.u8(..16) {
            0 => point.cancel(domains, random),
            1 => point.drift = random.u64(..),
            _ => {}
        }
        point
    }

    /// The part of each array from this element on, for smaller sizes.
    pub fn around(&self, element: usize, sizes: &[i64], counts: &[usize], domains: &Domains) -> Point {
        let cut = |(position, (slot, ranks)): (usize, (&Slot, &Vec<i128>))| {
            let (count, first) = (counts[position], element * slot.lanes.len());
            match ranks.get(first..first + count).or(ranks.get(..count)) {
                _ if slot.role == Role::Size => vec![sizes[position].into()],
                Some(part) => part.to_vec(),
                None => (0..count).map(|lane| slot.lane(lane).clamp(0)).collect(),
            }
        };
        Point { ranks: domains.0.iter().zip(&self.ranks).enumerate().map(cut).collect(), drift: self.drift }
    }

    pub fn lane_count(&self) -> usize {
        self.ranks.iter().map(Vec::len).sum()
    }

    pub fn arguments(&self, signature: &Signature, domains: &Domains) -> Vec<Argument> {
        let all = signature.parameters.iter().zip(&domains.0).zip(&self.ranks);
        all.map(|((parameter, slot), ranks)| match parameter.by_value() {
            Some(_) => Argument::Scalar(slot.lanes[0].bits(ranks[0])),
            None => parameter
                .pack(ranks.iter().zip(slot.lanes.iter().cycle()).map(|(&rank, lane)| lane.bits(rank))),
        })
        .collect()
    }

    /// What the inputs might stand for, if any carry errors: floats that are as far away as those allow.
    pub fn meant(&self, domains: &Domains) -> Option<Point> {
        domains.0.iter().find(|slot| slot.carries.is_some())?;
        let (mut point, mut random) = (self.clone(), Rng::with_seed(self.drift));
        for (slot, ranks) in domains.0.iter().zip(&mut point.ranks) {
            let Some(tolerance) = slot.carries else { continue };
            let shared = random.bool().then(|| random.bool());
            for (rank, &domain) in ranks.iter_mut().zip(slot.lanes.iter().cycle()) {
                let (value, rises) = (domain.value(*rank), shared.unwrap_or_else(|| random.bool()));
                // The tolerance is relative to what is meant, which may be the smaller of the two.
                let reach =
                    (tolerance.absolute + tolerance.relative * value.abs()) / (1.001 + tolerance.relative);
                let far = domain.nearest(if rises { value + reach } else { value - reach });
                let overshoots = (domain.value(far) - value).abs() > reach;
                if domain.scalar.is_float() {
                    *rank = far - i128::from(overshoots) * (far - *rank).signum();
                }
            }
        }
        Some(point)
    }

    /// Makes one input nearly equal to another, or to its negative.
    fn cancel(&mut self, domains: &Domains, random: &mut Rng) {
        let Some((from, to)) = self.any_input(domains, random).zip(self.any_input(domains, random)) else {
            return;
        };
        let (source, sign) = (self.ranks[from].clone(), if random.bool() { 1.0 } else { -1.0 });
        let shift = usize::from(from == to);
        for (lane, rank) in self.ranks[to].iter_mut().enumerate().step_by(shift + 1) {
            let (domain, twin) = (domains.0[to].lane(lane), (lane + shift) % source.len());
            *rank =
                domain.nudged(domain.nearest(sign * domains.0[from].lane(twin).value(source[twin])), random);
        }
    }

    fn any_input(&self, domains: &Domains, random: &mut Rng) -> Option<usize> {
        let is_input =
            |&position: &usize| domains.0[position].role == Role::Input && !self.ranks[position].is_empty();
        random.choice((0..self.ranks.len()).filter(is_input).collect::<Vec<_>>())
    }
}

/// Equal terms round alike, so their errors add up. Signs that change in step excite a filter, or cancel.
fn pattern(slot: &Slot, count: usize, style: Style, random: &mut Rng) -> Vec<i128> {
    let width = slot.lanes.len();
    let mut element = |style| slot.lanes.iter().map(|domain| domain.draw(style, random)).collect::<Vec<_>>();
    let [first, usual, tiny] = [Style::AbovePower, style, Style::Binades].map(&mut element);
    let (choice, longest) = (random.u8(..10), 2 << random.u32(..6));
    let period = random.usize(1..longest);
    let signed =
        |domain: Domain, rank: i128, is_negative: bool| domain.clamp(if is_negative { -rank } else { rank });
    let lane = |position: usize| {
        let (domain, index, part) = (slot.lane(position), position / width, position % width);
        match choice {
            _ if count == width => usual[part],
            0 | 1 => usual[part],
            2 => domain.nudged(usual[part], random),
            3 => signed(domain, usual[part], index / period % 2 == 1),
            4 => signed(domain, usual[part], index >= count / width / 2),
            5 => signed(domain, domain.draw(style, random).abs(), usual[part] < 0),
            6 if index < period => first[part],
            6 => tiny[part],
            7 => domain.draw(Style::any(random), random),
            _ => domain.draw(style, random),
        }
    };
    (0..count).map(lane).collect()
}
