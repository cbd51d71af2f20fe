//! Loads at computed indices, without a gather where that can be helped. A short array, or the part of a long one
//! that a vector of resampling reaches, is read whole and picked from in registers. Otherwise neighbouring
//! elements are read together for each lane, and transposed.

use nc_dialects::{Access, Arith, Builder, Function, Kind, Memory, Op, Scalar, Space, Type, Value, Vector};

use super::accesses::is_dense;
use super::apart::is_ragged;
use super::lanes::Lanes;
use super::rows::{Member, Row};

/// Each further pick takes a read or two and a blend. With so many lanes for each, they still beat a gather.
const LANES_FOR_EACH_PICK: u32 = 2;

/// A value and a constant whose sum is an index, if it and another such index are both in bounds.
pub fn parted(function: &Function, index: Value) -> (Option<Value>, i64) {
    let is_signed = |source: &&[Value]| {
        function.ty(source[0]).scalar.is_signed() && function.ty(source[0]).scalar.is_integer()
    };
    let source = function.operands_of(index, Arith::Cast).filter(is_signed).map_or(index, |source| source[0]);
    let small = |value: Value| function.integer(value).filter(|constant| constant.unsigned_abs() < 1 << 6);
    match function.operands_of(source, Arith::Add) {
        Some(&[base, added]) if let Some(constant) = small(added) => (Some(base), constant),
        _ => small(source).map_or((Some(source), 0), |constant| (None, constant)),
    }
}

impl Lanes<'_, '_, '_> {
    /// Loads all members, at the first that is needed. The indices of that one have given the address and the distances.
    pub(super) fn load_record(&mut self, record: &Row, load: Op, address: Value, distances: Value) {
        let function = self.body.function;
        let first = record.members.iter().find(|member| member.op == load).expect("it is a member");
        let (view, _) = function.indexed_access(first.op).expect("it is a load");
        let (parts, builder) = (function.view(view), &mut self.rewriter.new);
        let bytes = i64::from(parts.element.bytes());
        let start = builder.arith_with(Arith::Add, address, -bytes * i64::from(first.column));
        let place = Place { record, start, distances, element: parts.element, space: parts.space };
        let indices = |op: Op| function.indexed_access(op).expect("it is a load").1;
        let differs_where = |varies: bool| {
            let mut pairs =
                record.members.iter().flat_map(|member| indices(member.op).iter().zip(indices(load)));
            pairs.any(|(own, first)| own != first && self.body.varies(*own) == varies)
        };
        let (shares_table, shares_indices) = (!differs_where(false), !differs_where(true));
        let vectors = match self.picker(parts.element) {
            Some(picker) if shares_table && self.is_resampled(load) => self.in_window(&place, picker, first),
            Some(picker)
                if (shares_table || shares_indices)
                    && let Some(reach) = self.reach(load) =>
            {
                self.in_table(&place, picker, reach, first, shares_table)
            }
            _ => self.in_memory(&place),
        };
        for (member, vector) in record.members.iter().zip(vectors) {
            self.vectors.insert(function[member.op].results[0], vector);
        }
    }

    fn picker(&self, element: Scalar) -> Option<Picker> {
        let target = self.vectoriser.target;
        let register = element.by(target.lanes(element.bytes()).min(self.strip.lanes));
        let is_native = |&tables: &u32| {
            let operands = [vec![register.of(element.unsigned())], vec![register; tables as usize]].concat();
            target.instructions.cost(&Vector::Pick.into(), &operands, &[], Some(register)).is_some()
        };
        let fits = !element.is_half()
            && register.is_vector()
            && register.lanes.is_power_of_two()
            && self.strip.lanes.is_multiple_of(register.lanes);
        Some(Picker { register, tables: [2, 1].into_iter().filter(|_| fits).find(is_native)? })
    }

    /// Whether a load always runs, and only its last index varies, as a smooth function of the loop's own.
    fn is_resampled(&self, load: Op) -> bool {
        let (body, function) = (self.body, self.body.function);
        let (view, indices) = function.indexed_access(load).expect("it is a load");
        let Some((&last, others)) = indices.split_last() else { return false };
        let (mut pending, mut fuel) = (vec![last], 0..64);
        while let Some(value) = pending.pop().filter(|_| fuel.next().is_some()) {
            match function.producer(value).filter(|_| body.varies(value)).map(|data| (&data.kind, data)) {
                Some((Kind::Arith(Arith::And | Arith::Xor | Arith::Rem), _)) => return false,
                Some((Kind::Arith(_), data)) => pending.extend(&data.operands),
                Some(_) => return false,
                None => {}
            }
        }
        self.condition.is_none()
            && !others.iter().any(|&index| body.varies(index))
            && function.integer(function.view(view).strides[others.len()]) == Some(1)
    }

    /// How many elements lie from a load's address to the last that any index could reach, if all of them may be read
    /// and they could be few.
    fn reach(&mut self, load: Op) -> Option<Value> {
        let (body, function, facts) = (self.body, self.body.function, self.vectoriser.facts);
        let (view, indices) = function.indexed_access(load)?;
        let parts = function.view(view);
        let is_safe = is_dense(facts, parts) && (self.condition.is_none() || indices.len() == 1);
        let mut reach = (is_safe && !is_ragged(facts, body.op)).then(|| self.as_mut().index(1))?;
        for axis in (0..indices.len()).filter(|&axis| body.varies(indices[axis])) {
            let [extent, stride] =
                [parts.extents[axis], parts.strides[axis]].map(|value| self.rewriter.get(value));
            let builder = self.as_mut();
            let last = builder.arith_with(Arith::Sub, extent, 1);
            let along_axis = builder.arith(Arith::Mul, &[last, stride]);
            reach = builder.arith(Arith::Add, &[reach, along_axis]);
        }
        Some(reach)
    }

    fn in_window(&mut self, place: &Place, picker: Picker, first: &Member) -> Vec<Value> {
        let function = self.body.function;
        let (view, _) = function.indexed_access(first.op).expect("it is a load");
        let extent = self.rewriter.get(*function.view(view).extents.last().expect("an index varies"));
        let (active, builder, length) = (self.active(), &mut self.rewriter.new, 2 * picker.register.lanes);
        let unsigned = builder.ty(place.distances).scalar.unsigned();
        let mut misses = builder.boolean(false);
        let mut windows = Vec::new();
        let latest =
            builder.arith_with(Arith::Sub, extent, (length + place.record.width() - 1 - first.column).into());
        for lane in (0..self.strip.lanes).step_by(picker.register.lanes as usize) {
            let distances = builder.slice(place.distances, lane, picker.register.lanes);
            let lowest = builder.extract(distances, 0);
            let lowest = builder.cast(lowest, Scalar::I64);
            let lowest = builder.arith(Arith::Min, &[lowest, latest]);
            let [distances, base] = [distances, lowest].map(|value| builder.cast(value, unsigned));
            let base = builder.splat(base, picker.register.lanes);
            let within = builder.arith(Arith::Sub, &[distances, base]);
            let fits = builder.arith_with(Arith::Lt, within, length.into());
            let mut strays = builder.arith(Arith::Not, &[fits]);
            if let Some(active) = active {
                let active = builder.slice(active, lane, picker.register.lanes);
                strays = builder.arith(Arith::And, &[strays, active]);
            }
            let tests = [
                builder.value(Vector::Any, &[strays], Type::BOOL),
                builder.arith_with(Arith::Lt, lowest, first.column.into()),
            ];
            misses = tests.into_iter().fold(misses, |misses, test| builder.arith(Arith::Or, &[misses, test]));
            windows.push((lowest, within));
        }
        let misses = builder.arith(Arith::Rarely, &[misses]);
        Builder::if_else_in(self, misses, |lanes, misses| {
            if misses {
                return lanes.in_memory(place);
            }
            let builder = lanes.as_mut();
            let column = |member: &Member| {
                let window = |&(lowest, within): &(Value, Value)| {
                    let offset = builder.arith_with(Arith::Mul, lowest, place.element.bytes().into());
                    let address = builder.arith(Arith::Add, &[place.start, offset]);
                    let table = picker.read(builder, place.access(member.column), address, 2, None);
                    picker.pick(builder, &table, within)
                };
                let blocks: Vec<Value> = windows.iter().map(window).collect();
                builder.permute(&blocks, 0..builder.ty(place.distances).lanes)
            };
            place.record.members.iter().map(column).collect()
        })
    }

    /// The members differ either in indices that vary, and then share a table, or in where their tables start.
    fn in_table(
        &mut self,
        place: &Place,
        picker: Picker,
        reach: Value,
        first: &Member,
        shares_table: bool,
    ) -> Vec<Value> {
        let (builder, lanes) = (&mut self.rewriter.new, picker.register.lanes);
        let most = (picker.tables * (lanes / LANES_FOR_EACH_PICK).max(1))
            .min((1 << place.element.bits().min(16)) / lanes);
        let needed = builder.integer(reach).map_or(2, |reach| (reach.max(1) as u64).div_ceil(lanes.into()));
        let registers = needed.min(most.into()).next_power_of_two() as u32;
        let fits = builder.arith_with(Arith::Le, reach, (registers * lanes).into());
        Builder::if_else_in(self, fits, |lanes, fits| {
            if !fits {
                return lanes.in_memory(place);
            }
            let builder = lanes.as_mut();
            let column = |member: &Member| {
                let gap = i64::from(member.column) - i64::from(first.column);
                let column = if shares_table { first.column } else { member.column };
                let table = picker.read(builder, place.access(column), place.start, registers, Some(reach));
                let indices = builder.cast(place.distances, place.element.unsigned());
                let indices = builder.arith_with(Arith::Add, indices, if shares_table { gap } else { 0 });
                let (all, step) = (builder.ty(indices).lanes, picker.register.lanes);
                let block = |lane| {
                    let indices = builder.slice(indices, lane, step);
                    picker.pick(builder, &table, indices)
                };
                let blocks: Vec<Value> = (0..all).step_by(step as usize).map(block).collect();
                builder.permute(&blocks, 0..all)
            };
            place.record.members.iter().map(column).collect()
        })
    }

    /// The vector of each member.
    fn in_memory(&mut self, place: &Place) -> Vec<Value> {
        let (lanes, active, record) = (self.strip.lanes, self.active(), place.record);
        let gathers = record.width() == 1 || !self.has_first_lane();
        let (widest, builder) = (self.widest_block(place.element), &mut self.rewriter.new);
        if gathers {
            let operands: Vec<Value> = [place.start, place.distances].into_iter().chain(active).collect();
            let gather = |member: &Member| {
                builder.value(Memory::Gather(place.access(member.column)), &operands, place.element.by(lanes))
            };
            return record.members.iter().map(gather).collect();
        }
        // Lane 0 is always at work, and the others leave a register fastest through memory.
        let lowest = builder.permute(&[place.distances], vec![0; lanes as usize]);
        let distances =
            active.map_or(place.distances, |active| builder.select(active, place.distances, lowest));
        let ty = builder.ty(distances);
        let buffer = builder.value(Memory::Stack(ty.bytes()), &[], Type::I64);
        let slot = |lane: u32| Access { space: Space::SPILL, offset: (lane * ty.scalar.bytes()) as i32 };
        builder.statement(Memory::Write(slot(0)), &[distances, buffer]);
        let address = |lane| {
            let distance = builder.value(Memory::Read(slot(lane)), &[buffer], ty.scalar);
            let distance = builder.cast(distance, Scalar::I64);
            let offset = builder.arith_with(Arith::Mul, distance, place.element.bytes().into());
            builder.arith(Arith::Add, &[place.start, offset])
        };
        let addresses: Vec<Value> = (0..lanes).map(address).collect();
        let mut vectors = Vec::new();
        for block in record.blocks(widest) {
            let columns = record.read_block(builder, &addresses, place.access(block.start), &block);
            let done = record.members_in(&(0..block.start)).len();
            vectors.extend(&columns[vectors.len() - done..]);
        }
        vectors
    }
}

/// Column 0 of each lane's record lies its distance in elements past `start`.
struct Place<'r> {
    record: &'r Row,
    start: Value,
    distances: Value,
    element: Scalar,
    space: Space,
}

impl Place<'_> {
    fn access(&self, column: u32) -> Access {
        Access { space: self.space, offset: (column * self.element.bytes()) as i32 }
    }
}

/// How a target picks lanes by their indices.
#[derive(Clone, Copy)]
struct Picker {
    register: Type,
    /// The registers that one instruction picks from.
    tables: u32,
}

impl Picker {
    /// Reads so many registers, but no more elements than `length`.
    fn read(
        self,
        builder: &mut Builder,
        access: Access,
        address: Value,
        registers: u32,
        length: Option<Value>,
    ) -> Vec<Value> {
        let lanes = self.register.lanes;
        let register = |number: u32| {
            let access = Access { offset: access.offset + (number * self.register.bytes()) as i32, ..access };
            let left = length.map(|length| builder.arith_with(Arith::Sub, length, (number * lanes).into()));
            let left = left.filter(|&left| builder.integer(left).is_none_or(|left| left < lanes.into()));
            let mask =
                left.map(|left| builder.value(Vector::FirstLanes, &[left], self.register.of(Scalar::Bool)));
            builder.value(
                Memory::Read(access),
                &[address].into_iter().chain(mask).collect::<Vec<_>>(),
                self.register,
            )
        };
        (0..registers).map(register).collect()
    }

    /// The table has a power of two registers.
    fn pick(self, builder: &mut Builder, table: &[Value], indices: Value) -> Value {
        let indices = builder.cast(indices, self.register.scalar.unsigned());
        if table.len() <= self.tables as usize {
            return builder.value(Vector::Pick, &[&[indices], table].concat(), self.register);
        }
        let (lower, upper) = table.split_at(table.len() / 2);
        let [if_clear, if_set] = [lower, upper].map(|half| self.pick(builder, half, indices));
        let bit =
            builder.arith_with(Arith::And, indices, lower.len() as i64 * i64::from(self.register.lanes));
        let is_clear = builder.arith_with(Arith::Eq, bit, 0);
        builder.select(is_clear, if_clear, if_set)
    }
}
