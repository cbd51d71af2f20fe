//! Builds small kernels in the vector dialect, compiles them, and compares them with the interpreter.

use fastrand::Rng;
use nc_backend::TARGET_NAMES;
use nc_dialects::{
    Access, Argument, Arith, Builder, Dialect, Element, Extent, Function, Kind, Memory, Mode, Parameter,
    ParameterType, Scalar, Signature, Space, Span, Target, Type, Value, interpret, verify,
};
use nc_testing::Loaded;

pub fn targets() -> Vec<Target> {
    TARGET_NAMES
        .into_iter()
        .filter_map(nc_backend::target)
        .filter(|target| nc_backend::levels(target).len() == 1)
        .collect()
}

pub fn array(scalar: Scalar, length: usize) -> ParameterType {
    ParameterType::Data { element: Element::Scalar(scalar), shape: vec![Extent::Constant(length as i64)] }
}

pub fn by_value(scalar: Scalar) -> ParameterType {
    ParameterType::Data { element: Element::Scalar(scalar), shape: Vec::new() }
}

/// A kernel with these parameters, which returns 0 unless a check fails.
pub fn kernel(
    types: impl IntoIterator<Item = ParameterType>,
    body: impl FnOnce(&mut Builder, &[Value]),
) -> Function {
    let parameter = |(position, ty)| {
        let is_array = matches!(&ty, ParameterType::Data { shape, .. } if !shape.is_empty());
        Parameter {
            name: format!("p{position}"),
            ty,
            mode: if is_array { Mode::Mut } else { Mode::In },
            layout: Default::default(),
        }
    };
    let parameters = types.into_iter().enumerate().map(parameter).collect();
    let mut builder = Builder::new(
        Signature { name: "test".into(), parameters, ..Signature::default() },
        Span::default(),
        Dialect::Vector,
    );
    let arguments = builder.arguments();
    body(&mut builder, &arguments);
    let status = builder.int(Type::I32, 0);
    builder.finish(status)
}

/// An access to the array that `pointer` is the start of.
pub fn access(builder: &Builder, pointer: Value, offset: u32) -> Access {
    let position = builder.arguments().iter().position(|&argument| argument == pointer);
    Access { space: Space(position.map_or(0, |position| position as u32 + 1)), offset: offset as i32 }
}

pub fn element(builder: &mut Builder, pointer: Value, index: Value, scalar: Scalar) -> Value {
    let offset = builder.arith_with(Arith::Mul, index, scalar.bytes().into());
    builder.arith(Arith::Add, &[pointer, offset])
}

pub fn read(builder: &mut Builder, pointer: Value, index: Value, ty: Type) -> Value {
    let address = element(builder, pointer, index, ty.scalar);
    builder.value(Memory::Read(access(builder, pointer, 0)), &[address], ty)
}

pub fn write(builder: &mut Builder, pointer: Value, index: Value, value: Value) {
    let address = element(builder, pointer, index, builder.ty(value).scalar);
    builder.statement(Memory::Write(access(builder, pointer, 0)), &[value, address]);
}

/// A loop from 0 to below `end`, which carries nothing.
pub fn repeat(builder: &mut Builder, end: usize, step: u32, body: impl FnOnce(&mut Builder, Value)) {
    let bounds = [0, end as i64, step.into()].map(|bound| builder.index(bound));
    builder.for_loop(bounds, &[], |builder, index, _| {
        body(builder, index);
        Vec::new()
    });
}

/// What a comparison of this type gives, once vectors are split.
pub fn mask_type(target: &Target, ty: Type) -> Type {
    ty.of(if target.mask_registers || !ty.is_vector() { Scalar::Bool } else { ty.scalar.signed() })
}

/// Writes a mask as lanes of `scalar`, each 5 or 9.
pub fn write_mask(builder: &mut Builder, pointer: Value, index: Value, mask: Value, scalar: Scalar) {
    let [yes, no] = [5, 9].map(|number| builder.int(builder.ty(mask).of(scalar), number));
    let lanes = builder.select(mask, yes, no);
    write(builder, pointer, index, lanes);
}

pub fn has(target: &Target, kind: impl Into<Kind>, operands: &[Type], result: Option<Type>) -> bool {
    target.instructions.cost(&kind.into(), operands, &[], result).is_some()
}

/// The bits of a special value, a small number or anything at all.
pub fn lane(rng: &mut Rng, scalar: Scalar) -> u64 {
    match rng.u8(..3) {
        0 => rng.choice(scalar.special_values()).unwrap(),
        1 if scalar.is_float() => scalar.round(f64::from(rng.i32(-400..400)) / 8.0),
        1 => scalar.wrap(rng.i128(-70..70)),
        _ => rng.u64(..) & scalar.all_ones(),
    }
}

pub fn random_arguments(rng: &mut Rng, function: &Function) -> Vec<Argument> {
    function.signature.arguments(&[], |parameter| lane(rng, parameter.lane_type())).unwrap()
}

/// The function after `select`, `schedule` and `allocate`, each verified.
pub fn stages(function: &Function, target: &Target) -> [Function; 3] {
    let checked = |before: &Function, after: Result<Function, _>| {
        let after = after.unwrap_or_else(|errors| panic!("{errors:?} in\n{before}"));
        verify(&after).unwrap_or_else(|errors| panic!("{errors:?} in\n{after}"));
        after
    };
    checked(function, Ok(function.clone()));
    let selected = checked(function, nc_backend::select(function, target));
    let scheduled = checked(&selected, nc_backend::schedule(&selected));
    let allocated = checked(&scheduled, nc_backend::allocate(&scheduled));
    [selected, scheduled, allocated]
}

/// Demands that a kernel compiles, and that it does as the interpreter does on each set of arguments.
pub fn check(function: &Function, target: &Target, calls: &[Vec<Argument>]) {
    let [.., allocated] = stages(function, target);
    let code = [allocated];
    let image = nc_backend::encode(&code).unwrap_or_else(|errors| panic!("{errors:?} in\n{}", code[0]));
    let Some(loaded) = Loaded::new(&image, target) else { return };
    for arguments in calls {
        let expected =
            interpret(function, arguments).unwrap_or_else(|fault| panic!("{fault} in\n{function}"));
        #[allow(unsafe_code)]
        // SAFETY: the interpreter has made the same call safely.
        let verdict = unsafe {
            loaded.check(&function.signature, arguments, |actual| {
                expected.expect_same(actual, &function.signature)
            })
        };
        if let Err(difference) = verdict {
            panic!("on {}, {difference}\n{function}\n{}", target.name, nc_backend::assembly(&code).unwrap());
        }
    }
}
