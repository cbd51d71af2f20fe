//! Writes a loop's body for a strip of iterations. Branches that differ between lanes become masks,
//! and an idle lane never faults, fails or raises a flag.

use nc_dialects::{
    Arith, Builder, Control, Effect, Kind, Memory, Op, Region, Rewriter, Scalar, Status, Type, Value, Vector,
};

use super::accesses::Pattern;
use super::body::Body;
use super::lanes::{Lanes, Strip, both, one_if_idle};
use super::rare::{Rare, is_rare};
use super::{Vectoriser, lower_scalar, scans};
use crate::emit::emit;

/// A branch with more ops than this is worth a test that skips it when no lane takes it.
const LONG_BRANCH: usize = 32;

/// Runs the body on a strip, and gives the vectors that it yields. `carried` are vectors too.
pub fn widen(
    vectoriser: &mut Vectoriser,
    rewriter: &mut Rewriter,
    body: &Body,
    strip: Strip,
    carried: &[Value],
) -> Vec<Value> {
    let mut lanes = Lanes::new(vectoriser, rewriter, body, strip, carried);
    lanes.ops(&body.function[body.region].ops);
    lanes.yields()
}

impl<'a, 'v, 'f> Lanes<'a, 'v, 'f> {
    pub(super) fn new(
        vectoriser: &'a mut Vectoriser<'v>,
        rewriter: &'a mut Rewriter<'f>,
        body: &'a Body<'a>,
        strip: Strip,
        carried: &[Value],
    ) -> Self {
        rewriter.set(body.index, strip.first);
        let parameters = &body.function[body.region].parameters[1..];
        let (partials, states) = carried.split_at(body.reductions.len());
        let vectors = parameters.iter().copied().zip(partials.iter().copied()).collect();
        let states =
            scans::states(&rewriter.new, &body.scans, states).into_iter().map(<[Value]>::to_vec).collect();
        Lanes {
            vectoriser,
            rewriter,
            body,
            strip,
            condition: None,
            may_be_empty: false,
            rare: Rare::InPlace,
            vectors,
            scalars: Default::default(),
            states,
            postponed: None,
        }
    }

    pub(super) fn ops(&mut self, ops: &[Op]) {
        for &op in ops {
            self.op(op);
        }
    }

    /// What the body yields, once all of its ops have run.
    pub(super) fn yields(&mut self) -> Vec<Value> {
        self.rewriter.locate(self.body.op);
        let outputs: Vec<Value> = self.body.outputs.iter().map(|&value| self.vector(value)).collect();
        [outputs, self.scan_outputs()].concat()
    }

    fn op(&mut self, op: Op) {
        let data = &self.body.function[op];
        self.body
            .systems
            .iter()
            .filter(|system| system.first_user == op)
            .for_each(|system| self.solve(system));
        self.rewriter.locate(op);
        let is_apart = self.body.apart.contains(&op);
        if is_apart {
            self.apart(op);
        }
        match &data.kind {
            _ if is_apart && self.body.is_only_apart(op) => {}
            _ if self.body.is_uniform(op) => lower_scalar(self.vectoriser, self.rewriter, op),
            _ if self.scan_step(op) => {}
            kind if kind.is_loop() => self.inner_loop(op),
            Kind::Memory(Memory::Alloc | Memory::View(_)) => self.scratch(op),
            Kind::Control(Control::If) if self.body.varies(data.operands[0]) => self.masked_if(op),
            Kind::Control(Control::If) => self.uniform_if(op),
            Kind::Control(Control::Check(status)) => self.check(data.operands[0], *status),
            Kind::Control(Control::Watch(_)) => self.watch(op),
            Kind::Arith(arith) if self.body.is_widened(data.results[0]) => {
                let vector = self.arith(op, *arith);
                self.vectors.insert(data.results[0], vector);
            }
            Kind::Arith(_) => {}
            _ if let Some(store) = self.body.compressed.get(&op) => self.compress(op, store),
            _ => self.access(op),
        }
    }

    fn arith(&mut self, op: Op, arith: Arith) -> Value {
        let function = self.body.function;
        let result = function[op].results[0];
        let scalar = function.ty(result).scalar;
        if arith == Arith::Rarely {
            return self.vector(function[op].operands[0]);
        }
        if let Some(&bound) = self.body.narrow_bounds.get(&op) {
            return self.is_below(bound);
        }
        if let Some(test) = self.body.index_tests.get(&op) {
            return self.index_test(test);
        }
        if let Some(progression) = self.body.progression(result) {
            let first = emit(self.rewriter, &progression.poly);
            let first = self.as_mut().cast(first, if scalar.is_float() { Scalar::F64 } else { scalar });
            let lanes = self.progression(first, progression.step);
            return self.as_mut().cast(lanes, scalar);
        }
        let mut operands: Vec<Value> =
            function[op].operands.iter().map(|&value| self.vector(value)).collect();
        let ty = scalar.by(self.strip.lanes);
        let effect = function.effect_of(&function[op]);
        let harmful = match effect {
            Effect::Pinned if !function.is_strict(&function[op]) => 1..2,
            Effect::Environment if arith != Arith::Pin => 0..operands.len(),
            _ => 0..0,
        };
        if !harmful.is_empty()
            && let Some(active) = self.active()
        {
            for operand in &mut operands[harmful] {
                *operand = one_if_idle(self.as_mut(), active, *operand);
            }
        }
        self.as_mut().value(arith, &operands, ty)
    }

    fn watch(&mut self, op: Op) {
        let data = &self.body.function[op];
        let mut widen = |&value: &Value| match self.body.progression(value) {
            Some(progression) if self.body.function.ty(value) == Type::I64 => {
                let first = emit(self.rewriter, &progression.poly);
                self.progression(first, progression.step)
            }
            _ => self.vector(value),
        };
        let mut operands: Vec<Value> = data.operands.iter().map(&mut widen).collect();
        operands[0] = self.active().unwrap_or(operands[0]);
        self.as_mut().statement(data.kind.clone(), &operands);
    }

    fn check(&mut self, condition: Value, status: Status) {
        let (passes, active) = (self.vector(condition), self.active());
        let builder = self.as_mut();
        let fails = builder.arith(Arith::Not, &[passes]);
        let fails = both(builder, Some(fails), active).unwrap_or(fails);
        let some_fail = builder.value(Vector::Any, &[fails], Type::BOOL);
        let all_pass = builder.arith(Arith::Not, &[some_fail]);
        builder.check(all_pass, status);
    }

    /// The positions of an `if`'s results that something needs, as vectors or as scalars.
    fn live_results(&self, op: Op) -> Vec<usize> {
        let results = &self.body.function[op].results;
        (0..results.len())
            .filter(|&k| !self.body.varies(results[k]) || self.body.is_widened(results[k]))
            .collect()
    }

    /// Runs one side of an `if`, and gives what it yields for the live results.
    pub(super) fn branch(&mut self, op: Op, side: usize) -> Vec<Value> {
        let function = self.body.function;
        let region = function[op].regions[side];
        self.ops(&function[region].ops);
        self.rewriter.locate(op);
        let live =
            self.live_results(op).into_iter().map(|k| (function[op].results[k], function[region].yields[k]));
        live.map(
            |(result, value)| {
                if self.body.varies(result) { self.vector(value) } else { self.rewriter.get(value) }
            },
        )
        .collect()
    }

    fn define_results(&mut self, op: Op, values: Vec<Value>) {
        for (position, value) in self.live_results(op).into_iter().zip(values) {
            let result = self.body.function[op].results[position];
            if self.body.varies(result) {
                self.vectors.insert(result, value);
            } else {
                self.rewriter.set(result, value);
            }
        }
    }

    fn uniform_if(&mut self, op: Op) {
        let condition = self.rewriter.get(self.body.function[op].operands[0]);
        let results = self.scalar_if(condition, |lanes, is_true| lanes.branch(op, usize::from(!is_true)));
        self.define_results(op, results);
    }

    /// A real branch. No mask can leave it, so it runs its rare branches itself.
    fn scalar_if(&mut self, condition: Value, side: impl FnMut(&mut Self, bool) -> Vec<Value>) -> Vec<Value> {
        let outer = std::mem::replace(&mut self.rare, Rare::InPlace);
        let results = Builder::if_else_in(self, condition, side);
        self.rare = outer;
        results
    }

    fn masked_if(&mut self, op: Op) {
        let outer = self.condition;
        let condition = self.vector(self.body.function[op].operands[0]);
        if is_rare(self.body.function, op) {
            let results = self.rare_if(op, condition);
            return self.define_results(op, results);
        }
        let opposite = self.as_mut().arith(Arith::Not, &[condition]);
        let [if_true, if_false] = [(0, condition), (1, opposite)].map(|(side, taken)| {
            self.condition = both(self.as_mut(), outer, Some(taken));
            if self.needs_a_lane(self.body.function[op].regions[side]) {
                self.skippable_branch(op, side)
            } else {
                self.branch(op, side)
            }
        });
        self.condition = outer;
        let results =
            if_true.into_iter().zip(if_false).map(|(a, b)| self.as_mut().select(condition, a, b)).collect();
        self.define_results(op, results);
    }

    /// Whether a branch should run only if some lane takes it: it is long, or has what no mask holds back. That is
    /// a loop, a uniform op that could fault, fail or raise a flag, or an access to all the lanes' scratch at one offset.
    fn needs_a_lane(&self, region: Region) -> bool {
        let function = self.body.function;
        let ops: Vec<Op> = function.ops_in(&[region]).take(LONG_BRANCH + 1).collect();
        let is_unmaskable = |&op: &Op| {
            function[op].kind.is_loop()
                || self.body.is_uniform(op) && function.effect_of(&function[op]) != Effect::None
                || matches!(self.body.accesses.pattern(op), Some(Pattern::Private { .. }))
        };
        ops.len() > LONG_BRANCH || ops.iter().any(is_unmaskable)
    }

    fn skippable_branch(&mut self, op: Op, side: usize) -> Vec<Value> {
        let active = self.active().expect("the branch has set a condition");
        let some_lane = self.as_mut().value(Vector::Any, &[active], Type::BOOL);
        let results = &self.body.function[op].results;
        let types: Vec<Type> = self
            .live_results(op)
            .into_iter()
            .map(|k| self.body.function.ty(results[k]).scalar.by(self.strip.lanes))
            .collect();
        self.scalar_if(some_lane, |lanes, runs| {
            if runs {
                lanes.branch(op, side)
            } else {
                types.iter().map(|&ty| lanes.as_mut().bits(ty, 0)).collect()
            }
        })
    }
}
