//! Random loops of the kinds that vectorise, against the interpreter on every target.

use fastrand::Rng;
use nc_dialects::{
    Argument, Arith, Builder, Control, Dialect, Fate, Function, Memory, RegionRole, Scalar, Space, Status,
    Type, Value, View, compare, verify,
};
use nc_rewrite::{dce, merge_stores, vectorise};

const KERNELS: u64 = 150;
const MAX_STRIDE: i64 = 4;
/// What each array has beyond its last stride.
const MARGIN: i64 = 24;

#[test]
fn vectorising_keeps_the_meaning_of_random_loops() {
    let mut vectorised = 0;
    for seed in 0..KERNELS {
        let mut rng = Rng::with_seed(seed);
        let before = Generator::kernel(rng.fork());
        let target = nc_backend::target(["sse2", "sse4", "avx2", "avx512"][seed as usize % 4]).unwrap();
        let after = vectorise(&dce(&merge_stores(&before)), &target).unwrap();
        vectorised +=
            u64::from(after.verdicts.iter().any(|verdict| matches!(verdict.fate, Fate::Vectorised(_))));
        assert_eq!(verify(&after), Ok(()), "seed {seed}\n{before}");
        for n in [0, 1, rng.i64(2..8), rng.i64(8..40), 64, rng.i64(65..300)] {
            let arguments = arguments(&before, n, &mut rng);
            if let Err(difference) = compare(&before, &after, &arguments) {
                panic!("seed {seed}, n = {n}: {difference}\n{before}\n{after}");
            }
        }
    }
    assert!(vectorised > KERNELS / 3, "only {vectorised} kernels ran in lanes");
}

fn arguments(function: &Function, n: i64, rng: &mut Rng) -> Vec<Argument> {
    let lane = |parameter: &nc_dialects::Parameter| match parameter.lane_type() {
        scalar if scalar.is_float() => scalar.round(rng.f64() * 200.0 - 100.0),
        scalar => scalar.wrap(rng.i128(-100..100)),
    };
    function.signature.arguments(&[n], lane).unwrap()
}

struct Generator {
    builder: Builder,
    rng: Rng,
    n: Value,
    /// The first is only read. Each has the stride that most of its accesses use.
    arrays: Vec<(Value, i64)>,
    index: Value,
    pool: Vec<Value>,
    total: Option<(Arith, Value)>,
}

impl AsMut<Builder> for Generator {
    fn as_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl Generator {
    fn kernel(mut rng: Rng) -> Function {
        let elements = [(); 3].map(|()| Scalar::ALL[rng.usize(1..Scalar::ALL.len())]);
        let [a, b, c] = elements.map(|element| format!("[{element}; ((%n * {MAX_STRIDE}) + {MARGIN})]"));
        let text = format!(
            "numeric kernel @k(%n: size, %a: {a}, %b: mut {b}, %c: mut {c}) {{\n%0 = const 0 : i32\nyield %0\n}}"
        );
        let empty: Function = text.parse().unwrap();
        let mut builder = Builder::new(empty.signature, empty.span, Dialect::Numeric);
        let (pointers, one, limit) = (builder.arguments(), builder.index(1), builder.index(1000));
        let n = pointers[0];
        let is_small = builder.is_below(n, limit);
        builder.check(is_small, Status::ARGUMENT);
        let length = builder.arith_with(Arith::Mul, n, MAX_STRIDE);
        let length = builder.arith_with(Arith::Add, length, MARGIN);
        let view = |k: usize| {
            let kind = Memory::View(View { element: elements[k], space: Space(k as u32 + 1) });
            (
                builder.value(kind, &[pointers[k + 1], length, one], Type::I64),
                [1, 1, -1, 2, -2, 3, 4][rng.usize(..7)],
            )
        };
        let arrays = (0..3).map(view).collect();
        let mut this = Generator { builder, rng, n, arrays, index: n, pool: vec![n], total: None };
        let result = if this.rng.u32(..5) == 0 { this.ordered_sum() } else { this.counted_loop() };
        let (result, zero) = (this.builder.cast(result, elements[2]), this.builder.index(0));
        this.builder.store(result, this.arrays[2].0, &[zero]);
        let status = this.builder.int(Type::I32, 0);
        this.builder.finish(status)
    }

    fn counted_loop(&mut self) -> Value {
        let combine =
            *self.rng.choice(&[Arith::Add, Arith::Mul, Arith::Min, Arith::Max, Arith::Xor]).unwrap();
        let initial =
            self.builder.int([Scalar::U8, Scalar::I32, Scalar::I64][self.rng.usize(..3)], self.rng.i64(0..3));
        let bounds = [self.builder.index(self.rng.i64(0..3)), self.n, self.builder.index(1)];
        Builder::for_loop_in(self, bounds, &[initial], |this, index, carried| {
            (this.index, this.total) = (index, Some((combine, carried[0])));
            this.pool.push(index);
            this.statements(2);
            this.total.iter().map(|&(_, total)| total).collect()
        })[0]
    }

    fn ordered_sum(&mut self) -> Value {
        let float = if self.rng.bool() { Scalar::F32 } else { Scalar::F64 };
        let counts = [self.builder.index(self.rng.i64(0..4)), self.n];
        let counts = &counts[self.rng.usize(..2)..];
        let indices = self.builder.open(RegionRole::Loop, &vec![Type::I64; counts.len()]);
        self.index = indices[indices.len() - 1];
        self.pool.extend(indices);
        let [a, b] = [self.load(), self.operand(float)].map(|value| self.builder.cast(value, float));
        let tenth = self.builder.float(float, 0.1);
        let term = self.builder.arith(Arith::Fma, &[a, tenth, b]);
        let body = self.builder.close(&[term]);
        let total =
            self.builder.push_with_regions(Control::Reduce(Arith::Add), counts, &[body], &[float.into()])[0];
        let bits = self.builder.bitcast(total, float.signed());
        self.builder.arith_with(Arith::Rem, bits, 101)
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..8) {
            let value = match self.rng.u32(..if depth == 0 { 9 } else { 11 }) {
                0..3 => self.load(),
                3..5 => self.arithmetic(),
                5..8 => self.store(),
                8 => self.accumulate(),
                _ => self.branch(depth - 1),
            };
            self.pool.push(value);
        }
    }

    fn operand(&mut self, scalar: Scalar) -> Value {
        let value = self.pool[self.rng.usize(..self.pool.len()).max(self.rng.usize(..self.pool.len()))];
        self.builder.cast(value, scalar)
    }

    fn place(&mut self, array: usize) -> (Value, Value) {
        let (view, usual) = self.arrays[array];
        let stride = if self.rng.u32(..12) == 0 { self.rng.i64(-2..3) } else { usual };
        if self.rng.u32(..16) == 0 {
            let anywhere = self.operand(Scalar::I64);
            return (view, self.builder.arith_with(Arith::And, anywhere, 15));
        }
        let reversed = self.builder.arith(Arith::Sub, &[self.n, self.index]);
        let position =
            self.builder.arith_with(Arith::Mul, if stride < 0 { reversed } else { self.index }, stride.abs());
        let offsets = if self.rng.u32(..6) == 0 { MARGIN - MAX_STRIDE } else { stride.abs().max(1) };
        (view, self.builder.arith_with(Arith::Add, position, self.rng.i64(0..offsets)))
    }

    fn load(&mut self) -> Value {
        let array = self.rng.usize(..4) % 3;
        let (view, index) = self.place(array);
        self.builder.load(view, &[index])
    }

    fn store(&mut self) -> Value {
        let array = self.rng.usize(1..3);
        let (view, index) = self.place(array);
        let element = self.operand(self.builder.view(view).element);
        self.builder.store(element, view, &[index]);
        element
    }

    fn arithmetic(&mut self) -> Value {
        let scalar = self.builder.ty(self.pool[self.pool.len() - 1]).scalar;
        let op = *self.rng.choice(&[Arith::Add, Arith::Sub, Arith::Mul, Arith::Min, Arith::Div]).unwrap();
        let operands = [self.operand(scalar), self.operand(scalar)];
        if op == Arith::Div && scalar.is_integer() {
            let is_nonzero = self.builder.arith_with(Arith::Ne, operands[1], 0);
            self.builder.check(is_nonzero, Status::DIV_ZERO);
        }
        self.builder.arith(op, &operands)
    }

    fn accumulate(&mut self) -> Value {
        let (combine, total) = self.total.expect("the loop has a total");
        let term = self.operand(self.builder.ty(total).scalar);
        self.total = Some((combine, self.builder.arith(combine, &[total, term])));
        term
    }

    fn branch(&mut self, depth: u32) -> Value {
        let scalar = self.builder.ty(self.pool[self.pool.len() - 1]).scalar;
        let compared = [self.operand(scalar), self.operand(scalar)];
        let condition = self.builder.arith(Arith::Lt, &compared);
        let (outer, (combine, total)) = (self.pool.clone(), self.total.expect("the loop has a total"));
        let results = Builder::if_else_in(self, condition, |this, _| {
            this.statements(depth);
            let yields = this.total.iter().map(|&(_, total)| total).collect::<Vec<_>>();
            let value = this.operand(scalar);
            (this.pool, this.total) = (outer.clone(), Some((combine, total)));
            [yields, vec![value]].concat()
        });
        self.total = Some((combine, results[0]));
        results[1]
    }
}
