//! Random kernels of integer arithmetic, loops and checked accesses, and calls with extreme arguments.

use fastrand::Rng;
use nc_dialects::{
    Argument, Arith, Builder, Control, Dialect, For, Function, MAX_EXTENT, Memory, RegionRole, Scalar, Space,
    Status, Type, Value, View,
};

const SIGNATURE: &str = "numeric kernel @random(%n: size, %m: size, %k: i64, %j: i64, %b: i32, \
    %x: mut [i64; %n], %y: mut [i64; %n, %m], %total: mut [i64; 1]) {\n%ok = const 0 : i32\nyield %ok\n}";

const TYPES: [Scalar; 6] = [Scalar::I8, Scalar::U8, Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64];

const EXTREMES: [i64; 12] = [
    i64::MIN,
    i64::MAX,
    1 << 62,
    -1 << 62,
    i64::MAX / 3 * 2,
    1 << 48,
    1 << 32,
    1 << 31,
    -1 << 31,
    256,
    128,
    -128,
];

fn number(random: &mut Rng, one_extreme_in: u32) -> i64 {
    let near = if random.u32(..one_extreme_in) == 0 { EXTREMES[random.usize(..EXTREMES.len())] } else { 1 };
    near.wrapping_add(random.i64(-3..=3))
}

pub fn arguments(function: &Function, random: &mut Rng) -> Vec<Argument> {
    let sizes = [random.i64(0..9), random.i64(0..6)];
    function
        .signature
        .arguments(&sizes, |parameter| parameter.lane_type().wrap(number(random, 4).into()))
        .unwrap()
}

pub fn kernel(seed: u64) -> Function {
    let empty: Function = SIGNATURE.parse().unwrap();
    let mut builder = Builder::new(empty.signature, empty.span, Dialect::Numeric);
    let [n, m, k, j, b, x, y, total] = builder.arguments()[..] else { unreachable!() };
    let (one, limit, cell) = (builder.index(1), builder.index(MAX_EXTENT), builder.index(8));
    for size in [n, m] {
        let is_valid = builder.is_below(size, limit);
        builder.check(is_valid, Status::ARGUMENT);
    }
    let scratch = builder.value(Memory::Alloc, &[cell], Type::I64);
    let mut view = |space, operands: &[Value]| {
        builder.value(Memory::View(View { element: Scalar::I64, space: Space(space) }), operands, Type::I64)
    };
    let arrays = [view(1, &[x, n, one]), view(2, &[y, n, m, m, one])];
    let (total, unread) = (view(3, &[total]), view(4, &[scratch]));
    let pool = vec![b, k, j, m, n];
    let mut generator =
        Generator { builder, random: Rng::with_seed(seed), pool, arrays, total, unread, indices: Vec::new() };
    generator.block(3);
    let status = generator.builder.int(Type::I32, 0);
    generator.builder.finish(status)
}

struct Generator {
    builder: Builder,
    random: Rng,
    /// The integers in scope.
    pool: Vec<Value>,
    /// Those of the enclosing loops.
    indices: Vec<Value>,
    arrays: [Value; 2],
    total: Value,
    unread: Value,
}

impl AsMut<Builder> for Generator {
    fn as_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// Most often a recent value, so that conditions and their uses meet.
    fn operand(&mut self, scalar: Scalar) -> Value {
        let recent = if self.random.bool() { self.pool.len() - 3 } else { 0 };
        let value = match self.random.u32(..4) {
            0 => self.builder.index(number(&mut self.random, 8)),
            _ => self.pool[self.random.usize(recent..self.pool.len())],
        };
        self.builder.cast(value, scalar)
    }

    fn scalar(&mut self) -> Scalar {
        if self.random.u32(..4) == 0 { self.pick(&TYPES) } else { Scalar::I64 }
    }

    fn expression(&mut self, scalar: Scalar) -> Value {
        use Arith::{
            Abs, Add, And, Div, Max, Min, Mul, Neg, Not, Or, Popcount, Rem, Select, Shl, Shr, Sub, Xor,
        };
        let op = match self.random.bool() {
            true => self.pick(&[Add, Sub]),
            false => {
                self.pick(&[Mul, Div, Rem, Shl, Shr, And, Or, Xor, Min, Max, Abs, Neg, Not, Popcount, Select])
            }
        };
        let mut operands: Vec<Value> = (0..op.arity()).map(|_| self.operand(scalar)).collect();
        if op == Select {
            operands[0] = self.condition();
        } else if matches!(op, Div | Rem | Shl | Shr | And) && self.random.bool() {
            let constant = self.pick(&[1, 2, 3, 4, 7, -4]);
            operands[1] = self.builder.int(scalar, constant);
        } else if matches!(op, Div | Rem) {
            let is_nonzero = self.builder.arith_with(Arith::Ne, operands[1], 0);
            self.builder.check(is_nonzero, Status::DIV_ZERO);
        }
        let value = self.builder.arith(op, &operands);
        self.pool.push(value);
        value
    }

    /// Affine in the loops' indices, or now and then anything.
    fn subscript(&mut self) -> Value {
        if self.indices.is_empty() || self.random.u32(..6) == 0 {
            return self.expression(Scalar::I64);
        }
        let mut sum = self.builder.index(0);
        for _ in 0..self.pick(&[1, 1, 2]) {
            let mut term = self.indices[self.random.usize(..self.indices.len())];
            if self.random.u32(..4) == 0 {
                let stride = self.pool[self.random.usize(1..5)];
                term = self.builder.arith(Arith::Mul, &[term, stride]);
            }
            sum = self.builder.arith(Arith::Add, &[sum, term]);
        }
        match self.random.u32(..4) {
            0 => sum,
            1 => self.builder.arith_with(Arith::Add, sum, self.random.i64(-1..=1)),
            2 => self.builder.arith(Arith::Add, &[self.pool[self.random.usize(1..5)], sum]),
            _ => self.builder.arith(Arith::Sub, &[self.pool[self.random.usize(1..5)], sum]),
        }
    }

    fn condition(&mut self) -> Value {
        match self.random.u32(..10) {
            0 => {
                let (op, parts) = (self.pick(&[Arith::And, Arith::Or]), [self.condition(), self.condition()]);
                self.builder.arith(op, &parts)
            }
            1 => {
                let opposite = self.condition();
                self.builder.arith(Arith::Not, &[opposite])
            }
            2 => {
                let (first, known) = (self.condition(), self.builder.boolean(self.random.bool()));
                let short_circuits = self.random.bool();
                Builder::if_else_in(self, first, |generator, side| {
                    vec![if side == short_circuits {
                        known
                    } else {
                        generator.scoped(&[], &[], Generator::condition)
                    }]
                })[0]
            }
            choice => {
                let scalar = self.scalar();
                let left = if choice < 6 { self.subscript() } else { self.operand(scalar) };
                let mut sides = [self.builder.cast(left, scalar), self.operand(scalar)];
                self.random.shuffle(&mut sides);
                let op = self.pick(&[Arith::Lt, Arith::Lt, Arith::Le, Arith::Le, Arith::Eq, Arith::Ne]);
                self.builder.arith(op, &sides)
            }
        }
    }

    /// Makes a value part of the kernel's output.
    fn observe(&mut self, value: Value) {
        let builder = &mut self.builder;
        let (so_far, value) = (builder.load(self.total, &[]), builder.cast(value, Scalar::I64));
        let mixed = builder.arith_with(Arith::Mul, so_far, 31);
        let mixed = builder.arith(Arith::Add, &[mixed, value]);
        builder.store(mixed, self.total, &[]);
    }

    fn access(&mut self) -> Value {
        let view = self.pick(&[self.arrays[0], self.arrays[0], self.arrays[1]]);
        let mut indices = Vec::new();
        for extent in self.builder.view(view).extents.to_vec() {
            let index = self.subscript();
            let is_inside = self.builder.is_below(index, extent);
            self.builder.check(is_inside, Status::BOUNDS);
            indices.push(index);
        }
        self.builder.load(view, &indices)
    }

    fn block(&mut self, depth: u32) {
        for _ in 0..self.random.u32(1..4) {
            let scalar = self.scalar();
            let value = match self.random.u32(..if depth == 0 { 6 } else { 13 }) {
                0..=2 => self.expression(scalar),
                3 | 4 => self.access(),
                5 => {
                    let (condition, status) = (self.condition(), self.pick(&[Status::BOUNDS, Status::RANGE]));
                    self.builder.check(condition, status);
                    continue;
                }
                6 | 7 => self.branch(depth - 1, scalar),
                8 => self.while_loop(depth - 1, scalar),
                9 => self.reduction(),
                _ => self.for_loop(depth - 1, scalar),
            };
            self.pool.push(value);
            if self.random.u32(..4) == 0 {
                let value = self.builder.cast(value, Scalar::I64);
                self.builder.store(value, self.unread, &[]);
            } else {
                self.observe(value);
            }
        }
    }

    fn scoped<T>(
        &mut self,
        indices: &[Value],
        others: &[Value],
        inside: impl FnOnce(&mut Generator) -> T,
    ) -> T {
        let outer = (self.pool.len(), self.indices.len());
        self.pool.extend(others.iter().chain(indices));
        self.indices.extend(indices);
        let result = inside(self);
        self.pool.truncate(outer.0);
        self.indices.truncate(outer.1);
        result
    }

    fn branch(&mut self, depth: u32, scalar: Scalar) -> Value {
        let condition = self.condition();
        Builder::if_else_in(self, condition, |generator, side| {
            generator.scoped(&[], &[], |generator| {
                if side || generator.random.bool() {
                    generator.block(depth);
                }
                vec![generator.operand(scalar)]
            })
        })[0]
    }

    fn for_loop(&mut self, depth: u32, scalar: Scalar) -> Value {
        let start = if self.random.bool() { self.builder.index(0) } else { self.operand(Scalar::I64) };
        let end = match self.random.u32(..4) {
            0 => self.builder.arith_with(Arith::Add, start, self.random.i64(0..6)),
            1 => self.operand(Scalar::I64),
            _ => self.pool[self.random.usize(3..5)],
        };
        let step = if self.random.u32(..3) == 0 { self.operand(Scalar::I64) } else { self.builder.index(1) };
        let step = self.builder.arith_with(Arith::Max, step, 1);
        let (initial, increment) = (self.operand(scalar), self.operand(scalar));
        let kind = For { exits_early: self.random.u32(..5) == 0, ..For::default() };
        let parameters = self.builder.open(RegionRole::Loop, &[Type::I64, scalar.into()]);
        let yields = self.scoped(&parameters[..1], &parameters[1..], |generator| {
            generator.block(depth);
            let added = if generator.random.bool() { increment } else { generator.operand(scalar) };
            let next = generator.builder.arith(Arith::Add, &[parameters[1], added]);
            let next = generator.pick(&[next, next, next, initial, parameters[1]]);
            [next].into_iter().chain(kind.exits_early.then(|| generator.condition())).collect::<Vec<_>>()
        });
        let body = self.builder.close(&yields);
        self.builder.push_with_regions(
            Control::For(kind),
            &[start, end, step, initial],
            &[body],
            &[scalar.into()],
        )[0]
    }

    fn while_loop(&mut self, depth: u32, scalar: Scalar) -> Value {
        let (initial, limit, step) =
            (self.operand(scalar), self.operand(scalar), self.pick(&[1, 1, 2, 3, -1, -2]));
        let (op, ahead) = (self.pick(&[Arith::Lt, Arith::Le]), self.pick(&[0, 0, 2]));
        let tested = self.builder.open(RegionRole::Loop, &[scalar.into()])[0];
        let moving = self.builder.arith_with(Arith::Add, tested, ahead);
        let go_on = self.builder.arith(op, &if step > 0 { [moving, limit] } else { [limit, moving] });
        let test = self.builder.close(&[go_on, tested]);
        let counter = self.builder.open(RegionRole::Loop, &[scalar.into()])[0];
        let index = self.builder.cast(counter, Scalar::I64);
        self.scoped(&[index], &[counter], |generator| generator.block(depth));
        let next = self.builder.arith_with(Arith::Add, counter, step);
        let body = self.builder.close(&[next]);
        self.builder.push_with_regions(Control::While, &[initial], &[test, body], &[scalar.into()])[0]
    }

    fn reduction(&mut self) -> Value {
        let counts: Vec<Value> =
            (0..self.random.u32(1..3)).map(|_| self.pool[self.random.usize(3..5)]).collect();
        let indices = self.builder.open(RegionRole::Loop, &vec![Type::I64; counts.len()]);
        let term = self.scoped(&indices, &[], Generator::access);
        let term = self.builder.cast(term, Scalar::F64);
        let body = self.builder.close(&[term]);
        let sum = self.builder.push_with_regions(
            Control::Reduce(Arith::Add),
            &counts,
            &[body],
            &[Scalar::F64.into()],
        );
        self.builder.cast(sum[0], Scalar::I64)
    }
}
