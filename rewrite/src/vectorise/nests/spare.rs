//! The scratch arrays that schedules need.

use nc_dialects::{Arith, Builder, Function, Kind, Memory, Scalar, Space, Type, Value, View};

/// Makes scratch arrays, each in a space that no other array has.
pub struct Spare(Space);

impl Spare {
    pub fn of(function: &Function) -> Spare {
        let views = function.ops_in(&[function.body]).filter_map(|op| match function[op].kind {
            Kind::Memory(Memory::View(view)) => Some(view.space),
            _ => None,
        });
        Spare(Space(views.filter(|&space| space < Space::TABLES).max().map_or(1, |space| space.0 + 1)))
    }

    /// The view of a new array in row-major order.
    pub fn array(&mut self, builder: &mut Builder, element: Scalar, extents: &[Value]) -> Value {
        let (mut size, mut strides) = (builder.index(1), Vec::new());
        for &extent in extents.iter().rev() {
            strides.insert(0, size);
            size = builder.arith(Arith::Mul, &[size, extent]);
        }
        let bytes = builder.arith_with(Arith::Mul, size, element.bytes().into());
        let address = builder.value(Memory::Alloc, &[bytes], Type::I64);
        let view = View { element, space: self.0 };
        self.0.0 += 1;
        builder.value(Memory::View(view), &[&[address], extents, &strides].concat(), Type::I64)
    }
}
