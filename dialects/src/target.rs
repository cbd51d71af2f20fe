//! What the passes may know about a processor. The back end fills it in from its instruction tables.

use std::fmt::Debug;
use std::sync::Arc;

use crate::{Access, Field, Kind, Memory, Space, Type};

/// The bytes in a line of the cache.
const CACHE_LINE: u32 = 64;

#[derive(Clone, Debug)]
pub struct Target {
    /// As `--target` spells it.
    pub name: &'static str,
    /// The size of the widest vector register.
    pub vector_bytes: u32,
    pub vector_registers: u32,
    pub general_registers: u32,
    /// Masks have registers of their own, a bit for each lane. Otherwise they are integer vectors.
    pub mask_registers: bool,
    /// An address may add a register times 1, 2, 4 or 8, and a constant, at no cost.
    pub scaled_addresses: bool,
    /// A vector op overwrites an operand, which has to be copied first if it is needed again.
    pub overwrites_operands: bool,
    /// The extensions that the code may use, for people to read.
    pub instruction_sets: Vec<&'static str>,
    pub instructions: Arc<dyn Instructions>,
    pub chip: Chip,
}

/// The data caches, in bytes, and the cores. Only speed may rest on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip {
    /// Of each core.
    pub first_cache: u64,
    /// Of each core.
    pub second_cache: u64,
    /// Shared between cores. On a chip that has none, this is the second.
    pub third_cache: u64,
    pub cores: u32,
    /// The least work that repays handing it to another core.
    pub chunk_cycles: u32,
}

impl Chip {
    /// For a named target, from the sizes of its first two caches in KiB.
    pub const fn usual(first: u64, second: u64) -> Chip {
        Chip {
            first_cache: first << 10,
            second_cache: second << 10,
            third_cache: 8 << 20,
            cores: 4,
            chunk_cycles: 1 << 14,
        }
    }
}

/// The time that an op takes, in cycles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// From one to the next, when many independent ones are in flight.
    pub throughput: f32,
    /// From operands to result.
    pub latency: f32,
}

/// The ops that a target can select.
pub trait Instructions: Debug + Send + Sync {
    /// The cost of an op on scalars or single registers, or `None` if it has to be expanded first.
    ///
    /// Vectors here have a power of two lanes and fit one register. Masks may be given as vectors of
    /// `bool` on every target. `constants` has the bits of each operand that is the same constant in all
    /// lanes; it may be shorter than `operands`. A shift by a `Splat` can be selected wherever one by a
    /// constant can.
    fn cost(
        &self,
        kind: &Kind,
        operands: &[Type],
        constants: &[Option<u64>],
        result: Option<Type>,
    ) -> Option<Cost>;
}

impl Access {
    /// For asking what an access costs, which does not depend on where it goes.
    pub const ANYWHERE: Access = Access { space: Space::SHARED, offset: 0 };
}

impl Target {
    /// How many lanes of this many bytes fill a register.
    pub fn lanes(&self, lane_bytes: u32) -> u32 {
        self.vector_bytes / lane_bytes
    }

    /// The cycles to read `count` fields of some records into registers of this type, if one access does that.
    pub fn cost_of_reading_fields(&self, count: u32, register: Type) -> Option<f32> {
        let kind = Memory::ReadField(Access::ANYWHERE, Field { index: 0, count }).into();
        Some(self.instructions.cost(&kind, &[Type::I64], &[], Some(register))?.throughput)
    }

    /// The same for writing them.
    pub fn cost_of_writing_fields(&self, count: u32, register: Type) -> Option<f32> {
        let operands: Vec<Type> = std::iter::repeat_n(register, count as usize).chain([Type::I64]).collect();
        Some(
            self.instructions
                .cost(&Memory::WriteFields(Access::ANYWHERE).into(), &operands, &[], None)?
                .throughput,
        )
    }

    /// How many times as long a vector takes to read from just anywhere as from an aligned address. A
    /// register that straddles two lines of the cache is read twice.
    pub fn slowdown_of_misaligned_reads(&self, vector: Type) -> f32 {
        1.0 + (vector.bytes().min(self.vector_bytes) - vector.scalar.bytes()) as f32 / CACHE_LINE as f32
    }

    /// The cycles to read one register, and to write one.
    pub fn costs_of_plain_accesses(&self, register: Type) -> Option<[f32; 2]> {
        let read = self.instructions.cost(
            &Memory::Read(Access::ANYWHERE).into(),
            &[Type::I64],
            &[],
            Some(register),
        )?;
        let write = self.instructions.cost(
            &Memory::Write(Access::ANYWHERE).into(),
            &[register, Type::I64],
            &[],
            None,
        )?;
        Some([read.throughput, write.throughput])
    }
}
