//! Writes parts of an old function into the new one: a polynomial over its values, or one of its loops.

use nc_analysis::Poly;
use nc_dialects::{Control, For, Kind, Op, RegionRole, Rewriter, Type, Value};
use rustc_hash::FxHashMap;

/// The `i64` value of `poly`, modulo 2^64.
pub(crate) fn emit(rewriter: &mut Rewriter, poly: &Poly) -> Value {
    let new: FxHashMap<Value, Value> = poly.symbols().map(|symbol| (symbol, rewriter.get(symbol))).collect();
    poly.emit(&mut rewriter.new, |symbol| new[&symbol])
}

/// A loop like an old `For`, over another range. It exits early if `body` gives one value more than it carries.
pub(crate) fn loop_like(
    rewriter: &mut Rewriter,
    op: Op,
    [start, end]: [Value; 2],
    initial: &[Value],
    body: impl FnOnce(&mut Rewriter, Value, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let Kind::Control(Control::For(form)) = rewriter.old[op].kind else { unreachable!("it is a `for`") };
    let (step, types) = (rewriter.new.index(1), rewriter.new.types(initial));
    let parameters = rewriter.new.open(RegionRole::Loop, &[&[Type::I64], &types[..]].concat());
    let yields = body(rewriter, parameters[0], &parameters[1..]);
    let region = rewriter.new.close(&yields);
    let form = Control::For(For { exits_early: yields.len() > initial.len(), ..form });
    rewriter.new.push_with_regions(form, &[&[start, end, step], initial].concat(), &[region], &types)
}
