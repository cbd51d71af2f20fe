//! Which inner loops several iterations of an outer one can share, and whether that keeps their dependences.

use nc_analysis::Poly;
use nc_dialects::{Control, Kind, Op, Value};
use rustc_hash::FxHashMap;

use super::band::{Band, body_of, bounds, index_of, is_plain};
use super::legality::{short_step, signs, subscripts};
use super::writes::within;

pub struct Sharing {
    /// What runs in each iteration.
    pub ops: Vec<Op>,
    loops: FxHashMap<Op, Share>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Share {
    /// Its bounds are the same for all.
    Whole,
    /// One bound moves by one in each row. They share what the shortest has, and each does the rest by itself.
    Part { bound: usize, grows: bool },
    /// Its bounds are the same for all, but each row is so many iterations behind the one before.
    Skewed(u32),
}

/// When an access runs. The rows take turns between shared loops, and each such stretch has an even number.
#[derive(Clone, Copy)]
struct Turn {
    stretch: usize,
    shared: Option<Op>,
}

impl Sharing {
    pub fn none(ops: Vec<Op>) -> Sharing {
        Sharing { ops, loops: FxHashMap::default() }
    }

    /// For a band that has a [`Band::least_lag`] of no more than this.
    pub fn skewed(band: &Band, lag: u32) -> Sharing {
        let loops = band.inner_loops().into_iter().map(|op| (op, Share::Skewed(lag))).collect();
        Sharing { ops: band.ops.clone(), loops }
    }

    /// For rows along a loop of the band, of whose loops so many stay outside.
    pub fn of(band: &Band, row: usize, outside: usize) -> Sharing {
        let (function, index) = (band.function(), band.index(row));
        let mut own = band.followers([index]);
        own.extend(band.unrepeatable());
        let mut sharing = Sharing::none(band.ops_inside(outside));
        let mut pending: Vec<(Op, bool)> = sharing.ops.iter().map(|&op| (op, true)).collect();
        while let Some((op, is_outermost)) = pending.pop() {
            if !is_plain(function, op) && !matches!(function[op].kind, Kind::Control(Control::Reduce(_))) {
                continue;
            }
            let moving: Vec<usize> = (0..bounds(function, op).len())
                .filter(|&k| own.contains(&function[op].operands[k]))
                .collect();
            let share = match moving[..] {
                [] => Some(Share::Whole),
                [bound] if is_outermost => part(band, op, bound, index, |value| own.contains(&value)),
                _ => None,
            };
            if let Some(share) = share {
                sharing.loops.insert(op, share);
                pending.extend(body_of(function, op).iter().map(|&inner| (inner, false)));
            }
        }
        sharing
    }

    pub fn share(&self, op: Op) -> Option<Share> {
        self.loops.get(&op).copied()
    }

    /// Whether no access of a later row comes before one of an earlier row that it may meet.
    pub fn keeps_dependences(&self, band: &Band, row: usize) -> bool {
        if band.is_free[row] {
            return true;
        } else if band.distances.is_none() || !band.function()[band.loops[row]].results.is_empty() {
            return false;
        }
        let turns = self.turns(band);
        let is_safe = |[later, earlier]: [Op; 2]| {
            let meets = |signs: Vec<Option<i64>>| signs[row] != Some(0);
            let keeps = |first: &Turn, second: &Turn| match first.shared {
                None => first.stretch >= second.stretch,
                Some(_) if first.stretch > second.stretch => true,
                Some(looped) => self.stays_below(band, looped, [later, earlier]),
            };
            // The rows reach each iteration of a loop in their order, whether they share it or not.
            let in_step = match (turns[&later][0].shared, turns[&earlier][0].shared) {
                (Some(looped), Some(other)) => {
                    looped == other && meet_in_step(band, looped, [later, earlier])
                }
                _ => false,
            };
            in_step
                || !signs(band, [later, earlier]).is_some_and(meets)
                || turns[&later].iter().all(|first| turns[&earlier].iter().all(|second| keeps(first, second)))
        };
        band.writes
            .pairs(band.function())
            .all(|[store, other]| is_safe([store, other]) && is_safe([other, store]))
    }

    fn turns(&self, band: &Band) -> FxHashMap<Op, Vec<Turn>> {
        let (mut turns, mut stretch) = (FxHashMap::default(), 0);
        for &op in &self.ops {
            let (apart, together) =
                (Turn { stretch, shared: None }, Turn { stretch: stretch + 1, shared: Some(op) });
            let its = match self.share(op) {
                None => vec![apart],
                Some(Share::Whole) => vec![together],
                Some(Share::Skewed(_)) => unreachable!("`Band::least_lag` vouches for those"),
                Some(Share::Part { bound, .. }) => {
                    vec![together, Turn { stretch: stretch + 2 * bound, ..apart }]
                }
            };
            stretch += 2 * usize::from(self.share(op).is_some());
            turns.extend(band.accesses(&[op]).into_iter().map(|access| (access, its.clone())));
        }
        turns
    }

    /// Whether, on some axis, all that a shared loop reaches lies below what the other access does in any row.
    fn stays_below(&self, band: &Band, looped: Op, pair: [Op; 2]) -> bool {
        let function = band.function();
        if self.share(looped) != Some(Share::Part { bound: 1, grows: true }) {
            return false;
        }
        let (index, end) =
            (Poly::symbol(index_of(function, looped)), band.facts.poly(function[looped].operands[1]));
        subscripts(band.facts, pair).into_iter().any(|[inside, other]| {
            let (offset, room) = (inside - &index, other - &end);
            offset.symbols().all(|symbol| band.is_invariant(symbol))
                && (room - &offset).as_constant().is_some_and(|room| (0..1 << 32).contains(&room))
        })
    }
}

fn part(band: &Band, op: Op, bound: usize, row: Value, is_own: impl Fn(Value) -> bool) -> Option<Share> {
    let (function, operands) = (band.function(), &band.function()[op].operands);
    let (step, rest) = band.facts.exact(operands[bound], op).split(row);
    let step = step.as_constant().filter(|step| step.unsigned_abs() == 1)?;
    let can_split = is_plain(function, op)
        && !rest.symbols().any(is_own)
        && !within(function, body_of(function, op)).any(|inner| function[inner].kind.is_loop())
        && band.facts.is_at_most(operands[0], operands[1], op);
    can_split.then_some(Share::Part { bound, grows: (step > 0) == (bound == 1) })
}

/// Whether two accesses in a loop that holds no other meet only in the same iteration of it.
fn meet_in_step(band: &Band, looped: Op, pair: [Op; 2]) -> bool {
    let (function, index) = (band.function(), index_of(band.function(), looped));
    let is_shared = |[first, second]: &[Poly; 2]| {
        first == second
            && short_step(first, index).is_some()
            && first.symbols().all(|symbol| symbol == index || band.is_invariant(symbol))
    };
    !within(function, body_of(function, looped)).any(|inner| function[inner].kind.is_loop())
        && subscripts(band.facts, pair).iter().any(is_shared)
}
