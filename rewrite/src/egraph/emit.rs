//! Turns the chosen nodes back into ops. Each value is computed where the region first computed it, and
//! a new one just before its first use.

use nc_dialects::{Op, Rewrite, Rewriter, Span, Value, Values};
use rustc_hash::FxHashMap;

use super::select::Operands;
use super::{Head, Node};

pub struct Step {
    pub node: Node,
    /// Positions of other steps.
    pub operands: Operands,
    pub span: Span,
}

/// What replaces the pure ops of one region.
pub struct Plan {
    /// `None` for a class that is not needed.
    pub steps: Vec<Option<Step>>,
    /// The old ops whose values are still needed, each with the step that gives it.
    pub ops: Vec<(Op, usize)>,
}

/// Other ops are copied, since an inner region may have come to use them, and left to `dce`.
#[derive(Default)]
pub struct Replacements {
    plans: Vec<Progress>,
    /// A plan and a step.
    ops: FxHashMap<Op, (usize, usize)>,
}

struct Progress {
    steps: Vec<Option<Step>>,
    /// The values of the steps that are emitted.
    values: Vec<Option<Value>>,
}

impl Replacements {
    pub fn extend(&mut self, plan: Option<Plan>) {
        let Some(Plan { steps, ops }) = plan else { return };
        self.ops.extend(ops.into_iter().map(|(op, step)| (op, (self.plans.len(), step))));
        let values = vec![None; steps.len()];
        self.plans.push(Progress { steps, values });
    }

    pub fn is_empty(&self) -> bool {
        self.plans.is_empty()
    }
}

impl Rewrite for Replacements {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let Some(&(plan, goal)) = self.ops.get(&op) else { return rewriter.copy(op, self) };
        let Progress { steps, values } = &mut self.plans[plan];
        let mut pending = vec![goal];
        while values[goal].is_none() {
            let next = pending[pending.len() - 1];
            let step = steps[next].as_ref().expect("the operands of a needed class are needed");
            if let Some(&missing) = step.operands.iter().find(|&&operand| values[operand].is_none()) {
                pending.push(missing);
            } else {
                let operands: Values = step.operands.iter().filter_map(|&operand| values[operand]).collect();
                values[next] = Some(step.emit(rewriter, &operands));
                pending.pop();
            }
        }
        rewriter.set_all(&rewriter.old[op].results, values[goal].as_slice());
    }
}

impl Step {
    fn emit(&self, rewriter: &mut Rewriter, operands: &[Value]) -> Value {
        if let Head::Leaf { value, .. } = self.node.head {
            return rewriter.get(value);
        }
        (rewriter.new.span, rewriter.new.model) = (self.span, self.node.model);
        if let Head::Substitute { remark, .. } = self.node.head {
            remark.into_iter().for_each(|(what, provision)| rewriter.new.remark(what, provision));
            return operands[0];
        }
        let kind = self.node.head.kind().expect("the rest are ops");
        rewriter.new.value(kind, operands, self.node.ty)
    }
}
