//! A list of accesses that can say, in bounded time, whether its recent ones may touch an element.

use nc_dialects::{Op, Space};
use rustc_hash::FxHashMap;

use super::places::{Place, Places};

/// How many accesses of other families are ruled out, one by one, before the answer is just "maybe".
const MAX_PROOFS: usize = 32;

/// How many accesses had been recorded at some moment.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(u32);

struct Entry {
    access: Op,
    time: Time,
    /// Where the run of entries that share this one's family begins.
    run_start: usize,
}

pub struct Log<'a> {
    places: &'a Places<'a>,
    now: Time,
    latest: FxHashMap<Place, Time>,
    /// The entries of each space, and under `None` those of all.
    lists: FxHashMap<Option<Space>, Vec<Entry>>,
}

impl<'a> Log<'a> {
    pub fn new(places: &'a Places<'a>) -> Log<'a> {
        Log { places, now: Time::default(), latest: FxHashMap::default(), lists: FxHashMap::default() }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn record(&mut self, access: Op) {
        let place = self.places.of(access);
        self.now.0 += 1;
        self.latest.insert(place, self.now);
        for key in [Some(self.places.view(access).space), None] {
            let list = self.lists.entry(key).or_default();
            let same_run = list.last().filter(|last| self.places.of(last.access).family == place.family);
            let run_start = same_run.map_or(list.len(), |last| last.run_start);
            list.push(Entry { access, time: self.now, run_start });
        }
    }

    /// Whether anything recorded after `since` may touch the element of `access`.
    pub fn may_touch(&self, access: Op, since: Time) -> bool {
        self.latest.get(&self.places.of(access)).is_some_and(|&time| time > since)
            || self.may_alias(access, since)
    }

    /// As [`Log::may_touch`], leaving aside accesses to the very same place.
    pub fn may_alias(&self, access: Op, since: Time) -> bool {
        let (family, space) = (self.places.of(access).family, self.places.view(access).space);
        let keys: &[_] = if space == Space::SHARED { &[None] } else { &[Some(space), Some(Space::SHARED)] };
        let mut proofs = 0..MAX_PROOFS;
        keys.iter().filter_map(|key| self.lists.get(key)).any(|list| {
            let mut unseen = &list[..];
            while let Some((last, earlier)) = unseen.split_last().filter(|(last, _)| last.time > since) {
                if self.places.of(last.access).family == family {
                    unseen = &list[..last.run_start];
                } else if proofs.next().is_some() && self.places.are_apart(access, last.access) {
                    unseen = earlier;
                } else {
                    return true;
                }
            }
            false
        })
    }
}
