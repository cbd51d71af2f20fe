//! Adds neighbouring narrow integers by the ops that do so within a wider lane, which take no shuffle.

use nc_dialects::{Arith, Builder, Function, Rewriter, Scalar, Target, Value};

use super::has;
use super::terms::Sums;

/// So many bytes make one sum of distances.
const SUMMED_BYTES: usize = 8;

pub struct Neighbours<'a> {
    sums: Sums<'a>,
    target: &'a Target,
}

impl<'a> Neighbours<'a> {
    pub fn new(function: &'a Function, target: &'a Target) -> Neighbours<'a> {
        Neighbours { sums: Sums::new(function), target }
    }

    /// Of like old terms, which `interleave` makes one new vector of: a shorter vector, with the sum of a few neighbours in
    /// each lane. Its type is at least as wide as theirs. `None` unless they are narrow, or products of narrow factors.
    pub fn add(
        &self,
        rewriter: &mut Rewriter,
        terms: &[Value],
        interleave: fn(&mut Rewriter, &[Value]) -> Value,
    ) -> Option<Value> {
        let (old, own) = (rewriter.old, rewriter.old.ty(terms[0]).scalar);
        let operands = |op: Arith, position: usize| -> Option<Vec<Value>> {
            terms.iter().map(|&term| Some(old.operands_of(term, op)?[position])).collect()
        };
        if let [Some(first), Some(second)] = [0, 1].map(|position| operands(Arith::Mul, position)) {
            let is_short = |&factor: &Value| {
                self.sums.suits(self.sums.shapes.unextended(factor, own.bits()), Scalar::I16)
            };
            let are_short = first.iter().chain(&second).all(is_short);
            (are_short && own.bits() == 32 && has(self.target, Arith::DotPairs, Scalar::I32)).then_some(())?;
            let factors = [first, second].map(|factors| {
                let interleaved = interleave(rewriter, &factors);
                rewriter.new.cast(interleaved, Scalar::I16)
            });
            return Some(dot(&mut rewriter.new, Arith::DotPairs, factors));
        }
        let is_narrower = |scalar: Scalar| scalar.is_integer() && scalar.bits() < own.bits();
        let narrow = operands(Arith::Cast, 0).filter(|narrow| is_narrower(old.ty(narrow[0]).scalar))?;
        let (mut vector, builder) = (interleave(rewriter, &narrow), &mut rewriter.new);
        if builder.ty(vector).scalar == Scalar::U8
            && terms.len() >= SUMMED_BYTES
            && has(self.target, Arith::SumDistances, Scalar::U64)
        {
            return Some(sum_bytes(builder, vector));
        }
        for _ in 0..terms.len().ilog2() {
            if is_narrower(builder.ty(vector).scalar) {
                vector = add_pairs(builder, vector);
            }
        }
        Some(if is_narrower(builder.ty(vector).scalar) { builder.cast(vector, own) } else { vector })
    }
}

/// Half as many lanes, each twice as wide.
pub(super) fn add_pairs(builder: &mut Builder, vector: Value) -> Value {
    let scalar = builder.ty(vector).scalar;
    let pairs = builder.bitcast(vector, Scalar::integer(2 * scalar.bits(), scalar.is_signed()));
    builder.arith(Arith::AddPairs, &[pairs])
}

/// A `u64` for each eight unsigned bytes. If they are distances, the same instruction takes those.
pub(super) fn sum_bytes(builder: &mut Builder, vector: Value) -> Value {
    let zeros = builder.int(builder.ty(vector), 0);
    let bytes =
        builder.operands_of(vector, Arith::AbsDiff).map_or([vector, zeros], |pair| [pair[0], pair[1]]);
    let words = bytes.map(|bytes| builder.bitcast(bytes, Scalar::U64));
    builder.arith(Arith::SumDistances, &words)
}

pub(super) fn dot(builder: &mut Builder, op: Arith, factors: [Value; 2]) -> Value {
    let words = factors.map(|factors| builder.bitcast(factors, Scalar::I32));
    builder.arith(op, &words)
}
