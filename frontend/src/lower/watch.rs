//! Follows each floating-point operation of the source with a `Watch`, for the run-time checks.
//!
//! The builder shares, hoists and folds the operation itself, but the `Watch` stays where the source has it.

use std::rc::Rc;
use std::sync::Arc;

use nc_dialects::{
    Arith, Builder, Control, Counter, Events, Function, Operation, RegionRole, Scalar, Site, Span, Type,
    Value, Watch, Watching,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::arrays::SMALL;
use super::scope::{Binding, Origin};
use super::value::{Data, Node, Numeric, Parts, Tree, Val, Window};
use super::{Lowered, Lowering};
use crate::ast::{Expr, ExprKind};

/// Where in the run of a kernel an operation stands.
pub struct Scene {
    span: Span,
    calls: Vec<Span>,
    loops: Vec<(Counter, Value)>,
}

#[derive(Default)]
pub struct Watcher {
    /// `None` outside the body of a checked kernel.
    kernel: Option<String>,
    is_muted: bool,
    loops: Vec<(Counter, Value)>,
    /// The scalars that the caller has passed, and the addresses of the arrays.
    inputs: FxHashSet<Value>,
    /// That of the array expression whose operands are being read.
    reader: Option<Rc<Scene>>,
    sites: FxHashMap<Site, u32>,
}

impl Watcher {
    pub fn is_on(&self) -> bool {
        self.kernel.is_some() && !self.is_muted
    }

    /// Gives a function its sites.
    pub fn finish(self, function: &mut Function) {
        let mut sites: Vec<(Site, u32)> = self.sites.into_iter().collect();
        sites.sort_unstable_by_key(|&(_, number)| number);
        let sites = sites.into_iter().map(|(site, _)| site).collect();
        function.watching = self.kernel.map(|_| Arc::new(Watching { sites, ..Watching::default() }));
    }
}

impl Lowering<'_> {
    pub(super) fn start_watching(&mut self, kernel: &str) {
        self.walk.watcher.kernel = self.options.watches_floats.then(|| kernel.into());
    }

    /// Notes a parameter that the caller fills. One that the kernel changes is looked at now, as a later read may not
    /// see what came in.
    pub(super) fn watch_parameter(&mut self, address: Value, value: &Val, is_changed: bool) {
        let Some(scene) = self.scene() else { return };
        for data in value.leaves() {
            match &*data.node {
                _ if !self.scalar(data.element).is_float() => {}
                Node::Number(parts) if is_changed => self.watch_each(&scene, Operation::Read, &[], *parts),
                Node::Number(parts) => self.walk.watcher.inputs.extend(parts.values()),
                Node::Memory(window) if is_changed => {
                    let all = Data::new(
                        data.element,
                        data.shape.clone(),
                        Node::Memory(Window { range: None, ..window.clone() }),
                    );
                    self.for_each(&data.shape, &[], &mut |this, indices, _| {
                        let parts = this.unwatched(|this| this.element(&all, indices, None));
                        this.watch_each(&scene, Operation::Entry, indices, parts);
                        Vec::new()
                    });
                }
                _ => {}
            }
        }
        self.walk.watcher.inputs.insert(address);
    }

    /// Runs `lower` inside a loop with this counter.
    pub(super) fn counting<T>(
        &mut self,
        name: &str,
        descends: bool,
        value: Value,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.walk.watcher.loops.push((Counter { name: name.into(), descends }, value));
        let result = lower(self);
        self.walk.watcher.loops.pop();
        result
    }

    /// For work that the source does not ask for, or that is done again elsewhere.
    pub(super) fn unwatched<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.walk.watcher.is_muted, true);
        let result = lower(self);
        self.walk.watcher.is_muted = outer;
        result
    }

    /// The present one, if floats are watched. In the standard library it is the call that the user wrote.
    pub(super) fn scene(&self) -> Option<Rc<Scene>> {
        self.walk.watcher.kernel.as_ref()?;
        let spans = self.walk.calls.iter().map(|&(_, call)| call).chain([self.builder.span]);
        let mut calls: Vec<Span> = spans.filter(|&span| !self.program.is_standard(span)).collect();
        Some(Rc::new(Scene { span: calls.pop()?, calls, loops: self.walk.watcher.loops.clone() }))
    }

    /// Runs `read`, whose loads belong to the expression at `scene`.
    pub(super) fn reading_for<T>(
        &mut self,
        scene: Option<Rc<Scene>>,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.walk.watcher.reader, scene);
        let result = read(self);
        self.walk.watcher.reader = outer;
        result
    }

    pub(super) fn watch_load(&mut self, view: Value, indices: &[Value], loaded: Parts) {
        if self.walk.watcher.inputs.contains(&self.builder.view(view).address)
            && let Some(scene) = self.walk.watcher.reader.clone().or_else(|| self.scene())
        {
            self.watch_each(&scene, Operation::Read, indices, loaded);
        }
    }

    /// Watches an expression that names a scalar parameter, or a field of one.
    pub(super) fn watch_mention(&mut self, expr: &Expr, value: &Val) {
        let Tree::Leaf(Data { node, .. }) = value else { return };
        let names_parameter = || match &expr.kind {
            ExprKind::Name(name) => {
                self.walk.calls.is_empty()
                    && matches!(self.frame.get(name), Some(Binding::Value(_, Origin::Parameter(_))))
            }
            kind => matches!(kind, ExprKind::Field(..)),
        };
        if let Node::Number(parts) = **node
            && self.walk.watcher.inputs.contains(&parts.re)
            && names_parameter()
            && let Some(scene) = self.scene()
        {
            self.watch_each(&scene, Operation::Read, &[], parts);
        }
    }

    /// Watches a `sum` or a `prod`. With no terms, the total is the result of a `Reduce`.
    pub(super) fn watch_total(&mut self, op: Arith, terms: &[Parts], total: Parts) {
        let Some(scene) = self.scene() else { return };
        for (position, part) in total.values().enumerate() {
            let terms: Vec<Value> = terms.iter().filter_map(|term| term.values().nth(position)).collect();
            self.watch(&scene, Operation::Total(op), &[], &terms, part);
        }
    }

    /// Watches an op on real or complex numbers, at these indices of its arrays.
    pub(super) fn watch_formula(
        &mut self,
        scene: &Scene,
        op: Arith,
        indices: &[Value],
        operands: &[Parts],
        result: Parts,
    ) {
        let is_complex = |position: usize| operands.get(position).is_some_and(|parts| parts.im.is_some());
        let mixes_parts = match op {
            Arith::Add | Arith::Sub | Arith::Cast => false,
            Arith::Mul => is_complex(0) && is_complex(1),
            Arith::Div => is_complex(1),
            _ => is_complex(0),
        };
        if mixes_parts {
            let all: Vec<Value> = operands.iter().flat_map(|parts| parts.values()).collect();
            return result
                .values()
                .for_each(|part| self.watch(scene, Operation::Complex(op), indices, &all, part));
        }
        let real: Vec<Value> = operands.iter().map(|parts| parts.re).collect();
        self.watch(scene, Operation::Arith(op), indices, &real, result.re);
        let scales = matches!(op, Arith::Mul | Arith::Div);
        let imaginary: Option<Vec<Value>> =
            operands.iter().map(|parts| parts.im.or(scales.then_some(parts.re))).collect();
        if let Some((operands, part)) = imaginary.zip(result.im) {
            self.watch(scene, Operation::Arith(op), indices, &operands, part);
        }
    }

    fn watch_each(&mut self, scene: &Scene, operation: Operation, indices: &[Value], number: Parts) {
        if self.builder.ty(number.re).scalar.is_float() {
            number.values().for_each(|part| self.watch(scene, operation, indices, &[], part));
        }
    }

    fn watch(
        &mut self,
        scene: &Scene,
        operation: Operation,
        indices: &[Value],
        operands: &[Value],
        result: Value,
    ) {
        let (builder, watcher) = (&mut self.builder, &mut self.walk.watcher);
        let Some(kernel) =
            watcher.kernel.clone().filter(|_| !watcher.is_muted && !is_plain_constant(builder, result))
        else {
            return;
        };
        let operands: Vec<Value> =
            operands.iter().copied().filter(|&value| builder.ty(value).scalar.is_float()).collect();
        let axes = indices.iter().map(|&index| (Counter { name: String::new(), descends: false }, index));
        let (counters, indices): (Vec<Counter>, Vec<Value>) = scene.loops.iter().cloned().chain(axes).unzip();
        let site = Site {
            kernel,
            span: scene.span,
            calls: scene.calls.clone(),
            counters,
            operation,
            operands: operands.iter().map(|&value| builder.ty(value).scalar).collect(),
            result: builder.ty(result).scalar,
            is_exact: false,
        };
        let count = watcher.sites.len() as u32;
        let watch = Watch { site: *watcher.sites.entry(site).or_insert(count), events: Events::NONE };
        let (active, error) = (builder.boolean(true), builder.float(Scalar::F64, 0.0));
        let outer = std::mem::replace(&mut builder.span, scene.span);
        builder
            .statement(Control::Watch(watch), &[&[active, result, error], &indices[..], &operands].concat());
        builder.span = outer;
    }

    /// Whether the checks have to look at a conversion, since it may overflow or underflow.
    pub(super) fn may_not_fit(&self, from: Numeric, to: Numeric) -> bool {
        let (from, to) = (self.scalar(from), self.scalar(to));
        to.is_float()
            && from != to
            && if from.is_float() { from.bits() >= to.bits() } else { to == Scalar::F16 }
    }

    /// An array that gets a name, computed now so that each of its operations is counted once. `None` if it has none.
    pub(super) fn computed_once(&mut self, array: &Data) -> Option<Lowered<Data>> {
        if !array.is_watched {
            None
        } else if self.at_most(&array.shape, SMALL) {
            Some(self.unroll(array))
        } else {
            (!self.has_constant_part(array)).then(|| self.copy(array))
        }
    }

    /// A complex product leaves out the terms of a part that is known to be zero, which in memory it would not be.
    fn has_constant_part(&mut self, array: &Data) -> bool {
        array.element.complex && {
            let indices = self.open(RegionRole::Loop, &vec![Type::I64; array.shape.len()]);
            let parts = self.element(array, &indices, None);
            self.close(&[]);
            parts.values().any(|part| self.builder.constant(part).is_some())
        }
    }
}

/// What the compiler has worked out is of interest only if it is no ordinary number.
fn is_plain_constant(builder: &Builder, value: Value) -> bool {
    let scalar = builder.ty(value).scalar;
    builder.uniform_constant(value).is_some_and(|bits| {
        let size = bits & !scalar.sign_bit();
        !scalar.is_float() || size == 0 || (1 << (scalar.digits() - 1)..scalar.infinity()).contains(&size)
    })
}
