//! Moves elements between row-major order and the strides that a kernel asks for.

use crate::{Error, Result};

/// Where an array's elements lie in its argument.
#[derive(Debug)]
pub struct Placement {
    pub shape: Vec<usize>,
    /// In elements. None means contiguous and row-major.
    pub strides: Vec<usize>,
    pub element_bytes: usize,
}

impl Placement {
    /// Puts row-major elements in their places in `buffer`.
    pub fn scatter(&self, name: &str, elements: &[u8], buffer: &mut [u8]) -> Result<()> {
        let places = || self.offsets().zip(elements.chunks(self.element_bytes));
        places().for_each(|(offset, element)| buffer[offset..][..element.len()].copy_from_slice(element));
        if places().all(|(offset, element)| buffer[offset..].starts_with(element)) {
            return Ok(());
        }
        let strides = &self.strides;
        Err(Error::input(format!("the strides {strides:?} put different elements of `{name}` in one place")))
    }

    /// The elements of an argument, in row-major order.
    pub fn gather(&self, buffer: Vec<u8>) -> Vec<u8> {
        if self.strides.is_empty() {
            return buffer;
        }
        self.offsets().flat_map(|offset| &buffer[offset..][..self.element_bytes]).copied().collect()
    }

    /// The byte offset of each element, in row-major order.
    fn offsets(&self) -> impl Iterator<Item = usize> {
        (0..self.shape.iter().product()).map(|mut position: usize| {
            let along = self.shape.iter().zip(&self.strides).rev().map(|(extent, stride)| {
                let index = position % extent;
                position /= extent;
                index * stride
            });
            along.sum::<usize>() * self.element_bytes
        })
    }
}
