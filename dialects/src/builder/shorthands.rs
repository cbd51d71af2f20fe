//! Shorthands for common ops, and for loops and branches.

use std::sync::Arc;

use super::{Builder, RegionRole};
use crate::{Arith, ArithShape, Control, For, Kind, Memory, Scalar, Shield, Status, Type, Value, Vector};

impl Builder {
    /// A constant with these bits in each lane in turn.
    pub fn lanes(&mut self, scalar: Scalar, lanes: impl Into<Arc<[u64]>>) -> Value {
        let lanes = lanes.into();
        let ty = scalar.by(lanes.len() as u32);
        self.value(Kind::Const(lanes), &[], ty)
    }

    /// A constant with these bits in every lane.
    pub fn bits(&mut self, ty: impl Into<Type>, bits: u64) -> Value {
        let ty = ty.into();
        self.lanes(ty.scalar, std::iter::repeat_n(bits, ty.lanes as usize).collect::<Arc<[u64]>>())
    }

    /// An integer or `bool` constant, wrapped to its type.
    pub fn int(&mut self, ty: impl Into<Type>, value: i64) -> Value {
        let ty = ty.into();
        self.bits(ty, ty.scalar.wrap(value.into()))
    }

    /// A floating-point constant, rounded to its type.
    pub fn float(&mut self, ty: impl Into<Type>, value: f64) -> Value {
        let ty = ty.into();
        self.bits(ty, ty.scalar.round(value))
    }

    pub fn index(&mut self, value: i64) -> Value {
        self.int(Type::I64, value)
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        self.int(Type::BOOL, value.into())
    }

    /// Any lane-wise op but a conversion. A comparison gives `bool` lanes.
    pub fn arith(&mut self, op: Arith, operands: &[Value]) -> Value {
        let ty = self.ty(operands[operands.len() - 1]);
        self.value(op, operands, if op.shape() == ArithShape::Compare { ty.of(Scalar::Bool) } else { ty })
    }

    /// `op(value, constant)` on integers.
    pub fn arith_with(&mut self, op: Arith, value: Value, constant: i64) -> Value {
        let constant = self.int(self.ty(value), constant);
        self.arith(op, &[value, constant])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.arith(Arith::Select, &[condition, if_true, if_false])
    }

    pub fn cast(&mut self, value: Value, to: Scalar) -> Value {
        self.value(Arith::Cast, &[value], self.ty(value).of(to))
    }

    /// The same bits, as however many lanes of `to` they fill.
    pub fn bitcast(&mut self, value: Value, to: Scalar) -> Value {
        self.value(Arith::Bitcast, &[value], to.by(self.ty(value).bytes() / to.bytes()))
    }

    /// A scalar in each of `lanes` lanes; the scalar itself for one lane.
    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        if lanes == 1 {
            scalar
        } else {
            self.value(Vector::Splat, &[scalar], self.ty(scalar).scalar.by(lanes))
        }
    }

    /// A vector of these scalars; the scalar itself if there is one.
    pub fn build(&mut self, scalars: &[Value]) -> Value {
        let ty = self.ty(scalars[0]).scalar.by(scalars.len() as u32);
        if ty.is_vector() { self.value(Vector::Build, scalars, ty) } else { scalars[0] }
    }

    /// One lane of a vector; a scalar is its own lane 0.
    pub fn extract(&mut self, vector: Value, lane: u32) -> Value {
        let ty = self.ty(vector);
        if ty.is_vector() { self.value(Vector::Extract(lane), &[vector], ty.scalar) } else { vector }
    }

    /// A permute with at least two lanes.
    pub fn permute(&mut self, vectors: &[Value], indices: impl IntoIterator<Item = u32>) -> Value {
        let indices: Arc<[u32]> = indices.into_iter().collect();
        let ty = self.ty(vectors[0]).scalar.by(indices.len() as u32);
        self.value(Vector::Permute(indices), vectors, ty)
    }

    /// `count` lanes of a vector, from `first` on.
    pub fn slice(&mut self, vector: Value, first: u32, count: u32) -> Value {
        if count == 1 { self.extract(vector, first) } else { self.permute(&[vector], first..first + count) }
    }

    pub fn pin(&mut self, value: Value) -> Value {
        self.arith(Arith::Pin, &[value])
    }

    /// Starts code that rounds to nearest and raises no flag. Gives what [`Builder::unshield`] takes, and the
    /// operands for that code to use.
    pub fn shield(&mut self, shield: Shield, operands: &[Value]) -> (Value, Vec<Value>) {
        // Pinning them on both sides keeps what computes them outside.
        let outside: Vec<Value> = operands.iter().map(|&operand| self.pin(operand)).collect();
        let saved = self.value(Control::Shield(shield), &[], Type::I64);
        (saved, outside.into_iter().map(|operand| self.pin(operand)).collect())
    }

    /// Ends that code, and gives its results for what follows to use.
    pub fn unshield(&mut self, saved: Value, results: &[Value]) -> Vec<Value> {
        let inside: Vec<Value> = results.iter().map(|&result| self.pin(result)).collect();
        self.statement(Control::Unshield, &[saved]);
        inside.into_iter().map(|result| self.pin(result)).collect()
    }

    pub fn check(&mut self, condition: Value, status: Status) {
        self.statement(Control::Check(status), &[condition]);
    }

    /// Fails with the `i32` `status` if it is one of `failures`.
    pub fn pass_on(&mut self, status: Value, failures: impl IntoIterator<Item = Status>) {
        for failure in failures {
            let is_other = self.arith_with(Arith::Ne, status, failure.0.into());
            self.check(is_other, failure);
        }
    }

    /// `0 <= index && index < length` for a length that is not negative, as one unsigned comparison.
    pub fn is_below(&mut self, index: Value, length: Value) -> Value {
        let unsigned = [index, length].map(|value| self.cast(value, Scalar::U64));
        self.arith(Arith::Lt, &unsigned)
    }

    /// For axes of these extents and strides in bytes: the lowest offset of any element, and how many
    /// bytes from there take in every element. An empty array has none.
    pub fn spanned_bytes(&mut self, axes: &[(Value, Value)], element_bytes: i64) -> (Value, Value) {
        let (mut lowest, mut bytes, zero) = (self.index(0), self.index(element_bytes), self.index(0));
        let mut is_empty = self.boolean(false);
        for &(extent, stride) in axes {
            let last = self.arith_with(Arith::Sub, extent, 1);
            let reach = self.arith(Arith::Mul, &[last, stride]);
            let (below, length) = (self.arith(Arith::Min, &[reach, zero]), self.arith(Arith::Abs, &[reach]));
            let has_none = self.arith(Arith::Eq, &[extent, zero]);
            lowest = self.arith(Arith::Add, &[lowest, below]);
            bytes = self.arith(Arith::Add, &[bytes, length]);
            is_empty = self.arith(Arith::Or, &[is_empty, has_none]);
        }
        (lowest, self.select(is_empty, zero, bytes))
    }

    pub fn load(&mut self, view: Value, indices: &[Value]) -> Value {
        let element = self.view(view).element;
        self.value(Memory::Load, &[&[view], indices].concat(), element)
    }

    pub fn store(&mut self, element: Value, view: Value, indices: &[Value]) {
        self.statement(Memory::Store, &[&[element, view], indices].concat());
    }

    /// A loop over `[start, end, step]` with no early exit. `body` gets the index and the carried values.
    pub fn for_loop(
        &mut self,
        bounds: [Value; 3],
        initial: &[Value],
        body: impl FnOnce(&mut Builder, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        Builder::for_loop_in(self, bounds, initial, body)
    }

    /// [`Builder::for_loop`], for a body that needs whatever holds the builder.
    pub fn for_loop_in<Holder: AsMut<Builder>>(
        holder: &mut Holder,
        bounds: [Value; 3],
        initial: &[Value],
        body: impl FnOnce(&mut Holder, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let types = holder.as_mut().types(initial);
        let parameters = holder.as_mut().open(RegionRole::Loop, &[&[Type::I64], &types[..]].concat());
        let next = body(holder, parameters[0], &parameters[1..]);
        let builder = holder.as_mut();
        let region = builder.close(&next);
        builder.push_with_regions(
            Control::For(For::default()),
            &[&bounds, initial].concat(),
            &[region],
            &types,
        )
    }

    /// A loop that runs `body` for as long as `test` is true of the carried values.
    pub fn while_loop(
        &mut self,
        initial: &[Value],
        test: impl FnOnce(&mut Builder, &[Value]) -> Value,
        body: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        Builder::while_loop_in(self, initial, test, body)
    }

    /// [`Builder::while_loop`], for a body that needs whatever holds the builder.
    pub fn while_loop_in<Holder: AsMut<Builder>>(
        holder: &mut Holder,
        initial: &[Value],
        test: impl FnOnce(&mut Builder, &[Value]) -> Value,
        body: impl FnOnce(&mut Holder, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let builder = holder.as_mut();
        let types = builder.types(initial);
        let carried = builder.open(RegionRole::Loop, &types);
        let go_on = test(builder, &carried);
        let test = builder.close(&[&[go_on], &carried[..]].concat());
        let carried = builder.open(RegionRole::Loop, &types);
        let next = body(holder, &carried);
        let body = holder.as_mut().close(&next);
        holder.as_mut().push_with_regions(Control::While, initial, &[test, body], &types)
    }

    /// An `if`. `branch` is called for true and then for false, or only once if the condition is constant.
    pub fn if_else(
        &mut self,
        condition: Value,
        branch: impl FnMut(&mut Builder, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        Builder::if_else_in(self, condition, branch)
    }

    /// [`Builder::if_else`], for branches that need whatever holds the builder.
    pub fn if_else_in<Holder: AsMut<Builder>>(
        holder: &mut Holder,
        condition: Value,
        mut branch: impl FnMut(&mut Holder, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        if let Some(known) = holder.as_mut().integer(condition) {
            return branch(holder, known != 0);
        }
        let regions = [true, false].map(|side| {
            holder.as_mut().open(RegionRole::Once, &[]);
            let yields = branch(holder, side);
            holder.as_mut().close(&yields)
        });
        let builder = holder.as_mut();
        let types = builder.types(&builder[regions[0]].yields);
        builder.push_with_regions(Control::If, &[condition], &regions, &types)
    }

    /// An `if` with no `else` and no results.
    pub fn only_if<Holder: AsMut<Builder>>(
        holder: &mut Holder,
        condition: Value,
        mut emit: impl FnMut(&mut Holder),
    ) {
        Builder::if_else_in(holder, condition, |holder, holds| {
            if holds {
                emit(holder);
            }
            Vec::new()
        });
    }
}
