//! Runs a kernel first with no watches, at its full speed, and lets the processor's flags say whether to run it with them.
//!
//! Subnormal results are flushed meanwhile, so that even an exact one raises a flag. A NaN or an infinity that comes in raises
//! none, so `probes` makes it. If no flag is raised, nothing was flushed and the results stand. Otherwise the arrays that the
//! kernel has changed are put back.

mod probes;
mod suitability;

use std::sync::Arc;

use nc_dialects::{
    Arith, Builder, Control, Effect, Function, Kind, Memory, Op, RegionRole, Rewrite, Rewriter, Shield,
    Space, Status, Type, Value, Verbatim, View, rebuild,
};

pub use probes::probe;

use crate::watches::{Unwatched, for_all, rarely};

/// What a rehearsal fails with if it has raised a flag. Any failure sends the call on to the watched version.
const DOUBT: Status = Status(-1);

/// What the spaces of copies add to those of their arrays.
const SPACES: u32 = 1 << 25;

/// The most elements that are copied. For more, the copy would cost more than the watches of a kernel that reads each of them
/// once, or more memory than any kernel should take unasked.
const MOST_SAVED_FOR_ONE_PASS: i64 = 1 << 18;
const MOST_SAVED: i64 = 1 << 24;

/// `bare` is from [`prepare`](crate::prepare). `None` if a rehearsal could miss an event, or change a result.
pub fn rehearsal(bare: &Function) -> Option<Arc<Function>> {
    let saved = suitability::arrays_to_save(bare)?;
    let plain = nc_rewrite::dce(&rebuild(bare, &mut Unwatched));
    let views = saved.iter().map(|&array| first_view(&plain, array)).collect::<Option<Vec<Op>>>()?;
    let depth =
        |op: Op| plain.ops_in(&plain[op].regions).filter(|&inner| plain[inner].kind.is_loop()).count();
    let is_one_pass = plain[plain.body].ops.iter().all(|&op| depth(op) == 0);
    let most = if is_one_pass { MOST_SAVED_FOR_ONE_PASS } else { MOST_SAVED };
    let mut pass = Rehearse { views, most, copies: Vec::new(), results: Vec::new() };
    let mut rewriter = Rewriter::new(&plain, Builder::succeeding(&plain));
    let arguments = rewriter.new.arguments();
    let status = rewriter.inline(plain.body, &arguments, &mut pass);
    pass.finish(&mut rewriter);
    Some(Arc::new(rewriter.new.finish(status[0])))
}

/// The view of all of a parameter, by its position, if that comes before anything that the kernel does.
fn first_view(function: &Function, position: usize) -> Option<Op> {
    let (body, is_view) =
        (&function[function.body], |op: &Op| matches!(function[*op].kind, Kind::Memory(Memory::View(_))));
    let writes = |op: Op| {
        function
            .ops_in(&function[op].regions)
            .chain([op])
            .any(|op| function[op].kind.effect() == Effect::Writes && !is_to_scratch(function, op))
    };
    let early = body.ops.iter().copied().take_while(|&op| !writes(op));
    early.filter(is_view).find(|&op| function[op].operands[0] == body.parameters[position])
}

fn is_to_scratch(function: &Function, op: Op) -> bool {
    function
        .indexed_access(op)
        .is_some_and(|(view, _)| function.operands_of(function.view(view).address, Memory::Alloc).is_some())
}

struct Rehearse {
    /// Of the arrays to save.
    views: Vec<Op>,
    most: i64,
    /// The new view of each, and of its copy.
    copies: Vec<[Value; 2]>,
    /// The stores to scalars that go by pointer, which may lie inside an input.
    results: Vec<Op>,
}

impl Rewrite for Rehearse {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let data = &rewriter.old[op];
        if data.kind == Memory::Store.into() && rewriter.old.space(op) == Some(Space::SHARED) {
            return self.results.push(op);
        }
        rewriter.copy(op, self);
        if self.views.contains(&op) {
            let array = rewriter.get(data.results[0]);
            let copy = scratch_like(&mut rewriter.new, array, self.most);
            copy_all(rewriter, array, copy);
            self.copies.push([array, copy]);
        }
    }
}

impl Rehearse {
    fn finish(&self, rewriter: &mut Rewriter) {
        for &store in &self.results {
            let old = rewriter.old[store].operands[0];
            let pinned = rewriter.new.pin(rewriter.get(old));
            rewriter.set(old, pinned);
        }
        let flags = rewriter.new.value(Control::Raised, &[], Type::I64);
        let (is_clean, is_raised) =
            (rewriter.new.arith_with(Arith::Eq, flags, 0), rewriter.new.arith_with(Arith::Ne, flags, 0));
        rarely(rewriter, is_raised, |rewriter| {
            self.copies.iter().for_each(|&[array, copy]| copy_all(rewriter, copy, array));
        });
        rewriter.new.check(is_clean, DOUBT);
        self.results.iter().for_each(|&store| rewriter.copy(store, &mut Verbatim));
    }
}

/// A contiguous array with the shape of a view.
fn scratch_like(builder: &mut Builder, view: Value, most: i64) -> Value {
    let parts = builder.view(view);
    let (copy, extents) =
        (View { element: parts.element, space: Space(parts.space.0 + SPACES) }, parts.extents.to_vec());
    let mut strides = vec![builder.index(1)];
    for &extent in extents.iter().rev() {
        strides.insert(0, builder.arith(Arith::Mul, &[strides[0], extent]));
    }
    let is_small = builder.arith_with(Arith::Le, strides[0], most);
    builder.check(is_small, DOUBT);
    let bytes = builder.arith_with(Arith::Mul, strides[0], copy.element.bytes().into());
    let address = builder.value(Memory::Alloc, &[bytes], Type::I64);
    builder.value(Memory::View(copy), &[&[address], &extents[..], &strides[1..]].concat(), Type::I64)
}

fn copy_all(rewriter: &mut Rewriter, from: Value, to: Value) {
    let extents = rewriter.new.view(from).extents.to_vec();
    for_all(rewriter, &extents, &[], &mut |rewriter, indices, _| {
        let element = rewriter.new.load(from, indices);
        rewriter.new.store(element, to, indices);
        Vec::new()
    });
}

/// One function of a kernel and its rehearsal, both ready for selection.
pub fn merge(watched: &Function) -> Function {
    let Some(rehearsal) = watched.rehearsal.as_deref().filter(|rehearsal| reads_flags_last(rehearsal)) else {
        let mut alone = watched.clone();
        alone.rehearsal = None;
        return alone;
    };
    let mut rewriter = Rewriter::new(rehearsal, Builder::succeeding(watched));
    let builder = &mut rewriter.new;
    let (arguments, saved) =
        (builder.arguments(), builder.value(Control::Shield(Shield::Alert), &[], Type::I64));
    builder.open(RegionRole::Once, &[]);
    let status = rewriter.inline(rehearsal.body, &arguments, &mut Verbatim);
    let builder = &mut rewriter.new;
    let region = builder.close(&status);
    let status = builder.push_with_regions(Control::Attempt, &[], &[region], &[Type::I32])[0];
    builder.statement(Control::Unshield, &[saved]);
    let has_failed = builder.arith_with(Arith::Ne, status, 0);
    let mut rewriter = Rewriter::new(watched, rewriter.new);
    let status = Builder::if_else_in(&mut rewriter, has_failed, |rewriter, has_failed| match has_failed {
        true => rewriter.inline(watched.body, &arguments, &mut Verbatim),
        false => vec![status],
    });
    let mut merged = rewriter.new.finish(status[0]);
    // Threads then hand their flags back.
    merged.signature.strict = true;
    merged
}

/// Whether the passes have left all arithmetic before the look at the flags.
fn reads_flags_last(rehearsal: &Function) -> bool {
    let mut later =
        rehearsal.ops_in(&[rehearsal.body]).skip_while(|&op| rehearsal[op].kind != Control::Raised.into());
    later.all(|op| {
        let data = &rehearsal[op];
        !matches!(data.kind, Kind::Arith(op) if !matches!(op, Arith::Pin | Arith::Select | Arith::Bitcast))
            || data.operands.iter().all(|&operand| !rehearsal.ty(operand).scalar.is_float())
    })
}
