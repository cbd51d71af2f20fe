//! Random programs: nested control flow, checks and calls, with more values live than there are registers.

use fastrand::Rng;
use nc_dialects::{
    Arith, ArithShape, Builder, Control, For, Function, Memory, RegionRole, Scalar, Status, Target, Type,
    Value, Vector,
};

use crate::harness::{array, check, has, kernel, lane, mask_type, random_arguments, read, targets, write};

const SCALARS: [Scalar; 6] = [Scalar::U8, Scalar::I16, Scalar::I32, Scalar::I64, Scalar::F32, Scalar::F64];

/// Of each array.
const LENGTH: usize = 1024;

/// Ops that other lowerings take in, which is where mistakes hide.
const FAVOURITES: &[Arith] = &[
    Arith::Select,
    Arith::Not,
    Arith::And,
    Arith::Or,
    Arith::Xor,
    Arith::Add,
    Arith::Neg,
    Arith::Fma,
    Arith::Lt,
];

pub fn program(seed: u64, target: &Target) -> Function {
    let mut rng = Rng::with_seed(seed);
    let mut types = vec![Type::I64];
    for _ in 0..rng.usize(1..4) {
        let scalar = SCALARS[rng.usize(..SCALARS.len())];
        types.push(scalar.by(target.lanes(scalar.bytes())
            >> [0, 0, 1, 6][rng.usize(..4)].min(target.lanes(scalar.bytes()).ilog2())));
    }
    kernel(SCALARS.map(|scalar| array(scalar, LENGTH)), |builder, arrays| {
        let mut generator =
            Generator { rng, target, arrays, types, values: Vec::new(), indices: Vec::new(), depth: 0 };
        let count = generator.rng.usize(5..120);
        generator.statements(builder, count);
    })
}

struct Generator<'a> {
    rng: Rng,
    target: &'a Target,
    arrays: &'a [Value],
    types: Vec<Type>,
    /// Those in scope that more than one op may use.
    values: Vec<Value>,
    /// Those of the loops around.
    indices: Vec<Value>,
    depth: u32,
}

impl Generator<'_> {
    /// Adds statements, and then stores many of their values, which keeps them alive.
    fn statements(&mut self, builder: &mut Builder, count: usize) {
        let first = self.values.len();
        for _ in 0..count {
            let ty = self.ty();
            match self.rng.u8(..if self.depth < 3 { 40 } else { 34 }) {
                0..28 => {
                    let value = self.expression(builder, ty, 3);
                    self.values.push(value);
                }
                28..33 => {
                    let value = self.expression(builder, ty, 2);
                    self.store(builder, value);
                }
                33 => self.call(builder),
                34 | 35 => self.for_loop(builder),
                36 => self.while_loop(builder),
                37 | 38 => self.if_else(builder),
                _ => self.attempt(builder),
            }
        }
        for position in first..self.values.len() {
            if self.rng.u8(..4) > 0 {
                self.store(builder, self.values[position]);
            }
        }
    }

    fn ty(&mut self) -> Type {
        self.types[self.rng.usize(..self.types.len())]
    }

    fn place(&mut self, builder: &mut Builder, scalar: Scalar) -> (Value, Value) {
        let array = self.arrays[SCALARS.iter().position(|&other| other == scalar).unwrap()];
        let offset = if self.rng.bool() { self.rng.i64(0..20) } else { self.rng.i64(0..LENGTH as i64 - 80) };
        let start = self.rng.choice(&self.indices).copied().unwrap_or_else(|| builder.index(0));
        (array, builder.arith_with(Arith::Add, start, offset))
    }

    fn store(&mut self, builder: &mut Builder, value: Value) {
        let (array, index) = self.place(builder, builder.ty(value).scalar);
        write(builder, array, index, value);
    }

    fn leaf(&mut self, builder: &mut Builder, ty: Type) -> Value {
        let known: Vec<Value> =
            self.values.iter().copied().filter(|&value| builder.ty(value) == ty).collect();
        match (self.rng.u8(..9), self.rng.choice(known)) {
            (0, _) => builder.bits(ty, lane(&mut self.rng, ty.scalar)),
            (1, _) if ty.is_vector() => {
                let scalar = self.leaf(builder, ty.scalar.into());
                builder.splat(scalar, ty.lanes)
            }
            (2, Some(value)) if ty.is_vector() => {
                // Blends and the like have no EVEX form, so they narrow the choice of registers.
                let (other, turn) = (self.leaf(builder, ty), self.rng.u32(..3));
                builder.permute(
                    &[value, other],
                    (0..ty.lanes).map(|lane| (lane + turn) % ty.lanes + self.rng.u32(..2) * ty.lanes),
                )
            }
            (4.., Some(value)) => value,
            _ => {
                let (array, index) = self.place(builder, ty.scalar);
                read(builder, array, index, ty)
            }
        }
    }

    fn expression(&mut self, builder: &mut Builder, ty: Type, depth: u32) -> Value {
        let choices = if self.rng.bool() { FAVOURITES } else { Arith::BASIC };
        let op = choices[self.rng.usize(..choices.len())];
        // A NaN's sign is unspecified, a power might be too large, and a divisor might be zero.
        let is_defined = !matches!(op, Arith::CopySign | Arith::Scale)
            && (ty.scalar.is_float() || !matches!(op, Arith::Div | Arith::Rem));
        match op.shape() {
            _ if depth == 0 || !is_defined || !op.accepts(ty.scalar) => self.leaf(builder, ty),
            ArithShape::Select => {
                let mask = self.mask(builder, ty, depth - 1);
                let [if_true, if_false] = [depth - 1, 0].map(|depth| self.expression(builder, ty, depth));
                builder.select(mask, if_true, if_false)
            }
            ArithShape::Same(arity) if has(self.target, op, &vec![ty; arity], Some(ty)) => {
                let operands: Vec<Value> =
                    (0..arity).map(|_| self.expression(builder, ty, depth - 1)).collect();
                builder.arith(op, &operands)
            }
            _ => self.expression(builder, ty, depth - 1),
        }
    }

    /// A mask for lanes of `ty`. A `bool` may come from comparing any type.
    fn mask(&mut self, builder: &mut Builder, ty: Type, depth: u32) -> Value {
        let compared = if ty.is_vector() { ty } else { self.ty() };
        let op = [Arith::Eq, Arith::Ne, Arith::Lt, Arith::Le, Arith::And, Arith::Or, Arith::Xor, Arith::Not]
            [self.rng.usize(..if depth == 0 { 4 } else { 8 })];
        if op.shape() != ArithShape::Compare {
            let operands: Vec<Value> = (0..op.arity()).map(|_| self.mask(builder, ty, depth - 1)).collect();
            return builder.arith(op, &operands);
        }
        let operands = [depth, 0].map(|depth| self.expression(builder, compared, depth));
        let mask = builder.value(op, &operands, mask_type(self.target, compared));
        if compared.lanes == ty.lanes { mask } else { builder.value(Vector::Any, &[mask], Type::BOOL) }
    }

    fn leaves(&mut self, builder: &mut Builder) -> Vec<Value> {
        let types: Vec<Type> = (0..self.rng.usize(..6)).map(|_| self.ty()).collect();
        types.into_iter().map(|ty| self.leaf(builder, ty)).collect()
    }

    /// Fills a region that sees `parameters`, and gives values of these types for it to yield.
    fn region(&mut self, builder: &mut Builder, parameters: &[Value], types: &[Type]) -> Vec<Value> {
        let outer = self.values.len();
        self.values.extend(parameters);
        self.depth += 1;
        let count = self.rng.usize(..16);
        self.statements(builder, count);
        let mut yields = Vec::new();
        for &ty in types {
            let depth = self.rng.u32(..2);
            yields.push(self.expression(builder, ty, depth));
        }
        self.depth -= 1;
        self.values.truncate(outer);
        yields
    }

    /// A number from 0 to 7.
    fn count(&mut self, builder: &mut Builder) -> Value {
        let any = self.leaf(builder, Type::I64);
        builder.arith_with(Arith::And, any, 7)
    }

    fn for_loop(&mut self, builder: &mut Builder) {
        let bounds =
            [builder.index(self.rng.i64(0..2)), self.count(builder), builder.index(self.rng.i64(1..4))];
        let (initial, exits_early) = (self.leaves(builder), self.rng.bool());
        let types = builder.types(&initial);
        let parameters = builder.open(RegionRole::Loop, &[&[Type::I64], &types[..]].concat());
        self.indices.push(parameters[0]);
        let mut yields = self.region(builder, &parameters, &types);
        yields.extend(exits_early.then(|| self.mask(builder, Type::I64, 1)));
        self.indices.pop();
        let body = builder.close(&yields);
        self.values.extend(builder.push_with_regions(
            Control::For(For { exits_early, ..For::default() }),
            &[&bounds, &initial[..]].concat(),
            &[body],
            &types,
        ));
    }

    fn while_loop(&mut self, builder: &mut Builder) {
        let initial = [vec![self.count(builder)], self.leaves(builder)].concat();
        let (types, has_branch) = (builder.types(&initial[1..]), self.rng.bool());
        let test = |builder: &mut Builder, carried: &[Value]| {
            let is_positive = builder.arith_with(Arith::Le, carried[0], 0);
            let is_positive = builder.arith(Arith::Not, &[is_positive]);
            if has_branch {
                builder.if_else(is_positive, |builder, side| vec![builder.boolean(side)])[0]
            } else {
                is_positive
            }
        };
        let results = builder.while_loop(&initial, test, |builder, carried| {
            [vec![builder.arith_with(Arith::Sub, carried[0], 2)], self.region(builder, carried, &types)]
                .concat()
        });
        self.values.extend(results);
    }

    fn if_else(&mut self, builder: &mut Builder) {
        let (condition, examples) = (self.mask(builder, Type::I64, 2), self.leaves(builder));
        let types = builder.types(&examples);
        let results = builder.if_else(condition, |builder, _| self.region(builder, &[], &types));
        self.values.extend(results);
    }

    fn attempt(&mut self, builder: &mut Builder) {
        builder.open(RegionRole::Once, &[]);
        for status in [Status::BOUNDS, Status::RANGE, Status::BOUNDS] {
            let condition = self.mask(builder, Type::I64, 2);
            builder.check(condition, status);
            self.region(builder, &[], &[]);
        }
        let passed = builder.int(Type::I32, 0);
        let body = builder.close(&[passed]);
        let status = builder.push_with_regions(Control::Attempt, &[], &[body], &[Type::I32])[0];
        self.store(builder, status);
    }

    /// Passes a value through the heap.
    fn call(&mut self, builder: &mut Builder) {
        let (ty, bytes, zero) = (self.ty(), builder.index(64), builder.index(0));
        let (value, heap) =
            (self.leaf(builder, ty), builder.value(Memory::Call("malloc"), &[bytes], Type::I64));
        write(builder, heap, zero, value);
        self.values.push(read(builder, heap, zero, ty));
        builder.statement(Memory::Call("free"), &[heap]);
    }
}

#[test]
fn random_programs_match_the_interpreter() {
    for (target, first) in targets().iter().zip((0..).step_by(1000)) {
        for seed in first..first + 8 {
            let (function, mut rng) = (program(seed, target), Rng::with_seed(seed));
            check(&function, target, &[(); 3].map(|()| random_arguments(&mut rng, &function)));
        }
    }
}
