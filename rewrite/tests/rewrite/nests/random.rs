//! Random loop nests whose accesses collide often, for testing the passes that move or copy them.

use fastrand::Rng;
use nc_dialects::{
    Argument, Arith, Builder, Control, Dialect, For, Function, Memory, Region, RegionRole, Scalar, Space,
    Status, Type, Value, View, compare, verify,
};

/// The arguments' shapes. `r` may overlap the others.
const SIGNATURE: &str = "numeric kernel @k(%n: size, %p: i64, %q: i64, %a: mut [i64; %n], \
    %b: mut [i64; %n, 3], %c: [i64; 4], %r: mut i64) {\n%0 = const 0 : i32\nyield %0\n}";

/// Demands that `pass` keeps the meaning of many programs, and returns how many it made shorter or longer.
pub fn check_pass(pass: impl Fn(&Function) -> Function) -> usize {
    let signature = SIGNATURE.parse::<Function>().unwrap().signature;
    let changes = |seed: &u64| {
        let mut rng = Rng::with_seed(*seed);
        let builder = Builder::new(signature.clone(), Default::default(), Dialect::Numeric);
        let before = Generator::kernel(builder, rng.fork());
        let after = pass(&before);
        assert_eq!(verify(&after), Ok(()), "seed {seed}\n{before}");
        for n in [0, 1, 2, 4, 4, 6] {
            let mut arguments = signature.arguments(&[n], |_| rng.i64(-1..5) as u64).unwrap();
            if n > 0 && rng.bool() {
                arguments[6] = Argument::Inside { buffer: 3, offset: 0 };
            }
            if let Err(difference) = compare(&before, &after, &arguments) {
                panic!("seed {seed}, {arguments:?}: {difference}\n{before}\n{after}");
            }
        }
        before.ops_within(before.body).len() != after.ops_within(after.body).len()
    };
    (0..120).filter(changes).count()
}

struct Generator {
    builder: Builder,
    rng: Rng,
    /// Each view in scope, and whether it may be written.
    views: Vec<(Value, bool)>,
    /// The values in scope that are small enough to be indices.
    indices: Vec<Value>,
    /// A hash of everything loaded so far, so that each load matters.
    digest: Value,
}

impl Generator {
    fn kernel(mut builder: Builder, mut rng: Rng) -> Function {
        let [n, p, q, a, b, c, r] = builder.arguments().try_into().unwrap();
        let [one, three, four] = [1, 3, 4].map(|value| builder.index(value));
        // Where `n` is known to be large, `bounds` can take away the conditions around accesses.
        if rng.bool() {
            let is_large = builder.arith(Arith::Le, &[four, n]);
            builder.check(is_large, Status::ARGUMENT);
        }
        let bytes: Vec<u8> = [2i64, 0, 3, 1].into_iter().flat_map(i64::to_le_bytes).collect();
        let table = builder.value(Memory::Table(bytes.into()), &[], Type::I64);
        let mut this = Generator { builder, rng, views: Vec::new(), indices: vec![n, p, q], digest: p };
        this.view(1, &[a, n, one], true);
        this.view(2, &[b, n, three, three, one], true);
        this.view(3, &[c, four, one], false);
        this.view(4, &[table, four, one], false);
        let result = this.view(0, &[r], true);
        this.statements(3);
        this.builder.store(this.digest, result, &[]);
        let status = this.builder.int(Type::I32, 0);
        this.builder.finish(status)
    }

    fn view(&mut self, space: u32, operands: &[Value], is_writable: bool) -> Value {
        let kind = Memory::View(View { element: Scalar::I64, space: Space(space) });
        let view = self.builder.value(kind, operands, Type::I64);
        self.views.push((view, is_writable));
        view
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(2..6) {
            match self.rng.u32(0..if depth == 0 { 7 } else { 13 }) {
                0..3 => self.access(false),
                3..6 => self.access(true),
                6 => self.scratch(),
                7..10 => self.counted_loop(depth - 1),
                10 => self.branch(depth - 1),
                11 => self.while_loop(depth - 1),
                _ => self.reduction(),
            }
        }
    }

    fn constant(&mut self, range: std::ops::Range<i64>) -> Value {
        self.builder.index(self.rng.i64(range))
    }

    fn index(&mut self) -> Value {
        let variable = *self.rng.choice(&self.indices).unwrap();
        match self.rng.u32(0..5) {
            0 | 1 => self.constant(0..3),
            2 => self.builder.arith_with(Arith::Add, variable, self.rng.i64(-1..2)),
            _ => variable,
        }
    }

    fn mix(&mut self, value: Value) {
        let scaled = self.builder.arith_with(Arith::Mul, self.digest, 31);
        self.digest = self.builder.arith(Arith::Add, &[scaled, value]);
    }

    fn condition(&mut self) -> Value {
        let operands = [self.index(), self.index()];
        self.builder.arith(Arith::Lt, &operands)
    }

    /// A load or a store, under a check or a condition that keeps it in bounds.
    fn access(&mut self, writes: bool) {
        let usable: Vec<Value> =
            self.views.iter().filter(|view| view.1 || !writes).map(|view| view.0).collect();
        // Favouring the latest views makes accesses meet.
        let view = usable[self.rng.usize(..usable.len()).max(self.rng.usize(..usable.len()))];
        let view = if self.rng.bool() { view } else { usable[self.rng.usize(..2)] };
        let (mut indices, mut fits) = (Vec::new(), self.builder.boolean(true));
        for extent in self.builder.view(view).extents.to_vec() {
            let index = self.index();
            let is_below = self.builder.is_below(index, extent);
            fits = self.builder.arith(Arith::And, &[fits, is_below]);
            indices.push(index);
        }
        if self.rng.u32(0..12) == 0 {
            self.builder.check(fits, Status::BOUNDS);
            fits = self.builder.boolean(true);
        }
        let digest = self.digest;
        let loaded = self.builder.if_else(fits, |builder, fits| {
            if fits && writes {
                builder.store(digest, view, &indices);
            }
            vec![if fits && !writes { builder.load(view, &indices) } else { digest }]
        })[0];
        self.mix(loaded);
        if !writes && self.rng.u32(0..4) == 0 {
            let index = self.builder.arith_with(Arith::And, loaded, 3);
            self.indices.push(index);
        }
    }

    fn scratch(&mut self) {
        let [bytes, extent, stride] = [24, 3, 1].map(|value| self.builder.index(value));
        let address = self.builder.value(Memory::Alloc, &[bytes], Type::I64);
        let view = self.view(5, &[address, extent, stride], true);
        for index in 0..3 {
            let position = self.builder.index(index);
            self.mix(position);
            self.builder.store(self.digest, view, &[position]);
        }
    }

    /// Fills a region, whose views and indices go out of scope with it.
    fn region(
        &mut self,
        role: RegionRole,
        parameters: usize,
        fill: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Region {
        let outer = (self.views.clone(), self.indices.clone(), self.digest);
        let parameters = self.builder.open(role, &vec![Type::I64; parameters]);
        let yields = fill(self, &parameters);
        (self.views, self.indices, self.digest) = outer;
        self.builder.close(&yields)
    }

    fn counted_loop(&mut self, depth: u32) {
        let start = self.index();
        let end = if self.rng.bool() {
            self.index()
        } else {
            self.builder.arith_with(Arith::Add, start, self.rng.i64(-1..4))
        };
        let form = For { exits_early: self.rng.u32(0..4) == 0, ..For::default() };
        let operands = [start, end, self.constant(1..3), self.digest];
        let body = self.region(RegionRole::Loop, 2, |this, parameters| {
            this.indices.push(parameters[0]);
            this.digest = parameters[1];
            this.statements(depth);
            [this.digest].into_iter().chain(form.exits_early.then(|| this.condition())).collect()
        });
        self.digest = self.builder.push_with_regions(Control::For(form), &operands, &[body], &[Type::I64])[0];
    }

    fn branch(&mut self, depth: u32) {
        let condition = self.condition();
        let regions = [(); 2].map(|()| {
            self.region(RegionRole::Once, 0, |this, _| {
                this.statements(depth);
                vec![this.digest]
            })
        });
        self.digest = self.builder.push_with_regions(Control::If, &[condition], &regions, &[Type::I64])[0];
    }

    /// Counts down, with statements in its test as well as in its body.
    fn while_loop(&mut self, depth: u32) {
        let operands = [self.digest, self.index()];
        let regions = [true, false].map(|is_test| {
            self.region(RegionRole::Loop, 2, |this, parameters| {
                this.digest = parameters[0];
                this.statements(if is_test { 0 } else { depth });
                let left = this.builder.arith_with(Arith::Sub, parameters[1], is_test.into());
                let zero = this.builder.index(0);
                let go_on = is_test.then(|| this.builder.arith(Arith::Le, &[zero, left]));
                go_on.into_iter().chain([this.digest, left]).collect()
            })
        });
        self.digest = self.builder.push_with_regions(Control::While, &operands, &regions, &[Type::I64; 2])[0];
    }

    fn reduction(&mut self) {
        let counts = [self.index(), self.constant(0..8)];
        let float = if self.rng.bool() { Scalar::F32 } else { Scalar::F64 };
        let body = self.region(RegionRole::Loop, 2, |this, parameters| {
            this.indices.extend(parameters);
            this.access(false);
            parameters.iter().for_each(|&index| this.mix(index));
            let (term, scale) = (this.builder.cast(this.digest, float), this.builder.float(float, 0.1));
            vec![this.builder.arith(Arith::Mul, &[term, scale])]
        });
        let total =
            self.builder.push_with_regions(Control::Reduce(Arith::Add), &counts, &[body], &[float.into()])[0];
        let bits = self.builder.bitcast(total, float.signed());
        let bits = self.builder.cast(bits, Scalar::I64);
        self.mix(bits);
    }
}
