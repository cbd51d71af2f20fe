//! Prices one way to write a region, by building it where no op will own it.

use nc_dialects::{Function, Kind, Memory, Op, Region, RegionRole, Rewriter, Target, Type, Value};
use rustc_hash::FxHashSet;

use crate::Costs;

/// Another way has to cost less than this share of the way that is written.
pub const MARGIN: f32 = 0.98;

pub struct Pricer<'t> {
    pub target: &'t Target,
    pub costs: Costs<'t>,
    /// How many lanes each scalar op will have. `None` once loops have been vectorised.
    lanes: Option<u32>,
}

impl<'t> Pricer<'t> {
    pub fn new(target: &'t Target, lanes: Option<u32>) -> Pricer<'t> {
        Pricer { target, costs: Costs::new(target), lanes }
    }

    /// The cycles for the vector ops that `build` needs. It is given parameters of these types, and returns
    /// what it yields. What does not depend on those or on memory is free.
    pub fn trial(
        &mut self,
        rewriter: &mut Rewriter,
        types: &[Type],
        build: impl FnOnce(&mut Rewriter, &[Value]) -> Vec<Value>,
    ) -> f32 {
        let parameters = rewriter.new.open(RegionRole::Loop, types);
        let yields = build(rewriter, &parameters);
        let region = rewriter.new.close(&yields);
        self.region(&rewriter.new, region, &mut FxHashSet::default())
    }

    fn region(&mut self, function: &Function, region: Region, needed: &mut FxHashSet<Value>) -> f32 {
        needed.extend(&function[region].yields);
        let mut cycles = 0.0;
        for &op in function[region].ops.iter().rev() {
            let data = &function[op];
            if !data.regions.is_empty() {
                cycles += data.regions.iter().map(|&inner| self.region(function, inner, needed)).sum::<f32>();
            } else if data.results.iter().all(|result| needed.contains(result)) {
                cycles += self.op(function, op);
            } else {
                continue;
            }
            needed.extend(&data.operands);
        }
        cycles
    }

    fn op(&mut self, function: &Function, op: Op) -> f32 {
        let data = &function[op];
        let Some(result) = data.results.first().map(|&result| function.ty(result)) else { return 0.0 };
        let operands = function.types(&data.operands);
        match (&data.kind, self.lanes) {
            (Kind::Arith(_), Some(lanes)) => {
                let operands: Vec<Type> = operands.iter().map(|ty| ty.scalar.by(lanes)).collect();
                let constants: Vec<_> =
                    data.operands.iter().map(|&value| function.uniform_constant(value)).collect();
                self.costs.of(&data.kind, &operands, &constants, Some(result.scalar.by(lanes))).throughput
            }
            _ if !result.is_vector() => 0.0,
            (Kind::Memory(Memory::Read(_)), _) => {
                self.costs.of_op(function, op).throughput * self.target.slowdown_of_misaligned_reads(result)
            }
            _ => self.costs.of_op(function, op).throughput,
        }
    }
}
