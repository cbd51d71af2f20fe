//! Loads, stores and scratch, and the watch that keeps lazy arrays behaving as values.

use std::sync::Arc;

use nc_dialects::{Arith, Memory, Region, RegionRole, Scalar, Space, Status, Type, Value, View};
use rustc_hash::FxHashMap;

use super::arrays::SMALL;
use super::lessons::{Lesson, Site};
use super::value::{Data, DataType, Node, Numeric, Parts, Table, Window};
use super::{Lowered, Lowering};

/// An array that stands for memory as it was at some time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reader {
    pub site: Site,
    time: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    View(Value),
    Held(Reader),
}

struct OpenLoop {
    start: u32,
    axes: usize,
    /// The reads in the loop of arrays from before it. A write later in the loop would spoil the next round.
    reads: Vec<(Reader, Space)>,
}

#[derive(Default)]
pub struct Accesses {
    clock: u32,
    spaces: u32,
    last_write: FxHashMap<Space, u32>,
    loops: Vec<OpenLoop>,
    /// While an assignment computes an element: each target, and the indices that it is about to store at.
    writing: Vec<(Window, Vec<Value>)>,
    /// What has been read since the last store, loop or end of a region.
    recent: FxHashMap<(Source, Vec<Value>), Parts>,
    /// The view of each table, by address, element and extents.
    tables: FxHashMap<(Value, Scalar, Vec<Value>), Value>,
}

impl Accesses {
    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    pub fn forget(&mut self) {
        if !self.recent.is_empty() {
            self.recent = FxHashMap::default();
        }
    }

    pub fn new_space(&mut self) -> Space {
        self.spaces += 1;
        Space(self.spaces)
    }

    fn written_since(&self, space: Space, time: u32) -> bool {
        self.last_write.get(&space).is_some_and(|&write| write > time)
    }

    fn note_read(&mut self, reader: Reader, space: Space) {
        if let Some(open) = self.loops.last_mut().filter(|open| open.start > reader.time) {
            open.reads.push((reader, space));
        }
    }
}

/// How a type is held in memory.
pub fn stored(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::U8 } else { scalar }
}

impl Lowering<'_> {
    pub(super) fn element_bytes(&self, element: Numeric) -> i64 {
        i64::from(self.scalar(element).bytes()) * element.part_count() as i64
    }

    /// The operands of a row-major `View`.
    pub(super) fn layout(&mut self, address: Value, shape: &[Value], complex: bool) -> Vec<Value> {
        let mut extents = shape.to_vec();
        extents.extend(complex.then(|| self.builder.index(2)));
        let strides: Vec<Value> = (1..=extents.len()).map(|axis| self.product(&extents[axis..])).collect();
        [vec![address], extents, strides].concat()
    }

    /// The array at an address. Its shape has passed `checked_bytes`.
    pub(super) fn array_at(&mut self, address: Value, ty: &DataType, space: Space) -> Data {
        self.strided_array_at(address, ty, &[], space)
    }

    /// With these strides in elements, or with none row-major.
    pub(super) fn strided_array_at(
        &mut self,
        address: Value,
        ty: &DataType,
        strides: &[Value],
        space: Space,
    ) -> Data {
        let mut operands = self.layout(address, &ty.shape, ty.element.complex);
        let first_stride = operands.len().div_ceil(2);
        for (operand, &stride) in operands[first_stride..].iter_mut().zip(strides) {
            *operand = self.builder.arith_with(Arith::Mul, stride, ty.element.part_count() as i64);
        }
        let view = View { element: stored(self.scalar(ty.element)), space };
        let view = self.builder.value(Memory::View(view), &operands, Type::I64);
        let window = Window {
            view,
            axes: self.whole_axes(ty.shape.len()),
            complex: ty.element.complex,
            packing: None,
            range: None,
        };
        Data::new(ty.element, ty.shape.clone(), Node::Memory(window))
    }

    pub(super) fn allocate(&mut self, ty: &DataType) -> Lowered<Data> {
        let bytes = self.checked_bytes(ty, Status::ALLOC)?;
        let address = self.builder.value(Memory::Alloc, &[bytes], Type::I64);
        let space = self.walk.memory.new_space();
        Ok(self.array_at(address, ty, space))
    }

    /// The array, computed into new scratch.
    pub(super) fn copy(&mut self, array: &Data) -> Lowered<Data> {
        let scratch = self.allocate(&array.ty())?;
        self.store_all(&scratch, array);
        Ok(scratch)
    }

    pub(super) fn reader(&mut self) -> Reader {
        Reader { site: self.site(), time: self.walk.memory.tick() }
    }

    pub(super) fn loop_depth(&self) -> usize {
        self.walk.memory.loops.iter().map(|open| open.axes).sum()
    }

    /// Opens a region that is run over and over, along this many axes.
    pub(super) fn open_loop(&mut self, axes: usize, parameters: &[Type]) -> Vec<Value> {
        let memory = &mut self.walk.memory;
        memory.forget();
        let start = memory.tick();
        memory.loops.push(OpenLoop { start, axes, reads: Vec::new() });
        self.open(RegionRole::Loop, parameters)
    }

    pub(super) fn close_loop(&mut self, yields: &[Value]) -> Region {
        self.end_loop_watch();
        self.close(yields)
    }

    fn end_loop_watch(&mut self) {
        let memory = &mut self.walk.memory;
        for (reader, space) in memory.loops.pop().expect("a loop is open").reads {
            if memory.written_since(space, reader.time) {
                self.lessons.learn(Lesson::Store, reader.site);
            }
            memory.note_read(reader, space);
        }
    }

    /// Closes a loop's region and opens another that is part of the same loop.
    pub(super) fn next_loop_region(&mut self, yields: &[Value], parameters: &[Type]) -> (Region, Vec<Value>) {
        (self.close(yields), self.open(RegionRole::Loop, parameters))
    }

    /// The element of a held array that was just computed, or else what `compute` gives.
    pub(super) fn recall(
        &mut self,
        held: Reader,
        indices: &[Value],
        compute: impl FnOnce(&mut Self) -> Parts,
    ) -> Parts {
        self.remember(Source::Held(held), indices, compute)
    }

    fn remember(
        &mut self,
        source: Source,
        indices: &[Value],
        compute: impl FnOnce(&mut Self) -> Parts,
    ) -> Parts {
        let key = (source, indices.to_vec());
        self.walk.memory.recent.get(&key).copied().unwrap_or_else(|| {
            let parts = compute(self);
            self.walk.memory.recent.insert(key, parts);
            parts
        })
    }

    /// Loads from a view. If the memory is no longer as `reader` saw it, the next walk copies that array.
    pub(super) fn load(&mut self, view: Value, indices: &[Value], reader: Option<Reader>) -> Value {
        if let Some(reader) = reader {
            let space = self.builder.view(view).space;
            if self.walk.memory.written_since(space, reader.time) || self.is_overwritten(view, indices) {
                self.lessons.learn(Lesson::Store, reader.site);
            }
            self.walk.memory.note_read(reader, space);
        }
        self.remember(Source::View(view), indices, |this| this.builder.load(view, indices).into()).re
    }

    /// Whether the assignment in progress may have stored to this element already. It goes upwards in
    /// row-major order, so the element that it is at and those ahead of it are safe.
    fn is_overwritten(&self, view: Value, indices: &[Value]) -> bool {
        let mut targets = self.walk.memory.writing.iter();
        targets.any(|(target, storing)| self.has_overwritten(target, storing, view, indices))
    }

    fn has_overwritten(&self, target: &Window, storing: &[Value], view: Value, indices: &[Value]) -> bool {
        if target.view != view {
            let (written, read) = (self.builder.view(target.view), self.builder.view(view));
            return written.space == read.space && !written.is_beside(&read);
        } else if storing
            .last()
            .zip(indices.last())
            .is_some_and(|(&at, &lane)| self.is_other_lane(target, at, lane))
        {
            return false;
        }
        let distances = |moving: bool| {
            let axes = target.moving_axes().zip(indices.iter().zip(storing));
            let chosen = axes.filter(move |&(moves, _)| moves == moving);
            chosen.map(|(_, (&loaded, &stored))| self.difference(loaded, stored))
        };
        let elsewhere = distances(false).any(|distance| distance.is_some_and(|distance| distance != 0));
        let first_apart = distances(true).find(|&distance| distance != Some(0));
        !elsewhere && first_apart.is_some_and(|distance| distance.is_none_or(|distance| distance < 0))
    }

    /// The indices of each part of a number.
    fn part_indices(&mut self, indices: Vec<Value>, complex: bool) -> Vec<Vec<Value>> {
        if complex {
            (0..2).map(|part| [&indices[..], &[self.builder.index(part)]].concat()).collect()
        } else {
            vec![indices]
        }
    }

    /// As `part_indices`, for the view of a window.
    fn view_indices(&mut self, window: &Window, indices: Vec<Value>) -> Vec<Vec<Value>> {
        let parts = self.part_indices(indices, window.complex);
        parts.into_iter().map(|indices| self.packed_indices(window, indices)).collect()
    }

    fn load_parts(
        &mut self,
        view: Value,
        parts: &[Vec<Value>],
        scalar: Scalar,
        reader: Option<Reader>,
    ) -> Parts {
        let loaded: Vec<Value> = parts.iter().map(|indices| self.load(view, indices, reader)).collect();
        Parts::of(&loaded).map(|part| {
            if scalar == Scalar::Bool { self.builder.arith_with(Arith::Ne, part, 0) } else { part }
        })
    }

    pub(super) fn load_element(
        &mut self,
        window: &Window,
        element: Numeric,
        indices: &[Value],
        reader: Option<Reader>,
    ) -> Parts {
        let source = self.source_indices(&window.axes, indices);
        let parts = self.view_indices(window, source);
        let loaded = self.load_parts(window.view, &parts, self.scalar(element), reader);
        self.watch_load(window.view, indices, loaded);
        window.range.into_iter().for_each(|range| range.state(&mut self.builder, loaded));
        loaded
    }

    pub(super) fn load_from_table(&mut self, table: &Table, shape: &[Value], indices: &[Value]) -> Parts {
        let view = *table.view.get_or_init(|| self.table_view(table, shape));
        let parts = self.part_indices(indices.to_vec(), table.complex);
        self.load_parts(view, &parts, table.scalar, None)
    }

    fn table_view(&mut self, table: &Table, shape: &[Value]) -> Value {
        let element = stored(table.scalar);
        let bytes_of = |bits: &u64| bits.to_le_bytes().into_iter().take(element.bytes() as usize);
        let bytes: Arc<[u8]> = table.lanes.bits.iter().flat_map(bytes_of).collect();
        self.spend(table.lanes.bits.len() / 64).ok();
        let traced =
            if table.lanes.has_origins() { table.lanes.iter(table.scalar).collect() } else { Vec::new() };
        let address = self.builder.traced_table(bytes, &traced);
        let operands = self.layout(address, shape, table.complex);
        let view = View { element, space: self.walk.memory.new_space() };
        let known = self.walk.memory.tables.entry((address, element, operands.clone()));
        *known.or_insert_with(|| self.builder.value_in_body(Memory::View(view), &operands, Type::I64))
    }

    /// Stores a scalar, or an array of the same shape, to every element of `target`, which is in memory.
    pub(super) fn store_all(&mut self, target: &Data, source: &Data) {
        match self.split_for_store(target, source) {
            Some(pieces) => pieces.iter().for_each(|(target, source)| self.store_all(target, source)),
            None if self.is_stored_by_loop(source) => self.store_together(&[(target, source)]),
            None => {
                for indices in self.all_indices(&source.shape) {
                    self.store_at(&[(target, source)], &indices);
                }
                self.note_write(target);
            }
        }
    }

    /// Whether one loop suits `source`, and not a store for each element or a loop for each part.
    pub(super) fn is_stored_by_loop(&self, source: &Data) -> bool {
        match *source.node {
            Node::Elements(..) | Node::Concat(..) | Node::Interleave(_) => false,
            Node::Constant(_) => !self.at_most(&source.shape, SMALL),
            _ => true,
        }
    }

    /// Stores each source to its target in one loop. All have one shape.
    pub(super) fn store_together(&mut self, pairs: &[(&Data, &Data)]) {
        let Some(&(target, source)) = pairs.first() else { return };
        let shaped = if self.fixed(&source.shape).is_some() && !source.is_scalar() { source } else { target };
        self.for_each(&shaped.shape, &[], &mut |this, indices, _| {
            this.store_at(pairs, indices);
            Vec::new()
        });
        pairs.iter().for_each(|(target, _)| self.note_write(target));
    }

    /// Computes one element of each source, and then stores them.
    fn store_at(&mut self, pairs: &[(&Data, &Data)], indices: &[Value]) {
        let mut places = Vec::new();
        for (target, _) in pairs {
            let window = window(target);
            let storing = self.source_indices(&window.axes, indices);
            let first = self.packed_indices(window, storing.clone());
            self.walk.memory.writing.push((window.clone(), first));
            places.push((window, storing));
        }
        let elements: Vec<Parts> =
            pairs.iter().map(|(_, source)| self.element(source, indices, None)).collect();
        self.walk.memory.writing.clear();
        for (((target, _), parts), (window, storing)) in pairs.iter().zip(elements).zip(places) {
            let parts = self.as_element(parts, target.element);
            for (part, indices) in parts.values().zip(self.view_indices(window, storing)) {
                let part = self.builder.cast(part, self.builder.view(window.view).element);
                self.builder.store(part, window.view, &indices);
            }
        }
        self.walk.memory.forget();
    }

    fn note_write(&mut self, target: &Data) {
        let time = self.walk.memory.tick();
        self.walk.memory.last_write.insert(self.builder.view(window(target).view).space, time);
    }
}

fn window(target: &Data) -> &Window {
    let Node::Memory(window) = &*target.node else { unreachable!("only memory is assigned to") };
    window
}
