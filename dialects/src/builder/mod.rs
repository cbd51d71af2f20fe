//! Makes IR. Constants fold, equal ops are shared, and pure ops leave the loops that they do not
//! depend on, so no pass has to tidy up after itself.

mod shorthands;

use std::ops::Deref;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::trace::Tracer;
use crate::{
    Arith, Control, Demand, Dialect, Effect, FpModel, Function, Kind, MathLibrary, Op, OpData, Provision,
    Region, Remark, Scalar, Signature, Span, Type, Value, Values, Verdict, fold,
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

impl AsMut<Builder> for Builder {
    fn as_mut(&mut self) -> &mut Builder {
        self
    }
}
