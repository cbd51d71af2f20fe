//! Branches that are rarely taken, such as a math function's path for huge arguments.
//!
//! The unrolled loop leaves them out. It only tests whether some lane would have taken one, before it does
//! anything that cannot be done again, and in that case hands the strip to the loop of single vectors.

use nc_dialects::{Arith, Builder, Control, Effect, Function, Kind, Op, Space, Type, Value, Vector};
use rustc_hash::FxHashSet;

use super::accesses::Pattern;
use super::body::Body;
use super::lanes::{Lanes, both};

/// What a strip does about rare branches.
#[derive(Clone, Copy)]
pub enum Rare {
    /// It runs one if some lane takes it.
    InPlace,
    /// It leaves them out. These lanes, so far, would have taken one.
    Deferred(Option<Value>),
}

/// Whether an op is an `if` whose first branch is rarely taken.
pub fn is_rare(function: &Function, op: Op) -> bool {
    let data = &function[op];
    data.kind == Kind::Control(Control::If) && function.operands_of(data.operands[0], Arith::Rarely).is_some()
}

impl Body<'_> {
    /// How many of the body's first ops may run on values that a missing rare branch has left wrong.
    /// `None` if they hold no rare branch.
    pub fn hopeful_ops(&self) -> Option<usize> {
        let (function, ops) = (self.function, &self.function[self.region].ops);
        // Handing a strip over from behind a shield would leave the shield in force.
        let has_shield = self.ops.iter().any(|&op| function[op].kind == Control::Unshield.into());
        if has_shield || !self.scans.is_empty() || !self.ops.iter().any(|&op| is_rare(function, op)) {
            return None;
        }
        let is_repeatable = self.is_repeatable();
        let is_indexed = |op| matches!(self.accesses.pattern(op), Some(Pattern::Indexed { .. }));
        let effect = |op: Op| function.effect_of(&function[op]);
        let is_pure = |op: Op| {
            function[op].kind == Control::If.into()
                || effect(op) == Effect::None
                || function.space(op) == Some(Space::TABLES)
        };
        let mut wrong: FxHashSet<Value> = FxHashSet::default();
        let is_harmless = |&&op: &&Op| {
            let within = || function.ops_in(&function[op].regions).chain([op]);
            let inputs = |op: Op| {
                let yields = function[op].regions.iter().flat_map(|&region| &function[region].yields);
                function[op].operands.iter().chain(yields)
            };
            if within().any(|op| function[op].kind.is_watch()) {
                false
            } else if effect(op) == Effect::Writes {
                // The single vectors will write the same elements again.
                is_repeatable && !is_indexed(op)
            } else if within()
                .any(|op| is_rare(function, op) || inputs(op).any(|value| wrong.contains(value)))
            {
                let is_pure = within().all(is_pure);
                wrong.extend(function[op].results.iter().filter(|_| is_pure));
                is_pure
            } else {
                within().all(|op| effect(op) != Effect::Writes)
            }
        };
        let count = ops.iter().take_while(is_harmless).count();
        (!wrong.is_empty()).then_some(count)
    }
}

impl Lanes<'_, '_, '_> {
    /// Runs the body on a whole strip, unless some lane takes a rare branch. Gives the position that it has
    /// reached with the carried values there, and whether it gave up.
    pub(super) fn hopefully(
        &mut self,
        count: usize,
        position: Value,
        carried: &[Value],
    ) -> (Vec<Value>, Value) {
        let (hopeful, rest) = self.body.function[self.body.region].ops.split_at(count);
        self.rare = Rare::Deferred(None);
        self.ops(hopeful);
        let gives_up = match std::mem::replace(&mut self.rare, Rare::InPlace) {
            Rare::Deferred(Some(lanes)) => rarely_any(self.as_mut(), lanes),
            Rare::Deferred(None) | Rare::InPlace => self.as_mut().boolean(false),
        };
        let yields = Builder::if_else_in(self, gives_up, |lanes, gives_up| {
            if gives_up {
                return [&[position], carried].concat();
            }
            lanes.ops(rest);
            let next = lanes.rewriter.new.arith_with(Arith::Add, position, lanes.strip.lanes.into());
            [vec![next], lanes.yields()].concat()
        });
        (yields, gives_up)
    }

    /// The live results of a rare `if` whose condition differs between lanes.
    pub(super) fn rare_if(&mut self, op: Op, condition: Value) -> Vec<Value> {
        let outer = self.condition;
        let taken = both(self.as_mut(), outer, Some(condition));
        if let Rare::Deferred(earlier) = self.rare {
            let either =
                earlier.into_iter().chain(taken).reduce(|a, b| self.as_mut().arith(Arith::Or, &[a, b]));
            self.rare = Rare::Deferred(either);
            return self.branch(op, 1);
        }
        let opposite = self.as_mut().arith(Arith::Not, &[condition]);
        self.condition = both(self.as_mut(), outer, Some(opposite));
        let usual = self.branch(op, 1);
        self.condition = taken;
        let active = self.active().expect("the branch has set a condition");
        let some_lane = rarely_any(self.as_mut(), active);
        let results = Builder::if_else_in(self, some_lane, |lanes, runs| {
            if !runs {
                return usual.clone();
            }
            let unusual = lanes.branch(op, 0).into_iter().zip(&usual);
            unusual.map(|(unusual, &usual)| lanes.as_mut().select(condition, unusual, usual)).collect()
        });
        self.condition = outer;
        results
    }
}

fn rarely_any(builder: &mut Builder, mask: Value) -> Value {
    let some_lane = builder.value(Vector::Any, &[mask], Type::BOOL);
    builder.arith(Arith::Rarely, &[some_lane])
}
