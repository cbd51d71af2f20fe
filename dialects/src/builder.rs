//! Makes IR. Constants fold, equal ops are shared, and pure ops leave the loops that they do not
//! depend on, so no pass has to tidy up after itself.

use std::ops::Deref;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::trace::Tracer;
use crate::{
    Arith, ArithShape, Control, Demand, Dialect, Effect, For, FpModel, Function, Kind, MathLibrary, Memory,
    Op, OpData, Provision, Region, Remark, Scalar, Shield, Signature, Span, Status, Type, Value, Values,
    Vector, Verdict, fold,
};

/// Whether a region may run more than once each time that its op does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionRole {
    Once,
    Loop,
}

/// What makes two ops the same.
type Identity = (Kind, Values, Option<Type>, FpModel);

struct OpenRegion {
    region: Region,
    role: RegionRole,
    /// The entries of `Builder::known` that go out of scope with this region.
    known: Vec<Identity>,
}

/// Adds ops to the end of the innermost open region. It dereferences to the function so far.
pub struct Builder {
    pub(crate) function: Function,
    open: Vec<OpenRegion>,
    /// The position in `open` of each value's region.
    depth: SecondaryMap<Value, u32>,
    known: FxHashMap<Identity, Op>,
    pub(crate) tracer: Option<Box<Tracer>>,
    /// Given to each new op.
    pub span: Span,
    /// Given to each new op that computes with floats.
    pub model: FpModel,
}

impl Deref for Builder {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl Builder {
    pub fn new(signature: Signature, span: Span, dialect: Dialect) -> Builder {
        let function = Function::new(signature, span, dialect);
        let open = vec![OpenRegion { region: function.body, role: RegionRole::Once, known: Vec::new() }];
        let (depth, known) = Default::default();
        Builder { function, open, depth, known, tracer: None, span, model: FpModel::default() }
    }

    /// A builder for what a pass makes of `old`.
    pub fn succeeding(old: &Function) -> Builder {
        let mut builder = Builder::new(old.signature.clone(), old.span, old.dialect);
        (builder.function.library, builder.function.remarks) = (old.library, old.remarks.clone());
        (builder.function.verdicts, builder.function.assignments) =
            (old.verdicts.clone(), old.assignments.clone());
        (builder.function.notes, builder.function.watching) = (old.notes.clone(), old.watching.clone());
        builder.function.knobs = old.knobs.clone();
        builder
    }

    pub fn with_library(mut self, library: MathLibrary) -> Builder {
        self.function.library = Some(library);
        self
    }

    /// Says whether the kernel flushes subnormals, as constants must then fold in the same way.
    pub fn set_ftz(&mut self, ftz: bool) {
        self.function.signature.ftz = ftz;
    }

    /// Records that `provision` has let a pass change the value at the current span.
    pub fn remark(&mut self, rewrite: &'static str, provision: Provision) {
        self.function.remarks.insert(Remark { span: self.span, rewrite, model: self.model, provision });
    }

    /// Records what has become of a loop.
    pub fn judge(&mut self, verdict: Verdict) {
        self.function.verdicts.insert(verdict);
    }

    /// Records what has been done to the integers of the loop at the current span.
    pub fn note(&mut self, note: &'static str) {
        self.function.notes.insert((self.span, note));
    }

    /// Records that the source assigns what is at `span` to `target`, unless it has done so to another.
    pub fn name(&mut self, span: Span, target: &str) {
        Arc::make_mut(&mut self.function.assignments).entry(span).or_insert_with(|| target.into());
    }

    /// The kernel's arguments.
    pub fn arguments(&self) -> Vec<Value> {
        self[self.body].parameters.clone()
    }

    /// How many regions enclose the one that defines `value`.
    pub fn depth(&self, value: Value) -> u32 {
        self.depth[value]
    }

    /// Ends the body, which returns `status` unless a check fails.
    pub fn finish(mut self, status: Value) -> Function {
        self.close(&[status]);
        self.function
    }

    /// Starts a region, for an op that [`Builder::push_with_regions`] will add once it is closed.
    pub fn open(&mut self, role: RegionRole, parameters: &[Type]) -> Vec<Value> {
        let region = self.function.add_region();
        self.open.push(OpenRegion { region, role, known: Vec::new() });
        parameters.iter().map(|&ty| self.add_parameter(ty)).collect()
    }

    /// Opens a closed region again, to add to its end. It must be inside the same regions as before.
    pub fn reopen(&mut self, region: Region, role: RegionRole) {
        self.open.push(OpenRegion { region, role, known: Vec::new() });
    }

    /// Adds an op of constant operands to the body, where every later op can see its result.
    pub fn value_in_body(&mut self, kind: impl Into<Kind>, operands: &[Value], result: Type) -> Value {
        let op = self.append(0, OpData::new(kind.into(), operands, self.span, FpModel::default()), &[result]);
        self[op].results[0]
    }

    /// Gives the innermost open region one more parameter.
    pub fn add_parameter(&mut self, ty: Type) -> Value {
        let depth = self.open.len() - 1;
        let value = self.function.add_parameter(self.open[depth].region, ty);
        self.depth[value] = depth as u32;
        value
    }

    pub fn close(&mut self, yields: &[Value]) -> Region {
        let closed = self.open.pop().expect("a region is open");
        for identity in &closed.known {
            self.known.remove(identity);
        }
        self.set_yields(closed.region, yields);
        closed.region
    }

    /// Changes what a closed region yields, for when that depends on a later region of the same op.
    pub fn set_yields(&mut self, region: Region, yields: &[Value]) {
        self.function[region].yields = yields.to_vec();
    }

    /// Gives the `For` that was just added this demand, whatever the source says.
    pub fn mark_last_loop(&mut self, demand: Demand) {
        let last = self.open.last().and_then(|open| self.function[open.region].ops.last().copied());
        if let Some(Kind::Control(Control::For(form))) = last.map(|op| &mut self.function[op].kind) {
            form.demand = demand;
        }
    }

    /// Adds an op that has no regions and one result.
    pub fn value(&mut self, kind: impl Into<Kind>, operands: &[Value], result: impl Into<Type>) -> Value {
        let (kind, result) = (kind.into(), result.into());
        fold::simplify(self, &kind, operands, result).unwrap_or_else(|| {
            let op = self.share_or_append(kind, operands, Some(result));
            self[op].results[0]
        })
    }

    /// Adds an op that has no regions and no result.
    pub fn statement(&mut self, kind: impl Into<Kind>, operands: &[Value]) {
        let kind = kind.into();
        let always_passes = matches!(kind, Kind::Control(Control::Check(_) | Control::Declare(_)))
            && self.integer(operands[0]) == Some(1);
        if !always_passes {
            self.share_or_append(kind, operands, None);
        }
    }

    /// Adds an op that owns these closed regions.
    pub fn push_with_regions(
        &mut self,
        kind: impl Into<Kind>,
        operands: &[Value],
        regions: &[Region],
        results: &[Type],
    ) -> Vec<Value> {
        let kind = kind.into();
        let model = if matches!(kind, Kind::Control(Control::Reduce(_))) {
            self.model.without(Provision::Wraps)
        } else {
            FpModel::default()
        };
        let data = OpData { regions: regions.into(), ..OpData::new(kind, operands, self.span, model) };
        let op = self.append(self.open.len() - 1, data, results);
        self[op].results.to_vec()
    }

    fn share_or_append(&mut self, kind: Kind, operands: &[Value], result: Option<Type>) -> Op {
        let has = |class: fn(Scalar) -> bool| {
            matches!(kind, Kind::Arith(_))
                && operands.iter().map(|&value| self.ty(value)).chain(result).any(|ty| class(ty.scalar))
        };
        let model = match has(Scalar::is_real) {
            true if has(Scalar::is_fixed) => self.model.for_fixed(),
            true => self.model.without(Provision::Wraps),
            false => FpModel::default(),
        };
        self.function.signature.strict |= self.model.is_strict();
        let pure = self.effect_under(model, &kind, operands, result) == Effect::None;
        let shareable = pure
            || matches!(kind, Kind::Arith(_) | Kind::Control(Control::Check(_) | Control::Declare(_)))
                && kind != Arith::Pin.into();
        let mut data = OpData::new(kind, operands, self.span, model);
        let depth = if pure { self.placement(operands) } else { self.open.len() - 1 };
        if !shareable {
            return self.append(depth, data, result.as_slice());
        }
        let commutes = matches!(data.kind, Kind::Arith(op) if op.is_commutative());
        if commutes && self.constant(operands[0]).is_some() {
            data.operands.swap(0, 1);
        }
        let mut identity = (data.kind.clone(), data.operands.clone(), result, model);
        if commutes {
            identity.1[..2].sort_unstable();
        }
        if let Some(&op) = self.known.get(&identity) {
            return op;
        }
        let op = self.append(depth, data, result.as_slice());
        if depth > 0 {
            self.open[depth].known.push(identity.clone());
        }
        self.known.insert(identity, op);
        op
    }

    /// Where a pure op goes: just outside the outermost loop that defines none of its operands.
    /// Constants all go in the body.
    fn placement(&self, operands: &[Value]) -> usize {
        let Some(needed) = operands.iter().map(|&value| self.depth[value] as usize).max() else { return 0 };
        let innermost = self.open.len() - 1;
        (needed..innermost).find(|&depth| self.open[depth + 1].role == RegionRole::Loop).unwrap_or(innermost)
    }

    fn append(&mut self, depth: usize, data: OpData, results: &[Type]) -> Op {
        let op = self.function.append(self.open[depth].region, data, results);
        for &result in &self.function[op].results {
            self.depth[result] = depth as u32;
        }
        op
    }
}

/// Shorthands for common ops.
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
}

impl AsMut<Builder> for Builder {
    fn as_mut(&mut self) -> &mut Builder {
        self
    }
}
