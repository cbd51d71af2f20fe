//! Lazy arrays: getting an element, applying a formula, and when to compute at once.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use nc_dialects::{Arith, Builder, For, Memory, Scalar, Value};

use super::lanes::Lanes;
use super::lessons::Lesson;
use super::memory::Reader;
use super::value::{Data, DataType, Held, Map, Node, Numeric, Parts, Table};
use super::{Lowered, Lowering};

/// The most elements that are loaded or computed one by one, to join others in SSA values.
pub const SMALL: usize = 64;
/// The most elements that an array holds in SSA values.
pub const MOST_UNROLLED: usize = 1 << 14;
/// An array whose elements take more ops than this is computed at once, so that chains of arrays that are
/// each used twice do not grow exponentially.
const HEAVIEST: usize = 1000;

/// A loop body: given the indices and the carried values, it gives the next ones.
pub type Body<'b, 'p> = &'b mut dyn FnMut(&mut Lowering<'p>, &[Value], &[Value]) -> Vec<Value>;

impl<'p> Lowering<'p> {
    /// A value that is no constant, for a walk that will not count.
    pub(super) fn opaque(&mut self, scalar: Scalar) -> Value {
        self.builder.value(Memory::Stack(0), &[], scalar)
    }

    pub(super) fn unknown(&mut self, ty: &DataType) -> Data {
        let re = self.opaque(self.scalar(ty.element));
        Data::new(
            ty.element,
            ty.shape.clone(),
            Node::Number(Parts { re, im: ty.element.complex.then_some(re) }),
        )
    }

    pub(super) fn zero(&mut self, element: Numeric) -> Parts {
        let re = self.builder.bits(self.scalar(element), 0);
        Parts { re, im: element.complex.then_some(re) }
    }

    /// The extents, if all are constants.
    pub(super) fn fixed(&self, shape: &[Value]) -> Option<Vec<usize>> {
        shape.iter().map(|&extent| self.builder.integer(extent)?.try_into().ok()).collect()
    }

    /// The number of elements, if that is a constant.
    pub(super) fn count(&self, shape: &[Value]) -> Option<usize> {
        if shape.iter().any(|&extent| self.builder.integer(extent) == Some(0)) {
            return Some(0);
        }
        Some(self.fixed(shape)?.into_iter().fold(1, usize::saturating_mul))
    }

    pub(super) fn at_most(&self, shape: &[Value], most: usize) -> bool {
        self.fixed(shape).is_some() && self.count(shape).is_some_and(|count| count <= most)
    }

    pub(super) fn is_constant(&self, data: &Data) -> bool {
        match &*data.node {
            Node::Number(parts) => parts
                .values()
                .chain(data.shape.iter().copied())
                .all(|value| self.builder.constant(value).is_some()),
            node => matches!(node, Node::Constant(_)),
        }
    }

    /// Whether the elements are at hand without loads or arithmetic, and few enough to go through.
    pub(super) fn is_unrolled(&self, data: &Data) -> bool {
        matches!(*data.node, Node::Elements(..))
            || self.is_constant(data) && self.at_most(&data.shape, MOST_UNROLLED)
    }

    pub(super) fn number(&mut self, scalar: &Data) -> Parts {
        self.element(scalar, &[], None)
    }

    /// The element at indices that are within the shape. `reader` answers for the loads.
    pub(super) fn element(&mut self, data: &Data, indices: &[Value], reader: Option<Reader>) -> Parts {
        if self.spend(1).is_err() {
            return self.zero(data.element);
        }
        let parts = match &*data.node {
            Node::Number(parts) => Some(*parts),
            Node::Elements(elements, site) => match self.position(&data.shape, indices) {
                Some(position) => elements.get(position).copied(),
                None => {
                    self.lessons.learn(Lesson::Store, *site);
                    Some(self.opaque(self.scalar(data.element)).into())
                }
            },
            Node::Constant(table) => self.look_up(table, &data.shape, indices),
            Node::Memory(window) => Some(self.load_element(window, data.element, indices, reader)),
            Node::Slice(source, axes) => {
                let indices = self.source_indices(axes, indices);
                Some(self.element(source, &indices, reader))
            }
            Node::Gather([source, rows]) => {
                let row = self.element(rows, &indices[..1], reader).re;
                let row = self.builder.cast(row, Scalar::I64);
                Some(self.element(source, &[&[row], &indices[1..]].concat(), reader))
            }
            Node::Map(map) => Some(self.apply(map, indices, reader)),
            Node::Concat(parts, starts) => {
                Some(self.concatenated(data.element, parts, starts, indices, reader))
            }
            Node::Interleave(parts) => Some(self.interleaved(data.element, parts, indices, reader)),
            Node::Template(template) => Some(self.instantiate(template, indices, reader)),
            Node::Unrounded(held) => Some(self.element(held, indices, reader)),
            Node::Held(held) => Some(self.read_held(held, indices)),
        };
        // A constant index is out of range only in a branch that never runs.
        let parts = parts.unwrap_or_else(|| self.zero(data.element));
        self.as_element(parts, data.element)
    }

    /// Gives a literal that stands for a complex number its imaginary part. The cast does something only in
    /// a walk whose guess at the type has changed since the number was made.
    pub(super) fn as_element(&mut self, parts: Parts, element: Numeric) -> Parts {
        let parts = self.cast_parts(parts, self.scalar(element));
        Parts { re: parts.re, im: element.complex.then(|| parts.im.unwrap_or_else(|| self.zero(element).re)) }
    }

    fn cast_parts(&mut self, parts: Parts, scalar: Scalar) -> Parts {
        parts.map(
            |part| {
                if self.builder.ty(part).scalar == scalar { part } else { self.builder.cast(part, scalar) }
            },
        )
    }

    /// The row-major position of constant indices.
    fn position(&self, shape: &[Value], indices: &[Value]) -> Option<usize> {
        shape.iter().zip(indices).try_fold(0usize, |position, (&extent, &index)| {
            let [extent, index] = [extent, index].map(|value| self.builder.integer(value));
            Some(position.wrapping_mul(extent? as usize).wrapping_add(index? as usize))
        })
    }

    fn look_up(&mut self, table: &Table, shape: &[Value], indices: &[Value]) -> Option<Parts> {
        let Some(position) = self.position(shape, indices) else {
            return Some(self.load_from_table(table, shape, indices));
        };
        let parts = 1 + usize::from(table.complex);
        let first = position.checked_mul(parts).filter(|&first| first < table.lanes.bits.len())?;
        let mut part = |part| self.builder.traced_constant(table.lanes.get(table.scalar, first + part));
        Some(Parts { re: part(0), im: table.complex.then(|| part(1)) })
    }

    fn apply(&mut self, map: &Map, indices: &[Value], reader: Option<Reader>) -> Parts {
        let operand = |(operand, &scalar)| {
            let parts = self.reading_for(map.scene.clone(), |this| this.element(operand, indices, reader));
            self.cast_parts(parts, scalar)
        };
        let operands: Vec<Parts> = map.operands.iter().zip(&map.scalars).map(operand).collect();
        let outer = (self.builder.span, self.builder.model);
        (self.builder.span, self.builder.model) = (map.span, map.model);
        let result = (map.formula)(&mut self.builder, &operands);
        (self.builder.span, self.builder.model) = outer;
        if let Some((op, scene)) = map.watched.zip(map.scene.as_ref()) {
            self.watch_formula(scene, op, indices, &operands, result);
        }
        result
    }

    /// Applies a formula to scalars, or element by element to arrays of one shape.
    pub(super) fn map(
        &mut self,
        operands: Vec<Data>,
        element: Numeric,
        dear: bool,
        formula: impl Fn(&mut Builder, &[Parts]) -> Parts + 'static,
    ) -> Lowered<Data> {
        self.map_watched(None, operands, element, dear, formula)
    }

    /// As [`Lowering::map`], for a formula that the floating-point checks take for this op.
    pub(super) fn map_watched(
        &mut self,
        op: Option<Arith>,
        operands: Vec<Data>,
        element: Numeric,
        dear: bool,
        formula: impl Fn(&mut Builder, &[Parts]) -> Parts + 'static,
    ) -> Lowered<Data> {
        let shape = self.common_shape(&operands)?;
        let scalars: Vec<Scalar> = operands.iter().map(|operand| self.scalar(operand.element)).collect();
        let (span, model, scene) = (self.builder.span, self.builder.model, self.scene());
        let watched =
            op.filter(|_| scene.is_some() && (scalars[0].is_float() || self.scalar(element).is_float()));
        let map = Map { formula: Rc::new(formula), operands, scalars, dear, span, model, scene, watched };
        if shape.is_empty() {
            return Ok(Data::scalar(element, self.apply(&map, &[], None)));
        }
        let is_table = |operand: &Data| matches!(*operand.node, Node::Constant(_));
        let at_once = map.operands.iter().any(|operand| matches!(*operand.node, Node::Elements(..)))
            || map.operands.iter().all(|operand| self.is_unrolled(operand))
            || map.operands.iter().any(is_table) && self.at_most(&shape, SMALL);
        let mapped = Data::new(element, shape, Node::Map(map));
        if at_once { self.unroll(&mapped) } else { self.lighten(mapped) }
    }

    /// The shape of those operands that are arrays.
    pub(super) fn common_shape(&mut self, operands: &[Data]) -> Lowered<Vec<Value>> {
        let mut arrays = operands.iter().filter(|operand| !operand.is_scalar());
        let first = arrays.next().map(|first| first.shape.clone()).unwrap_or_default();
        arrays.try_fold(first, |shape, array| self.equal_shapes(&shape, &array.shape))
    }

    pub(super) fn lighten(&mut self, array: Data) -> Lowered<Data> {
        match array.weight > HEAVIEST {
            true if self.at_most(&array.shape, SMALL) => self.unroll(&array),
            true => self.copy(&array),
            false => Ok(array),
        }
    }

    /// Every list of indices into a fixed shape, in row-major order.
    pub(super) fn all_indices(&mut self, shape: &[Value]) -> Vec<Vec<Value>> {
        let count = self.count(shape).expect("the shape is fixed");
        let extents = self.fixed(shape).unwrap_or_default();
        let indices = |mut position: usize| {
            let mut indices: Vec<Value> = Vec::with_capacity(extents.len());
            for extent in extents.iter().rev() {
                indices.insert(0, self.builder.index((position % extent) as i64));
                position /= extent;
            }
            indices
        };
        (0..count).map(indices).collect()
    }

    /// Every element of an array of fixed shape, or the one of a scalar.
    pub(super) fn elements(&mut self, data: &Data) -> Vec<Parts> {
        self.all_indices(&data.shape).iter().map(|indices| self.element(data, indices, None)).collect()
    }

    /// Computes every element of an array of fixed shape now.
    pub(super) fn unroll(&mut self, array: &Data) -> Lowered<Data> {
        let elements = self.elements(array);
        self.of_elements(array.ty(), elements)
    }

    /// The array, or the scalar, that has these elements.
    pub(super) fn of_elements(&mut self, ty: DataType, elements: Vec<Parts>) -> Lowered<Data> {
        let DataType { element, shape } = ty;
        if shape.is_empty() {
            return Ok(Data::scalar(element, elements[0]));
        }
        let values = elements.iter().flat_map(|parts| parts.values());
        if let Some(lanes) = Lanes::of(&self.builder, values) {
            let table = Table {
                scalar: self.scalar(element),
                complex: element.complex,
                lanes,
                view: OnceCell::new(),
            };
            return Ok(Data::new(element, shape, Node::Constant(table)));
        }
        let array = Data::new(element, shape, Node::Elements(elements, self.site()));
        if self.lessons.knows(Lesson::Store, self.site()) { self.copy(&array) } else { Ok(array) }
    }

    /// The value that `array` has now, whatever is written later, and computed at most once if it is dear.
    pub(super) fn hold(&mut self, source: Data) -> Lowered<Data> {
        if self.lessons.knows(Lesson::Store, self.site()) {
            return self.copy(&source);
        }
        let DataType { element, shape } = source.ty();
        let (reader, loops) = (self.reader(), self.loop_depth());
        Ok(Data::new(
            element,
            shape,
            Node::Held(Held { source, reader, loops, first_use: RefCell::new(None) }),
        ))
    }

    /// Prepares a value that gets a name, and so may be used many times.
    pub(super) fn share(&mut self, data: &Data) -> Lowered<Data> {
        let data = Data { element: Numeric { truncated: None, ..data.element }, ..data.clone() };
        self.computed_once(&data).unwrap_or_else(|| if data.dear { self.hold(data) } else { Ok(data) })
    }

    fn read_held(&mut self, held: &Held, indices: &[Value]) -> Parts {
        if !held.source.dear {
            return self.element(&held.source, indices, Some(held.reader));
        }
        let moving = indices.iter().filter(|&&index| self.builder.constant(index).is_none()).count();
        let again =
            moving > 0 && held.first_use.borrow_mut().get_or_insert_with(|| indices.to_vec()) != indices;
        if again || self.loop_depth() > held.loops + moving {
            self.lessons.learn(Lesson::Store, held.reader.site);
        }
        self.recall(held.reader, indices, |this| this.element(&held.source, indices, Some(held.reader)))
    }

    /// Loops over a shape in row-major order.
    pub(super) fn for_each(&mut self, shape: &[Value], initial: &[Value], body: Body<'_, 'p>) -> Vec<Value> {
        if self.count(shape) == Some(0) { initial.to_vec() } else { self.nest(shape, &[], initial, body) }
    }

    fn nest(
        &mut self,
        shape: &[Value],
        outer: &[Value],
        initial: &[Value],
        body: Body<'_, 'p>,
    ) -> Vec<Value> {
        let Some(&extent) = shape.get(outer.len()) else { return body(self, outer, initial) };
        let bounds = [self.builder.index(0), extent, self.builder.index(1)];
        self.counted_loop(bounds, For::default(), initial, |this, index, carried| {
            (this.nest(shape, &[outer, &[index]].concat(), carried, body), None)
        })
    }

    /// The row-major position of `indices`.
    pub(super) fn flat_index(&mut self, shape: &[Value], indices: &[Value]) -> Value {
        shape.iter().zip(indices).skip(1).fold(indices[0], |position, (&extent, &index)| {
            let row = self.arith(Arith::Mul, position, extent);
            self.arith(Arith::Add, row, index)
        })
    }

    pub(super) fn product(&mut self, extents: &[Value]) -> Value {
        let one = self.builder.index(1);
        extents.iter().rev().fold(one, |product, &extent| self.arith(Arith::Mul, extent, product))
    }
}
