//! Makes a kernel test, as it runs, everything that the analysis says about it.

use std::collections::HashMap;

use nc_analysis::{Facts, Poly, is_number};
use nc_dialects::{
    Arith, Control, Effect, Function, Kind, Memory, Op, Rewrite, Rewriter, Scalar, Status, Value, rebuild,
};

const UNSOUND: Status = Status(999);

pub fn assert_facts(function: &Function) -> Function {
    rebuild(
        function,
        &mut Probe { facts: Facts::new(function), seen: Vec::new(), region_starts: HashMap::new() },
    )
}

struct Probe<'f> {
    facts: Facts<'f>,
    /// The operands of the earlier ops that are in scope.
    seen: Vec<Value>,
    /// How many of those the first op of each region can see.
    region_starts: HashMap<Op, usize>,
}

impl Rewrite for Probe<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        if let Some(&outer) = self.region_starts.get(&op) {
            self.seen.truncate(outer);
        }
        let is_variable = |value: &Value| is_number(old, *value) && old.constant(*value).is_none();
        self.seen.extend(old[op].operands.iter().copied().filter(is_variable));
        let recent: Vec<Value> = self.seen.iter().copied().rev().take(6).collect();
        for &value in &recent {
            self.probe(rewriter, op, value, recent[0]);
        }
        if self.facts.is_unreachable(op) {
            let never = rewriter.new.boolean(false);
            rewriter.new.check(never, UNSOUND);
        }
        if old[op].kind == Control::If.into() {
            self.speculate(rewriter, op);
        }
        let outer = self.seen.len();
        self.region_starts
            .extend(old[op].regions.iter().filter_map(|&region| Some((*old[region].ops.first()?, outer))));
        rewriter.copy(op, self);
        self.seen.truncate(outer);
    }
}

impl Probe<'_> {
    fn probe(&self, rewriter: &mut Rewriter, at: Op, value: Value, other: Value) {
        let (facts, scalar, new) = (&self.facts, rewriter.old.ty(value).scalar, rewriter.get(value));
        if scalar == Scalar::Bool {
            if let Some(truth) = facts.decide(value, at) {
                let expected = if truth { new } else { rewriter.new.arith(Arith::Not, &[new]) };
                rewriter.new.check(expected, UNSOUND);
            }
            return;
        }
        let bounds = facts.bounds(value, at);
        let [low, high] = [bounds.low, bounds.high].map(|end| rewriter.new.bits(scalar, scalar.wrap(end)));
        let mut claims = vec![(Arith::Le, [low, new]), (Arith::Le, [new, high])];
        let poly = facts.poly(value);
        let symbols: Vec<(Value, Value)> =
            poly.symbols().map(|symbol| (symbol, rewriter.get(symbol))).collect();
        let computed =
            poly.emit(&mut rewriter.new, |old| symbols.iter().find(|pair| pair.0 == old).unwrap().1);
        claims.push((Arith::Eq, [rewriter.new.cast(computed, scalar), new]));
        for (small, large) in [(value, other), (other, value)] {
            if rewriter.old.ty(other).scalar == scalar && facts.is_at_most(small, large, at) {
                claims.push((Arith::Le, [rewriter.get(small), rewriter.get(large)]));
            }
        }
        if let Some(remainder) = facts.remainder(&Poly::symbol(value), 2, at) {
            claims.push((
                Arith::Eq,
                [rewriter.new.arith_with(Arith::And, new, 1), rewriter.new.int(scalar, remainder)],
            ));
        }
        for (op, sides) in claims {
            let holds = rewriter.new.arith(op, &sides);
            rewriter.new.check(holds, UNSOUND);
        }
    }

    /// Runs the loads at the head of each branch, before the `if`, wherever that is said to be safe.
    fn speculate(&self, rewriter: &mut Rewriter, branch: Op) {
        let old = rewriter.old;
        for &region in &old[branch].regions {
            for &op in &old[region].ops {
                let data = &old[op];
                let is_safe_load = data.kind == Memory::Load.into() && self.facts.is_in_bounds(op, branch);
                if is_safe_load || old.effect_of(data) == Effect::None {
                    rewriter.copy(op, &mut nc_dialects::Verbatim);
                } else if !matches!(data.kind, Kind::Control(Control::Check(_)) | Kind::Memory(Memory::Store))
                {
                    break;
                }
            }
        }
    }
}
