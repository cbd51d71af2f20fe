//! Turns each `Parallel` into calls of the OpenMP runtime, and functions for its threads to run.
//!
//! The kernel fills a context on its stack. With one chunk it calls the `chunk` function itself. Otherwise each
//! thread of a team runs `thread`, which takes chunks until none is left. This comes after `split`, so it
//! keeps to ops that every target has.

mod chunk;
mod thread;

use nc_dialects::{
    Access, Arith, Builder, Control, Dialect, Function, Kind, Layout, Memory, Mode, Op, Parameter,
    ParameterType, Rewrite, Rewriter, Scalar, Shield, Signature, Space, Span, Type, Value, rebuild,
};

/// The words that start a context. The values that a chunk needs from the kernel follow.
#[derive(Clone, Copy)]
enum Field {
    Start,
    /// Of iterations, as an unsigned number.
    Count,
    Size,
    Chunks,
    /// The address of the function that runs a chunk.
    Runner,
    /// The kernel's floating-point modes and flags.
    Environment,
    /// The lowest chunk that has failed so far, or else their number.
    Failed,
    /// That of this chunk.
    Status,
}

const FIELD_BYTES: u32 = 8 * (Field::Status as u32 + 1);

/// The position of `thread` among a kernel's workers.
const THREAD: u32 = 0;

/// The kernel without any `Parallel`, and its workers. `None` if it has none.
pub(crate) fn outline(kernel: &Function) -> Option<(Function, Vec<Function>)> {
    kernel.ops_in(&[kernel.body]).find(|&op| is_parallel(&kernel[op].kind))?;
    let mut outliner = Outliner { workers: vec![thread::thread(kernel)] };
    Some((rebuild(kernel, &mut outliner), outliner.workers))
}

/// Copies of a machine function's workers, each with the symbol that it has beside the function's own.
pub(crate) fn named_workers(function: &Function, symbol: &str) -> Vec<Function> {
    let mut workers = function.layout.workers.clone();
    workers.iter_mut().for_each(|worker| worker.signature.name = worker_symbol(symbol, worker));
    workers
}

pub(crate) fn worker_symbol(owner: &str, worker: &Function) -> String {
    format!("{owner}.{}", worker.signature.name)
}

fn is_parallel(kind: &Kind) -> bool {
    matches!(kind, Kind::Control(Control::Parallel(_)))
}

struct Outliner {
    workers: Vec<Function>,
}

impl Rewrite for Outliner {
    fn op(&mut self, rewriter: &mut Rewriter, op: Op) {
        let (old, data) = (rewriter.old, &rewriter.old[op]);
        if !is_parallel(&data.kind) {
            return rewriter.copy(op, self);
        }
        let (position, captures) = (self.workers.len() as u32, chunk::Captures::of(old, op));
        self.workers.push(captures.function(format!("chunk{position}")));
        let [start, end, size] = [0, 1, 2].map(|position| rewriter.get(data.operands[position]));
        let runs = rewriter.new.arith(Arith::Lt, &[start, end]);
        let status = Builder::if_else_in(rewriter, runs, |rewriter, runs| {
            if !runs {
                return vec![rewriter.new.int(Type::I32, 0)];
            }
            let context = Context(captures.pack(rewriter));
            let runner = rewriter.new.value(Memory::Worker(position), &[], Type::I64);
            launch(&mut rewriter.new, context, runner, [start, end, size])
        });
        rewriter.new.pass_on(status[0], old.statuses_in(&data.regions));
    }
}

/// Runs a range that is not empty, and gives its status.
fn launch(
    builder: &mut Builder,
    context: Context,
    runner: Value,
    [start, end, size]: [Value; 3],
) -> Vec<Value> {
    let count = builder.arith(Arith::Sub, &[end, start]);
    let is_several = builder.is_below(size, count);
    builder.if_else(is_several, |builder, is_several| {
        if !is_several {
            return vec![builder.value(Memory::Invoke, &[runner, context.0, start, end], Type::I32)];
        }
        let last = builder.arith_with(Arith::Sub, count, 1);
        let unsigned = [last, size].map(|value| builder.cast(value, Scalar::U64));
        let whole = builder.arith(Arith::Div, &unsigned);
        let whole = builder.cast(whole, Scalar::I64);
        let (chunks, zero) = (builder.arith_with(Arith::Add, whole, 1), builder.index(0));
        // A new thread keeps the modes that it is born with, and goes on to run the host's code.
        let environment = builder.value(Control::Shield(Shield::Unflushed), &[], Type::I64);
        for (field, value) in [
            (Field::Start, start),
            (Field::Count, count),
            (Field::Size, size),
            (Field::Chunks, chunks),
            (Field::Runner, runner),
            (Field::Environment, environment),
            (Field::Failed, chunks),
            (Field::Status, zero),
        ] {
            context.write(builder, field, value);
        }
        let thread = builder.value(Memory::Worker(THREAD), &[], Type::I64);
        builder.statement(Memory::Call("GOMP_parallel"), &[thread, context.0, zero, zero]);
        let environment = context.read(builder, Field::Environment);
        builder.statement(Control::Unshield, &[environment]);
        let status = context.read(builder, Field::Status);
        vec![builder.cast(status, Scalar::I32)]
    })
}

/// Its address.
#[derive(Clone, Copy)]
struct Context(Value);

impl Context {
    fn read(self, builder: &mut Builder, field: Field) -> Value {
        builder.value(Memory::Read(at(8 * field as u32)), &[self.0], Type::I64)
    }

    fn write(self, builder: &mut Builder, field: Field, value: Value) {
        builder.statement(Memory::Write(at(8 * field as u32)), &[value, self.0]);
    }
}

fn at(offset: u32) -> Access {
    Access { space: Space::SPILL, offset: offset as i32 }
}

/// A function of `i64` parameters, which computes in the modes that its kernel has set.
fn worker(kernel: &Function, name: String, parameters: &[&str], span: Span) -> Builder {
    let parameter = |&name: &&str| Parameter {
        name: name.into(),
        ty: ParameterType::Size,
        mode: Mode::In,
        layout: Layout::default(),
    };
    let parameters = parameters.iter().map(parameter).collect();
    Builder::new(
        Signature {
            name,
            doc: String::new(),
            parameters,
            unflushed: false,
            nearest: false,
            ..kernel.signature.clone()
        },
        span,
        Dialect::Vector,
    )
}

/// Ends a worker that returns 0 unless a check fails.
fn finish(mut builder: Builder) -> Function {
    let status = builder.int(Type::I32, 0);
    // The kernel has turned flushing on already.
    builder.set_ftz(false);
    builder.finish(status)
}
