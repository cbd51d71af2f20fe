//! What each thread of a team runs, whichever loop of the kernel it is for.

use nc_dialects::{Arith, Builder, Control, Function, Memory, Scalar, Shield, Type, Value};

use super::{Context, Field, at, finish, worker};

/// `(context)`. The runtime deals out the numbers of chunks: one at a time, unless `OMP_SCHEDULE` says otherwise.
pub(super) fn thread(kernel: &Function) -> Function {
    let mut builder = worker(kernel, "thread".into(), &["context"], kernel.span);
    let context = Context(builder.arguments()[0]);
    let own = save_environment(&mut builder);
    let kernels = context.read(&mut builder, Field::Environment);
    builder.statement(Control::Unshield, &[kernels]);
    take_chunks(&mut builder, context);
    if kernel.signature.strict {
        // Every thread has the same modes, so this adds only flags.
        let raised = save_environment(&mut builder);
        locked(&mut builder, |builder| {
            let so_far = context.read(builder, Field::Environment);
            let all = builder.arith(Arith::Or, &[so_far, raised]);
            context.write(builder, Field::Environment, all);
        });
    }
    builder.statement(Control::Unshield, &[own]);
    finish(builder)
}

fn save_environment(builder: &mut Builder) -> Value {
    builder.value(Control::Shield(Shield::Nearest), &[], Type::I64)
}

fn take_chunks(builder: &mut Builder, context: Context) {
    let (zero, one, chunks) = (builder.index(0), builder.index(1), context.read(builder, Field::Chunks));
    let from = builder.value(Memory::Stack(16), &[], Type::I64);
    let to = builder.arith_with(Arith::Add, from, 8);
    let answer =
        builder.value(Memory::Call("GOMP_loop_runtime_start"), &[zero, chunks, one, from, to], Type::I64);
    // A `bool` of C fills only the low byte of its register.
    let is_granted = |builder: &mut Builder, answer: &[Value]| {
        let byte = builder.arith_with(Arith::And, answer[0], 0xff);
        builder.arith_with(Arith::Ne, byte, 0)
    };
    builder.while_loop(&[answer], is_granted, |builder, _| {
        let [first, past] = [0, 8].map(|offset| builder.value(Memory::Read(at(offset)), &[from], Type::I64));
        builder.for_loop([first, past, one], &[], |builder, number, _| {
            if_before_any_failure(builder, context, number, |builder| run_chunk(builder, context, number));
            Vec::new()
        });
        vec![builder.value(Memory::Call("GOMP_loop_runtime_next"), &[from, to], Type::I64)]
    });
    builder.statement(Memory::Call("GOMP_loop_end_nowait"), &[]);
}

fn run_chunk(builder: &mut Builder, context: Context, number: Value) {
    let [start, count, size, runner] =
        [Field::Start, Field::Count, Field::Size, Field::Runner].map(|field| context.read(builder, field));
    let done = builder.arith(Arith::Mul, &[number, size]);
    let left = builder.arith(Arith::Sub, &[count, done]);
    let is_last = builder.is_below(left, size);
    let (first, length) = (builder.arith(Arith::Add, &[start, done]), builder.select(is_last, left, size));
    let past = builder.arith(Arith::Add, &[first, length]);
    let status = builder.value(Memory::Invoke, &[runner, context.0, first, past], Type::I32);
    let has_failed = builder.arith_with(Arith::Ne, status, 0);
    Builder::only_if(builder, has_failed, |builder| {
        locked(builder, |builder| {
            if_before_any_failure(builder, context, number, |builder| {
                let status = builder.cast(status, Scalar::I64);
                context.write(builder, Field::Failed, number);
                context.write(builder, Field::Status, status);
            });
        });
    });
}

/// The field only ever falls, so a stale reading of it costs time and nothing else.
fn if_before_any_failure(
    builder: &mut Builder,
    context: Context,
    number: Value,
    emit: impl Fn(&mut Builder),
) {
    let failed = context.read(builder, Field::Failed);
    let is_before = builder.arith(Arith::Lt, &[number, failed]);
    Builder::only_if(builder, is_before, emit);
}

fn locked(builder: &mut Builder, emit: impl FnOnce(&mut Builder)) {
    builder.statement(Memory::Call("GOMP_atomic_start"), &[]);
    emit(builder);
    builder.statement(Memory::Call("GOMP_atomic_end"), &[]);
}
