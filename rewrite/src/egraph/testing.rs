//! Small kernels for the tests of the passes on expressions.

use fastrand::Rng;
use nc_dialects::{
    Argument, Arith, Builder, Dialect, Element, Extent, FpModel, Function, Kind, Memory, Mode, OpData,
    Parameter, ParameterType, Scalar, Signature, Space, Span, Target, Value, View, compare, interpret,
    verify,
};

use crate::dce;

/// The length of each array.
pub const LENGTH: i64 = 512;

pub fn targets() -> impl Iterator<Item = Target> {
    ["sse2", "avx2", "avx512"].into_iter().map(target)
}

pub fn target(name: &str) -> Target {
    nc_backend::target(name).unwrap()
}

/// A kernel on three arrays, of which it may write the last. `body` gets their views in the numeric
/// dialect, and their addresses in the vector dialect.
pub fn kernel(
    dialect: Dialect,
    scalar: Scalar,
    model: FpModel,
    body: impl FnOnce(&mut Builder, [Value; 3]),
) -> Function {
    let ty = ParameterType::Data { element: Element::Scalar(scalar), shape: vec![Extent::Constant(LENGTH)] };
    let parameters = [("w", Mode::In), ("x", Mode::In), ("y", Mode::Mut)].map(|(name, mode)| Parameter {
        layout: Default::default(),
        name: name.into(),
        ty: ty.clone(),
        mode,
    });
    let signature = Signature { name: "test".into(), parameters: parameters.into(), ..Signature::default() };
    let mut builder = Builder::new(signature, Span::default(), dialect);
    builder.model = model;
    let arrays = [0, 1, 2].map(|position| {
        let address = builder.arguments()[position];
        let operands = [address, builder.index(LENGTH), builder.index(1)];
        let view = Memory::View(View { element: scalar, space: Space(position as u32 + 1) });
        if dialect == Dialect::Numeric { builder.value(view, &operands, Scalar::I64) } else { address }
    });
    body(&mut builder, arrays);
    let status = builder.int(Scalar::I32, 0);
    dce(&builder.finish(status))
}

/// `y[i] = body(x[i], y[i], w[0])`.
pub fn elementwise(
    scalar: Scalar,
    model: FpModel,
    body: impl FnOnce(&mut Builder, [Value; 3]) -> Value,
) -> Function {
    kernel(Dialect::Numeric, scalar, model, |b, [w, x, y]| {
        let invariant = element(b, w, 0);
        repeat(b, 200, &[], |b, i, _| {
            let inputs = [load(b, x, i, 1, 0), load(b, y, i, 1, 0), invariant];
            let result = body(b, inputs);
            store(b, result, y, i, 1, 0);
            Vec::new()
        });
    })
}

/// A loop from 0 that carries `initial`.
pub fn repeat(
    builder: &mut Builder,
    trips: i64,
    initial: &[Value],
    body: impl FnOnce(&mut Builder, Value, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let bounds = [0, trips, 1].map(|bound| builder.index(bound));
    builder.for_loop(bounds, initial, body)
}

/// The index `stride * row + offset`.
fn place(builder: &mut Builder, row: Value, stride: i64, offset: i64) -> [Value; 1] {
    let start = builder.arith_with(Arith::Mul, row, stride);
    [builder.arith_with(Arith::Add, start, offset)]
}

pub fn load(builder: &mut Builder, view: Value, row: Value, stride: i64, offset: i64) -> Value {
    let index = place(builder, row, stride, offset);
    builder.load(view, &index)
}

pub fn store(builder: &mut Builder, element: Value, view: Value, row: Value, stride: i64, offset: i64) {
    let index = place(builder, row, stride, offset);
    builder.store(element, view, &index);
}

pub fn store_all(b: &mut Builder, values: &[Value], view: Value) {
    for (&value, position) in values.iter().zip(0..) {
        let index = b.index(position);
        b.store(value, view, &[index]);
    }
}

pub fn element(builder: &mut Builder, view: Value, index: i64) -> Value {
    let index = builder.index(index);
    builder.load(view, &[index])
}

/// One of the special values, a small number, or any bits.
pub fn awkward(scalar: Scalar, special: &[u64], rng: &mut Rng) -> u64 {
    match rng.u32(0..4) {
        0 => small(scalar, rng),
        1 => rng.u64(..) & scalar.all_ones(),
        _ => special[rng.usize(..special.len())],
    }
}

pub fn small(scalar: Scalar, rng: &mut Rng) -> u64 {
    let number = rng.i8(-3..=3);
    if scalar.is_float() { scalar.round(number.into()) } else { scalar.wrap(number.into()) }
}

/// Demands valid IR and the same bits, on awkward inputs.
pub fn assert_same(before: &Function, after: &Function, rng: &mut Rng) {
    assert_eq!(verify(after), Ok(()), "{before}\n{after}");
    let scalar = before.signature.parameters[0].lane_type();
    let special = scalar.special_values();
    let arguments = before.signature.arguments(&[], |_| awkward(scalar, &special, rng)).unwrap();
    if let Err(difference) = compare(before, after, &arguments) {
        panic!("{difference}\n{before}\n{after}");
    }
}

/// Demands valid IR and equal numbers, on inputs so small that no order of operations rounds.
pub fn assert_equal_unrounded(before: &Function, after: &Function, rng: &mut Rng) {
    assert_eq!(verify(after), Ok(()), "{before}\n{after}");
    let scalar = before.signature.parameters[0].lane_type();
    let arguments = before.signature.arguments(&[], |_| small(scalar, rng)).unwrap();
    let [expected, actual] = [before, after].map(|function| {
        let written: Argument = interpret(function, &arguments).unwrap().arguments.remove(2);
        let number = |bits| if scalar.is_float() { scalar.to_float(bits) } else { bits as f64 };
        written.lanes(scalar).into_iter().map(number).collect::<Vec<f64>>()
    });
    assert!(expected == actual, "the results differ\n{before}\n{after}");
}

/// The ops directly in the first loop, or in the body if it has none.
pub fn hot_ops(function: &Function) -> Vec<&OpData> {
    let first_loop = function.ops_within(function.body).into_iter().find(|&op| function[op].kind.is_loop());
    let region = first_loop.map_or(function.body, |op| function[op].regions[0]);
    function[region].ops.iter().map(|&op| &function[op]).collect()
}

/// How many of the [`hot_ops`] are of this kind, leaving out arithmetic on indices.
pub fn count(function: &Function, kind: impl Into<Kind>) -> usize {
    let kind = kind.into();
    let counts = |data: &&OpData| data.kind == kind && function.ty(data.results[0]).scalar != Scalar::I64;
    hot_ops(function).into_iter().filter(counts).count()
}
