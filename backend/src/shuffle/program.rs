//! What the search gives: a list of instructions on two sources.

use nc_dialects::Cost;

const OR_COST: Cost = Cost { throughput: 0.2, latency: 1.0 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Source(usize),
    Zero,
    /// Of the step at this position.
    Result(usize),
}

#[derive(Clone)]
pub(crate) struct Program {
    pub steps: Vec<Step>,
    pub result: Slot,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Step {
    pub action: Action,
    /// The size of register that it works on.
    pub size: usize,
    pub operands: [Slot; 2],
    /// A bit for each element that it writes, and where the others come from.
    pub mask: Option<(u64, Slot)>,
    pub cost: Cost,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Action {
    /// A row of the table, with the choice for each of its fields.
    Shuffle {
        row: usize,
        controls: Vec<u8>,
    },
    Or,
}

impl Program {
    pub(super) fn just(result: Slot) -> Program {
        Program { steps: Vec::new(), result }
    }

    /// The one step that takes the two sources as they are.
    pub(super) fn of(action: Action, size: usize, cost: Cost) -> Program {
        Step { action, size, operands: [0, 1].map(Slot::Source), mask: None, cost }.into()
    }

    pub(super) fn or(size: usize) -> Program {
        Program::of(Action::Or, size, OR_COST)
    }

    /// This program, with the results of two others for its sources. Equal steps are shared.
    pub(super) fn after(&self, first: [&Program; 2]) -> Program {
        let mut steps = Vec::new();
        let sources = first.map(|program| program.append_to(&mut steps, [0, 1].map(Slot::Source)));
        let result = self.append_to(&mut steps, sources);
        Program { steps, result }
    }

    fn append_to(&self, steps: &mut Vec<Step>, sources: [Slot; 2]) -> Slot {
        let mut results = Vec::new();
        let rename = |slot, results: &[Slot]| match slot {
            Slot::Source(source) => sources[source],
            Slot::Zero => Slot::Zero,
            Slot::Result(step) => results[step],
        };
        for step in &self.steps {
            let operands = step.operands.map(|slot| rename(slot, &results));
            let mask = step.mask.map(|(bits, background)| (bits, rename(background, &results)));
            let step = Step { operands, mask, ..step.clone() };
            let known = steps.iter().position(|earlier| *earlier == step);
            results.push(Slot::Result(known.unwrap_or(steps.len())));
            steps.extend(known.is_none().then_some(step));
        }
        rename(self.result, &results)
    }

    pub fn cost(&self) -> Cost {
        let mut ready: Vec<f32> = Vec::new();
        for step in &self.steps {
            let when = |slot| if let Slot::Result(step) = slot { ready[step] } else { 0.0 };
            let inputs = step.operands.into_iter().chain(step.mask.map(|(_, background)| background));
            ready.push(inputs.map(when).fold(0.0, f32::max) + step.cost.latency);
        }
        Cost { throughput: self.rank(), latency: ready.into_iter().fold(0.0, f32::max) }
    }

    /// The search prefers the program for which this is lower.
    pub(super) fn rank(&self) -> f32 {
        self.steps.iter().fold(0.0, |total, step| total + step.cost.throughput)
    }
}

impl From<Step> for Program {
    fn from(step: Step) -> Program {
        Program { steps: vec![step], result: Slot::Result(0) }
    }
}
