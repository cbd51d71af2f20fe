//! Brings the checks that stay in a loop together, so that the accesses after them can join in groups.

use nc_dialects::{Control, Definition, Effect, Function, Kind, Op, Rewrite, Rewriter, rebuild};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many ops past a check the next is looked for.
const REACH: usize = 64;

/// Each check moves up to the one before, if it needs only arithmetic. They keep their order, and the outputs of a
/// call that fails are unspecified, so it may pass loads and stores.
pub fn bring_together(function: Function) -> Function {
    let mut pass = Together::default();
    for looped in function
        .ops_in(&[function.body])
        .filter(|&op| matches!(function[op].kind, Kind::Control(Control::For(_))))
    {
        pass.plan(&function, &function[function[looped].regions[0]].ops);
    }
    if pass.moved.is_empty() { function } else { rebuild(&function, &mut pass) }
}

#[derive(Default)]
struct Together {
    /// The ops that move to just after each check.
    after: FxHashMap<Op, Vec<Op>>,
    moved: FxHashSet<Op>,
}

impl Together {
    fn plan(&mut self, function: &Function, ops: &[Op]) {
        let (mut leader, mut passed) = (None, Vec::new());
        for &op in ops {
            let data = &function[op];
            if matches!(data.kind, Kind::Control(Control::Check(_))) {
                match leader.zip(needs(function, op, &passed)) {
                    Some((leader, needed)) => {
                        passed.retain(|op| !needed.contains(op));
                        if !passed.is_empty() || self.after.contains_key(&leader) {
                            self.moved.extend(&needed);
                            self.after.entry(leader).or_default().extend(needed);
                            continue;
                        }
                    }
                    None => passed.clear(),
                }
                leader = Some(op);
            } else if passed.len() < REACH
                && data.regions.is_empty()
                && !matches!(function.effect_of(data), Effect::Fails | Effect::Environment)
            {
                passed.push(op);
            } else {
                (leader, passed) = (None, Vec::new());
            }
        }
    }
}

/// Those of the `passed` ops that a check needs, and then the check, unless one of them is more than arithmetic.
fn needs(function: &Function, check: Op, passed: &[Op]) -> Option<Vec<Op>> {
    let mut needed = vec![check];
    for &op in passed.iter().rev() {
        let mut operands = needed.iter().flat_map(|&user| &function[user].operands);
        if operands.any(|&operand| function.definition(operand) == Definition::Result(op, 0)) {
            needed.push((function.effect_of(&function[op]) == Effect::None).then_some(op)?);
        }
    }
    needed.reverse();
    Some(needed)
}

impl Rewrite for Together {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        if self.moved.contains(&op) {
            return;
        }
        rewriter.copy(op, self);
        for follower in self.after.remove(&op).unwrap_or_default() {
            rewriter.locate(follower);
            rewriter.copy(follower, self);
        }
    }
}
