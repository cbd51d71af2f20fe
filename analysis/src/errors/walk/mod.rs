//! Runs a function on ranges, and writes what it computes on the tape.

mod arithmetic;
mod branches;
mod constants;
mod inputs;
mod loops;
mod means;
mod memory;
mod merge;
mod recurrences;
mod regions;
mod relations;
mod states;
mod totals;

use cranelift_entity::SecondaryMap;
use nc_dialects::{Control, Function, Kind, Memory, Op, Region, Scalar, Span, Value};

use super::state::{State, values_of};
use super::tape::{Id, Summary, Tape};
use super::{Hazard, Liberties};
use crate::Facts;
use branches::Scopes;
use constants::Constants;
use inputs::Inputs;
use loops::Frame;
use means::Means;
use memory::Arrays;
use relations::Relations;

/// Past this many nodes or evaluations of them, no loop is followed any further.
const MOST_NODES: usize = 600_000;
const MOST_WORK: usize = 12_000_000;

/// The evaluations of a node that the summary of a value inside a loop may take.
const BUDGET: usize = 40_000;

/// An integer or a `bool` that is known takes no node.
#[derive(Clone, Copy, PartialEq)]
pub enum Known {
    Bits(u64),
    Node(Id),
}

pub struct Walker<'f> {
    facts: &'f Facts<'f>,
    function: &'f Function,
    liberties: &'f Liberties,
    pub tape: Tape,
    values: SecondaryMap<Value, Option<Known>>,
    scopes: Scopes,
    arrays: Arrays,
    constants: Constants,
    inputs: Inputs,
    relations: Relations,
    means: Means,
    /// The loops that are being run for all iterations at once, outermost first.
    frames: Vec<Frame>,
    dependences: loops::Cache,
    /// How many runs of a loop that only help to solve it are under way.
    trials: u32,
    /// How many ops the loop that starts next may be unrolled to.
    allowance: usize,
    /// The result of each op on floats, outside such runs.
    pub recorded: Vec<Id>,
    /// Each real value likewise, where it is defined and at each op that uses it.
    pub sightings: Vec<(Value, Option<Op>, Id)>,
    /// The nodes that have been summed up in leaves, likewise.
    pub summarised: Vec<Id>,
}

/// A check has failed for certain, so what follows never runs.
struct Failed;

impl<'f> Walker<'f> {
    pub fn run(facts: &'f Facts<'f>, liberties: &'f Liberties) -> Walker<'f> {
        let function = facts.function();
        let mut walker = Walker {
            facts,
            function,
            liberties,
            tape: Tape::default(),
            values: SecondaryMap::new(),
            scopes: Scopes::default(),
            arrays: Arrays::of(function),
            constants: Constants::default(),
            inputs: Inputs::of(function),
            relations: Relations::default(),
            means: Means::default(),
            frames: Vec::new(),
            dependences: loops::Cache::default(),
            trials: 0,
            allowance: loops::MOST_UNROLLED,
            recorded: Vec::new(),
            sightings: Vec::new(),
            summarised: Vec::new(),
        };
        walker.tape.is_rewritten =
            liberties.fuses || liberties.reorders || liberties.factors || liberties.loosens_quotients;
        let arguments = walker.arguments();
        // A kernel that always fails writes nothing that counts.
        if walker.region(function.body, &arguments).is_err() {
            walker.arrays = Arrays::of(function);
        }
        walker
    }

    fn region(&mut self, region: Region, arguments: &[Known]) -> Result<Vec<Known>, Failed> {
        let region = &self.function[region];
        self.bind(&region.parameters, arguments);
        region.ops.iter().try_for_each(|&op| self.op(op))?;
        Ok(region.yields.iter().map(|&value| self.get(value)).collect())
    }

    fn op(&mut self, op: Op) -> Result<(), Failed> {
        let data = &self.function[op];
        data.operands.iter().for_each(|&operand| self.sight(operand, Some(op)));
        let results = match &data.kind {
            Kind::Const(lanes) => vec![self.constant(data.results[0], lanes[0], data.span)],
            &Kind::Arith(arith) => vec![self.arithmetic(op, arith)],
            Kind::Memory(Memory::Load) => vec![Known::Node(self.load(op))],
            Kind::Memory(Memory::Store) => {
                self.store(op);
                Vec::new()
            }
            Kind::Memory(memory) => {
                if *memory == Memory::Alloc {
                    self.allocate(data.results[0]);
                }
                vec![self.address(data.results[0])]
            }
            Kind::Control(Control::Check(_) | Control::Declare(_)) => return self.check(data.operands[0]),
            Kind::Control(Control::If) => self.branch(op)?,
            Kind::Control(Control::For(_) | Control::While | Control::Reduce(_)) => self.run_loop(op)?,
            Kind::Control(Control::Shield(_) | Control::Unshield | Control::Raised | Control::Watch(_)) => {
                vec![Known::Bits(0)]
            }
            Kind::Control(Control::Parallel(_) | Control::Attempt) | Kind::Vector(_) | Kind::Machine(_) => {
                unreachable!("the front end makes no such op")
            }
        };
        self.bind(&data.results, &results);
        if self.trials == 0 && !matches!(data.kind, Kind::Const(_)) {
            let floats = data
                .results
                .iter()
                .zip(results)
                .filter(|(value, _)| self.function.ty(**value).scalar.is_real());
            let own =
                floats.filter_map(|(_, known)| if let Known::Node(id) = known { Some(id) } else { None });
            self.recorded.extend(own.filter(|&id| self.tape[id].span == data.span));
        }
        Ok(())
    }

    /// Nothing is known of where an array lies, so the checks for null and overlap may pass.
    fn address(&mut self, value: Value) -> Known {
        let scalar = self.function.ty(value).scalar;
        let state = State::exactly(values_of(scalar), scalar);
        Known::Node(self.tape.leaf(Summary::of(state), scalar, self.function.span))
    }

    fn bind(&mut self, values: &[Value], known: &[Known]) {
        values.iter().zip(known).for_each(|(&value, &known)| self.values[value] = Some(known));
        values.iter().for_each(|&value| self.sight(value, None));
    }

    fn sight(&mut self, value: Value, user: Option<Op>) {
        if self.trials == 0
            && self.function.ty(value).scalar.is_real()
            && let Known::Node(id) = self.get(value)
        {
            self.sightings.push((value, user, id));
        }
    }

    fn get(&self, value: Value) -> Known {
        match self.values[value].expect("a value is defined before it is used") {
            Known::Node(id) => Known::Node(self.scopes.narrowest(id)),
            bits => bits,
        }
    }

    fn node(&mut self, value: Value) -> Id {
        self.node_for(self.get(value), self.function.ty(value).scalar)
    }

    fn node_for(&mut self, known: Known, scalar: Scalar) -> Id {
        match known {
            Known::Node(id) => id,
            Known::Bits(bits) => self.integer(scalar.to_integer(bits), scalar),
        }
    }

    /// An integer or a `bool` as its bits, if it has only one value and the code has that right.
    fn settled(&self, id: Id) -> Known {
        let (node, state) = (&self.tape[id], self.tape.state(id));
        let value = state.as_known().filter(|_| !node.scalar.is_real() && node.unknowns == 0);
        value.map_or(Known::Node(id), |value| Known::Bits(node.scalar.wrap(value as i128)))
    }

    fn is_exhausted(&self) -> bool {
        self.tape.len() > MOST_NODES || self.tape.work > MOST_WORK
    }

    fn summarise(&mut self, nodes: &[Id]) -> Summary {
        if self.trials == 0 {
            self.summarised.extend(nodes.first());
        }
        let left = MOST_WORK.saturating_sub(self.tape.work);
        self.tape.summarise(nodes, BUDGET.min(left / 64))
    }

    /// A new value of which only its state is known, and that depends on these nodes.
    fn opaque(&mut self, state: State, sources: &[Id], scalar: Scalar, span: Span, hazard: Hazard) -> Id {
        let unknowns = sources.iter().fold(0, |all, &source| all | self.tape[source].unknowns);
        let mut summary = Summary { unknowns, ..Summary::of(state) };
        if !state.is_bounded() || !scalar.is_real() && unknowns == 0 && state.exact.most() > 1e9 {
            let Summary { fault, unranged, .. } = self.tape.summarise(sources, 0);
            (summary.fault, summary.unranged) = (fault.or(Summary::failed(span, hazard).fault), unranged);
            summary.fault.take_if(|_| state.is_bounded());
        }
        self.tape.leaf(summary, scalar, span)
    }
}
