//! Writes a kernel out with the types of a plan, and a conversion wherever two meet.

use std::sync::Arc;

use nc_dialects::{
    Arith, Builder, Control, Element, FpModel, Function, Kind, Memory, Op, Origin, ParameterType, Provision,
    Region, RegionRole, Rewrite, Rewriter, Scalar, Signature, Status, Traced, Type, Value, Verbatim, View,
    read_lane,
};
use nc_reals::Real;
use rustc_hash::FxHashMap;

use crate::Compiler;
use crate::graph::{Graph, Group, first_carried, root};
use crate::plan::{Manner, Plan};
use crate::scales::Scales;

pub struct Retyped {
    /// Its fixed-point ops all saturate.
    pub kernel: Function,
    /// The group whose size decides the format of each new value.
    pub groups: FxHashMap<Value, usize>,
}

pub fn retype(graph: &Graph, scales: &Scales, plan: &Plan, compiler: &dyn Compiler) -> Retyped {
    let (old, signature) = (graph.function, signature(graph, plan));
    let entry = (!signature.retyped.is_empty()).then(|| compiler.entry(&signature));
    let mut renamed = old.clone();
    renamed.signature = signature;
    let mut rewriter = Rewriter::new(&renamed, Builder::succeeding(&renamed).tracing(true));
    let mut pass = Retype {
        graph,
        scales,
        plan,
        entry: entry.as_ref(),
        has_checked_overlap: false,
        groups: FxHashMap::default(),
    };
    let passed = rewriter.new.arguments();
    let typed = |(argument, &value): (Value, &Value)| {
        let argument = rewriter.new.bitcast(argument, pass.scalar(value));
        pass.groups.extend(graph.group(value).map(|group| (argument, group)));
        argument
    };
    let arguments: Vec<Value> = passed.into_iter().zip(&old[old.body].parameters).map(typed).collect();
    let status = rewriter.inline(old.body, &arguments, &mut pass);
    Retyped { kernel: rewriter.new.finish(status[0]), groups: pass.groups }
}

fn signature(graph: &Graph, plan: &Plan) -> Signature {
    let (old, mut signature) = (graph.function, graph.function.signature.clone());
    for (position, (parameter, &value)) in
        signature.parameters.iter_mut().zip(&old[old.body].parameters).enumerate()
    {
        let ParameterType::Data { element: Element::Scalar(scalar) | Element::Complex(scalar), .. } =
            &mut parameter.ty
        else {
            continue;
        };
        let written = std::mem::replace(scalar, plan.scalar(graph, value, *scalar));
        signature.retyped.extend((*scalar != written).then_some((position, written)));
    }
    signature
}

struct Retype<'a> {
    graph: &'a Graph<'a>,
    scales: &'a Scales,
    plan: &'a Plan,
    /// The checks on entry for the new parameters, whose arrays have other sizes in bytes.
    entry: Option<&'a Function>,
    has_checked_overlap: bool,
    groups: FxHashMap<Value, usize>,
}

impl Rewrite for Retype<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (old, data) = (self.graph.function, &self.graph.function[op]);
        if let Some(entry) = self.entry.filter(|_| checks_overlap(old, op)) {
            if !std::mem::replace(&mut self.has_checked_overlap, true) {
                check_overlap(rewriter, entry);
            }
            return;
        }
        let result = match &data.kind {
            Kind::Arith(Arith::Pin) if old.signature.wishes.variables.contains_key(&data.span) => return,
            &Kind::Arith(arith) if self.graph.host(op).is_some() => self.arithmetic(rewriter, op, arith),
            Kind::Memory(memory) => return self.memory(rewriter, op, memory),
            Kind::Control(_) if !data.regions.is_empty() => return self.control(rewriter, op),
            _ => return rewriter.copy(op, self),
        };
        self.define(rewriter, data.results[0], result);
    }
}

impl Retype<'_> {
    fn scalar(&self, value: Value) -> Scalar {
        self.plan.scalar(self.graph, value, self.graph.function.ty(value).scalar)
    }

    fn define(&mut self, rewriter: &mut Rewriter, old: Value, new: Value) {
        self.groups.extend(self.graph.group(old).map(|group| (new, group)));
        rewriter.set(old, new);
    }

    /// An old value in some type. `owner` is the group whose format that is.
    fn converted(
        &mut self,
        rewriter: &mut Rewriter,
        value: Value,
        to: Scalar,
        owner: Option<usize>,
    ) -> Value {
        let builder = &mut rewriter.new;
        if let Some(constant) = self.graph.function.traced(value).filter(|constant| constant.scalar != to) {
            let constant = rounded(builder, constant, to);
            return builder.traced_constant(constant);
        }
        let model = std::mem::replace(&mut builder.model, FpModel::CONSISTENT);
        let converted = rewriter.new.cast(rewriter.get(value), to);
        rewriter.new.model = model;
        if let Some(owner) = owner {
            self.groups.entry(converted).or_insert(owner);
        }
        converted
    }

    fn arithmetic(&mut self, rewriter: &mut Rewriter, op: Op, mut arith: Arith) -> Value {
        let (old, data) = (self.graph.function, &self.graph.function[op]);
        let host = self.graph.host(op).expect("it is an op on floats");
        let (choice, to) = (self.plan.0[host], self.scalar(data.results[0]));
        let is_written = choice.manner == Manner::AsWritten;
        if choice.manner == Manner::Loose && arith.is_math() {
            rewriter.new.model = data.model.with(Provision::LooseMath).with(Provision::Fuse);
        }
        rewriter.new.model = rewriter.new.model.without(Provision::Wraps);
        if arith.mixes_formats() && to.is_fixed() {
            let product = self.plan.product(self.graph, self.scales, op);
            let operand = |(&value, scalar): (&Value, Scalar)| {
                self.converted(rewriter, value, scalar, self.graph.group(value))
            };
            let operands: Vec<Value> = data.operands.iter().zip(product.operands).map(operand).collect();
            let first = rewriter.new.value(arith, &operands, product.result);
            self.groups.insert(first, host);
            return rewriter.new.cast(first, to);
        } else if arith == Arith::Cast
            && !is_written
            && old.ty(data.operands[0]).scalar.is_float()
            && to.is_real()
        {
            return self.converted(rewriter, data.operands[0], to, Some(host));
        }
        // An input that was just inside its range may have been rounded to the end of it.
        if arith == Arith::Lt
            && self.graph.checking.contains(&op)
            && !is_written
            && !self.graph.groups[host].parameters.is_empty()
        {
            arith = Arith::Le;
        }
        let operand = |&value: &Value| match old.ty(value).scalar {
            written if !written.is_float() => rewriter.get(value),
            written => {
                self.converted(rewriter, value, if is_written { written } else { choice.scalar }, Some(host))
            }
        };
        let operands: Vec<Value> = data.operands.iter().map(operand).collect();
        rewriter.new.value(arith, &operands, to)
    }

    fn memory(&mut self, rewriter: &mut Rewriter, op: Op, memory: &Memory) {
        let (old, data) = (self.graph.function, &self.graph.function[op]);
        let element = |address: Value| {
            let written = self.graph.groups[self.graph.group(address)?].written_element(old, address)?;
            Some((written, self.plan.scalar(self.graph, address, written)))
        };
        let mut operands = rewriter.get_all(&data.operands);
        let result = match memory {
            Memory::View(view) => {
                let element = self.plan.scalar(self.graph, root(old, data.results[0]), view.element);
                rewriter.new.value(Memory::View(View { element, ..*view }), &operands, Type::I64)
            }
            Memory::Load => rewriter.new.load(operands[0], &operands[1..]),
            Memory::Store => {
                let to = rewriter.new.view(operands[1]).element;
                operands[0] = self.converted(rewriter, data.operands[0], to, self.graph.host(op));
                return rewriter.new.statement(Memory::Store, &operands);
            }
            Memory::Alloc if let Some((written, new)) = element(data.results[0]) => {
                let gain = i64::from(new.bytes().ilog2()) - i64::from(written.bytes().ilog2());
                let bytes = rewriter.new.arith_with(
                    if gain < 0 { Arith::Shr } else { Arith::Shl },
                    operands[0],
                    gain.abs(),
                );
                rewriter.new.value(Memory::Alloc, &[bytes], Type::I64)
            }
            Memory::Table(bytes)
                if let Some(types) = element(data.results[0]).filter(|(written, new)| written != new) =>
            {
                table(
                    &mut rewriter.new,
                    bytes,
                    old.origins.get(&data.results[0]).map_or(&[], |all| all),
                    types,
                )
            }
            _ => return rewriter.copy(op, self),
        };
        self.define(rewriter, data.results[0], result);
    }

    /// A loop or a branch. Each value that it hands along comes in the type of its result.
    fn control(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (old, data) = (self.graph.function, &self.graph.function[op]);
        let types: Vec<Type> = data.results.iter().map(|&result| self.scalar(result).into()).collect();
        let results = if matches!(data.kind, Kind::Control(Control::Reduce(_))) && types[0].scalar.is_fixed()
        {
            let zeros: Vec<Value> = types.iter().map(|&ty| rewriter.new.bits(ty, 0)).collect();
            self.fixed_sum(rewriter, op, &[], &zeros)
        } else {
            let operands = self.handed(rewriter, op, &data.operands, first_carried(old, op, None));
            let region = |(position, &region): (usize, &Region)| {
                let parameters: Vec<Type> =
                    old[region].parameters.iter().map(|&value| self.scalar(value).into()).collect();
                let parameters = rewriter
                    .new
                    .open(if data.kind.is_loop() { RegionRole::Loop } else { RegionRole::Once }, &parameters);
                old[region]
                    .parameters
                    .iter()
                    .zip(&parameters)
                    .for_each(|(&old, &new)| self.define(rewriter, old, new));
                rewriter.inline(region, &parameters, self);
                let yields =
                    self.handed(rewriter, op, &old[region].yields, first_carried(old, op, Some(position)));
                rewriter.new.close(&yields)
            };
            let regions: Vec<_> = data.regions.iter().enumerate().map(region).collect();
            rewriter.new.push_with_regions(data.kind.clone(), &operands, &regions, &types)
        };
        data.results.iter().zip(results).for_each(|(&old, new)| self.define(rewriter, old, new));
    }

    /// A list of an op's values, in which those for its results start at `first`.
    fn handed(&mut self, rewriter: &mut Rewriter, op: Op, values: &[Value], first: usize) -> Vec<Value> {
        let results = &self.graph.function[op].results;
        let each = |(position, &value): (usize, &Value)| match position
            .checked_sub(first)
            .and_then(|position| results.get(position))
        {
            Some(&result) => self.converted(rewriter, value, self.scalar(result), self.graph.group(result)),
            None => rewriter.get(value),
        };
        values.iter().enumerate().map(each).collect()
    }

    /// Fixed-point terms add up exactly, in any order, so they need no `reduce`.
    fn fixed_sum(
        &mut self,
        rewriter: &mut Rewriter,
        op: Op,
        indices: &[Value],
        totals: &[Value],
    ) -> Vec<Value> {
        let (old, data) = (self.graph.function, &self.graph.function[op]);
        let next = match data.operands.get(indices.len()) {
            Some(&count) => {
                let bounds = [rewriter.new.index(0), rewriter.get(count), rewriter.new.index(1)];
                Builder::for_loop_in(rewriter, bounds, totals, |rewriter, index, totals| {
                    self.fixed_sum(rewriter, op, &[indices, &[index]].concat(), totals)
                })
            }
            None => {
                rewriter.inline(data.regions[0], indices, self);
                let terms = self.handed(rewriter, op, &old[data.regions[0]].yields, 0);
                totals
                    .iter()
                    .zip(terms)
                    .map(|(&total, term)| rewriter.new.arith(Arith::Add, &[total, term]))
                    .collect()
            }
        };
        let host = self.graph.host(op);
        self.groups.extend(next.iter().chain(totals).filter_map(|&value| Some((value, host?))));
        next
    }
}

impl Group {
    /// The type of the floats that the source keeps at an address.
    fn written_element(&self, function: &Function, address: Value) -> Option<Scalar> {
        let mut views = self.ops.iter().filter_map(|&op| Some(function.indexed_access(op)?.0));
        views.find(|&view| root(function, view) == address).map(|view| function.view(view).element)
    }
}

/// The nearest constant of another type.
fn rounded(builder: &mut Builder, constant: Traced, to: Scalar) -> Traced {
    let value = constant.scalar.to_float(constant.bits);
    if value.is_infinite() && to.is_fixed() {
        // It stands for the end of the format, at a size that an `f64` has exactly.
        return Traced {
            scalar: to,
            bits: to.round(to.to_float(to.round(value)) * (1.0 - f64::EPSILON)),
            origin: None,
        };
    }
    match constant.origin.as_deref() {
        Some(Origin::Literal(_) | Origin::Pi) if to.is_float() && to.digits() > constant.scalar.digits() => {
            Traced { scalar: to, bits: Real::of(&constant, 64).round(to), ..constant }
        }
        _ => builder.trace_op(Arith::Cast, FpModel::CONSISTENT, vec![constant], to, to.round(value)),
    }
}

fn table(builder: &mut Builder, bytes: &[u8], origins: &[Traced], (from, to): (Scalar, Scalar)) -> Value {
    let entry = |(position, lane): (usize, &[u8])| {
        let plain = Traced { scalar: from, bits: read_lane(lane), origin: None };
        rounded(builder, origins.get(position).cloned().unwrap_or(plain), to)
    };
    let entries: Vec<Traced> = bytes.chunks(from.bytes() as usize).enumerate().map(entry).collect();
    let bytes: Arc<[u8]> = entries
        .iter()
        .flat_map(|entry| entry.bits.to_le_bytes().into_iter().take(to.bytes() as usize))
        .collect();
    builder.traced_table(bytes, &entries)
}

fn checks_overlap(function: &Function, op: Op) -> bool {
    let mut ops = [op].into_iter().chain(function.ops_in(&function[op].regions));
    function[op].results.is_empty()
        && !function[op].kind.is_loop()
        && ops.any(|op| function[op].kind == Control::Check(Status::OVERLAP).into())
}

/// Copies an empty kernel as far as its last check for overlap.
fn check_overlap(rewriter: &mut Rewriter, entry: &Function) {
    let (ops, span) = (&entry[entry.body].ops, rewriter.new.span);
    let count = ops.iter().rposition(|&op| checks_overlap(entry, op)).map_or(0, |last| last + 1);
    let spare = Builder::new(Signature::default(), span, entry.dialect);
    let mut copier = Rewriter::new(entry, std::mem::replace(&mut rewriter.new, spare));
    copier.set_all(&entry[entry.body].parameters, &copier.new.arguments());
    let mut located = entry.clone();
    entry.ops_in(&[entry.body]).for_each(|op| located[op].span = span);
    copier.old = &located;
    let is_about_data = |op: &&Op| matches!(entry[**op].kind, Kind::Memory(_));
    ops[..count].iter().filter(|op| !is_about_data(op)).for_each(|&op| Verbatim.op(&mut copier, op));
    rewriter.new = copier.new;
}
