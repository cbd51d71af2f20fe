//! Adds narrow terms to a short vector, so that its total grows by theirs.

use nc_analysis::Interval;
use nc_dialects::{Arith, Builder, Rewriter, Scalar, Target, Value, Vector};

use super::super::has;
use super::super::neighbours::{add_pairs, dot, sum_bytes};
use super::super::terms::{Sums, Term, add_multiple};
use super::partials::{Addend, What};

pub struct Folder<'a> {
    pub sums: &'a Sums<'a>,
    pub target: &'a Target,
    pub total: Value,
}

impl Folder<'_> {
    /// Adds an addend of so many lanes, which is computed in lanes of so many bytes.
    pub fn fold(&mut self, rewriter: &mut Rewriter, addend: &Addend, lanes: u32, bytes: Option<u32>) {
        let own = rewriter.new.ty(self.total).scalar;
        let (value, weight) = match addend.what {
            What::Number(number) if addend.masks.is_empty() => {
                return self.add_number(&mut rewriter.new, number.wrapping_mul(lanes.into()));
            }
            What::Number(number) => {
                let bits = bytes.map_or(own.bits(), |bytes| own.bits().min(8 * bytes));
                (rewriter.new.int(Scalar::integer(bits, false).by(lanes), 1), number)
            }
            What::Term(term) if self.dot(rewriter, term, addend).is_some() => return,
            What::Term(Term { first, second: None, weight, .. }) => (rewriter.get(first), weight),
            What::Term(Term { value, scale, .. }) => (rewriter.get(value), scale),
        };
        let value = masked(rewriter, value, addend);
        let range = Interval::of(rewriter.new.ty(value).scalar);
        self.widen(&mut rewriter.new, value, range, weight);
    }

    /// Adds a product of two narrow factors, if the target has a dot product for it.
    fn dot(&mut self, rewriter: &mut Rewriter, term: Term, addend: &Addend) -> Option<()> {
        let (sums, factors) = (self.sums, [term.first, term.second?]);
        let fills_blocks = rewriter.old.ty(term.first).lanes >= Vector::PACKED_BLOCK;
        let is_wide = rewriter.new.ty(self.total).scalar.bits() >= 32;
        (fills_blocks && is_wide && has(self.target, Arith::DotPairs, Scalar::I32)).then_some(())?;
        let holders = |lanes: &[Scalar]| {
            let [first, second] =
                factors.map(|factor| lanes.iter().copied().find(|&lane| sums.suits(factor, lane)));
            Some([first?, second?])
        };
        let distance = self.distance(rewriter, factors);
        let [first, second] = distance.map(|distance| [distance; 2]).or_else(|| {
            let lanes = holders(&[Scalar::U8, Scalar::I8]).or_else(|| holders(&[Scalar::I16]))?;
            Some([0, 1].map(|side| rewriter.new.cast(rewriter.get(factors[side]), lanes[side])))
        })?;
        let operands = [masked(rewriter, first, addend), second];
        let builder = &mut rewriter.new;
        let (dots, slots) = match builder.ty(first).scalar.bits() {
            8 if has(self.target, Arith::DotBytes, Scalar::I32) => (dot_bytes(builder, operands), 4),
            8 => (
                even_and_odd(builder, operands).map(|pair| (dot(builder, Arith::DotPairs, pair), 1)).into(),
                4,
            ),
            _ => (vec![(dot(builder, Arith::DotPairs, operands), 1)], 2),
        };
        if builder.ty(self.total).scalar.bits() == 32 {
            dots.into_iter().for_each(|(sums, sign)| self.add(builder, sums, term.weight.wrapping_mul(sign)));
            return Some(());
        }
        let zeros = builder.int(builder.ty(dots[0].0), 0);
        let sums =
            dots.into_iter().fold(zeros, |total, (sums, sign)| add_multiple(builder, total, sums, sign));
        let range = self.sums.shapes.product(factors[0], factors[1])?.times(Interval::new(0, slots))?;
        self.widen(builder, sums, range, term.weight);
        Some(())
    }

    /// The square of a difference of bytes is that of their distance, which is a byte.
    fn distance(&self, rewriter: &mut Rewriter, [first, second]: [Value; 2]) -> Option<Value> {
        let shapes = &self.sums.shapes;
        let &[left, right] = shapes.function.operands_of(first, Arith::Sub).filter(|_| first == second)?
        else {
            return None;
        };
        let scalar = Some(shapes.scalar(first)).filter(|scalar| scalar.is_signed() && scalar.bits() > 8)?;
        let bytes = [left, right].map(|operand| shapes.unextended(operand, scalar.bits()));
        let lane = [Scalar::U8, Scalar::I8]
            .into_iter()
            .find(|&lane| bytes.iter().all(|&value| self.sums.suits(value, lane)))?;
        let bytes = bytes.map(|value| rewriter.new.cast(rewriter.get(value), lane));
        let distance = rewriter.new.arith(Arith::AbsDiff, &bytes);
        Some(rewriter.new.cast(distance, Scalar::U8))
    }

    /// Adds the lanes of a vector, joining neighbours until they are wide enough. If that is at all, the
    /// numbers that its lanes stand for lie in `range`, which may reach beyond their type if it is no longer.
    fn widen(&mut self, builder: &mut Builder, mut vector: Value, mut range: Interval, weight: i64) {
        // Halves are added up while they are narrow, for as long as that is exact.
        while let ty = builder.ty(vector)
            && let Some(doubled) =
                range.plus(range).filter(|doubled| doubled.is_within(Interval::of(ty.scalar)))
            && ty.bytes() > self.target.vector_bytes
        {
            let halves = [0, ty.lanes / 2].map(|first| builder.slice(vector, first, ty.lanes / 2));
            (vector, range) = (builder.arith(Arith::Add, &halves), doubled);
        }
        let (ty, own) = (builder.ty(vector), builder.ty(self.total).scalar);
        let has_distances = ty.scalar.bits() == 8 && has(self.target, Arith::SumDistances, Scalar::U64);
        if ty.scalar.bits() == own.bits() || ty.bytes() < Vector::PACKED_BLOCK {
            return self.add(builder, vector, weight);
        }
        // Unsigned lanes are the cheaper to widen, so the others are raised to start from zero.
        if ty.scalar.is_signed()
            && (has_distances || ty.scalar.bits() == 32 && !has(self.target, Arith::AddPairs, Scalar::I64))
        {
            let raised = builder.arith_with(Arith::Sub, vector, range.low as i64);
            vector = builder.cast(raised, ty.scalar.unsigned());
            self.add_number(builder, weight.wrapping_mul(range.low as i64 * i64::from(ty.lanes)));
        }
        if has_distances {
            let sums = sum_bytes(builder, vector);
            vector = builder.bitcast(sums, own);
        }
        while builder.ty(vector).scalar.bits() < own.bits() {
            vector = add_pairs(builder, vector);
        }
        self.add(builder, vector, weight);
    }

    /// Adds a multiple of a vector of any length, a piece at a time.
    pub fn add(&mut self, builder: &mut Builder, vector: Value, weight: i64) {
        let ty = builder.ty(self.total);
        let (vector, lanes) = (builder.cast(vector, ty.scalar), builder.ty(vector).lanes);
        let zeros = builder.int(ty, 0);
        for first in (0..lanes).step_by(ty.lanes as usize) {
            let piece = match first + ty.lanes <= lanes {
                true => builder.slice(vector, first, ty.lanes),
                false => builder.permute(&[vector, zeros], first..first + ty.lanes),
            };
            self.total = add_multiple(builder, self.total, piece, weight);
        }
    }

    /// Shares a number out among the lanes.
    fn add_number(&mut self, builder: &mut Builder, number: i64) {
        let ty = builder.ty(self.total);
        let (share, rest) = (number / i64::from(ty.lanes), number % i64::from(ty.lanes));
        let lanes: Vec<u64> = (0..ty.lanes)
            .map(|lane| ty.scalar.wrap((share + if lane == 0 { rest } else { 0 }).into()))
            .collect();
        let lanes = builder.lanes(ty.scalar, lanes);
        self.total = builder.arith(Arith::Add, &[self.total, lanes]);
    }
}

/// A new vector, with zeros in the lanes in which an addend does not count.
fn masked(rewriter: &mut Rewriter, vector: Value, addend: &Addend) -> Value {
    let zeros = rewriter.new.int(rewriter.new.ty(vector), 0);
    addend.masks.iter().fold(vector, |vector, &(mask, truth)| {
        let (if_true, if_false) = if truth { (vector, zeros) } else { (zeros, vector) };
        rewriter.new.select(rewriter.get(mask), if_true, if_false)
    })
}

/// Dot products of bytes, with the signs to add them by. The instruction takes one unsigned factor and one signed.
/// Flipping the top bit of a factor gives it the other signedness, and adds a constant whose product is taken away.
fn dot_bytes(builder: &mut Builder, [first, second]: [Value; 2]) -> Vec<(Value, i64)> {
    let is_signed = builder.ty(first).scalar.is_signed();
    let mut others = vec![(second, 1)];
    if builder.ty(second).scalar.is_signed() == is_signed {
        let top = builder.int(builder.ty(second), 0x80);
        others = vec![(builder.arith(Arith::Xor, &[second, top]), 1), (top, -1)];
    }
    let pair = |other| if is_signed { [other, first] } else { [first, other] };
    others.into_iter().map(|(other, sign)| (dot(builder, Arith::DotBytes, pair(other)), sign)).collect()
}

/// The even bytes of two vectors and then their odd bytes, extended to 16 bits.
fn even_and_odd(builder: &mut Builder, bytes: [Value; 2]) -> [[Value; 2]; 2] {
    let words =
        bytes.map(|bytes| builder.bitcast(bytes, Scalar::integer(16, builder.ty(bytes).scalar.is_signed())));
    let even = words.map(|words| {
        if !builder.ty(words).scalar.is_signed() {
            return builder.arith_with(Arith::And, words, 0xff);
        }
        let raised = builder.arith_with(Arith::Shl, words, 8);
        builder.arith_with(Arith::Shr, raised, 8)
    });
    [even, words.map(|words| builder.arith_with(Arith::Shr, words, 8))]
}
