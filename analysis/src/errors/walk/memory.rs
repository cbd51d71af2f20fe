//! Follows values through memory. Each array has a log of writes, which a load reads from the latest back.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use nc_dialects::{Arith, FpModel, Function, Kind, Memory, Op, Scalar, Space, Traced, Value, read_lane};
use rustc_hash::FxHashMap;

use super::regions::{Area, Entry, Place};
use super::{Known, Walker};
use crate::Poly;
use crate::errors::Hazard;
use crate::errors::bounds::Bounds;
use crate::errors::state::State;
use crate::errors::tape::{Id, Summary};

/// How far back a recurrence through memory is followed.
const MOST_DELAY: u64 = 64;

/// The address that all views of an array start from, and the type of their elements.
pub type Key = (Value, Scalar);

/// What has been written to each array since some marks.
pub type Writes = BTreeMap<Key, Vec<Entry>>;

#[derive(Default)]
pub struct Arrays {
    pub logs: BTreeMap<Key, Vec<Entry>>,
    keys: FxHashMap<Value, Key>,
    /// The leaf for each element of an input that has been read in an open scope.
    inputs: FxHashMap<Place, Id>,
    read: Vec<Place>,
    tables: FxHashMap<Value, Summary>,
    pub last_stores: FxHashMap<Key, Op>,
}

/// The length of each log.
pub struct Marks(Vec<(Key, usize)>);

impl Arrays {
    pub fn of(function: &Function) -> Arrays {
        let (mut arrays, mut roots) = (Arrays::default(), FxHashMap::<Space, Value>::default());
        for data in function.ops_in(&[function.body]).map(|op| &function[op]) {
            let Kind::Memory(Memory::View(view)) = data.kind else { continue };
            let address = arrays.keys.get(&data.operands[0]).map_or(data.operands[0], |key| key.0);
            let is_table = function
                .producer(address)
                .is_some_and(|data| matches!(data.kind, Kind::Memory(Memory::Table(_))));
            let root = if view.space == Space::SHARED || is_table {
                address
            } else {
                *roots.entry(view.space).or_insert(address)
            };
            arrays.keys.insert(data.results[0], (root, view.element));
        }
        let stores =
            function.ops_in(&[function.body]).filter(|&op| function[op].kind == Memory::Store.into());
        arrays.logs = stores.map(|op| (arrays.key(function, op), Vec::new())).collect();
        arrays
    }

    pub fn key(&self, function: &Function, access: Op) -> Key {
        self.keys[&function.indexed_access(access).expect("it is an access").0]
    }

    pub fn reads(&self) -> usize {
        self.read.len()
    }

    pub fn forget_reads(&mut self, kept: usize) {
        self.read.drain(kept..).for_each(|place| _ = self.inputs.remove(&place));
    }

    /// Forgets the reads since some point whose subscripts will mean something else from now on.
    pub fn forget_stale_reads(&mut self, kept: usize, is_stale: impl Fn(Value) -> bool) {
        let stale =
            self.read.extract_if(kept.., |place| place.base.iter().any(|poly| poly.symbols().any(&is_stale)));
        stale.for_each(|place| _ = self.inputs.remove(&place));
    }

    pub fn mark(&mut self) -> Marks {
        self.mark_loop(None)
    }

    pub fn mark_loop(&mut self, level: Option<usize>) -> Marks {
        let mark = |(&key, log): (&Key, &mut Vec<Entry>)| {
            log.push(Entry::Mark(level));
            (key, log.len() - 1)
        };
        Marks(self.logs.iter_mut().map(mark).collect())
    }

    pub fn take_since(&mut self, marks: &Marks) -> Writes {
        let take = |&(key, length): &(Key, usize)| {
            let entries: Vec<Entry> = self.logs.get_mut(&key)?.drain(length..).skip(1).collect();
            (!entries.is_empty()).then_some((key, entries))
        };
        marks.0.iter().filter_map(take).collect()
    }

    pub fn restore(&mut self, writes: Writes) {
        writes
            .into_iter()
            .for_each(|(key, entries)| entries.into_iter().for_each(|entry| self.push(key, entry)));
    }

    pub fn push(&mut self, key: Key, entry: Entry) {
        let log = self.logs.get_mut(&key).expect("the array is written");
        match (log.last_mut(), entry) {
            (
                Some(Entry::Cells { view, base, cells }),
                Entry::Cells { view: own, base: same, cells: more },
            ) if (*view, &*base) == (own, &same) => {
                cells.extend(more);
            }
            (_, entry) => log.push(entry),
        }
    }

    /// Whether the latest writes to an array are to single cells, which tell its elements apart.
    pub fn has_cells(&self, key: Key) -> bool {
        let log = self.logs.get(&key).into_iter().flatten();
        matches!(log.rev().find(|entry| !matches!(entry, Entry::Mark(_))), Some(Entry::Cells { .. }))
    }
}

/// One thing that a load may give.
enum Source {
    Node(Id),
    Any(Box<Summary>, Option<Id>),
}

impl Walker<'_> {
    /// Scratch starts with nothing in it each time that it is made. The marks of the open scopes stay.
    pub(super) fn allocate(&mut self, address: Value) {
        for (_, log) in self.arrays.logs.iter_mut().filter(|(key, _)| key.0 == address) {
            log.truncate(
                log.iter().rposition(|entry| matches!(entry, Entry::Mark(_))).map_or(0, |mark| mark + 1),
            );
        }
    }

    /// A poly with the values that are known in the place of its symbols.
    pub(super) fn poly(&self, value: Value) -> Poly {
        let known = |value: Value| match self.values[value]? {
            Known::Bits(bits) => Some(Poly::constant(self.function.ty(value).scalar.to_integer(bits))),
            Known::Node(_) => None,
        };
        known(value).unwrap_or_else(|| {
            let poly = self.facts.poly(value);
            poly.symbols().fold(poly.clone(), |poly, symbol| {
                known(symbol).and_then(|known| poly.substitute(symbol, &known)).unwrap_or(poly)
            })
        })
    }

    fn place(&self, access: Op) -> Place {
        let (view, indices) = self.function.indexed_access(access).expect("it is an access");
        Place::new(view, indices.iter().map(|&index| self.poly(index)).collect())
    }

    /// The indices of an access that rounding may change.
    fn doubtful_indices(&self, access: Op) -> Vec<Id> {
        let indices = self.function.indexed_access(access).expect("it is an access").1.iter();
        let nodes =
            indices.filter_map(|&index| if let Known::Node(id) = self.get(index) { Some(id) } else { None });
        nodes.filter(|&id| self.tape.state(id).error > 0.0).collect()
    }

    pub(super) fn load(&mut self, op: Op) -> Id {
        let (key, place, data) = (self.arrays.key(self.function, op), self.place(op), &self.function[op]);
        let length = self.arrays.logs.get(&key).map_or(0, Vec::len);
        let (id, doubtful) = (self.read(op, key, &place, length), self.doubtful_indices(op));
        if doubtful.is_empty() {
            return id;
        }
        let state = self.tape.summarise(&[id], 0).state.unrelated();
        self.opaque(state, &[&doubtful[..], &[id]].concat(), key.1, data.span, Hazard::Flip)
    }

    /// What the first `length` entries of the log leave at a place.
    pub(super) fn read(&mut self, op: Op, key: Key, place: &Place, length: usize) -> Id {
        let (mut sources, span) = (self.sources(op, key, place, length), self.function[op].span);
        let origin = match sources[..] {
            [Source::Node(id)] => return id,
            [Source::Any(_, origin)] => origin,
            _ => None,
        };
        let nodes: Vec<Id> = sources
            .iter()
            .filter_map(|source| if let Source::Node(id) = source { Some(*id) } else { None })
            .collect();
        let summaries = sources
            .drain(..)
            .filter_map(|source| if let Source::Any(summary, _) = source { Some(*summary) } else { None });
        let summary = summaries.fold(self.summarise(&nodes), Summary::join);
        let id = self.tape.leaf(summary, key.1, span);
        self.relations.note_copy(id, origin);
        id
    }

    fn sources(&mut self, op: Op, key: Key, place: &Place, length: usize) -> Vec<Source> {
        let (mut sources, wanted) = (Vec::new(), LazyCell::new(|| place.area()));
        for position in (0..length).rev() {
            self.tape.work += 1;
            let areas = match &self.arrays.logs[&key][position] {
                Entry::Cells { view, base, cells } if (*view, base) == (place.view, &place.base) => {
                    match cells.get(&place.offsets) {
                        Some(&id) => return sources.into_iter().chain([Source::Node(id)]).collect(),
                        None => continue,
                    }
                }
                &Entry::Mark(Some(level)) if self.frames[level].carries_to(op) => {
                    let before = self.before_loop(level, op, place, position);
                    return sources
                        .into_iter()
                        .chain([Source::Node(self.carried_element(level, op, key, before))])
                        .collect();
                }
                entry => entry.areas(),
            };
            for area in areas.into_iter().filter(|area| !area.misses(&wanted, self.facts, op)) {
                let summary =
                    area.summary.get().cloned().unwrap_or_else(|| Box::new(self.summarise(&area.values)));
                if let Entry::Area(own) = &self.arrays.logs[&key][position] {
                    own.summary.get_or_init(|| summary.clone());
                }
                sources.push(Source::Any(
                    summary,
                    area.generic.as_ref().and_then(|generic| self.same_element(generic, place)),
                ));
                if area.covers(&wanted, self.facts, op) {
                    return sources;
                }
            }
        }
        sources.extend(self.initial(op, key, place));
        sources
    }

    /// What a load in a loop may give if no earlier iteration has written its element.
    fn before_loop(&mut self, level: usize, op: Op, place: &Place, length: usize) -> Id {
        let key = self.arrays.key(self.function, op);
        let places = self.first_places(level, op, place).unwrap_or_else(|| vec![place.clone()]);
        let values: Vec<Id> = places.iter().map(|place| self.read(op, key, place, length)).collect();
        if let [only] = values[..] {
            return only;
        }
        let summary = self.summarise(&values);
        self.tape.leaf(summary, key.1, self.function[op].span)
    }

    /// Where a load reads in the first few iterations, if in all later ones it reads what the loop has written.
    fn first_places(&self, level: usize, load: Op, place: &Place) -> Option<Vec<Place>> {
        let (function, frame) = (self.function, &self.frames[level]);
        let (index, [start, _]) = frame.index.as_ref()?;
        let distance = i128::from(frame.carried[&load].filter(|&distance| distance <= MOST_DELAY)?);
        let is_steady = |poly: &Poly| {
            poly.symbols().all(|symbol| symbol == *index || !self.facts.nesting().defines(frame.op, symbol))
        };
        let written = place
            .at(*index, &(Poly::symbol(*index) + distance))
            .filter(|_| place.base.iter().all(is_steady))?;
        let mut ops = function[function[frame.op].regions[0]].ops.iter();
        ops.find(|&&op| function[op].kind == Memory::Store.into() && self.place(op) == written)?;
        (0..distance).map(|trip| place.at(*index, &(start.clone() + trip))).collect()
    }

    /// What an element holds before the kernel writes it. Scratch is always filled first.
    fn initial(&mut self, op: Op, key: Key, place: &Place) -> Option<Source> {
        let (function, span) = (self.function, self.function[op].span);
        if let Some(Kind::Memory(Memory::Table(bytes))) = function.producer(key.0).map(|data| &data.kind) {
            return Some(self.entry(op, key, bytes));
        }
        let position = function[function.body].parameters.iter().position(|&parameter| parameter == key.0)?;
        if !self.arrays.inputs.contains_key(place) {
            let own = function[op].results.first().map_or(Bounds::ALL, |&value| self.declared(value));
            let range = own.meet(self.range_of_array(position));
            let summary = self.input(position, key.1, range);
            let id = self.tape.leaf(summary, key.1, span);
            self.relations.note_read(id, place);
            self.arrays.inputs.insert(place.clone(), id);
            self.arrays.read.push(place.clone());
        }
        Some(Source::Node(self.arrays.inputs[place]))
    }

    /// An entry of a constant table, or any of them.
    fn entry(&mut self, op: Op, (table, scalar): Key, bytes: &[u8]) -> Source {
        let (function, size) = (self.function, scalar.bytes() as usize);
        let element = |walker: &mut Self, position: usize| {
            let plain = Traced { scalar, bits: read_lane(&bytes[position * size..][..size]), origin: None };
            walker
                .traced(function.origins.get(&table).map_or(&plain, |all| &all[position]), function[op].span)
        };
        let (view, indices) = function.indexed_access(op).expect("it is an access");
        let mut axes = indices.iter().zip(function.view(view).strides);
        let offset = axes.try_fold(0, |sum, (&index, &stride)| {
            Some(sum + self.poly(index).as_constant()? * self.poly(stride).as_constant()?)
        });
        let offset = offset
            .and_then(|offset| usize::try_from(offset).ok())
            .filter(|_| function.view(view).address == table);
        if let Some(position) = offset.filter(|position| *position < bytes.len() / size) {
            return Source::Node(element(self, position));
        }
        if !self.arrays.tables.contains_key(&table) {
            let all: Vec<Id> = (0..bytes.len() / size).map(|position| element(self, position)).collect();
            let state = all.iter().fold(State::DEAD, |state, &id| state.join(*self.tape.state(id)));
            let summary = if state.is_bounded() { Summary::of(state) } else { self.tape.summarise(&all, 0) };
            self.arrays.tables.insert(table, summary);
        }
        Source::Any(Box::new(self.arrays.tables[&table].clone()), None)
    }

    pub(super) fn store(&mut self, op: Op) {
        let (key, Place { view, base, offsets }, data) =
            (self.arrays.key(self.function, op), self.place(op), &self.function[op]);
        let (value, doubtful) = (self.node(data.operands[0]), self.doubtful_indices(op));
        let mut entry = Entry::Cells { view, base, cells: [(offsets, value)].into() };
        if !doubtful.is_empty() {
            let values = vec![self.opaque(State::unbounded(), &doubtful, key.1, data.span, Hazard::Flip)];
            let area = entry.areas().remove(0);
            entry =
                Entry::Area(Area { axes: vec![None; area.axes.len()], is_certain: false, values, ..area });
        }
        self.arrays.last_stores.insert(key, op);
        self.arrays.push(key, entry);
    }

    /// The values that the kernel may leave in a parameter.
    fn written(&mut self, parameter: usize) -> Vec<Id> {
        let (function, mut values) = (self.function, Vec::new());
        let (address, last) =
            (function[function.body].parameters[parameter], function[function.body].ops.last());
        for (_, log) in self.arrays.logs.iter().filter(|(key, _)| key.0 == address) {
            let mut later: Vec<Area> = Vec::new();
            for area in log.iter().rev().flat_map(Entry::areas) {
                if !last.is_some_and(|&last| {
                    later.iter().rev().take(64).any(|other| other.covers(&area, self.facts, last))
                }) {
                    values.extend(&area.values);
                    later.push(area);
                }
            }
        }
        values
    }

    /// What is written to a parameter, once the caller has converted it back from any type that tuning has given it.
    pub fn as_returned(&mut self, parameter: usize) -> Vec<Id> {
        let (function, values) = (self.function, self.written(parameter));
        let Some(&scalar) = function.signature.retyped.get(&parameter) else { return values };
        let converted =
            |id: Id| self.on_floats(Arith::Cast, &[id], scalar, FpModel::CONSISTENT, function.span);
        values.into_iter().map(converted).collect()
    }

    /// Each element of a parameter of one axis and a fixed length.
    pub(super) fn elements(&mut self, parameter: usize) -> Vec<Summary> {
        let (function, values) = (self.function, self.written(parameter));
        let (address, any) = (function[function.body].parameters[parameter], self.tape.summarise(&values, 0));
        let count = function.signature.parameters[parameter].lane_count(&|_| None).unwrap_or(0);
        let mut logs = self.arrays.logs.iter().filter(|(key, _)| key.0 == address);
        let cells = match logs.next().map(|(_, log)| &log[..]) {
            // With every cell there, their order is that of memory.
            Some([.., Entry::Cells { cells, .. }]) if cells.len() == count => {
                cells.values().copied().collect()
            }
            _ => Vec::new(),
        };
        let element = |position: usize| {
            cells.get(position).map_or_else(|| any.clone(), |&id| self.tape.summarise(&[id], 0))
        };
        (0..count).map(element).collect()
    }
}
