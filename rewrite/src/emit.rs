//! Turns a polynomial over an old function's values into ops of the new one.

use nc_analysis::Poly;
use nc_dialects::{Rewriter, Value};
use rustc_hash::FxHashMap;

/// The `i64` value of `poly`, modulo 2^64.
pub(crate) fn emit(rewriter: &mut Rewriter, poly: &Poly) -> Value {
    let new: FxHashMap<Value, Value> = poly.symbols().map(|symbol| (symbol, rewriter.get(symbol))).collect();
    poly.emit(&mut rewriter.new, |symbol| new[&symbol])
}
