use fastrand::Rng;
use nc_dialects::{
    Argument, Arith, ArithShape, Builder, FpModel, Function, Kind, Memory, Scalar, Span, Target, Type, Value,
    compare, scale_operands, two_to, verify,
};

use super::{ACCESS, inputs, kernel, mock};
use crate::legalise::rules::{self, Rule};
use crate::legalise::site::Site;
use crate::legalise::{Costs, legalise, retype, term};

/// One op, mapped over arrays.
#[derive(Clone, Debug)]
struct Trial {
    op: Arith,
    from: Type,
    to: Scalar,
    /// The lanes of the second operand, if it is constant.
    constant: Option<Vec<u64>>,
}

/// Every op on every type that it takes.
fn trials(lanes: u32) -> Vec<Trial> {
    let mut trials = Vec::new();
    for &op in Arith::BASIC.iter().filter(|&&op| op != Arith::Bitcast).chain(&[Arith::Chop]) {
        for from in Scalar::ALL.into_iter().filter(|&from| op.accepts(from)) {
            let converts =
                |&to: &Scalar| to != from && (to.is_integer() || to.is_float() && from != Scalar::Bool);
            let results = match op.shape() {
                _ if let Some((_, only)) = op.fixed_types() => vec![only],
                _ if op == Arith::Chop => vec![Scalar::I32],
                ArithShape::Convert => Scalar::ALL.into_iter().filter(converts).collect(),
                ArithShape::Compare => vec![Scalar::Bool],
                ArithShape::Same(_) | ArithShape::Select => vec![from],
            };
            trials.extend(results.into_iter().map(|to| Trial {
                op,
                from: from.by(lanes),
                to,
                constant: None,
            }));
        }
    }
    trials
}

/// Memory holds a `bool` as a byte.
fn stored(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::U8 } else { scalar }
}

impl Trial {
    fn with_constant(&self, lanes: impl FnMut(u32) -> u64) -> Option<Trial> {
        let constant: Vec<u64> = (0..self.from.lanes).map(lanes).collect();
        let is_defined =
            self.op.arity() == 2 && self.op != Arith::Scale && !(self.divides() && constant.contains(&0));
        is_defined.then(|| Trial { constant: Some(constant), ..self.clone() })
    }

    fn divides(&self) -> bool {
        matches!(self.op, Arith::Div | Arith::Rem) && self.from.scalar.is_integer()
    }

    /// The kernel over `count` elements, with `make` to add the op.
    fn build(
        &self,
        count: usize,
        make: impl Fn(&mut Builder, &[Value]) -> Option<Value>,
    ) -> Option<Function> {
        let (from, to) = (stored(self.from.scalar), stored(self.to));
        let mut builder = kernel([from, from, from, to]);
        let arrays = builder.arguments();
        let bounds = [0, count as i64, self.from.lanes.into()].map(|bound| builder.index(bound));
        let mut applies = false;
        builder.for_loop(bounds, &[], |builder, index, _| {
            let place = |builder: &mut Builder, array, scalar: Scalar| {
                let bytes = builder.arith_with(Arith::Mul, index, scalar.bytes().into());
                builder.arith(Arith::Add, &[array, bytes])
            };
            let operand = |position: usize| {
                if let (1, Some(lanes)) = (position, &self.constant) {
                    return builder.lanes(self.from.scalar, &lanes[..]);
                }
                let address = place(builder, arrays[position], from);
                let value = builder.value(Memory::Read(ACCESS), &[address], self.from.of(from));
                let is_mask = self.from.scalar == Scalar::Bool || (self.op, position) == (Arith::Select, 0);
                let zero = builder.bits(self.from.of(from), 0);
                if is_mask { builder.arith(Arith::Ne, &[value, zero]) } else { value }
            };
            let operands: Vec<Value> = (0..self.op.arity()).map(operand).collect();
            if let Some(result) = make(builder, &operands) {
                applies = true;
                let operands = [builder.cast(result, to), place(builder, arrays[3], to)];
                builder.statement(Memory::Write(ACCESS), &operands);
            }
            Vec::new()
        });
        let status = builder.int(Type::I32, 0);
        applies.then(|| builder.finish(status))
    }

    fn plain(&self, count: usize) -> Function {
        let make = |builder: &mut Builder, operands: &[Value]| {
            Some(builder.value(self.op, operands, self.from.of(self.to)))
        };
        self.build(count, make).unwrap()
    }

    fn expanded(&self, count: usize, rule: Option<Rule>, target: &Target) -> Option<Function> {
        self.build(count, |builder, operands| {
            let site = Site::new(builder, &self.op.into(), operands, Some(self.from.of(self.to)));
            term::expand(rule.or_else(|| rules::shortcut(&site))?, &site, operands, builder, target)
        })
    }

    /// Demands that each function that `candidates` makes for so many rows agrees with the plain op.
    fn check(&self, mut rows: Vec<[u64; 3]>, candidates: impl FnOnce(usize) -> Vec<Function>) {
        rows.retain(|row| !self.divides() || row[1] != 0);
        rows.resize(rows.len().next_multiple_of(self.from.lanes as usize), [1; 3]);
        if self.op == Arith::Scale {
            let mut rng = Rng::with_seed(9);
            rows.iter_mut().for_each(|row| row[..2].copy_from_slice(&scale_operands(self.to, rng.u64(..))));
        }
        let candidates = candidates(rows.len());
        if candidates.is_empty() {
            return;
        }
        let column = |k: usize| Argument::from_lanes(stored(self.from.scalar), rows.iter().map(|row| row[k]));
        let arguments =
            [column(0), column(1), column(2), Argument::from_lanes(stored(self.to), vec![0; rows.len()])];
        let plain = self.plain(rows.len());
        for (number, candidate) in candidates.iter().enumerate() {
            verify(candidate).unwrap_or_else(|error| panic!("{self:?}, candidate {number}: {error:?}"));
            if let Err(error) = compare(&plain, candidate, &arguments) {
                let row = error.split(['[', ']']).nth(1).and_then(|row| rows.get(row.parse::<usize>().ok()?));
                panic!("{self:?}, candidate {number}: {error}, on {row:x?}");
            }
        }
    }

    fn check_rules(&self, rows: Vec<[u64; 3]>) {
        let target = mock::target(100, 0);
        if self.from.scalar.is_half() || self.to.is_half() {
            let legal =
                |count| [&target, &mock::target(0, 0)].map(|target| legalise(&self.plain(count), target));
            return self.check(rows, |count| legal(count).into());
        }
        let listed = rules::alternatives(&self.op.into()).iter().copied().map(Some);
        let rules = listed.chain([None]);
        self.check(rows, |count| rules.filter_map(|rule| self.expanded(count, rule, &target)).collect());
    }
}

#[test]
fn every_rule_is_exact_on_vectors() {
    let mut rng = Rng::with_seed(1);
    for trial in trials(33) {
        let (op, scalar) = (trial.op, trial.from.scalar);
        trial.check_rules([inputs::pairs(op, scalar), inputs::rows(op, scalar, 1000, &mut rng)].concat());
    }
}

#[test]
fn every_rule_is_exact_on_scalars() {
    let mut rng = Rng::with_seed(2);
    for trial in trials(1) {
        trial.check_rules(inputs::rows(trial.op, trial.from.scalar, 600, &mut rng));
    }
}

#[test]
fn every_rule_is_exact_with_constants() {
    let mut rng = Rng::with_seed(3);
    let cares = |op| {
        use Arith::{Div, Le, Max, Min, Mul, MulHigh, Rem, Shl, Shr};
        matches!(op, Mul | MulHigh | Div | Rem | Shl | Shr | Min | Max | Le)
    };
    for trial in trials(16).into_iter().filter(|trial| cares(trial.op)) {
        let scalar = trial.from.scalar;
        let mut firsts = inputs::pairs(Arith::Neg, scalar);
        firsts.extend(inputs::rows(trial.op, scalar, 32, &mut rng));
        let mut constants: Vec<u64> = inputs::special(scalar);
        if trial.divides() {
            constants = firsts.iter().map(|row| row[0]).collect();
        }
        let varied = trial.with_constant(|_| constants[rng.usize(..constants.len())] | 1 << rng.u32(..2));
        for trial in constants.iter().filter_map(|&bits| trial.with_constant(|_| bits)).chain(varied) {
            // A reciprocal fails first just beside the largest multiples of the divisor.
            let divisor = trial.constant.as_ref().map_or(1, |lanes| scalar.to_integer(lanes[0]).abs().max(1));
            let edges = <[i128; 2]>::from(scalar.integer_range()).map(|end| end / divisor * divisor);
            let near =
                edges.into_iter().flat_map(|edge| [edge - 1, edge, edge + 1]).map(|value| scalar.wrap(value));
            trial.check_rules(
                firsts.iter().map(|row| row[0]).chain(near).map(|first| [first, 1, 1]).collect(),
            );
        }
    }
}

#[test]
fn fma_and_fmod_are_exact_on_many_hard_cases() {
    let mut rng = Rng::with_seed(4);
    for trial in trials(2).into_iter().filter(|trial| trial.from.scalar.is_float()) {
        let count = match trial.op {
            Arith::Fma => 60_000,
            Arith::Rem => 4000,
            _ => continue,
        };
        trial.check_rules(inputs::rows(trial.op, trial.from.scalar, count, &mut rng));
    }
}

#[test]
fn halves_convert_exactly_at_every_value_and_tie() {
    for trial in trials(64).into_iter().filter(|trial| trial.op == Arith::Cast) {
        let (from, to) = (trial.from.scalar, trial.to);
        let beside_tie = |bits: u64| {
            let (value, step) = (to.to_float(bits), to.to_float(bits | 1) - to.to_float(bits & !1));
            let tie = Arith::Cast.evaluate(Scalar::F64, from, &[(value + step / 2.0).to_bits()]).unwrap();
            [-1, 0, 1].map(|offset| [from.wrap(i128::from(tie) + offset), 0, 0])
        };
        if from.is_half() && to.is_float() {
            trial.check_rules((0..1 << 16).map(|bits| [bits, 0, 0]).collect());
        } else if to.is_half() && from.bits() > 16 {
            let stride = if from == Scalar::F32 { 1 } else { 7 };
            trial.check_rules((0..1 << 16).step_by(stride).flat_map(beside_tie).collect());
        }
    }
}

#[test]
fn a_chain_of_ops_on_halves_rounds_at_each() {
    let mut rng = Rng::with_seed(8);
    for half in [Scalar::F16, Scalar::Bf16] {
        let trial = Trial { op: Arith::Mul, from: half.by(64), to: half, constant: None };
        let chain = trial.build(1 << 15, |builder, operands| {
            let product = builder.arith(Arith::Mul, operands);
            Some(builder.arith(Arith::Div, &[product, operands[1]]))
        });
        let (chain, rows) = (chain.unwrap(), inputs::rows(Arith::Mul, half, 1 << 15, &mut rng));
        let arguments = [0, 1, 2, 2].map(|k| Argument::from_lanes(half, rows.iter().map(|row| row[k])));
        compare(&chain, &legalise(&chain, &mock::target(0, 0)), &arguments).unwrap();
    }
}

#[test]
fn scale_is_exact_when_its_power_comes_from_a_sum() {
    for scalar in [Scalar::F32, Scalar::F64] {
        let trial = Trial { op: Arith::Scale, from: scalar.by(8), to: scalar, constant: None };
        let whole = two_to(i64::from(scalar.digits()) - 1);
        for offset in
            [1.5 * whole, 1.5 * whole + 127.0, 0.1875 * whole, 3.0 * whole, whole, -1.5 * whole, 6000.25, 1.5]
        {
            let rounded = trial.build(2000, |builder, operands| {
                let offset = builder.bits(trial.from, scalar.round(offset));
                let sum = builder.arith(Arith::Add, &[operands[1], offset]);
                let power = builder.arith(Arith::Sub, &[sum, offset]);
                Some(builder.arith(Arith::Scale, &[operands[0], power]))
            });
            let mut rng = Rng::with_seed(10);
            let rows: Vec<_> = (0..2000).map(|_| scale_operands(scalar, rng.u64(..))).collect();
            let arguments = [0, 1, 1, 1].map(|k| Argument::from_lanes(scalar, rows.iter().map(|row| row[k])));
            let rounded = rounded.unwrap();
            compare(&rounded, &legalise(&rounded, &mock::target(0, 0)), &arguments).unwrap();
        }
    }
}

#[test]
fn nothing_illegal_is_left_on_any_target() {
    let mut rng = Rng::with_seed(5);
    for (percent, lanes) in [(0, 1), (0, 2), (30, 1), (20, 3), (40, 4), (55, 7), (70, 16), (90, 20)] {
        for trial in trials(lanes) {
            let target = mock::target(percent, rng.u64(..));
            let rows = inputs::rows(trial.op, trial.from.scalar, 40, &mut rng);
            let with_constant = trial.with_constant(|_| rows[0][1]).filter(|_| rng.u32(..3) == 0);
            let trial = with_constant.unwrap_or(trial);
            trial.check(rows, |count| {
                let legal = legalise(&trial.plain(count), &target);
                assert_eq!(mock::illegal_op(&legal, &target), None, "{trial:?} on {target:?}");
                vec![legal]
            });
        }
    }
}

fn kinds(function: &Function) -> Vec<Kind> {
    function.ops_within(function.body).into_iter().map(|op| function[op].kind.clone()).collect()
}

#[test]
fn constants_avoid_division_and_multiplication_where_the_target_has_them() {
    for (op, constant, instead) in
        [(Arith::Div, 7, Arith::MulHigh), (Arith::Rem, 8, Arith::And), (Arith::Mul, 8, Arith::Shl)]
    {
        let trial = Trial { op, from: Scalar::U8.by(4), to: Scalar::U8, constant: Some(vec![constant; 4]) };
        let kinds = kinds(&legalise(&trial.plain(4), &mock::target(100, 0)));
        assert!(!kinds.contains(&op.into()) && kinds.contains(&instead.into()), "{kinds:?}");
    }
}

#[test]
fn a_count_that_is_a_splat_is_as_good_as_a_constant() {
    let mut rng = Rng::with_seed(7);
    for trial in trials(8).into_iter().filter(|trial| matches!(trial.op, Arith::Shl | Arith::Shr)) {
        let target = mock::target(50, rng.u64(..));
        let shift_by = |count: fn(&mut Builder, Value) -> Value| {
            let make = |builder: &mut Builder, operands: &[Value]| {
                let count = count(builder, operands[1]);
                let counts = builder.splat(count, 8);
                Some(builder.arith(trial.op, &[operands[0], counts]))
            };
            trial.build(64, make).unwrap()
        };
        let constant = shift_by(|builder, counts| builder.int(builder.ty(counts).scalar, 3));
        let splat = shift_by(|builder, counts| builder.extract(counts, 0));
        assert_eq!(
            mock::illegal_op(&splat, &target).is_some(),
            mock::illegal_op(&constant, &target).is_some()
        );
        let array = |_| Argument::from_lanes(trial.to, (0..64).map(|_| rng.u64(..)));
        compare(&splat, &legalise(&splat, &target), &[(); 4].map(array)).unwrap();
    }
}

#[test]
fn an_expansion_keeps_the_span_but_not_the_model() {
    let span = Span { start: 3, end: 9, ..Span::default() };
    let trial = Trial { op: Arith::Floor, from: Scalar::F32.by(4), to: Scalar::F32, constant: None };
    let function = trial.build(4, |builder, operands| {
        (builder.span, builder.model) = (span, FpModel::FAST);
        let floor = builder.arith(Arith::Floor, operands);
        Some(builder.arith(Arith::Sqrt, &[floor]))
    });
    let legal = legalise(&function.unwrap(), &mock::target(0, 0));
    let find = |op: Arith| {
        legal.ops_within(legal.body).into_iter().map(|id| &legal[id]).find(|data| data.kind == op.into())
    };
    assert_eq!(find(Arith::Sub).map(|data| (data.span, data.model)), Some((span, FpModel::CONSISTENT)));
    assert_eq!(find(Arith::Sqrt).map(|data| (data.span, data.model)), Some((span, FpModel::FAST)));
}

#[test]
fn costs_count_registers_and_the_ops_of_expansions() {
    let target = mock::target(0, 0);
    let mut costs = Costs::new(&target);
    let mut cost =
        |op: Arith, ty: Type| costs.of(&op.into(), &vec![ty; op.arity()], &[], Some(ty)).throughput;
    let one_register = cost(Arith::Add, Scalar::F32.by(4));
    assert_eq!(cost(Arith::Add, Scalar::F32.by(3)), one_register);
    assert_eq!(cost(Arith::Add, Scalar::F32.by(13)), 4.0 * one_register);
    assert_eq!(cost(Arith::Neg, Scalar::I32.by(8)), cost(Arith::Sub, Scalar::I32.by(8)));
    assert!(cost(Arith::Fma, Scalar::F64.by(4)) > cost(Arith::Fma, Scalar::F32.by(4)));
    assert!(cost(Arith::Mul, Scalar::I64.by(8)) > 8.0 * cost(Arith::Mul, Type::I64));
}

#[test]
fn taking_vectors_apart_is_exact() {
    let mut rng = Rng::with_seed(6);
    let target = mock::target(0, 0);
    for trial in trials(3) {
        let rows = inputs::rows(trial.op, trial.from.scalar, 12, &mut rng);
        trial.check(rows, |count| vec![trial.expanded(count, Some(retype::lane_by_lane), &target).unwrap()]);
    }
}

#[test]
fn a_pack_expands_to_clamps_and_a_permute() {
    for narrow in [Scalar::I8, Scalar::U8, Scalar::I16, Scalar::U16] {
        let wide = Scalar::integer(2 * narrow.bits(), true);
        let mut builder = kernel([wide; 2]);
        let arrays = builder.arguments();
        let halves = [0, 1].map(|side| builder.value(Memory::Read(ACCESS), &[arrays[side]], wide.by(64)));
        let packed = builder.value(nc_dialects::Vector::Pack, &halves, narrow.by(128));
        builder.statement(Memory::Write(ACCESS), &[packed, arrays[1]]);
        let status = builder.int(Type::I32, 0);
        let plain = builder.finish(status);
        let lanes = |skipped| wide.special_values().into_iter().cycle().skip(skipped).take(300);
        let arguments = [0, 7].map(|skipped| Argument::from_lanes(wide, lanes(skipped)));
        let legal = legalise(&plain, &mock::target(0, 1));
        verify(&legal).unwrap();
        compare(&plain, &legal, &arguments).unwrap();
    }
}
