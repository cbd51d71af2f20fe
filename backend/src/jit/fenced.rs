//! Memory for one array, in which a stray access faults or leaves a trace.

use std::io;
use std::ops::Range;

use memmap2::MmapMut;

/// The bytes that nothing may touch at each end: a whole number of pages on any system.
const FENCE: usize = 1 << 16;

/// How many bytes next to an array, where there is no fence, are watched for writes.
const MARGIN: usize = 512;
const MARKER: u8 = 0xe7;

/// Where an array lies in its pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Its last byte comes just before an unmapped page.
    PageEnd,
    /// Its first byte comes just after one.
    PageStart,
    /// It is aligned to its element and to nothing larger.
    Misaligned,
}

impl Position {
    pub const ALL: [Position; 3] = [Position::PageEnd, Position::PageStart, Position::Misaligned];
}

pub(super) struct Fenced {
    memory: MmapMut,
    /// The bytes between the fences.
    capacity: usize,
    /// Where the array lies in those.
    array: Range<usize>,
}

impl Fenced {
    pub fn new(bytes: usize) -> io::Result<Fenced> {
        let capacity = (bytes + MARGIN).next_multiple_of(FENCE);
        let mut memory = MmapMut::map_anon(capacity + 2 * FENCE)?;
        let start = memory.as_mut_ptr();
        for offset in [0, FENCE + capacity] {
            // SAFETY: these are whole pages of the mapping, and nothing reads or writes them afterwards.
            if unsafe { libc::mprotect(start.add(offset).cast(), FENCE, libc::PROT_NONE) } != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(Fenced { memory, capacity, array: 0..0 })
    }

    pub fn can_hold(&self, bytes: usize) -> bool {
        bytes + MARGIN <= self.capacity
    }

    /// Copies an array in, and gives its address. `skew` is how far off it is, if misaligned.
    pub fn fill(&mut self, bytes: &[u8], position: Position, skew: usize) -> u64 {
        let start = match position {
            Position::PageEnd => self.capacity - bytes.len(),
            Position::PageStart => 0,
            Position::Misaligned => skew % MARGIN,
        };
        self.array = start..start + bytes.len();
        let margins = self.margins();
        let usable = &mut self.memory[FENCE..];
        margins.into_iter().for_each(|margin| usable[margin].fill(MARKER));
        usable[self.array.clone()].copy_from_slice(bytes);
        usable[start..].as_mut_ptr() as u64
    }

    /// The array, unless something has been written next to it.
    pub fn contents(&self) -> Option<&[u8]> {
        let usable = &self.memory[FENCE..];
        let intact = |margin: Range<usize>| usable[margin.clone()] == [MARKER; MARGIN][..margin.len()];
        self.margins().into_iter().all(intact).then(|| &usable[self.array.clone()])
    }

    fn margins(&self) -> [Range<usize>; 2] {
        let Range { start, end } = self.array;
        [start.saturating_sub(MARGIN)..start, end..self.capacity.min(end + MARGIN)]
    }
}
