//! Random programs over wide vectors: arithmetic, masks of mixed widths, memory and control flow.

use fastrand::Rng;
use nc_dialects::{
    Arith, Control, For, Function, Memory, RegionRole, Scalar, Type, Value, Vector, compare, verify,
};
use nc_rewrite::split;

use crate::kernel::{INPUT_BYTES, Kernel, arguments, check, targets};
use crate::permutes::indices;

const LENGTHS: [u32; 12] = [2, 3, 4, 5, 8, 12, 16, 17, 23, 32, 47, 64];

fn random_program(seed: u64) -> Function {
    let mut random = Rng::with_seed(seed);
    let lanes = random.choice(LENGTHS).unwrap();
    let mut generator = Generator { kernel: Kernel::new(), random, lanes, made: Vec::new() };
    (0..3).for_each(|_| generator.statement());
    generator.kernel.finish()
}

#[test]
fn random_programs() {
    for (target, position) in targets().zip(0..) {
        for seed in 0..60 {
            check(&random_program(seed * 8 + position), &target, &[i64::MIN, 1, 3, 22, i64::MAX]);
        }
    }
}

#[test]
fn what_is_split_can_be_split_for_another_target() {
    let targets: Vec<_> = targets().collect();
    for seed in 0..25 {
        let function = random_program(seed as u64);
        let [first, second] = [seed, seed / targets.len()].map(|k| &targets[k % targets.len()]);
        let twice = split(&split(&function, first), second);
        verify(&twice).unwrap();
        compare(&function, &twice, &arguments(3)).unwrap();
    }
}

#[test]
fn long_chains_of_permutes_and_masks() {
    let mut kernel = Kernel::new();
    let mut vector = kernel.read(Scalar::I32.by(8), 0);
    let mut mask = kernel.arith_with(Arith::Lt, vector, 0);
    for step in 0..3000 {
        vector = kernel.permute(&[vector], (0..8).map(|lane| (lane + 1) % 8));
        let other = kernel.lanes(Scalar::Bool, (0..8).map(|lane| step >> lane & 1).collect::<Vec<u64>>());
        mask = kernel.arith(Arith::Xor, &[mask, other]);
    }
    let zero = kernel.int(Scalar::I32.by(8), 0);
    let chosen = kernel.select(mask, vector, zero);
    kernel.write(chosen);
    check(&kernel.finish(), &targets().last().unwrap(), &[0]);
}

struct Generator {
    kernel: Kernel,
    random: Rng,
    lanes: u32,
    /// The vectors that are in scope.
    made: Vec<Value>,
}

impl Generator {
    fn number(&mut self) -> Scalar {
        // `split` never sees the 16-bit floats, which come last.
        Scalar::ALL[self.random.usize(1..Scalar::ALL.len() - 2)]
    }

    fn statement(&mut self) {
        let ty = self.number().by(self.lanes);
        let value = self.vector(ty, 3);
        let (access, address) = self.kernel.output(64 * 8);
        let mask = self.maybe_mask(ty, 2);
        match self.random.u32(..8) {
            0 => {
                let indices = self.indices(ty, 1);
                self.kernel
                    .statement(Memory::Scatter(access), &[&[value, address, indices], &mask[..]].concat());
            }
            1 => {
                let (access, address) = self.kernel.input(0);
                self.kernel.statement(Memory::Write(access), &[value, address]);
            }
            2 => {
                let mask = self.vector(ty.of(Scalar::Bool), 2);
                let lane = self.kernel.extract(mask, self.random.u32(..ty.lanes));
                for truth in [self.kernel.value(Vector::Any, &[mask], Type::BOOL), lane] {
                    let number = self.kernel.cast(truth, Scalar::U8);
                    self.kernel.write(number);
                }
            }
            _ => self.kernel.statement(Memory::Write(access), &[&[value, address], &mask[..]].concat()),
        }
    }

    fn maybe_mask(&mut self, ty: Type, depth: u32) -> Vec<Value> {
        if self.random.u32(..3) == 0 { vec![self.vector(ty.of(Scalar::Bool), depth)] } else { Vec::new() }
    }

    fn indices(&mut self, ty: Type, depth: u32) -> Value {
        let scalar = if self.random.bool() { Scalar::I32 } else { Scalar::I64 };
        let any = self.vector(ty.of(scalar), depth);
        self.kernel.arith_with(Arith::And, any, 63)
    }

    fn vector(&mut self, ty: Type, depth: u32) -> Value {
        let known = self.made.iter().rev().find(|&&value| self.kernel.ty(value) == ty);
        if let Some(&value) = known.filter(|_| self.random.u32(..4) == 0) {
            return value;
        }
        let value = match (depth.checked_sub(1), self.random.u32(..10)) {
            (None, _) => self.leaf(ty),
            (Some(depth), 0 | 1) => {
                let source = ty.scalar.by(ty.lanes * self.random.u32(1..=3).min(128 / ty.lanes).max(1));
                let sources = [self.vector(source, depth), self.vector(ty, 0)];
                let sources = &sources[..self.random.usize(1..=2)];
                let total = sources.iter().map(|&source| self.kernel.ty(source).lanes).sum();
                self.kernel.permute(sources, indices(&mut self.random, ty.lanes, total))
            }
            (Some(depth), 2) => self.carried(ty, depth),
            (Some(depth), 3) => {
                let operands = [ty.of(Scalar::Bool), ty, ty].map(|ty| self.vector(ty, depth));
                self.kernel.arith(Arith::Select, &operands)
            }
            (Some(depth), _) if ty.scalar == Scalar::Bool => self.mask(ty, depth),
            (Some(depth), _) => self.numbers(ty, depth),
        };
        self.made.push(value);
        value
    }

    fn leaf(&mut self, ty: Type) -> Value {
        let is_mask = ty.scalar == Scalar::Bool;
        let count = self.kernel.count();
        let scalar = |kernel: &mut Kernel, k: u32| match is_mask {
            true => kernel.arith_with(Arith::Lt, count, k.into()),
            false => kernel.read(ty.scalar.into(), 8 * k),
        };
        match self.random.u32(..10) {
            0 => {
                let lanes: Vec<u64> = (0..ty.lanes).map(|_| self.random.u64(..2)).collect();
                self.kernel.lanes(ty.scalar, lanes)
            }
            1 => {
                let scalar = scalar(&mut self.kernel, 2);
                self.kernel.splat(scalar, ty.lanes)
            }
            2 => {
                let scalars: Vec<Value> = (0..ty.lanes).map(|k| scalar(&mut self.kernel, k % 5)).collect();
                self.kernel.build(&scalars)
            }
            3..6 if is_mask => self.kernel.value(Vector::FirstLanes, &[count], ty),
            _ if is_mask => self.comparison(ty, 0),
            kind => self.kernel.read(ty, if kind % 2 == 0 { 0 } else { INPUT_BYTES - ty.bytes() }),
        }
    }

    fn comparison(&mut self, ty: Type, depth: u32) -> Value {
        let compared = ty.of(self.number());
        let operands = [self.vector(compared, depth), self.kernel.read(compared, 64)];
        self.kernel.arith(Arith::Lt, &operands)
    }

    fn mask(&mut self, ty: Type, depth: u32) -> Value {
        match self
            .random
            .choice([Arith::Lt, Arith::Lt, Arith::And, Arith::Or, Arith::Xor, Arith::Not])
            .unwrap()
        {
            Arith::Lt => self.comparison(ty, depth),
            op => {
                let operands: Vec<Value> = (0..op.arity()).map(|_| self.vector(ty, depth)).collect();
                self.kernel.arith(op, &operands)
            }
        }
    }

    fn numbers(&mut self, ty: Type, depth: u32) -> Value {
        let (other, (access, address)) = (self.number(), self.kernel.input(0));
        let reinterpreted = other.by(ty.bytes() / other.bytes());
        match self.random.u32(..8) {
            0 if ty.scalar.is_integer()
                && reinterpreted.bytes() == ty.bytes()
                && (2..=256).contains(&reinterpreted.lanes) =>
            {
                let value = self.vector(reinterpreted, depth);
                self.kernel.bitcast(value, ty.scalar)
            }
            1 if ty.scalar.is_integer() => {
                let mask = self.vector(ty.of(Scalar::Bool), depth);
                self.kernel.cast(mask, ty.scalar)
            }
            2 => {
                let operands = [vec![address, self.indices(ty, depth)], self.maybe_mask(ty, depth)].concat();
                self.kernel.value(Memory::Gather(access), &operands, ty)
            }
            3 => {
                let mask = self.vector(ty.of(Scalar::Bool), depth);
                let (access, address) = self.kernel.input(INPUT_BYTES - ty.bytes());
                self.kernel.value(Memory::Read(access), &[address, mask], ty)
            }
            4 => {
                let operands = [ty; 2].map(|ty| self.vector(ty, depth));
                self.kernel.arith(Arith::Sub, &operands)
            }
            _ => {
                let value = self.vector(ty.of(other), depth);
                self.kernel.cast(value, ty.scalar)
            }
        }
    }

    /// A vector that comes out of a loop or a branch.
    fn carried(&mut self, ty: Type, depth: u32) -> Value {
        let (initial, kind) = (self.vector(ty, depth), self.random.u32(..3));
        let [zero, one, two] = [0, 1, 2].map(|value| self.kernel.index(value));
        let mut region = |role, types: &[Type], extra: fn(&mut Kernel, &[Value]) -> Vec<Value>| {
            let scope = self.made.len();
            let parameters = self.kernel.open(role, types);
            self.made.extend(parameters.last());
            let yields = [extra(&mut self.kernel, &parameters), vec![self.vector(ty, depth)]].concat();
            self.made.truncate(scope);
            self.kernel.close(&yields)
        };
        let results = match kind {
            0 => {
                let body = region(RegionRole::Loop, &[Type::I64, ty], |_, _| Vec::new());
                self.kernel.push_with_regions(
                    Control::For(For::default()),
                    &[zero, two, one, initial],
                    &[body],
                    &[ty],
                )
            }
            1 => {
                let regions = [
                    region(RegionRole::Loop, &[Type::I64, ty], |kernel, carried| {
                        vec![kernel.arith_with(Arith::Lt, carried[0], 2), carried[0]]
                    }),
                    region(RegionRole::Loop, &[Type::I64, ty], |kernel, carried| {
                        vec![kernel.arith_with(Arith::Add, carried[0], 1)]
                    }),
                ];
                self.kernel.push_with_regions(Control::While, &[zero, initial], &regions, &[Type::I64, ty])
            }
            _ => {
                let regions = [(); 2].map(|()| region(RegionRole::Once, &[], |_, _| Vec::new()));
                let count = self.kernel.count();
                let condition = self.kernel.arith(Arith::Lt, &[count, two]);
                self.kernel.push_with_regions(Control::If, &[condition], &regions, &[ty])
            }
        };
        results[results.len() - 1]
    }
}
