use fastrand::Rng;
use nc_dialects::{
    Access, Argument, Arith, Builder, Control, For, Function, Memory, Op, RegionRole, Scalar, Space, Target,
    Type, Value, compare, verify,
};
use rustc_hash::FxHashSet;

use super::{access_of, addresses};
use crate::dce;
use crate::legalise::tests::{ACCESS, kernel, mock};

/// Elements in each array. Random addresses stay within half of this from its middle.
const LENGTH: i64 = 1 << 13;

fn target(scaled_addresses: bool) -> Target {
    Target { scaled_addresses, ..mock::target(0, 0) }
}

/// A kernel over two arrays, which `body` gets with a small size that is not known beforehand.
fn nest(body: impl FnOnce(&mut Builder, [Value; 2], Value)) -> Function {
    let mut builder = kernel([Scalar::I32, Scalar::I32, Scalar::I64]);
    let arguments = builder.arguments();
    let size = builder.value(Memory::Read(ACCESS), &[arguments[2]], Type::I64);
    body(&mut builder, [arguments[0], arguments[1]], size);
    let status = builder.int(Type::I32, 0);
    builder.finish(status)
}

fn reduced(function: &Function, target: &Target) -> Function {
    let reduced = dce(&addresses(function, target));
    verify(&reduced).unwrap_or_else(|error| panic!("{error:?}\n{reduced}"));
    let data = Argument::from_lanes(Scalar::I32, (0..LENGTH as u64).map(|k| k * k * 77 % 1_000_003));
    for size in [0i64, 3] {
        let arguments = [data.clone(), data.clone(), Argument::array(&[size])];
        compare(function, &reduced, &arguments)
            .unwrap_or_else(|error| panic!("{error}\n{function}\n{reduced}"));
    }
    reduced
}

/// The address of element `constant + the sum of the products`.
fn element(builder: &mut Builder, array: Value, products: &[[Value; 2]], constant: i64) -> Value {
    let mut index = builder.index(constant);
    for factors in products {
        let product = builder.arith(Arith::Mul, factors);
        index = builder.arith(Arith::Add, &[index, product]);
    }
    let bytes = builder.arith_with(Arith::Mul, index, 4);
    builder.arith(Arith::Add, &[array, bytes])
}

fn in_array(number: usize) -> Access {
    Access { space: Space(1 + number as u32), offset: 0 }
}

/// Makes random nests whose accesses fold all that they read into one hash, and write it.
struct Generator {
    rng: Rng,
    arrays: [Value; 2],
    /// The values in scope, all from -3 to 8.
    small: Vec<Value>,
}

impl Generator {
    fn factor(&mut self, builder: &mut Builder) -> Value {
        if self.rng.bool() {
            builder.index(self.rng.i64(-3..5))
        } else {
            self.small[self.rng.usize(..self.small.len())]
        }
    }

    fn region(&mut self, builder: &mut Builder, depth: u32, mut hash: Value) -> Value {
        let scope = self.small.len();
        for _ in 0..self.rng.u32(1..4) {
            hash = match self.rng.u32(if depth == 0 { 4..8 } else { 0..8 }) {
                0..3 => self.for_loop(builder, depth - 1, hash),
                3 => {
                    let operands = [self.factor(builder), self.factor(builder)];
                    let condition = builder.arith(Arith::Lt, &operands);
                    builder.if_else(condition, |builder, _| vec![self.region(builder, depth - 1, hash)])[0]
                }
                4 => {
                    let bits = builder.arith_with(Arith::And, hash, 7);
                    self.small.push(builder.cast(bits, Scalar::I64));
                    hash
                }
                _ => self.rows(builder, hash),
            };
        }
        self.small.truncate(scope);
        hash
    }

    fn for_loop(&mut self, builder: &mut Builder, depth: u32, hash: Value) -> Value {
        let operands = [self.factor(builder), self.factor(builder), builder.index(self.rng.i64(1..4)), hash];
        let exits_early = self.rng.u32(..4) == 0;
        let parameters = builder.open(RegionRole::Loop, &[Type::I64, Type::I32]);
        self.small.extend([parameters[0]; 2]);
        let mut yields = vec![self.region(builder, depth, parameters[1])];
        self.small.truncate(self.small.len() - 2);
        yields.extend(exits_early.then(|| builder.arith_with(Arith::Lt, yields[0], -(1 << 30))));
        let region = builder.close(&yields);
        builder.push_with_regions(
            Control::For(For { exits_early, ..For::default() }),
            &operands,
            &[region],
            &[Type::I32],
        )[0]
    }

    fn rows(&mut self, builder: &mut Builder, mut hash: Value) -> Value {
        let number = self.rng.usize(..2);
        let mut products: Vec<[Value; 2]> =
            (0..4).map(|_| [self.factor(builder), self.factor(builder)]).collect();
        for row in 0..[1, 3, 20][self.rng.usize(..3)] {
            products[0][0] = builder.index(row);
            let address = element(builder, self.arrays[number], &products, LENGTH / 2 + self.rng.i64(0..3));
            let read = builder.value(Memory::Read(in_array(number)), &[address], Type::I32);
            hash = builder.arith_with(Arith::Mul, hash, 31);
            hash = builder.arith(Arith::Xor, &[hash, read]);
            if self.rng.bool() {
                builder.statement(Memory::Write(Access { offset: -8, ..in_array(number) }), &[hash, address]);
            }
        }
        hash
    }
}

#[test]
fn random_nests_touch_the_same_places() {
    for seed in 0..200 {
        let function = nest(|builder, arrays, size| {
            let first = builder.int(Type::I32, 1);
            let hash =
                Generator { rng: Rng::with_seed(seed), arrays, small: vec![size] }.region(builder, 3, first);
            builder.statement(Memory::Write(in_array(0)), &[hash, arrays[0]]);
        });
        reduced(&function, &target(seed % 3 != 0));
    }
}

/// `y[i, j] = the sum of x[i + row, stride * j + column]`, for three columns and these rows.
fn stencil(rows: i64, stride: i64) -> Function {
    nest(|builder, [x, y], size| {
        let [zero, one, stride] = [0, 1, stride].map(|value| builder.index(value));
        let width = builder.arith_with(Arith::Add, size, 20);
        builder.for_loop([zero, size, one], &[], |builder, i, _| {
            builder.for_loop([zero, size, one], &[], |builder, j, _| {
                let mut sum = builder.int(Type::I32, 0);
                for (row, column) in (0..3 * rows).map(|tap| (tap / 3, tap % 3)) {
                    let row = builder.arith_with(Arith::Add, i, row);
                    let address = element(builder, x, &[[row, width], [j, stride]], column);
                    let tap = builder.value(Memory::Read(in_array(0)), &[address], Type::I32);
                    sum = builder.arith(Arith::Add, &[sum, tap]);
                }
                let address = element(builder, y, &[[i, width], [j, stride]], 0);
                builder.statement(Memory::Write(in_array(1)), &[sum, address]);
                Vec::new()
            })
        });
    })
}

/// What a loop spends on addresses.
#[derive(Debug, PartialEq)]
struct Spending {
    carried: usize,
    /// The `i64` values from outside that it needs, but for constants.
    invariants: usize,
    /// The different addresses of its accesses.
    addresses: usize,
    /// Those that an address cannot do by itself.
    multiplications: usize,
}

fn spending(function: &Function, target: &Target) -> Vec<Spending> {
    let of_loop = |op: Op| {
        let body = function[op].regions[0];
        let ops = || function.ops_within(body).into_iter().map(|op| &function[op]);
        let parameters = ops()
            .flat_map(|data| &data.regions)
            .chain([&body])
            .flat_map(|&region| &function[region].parameters);
        let own: FxHashSet<&Value> = ops().flat_map(|data| &data.results).chain(parameters).collect();
        let is_invariant = |value: &&Value| {
            !own.contains(value) && function.ty(**value) == Type::I64 && function.constant(**value).is_none()
        };
        let is_scale = |value| target.scaled_addresses && matches!(function.integer(value), Some(2 | 4 | 8));
        let addresses = ops().filter_map(|data| Some(data.operands[access_of(data)?.1]));
        Spending {
            carried: function[op].results.len(),
            invariants: ops()
                .flat_map(|data| &data.operands)
                .filter(is_invariant)
                .collect::<FxHashSet<_>>()
                .len(),
            addresses: addresses.collect::<FxHashSet<_>>().len(),
            multiplications: ops()
                .filter(|data| data.kind == Arith::Mul.into() && !is_scale(data.operands[1]))
                .count(),
        }
    };
    function
        .ops_within(function.body)
        .into_iter()
        .filter(|&op| function[op].kind.is_loop())
        .map(of_loop)
        .collect()
}

#[test]
fn a_stencil_takes_about_a_register_for_each_row() {
    let spent =
        |carried, invariants, addresses| Spending { carried, invariants, addresses, multiplications: 0 };
    for (rows, stride, is_scaled, expected) in [
        (5, 1, true, [spent(2, 3, 6), spent(0, 6, 6)]),
        (5, 3, true, [spent(2, 3, 6), spent(1, 6, 6)]),
        (5, 1, false, [spent(2, 3, 6), spent(6, 0, 6)]),
        (16, 1, true, [spent(2, 6, 17), spent(4, 4, 17)]),
    ] {
        let target = target(is_scaled);
        let function = reduced(&stencil(rows, stride), &target);
        assert_eq!(spending(&function, &target), expected, "{function}");
    }
}

#[test]
fn constants_too_large_for_an_offset_stay_in_one_shared_address() {
    let function = nest(|builder, [x, _], size| {
        let far = builder.arith_with(Arith::Or, size, 1 << 40);
        let below = builder.arith(Arith::Sub, &[x, far]);
        let base = builder.arith(Arith::Add, &[below, size]);
        let [source, target] = [4, 8].map(|bytes| builder.arith_with(Arith::Add, base, (1 << 40) + bytes));
        let value = builder.value(Memory::Read(ACCESS), &[source], Type::I32);
        builder.statement(Memory::Write(ACCESS), &[value, target]);
    });
    let function = reduced(&function, &target(true));
    let ops = function.ops_within(function.body).into_iter().map(|op| &function[op]);
    let places: Vec<_> = ops
        .filter_map(|data| access_of(data).map(|(access, at)| (data.operands[at], access.offset)))
        .collect();
    assert_eq!(places[1..], [(places[1].0, 4), (places[1].0, 8)]);
}
