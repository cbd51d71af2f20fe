//! Indices and slices: their checks, and their composition into index arithmetic.

use nc_dialects::{Arith, Diagnostic, MAX_EXTENT, Scalar, Span, Status, Value, counted};

use super::value::{Axis, Data, Node, Type, Window};
use super::{Lowered, Lowering, Stop};
use crate::ast::{Expr, Range, Subscript};

/// What a slice takes along one axis.
#[derive(Clone, Copy)]
pub enum Pick {
    Index(Value),
    Range { start: Value, step: Value, length: Value },
}

impl<'p> Lowering<'p> {
    /// The checked meaning of the subscripts of `array`.
    pub(super) fn picks(
        &mut self,
        array: &Type,
        subscripts: &'p [Subscript],
        origin: &Expr,
    ) -> Lowered<Vec<Pick>> {
        let shape = array.shape().unwrap_or_default();
        if subscripts.len() > shape.len() {
            let (ty, axes) = (self.show(array), counted(shape.len(), "axis", "axes"));
            let given = counted(subscripts.len(), "index", "indices");
            let message = if shape.is_empty() {
                format!("cannot index `{ty}`")
            } else {
                format!("too many indices for `{ty}`")
            };
            return Err(self.error(origin.span, message, format!("this has {axes}, and is given {given}")));
        }
        self.each(subscripts.iter().zip(shape), |this, (subscript, &extent)| match subscript {
            Subscript::Index(index) => this.index_pick(index, extent),
            Subscript::Range(range) => this.range_pick(range, extent),
        })
    }

    fn index_pick(&mut self, expr: &'p Expr, extent: Value) -> Lowered<Pick> {
        let index = self.integer(expr, "an index")?;
        let index = if self.builder.constant(index).is_some() {
            self.widen(index)
        } else {
            self.builder.cast(index, Scalar::I64)
        };
        self.check_index(index, extent, expr.span).map(|()| Pick::Index(index))
    }

    pub(super) fn check_index(&mut self, index: Value, extent: Value, span: Span) -> Lowered<()> {
        if self.walk.never_runs && self.builder.integer(index).is_none() {
            return Ok(());
        }
        // An index that is wrong for less plain reasons is reported by a later pass.
        let inside = self.builder.is_below(index, extent);
        let is_negative = self.builder.integer(index).is_some_and(|index| index < 0);
        if is_negative || [inside, extent].iter().any(|&value| self.builder.integer(value) == Some(0)) {
            let caption = format!("the index is {}", self.show_integer(index));
            return Err(self.out_of_bounds("index", span, caption, extent));
        }
        self.builder.check(inside, Status::BOUNDS);
        Ok(())
    }

    fn out_of_bounds(&mut self, what: &str, span: Span, caption: String, extent: Value) -> Stop {
        let caption = format!("{caption}, and the length is {}", self.show_integer(extent));
        self.always_fails(Diagnostic::new(format!("{what} out of bounds")).label(span, caption))
    }

    fn range_pick(&mut self, range: &'p Range, extent: Value) -> Lowered<Pick> {
        let zero = self.builder.index(0);
        let ends = self.each([(&range.start, zero), (&range.end, extent)], |this, (end, default)| {
            end.as_ref().map_or(Ok(default), |end| this.integer(end, "the end of a range"))
        })?;
        let step = self.step(range)?;
        let [start, end] = [ends[0], ends[1]].map(|end| self.builder.cast(end, Scalar::I64));
        let end = self.builder.arith_with(Arith::Add, end, range.inclusive.into());
        let exact = self.difference(end, start);
        let [first, last, length] = [start, end, extent].map(|value| self.builder.integer(value));
        let outside = |end: i64| end < 0 || length.is_some_and(|length| end > length);
        if [first, last, exact].into_iter().flatten().any(outside) {
            let caption = format!("the range is {}..{}", self.show_integer(start), self.show_integer(end));
            return Err(self.out_of_bounds("range", range.span, caption, extent));
        }
        for end in [start, end].into_iter().filter(|&end| end != zero && end != extent) {
            let [end, extent] = [end, extent].map(|value| self.builder.cast(value, Scalar::U64));
            self.require(Arith::Le, end, extent, Status::BOUNDS);
        }
        if exact.is_none() && start != zero && end != extent {
            self.require(Arith::Le, start, end, Status::BOUNDS);
        }
        let distance = match exact.or_else(|| self.narrow_distance(ends[0], ends[1], range.inclusive)) {
            Some(distance) => self.builder.index(distance),
            None => self.distance(start, end),
        };
        Ok(Pick::Range { start, step, length: self.step_count(distance, step) })
    }

    /// The length of `k..k + 4` for a `k` narrower than `i64`, given that the ends are in order.
    fn narrow_distance(&mut self, start: Value, end: Value, inclusive: bool) -> Option<i64> {
        let ty = self.builder.ty(start);
        let distance = self.difference(end, start).filter(|_| self.builder.ty(end) == ty)?;
        let fits = (0..=ty.scalar.integer_range().1.min(MAX_EXTENT.into())).contains(&distance.into());
        if fits && inclusive {
            self.require(Arith::Le, start, end, Status::BOUNDS);
        }
        fits.then(|| distance + i64::from(inclusive))
    }

    /// The step of a range, checked to be positive.
    pub(super) fn step(&mut self, range: &'p Range) -> Lowered<Value> {
        let one = self.builder.index(1);
        let Some(expr) = &range.step else { return Ok(one) };
        let step = self.bound(expr, "a step")?;
        if let Some(step @ ..1) = self.builder.integer(step) {
            let error =
                Diagnostic::new("a step must be at least 1").label(expr.span, format!("this is {step}"));
            return Err(self.always_fails(
                error.help("to go downwards, use `rev(a..b)` in a loop or `reverse(v)` on an array"),
            ));
        }
        self.require(Arith::Le, one, step, Status::ARGUMENT);
        Ok(step)
    }

    /// How many steps start within a distance in `0..=MAX_EXTENT`.
    pub(super) fn step_count(&mut self, distance: Value, step: Value) -> Value {
        let step = self.builder.arith_with(Arith::Min, step, MAX_EXTENT);
        let slack = self.builder.arith_with(Arith::Add, step, -1);
        let padded = self.arith(Arith::Add, distance, slack);
        let plain = self
            .builder
            .integer(step)
            .filter(|&step| step > 1)
            .and_then(|step| self.plain_quotient(padded, step));
        plain.unwrap_or_else(|| self.arith(Arith::Div, padded, step))
    }

    pub(super) fn whole_axes(&mut self, rank: usize) -> Vec<Axis> {
        let [start, step] = [0, 1].map(|value| self.builder.index(value));
        (0..rank).map(|axis| Axis { start, along: Some((axis, step)) }).collect()
    }

    pub(super) fn source_indices(&mut self, axes: &[Axis], indices: &[Value]) -> Vec<Value> {
        let index = |axis: &Axis| match axis.along {
            Some((along, step)) => self.advance(axis.start, step, indices[along]),
            None => axis.start,
        };
        axes.iter().map(index).collect()
    }

    /// `start + step * count`
    pub(super) fn advance(&mut self, start: Value, step: Value, count: Value) -> Value {
        if self.builder.integer(step) == Some(-1) {
            return self.arith(Arith::Sub, start, count);
        }
        let distance = self.arith(Arith::Mul, count, step);
        self.arith(Arith::Add, start, distance)
    }

    /// The part of `array` that `picks` take from its first axes. Nothing is read yet, even for one element.
    pub(super) fn pick(&mut self, array: &Data, picks: &[Pick]) -> Data {
        let [start, step] = [0, 1].map(|value| self.builder.index(value));
        let whole = array.shape[picks.len()..].iter().map(|&length| Pick::Range { start, step, length });
        let mut shape = Vec::new();
        let axis = |pick| match pick {
            Pick::Index(start) => Axis { start, along: None },
            Pick::Range { start, step, length } => {
                shape.push(length);
                Axis { start, along: Some((shape.len() - 1, step)) }
            }
        };
        let axes = picks.iter().copied().chain(whole).map(axis).collect();
        self.reindex(array, axes, shape)
    }

    /// The array of this shape whose elements are those of `array` at `axes`.
    pub(super) fn reindex(&mut self, array: &Data, axes: Vec<Axis>, shape: Vec<Value>) -> Data {
        let node = match &*array.node {
            Node::Number(parts) => Node::Number(*parts),
            Node::Memory(window) => {
                Node::Memory(Window { axes: self.compose(&window.axes, &axes), ..window.clone() })
            }
            Node::Slice(source, inner) => Node::Slice(source.clone(), self.compose(inner, &axes)),
            _ => Node::Slice(array.clone(), axes),
        };
        Data::new(array.element, shape, node)
    }

    fn compose(&mut self, inner: &[Axis], outer: &[Axis]) -> Vec<Axis> {
        let compose = |axis: &Axis| {
            let Some((along, step)) = axis.along else { return *axis };
            let moved = outer[along].along.map(|(along, by)| (along, self.arith(Arith::Mul, step, by)));
            Axis { start: self.advance(axis.start, step, outer[along].start), along: moved }
        };
        inner.iter().map(compose).collect()
    }

    /// Makes a value of what `pick` or `reindex` gave: reads one element, and takes a fixed part of an
    /// array that is unrolled.
    pub(super) fn taken(&mut self, part: Data) -> Lowered<Data> {
        let at_once = part.is_scalar()
            || matches!(&*part.node, Node::Slice(source, axes) if {
                let mut values = axes.iter().flat_map(|axis| axis.along.map(|(_, step)| step).into_iter().chain([axis.start]));
                matches!(*source.node, Node::Elements(..) | Node::Constant(_))
                    && self.at_most(&part.shape, super::arrays::MOST_UNROLLED)
                    && values.all(|value| self.builder.constant(value).is_some())
            });
        if at_once { self.unroll(&part) } else { self.lighten(part) }
    }
}
