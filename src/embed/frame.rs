//! The arguments of a call on arrays that stay where they are.

use nc_dialects::{Extent, ParameterType};
use smallvec::SmallVec;

use super::Kernel;
use crate::call::Sizes;
use crate::{Result, describe};

type List<T> = SmallVec<[T; 16]>;

/// Set the scalars and any sizes, [solve](Frame::solve) for the other sizes, [fit](Frame::fit) the arrays, and set their addresses.
pub struct Frame<'k> {
    kernel: &'k Kernel,
    words: List<u64>,
    is_set: List<bool>,
}

impl<'k> Frame<'k> {
    pub fn new(kernel: &'k Kernel) -> Frame<'k> {
        let count = kernel.sizes.len();
        Frame { kernel, words: List::from_elem(0, count), is_set: List::from_elem(false, count) }
    }

    /// The bits of a value, or an address.
    pub fn set(&mut self, position: usize, word: u64) {
        (self.words[position], self.is_set[position]) = (word, true);
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    fn size(&self, position: usize) -> Option<i64> {
        self.is_set[position].then_some(self.words[position] as i64)
    }

    fn evaluate(&self, extent: &Extent) -> Option<i64> {
        extent.evaluate(&|position| self.size(position))
    }

    /// Whether an extent has this value, once it has been given it if it is a size that was open.
    fn equate(&mut self, extent: &Extent, value: i64) -> bool {
        match *extent {
            Extent::Size(position) if !self.is_set[position] => self.set(position, value as u64),
            _ => return self.evaluate(extent) == Some(value),
        }
        true
    }

    /// Finds the sizes from the shapes of the arrays that are given, or says how they disagree. With `may_be_flat`, one
    /// axis may stand for several.
    pub fn solve<'s>(
        &mut self,
        shape: impl Fn(usize) -> Option<&'s [usize]>,
        may_be_flat: bool,
    ) -> Result<()> {
        let (parameters, given) = (&self.kernel.signature.parameters, self.is_set.clone());
        let mut agrees = |(position, extents): (usize, &[Extent])| {
            shape(position).is_none_or(|shape| {
                shape.len() == extents.len()
                    && extents.iter().zip(shape).all(|(extent, &length)| self.equate(extent, length as i64))
            })
        };
        let is_plain = parameters.iter().map(describe::shape).enumerate().all(&mut agrees);
        let is_known = |position: usize| self.size(position).is_some_and(|size| size >= 0);
        if is_plain
            && parameters
                .iter()
                .enumerate()
                .all(|(position, parameter)| parameter.ty != ParameterType::Size || is_known(position))
        {
            return Ok(());
        }
        self.is_set = given;
        let mut sizes = self.sizes()?;
        (0..parameters.len()).try_for_each(|position| {
            shape(position).map_or(Ok(()), |shape| sizes.observe_shape(position, shape, may_be_flat))
        })?;
        sizes.infer()?;
        self.take(&sizes);
        Ok(())
    }

    /// Whether an array with this shape and these strides, in bytes, lies as a parameter has to. If so, strides that were open follow it.
    pub fn fit(&mut self, position: usize, shape: &[usize], strides: &[isize]) -> bool {
        let parameter = &self.kernel.signature.parameters[position];
        let ParameterType::Data { element, .. } = &parameter.ty else { return false };
        let bytes = element.bytes() as isize;
        if shape.contains(&0) {
            return true;
        } else if parameter.layout.strides.is_empty() {
            let step = |expected: isize, (&length, &stride): (&usize, &isize)| {
                (length == 1 || stride == expected).then(|| expected * length as isize)
            };
            return shape.iter().zip(strides).rev().try_fold(bytes, step).is_some();
        }
        let before = self.is_set.clone();
        let mut axes = parameter
            .layout
            .strides
            .iter()
            .zip(shape.iter().zip(strides))
            .filter(|(_, (length, _))| **length > 1);
        let is_unsigned = |stride: &Extent| matches!(*stride, Extent::Size(at) if self.kernel.signature.parameters[at].ty == ParameterType::Size);
        let may_fit = axes
            .clone()
            .all(|(stride, (_, &actual))| actual % bytes == 0 && (actual >= 0 || !is_unsigned(stride)));
        let fits = may_fit && axes.all(|(stride, (_, &actual))| self.equate(stride, (actual / bytes) as i64));
        if !fits {
            self.is_set = before;
        }
        fits
    }

    /// Gives the strides that are still open their least values, and demands that no other size is.
    pub fn complete(&mut self) -> Result<()> {
        if self.kernel.sizes.iter().zip(&self.is_set).any(|(&is_size, &is_set)| is_size && !is_set) {
            let mut sizes = self.sizes()?;
            sizes.solve()?;
            self.take(&sizes);
        }
        Ok(())
    }

    /// Of a complete frame.
    pub fn shape(&self, position: usize) -> Result<SmallVec<[usize; 4]>> {
        let extents = describe::shape(&self.kernel.signature.parameters[position]).iter();
        let shape: Option<_> = extents.map(|extent| usize::try_from(self.evaluate(extent)?).ok()).collect();
        shape.map_or_else(|| Ok(self.sizes()?.shape(position)?.into()), Ok)
    }

    /// In elements. There are none for an array that is contiguous and row-major, and none is negative.
    pub fn strides(&self, position: usize) -> Result<Vec<usize>> {
        if self.kernel.signature.parameters[position].layout.strides.is_empty() {
            Ok(Vec::new())
        } else {
            self.sizes()?.strides(position)
        }
    }

    /// How many elements lie from the first of an array to its last.
    pub(super) fn span(&self, position: usize) -> Option<usize> {
        self.kernel.signature.parameters[position].element_count(&|size| self.size(size))
    }

    fn sizes(&self) -> Result<Sizes<'k>> {
        let mut sizes = Sizes::new(&self.kernel.signature);
        for position in (0..self.words.len()).filter(|&position| self.kernel.sizes[position]) {
            self.size(position).map_or(Ok(()), |size| sizes.give(position, size))?;
        }
        Ok(sizes)
    }

    fn take(&mut self, sizes: &Sizes) {
        for position in 0..self.words.len() {
            sizes.value(position).into_iter().for_each(|size| self.set(position, size as u64));
        }
    }
}
