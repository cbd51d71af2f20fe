//! Structs in C's layout, as a kernel's parameters hold them.
//!
//! There is one view for each type of lane, whose last axis runs across one struct. So fields of one type are
//! accesses a constant apart, which the vectoriser groups, and fields of different types are in views that
//! never meet. All are in one space, which keeps in order a store that writes its neighbours back.

use std::ops::Range;
use std::rc::Rc;

use nc_dialects::{Memory, Scalar, Space, Struct, Type, Value, View};

use super::Lowering;
use super::memory::stored;
use super::value::{self, Data, DataType, Node, Numeric, Tree, Val, Window};

/// Where a field lies along the last axis of its view.
pub struct Packing {
    /// How many axes the array of structs has.
    rank: usize,
    lanes: Range<i64>,
    /// For each axis of the field, and then for the parts of a complex number.
    strides: Vec<i64>,
}

impl Lowering<'_> {
    /// The numbers or the structs at an address. `strides` count elements, and none means row-major.
    pub(super) fn value_at(
        &mut self,
        address: Value,
        ty: &value::Type,
        strides: &[Value],
        space: Space,
    ) -> Val {
        match ty {
            Tree::Struct(layout, types) => {
                ty.with_leaves(self.fields_at(address, layout, types, strides, space))
            }
            _ => ty.map(|ty| self.strided_array_at(address, ty, strides, space)),
        }
    }

    /// An array of numbers that takes as many bytes as `ty`.
    pub(super) fn as_block(&mut self, ty: &value::Type) -> DataType {
        let Tree::Struct(layout, _) = ty else { return ty.leaves()[0].clone() };
        let shape = [ty.shape().unwrap_or_default(), &[self.builder.index(layout.bytes.into())]].concat();
        DataType { element: Numeric::known(Scalar::U8), shape }
    }

    fn fields_at(
        &mut self,
        address: Value,
        layout: &Struct,
        types: &[DataType],
        strides: &[Value],
        space: Space,
    ) -> Vec<Data> {
        let rank = types[0].shape.len() - layout.fields[0].shape.len();
        let mut views: Vec<(Scalar, Value)> = Vec::new();
        let mut fields = Vec::new();
        for (field, ty) in layout.fields.iter().zip(types) {
            let element = stored(field.element.lane_type());
            let lanes = |bytes: u32| i64::from(bytes / element.bytes());
            let known = views.iter().find(|&&(known, _)| known == element).map(|&(_, view)| view);
            let view = known.unwrap_or_else(|| {
                let operands = self.packed_layout(address, &ty.shape[..rank], strides, lanes(layout.bytes));
                let view = self.builder.value(Memory::View(View { element, space }), &operands, Type::I64);
                views.push((element, view));
                view
            });
            let extents: Vec<i64> = field
                .shape
                .iter()
                .map(|&extent| extent.into())
                .chain(ty.element.complex.then_some(2))
                .collect();
            let packing = Packing {
                rank,
                lanes: lanes(field.offset)..lanes(field.offset + field.bytes()),
                strides: (1..=extents.len()).map(|axis| extents[axis..].iter().product()).collect(),
            };
            let (axes, complex) = (self.whole_axes(ty.shape.len()), ty.element.complex);
            let window = Window { view, axes, complex, packing: Some(Rc::new(packing)), range: None };
            fields.push(Data::new(ty.element, ty.shape.clone(), Node::Memory(window)));
        }
        fields
    }

    /// The operands of a `View` of structs that are this many lanes wide.
    fn packed_layout(
        &mut self,
        address: Value,
        shape: &[Value],
        strides: &[Value],
        width: i64,
    ) -> Vec<Value> {
        let mut operands = [&[address], shape, &[self.builder.index(width)]].concat();
        for axis in 0..shape.len() {
            let structs = strides.get(axis).copied().unwrap_or_else(|| self.product(&shape[axis + 1..]));
            operands.push(self.builder.arith_with(nc_dialects::Arith::Mul, structs, width));
        }
        operands.push(self.builder.index(1));
        operands
    }

    /// The indices into the view of `window`, from one for each axis of the array and of its field.
    pub(super) fn packed_indices(&mut self, window: &Window, mut indices: Vec<Value>) -> Vec<Value> {
        let Some(packing) = &window.packing else { return indices };
        let mut lane = self.builder.index(packing.lanes.start);
        for (index, &stride) in indices.split_off(packing.rank).into_iter().zip(&packing.strides) {
            let stride = self.builder.index(stride);
            lane = self.advance(lane, stride, index);
        }
        indices.push(lane);
        indices
    }

    /// Whether `lane` of each struct is left alone by an assignment to `target` that is now at `storing`.
    pub(super) fn is_other_lane(&self, target: &Window, storing: Value, lane: Value) -> bool {
        let Some(packing) = &target.packing else { return false };
        let moves = target.axes[packing.rank..].iter().any(|axis| axis.along.is_some());
        let written = match self.builder.integer(storing).filter(|_| !moves) {
            Some(first) => first..first + 1 + i64::from(target.complex),
            None => packing.lanes.clone(),
        };
        let (low, high) = self.range(lane);
        high < written.start.into() || low >= written.end.into()
    }
}

impl Window {
    /// For each axis of the view but that of complex parts, whether the index may differ between elements.
    pub fn moving_axes(&self) -> impl Iterator<Item = bool> {
        let rank = self.packing.as_ref().map_or(self.axes.len(), |packing| packing.rank);
        self.axes[..rank].iter().map(|axis| axis.along.is_some()).chain(self.packing.as_ref().map(|_| true))
    }
}
