//! The builder's folds, sharing and placement.

use fastrand::Rng;
use nc_dialects::{
    Access, Argument, Arith, ArithShape, FpModel, Function, Kind, Memory, OpData, Scalar, Space, Span, Type,
    Value, Verbatim, compare, rebuild, verify,
};

use crate::kernel;

/// The names of the ops that are left after copying through a builder, constants aside.
fn surviving(parameters: &str, body: &str) -> String {
    let rebuilt = rebuild(&kernel("vector", parameters, body), &mut Verbatim);
    assert_eq!(verify(&rebuilt), Ok(()));
    let names = rebuilt.ops_within(rebuilt.body).into_iter().map(|op| rebuilt[op].kind.name());
    names.filter(|&name| name != "const").collect::<Vec<_>>().join(" ")
}

#[test]
fn exact_identities_fold() {
    let integers =
        "%a = add %x, %c0 : i64\n%b = mul %c1, %a : i64\n%c = min %b, %x : i64\n%d = sub %c, %x : i64";
    assert_eq!(surviving("%x: i64", integers), "");
    assert_eq!(
        surviving(
            "%x: f32",
            "%v = splat %x : f32x4\n%w = permute<3, 0, _, 1> %v : f32x4\n%y = extract<1> %w : f32"
        ),
        "splat"
    );
    assert_eq!(surviving("", "%t = lt %c0, %c1 : bool\ncheck<NC_ERR_BOUNDS> %t"), "");
}

#[test]
fn what_is_not_exact_stays() {
    let floats =
        "%zero = const 0.0 : f32\n%a = add %x, %zero : f32\n%b = sub %x, %x : f32\n%c = eq %x, %x : bool";
    assert_eq!(surviving("%x: f32", floats), "add sub eq");
    assert_eq!(surviving("", "%a = div %c1, %c0 : i64"), "div");
    assert_eq!(surviving("%x: i32", "%a = cast %x : i8\n%b = cast %a : i32"), "cast cast");
}

#[test]
fn equal_ops_are_shared_within_one_model() {
    let body = "%a = add %x, %y : f32\n%b = add %y, %x : f32\n%c = add fast %x, %y : f32";
    assert_eq!(surviving("%x: f32, %y: f32", body), "add add");
    assert_eq!(surviving("%x: [i8; 1]", "%a = read<@1> %x : i8\n%b = read<@1> %x : i8"), "read read");
}

#[test]
fn only_ops_that_cannot_fail_leave_a_loop() {
    let body = "for %c0 to %n step %c1 (%i: i64) {
        %a = div %n, %x : i64
        %b = div %n, %c2 : i64
        %c = mul %i, %b : i64
    }";
    assert_eq!(surviving("%n: size, %x: i64", body), "div for div mul");
}

/// Random ops on few values, so that folds have something to find, added with no builder.
struct Generator {
    function: Function,
    values: Vec<Value>,
    random: Rng,
}

impl Generator {
    fn add(&mut self, kind: impl Into<Kind>, operands: &[Value], results: &[Type]) -> Option<Value> {
        let data = OpData::new(kind.into(), operands, Span::default(), FpModel::default());
        let op = self.function.append(self.function.body, data, results);
        self.values.extend(&self.function[op].results);
        self.function[op].results.first().copied()
    }

    fn operand(&mut self, ty: Type) -> Value {
        let recent = self
            .values
            .iter()
            .rev()
            .filter(|&&value| self.function.ty(value) == ty)
            .nth(self.random.usize(..3));
        recent.copied().filter(|_| self.random.u8(..4) > 0).unwrap_or_else(|| {
            let number = self.random.i8(-1..3);
            let bits = if ty.scalar.is_float() {
                ty.scalar.round(number.into())
            } else {
                ty.scalar.wrap(number.into())
            };
            self.add(Kind::Const(vec![bits; ty.lanes as usize].into()), &[], &[ty]).unwrap()
        })
    }

    /// Adds an op on an earlier value, unless the one drawn does not suit that value.
    fn step(&mut self) -> Option<Value> {
        let first = self.values[self.random.usize(self.values.len().saturating_sub(4)..self.values.len())];
        let ty = self.function.ty(first);
        let to = self.random.choice(&Scalar::ALL[1..]).copied()?;
        let favourites =
            [Arith::Cast, Arith::Select, Arith::Add, Arith::Sub, Arith::Mul, Arith::Not, Arith::Lt];
        let ops = if self.random.bool() { Arith::BASIC } else { &favourites };
        let op = *self.random.choice(ops).filter(|op| op.accepts(ty.scalar))?;
        let mut operands: Vec<Value> = (1..op.arity()).map(|_| self.operand(ty)).collect();
        operands.insert(self.random.usize(..op.arity()), first);
        let result = match op.shape() {
            ArithShape::Same(_) if matches!(op, Arith::Div | Arith::Rem) => {
                operands[1] = self.add(Kind::Const(vec![1; ty.lanes as usize].into()), &[], &[ty])?;
                ty
            }
            ArithShape::Same(_) => ty,
            ArithShape::Compare => ty.of(Scalar::Bool),
            ArithShape::Select => {
                operands[0] = self.operand(ty.of(Scalar::Bool));
                ty
            }
            ArithShape::Convert if ty.scalar == Scalar::Bool => {
                Some(ty.of(to.signed())).filter(|_| op == Arith::Cast)?
            }
            ArithShape::Convert if op == Arith::Bitcast => ty.of(ty.scalar.unsigned()),
            ArithShape::Convert => ty.of(op.fixed_types().map_or(to, |(_, only)| only)),
        };
        self.add(op, &operands, &[result])
    }
}

#[test]
fn folds_keep_the_value_of_random_expressions() {
    for seed in 0..1500 {
        let mut random = Rng::with_seed(seed);
        let ty = Scalar::ALL[random.usize(1..Scalar::ALL.len())].by(random.u32(1..3));
        let parameters = format!("%x: [{}; 2], %y: out [u8; 1024]", ty.scalar);
        let function = kernel("vector", &parameters, &format!("%v = read<@1> %x : {ty}"));
        let body = &function[function.body];
        let (read, output) = (function[body.ops[3]].results[0], body.parameters[1]);
        let mut generator = Generator { function, values: vec![read], random };
        for offset in (0..30).map(|slot| 16 * slot) {
            let Some(value) =
                generator.step().filter(|&value| generator.function.ty(value).scalar != Scalar::Bool)
            else {
                continue;
            };
            // The output is compared as bytes, and `min` gives every NaN the same bits.
            let value = generator.add(Arith::Min, &[value, value], &[generator.function.ty(value)]).unwrap();
            generator.add(Memory::Write(Access { space: Space(2), offset }), &[value, output], &[]);
        }
        let Generator { function, mut random, .. } = generator;
        let rebuilt = rebuild(&function, &mut Verbatim);
        assert_eq!((verify(&function), verify(&rebuilt)), (Ok(()), Ok(())));
        let special = ty.scalar.special_values();
        for _ in 0..4 {
            let x = Argument::from_lanes(ty.scalar, [0; 2].map(|_| special[random.usize(..special.len())]));
            let compared = compare(&function, &rebuilt, &[x, Argument::Buffer(vec![0; 1024])]);
            compared.unwrap_or_else(|problem| panic!("{problem}\n{function}{rebuilt}"));
        }
    }
}
