//! Accesses that another one makes needless. The two kinds mirror each other: going forwards, a load is
//! covered by an earlier access unless a store intervenes; going backwards, a store is covered by a later
//! store unless a load does.

use nc_dialects::{Function, Kind, Memory, Op, Region, Rewrite, Rewriter, read_lane, rebuild};
use rustc_hash::FxHashMap;

use super::log::{Log, Time};
use super::places::{Place, Places};

/// Replaces each load whose value is at hand: just loaded, just stored, or a constant in a table.
pub fn forward_loads(places: &Places) -> Option<Function> {
    let covered = Walk::run(places, Direction::Forwards).into_iter();
    let mut plan: FxHashMap<Op, _> =
        covered.map(|(load, source)| (load, Replacement::ValueOf(source))).collect();
    for access in places.accesses_within(&[places.function.body]) {
        plan.extend(table_entry(places, access).map(|bits| (access, Replacement::Constant(bits))));
    }
    Replacer(plan).apply(places.function)
}

pub fn remove_overwritten_stores(places: &Places) -> Option<Function> {
    let covered = Walk::run(places, Direction::Backwards).into_iter();
    Replacer(covered.map(|(store, _)| (store, Replacement::Nothing)).collect()).apply(places.function)
}

/// The bits that a load at a constant index finds in a table.
fn table_entry(places: &Places, access: Op) -> Option<u64> {
    let view = places.view(access);
    let Kind::Memory(Memory::Table(bytes)) = &places.function.producer(view.address)?.kind else {
        return None;
    };
    let position =
        usize::try_from(places.constant_offset(access).filter(|_| !places.is_store(access))?).ok()?;
    let entry = bytes.chunks_exact(view.element.bytes() as usize).nth(position)?;
    Some(read_lane(entry))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forwards,
    Backwards,
}

struct Walk<'a> {
    places: &'a Places<'a>,
    direction: Direction,
    /// The accesses that may come between.
    barriers: Log<'a>,
    /// For each place, an access that runs on every path to here, and a time up to which no barrier has
    /// touched it.
    covers: FxHashMap<Place, (Op, Time)>,
    /// Each needless access, with the one that covers it.
    covered: Vec<(Op, Op)>,
}

impl<'a> Walk<'a> {
    fn run(places: &'a Places<'a>, direction: Direction) -> Vec<(Op, Op)> {
        let (covers, covered) = Default::default();
        let mut walk = Walk { places, direction, barriers: Log::new(places), covers, covered };
        walk.region(places.function.body);
        walk.covered
    }

    fn is_barrier(&self, access: Op) -> bool {
        self.places.is_store(access) == (self.direction == Direction::Forwards)
    }

    fn region(&mut self, region: Region) {
        let function = self.places.function;
        let mut ops = function[region].ops.clone();
        if self.direction == Direction::Backwards {
            ops.reverse();
        }
        let mut added = Vec::new();
        for op in ops {
            let data = &function[op];
            if self.places.find(op).is_some() {
                added.extend(self.access(op));
            } else if data.kind.is_loop() {
                // Another iteration puts each barrier in the loop between any access in it and the outside.
                let mut inside = self.places.accesses_within(&data.regions);
                inside.retain(|&access| self.is_barrier(access));
                inside.into_iter().for_each(|access| self.barriers.record(access));
            }
            data.regions.iter().for_each(|&inner| self.region(inner));
        }
        for place in added {
            self.covers.remove(&place);
        }
    }

    /// Returns the place if this access now covers it.
    fn access(&mut self, op: Op) -> Option<Place> {
        let place = self.places.of(op);
        if self.is_barrier(op) {
            self.barriers.record(op);
            if self.direction == Direction::Backwards {
                return None;
            }
        } else if let Some((cover, since)) = self.covers.get_mut(&place)
            && !self.barriers.may_touch(*cover, *since)
        {
            *since = self.barriers.now();
            self.covered.push((op, *cover));
            return None;
        }
        self.covers.insert(place, (op, self.barriers.now()));
        Some(place)
    }
}

enum Replacement {
    Nothing,
    /// What this access loads or stores.
    ValueOf(Op),
    Constant(u64),
}

struct Replacer(FxHashMap<Op, Replacement>);

impl Replacer {
    fn apply(mut self, function: &Function) -> Option<Function> {
        (!self.0.is_empty()).then(|| rebuild(function, &mut self))
    }
}

impl Rewrite for Replacer {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        let value = match self.0.get(&op) {
            None => return rewriter.copy(op, self),
            Some(Replacement::Nothing) => return,
            Some(&Replacement::ValueOf(source)) => {
                rewriter.get(*old[source].results.first().unwrap_or(&old[source].operands[0]))
            }
            Some(&Replacement::Constant(bits)) => rewriter.new.bits(old.ty(old[op].results[0]), bits),
        };
        rewriter.set(old[op].results[0], value);
    }
}
