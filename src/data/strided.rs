//! Moves elements between row-major order and the strides that a kernel or a file has.

use crate::{Error, Result};

/// A block of so many elements stays in the first cache, whichever way it is walked.
const BLOCK: usize = 1024;

/// Where an array's elements lie in its buffer.
#[derive(Clone, Debug)]
pub struct Placement {
    pub shape: Vec<usize>,
    /// In elements. None means contiguous and row-major.
    pub strides: Vec<usize>,
    pub element_bytes: usize,
}

impl Placement {
    pub fn column_major(shape: &[usize], element_bytes: usize) -> Placement {
        Placement { shape: shape.to_vec(), strides: products(shape.iter()), element_bytes }
    }

    /// Puts row-major elements in their places in `buffer`.
    pub fn scatter(&self, name: &str, elements: &[u8], buffer: &mut [u8]) -> Result<()> {
        if elements.is_empty() {
            return Ok(());
        }
        let (size, mut agrees) = (self.element_bytes, true);
        self.each(|dense, placed| buffer[placed..][..size].copy_from_slice(&elements[dense..][..size]));
        self.each(|dense, placed| agrees &= buffer[placed..][..size] == elements[dense..][..size]);
        let strides = &self.strides;
        agrees.then_some(()).ok_or_else(|| {
            Error::input(format!("the strides {strides:?} put different elements of `{name}` in one place"))
        })
    }

    /// The elements of a buffer, in row-major order.
    pub fn gather(&self, buffer: Vec<u8>) -> Vec<u8> {
        if self.strides.is_empty() {
            return buffer;
        }
        let size = self.element_bytes;
        let total = self.shape.iter().product::<usize>() * size;
        let mut elements = super::room_for(total).unwrap_or_default();
        elements.resize(total, 0);
        self.each(|dense, placed| elements[dense..][..size].copy_from_slice(&buffer[placed..][..size]));
        elements
    }

    /// Visits the byte offsets of each element in row-major order and in the buffer.
    fn each(&self, mut visit: impl FnMut(usize, usize)) {
        if self.shape.contains(&0) {
            return;
        }
        let dense = products(self.shape.iter().rev()).into_iter().rev();
        let axis = |((&extent, dense), placed): ((&usize, usize), &usize)| Axis {
            extent,
            steps: [dense, *placed].map(|stride| stride * self.element_bytes),
        };
        let mut axes: Vec<Axis> = self.shape.iter().zip(dense).zip(&self.strides).map(axis).collect();
        in_blocks(&mut axes, [0, 0], &mut visit);
    }
}

#[derive(Clone, Copy)]
struct Axis {
    extent: usize,
    steps: [usize; 2],
}

impl Axis {
    fn past(self, offsets: [usize; 2], count: usize) -> [usize; 2] {
        [0, 1].map(|side| offsets[side] + count * self.steps[side])
    }
}

/// The product of those before each.
fn products<'e>(extents: impl Iterator<Item = &'e usize>) -> Vec<usize> {
    let step = |product: &mut usize, &extent| Some(std::mem::replace(product, product.wrapping_mul(extent)));
    extents.scan(1, step).collect()
}

/// Halves the longest axis until what is left is a block.
fn in_blocks(axes: &mut [Axis], offsets: [usize; 2], visit: &mut impl FnMut(usize, usize)) {
    if axes.iter().map(|axis| axis.extent).product::<usize>() <= BLOCK {
        return in_order(axes, offsets, visit);
    }
    let longest = (0..axes.len()).max_by_key(|&at| axes[at].extent).expect("there are many elements");
    let whole = axes[longest];
    for part in [0..whole.extent / 2, whole.extent / 2..whole.extent] {
        axes[longest].extent = part.len();
        in_blocks(axes, whole.past(offsets, part.start), visit);
    }
    axes[longest] = whole;
}

fn in_order(axes: &[Axis], offsets: [usize; 2], visit: &mut impl FnMut(usize, usize)) {
    match axes {
        [] => visit(offsets[0], offsets[1]),
        [last] => (0..last.extent).map(|at| last.past(offsets, at)).for_each(|[a, b]| visit(a, b)),
        [first, rest @ ..] => (0..first.extent).for_each(|at| in_order(rest, first.past(offsets, at), visit)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_of_many_blocks_goes_to_column_major_order_and_back() {
        let placement = Placement::column_major(&[37, 5, 61], 2);
        let elements: Vec<u8> = (0..37 * 5 * 61u16).flat_map(u16::to_le_bytes).collect();
        let mut buffer = vec![0; elements.len()];
        placement.scatter("a", &elements, &mut buffer).unwrap();
        for (at, element) in buffer.chunks(2).enumerate() {
            let (i, j, k) = (at % 37, at / 37 % 5, at / (37 * 5));
            assert_eq!(element, (((i * 5 + j) * 61 + k) as u16).to_le_bytes());
        }
        assert_eq!(placement.gather(buffer), elements);
    }
}
