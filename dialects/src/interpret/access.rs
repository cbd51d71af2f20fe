//! The ops on memory.

use super::address_space::Owner;
use super::{Interpreter, Step, Stop};
use crate::{Access, Field, MAX_EXTENT, Memory, Op, OpData, Status, Value};

/// The operands that say where each lane of an access by address lies.
struct Places {
    access: Access,
    address: Value,
    indices: Option<Value>,
    mask: Option<Value>,
    field: Field,
}

impl Places {
    fn new(access: Access, indexed: bool, operands: &[Value]) -> Places {
        let indices = indexed.then(|| operands[1]);
        Places {
            access,
            address: operands[0],
            indices,
            mask: operands.get(1 + usize::from(indexed)).copied(),
            field: Field { index: 0, count: 1 },
        }
    }

    fn of_field(access: Access, address: Value, field: Field) -> Places {
        Places { field, ..Places::new(access, false, &[address]) }
    }
}

impl Interpreter<'_> {
    pub(super) fn access(&mut self, op: Op, memory: &Memory, data: &OpData) -> Step {
        let (operands, results) = (&data.operands[..], &data.results[..]);
        let indexed = matches!(memory, Memory::Gather(_) | Memory::Scatter(_));
        match memory {
            Memory::View(_) => {
                self.check_extents(self.function.view(results[0]).extents)?;
                self.set(results[0], self.get(operands[0]));
            }
            Memory::Load => {
                let (address, bytes) = self.element(operands[0], &operands[1..])?;
                self.set(results[0], self.memory.read(address, bytes)?);
            }
            Memory::Store => {
                let (address, bytes) = self.element(operands[1], &operands[2..])?;
                self.memory.write(address, bytes, self.get(operands[0]))?;
            }
            Memory::Alloc => {
                let address = self.memory.allocate(self.get(operands[0]), Owner::Scratch);
                let address = address.ok_or(Stop::Failed(Status::ALLOC))?;
                self.scratch.push(address);
                self.set(results[0], address);
            }
            Memory::Table(bytes) => {
                let add = || self.memory.add(bytes.to_vec(), Owner::Table, false);
                let address = *self.fixed.entry(op).or_insert_with(add);
                self.set(results[0], address);
            }
            Memory::Prefetch => {}
            Memory::Stack(bytes) => {
                let known = self.fixed.get(&op).copied();
                let address = known.or_else(|| self.memory.allocate((*bytes).into(), Owner::Stack));
                let address = address.ok_or_else(|| Stop::Undefined("the stack overflows".into()))?;
                self.fixed.insert(op, address);
                self.set(results[0], address);
            }
            Memory::Read(access) | Memory::Gather(access) => {
                self.read(results[0], &Places::new(*access, indexed, operands))?;
            }
            Memory::Write(access) | Memory::Scatter(access) => {
                self.write(operands[0], &Places::new(*access, indexed, &operands[1..]))?;
            }
            Memory::ReadField(access, field) => {
                // The other fields are touched too.
                for index in (0..field.count).filter(|&index| index != field.index).chain([field.index]) {
                    self.read(
                        results[0],
                        &Places::of_field(*access, operands[0], Field { index, ..*field }),
                    )?;
                }
            }
            Memory::WriteFields(access) => {
                let count = operands.len() as u32 - 1;
                for (index, &value) in (0..count).zip(operands) {
                    self.write(
                        value,
                        &Places::of_field(*access, operands[count as usize], Field { index, count }),
                    )?;
                }
            }
            Memory::Call("malloc") => {
                let address = self.memory.allocate(self.get(operands[0]), Owner::Heap);
                self.set(results[0], address.unwrap_or(0));
            }
            Memory::Call("free") => self.memory.free(self.get(operands[0]))?,
            Memory::Worker(_) | Memory::Support(_) | Memory::Invoke => {
                return Err(String::from("support code cannot be interpreted").into());
            }
            Memory::Call(name) => return Err(format!("`{name}` cannot be interpreted").into()),
        }
        Ok(())
    }

    fn check_extents(&self, extents: &[Value]) -> Step {
        let lengths = || extents.iter().map(|&extent| self.get(extent));
        if lengths().chain([lengths().fold(1, u64::saturating_mul)]).any(|length| length > MAX_EXTENT as u64)
        {
            let lengths: Vec<i64> = lengths().map(|length| length as i64).collect();
            return Err(format!("a view has the extents {lengths:?}").into());
        }
        Ok(())
    }

    /// The address and the size of one element of a view.
    fn element(&self, view: Value, indices: &[Value]) -> Step<(u64, u32)> {
        let parts = self.function.view(view);
        let mut offset = 0u64;
        for (axis, &index) in indices.iter().enumerate() {
            let (index, extent) = (self.get(index), self.get(parts.extents[axis]));
            if index >= extent {
                return Err(
                    format!("index {} is outside axis {axis}, of extent {extent}", index as i64).into()
                );
            }
            offset = offset.wrapping_add(index.wrapping_mul(self.get(parts.strides[axis])));
        }
        let bytes = parts.element.bytes();
        Ok((self.get(view).wrapping_add(offset.wrapping_mul(bytes.into())), bytes))
    }

    fn read(&mut self, result: Value, places: &Places) -> Step {
        let ty = self.function.ty(result);
        for lane in 0..ty.lanes as usize {
            let bits = match self.place(places, lane, ty.scalar.bytes())? {
                Some(address) => self.memory.read(address, ty.scalar.bytes())?,
                None => 0,
            };
            self.set_lane(result, lane, bits);
        }
        Ok(())
    }

    fn write(&mut self, value: Value, places: &Places) -> Step {
        let ty = self.function.ty(value);
        for lane in 0..ty.lanes as usize {
            if let Some(address) = self.place(places, lane, ty.scalar.bytes())? {
                self.memory.write(address, ty.scalar.bytes(), self.lane(value, lane))?;
            }
        }
        Ok(())
    }

    /// The address of a lane, unless it is idle.
    fn place(&self, places: &Places, lane: usize, bytes: u32) -> Step<Option<u64>> {
        if let Some(mask) = places.mask
            && !self.truth(mask, lane)?
        {
            return Ok(None);
        }
        let index = match places.indices {
            Some(indices) => self.function.ty(indices).scalar.to_integer(self.lane(indices, lane)) as u64,
            None => lane as u64 * u64::from(places.field.count) + u64::from(places.field.index),
        };
        let first = self.get(places.address).wrapping_add_signed(places.access.offset.into());
        Ok(Some(first.wrapping_add(index.wrapping_mul(bytes.into()))))
    }
}
