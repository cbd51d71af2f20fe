//! What must come before what, within one block.

use nc_dialects::machine::{Base, Class, Mnemonic};
use nc_dialects::{Function, Kind, Op, OpData, Region, Space, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::bundles;
use crate::overlap::Footprint;

/// How many accesses are compared with each other before one is made to stand for them all. It keeps the
/// time linear.
const WINDOW: usize = 256;

pub(super) type Indices = SmallVec<[usize; 4]>;

/// Units and variables go by their positions. Units are in the order of the block, the terminator last.
pub(super) struct Graph<'f> {
    pub units: Vec<Unit<'f>>,
    pub variables: Vec<Variable>,
    /// For each parameter of a successor that is also a variable here, it and the argument that it gets.
    pub replacements: Vec<(usize, usize)>,
    /// The first unit has to stay so.
    pub is_entry: bool,
    pub writes_memory: bool,
}

/// Instructions that move as one.
#[derive(Default)]
pub(super) struct Unit<'f> {
    pub ops: &'f [Op],
    pub reads: Indices,
    pub writes: Indices,
    pub before: Indices,
    pub after: Indices,
}

/// A value that the block uses or defines.
pub(super) struct Variable {
    /// `None` for a pooled constant, which can do without a register.
    pub class: Option<Class>,
    pub producer: Option<usize>,
    pub readers: Indices,
    pub outlives_block: bool,
}

impl Variable {
    /// Its class, unless it is a constant or an invariant, which give way when registers are short.
    pub fn own_class(&self) -> Option<Class> {
        self.class.filter(|_| self.producer.is_some() || !self.outlives_block)
    }
}

impl<'f> Graph<'f> {
    pub fn new(function: &'f Function, block: Region, outlives: impl Fn(Value) -> bool) -> Graph<'f> {
        let units = bundles(function, block).map(|ops| Unit { ops, ..Unit::default() }).collect();
        let is_entry = function.instruction(function[block].ops[0]).mnemonic == Mnemonic::ARGUMENTS;
        let mut graph =
            Graph { units, variables: Vec::new(), replacements: Vec::new(), is_entry, writes_memory: false };
        let numbers = graph.link_values(function, outlives);
        graph.link_accesses(function);
        for (successor, arguments) in function.terminator(block).successors() {
            let pairs = function[successor].parameters.iter().zip(arguments);
            let known = pairs.filter_map(|(old, new)| Some((*numbers.get(old)?, numbers[&new.value()?])));
            graph.replacements.extend(known);
        }
        graph
    }

    pub fn ops_in(&self, order: Vec<usize>) -> Vec<Op> {
        order.into_iter().flat_map(|unit| self.units[unit].ops).copied().collect()
    }

    /// Keeps the next value of a loop's parameter after those reads of the current one that it follows now.
    pub fn link_replacements(&mut self) {
        for (old, new) in self.replacements.clone() {
            let Some(unit) = self.variables[new].producer else { continue };
            let readers = self.variables[old].readers.clone();
            readers.into_iter().filter(|&reader| reader < unit).for_each(|reader| self.link(reader, unit));
        }
    }

    fn link(&mut self, first: usize, second: usize) {
        if first != second && self.units[first].after.last() != Some(&second) {
            self.units[first].after.push(second);
            self.units[second].before.push(first);
        }
    }

    fn link_values(
        &mut self,
        function: &Function,
        outlives: impl Fn(Value) -> bool,
    ) -> FxHashMap<Value, usize> {
        let mut numbers = FxHashMap::default();
        for unit in 0..self.units.len() {
            for &op in self.units[unit].ops {
                let data = &function[op];
                for (position, &value) in data.operands.iter().chain(&data.results).enumerate() {
                    let producer = (position >= data.operands.len()).then_some(unit);
                    let number = *numbers.entry(value).or_insert_with(|| {
                        let class =
                            Some(Class::of(function.ty(value))).filter(|_| !is_pooled(function, value));
                        self.variables.push(Variable {
                            class,
                            producer,
                            readers: Indices::new(),
                            outlives_block: outlives(value),
                        });
                        self.variables.len() - 1
                    });
                    let variable = &mut self.variables[number];
                    if producer.is_some() {
                        self.units[unit].writes.push(number);
                    } else if variable.readers.last() != Some(&unit) && variable.producer != Some(unit) {
                        variable.readers.push(unit);
                        self.units[unit].reads.push(number);
                        if let Some(producer) = variable.producer {
                            self.link(producer, unit);
                        }
                    }
                }
            }
        }
        numbers
    }

    fn link_accesses(&mut self, function: &Function) {
        let footprints = |(unit, ops): (usize, &'f [Op])| {
            ops.iter().filter_map(move |&op| Some((unit, Footprint::of(function.instruction(op))?)))
        };
        let accesses: Vec<(usize, Footprint)> =
            self.units.iter().map(|unit| unit.ops).enumerate().flat_map(footprints).collect();
        let written: FxHashSet<Space> =
            accesses.iter().filter(|(_, access)| access.writes()).map(|(_, access)| access.space()).collect();
        self.writes_memory = !written.is_empty();
        let may_change = |space| {
            written.contains(&space)
                || written.contains(&Space::SHARED)
                || space == Space::SHARED && !written.is_empty()
        };
        let mut recent: Vec<(usize, Footprint)> = Vec::new();
        for (unit, access) in accesses.into_iter().filter(|(_, access)| may_change(access.space())) {
            let access = if recent.len() == WINDOW { Footprint::Everywhere } else { access };
            for &(earlier, _) in recent.iter().filter(|(_, earlier)| earlier.conflicts(&access)) {
                self.link(earlier, unit);
            }
            if matches!(access, Footprint::Everywhere) {
                recent.clear();
            }
            recent.push((unit, access));
        }
    }
}

/// Whether a value is a vector straight from the constant pool.
pub(super) fn is_pooled(function: &Function, value: Value) -> bool {
    let from_pool = |data: &OpData| {
        let Kind::Machine(instruction) = &data.kind else { return false };
        data.operands.is_empty()
            && instruction.address().is_some_and(|address| matches!(address.base, Base::Constant(_)))
    };
    Class::of(function.ty(value)) == Class::Vector && function.producer(value).is_some_and(from_pool)
}
