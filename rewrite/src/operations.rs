//! Makes a kernel count its own floating-point operations.

use nc_dialects::{
    Arith, Builder, Control, Element, For, Function, Kind, Layout, Memory, Mode, Op, Parameter,
    ParameterType, Region, RegionRole, Rewrite, Rewriter, Scalar, Signature, Space, Type, Value, Verbatim,
    View,
};

/// The kernel with one more parameter, an `i64` result. A fused multiply-add is two operations, and a math function one.
pub fn count_operations(kernel: &Function) -> Function {
    let kernel = &crate::dce(kernel);
    let mut signature = Signature { no_alloc: false, ..kernel.signature.clone() };
    let ty = ParameterType::Data { element: Element::Scalar(Scalar::I64), shape: Vec::new() };
    signature.parameters.push(Parameter {
        name: "operations".into(),
        ty,
        mode: Mode::Result,
        layout: Layout::default(),
    });
    let mut builder = Builder::new(signature, kernel.span, kernel.dialect);
    builder = kernel.library.into_iter().fold(builder, Builder::with_library);
    let (mut arguments, mut counter) = (builder.arguments(), Counter(builder.index(0)));
    let (result, mut rewriter) =
        (arguments.pop().expect("it has been added"), Rewriter::new(kernel, builder));
    let status = rewriter.inline(kernel.body, &arguments, &mut counter);
    let mut builder = rewriter.new;
    let view = builder.value(
        Memory::View(View { element: Scalar::I64, space: Space::SHARED }),
        &[result],
        Type::I64,
    );
    builder.store(counter.0, view, &[]);
    builder.finish(status[0])
}

/// The count so far.
struct Counter(Value);

impl Rewrite for Counter {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        let is_float = data.results.first().is_some_and(|&result| rewriter.old.ty(result).scalar.is_float());
        let weight = match data.kind {
            Kind::Control(Control::Reduce(_)) => return self.reduce(rewriter, op),
            Kind::Control(control) if !data.regions.is_empty() => return self.control(rewriter, op, control),
            Kind::Arith(Arith::Fma) => 2,
            Kind::Arith(Arith::Add | Arith::Sub | Arith::Mul | Arith::Div | Arith::Rem | Arith::Sqrt) => 1,
            Kind::Arith(other) => other.is_math().into(),
            _ => 0,
        };
        rewriter.copy(op, self);
        self.0 = rewriter.new.arith_with(Arith::Add, self.0, if is_float { weight } else { 0 });
    }
}

impl Counter {
    /// Hands the count along after the other values.
    fn control(&mut self, rewriter: &mut Rewriter, op: Op, control: Control) {
        let (old, data, before) = (rewriter.old, &rewriter.old[op], self.0);
        let carried = Vec::from_iter(data.kind.is_loop().then_some(before));
        let operands = [rewriter.get_all(&data.operands), carried.clone()].concat();
        let copy = |&region: &Region| {
            let role = if carried.is_empty() { RegionRole::Once } else { RegionRole::Loop };
            let types = [old.types(&old[region].parameters), vec![Type::I64; carried.len()]].concat();
            let parameters = rewriter.new.open(role, &types);
            let (own, count) = parameters.split_at(old[region].parameters.len());
            self.0 = count.first().copied().unwrap_or(before);
            let mut yields = rewriter.inline(region, own, self);
            let place = if matches!(control, Control::For(_)) { data.results.len() } else { yields.len() };
            yields.insert(place, self.0);
            rewriter.new.close(&yields)
        };
        let regions: Vec<Region> = data.regions.iter().map(copy).collect();
        let control = match control {
            Control::For(form) => Control::For(For { exits_early: form.exits_early, ..For::default() }),
            other => other,
        };
        let types = [old.types(&data.results), vec![Type::I64]].concat();
        let mut results = rewriter.new.push_with_regions(control, &operands, &regions, &types);
        self.0 = results.pop().expect("it has been added");
        rewriter.set_all(&data.results, &results);
    }

    /// A loop beside it goes through the terms again.
    fn reduce(&mut self, rewriter: &mut Rewriter, op: Op) {
        rewriter.copy(op, &mut Verbatim);
        self.terms(rewriter, op, &[]);
    }

    fn terms(&mut self, rewriter: &mut Rewriter, op: Op, indices: &[Value]) {
        let (old, data) = (rewriter.old, &rewriter.old[op]);
        let Some(&count) = data.operands.get(indices.len()) else {
            rewriter.inline(data.regions[0], indices, self);
            let floats = data.results.iter().filter(|&&result| old.ty(result).scalar.is_float()).count();
            self.0 = rewriter.new.arith_with(Arith::Add, self.0, floats as i64);
            return;
        };
        let bounds = [rewriter.new.index(0), rewriter.get(count), rewriter.new.index(1)];
        self.0 = Builder::for_loop_in(rewriter, bounds, &[self.0], |rewriter, index, carried| {
            self.0 = carried[0];
            self.terms(rewriter, op, &[indices, &[index]].concat());
            vec![self.0]
        })[0];
    }
}
