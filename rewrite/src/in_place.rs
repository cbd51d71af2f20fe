//! Gives `may_be` its meaning: a call with one array as both gives what separate arrays would.
//!
//! If no element of the input is read after the output's has been written, the two only have to keep
//! their order, and so share a space. Otherwise the input is copied first, in the calls where they coincide.

use nc_analysis::{DependenceKind, Dependences, Distance, Facts};
use nc_dialects::{
    Arith, Builder, Control, Function, Kind, Memory, Op, Region, Rewrite, Rewriter, Space, Type, Value, View,
    rebuild,
};
use rustc_hash::FxHashMap;

/// Takes IR from the front end, in which every array has a space of its own.
pub fn in_place(function: &Function) -> Function {
    let arguments = &function[function.body].parameters;
    let mut function = function.clone();
    let mut copied = FxHashMap::default();
    for (position, &input) in arguments.iter().enumerate() {
        let parameters = function.signature.parameters.iter().zip(arguments);
        let twins = parameters.filter(|(parameter, _)| parameter.layout.may_be == Some(position));
        let outputs: Vec<Value> = twins.map(|(_, &output)| output).collect();
        if outputs.is_empty() {
            continue;
        }
        match sharing(&function, input, &outputs) {
            Some(shared) => function = shared,
            None => drop(copied.insert(input, outputs)),
        }
    }
    if copied.is_empty() {
        return function;
    }
    let spaces = function.ops_within(function.body).into_iter().filter_map(|op| function.space(op));
    let unused_space = spaces.map(|space| space.0).max().unwrap_or(0) + 1;
    rebuild(&function, &mut Copies { copied, unused_space, copies: FxHashMap::default() })
}

/// The function with these arrays in one space, if that is enough.
fn sharing(function: &Function, input: Value, outputs: &[Value]) -> Option<Function> {
    let mut shared = function.clone();
    let mut common = None;
    for op in function.ops_within(function.body) {
        let is_one_of_them = function[op]
            .operands
            .first()
            .is_some_and(|address| *address == input || outputs.contains(address));
        if let (Kind::Memory(Memory::View(view)), true) = (&mut shared[op].kind, is_one_of_them) {
            view.space = *common.get_or_insert(view.space);
        }
    }
    let order = Order { facts: &Facts::new(&shared), input, outputs };
    order.region(shared.body, false)?;
    Some(shared)
}

/// Whether a load from an array may come after a store to the same element.
pub(crate) fn may_read_own_writes(facts: &Facts, address: Value) -> bool {
    Order { facts, input: address, outputs: &[address] }.region(facts.function().body, false).is_none()
}

/// A loop with more is not examined, since each pair of them may be a dependence.
const MAX_ACCESSES: usize = 1024;

/// Looks for a read of the input that may come after a write to the same element of an output.
struct Order<'a> {
    facts: &'a Facts<'a>,
    input: Value,
    outputs: &'a [Value],
}

impl Order<'_> {
    /// Whether an output may have been written by the end of a region that is in no loop.
    /// `None` if there is such a read.
    fn region(&self, region: Region, mut written: bool) -> Option<bool> {
        let function = self.facts.function();
        for &op in &function[region].ops {
            if function[op].kind == Control::If.into() {
                let sides = [0, 1].map(|side| self.region(function[op].regions[side], written));
                written = sides[0]? | sides[1]?;
                continue;
            }
            let ops = self.with_inner(op);
            if written && ops.iter().any(|&op| self.reads(op)) || !ops.iter().all(|&op| self.keeps_order(op))
            {
                return None;
            }
            written |= ops.iter().any(|&op| self.writes(op));
        }
        Some(written)
    }

    /// For a loop, leaving aside the pairs of accesses that share a loop inside it.
    fn keeps_order(&self, looped: Op) -> bool {
        let (function, nesting) = (self.facts.function(), self.facts.nesting());
        let ops = if function[looped].kind.is_loop() { self.with_inner(looped) } else { Vec::new() };
        if !(ops.iter().any(|&op| self.reads(op)) && ops.iter().any(|&op| self.writes(op))) {
            return true;
        } else if function[looped].kind == Control::While.into()
            || ops.iter().filter(|&&op| self.array(op).is_some()).count() > MAX_ACCESSES
        {
            return false;
        }
        Dependences::new(self.facts, looped).graph().edge_weights().all(|dependence| {
            let (source, sink) = (dependence.source, dependence.sink);
            let shared = nesting
                .enclosing(source)
                .find(|&outer| function[outer].kind.is_loop() && nesting.contains(outer, sink));
            let is_inner = dependence.distance == Distance::Zero && shared != Some(looped);
            // On threads, the later iteration may run first.
            let is_unordered =
                dependence.distance != Distance::Zero && function[looped].kind.threads().is_some();
            let is_flow = dependence.kind == DependenceKind::Flow && self.writes(source) && self.reads(sink);
            is_inner || !(is_flow || is_unordered && self.reads(source) && self.writes(sink))
        })
    }

    fn with_inner(&self, op: Op) -> Vec<Op> {
        let function = self.facts.function();
        [op].into_iter().chain(function.ops_in(&function[op].regions)).collect()
    }

    fn array(&self, op: Op) -> Option<Value> {
        let function = self.facts.function();
        function.indexed_access(op).map(|(view, _)| function.view(view).address)
    }

    fn reads(&self, op: Op) -> bool {
        self.array(op) == Some(self.input) && !self.facts.function()[op].results.is_empty()
    }

    fn writes(&self, op: Op) -> bool {
        self.facts.function()[op].results.is_empty()
            && self.array(op).is_some_and(|array| self.outputs.contains(&array))
    }
}

struct Copies {
    /// The inputs to copy, each with the outputs that it may be.
    copied: FxHashMap<Value, Vec<Value>>,
    unused_space: u32,
    /// For each input, whether it coincides with an output, and the address of its copy.
    copies: FxHashMap<Value, (Value, Value)>,
}

impl Rewrite for Copies {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        // The original view stays, for what it tells the prover about the extents.
        rewriter.copy(op, self);
        let data = &rewriter.old[op];
        let Kind::Memory(Memory::View(view)) = data.kind else { return };
        let Some(outputs) = self.copied.get(&data.operands[0]) else { return };
        let (original, outputs) = (rewriter.get(data.results[0]), rewriter.get_all(outputs));
        let mut operands = rewriter.get_all(&data.operands);
        let (builder, input) = (&mut rewriter.new, operands[0]);
        // Every view of an array spans all its bytes, and a later one may come after a write.
        let is_first = !self.copies.contains_key(&input);
        let (coincides, copy) =
            *self.copies.entry(input).or_insert_with(|| allocate(builder, original, &outputs));
        operands[0] = copy;
        let scratch = builder.value(
            Memory::View(View { space: Space(self.unused_space), ..view }),
            &operands,
            Type::I64,
        );
        builder.if_else(coincides, |builder, coincides| {
            if coincides && is_first {
                copy_elements(builder, original, scratch, &[]);
            }
            Vec::new()
        });
        operands[0] = builder.select(coincides, copy, input);
        let either = builder.value(
            Memory::View(View { space: Space(self.unused_space), ..view }),
            &operands,
            Type::I64,
        );
        rewriter.set(data.results[0], either);
    }
}

/// Whether an array starts where one of `outputs` does, and if so room for it with the same strides.
fn allocate(builder: &mut Builder, view: Value, outputs: &[Value]) -> (Value, Value) {
    let parts = builder.view(view);
    let (address, size) = (parts.address, i64::from(parts.element.bytes()));
    let axes: Vec<(Value, Value)> =
        parts.extents.iter().copied().zip(parts.strides.iter().copied()).collect();
    let axes: Vec<(Value, Value)> = axes
        .into_iter()
        .map(|(extent, stride)| (extent, builder.arith_with(Arith::Mul, stride, size)))
        .collect();
    let (lowest, bytes) = builder.spanned_bytes(&axes, size);
    let coincides = outputs.iter().fold(builder.boolean(false), |any, &output| {
        let this = builder.arith(Arith::Eq, &[address, output]);
        builder.arith(Arith::Or, &[any, this])
    });
    let nothing = builder.index(0);
    let bytes = builder.select(coincides, bytes, nothing);
    let room = builder.value(Memory::Alloc, &[bytes], Type::I64);
    (coincides, builder.arith(Arith::Sub, &[room, lowest]))
}

fn copy_elements(builder: &mut Builder, from: Value, to: Value, outer: &[Value]) {
    let Some(&extent) = builder.view(from).extents.get(outer.len()) else {
        let element = builder.load(from, outer);
        return builder.store(element, to, outer);
    };
    let bounds = [builder.index(0), extent, builder.index(1)];
    builder.for_loop(bounds, &[], |builder, index, _| {
        copy_elements(builder, from, to, &[outer, &[index]].concat());
        Vec::new()
    });
}
