//! Makes a NaN or an infinity that has come into a rehearsal raise a flag.
//!
//! Most arithmetic passes both on. So only the values that go into some other op are probed: a store, a comparison, a
//! choice, a divisor. Those of a region are added up, and the difference of their sum and itself must be a number.

use nc_dialects::{
    Arith, Builder, Control, FpModel, Function, Kind, Memory, Op, Rewrite, Rewriter, Scalar, Target, Value,
    Vector, rebuild,
};
use rustc_hash::FxHashSet;

use crate::watches::{any, rarely};

pub fn probe(function: &Function, target: &Target) -> Function {
    let Some(end) = function.watching.as_ref().and_then(|_| {
        function.ops_in(&[function.body]).find(|&op| function[op].kind == Control::Raised.into())
    }) else {
        return function.clone();
    };
    let ends = function
        .ops_in(&[function.body])
        .flat_map(|op| &function[op].regions)
        .filter_map(|&region| function[region].ops.last().copied());
    let mut pass = Probe {
        doubtful: doubtful(function),
        last_ops: ends.collect(),
        end,
        register_bytes: target.vector_bytes,
        is_over: false,
        sums: Vec::new(),
        probed: FxHashSet::default(),
    };
    rebuild(function, &mut pass)
}

/// Whether an op's result is not finite if this operand is not, and it raises a flag for a subnormal one or passes that on.
fn passes_on(function: &Function, op: Op, position: usize) -> bool {
    let data = &function[op];
    match &data.kind {
        Kind::Arith(
            Arith::Add
            | Arith::Sub
            | Arith::Mul
            | Arith::Fma
            | Arith::Neg
            | Arith::Abs
            | Arith::Sqrt
            | Arith::Fence,
        ) => true,
        Kind::Arith(Arith::Div) => position == 0,
        Kind::Arith(Arith::Cast) => function.ty(data.results[0]).scalar.is_float(),
        Kind::Vector(Vector::Permute(_) | Vector::Splat | Vector::Build | Vector::Extract(_))
        | Kind::Control(_) => true,
        _ => false,
    }
}

/// The floats that may be bad with no flag raised. A constant infinity is only so once something is computed from it.
fn doubtful(function: &Function) -> FxHashSet<Value> {
    let is_float = |value: &Value| function.ty(*value).scalar.is_float();
    let mut doubtful: FxHashSet<Value> =
        function[function.body].parameters.iter().copied().filter(is_float).collect();
    let ops = function.ops_within(function.body);
    loop {
        let before = doubtful.len();
        for &op in &ops {
            let (data, lists) = (&function[op], function.handed_along(op));
            for (slot, &result) in data.results.iter().enumerate().filter(|(_, result)| is_float(result)) {
                let is_doubtful = match data.kind {
                    Kind::Const(_) | Kind::Arith(Arith::Select | Arith::Min | Arith::Max | Arith::Pin) => {
                        false
                    }
                    Kind::Vector(Vector::Lookup(_)) | Kind::Arith(_) | Kind::Memory(_) | Kind::Machine(_) => {
                        true
                    }
                    Kind::Vector(_) => data.operands.iter().any(|operand| doubtful.contains(operand)),
                    Kind::Control(_) => lists.iter().any(|list| doubtful.contains(&list[slot])),
                };
                let parameters =
                    lists.iter().map(|list| list[slot]).filter(|&value| function.producer(value).is_none());
                doubtful.extend(parameters.chain([result]).filter(|_| is_doubtful));
            }
        }
        if doubtful.len() == before {
            return doubtful;
        }
    }
}

struct Probe {
    doubtful: FxHashSet<Value>,
    /// That of each region.
    last_ops: FxHashSet<Op>,
    /// The look at the flags.
    end: Op,
    is_over: bool,
    register_bytes: u32,
    /// For the open region: a new value of each type.
    sums: Vec<Value>,
    probed: FxHashSet<Value>,
}

impl Rewrite for Probe {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (old, data) = (rewriter.old, &rewriter.old[op]);
        self.is_over |= op == self.end;
        for (position, &operand) in
            data.operands.iter().enumerate().filter(|_| !self.is_over).collect::<Vec<_>>()
        {
            let is_dropped = !passes_on(old, op, position) && !is_spill(old, op);
            if is_dropped && self.doubtful.contains(&operand) && self.probed.insert(operand) {
                let value = rewriter.get(operand);
                self.add(&mut rewriter.new, value);
            }
        }
        if op == self.end {
            self.compare(&mut rewriter.new);
        }
        if data.regions.is_empty() {
            rewriter.locate(op);
            rewriter.copy(op, self);
        } else {
            let outer = (std::mem::take(&mut self.sums), std::mem::take(&mut self.probed));
            rewriter.locate(op);
            rewriter.copy(op, self);
            (self.sums, self.probed) = outer;
        }
        if self.last_ops.contains(&op) {
            self.compare(&mut rewriter.new);
        }
    }
}

/// Lanes that a pass moves through memory are read again.
fn is_spill(function: &Function, op: Op) -> bool {
    matches!(function[op].kind, Kind::Memory(Memory::Write(access)) if access.space == nc_dialects::Space::SPILL)
}

impl Probe {
    fn add(&mut self, builder: &mut Builder, value: Value) {
        let ty = builder.ty(value);
        if ty.bytes() > self.register_bytes && ty.lanes.is_multiple_of(2) {
            let halves = [0, ty.lanes / 2].map(|first| builder.slice(value, first, ty.lanes / 2));
            return halves.into_iter().for_each(|half| self.add(builder, half));
        }
        builder.model = FpModel::CONSISTENT;
        match self.sums.iter_mut().find(|sum| builder.ty(**sum) == builder.ty(value)) {
            Some(sum) => *sum = builder.arith(Arith::Add, &[*sum, value]),
            None => self.sums.push(value),
        }
    }

    fn compare(&mut self, builder: &mut Builder) {
        self.probed.clear();
        for sum in std::mem::take(&mut self.sums) {
            builder.model = FpModel::CONSISTENT;
            let difference = builder.arith(Arith::Sub, &[sum, sum]);
            let is_nan = builder.arith(Arith::Ne, &[difference, difference]);
            let is_nan = any(builder, is_nan);
            rarely(builder, is_nan, |builder| {
                let zero = builder.float(Scalar::F32, 0.0);
                let zero = builder.pin(zero);
                builder.model = FpModel::STRICT;
                builder.arith(Arith::Div, &[zero, zero]);
            });
        }
    }
}
