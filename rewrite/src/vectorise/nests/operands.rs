//! What the innermost loop of a tile combines: values that all rows share, and values that all lanes share.
//! Either kind can be computed beforehand, into a panel.

use nc_analysis::Poly;
use nc_dialects::{Arith, Memory, Op, Scalar, Value};

use super::band::{Band, body_of, bounds, index_of, is_counted, is_plain};
use super::motion::Motion;
use super::sharing::{Share, Sharing};
use super::writes::within;

pub struct Operands {
    /// The loops at each point of the band, each directly in the one before. Their bounds are known before the
    /// band, but that one may follow the row.
    pub depth: Vec<Op>,
    /// Which row has the longest of them, if they differ: the last or the first.
    pub grows: Option<bool>,
    pub of_columns: Vec<Value>,
    /// Only those that gain from a panel, as they are more than an element of a contiguous row.
    pub of_rows: Vec<Value>,
    /// Whether the depth can be cut into blocks, between which what it carries waits in memory.
    pub can_cut: bool,
}

impl Operands {
    pub fn of(band: &Band, column: usize, row: Option<usize>) -> Option<Operands> {
        let function = band.function();
        let &[inner] = &band.inner_loops()[..] else { return None };
        let around = band.facts.nesting().enclosing(inner).take_while(|op| !band.loops.contains(op));
        let mut depth: Vec<Op> = [inner].into_iter().chain(around).collect();
        depth.reverse();
        let is_straight = body_of(function, inner).iter().all(|&op| function[op].regions.is_empty());
        if !is_straight || !depth.iter().all(|&op| is_counted(function, op)) {
            return None;
        }
        let mut limits = depth.iter().flat_map(|&op| bounds(function, op));
        let grows = if limits.all(|&bound| band.is_invariant(bound)) {
            None
        } else {
            Some(growth(band, &depth, row?)?)
        };
        let at = band.ops.iter().position(|&op| op == inner);
        let can_cut = grows.is_none()
            && is_plain(function, inner)
            && function[inner].results.iter().all(|&result| function.ty(result).scalar != Scalar::Bool)
            && at.is_some_and(|at| {
                // What stands before the depth runs again for each block of it.
                within(function, &band.ops[..at]).all(|op| !function[op].kind.is_watch())
                    && within(function, &band.ops[..=at]).all(|op| function[op].kind != Memory::Store.into())
            });
        let [of_columns, mut of_rows] =
            row.map(|row| shared_values(band, &depth, [column, row])).unwrap_or_default();
        of_rows.retain(|&value| {
            !band.load_of(value).is_some_and(|load| band.motion(load, inner) <= Motion::Near)
        });
        Some(Operands { depth, grows, of_columns, of_rows, can_cut })
    }
}

impl Band<'_> {
    /// The loads from which a value is computed.
    pub fn loads_for(&self, value: Value) -> Vec<Op> {
        self.accesses(&self.slice(&[value]))
    }

    fn load_of(&self, value: Value) -> Option<Op> {
        self.loads_for(value).pop().filter(|&load| self.function()[load].results[0] == value)
    }
}

fn growth(band: &Band, depth: &[Op], row: usize) -> Option<bool> {
    let (function, &[only]) = (band.function(), depth) else { return None };
    let Share::Part { bound, grows } = Sharing::of(band, row, band.loops.len()).share(only)? else {
        return None;
    };
    let moving: Poly = band.facts.poly(function[only].operands[bound]);
    let is_known = |symbol: Value| symbol == band.index(row) || band.is_invariant(symbol);
    (moving.symbols().all(is_known) && band.is_invariant(function[only].operands[1 - bound])).then_some(grows)
}

/// For each of two loops, the largest expressions that follow it and the depth, and not the other.
fn shared_values(band: &Band, depth: &[Op], positions: [usize; 2]) -> [Vec<Value>; 2] {
    let (function, inner) = (band.function(), depth[depth.len() - 1]);
    let followers = positions.map(|position| band.followers([band.index(position)]));
    let (deep, unrepeatable) =
        (band.followers(depth.iter().map(|&op| index_of(function, op))), band.unrepeatable());
    let is_mixed =
        |value: &Value| unrepeatable.contains(value) || followers.iter().all(|set| set.contains(value));
    let users = body_of(function, inner).iter().filter(|&&op| function[op].results.iter().all(is_mixed));
    let data = users.flat_map(|&op| match function.indexed_access(op) {
        Some(_) => &function[op].operands[..1 - function[op].results.len()],
        None => &function[op].operands[..],
    });
    let data = data.chain(&function[function[inner].regions[0]].yields);
    // Dot products take their factors narrow.
    let unextended = |&value: &Value| match function.operands_of(value, Arith::Cast) {
        Some(&[source])
            if function.types(&[source, value]).iter().all(|ty| ty.scalar.is_integer())
                && function.ty(source).bytes() <= 2 =>
        {
            source
        }
        _ => value,
    };
    let mut values: Vec<Value> = data.map(unextended).collect();
    values.sort_unstable();
    values.dedup();
    values.retain(|&value| {
        let scalar = function.ty(value).scalar;
        let is_data = scalar.is_float() || scalar != Scalar::Bool && !band.loads_for(value).is_empty();
        !is_mixed(&value) && deep.contains(&value) && is_data
    });
    followers.each_ref().map(|set| values.iter().copied().filter(|value| set.contains(value)).collect())
}
