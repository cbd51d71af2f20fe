//! Reads a vector of integers as a sum of products of narrower ones. The sum wraps as the vector does.

use cranelift_entity::SecondaryMap;
use nc_analysis::Interval;
use nc_dialects::{Arith, Builder, Function, Scalar, Value};

use super::shapes::Shapes;

/// `scale * value`, which is also `weight` times the product of one or two factors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Term {
    pub value: Value,
    pub scale: i64,
    pub first: Value,
    pub second: Option<Value>,
    pub weight: i64,
}

impl Term {
    pub fn multiple(value: Value, weight: i64) -> Term {
        Term { value, scale: weight, first: value, second: None, weight }
    }
}

#[derive(Default)]
pub struct Sum {
    pub terms: Vec<Term>,
    pub constant: i64,
    /// The values that it was added up through.
    pub partials: Vec<Value>,
}

pub struct Sums<'f> {
    pub shapes: Shapes<'f>,
    uses: SecondaryMap<Value, u32>,
}

impl<'f> Sums<'f> {
    pub fn new(function: &'f Function) -> Sums<'f> {
        Sums { shapes: Shapes::new(function), uses: function.use_counts() }
    }

    /// The terms of `root`, in their written order. A value that something else needs too is one term.
    pub fn read(&self, root: Value) -> Sum {
        let (shapes, scalar) = (&self.shapes, self.shapes.scalar(root).signed());
        let wrapped = |number: i64| scalar.to_integer(scalar.wrap(number.into())) as i64;
        let (mut sum, mut pending) = (Sum::default(), vec![(root, 1i64)]);
        while let Some((written, scale)) = pending.pop() {
            let value = shapes.unextended(written, scalar.bits());
            let is_own =
                (written == root || self.uses[written] == 1) && (written == value || self.uses[value] == 1);
            let is_wide = shapes.scalar(value).bits() == scalar.bits();
            match shapes.function.arith_of(value).filter(|_| is_own && is_wide) {
                _ if let Some(number) = shapes.number(value) => {
                    sum.constant = sum.constant.wrapping_add(scale.wrapping_mul(number as i64));
                }
                Some((Arith::Add, &[left, right])) => pending.extend([(right, scale), (left, scale)]),
                Some((Arith::Sub, &[left, right])) => {
                    pending.extend([(right, scale.wrapping_neg()), (left, scale)])
                }
                Some(_) if let Some((operand, factor)) = self.multiple(value) => {
                    pending.push((operand, scale.wrapping_mul(factor)))
                }
                own => {
                    let term = self.term(value, wrapped(scale), scalar.bits(), own.is_some());
                    sum.terms.push(Term { weight: wrapped(term.weight), ..term });
                    if own.is_none() || term.second.is_none() {
                        continue;
                    }
                }
            }
            sum.partials.push(value);
        }
        sum
    }

    /// What `value` is a constant multiple of, and the constant.
    fn multiple(&self, value: Value) -> Option<(Value, i64)> {
        let product =
            self.shapes.with_number(value, Arith::Mul).map(|(operand, factor)| (operand, factor as i64));
        let shift = || self.shapes.shifted(value, Arith::Shl).map(|(operand, count)| (operand, 1 << count));
        product.or_else(shift).or_else(|| Some((self.shapes.function.operands_of(value, Arith::Neg)?[0], -1)))
    }

    /// A product that is narrower than its sum of so many bits has factors only if it does not wrap.
    fn term(&self, value: Value, scale: i64, bits: u32, is_own: bool) -> Term {
        let (shapes, scalar) = (&self.shapes, self.shapes.scalar(value));
        let plain = Term::multiple(value, scale);
        let is_exact = |product: Option<Interval>| {
            is_own
                || scalar.bits() < bits
                    && product.is_some_and(|product| product.is_within(Interval::of(scalar)))
        };
        let (product, factor) = (shapes.same_bits(value), |factor| shapes.unextended(factor, scalar.bits()));
        if let Some((operand, number)) = self.multiple(product) {
            let (first, weight) = (factor(operand), scale.wrapping_mul(number));
            let range = shapes.interval(first).times(Interval::point(number.into()));
            return if scalar.bits() == bits || is_exact(range) {
                Term { first, weight, ..plain }
            } else {
                plain
            };
        }
        let Some(&[left, right]) = shapes.function.operands_of(product, Arith::Mul) else { return plain };
        let (left, right) = (factor(left), factor(right));
        let (first, second) = if self.is_uniform(left) { (right, left) } else { (left, right) };
        if is_exact(shapes.product(first, second)) {
            Term { first, second: Some(second), ..plain }
        } else {
            plain
        }
    }

    /// Whether a vector is the same in all lanes.
    pub fn is_uniform(&self, value: Value) -> bool {
        self.shapes.function.is_repeated(value)
    }

    /// Whether a factor can stand in the lanes of an instruction, which hold this type.
    pub fn suits(&self, factor: Value, lane: Scalar) -> bool {
        self.shapes.fits(factor, lane)
            && (self.is_uniform(factor) || self.shapes.scalar(factor).bits() <= lane.bits())
    }
}

/// `total + scale * addend`.
pub fn add_multiple(builder: &mut Builder, total: Value, addend: Value, scale: i64) -> Value {
    let multiple = builder.arith_with(Arith::Mul, addend, scale.wrapping_abs());
    builder.arith(if scale < 0 { Arith::Sub } else { Arith::Add }, &[total, multiple])
}
