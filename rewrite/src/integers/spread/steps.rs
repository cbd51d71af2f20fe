//! Unrolls the loops that add one narrow product to each accumulator in every step, as those in the register
//! tiles of a matrix product do. The products of several steps can then share a dot product.

use nc_dialects::{
    Arith, Builder, Control, Effect, For, Function, Kind, Op, Rewrite, Rewriter, Scalar, Target, Value,
    Verbatim, rebuild,
};
use rustc_hash::FxHashMap;

use super::super::terms::Sums;
use super::dots::Dot;

/// The most ops in a body that is unrolled.
const MOST_OPS: usize = 160;

/// `None` if there is no such loop.
pub fn unroll(sums: &Sums, target: &Target) -> Option<Function> {
    let function = sums.shapes.function;
    let factors = function.ops_in(&[function.body]).filter_map(|op| Some((op, factor(sums, target, op)?)));
    let mut pass = Unroll(factors.collect());
    (!pass.0.is_empty()).then(|| rebuild(function, &mut pass))
}

/// How many steps of a loop one dot product takes.
fn factor(sums: &Sums, target: &Target, op: Op) -> Option<u32> {
    let function = sums.shapes.function;
    let Kind::Control(Control::For(For { exits_early: false, .. })) = function[op].kind else { return None };
    let body = &function[function[op].regions[0]];
    let only_reads = |&op: &Op| {
        function[op].regions.is_empty()
            && matches!(function.effect_of(&function[op]), Effect::None | Effect::Reads)
    };
    let is_plain = function.integer(function[op].operands[2]) == Some(1)
        && body.ops.len() <= MOST_OPS
        && body.ops.iter().all(only_reads);
    let steps = |(&carried, &next): (&Value, &Value)| {
        let ty = Some(function.ty(next)).filter(|ty| is_plain && ty.is_vector() && ty.scalar.is_integer())?;
        let terms = sums.read(next).terms;
        let [earlier, product] = <[_; 2]>::try_from(terms).ok().filter(|terms| terms[0].value == carried)?;
        let dot = Dot::suiting(sums, target, &product, ty.scalar.signed())
            .filter(|dot| dot.scalar == Scalar::I32)?;
        (earlier.scale == 1 && product.second.is_some()).then(|| dot.slots())
    };
    body.parameters[1..].iter().zip(&body.yields).filter_map(steps).max()
}

struct Unroll(FxHashMap<Op, u32>);

impl Rewrite for Unroll {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(factor) = self.0.get(&op).map(|&factor| i64::from(factor)) else {
            return rewriter.copy(op, self);
        };
        let data = &rewriter.old[op];
        let operands = rewriter.get_all(&data.operands);
        let (start, builder) = (operands[0], &mut rewriter.new);
        let end = builder.arith(Arith::Max, &[start, operands[1]]);
        let trips = builder.arith(Arith::Sub, &[end, start]);
        let rest = builder.arith_with(Arith::And, trips, factor - 1);
        let middle = builder.arith(Arith::Sub, &[end, rest]);
        let mut carried = operands[3..].to_vec();
        for (from, to, copies) in [(start, middle, factor), (middle, end, 1)] {
            let step = rewriter.new.index(copies);
            carried =
                Builder::for_loop_in(rewriter, [from, to, step], &carried, |rewriter, first, carried| {
                    (0..copies).fold(carried.to_vec(), |carried, copy| {
                        let index = rewriter.new.arith_with(Arith::Add, first, copy);
                        rewriter.inline(data.regions[0], &[&[index], &carried[..]].concat(), &mut Verbatim)
                    })
                });
        }
        rewriter.set_all(&data.results, &carried);
    }
}
