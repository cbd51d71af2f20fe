//! Memory for one array, in which a stray access faults or leaves a trace.

use std::io;
use std::ops::Range;

use super::{FENCE, Pages, Process};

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
    pages: Pages,
    /// Where the array lies in them.
    array: Range<usize>,
}

impl Fenced {
    pub fn new(process: &mut (impl Process + ?Sized), bytes: usize) -> io::Result<Fenced> {
        Ok(Fenced { pages: process.map((bytes + MARGIN).next_multiple_of(FENCE))?, array: 0..0 })
    }

    pub fn can_hold(&self, bytes: usize) -> bool {
        bytes + MARGIN <= self.pages.len()
    }

    /// Copies an array in, and gives its address. `skew` is how far off it is, if misaligned.
    pub fn fill(&mut self, bytes: &[u8], position: Position, skew: usize) -> u64 {
        let start = match position {
            Position::PageEnd => self.pages.len() - bytes.len(),
            Position::PageStart => 0,
            Position::Misaligned => skew % MARGIN,
        };
        self.array = start..start + bytes.len();
        let margins = self.margins();
        let usable = &mut self.pages[..];
        margins.into_iter().for_each(|margin| usable[margin].fill(MARKER));
        usable[self.array.clone()].copy_from_slice(bytes);
        self.pages.address + start as u64
    }

    /// The array, unless something has been written next to it.
    pub fn contents(&self) -> Option<&[u8]> {
        let usable = &self.pages[..];
        let intact = |margin: Range<usize>| usable[margin.clone()] == [MARKER; MARGIN][..margin.len()];
        self.margins().into_iter().all(intact).then(|| &usable[self.array.clone()])
    }

    fn margins(&self) -> [Range<usize>; 2] {
        let Range { start, end } = self.array;
        [start.saturating_sub(MARGIN)..start, end..self.pages.len().min(end + MARGIN)]
    }
}
