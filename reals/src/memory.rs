//! Memory in which a float holds a real number.

use nc_dialects::{Parameter, Scalar, read_lane};
use rustc_hash::FxHashMap;

use crate::Real;
use crate::evaluate::Datum;
use crate::settle::{Number, Step, Stop};

/// An address is the number of a block, from 1 so that none is null, and below it this many bits of offset.
const OFFSET_BITS: u32 = 40;

struct Block {
    bytes: Vec<u8>,
    /// What has been stored over those bytes, by offset.
    written: FxHashMap<usize, Datum>,
}

#[derive(Default)]
pub(crate) struct Blocks(Vec<Block>);

impl Blocks {
    /// Gives the address of a new block.
    pub fn add(&mut self, bytes: Vec<u8>) -> u64 {
        self.0.push(Block { bytes, written: FxHashMap::default() });
        (self.0.len() as u64) << OFFSET_BITS
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn keep_first(&mut self, count: usize) {
        self.0.truncate(count);
    }

    pub fn read(&mut self, address: u64, scalar: Scalar) -> Step<Datum> {
        let (block, offset) = self.locate(address, scalar)?;
        let original = || Datum::new(scalar, read_lane(&block.bytes[offset..][..scalar.bytes() as usize]));
        Ok(block.written.get(&offset).cloned().unwrap_or_else(original))
    }

    pub fn write(&mut self, address: u64, scalar: Scalar, datum: Datum) -> Step {
        let (block, offset) = self.locate(address, scalar)?;
        block.written.insert(offset, datum);
        Ok(())
    }

    /// What has been written to each lane of the block that holds a parameter.
    pub fn take_written(&mut self, block: usize, parameter: &Parameter) -> Vec<Option<Number>> {
        let Block { bytes, written } = &mut self.0[block];
        let lane = |(offset, scalar)| match written.remove(&offset)? {
            Datum::Float(number) => Some(number),
            Datum::Bits(bits) => Some(Real::from_bits(scalar, bits).into()),
        };
        parameter.lane_places().take_while(|&(offset, _)| offset < bytes.len()).map(lane).collect()
    }

    fn locate(&mut self, address: u64, scalar: Scalar) -> Step<(&mut Block, usize)> {
        let offset = (address & ((1 << OFFSET_BITS) - 1)) as usize;
        let block = self.0.get_mut(((address >> OFFSET_BITS) as usize).wrapping_sub(1));
        let block = block.filter(|block| offset + scalar.bytes() as usize <= block.bytes.len());
        Ok((block.ok_or(Stop::Undefined)?, offset))
    }
}
