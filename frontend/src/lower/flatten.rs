//! Going through contiguous arrays of several axes as if they had one, so that short rows cost nothing.

use nc_dialects::{Memory, Type, Value, View};

use super::Lowering;
use super::value::{Data, Held, Map, Node, Window};

impl Lowering<'_> {
    /// The array with its axes joined, if it is computed element by element from contiguous memory.
    pub(super) fn flattened(&mut self, array: &Data) -> Option<Data> {
        if array.is_scalar() {
            return Some(array.clone());
        }
        let node = match &*array.node {
            Node::Number(parts) => Node::Number(*parts),
            Node::Memory(window) => Node::Memory(self.flat_window(window, &array.shape)?),
            Node::Map(map) => {
                let operands =
                    map.operands.iter().map(|operand| self.flattened(operand)).collect::<Option<_>>()?;
                Node::Map(Map { operands, ..map.clone() })
            }
            // A dear one has to see each use of its elements, to know when to store them.
            Node::Held(held) if !held.source.dear => Node::Held(Held {
                source: self.flattened(&held.source)?,
                first_use: Default::default(),
                ..*held
            }),
            _ => return None,
        };
        Some(Data::new(array.element, vec![self.product(&array.shape)], node))
    }

    /// A window with one axis on whole rows of a row-major view.
    fn flat_window(&mut self, window: &Window, shape: &[Value]) -> Option<Window> {
        let parts = self.builder.view(window.view);
        let (view, address) = (View { element: parts.element, space: parts.space }, parts.address);
        let operands = [&[address], parts.extents, parts.strides].concat();
        let extents = parts.extents.get(..window.axes.len()).filter(|_| window.packing.is_none())?.to_vec();
        let (fixed, [zero, one]) =
            (extents.len().checked_sub(shape.len())?, [0, 1].map(|value| self.builder.index(value)));
        let is_in_order = window.axes.iter().enumerate().all(|(position, axis)| {
            axis.along == position.checked_sub(fixed).map(|along| (along, one))
                && (position <= fixed || axis.start == zero)
        });
        if !is_in_order
            || extents[fixed + 1..] != shape[1..]
            || operands != self.layout(address, &extents, window.complex)
        {
            return None;
        }
        let starts: Vec<Value> = window.axes.iter().map(|axis| axis.start).collect();
        let (mut axes, count) = (self.whole_axes(1), self.product(&extents));
        axes[0].start = self.flat_index(&extents, &starts);
        let operands = self.layout(address, &[count], window.complex);
        let view = self.builder.value(Memory::View(view), &operands, Type::I64);
        Some(Window { view, axes, ..window.clone() })
    }
}
