//! Finds room for each `Alloc`: in the frame if it is small, and otherwise from `malloc`.
//!
//! A site that may need the heap keeps one block for the whole call, and replaces it only when it is too
//! small. The blocks are listed in the frame, where they can be found after any failure. The region of a
//! `Parallel` becomes a function, so it has a frame and blocks of its own.

#[cfg(test)]
mod tests;

use nc_analysis::Facts;
use nc_dialects::{
    Access, Arith, Builder, Control, Diagnostic, Function, Kind, MAX_EXTENT, Memory, Op, Region, RegionRole,
    Rewrite, Rewriter, Scalar, Space, Status, Type, Value, rebuild,
};
use rustc_hash::FxHashMap;

const ALIGNMENT: u32 = 64;

/// The most scratch in one frame, which leaves room to spare on the smallest usual stacks of threads.
const FRAME_BYTES: u32 = 64 << 10;

/// The most that a size which is not known beforehand may take of the frame.
const BUFFER_BYTES: u32 = 4 << 10;

/// The record of a block: what `malloc` gave or null, and how many aligned bytes that holds.
const POINTER: Access = Access { space: Space::SPILL, offset: 0 };
const CAPACITY: Access = Access { offset: 8, ..POINTER };
const RECORD_BYTES: usize = 16;

/// The same function with no `Alloc`.
pub fn scratch(function: &Function) -> Function {
    let allocs = allocs(function);
    if allocs.is_empty() {
        return function.clone();
    }
    let facts = Facts::new(function);
    let sites = place(&facts, &allocs);
    rebuild(function, &mut Scratch::new(&facts, &sites, None))
}

/// An error for each array that may need the heap, if the kernel has promised not to use that.
pub fn diagnose_heap(function: &Function) -> Result<(), Vec<Diagnostic>> {
    if !function.signature.no_alloc {
        return Ok(());
    }
    let facts = Facts::new(function);
    let refusal = |site: Site| {
        let bytes = facts.bounds(function[site.op].operands[0], site.op);
        let caption = match bytes.as_point() {
            Some(bytes) => format!("this takes {bytes} bytes of scratch"),
            None => "this takes scratch whose size is known only at run time".into(),
        };
        let error =
            Diagnostic::new(format!("`{}` is `#[no_alloc]`, but may need the heap", function.signature.name));
        let error = error.label(function[site.op].span, caption).label(function.span, "in this kernel");
        let error = error.note(format!("the stack holds {FRAME_BYTES} bytes of a kernel's scratch, in all"));
        error.help("bound the size, as in `n: size in 0..=1024`, or pass the scratch as a parameter")
    };
    let errors: Vec<Diagnostic> =
        place(&facts, &allocs(function)).into_iter().filter(|site| site.may_use_heap).map(refusal).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn allocs(function: &Function) -> Vec<Op> {
    function
        .ops_within(function.body)
        .into_iter()
        .filter(|&op| function[op].kind == Memory::Alloc.into())
        .collect()
}

struct Site {
    op: Op,
    /// The `Parallel` around it.
    scope: Option<Op>,
    frame_bytes: u32,
    may_use_heap: bool,
    is_in_loop: bool,
}

/// Shares out the frame: first to the sites that it can serve in full, and what is left to the others.
fn place(facts: &Facts, allocs: &[Op]) -> Vec<Site> {
    let function = facts.function();
    let mut room = FRAME_BYTES;
    let mut sites = Vec::new();
    let mut undecided = Vec::new();
    for &op in allocs {
        let bytes = facts.bounds(function[op].operands[0], op);
        let fits = bytes.low >= 0 && (bytes.high.max(1) <= room.into());
        let frame_bytes = if fits { (bytes.high.max(1) as u32).next_multiple_of(ALIGNMENT) } else { 0 };
        room -= frame_bytes;
        if !fits && bytes.low <= BUFFER_BYTES.into() {
            undecided.push(sites.len());
        }
        let is_parallel = |&outer: &Op| matches!(function[outer].kind, Kind::Control(Control::Parallel(_)));
        let scope = facts.nesting().enclosing(op).find(is_parallel);
        let is_in_loop = facts.nesting().innermost_loop(op) != scope;
        sites.push(Site { op, scope, frame_bytes, may_use_heap: !fits, is_in_loop });
    }
    for &position in &undecided {
        let share = room / undecided.len() as u32;
        sites[position].frame_bytes = (share - share % ALIGNMENT).min(BUFFER_BYTES);
    }
    sites
}

/// For the kernel's body, or the region of one `Parallel`.
struct Scratch<'a> {
    facts: &'a Facts<'a>,
    all_sites: &'a [Site],
    sites: Vec<&'a Site>,
    body: Region,
    /// The first op of the body that may call `malloc`. Those before it have nothing to clean up.
    attempt_from: Option<Op>,
    rooms: FxHashMap<Op, Room>,
    /// The address of the record of each block.
    records: Vec<Value>,
}

/// Where a site finds its bytes.
#[derive(Clone, Copy, Default)]
struct Room {
    /// The address and the size of its part of the frame.
    buffer: Option<(Value, u32)>,
    record: Option<Value>,
    is_in_loop: bool,
}

impl Rewrite for Scratch<'_> {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let old = rewriter.old;
        let body = &old[self.body];
        if body.ops.first() == Some(&op) {
            self.reserve_buffers(&mut rewriter.new);
        }
        if self.attempt_from == Some(op) {
            self.clear_records(&mut rewriter.new);
            rewriter.new.open(RegionRole::Once, &[]);
        }
        if let Some(&room) = self.rooms.get(&op) {
            let bytes = rewriter.get(old[op].operands[0]);
            let address = room.address(&mut rewriter.new, bytes);
            rewriter.set(old[op].results[0], address);
        } else if let Kind::Control(Control::Parallel(_)) = old[op].kind {
            rewriter.copy(op, &mut Scratch::new(self.facts, self.all_sites, Some(op)));
        } else {
            rewriter.copy(op, self);
        }
        if self.attempt_from.is_some() && body.ops.last() == Some(&op) {
            self.end_attempt(rewriter);
        }
    }
}

impl<'a> Scratch<'a> {
    fn new(facts: &'a Facts<'a>, all_sites: &'a [Site], scope: Option<Op>) -> Scratch<'a> {
        let function = facts.function();
        let sites: Vec<&Site> = all_sites.iter().filter(|site| site.scope == scope).collect();
        let outermost =
            |op| facts.nesting().enclosing(op).take_while(|&outer| Some(outer) != scope).last().unwrap_or(op);
        let attempt_from = sites.iter().find(|site| site.may_use_heap).map(|site| outermost(site.op));
        let body = scope.map_or(function.body, |op| function[op].regions[0]);
        Scratch {
            facts,
            all_sites,
            sites,
            body,
            attempt_from,
            rooms: FxHashMap::default(),
            records: Vec::new(),
        }
    }

    fn end_attempt(&self, rewriter: &mut Rewriter) {
        let yielded = rewriter.old[self.body].yields.first().copied();
        let status =
            yielded.map(|status| rewriter.get(status)).unwrap_or_else(|| rewriter.new.int(Type::I32, 0));
        let region = rewriter.new.close(&[status]);
        let status = rewriter.new.push_with_regions(Control::Attempt, &[], &[region], &[Type::I32])[0];
        self.records.iter().for_each(|&record| free(&mut rewriter.new, record));
        match yielded {
            Some(yielded) => rewriter.set(yielded, status),
            None => rewriter.new.pass_on(status, rewriter.old.statuses_in(&[self.body])),
        }
    }

    /// At the top, so that no loop seems to change their addresses.
    fn reserve_buffers(&mut self, builder: &mut Builder) {
        for &&Site { op, frame_bytes, is_in_loop, .. } in &self.sites {
            let reserve = || (builder.value(Memory::Stack(frame_bytes), &[], Type::I64), frame_bytes);
            self.rooms.insert(op, Room { buffer: (frame_bytes > 0).then(reserve), record: None, is_in_loop });
        }
    }

    fn clear_records(&mut self, builder: &mut Builder) {
        let on_heap: Vec<Op> =
            self.sites.iter().filter(|site| site.may_use_heap).map(|site| site.op).collect();
        let list = builder.value(Memory::Stack((on_heap.len() * RECORD_BYTES) as u32), &[], Type::I64);
        let zero = builder.index(0);
        for (position, op) in on_heap.into_iter().enumerate() {
            let record = builder.arith_with(Arith::Add, list, (position * RECORD_BYTES) as i64);
            builder.statement(Memory::Write(POINTER), &[zero, record]);
            builder.statement(Memory::Write(CAPACITY), &[zero, record]);
            self.rooms.entry(op).or_default().record = Some(record);
            self.records.push(record);
        }
    }
}

impl Room {
    fn address(self, builder: &mut Builder, bytes: Value) -> Value {
        match (self.buffer, self.record) {
            (Some((buffer, size)), Some(record)) => {
                let is_small = is_at_most(builder, bytes, size.into());
                builder.if_else(is_small, |builder, is_small| {
                    vec![if is_small { buffer } else { self.block(builder, record, bytes) }]
                })[0]
            }
            (Some((buffer, _)), None) => buffer,
            (None, Some(record)) => self.block(builder, record, bytes),
            (None, None) => unreachable!("a site that the frame does not serve has a record"),
        }
    }

    /// The aligned start of the site's block, once that holds `bytes`.
    fn block(self, builder: &mut Builder, record: Value, bytes: Value) -> Value {
        if self.is_in_loop {
            let capacity = builder.value(Memory::Read(CAPACITY), &[record], Type::I64);
            let is_too_small = builder.is_below(capacity, bytes);
            builder.if_else(is_too_small, |builder, is_too_small| {
                if is_too_small {
                    free(builder, record);
                    // The slack spares a size that creeps upward a call in every iteration.
                    let slack = builder.arith_with(Arith::Shr, bytes, 2);
                    allocate(builder, record, bytes, slack);
                }
                Vec::new()
            });
        } else {
            let slack = builder.index(0);
            allocate(builder, record, bytes, slack);
        }
        let pointer = builder.value(Memory::Read(POINTER), &[record], Type::I64);
        let raised = builder.arith_with(Arith::Add, pointer, i64::from(ALIGNMENT) - 1);
        builder.arith_with(Arith::And, raised, -i64::from(ALIGNMENT))
    }
}

/// Whether `bytes` lies from 0 to `limit`.
fn is_at_most(builder: &mut Builder, bytes: Value, limit: i64) -> Value {
    let unsigned = builder.cast(bytes, Scalar::U64);
    builder.arith_with(Arith::Le, unsigned, limit)
}

/// Fills an empty record, or fails.
fn allocate(builder: &mut Builder, record: Value, bytes: Value, slack: Value) {
    let is_sane = is_at_most(builder, bytes, MAX_EXTENT);
    builder.check(is_sane, Status::ALLOC);
    let capacity = builder.arith(Arith::Add, &[bytes, slack]);
    let request = builder.arith_with(Arith::Add, capacity, i64::from(ALIGNMENT) - 1);
    let pointer = builder.value(Memory::Call("malloc"), &[request], Type::I64);
    builder.statement(Memory::Write(POINTER), &[pointer, record]);
    builder.statement(Memory::Write(CAPACITY), &[capacity, record]);
    let has_succeeded = builder.arith_with(Arith::Ne, pointer, 0);
    builder.check(has_succeeded, Status::ALLOC);
}

/// Empties a record. The test for null keeps a kernel whose sizes were small out of the C library.
fn free(builder: &mut Builder, record: Value) {
    let pointer = builder.value(Memory::Read(POINTER), &[record], Type::I64);
    let is_held = builder.arith_with(Arith::Ne, pointer, 0);
    Builder::only_if(builder, is_held, |builder| {
        builder.statement(Memory::Call("free"), &[pointer]);
        let null = builder.index(0);
        builder.statement(Memory::Write(POINTER), &[null, record]);
    });
}
