//! Methods that solve any problem, by gathering parts of the outputs in a layer of middle registers.
//! Parts with the same sources share a register where they fit.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::network::Network;
use super::{Lane, Place, Row, distinct, places, rank, rename_all, sources_of};

#[derive(Clone, Copy)]
pub enum Method {
    /// Cuts each output in two parts, again and again, until each has two sources.
    Halve(Cut, Layout),
    /// Blends the sources with each lane where it is, and then permutes the one result.
    BlendFirst,
    /// Moves each lane of a source to where it will end up, and then blends.
    BlendLast,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    BySource,
    /// Into the low and the high half of each block, as long as both have fewer sources.
    ByPosition,
}

/// Where a lane goes in a middle register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Where it will end up.
    Final,
    /// Where it is in its source.
    Original,
    /// In its final block: the low half for the earlier sources, and the high half for the later.
    Sided,
    /// As low as possible, in as short a register as possible.
    Compact,
}

impl Method {
    pub const COMPACT: Method = Method::Halve(Cut::BySource, Layout::Compact);
    pub const IN_PLACE: Method = Method::Halve(Cut::BySource, Layout::Final);
    pub const ALL: [Method; 7] = [
        Method::IN_PLACE,
        Method::Halve(Cut::BySource, Layout::Original),
        Method::Halve(Cut::ByPosition, Layout::Sided),
        Method::BlendFirst,
        Method::BlendLast,
        Method::Halve(Cut::BySource, Layout::Sided),
        Method::Halve(Cut::ByPosition, Layout::Compact),
    ];

    /// Registers that hold the rows.
    pub fn apply(self, network: &mut Network, rows: &[Row]) -> Vec<u32> {
        let mut middle = Middle { rows: Vec::new(), by_sources: FxHashMap::default(), network };
        let outputs: Vec<Row> = rows.iter().map(|row| middle.route(self, row)).collect();
        let mut middle = middle.rows;
        let (inner, outer) = match self {
            Method::Halve(..) if middle.is_empty() => {
                return outputs.into_iter().map(|row| network.add(row)).collect();
            }
            Method::Halve(..) => (self, self),
            Method::BlendFirst | Method::BlendLast => (Method::IN_PLACE, Method::IN_PLACE),
        };
        if matches!(self, Method::Halve(_, Layout::Compact)) {
            for row in &mut middle {
                let used = places(row).last().map_or(0, |(position, _)| position as usize + 1);
                row.truncate(used.next_power_of_two().max(2));
            }
        }
        let mut registers: Vec<u32> = (0..network.lengths.len() as u32).collect();
        registers.extend(inner.apply(network, &middle));
        outer.apply(network, &rename_all(&outputs, &registers))
    }
}

/// The layer in the making. Its rows are numbered after the registers of the network.
struct Middle<'a> {
    rows: Vec<Row>,
    by_sources: FxHashMap<Vec<u32>, Vec<usize>>,
    network: &'a Network,
}

/// Some lanes of an output, each with its position there.
type Part = Vec<(u32, Place)>;

fn part_sources(part: &Part) -> Vec<u32> {
    distinct(part.iter().map(|(_, place)| place.register))
}

impl Middle<'_> {
    /// How many of the latest rows with the same sources are tried for room.
    const TRIES: usize = 8;

    /// Puts the parts of a row in this layer, and gives the row that collects them.
    fn route(&mut self, method: Method, row: &Row) -> Row {
        let sources = sources_of(&[row]);
        let (parts, layout) = match method {
            Method::Halve(..) if sources.len() <= 2 => return row.clone(),
            Method::Halve(cut, layout) => {
                let halves = self.halves(row, &sources, cut);
                (halves.into_iter().filter(|part| part_sources(part).len() > 1).collect(), layout)
            }
            Method::BlendFirst => (vec![places(row).collect()], Layout::Original),
            Method::BlendLast => {
                let from =
                    |&source: &u32| places(row).filter(|(_, place)| place.register == source).collect();
                (sources.iter().map(from).collect::<Vec<Part>>(), Layout::Final)
            }
        };
        let mut collected = row.clone();
        for part in parts.iter().filter(|part| !part.is_empty()) {
            let placed =
                self.place(part, row.len(), layout).or_else(|| self.place(part, row.len(), Layout::Final));
            for (&(position, _), lane) in part.iter().zip(placed.expect("final positions do not collide")) {
                collected[position as usize] = lane;
            }
        }
        collected
    }

    fn halves(&self, row: &Row, sources: &[u32], cut: Cut) -> [Part; 2] {
        let block = self.network.block_lanes().min(row.len() as u32);
        let by_position: [Part; 2] =
            places(row).partition(|(position, _)| position % block < block / 2).into();
        if cut == Cut::ByPosition && by_position.iter().all(|part| part_sources(part).len() < sources.len()) {
            return by_position;
        }
        let later = sources[sources.len().next_power_of_two() / 2];
        places(row).partition(|(_, place)| place.register < later).into()
    }

    /// Finds room for a part of a row of `length` lanes, and says where each of its lanes went.
    fn place(&mut self, part: &Part, length: usize, layout: Layout) -> Option<Row> {
        let sources = part_sources(part);
        let longest_source = sources.iter().map(|&source| self.network.lengths[source as usize]).max()?;
        let length = if layout == Layout::Original { longest_source } else { length as u32 };
        let block = self.network.block_lanes().min(length);
        let slots = |position: u32, place: Place| match layout {
            Layout::Final => position..position + 1,
            Layout::Original => place.lane..place.lane + 1,
            Layout::Sided => {
                let is_later = rank(&sources, place.register) as usize >= sources.len().div_ceil(2);
                let first = position / block * block + u32::from(is_later) * block / 2;
                first..first + block / 2
            }
            Layout::Compact => 0..length,
        };
        let sharing = self.by_sources.entry(sources.clone()).or_default();
        let mut shared =
            sharing.iter().rev().take(Self::TRIES).filter(|&&k| self.rows[k].len() == length as usize);
        let (index, (row, lanes)) =
            match shared.find_map(|&k| Some((k, fit(self.rows[k].clone(), part, slots)?))) {
                Some(found) => found,
                None => {
                    let fitted = fit(vec![Lane::Any; length as usize], part, slots)?;
                    sharing.push(self.rows.len());
                    self.rows.push(Row::new());
                    (self.rows.len() - 1, fitted)
                }
            };
        self.rows[index] = row;
        let register = (self.network.lengths.len() + index) as u32;
        Some(lanes.into_iter().map(|lane| Lane::from(register, lane)).collect())
    }
}

/// The row with each lane of the part in one of its slots, and those slots.
fn fit(mut row: Row, part: &Part, slots: impl Fn(u32, Place) -> Range<u32>) -> Option<(Row, Vec<u32>)> {
    let mut chosen = Vec::new();
    for &(position, place) in part {
        let find = |wanted: Lane| slots(position, place).find(|&slot| row[slot as usize] == wanted);
        let slot = find(Lane::From(place)).or_else(|| find(Lane::Any))?;
        row[slot as usize] = Lane::From(place);
        chosen.push(slot);
    }
    Some((row, chosen))
}
