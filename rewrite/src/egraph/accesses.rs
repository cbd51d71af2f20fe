//! The permutes that a read or a write can do as it goes, on a target that accesses the fields of records.

use egg::Id;
use nc_dialects::{Field, Function, Kind, Memory, Region, Target, Value};
use rustc_hash::FxHashSet;

use super::import::Import;
use super::{Graph, Head, Node};

pub struct Accesses<'a> {
    function: &'a Function,
    target: &'a Target,
    /// The classes that are written whole.
    written: FxHashSet<Id>,
}

impl<'a> Accesses<'a> {
    pub fn new(function: &'a Function, target: &'a Target, region: Region, import: &Import) -> Self {
        let writes = function[region].ops.iter().map(|&op| &function[op]);
        let writes = writes
            .filter(|data| matches!(data.kind, Kind::Memory(Memory::Write(_))) && data.operands.len() == 2);
        let values: FxHashSet<Value> = writes.map(|data| data.operands[0]).collect();
        let ops = import.ops.iter().filter(|imported| values.contains(&function[imported.op].results[0]));
        Accesses {
            function,
            target,
            written: ops.map(|imported| import.graph.find(imported.class)).collect(),
        }
    }

    /// The cycles that an access takes longer for doing this node of a class, if it can.
    pub fn extra_cycles(&self, graph: &Graph, class: Id, node: &Node) -> Option<f32> {
        let indices = node.indices()?;
        let register = node.ty.scalar.by(self.target.lanes(node.ty.scalar.bytes()));
        let (count, plain) = (node.children.len() as u32, || self.target.costs_of_plain_accesses(register));
        let each = if count == 1 {
            let count = indices.get(1)?.wrapping_sub(indices[0]);
            let is_field = indices.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == count);
            (is_field && Field::COUNTS.contains(&count) && self.is_read(graph, node.children[0]))
                .then_some(())?;
            self.target.cost_of_reading_fields(count, register)? / count as f32 - plain()?[0]
        } else {
            let lanes = node.ty.lanes / count;
            let interleaves = (0..).zip(indices).all(|(k, &index)| index == k % count * lanes + k / count)
                && node.children.iter().all(|&child| graph[child].ty.lanes == lanes);
            (interleaves && Field::COUNTS.contains(&count) && self.written.contains(&graph.find(class)))
                .then_some(())?;
            self.target.cost_of_writing_fields(count, register)? / count as f32 - plain()?[1]
        };
        Some(each.max(0.0) * node.ty.lanes.div_ceil(register.lanes) as f32)
    }

    fn is_read(&self, graph: &Graph, class: Id) -> bool {
        let Head::Leaf { value, .. } = graph.origin(class).head else { return false };
        self.function.producer(value).is_some_and(|data| {
            matches!(data.kind, Kind::Memory(Memory::Read(_))) && data.operands.len() == 1
        })
    }
}
