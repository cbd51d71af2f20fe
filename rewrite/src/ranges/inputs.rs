//! States the range of an array parameter in one sweep on entry, in place of at each read.
//!
//! That is needed where a read may see what the kernel has written. It also pays where checks would stand inside a
//! nest, since they would cost as much as its arithmetic and keep its loops in their written order.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use nc_analysis::Facts;
use nc_dialects::{
    Arith, Builder, Control, Definition, Function, Kind, Memory, Mode, Op, Reliance, Rewrite, Rewriter,
    Status, Type, Value, Verbatim, rebuild_traced,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::in_place::may_read_own_writes;

/// Sees to it that the range of a `mut` array is said only of what the caller has put there.
pub fn ranges_on_entry(function: &Function) -> Function {
    swept(function, Mode::Mut, |facts, address, _| may_read_own_writes(facts, address))
}

/// Makes a check of each declared range that is not assumed, for a kernel whose proofs or types rest on them.
pub fn enforce_ranges(function: &Function) -> Function {
    let mut function = swept(function, Mode::In, |facts, _, loads| repays_a_sweep(facts, loads));
    for op in function.ops_within(function.body) {
        if function[op].kind == Control::Declare(Reliance::Checked).into() {
            function[op].kind = Control::Check(Status::RANGE).into();
        }
    }
    function
}

/// `is_wanted` gets the address of a parameter of this mode, and the loads of which its range is stated.
fn swept(function: &Function, mode: Mode, is_wanted: impl Fn(&Facts, Value, &[Op]) -> bool) -> Function {
    let mut statements: FxHashMap<Value, Vec<(Op, Op)>> = FxHashMap::default();
    for op in function.ops_in(&[function.body]) {
        if let Some((position, load)) = function.range_stated_by(op)
            && function.signature.parameters[position].mode == mode
        {
            statements.entry(function[function.body].parameters[position]).or_default().push((op, load));
        }
    }
    let facts = LazyCell::new(|| Facts::new(function));
    statements.retain(|&address, all| {
        is_wanted(&facts, address, &all.iter().map(|&(_, load)| load).collect::<Vec<Op>>())
    });
    if statements.is_empty() {
        return function.clone();
    }
    let dropped = statements.values().flatten().map(|&(statement, _)| statement).collect();
    let pending = statements.into_iter().map(|(address, all)| (address, all[0])).collect();
    rebuild_traced(function, &mut Sweeps { pending, dropped })
}

/// Whether loops run over every axis of the array, and some element is read more than once or among many.
fn repays_a_sweep(facts: &Facts, loads: &[Op]) -> bool {
    let function = facts.function();
    let indices_around = |load: Op| {
        let loops = facts
            .nesting()
            .enclosing(load)
            .filter(|&op| matches!(function[op].kind, Kind::Control(Control::For(_) | Control::Reduce(_))));
        let count = |op: Op| {
            if let Kind::Control(Control::For(_)) = function[op].kind {
                1
            } else {
                function[op].operands.len()
            }
        };
        loops.flat_map(move |op| function[function[op].regions[0]].parameters[..count(op)].to_vec())
    };
    let follows = |subscript: Value, index: Value| facts.poly(subscript).mentions(index);
    let is_swept = |&load: &Op| {
        let (view, subscripts) = function.indexed_access(load).expect("it is a load");
        let mut axes = function.view(view).extents.iter().zip(subscripts);
        axes.all(|(&extent, &subscript)| {
            function.integer(extent).is_some_and(|extent| extent <= loads.len() as i64)
                || indices_around(load).any(|index| follows(subscript, index))
        })
    };
    let is_reused = |&load: &Op| {
        let subscripts = &function[load].operands[1..];
        let moving = indices_around(load)
            .filter(|&index| subscripts.iter().any(|&subscript| follows(subscript, index)));
        moving.count().min(subscripts.len()) < indices_around(load).count()
    };
    loads.iter().any(is_swept) && (loads.len() > 2 || loads.iter().any(is_reused))
}

struct Sweeps {
    /// By the address of each input: one of its checks, with the load.
    pending: FxHashMap<Value, (Op, Op)>,
    dropped: FxHashSet<Op>,
}

impl Rewrite for Sweeps {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (old, data) = (rewriter.old, &rewriter.old[op]);
        if self.dropped.contains(&op) {
            return;
        }
        rewriter.copy(op, self);
        let Kind::Memory(Memory::View(_)) = data.kind else { return };
        let Some((check, load)) = self.pending.remove(&data.operands[0]) else { return };
        let stated = cone(old, old[check].operands[0], old[load].results[0]);
        let position = old[old.body].parameters.iter().position(|&parameter| parameter == data.operands[0]);
        let is_contiguous =
            position.is_some_and(|position| old.signature.parameters[position].layout.strides.is_empty());
        rewriter.locate(check);
        let (mut view, builder) = (rewriter.get(data.results[0]), &mut rewriter.new);
        let mut extents = builder.view(view).extents.to_vec();
        if is_contiguous && extents.len() > 1 {
            let (one, address) = (builder.index(1), builder.view(view).address);
            extents =
                vec![extents.iter().fold(one, |all, &extent| builder.arith(Arith::Mul, &[all, extent]))];
            view = builder.value(data.kind.clone(), &[address, extents[0], one], Type::I64);
        }
        for_each(rewriter, &extents, &[], &mut |rewriter, indices| {
            let element = rewriter.new.load(view, indices);
            rewriter.set(old[load].results[0], element);
            stated.iter().chain([&check]).for_each(|&op| rewriter.copy(op, &mut Verbatim));
        });
    }
}

fn for_each(
    rewriter: &mut Rewriter,
    extents: &[Value],
    outer: &[Value],
    visit: &mut dyn FnMut(&mut Rewriter, &[Value]),
) {
    let Some((&extent, inner)) = extents.split_first() else { return visit(rewriter, outer) };
    let bounds = [rewriter.new.index(0), extent, rewriter.new.index(1)];
    Builder::for_loop_in(rewriter, bounds, &[], |rewriter, index, _| {
        for_each(rewriter, inner, &[outer, &[index]].concat(), visit);
        Vec::new()
    });
}

/// The ops that make a condition of an element, of the arguments and of constants, in order.
fn cone(function: &Function, condition: Value, element: Value) -> BTreeSet<Op> {
    let (mut ops, mut pending) = (BTreeSet::new(), vec![condition]);
    while let Some(value) = pending.pop() {
        if let Definition::Result(op, _) = function.definition(value)
            && value != element
            && matches!(function[op].kind, Kind::Const(_) | Kind::Arith(_))
            && ops.insert(op)
        {
            pending.extend(&function[op].operands);
        }
    }
    ops
}
