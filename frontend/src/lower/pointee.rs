//! The scalars and structs that a kernel takes by pointer.
//!
//! Their scalars may overlap anything, so they are read first and written last. The arrays in a struct stay
//! where they are, like any other array.

use nc_dialects::{Space, Value};

use super::place::{Cell, Place};
use super::slice::Pick;
use super::value::{Data, DataType, Tree, Type, Val};
use super::{Lowered, Lowering};

impl Lowering<'_> {
    /// Reads the scalars.
    pub(super) fn pointee_value(&mut self, address: Value, ty: &Type) -> Lowered<Val> {
        self.pointee(address, ty)
            .try_map(&mut |data| if data.is_scalar() { self.unroll(data) } else { Ok(data.clone()) })
    }

    /// A place for a result, which reads nothing.
    pub(super) fn pointee_place(&mut self, address: Value, ty: &Type) -> Lowered<Place> {
        self.pointee(address, ty).try_map(&mut |data| {
            let zero = Data::scalar(data.element, self.zero(data.element));
            self.cell_for(if data.is_scalar() { &zero } else { data })
        })
    }

    /// Slots that start as this scalar, or else the memory of this array.
    pub(super) fn cell_for(&mut self, data: &Data) -> Lowered<Cell> {
        if !data.is_scalar() {
            return Ok(Cell::Memory(data.clone()));
        }
        let place = self.new_place(&Tree::Leaf(data.ty()))?;
        self.write(&place, &Tree::Leaf(data.clone()));
        Ok(place.leaves()[0].clone())
    }

    /// Writes the scalars of `place` back.
    pub(super) fn write_pointee(&mut self, address: Value, ty: &Type, place: &Place) -> Lowered<()> {
        for (target, cell) in self.pointee(address, ty).leaves().into_iter().zip(place.leaves()) {
            if target.is_scalar() {
                let value = self.read(&Tree::Leaf(cell.clone()))?;
                self.store_all(target, value.leaves()[0]);
            }
        }
        Ok(())
    }

    fn pointee(&mut self, address: Value, ty: &Type) -> Val {
        let [zero, one] = [0, 1].map(|value| self.builder.index(value));
        let row = ty.map(|ty| DataType { element: ty.element, shape: [&[one], &ty.shape[..]].concat() });
        let shared = self.value_at(address, &row, &[], Space::SHARED);
        let has_array = ty.leaves().iter().any(|ty| !ty.shape.is_empty());
        let own = has_array
            .then(|| self.walk.memory.new_space())
            .map(|space| self.value_at(address, &row, &[], space));
        let pairs = shared.leaves().into_iter().zip(own.as_ref().unwrap_or(&shared).leaves());
        let part = |(shared, own): (&Data, &Data)| {
            self.pick(if shared.shape.len() == 1 { shared } else { own }, &[Pick::Index(zero)])
        };
        ty.with_leaves(pairs.map(part))
    }
}
