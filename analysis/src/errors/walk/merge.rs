//! Logs what the two sides of a branch have written.

use std::collections::{BTreeMap, BTreeSet};

use nc_dialects::Span;

use super::Walker;
use super::memory::{Key, Writes};
use super::regions::{Area, Entry, Place};
use crate::errors::Hazard;
use crate::errors::state::State;
use crate::errors::tape::{Id, Summary};

impl Walker<'_> {
    pub(super) fn merge(&mut self, condition: Id, [mut first, mut second]: [Writes; 2], span: Span) {
        let keys: BTreeSet<Key> = first.keys().chain(second.keys()).copied().collect();
        for key in keys {
            let sides = [&mut first, &mut second].map(|writes| writes.remove(&key).unwrap_or_default());
            let is_simple = |entries: &Vec<Entry>| matches!(entries[..], [] | [Entry::Cells { .. }]);
            let bases: Vec<_> = sides
                .iter()
                .flatten()
                .filter_map(|entry| {
                    if let Entry::Cells { view, base, .. } = entry {
                        Some((*view, base.clone()))
                    } else {
                        None
                    }
                })
                .collect();
            if sides.iter().all(is_simple) && bases.iter().all(|base| *base == bases[0]) {
                self.merge_cells(condition, key, sides, span);
                continue;
            }
            let may_flip = self.tape.state(condition).error > 0.0;
            for mut area in sides.iter().flatten().flat_map(Entry::areas) {
                if may_flip {
                    area.values =
                        vec![self.opaque(State::unbounded(), &[condition], key.1, span, Hazard::Flip)];
                }
                self.arrays.push(
                    key,
                    Entry::Area(Area {
                        is_certain: false,
                        summary: Default::default(),
                        generic: None,
                        ..area
                    }),
                );
            }
        }
    }

    fn merge_cells(&mut self, condition: Id, key: Key, sides: [Vec<Entry>; 2], span: Span) {
        let mut places: BTreeMap<Vec<i128>, (Place, [Option<Id>; 2])> = BTreeMap::new();
        for (side, entry) in sides
            .into_iter()
            .enumerate()
            .flat_map(|(side, entries)| entries.into_iter().map(move |entry| (side, entry)))
        {
            let Entry::Cells { view, base, cells } = entry else { continue };
            for (offsets, id) in cells {
                let place = Place { view, base: base.clone(), offsets: offsets.clone() };
                places.entry(offsets).or_insert((place, [None; 2])).1[side] = Some(id);
            }
        }
        let store = self.arrays.last_stores[&key];
        for (place, values) in places.into_values() {
            // What the caller has left in an element is no concern of the bound, unless a flip may expose it.
            let is_known = matches!(self.arrays.logs[&key].last(), Some(Entry::Cells { base, cells, .. }) if *base == place.base && cells.contains_key(&place.offsets));
            let is_whole = !values.contains(&None) || is_known || self.tape.state(condition).error > 0.0;
            let length = self.arrays.logs[&key].len();
            let sides = values.map(|value| {
                value.unwrap_or_else(|| match is_whole {
                    true => self.read(store, key, &place, length),
                    false => self.tape.leaf(Summary::of(State::DEAD), key.1, span),
                })
            });
            let Place { view, base, offsets } = place;
            let entry =
                Entry::Cells { view, base, cells: [(offsets, self.select(condition, sides, span))].into() };
            let weak = || Entry::Area(Area { is_certain: false, ..entry.areas().remove(0) });
            self.arrays.push(key, if is_whole { entry.clone() } else { weak() });
        }
    }
}
