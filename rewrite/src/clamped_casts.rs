//! Converts floats to integers of a short range by one comparison for each end, where the target's own conversion
//! does not saturate. The range is that of the type, narrowed by any constant `min` and `max` on the way.

use nc_dialects::{Arith, Builder, Function, Kind, Op, Rewrite, Rewriter, Scalar, Target, Value, rebuild};
use rustc_hash::FxHashMap;

use crate::dce;
use crate::legalise::almost_half;

/// Every float type holds the integers up to this.
const WIDEST: f64 = (1 << 24) as f64;

pub fn clamped_casts(function: &Function, target: &Target) -> Function {
    let single = Scalar::F32.into();
    let chops =
        target.instructions.cost(&Arith::Chop.into(), &[single], &[], Some(Scalar::I32.into())).is_some();
    let ops = function.ops_in(&[function.body]).filter(|_| chops);
    let casts: FxHashMap<Op, Clamped> = ops.filter_map(|op| Some((op, Clamped::of(function, op)?))).collect();
    if casts.is_empty() { function.clone() } else { dce(&rebuild(function, &mut Casts(casts))) }
}

/// The cast of `source`, rounded in this way, and kept between two whole numbers. A NaN gives 0.
struct Clamped {
    source: Value,
    rounding: Option<Arith>,
    low: f64,
    high: f64,
}

impl Clamped {
    fn of(function: &Function, op: Op) -> Option<Clamped> {
        let data =
            Some(&function[op]).filter(|data| data.kind == Arith::Cast.into() && !data.model.is_strict())?;
        let (from, to) = (function.ty(data.operands[0]).scalar, function.ty(data.results[0]).scalar);
        (matches!(from, Scalar::F32 | Scalar::F64) && to.is_integer()).then_some(())?;
        let (low, high) = to.integer_range();
        let mut found =
            Clamped { source: data.operands[0], rounding: None, low: low as f64, high: high as f64 };
        // Rounding keeps the order of numbers, so a whole limit does the same before it as after.
        while let Some(step) = function.producer(found.source).filter(|step| !step.model.is_strict()) {
            let limit = step.operands.get(1).and_then(|&limit| function.uniform_constant(limit));
            let limit = limit.map(|bits| from.to_float(bits)).filter(|limit| limit.fract() == 0.0);
            match (&step.kind, limit) {
                (Kind::Arith(Arith::Min), Some(limit)) if limit >= found.low => {
                    found.high = found.high.min(limit)
                }
                (Kind::Arith(Arith::Max), Some(limit)) if limit <= found.high => {
                    found.low = found.low.max(limit)
                }
                (
                    &Kind::Arith(rounding @ (Arith::Floor | Arith::Ceil | Arith::Round | Arith::RoundEven)),
                    _,
                ) if found.rounding.is_none() => {
                    found.rounding = Some(rounding);
                }
                _ => break,
            }
            found.source = step.operands[0];
        }
        (-WIDEST <= found.low && found.high <= WIDEST).then_some(found)
    }

    fn emit(&self, builder: &mut Builder, source: Value, to: Scalar) -> Value {
        let ty = builder.ty(source);
        let [low, high] = [self.low, self.high].map(|limit| builder.float(ty, limit));
        // A NaN that is let through is chopped to the sign bit, and a narrow type drops that.
        let passes_nan = self.low != 0.0 && to.bits() < 32;
        let mut within = source;
        for (limit, is_least) in [(low, true), (high, false)] {
            let [stays, other] = if passes_nan { [limit, within] } else { [within, limit] };
            let wins = builder.arith(Arith::Lt, &if is_least { [other, stays] } else { [stays, other] });
            within = builder.select(wins, stays, other);
        }
        let rounded = self.rounded(builder, within);
        let mut whole = builder.value(Arith::Chop, &[rounded], Scalar::I32);
        if self.low != 0.0 && !passes_nan {
            let (is_number, zero) =
                (builder.arith(Arith::Eq, &[source, source]), builder.int(Scalar::I32, 0));
            whole = builder.select(is_number, whole, zero);
        }
        builder.cast(whole, to)
    }

    /// As far as a chop will not finish the rounding.
    fn rounded(&self, builder: &mut Builder, value: Value) -> Value {
        let ty = builder.ty(value);
        match self.rounding {
            Some(Arith::Floor) if self.low >= 0.0 => value,
            Some(Arith::Round) => {
                let mut offset = builder.bits(ty, almost_half(ty.scalar));
                if self.low < 0.0 {
                    offset = builder.arith(Arith::CopySign, &[offset, value]);
                }
                builder.arith(Arith::Add, &[value, offset])
            }
            Some(rounding) => builder.arith(rounding, &[value]),
            None => value,
        }
    }
}

struct Casts(FxHashMap<Op, Clamped>);

impl Rewrite for Casts {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(clamped) = self.0.get(&op) else { return rewriter.copy(op, self) };
        let (source, result) = (rewriter.get(clamped.source), rewriter.old[op].results[0]);
        let whole = clamped.emit(&mut rewriter.new, source, rewriter.old.ty(result).scalar);
        rewriter.set(result, whole);
    }
}
