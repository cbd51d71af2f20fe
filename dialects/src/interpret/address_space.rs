//! The interpreter's memory: allocations so far apart that a stray address reaches none of them.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::JUNK;
use crate::call::read_lane;
use crate::{Argument, Mode, Signature};

/// Each allocation starts in the middle of a slot of this many address bits. The null pointer's is empty.
const SLOT_BITS: u32 = 40;

/// How many bytes a kernel may allocate at one time.
const MEMORY_LIMIT: u64 = 1 << 32;

/// How many slots stay empty after they are freed, to catch stale addresses.
const QUARANTINE: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Nobody,
    Argument(String),
    Scratch,
    Table,
    Stack,
    Heap,
}

struct Allocation {
    bytes: Vec<u8>,
    owner: Owner,
    writable: bool,
}

const VACANT: Allocation = Allocation { bytes: Vec::new(), owner: Owner::Nobody, writable: false };

pub(super) struct AddressSpace {
    /// The null pointer's slot, one for each argument, and then the kernel's own.
    slots: Vec<Allocation>,
    freed: VecDeque<usize>,
    allocated: u64,
    /// The first index of the chunk that is running, and of the one that has written each element of an argument.
    chunk: Option<i64>,
    writers: FxHashMap<u64, i64>,
}

fn base(slot: usize) -> u64 {
    (2 * slot as u64 + 1) << (SLOT_BITS - 1)
}

fn slot_of(address: u64) -> usize {
    (address >> SLOT_BITS) as usize
}

impl AddressSpace {
    /// Memory that holds copies of the arguments, and the bits that pass each of them.
    pub fn new(signature: &Signature, arguments: &[Argument]) -> (AddressSpace, Vec<u64>) {
        let (freed, writers) = Default::default();
        let mut space = AddressSpace { slots: vec![VACANT], freed, allocated: 0, chunk: None, writers };
        let mut passed = Vec::new();
        for (parameter, argument) in signature.parameters.iter().zip(arguments) {
            let bytes = if let Argument::Buffer(bytes) = argument { bytes.clone() } else { Vec::new() };
            let address = space.add(bytes, Owner::Argument(parameter.name.clone()), false);
            passed.push(match *argument {
                Argument::Scalar(bits) => bits,
                Argument::Buffer(_) => address,
                Argument::Null => 0,
                Argument::Inside { buffer, offset } => base(buffer + 1) + offset as u64,
            });
        }
        for (parameter, &address) in signature.parameters.iter().zip(&passed) {
            if parameter.mode != Mode::In && parameter.by_value().is_none() {
                space.slots[slot_of(address)].writable = true;
            }
        }
        (space, passed)
    }

    /// The arguments as the kernel has left them.
    pub fn finish(self, arguments: &[Argument]) -> Result<Vec<Argument>, String> {
        if let Some(leaked) = self.slots.iter().find(|slot| slot.owner == Owner::Heap) {
            return Err(format!("{} bytes from `malloc` are never freed", leaked.bytes.len()));
        }
        let after = |(argument, slot): (&Argument, Allocation)| match argument {
            Argument::Buffer(_) => Argument::Buffer(slot.bytes),
            other => other.clone(),
        };
        Ok(arguments.iter().zip(self.slots.into_iter().skip(1)).map(after).collect())
    }

    pub fn add(&mut self, bytes: Vec<u8>, owner: Owner, writable: bool) -> u64 {
        let reused = if self.freed.len() > QUARANTINE { self.freed.pop_front() } else { None };
        let slot = reused.unwrap_or_else(|| {
            self.slots.push(VACANT);
            self.slots.len() - 1
        });
        self.slots[slot] = Allocation { bytes, owner, writable };
        base(slot)
    }

    /// The address of this many bytes of junk, if there is room.
    pub fn allocate(&mut self, size: u64, owner: Owner) -> Option<u64> {
        if size > MEMORY_LIMIT - self.allocated || self.slots.len() >= slot_of(i64::MAX as u64) {
            return None;
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size as usize).ok()?;
        bytes.resize(size as usize, JUNK);
        self.allocated += size;
        Some(self.add(bytes, owner, true))
    }

    /// Undoes [`AddressSpace::allocate`].
    pub fn release(&mut self, address: u64) {
        let released = std::mem::replace(&mut self.slots[slot_of(address)], VACANT);
        self.allocated -= released.bytes.len() as u64;
        self.freed.push_back(slot_of(address));
    }

    /// C's `free`.
    pub fn free(&mut self, address: u64) -> Result<(), String> {
        let slot = slot_of(address);
        if address == base(slot) && self.slots.get(slot).is_some_and(|slot| slot.owner == Owner::Heap) {
            self.release(address);
        } else if address != 0 {
            return Err(format!("`free` is given {}", self.describe(address)));
        }
        Ok(())
    }

    /// From here on, it is a fault to write what another chunk has, even the same value.
    pub fn start_chunk(&mut self, first: i64) {
        self.chunk = Some(first);
    }

    pub fn join_threads(&mut self) {
        self.chunk = None;
        self.writers.clear();
    }

    pub fn read(&self, address: u64, bytes: u32) -> Result<u64, String> {
        let (slot, range) = self.locate(address, bytes, "read")?;
        Ok(read_lane(&self.slots[slot].bytes[range]))
    }

    pub fn write(&mut self, address: u64, bytes: u32, bits: u64) -> Result<(), String> {
        let (slot, range) = self.locate(address, bytes, "write")?;
        if !self.slots[slot].writable {
            return Err(format!("a write to {}, which is read-only", self.describe(address)));
        }
        if let (Some(chunk), Owner::Argument(_)) = (self.chunk, &self.slots[slot].owner)
            && self.writers.insert(address, chunk).is_some_and(|other| other != chunk)
        {
            return Err(format!("two threads may write {}", self.describe(address)));
        }
        self.slots[slot].bytes[range].copy_from_slice(&bits.to_le_bytes()[..bytes as usize]);
        Ok(())
    }

    fn locate(&self, address: u64, bytes: u32, action: &str) -> Result<(usize, Range<usize>), String> {
        let slot = slot_of(address);
        let start = address.wrapping_sub(base(slot)) as usize;
        let end = start.saturating_add(bytes as usize);
        if self.slots.get(slot).is_some_and(|slot| end <= slot.bytes.len()) {
            Ok((slot, start..end))
        } else {
            Err(format!("a {bytes}-byte {action} is out of bounds, at {}", self.describe(address)))
        }
    }

    fn describe(&self, address: u64) -> String {
        let slot = slot_of(address);
        let owner = match self.slots.get(slot).map_or(&Owner::Nobody, |slot| &slot.owner) {
            Owner::Nobody => return format!("the address {address:#x}, where nothing is allocated"),
            Owner::Argument(name) => &format!("`{name}`"),
            Owner::Scratch => "scratch",
            Owner::Table => "a table",
            Owner::Stack => "stack space",
            Owner::Heap => "memory from `malloc`",
        };
        let offset = address.wrapping_sub(base(slot)) as i64;
        format!("byte {offset} of {owner} ({} bytes)", self.slots[slot].bytes.len())
    }
}
