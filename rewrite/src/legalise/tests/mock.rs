//! Targets that have what all targets have, and a random share of everything else.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use nc_dialects::{Arith, ArithShape, Cost, Function, Instructions, Kind, Scalar, Target, Type, Vector};
use rustc_hash::FxBuildHasher;

use crate::legalise::native;
use crate::legalise::site::Site;

#[derive(Debug)]
struct Mock {
    seed: u64,
    percent: u32,
    vector_bytes: u32,
}

/// A target with about this many percent of the optional ops.
pub fn target(percent: u32, seed: u64) -> Target {
    let vector_bytes = 16 << (seed % 3);
    Target {
        name: "mock",
        vector_bytes,
        vector_registers: 16,
        general_registers: 16,
        mask_registers: false,
        scaled_addresses: true,
        overwrites_operands: false,
        instruction_sets: Vec::new(),
        chip: nc_dialects::Chip::usual(32, 256),
        instructions: Arc::new(Mock { seed, percent, vector_bytes }),
    }
}

/// The name of an op that the target lacks, if there is one.
pub fn illegal_op(function: &Function, target: &Target) -> Option<String> {
    let mut sites = function.ops_within(function.body).into_iter().map(|op| Site::of(function, op));
    sites.find(|site| native::cost(target, site).is_none()).map(|site| format!("{site:?}"))
}

impl Instructions for Mock {
    fn cost(
        &self,
        kind: &Kind,
        operands: &[Type],
        constants: &[Option<u64>],
        result: Option<Type>,
    ) -> Option<Cost> {
        let types = || operands.iter().copied().chain(result);
        assert!(types().all(|ty| ty.lanes.is_power_of_two() && ty.bytes() <= self.vector_bytes));
        let shapes: Vec<_> = types().map(|ty| (ty.scalar, ty.is_vector())).collect();
        let constant_count = matches!(kind, Kind::Arith(Arith::Shl | Arith::Shr)) && constants[1].is_some();
        if let Kind::Vector(Vector::Lookup(entries)) = kind {
            let present = self.chance((entries.len(), &shapes)) < self.percent;
            return present.then_some(Cost { throughput: 1.0, latency: 1.0 });
        }
        let present = is_universal(kind, operands, result)
            || self.chance((kind, &shapes, false)) < self.percent
            || constant_count && self.chance((kind, &shapes, true)) < self.percent;
        present.then(|| Cost { throughput: [0.5, 0.5, 1.0][self.chance(kind) as usize % 3], latency: 1.0 })
    }
}

impl Mock {
    fn chance(&self, key: impl Hash) -> u32 {
        fastrand::Rng::with_seed(FxBuildHasher.hash_one((key, self.seed))).u32(0..100)
    }
}

fn is_universal(kind: &Kind, operands: &[Type], result: Option<Type>) -> bool {
    use Arith::*;
    let (Kind::Arith(op), Some(to)) = (kind, result) else { return matches!(kind, Kind::Vector(_)) };
    let from = operands[operands.len() - 1];
    let is_comparison = op.shape() == ArithShape::Compare;
    match op {
        Bitcast => true,
        Select => from.scalar != Scalar::Bool,
        Cast => match (from.scalar, to.scalar) {
            (Scalar::Bool, _) => false,
            (from, to) if from.is_float() == to.is_float() => true,
            (Scalar::I32, _) | (Scalar::F32, Scalar::I32) => true,
            (Scalar::I64, _) | (_, Scalar::I32 | Scalar::I64) => !from.is_vector(),
            _ => false,
        },
        _ if from.scalar.is_float() => is_comparison || matches!(op, Add | Sub | Mul | Div | Sqrt),
        _ if from.is_vector() || from.scalar == Scalar::Bool => matches!(op, Add | Sub | And | Or | Xor),
        Add | Sub | Mul | Div | Rem | MulHigh | And | Or | Xor | Shl | Shr | LeadingZeros | TrailingZeros => {
            from.scalar.bits() >= 32
        }
        _ => is_comparison && from.scalar.bits() >= 32,
    }
}
