//! The support code of a checked library. Its logic is nc source, and `glue` joins that to the C library.

mod glue;
mod tables;

use std::sync::LazyLock;

use nc_dialects::{Argument, Fault, Function, Outcome, Scalar, Sources, Status, Watching, interpret_watched};

use crate::expand::Slot;
use tables::Tables;

/// How many words of values the interpreter gathers before it counts their events.
const BATCH_WORDS: usize = 1 << 18;

/// `record` and `render`, in the numeric dialect.
static KERNELS: LazyLock<[Function; 2]> = LazyLock::new(|| {
    let module = nc_frontend::compile_own(concat!(
        include_str!("rules.nc"),
        include_str!("record.nc"),
        include_str!("render.nc")
    ));
    module.kernels.try_into().expect("it has two kernels")
});

pub struct Runtime {
    tables: Tables,
    traps: bool,
}

impl Runtime {
    pub fn new(watching: &Watching, sources: &Sources) -> Runtime {
        Runtime { tables: Tables::new(watching, sources), traps: watching.checks.traps }
    }

    /// The kernels that [`Runtime::functions`] needs in the vector dialect.
    pub fn kernels() -> &'static [Function; 2] {
        &KERNELS
    }

    /// The bytes of its tallies.
    pub fn bytes(&self) -> usize {
        8 * self.tables.cells
    }
}

/// Interprets a prepared kernel, and gives its log too.
pub fn interpret(
    kernel: &Function,
    sources: &Sources,
    arguments: &[Argument],
) -> Result<(Outcome, String), Fault> {
    let tables = Tables::new(kernel.watching.as_ref().expect("the kernel is watched"), sources);
    let (rules, mut tallies) = (Argument::array(&tables.rules), Argument::array(&vec![0_i64; tables.cells]));
    let size = |count: usize| Argument::scalar(count as i64);
    let (mut plan, mut buffer) = (Vec::<i32>::new(), vec![1_u32]);
    let mut record = |plan: &mut Vec<i32>, buffer: &mut Vec<u32>| {
        let (call, thread, traps) = (size(1), size(0), Argument::Scalar(0));
        #[rustfmt::skip]
        let arguments = [
            size(tables.sites), rules.clone(), size(plan.len()), Argument::array(plan), size(buffer.len()), Argument::array(buffer),
            size(1), call, thread, traps, size(tables.cells), tallies.clone(), Argument::array(&[0_i64; 3]),
        ];
        tallies = run(&KERNELS[0], &arguments).swap_remove(11);
        plan.clear();
        buffer.truncate(1);
    };
    let outcome = interpret_watched(kernel, arguments, &mut |watch, values| {
        plan.push(watch.site as i32);
        for &bits in values {
            plan.extend(Slot { first: buffer.len() as i32, words: 2, stride: 0, step: 0 }.entries());
            buffer.extend([bits as u32, (bits >> 32) as u32]);
        }
        if buffer.len() >= BATCH_WORDS {
            record(&mut plan, &mut buffer);
        }
    })?;
    record(&mut plan, &mut buffer);

    let render = |capacity: usize| {
        #[rustfmt::skip]
        let arguments = [
            size(tables.sites), rules.clone(), size(tables.phrases.len()), Argument::array(&tables.phrases), size(tables.cells),
            tallies.clone(), size(std::process::id() as usize), size(capacity), Argument::array(&vec![0_u8; capacity]), Argument::array(&[0_i64]),
        ];
        run(&KERNELS[1], &arguments)
    };
    let length = render(0)[9].lanes(Scalar::U64)[0];
    Ok((outcome, String::from_utf8(render(length as usize)[8].values()).expect("the phrases are text")))
}

fn run(kernel: &Function, arguments: &[Argument]) -> Vec<Argument> {
    let outcome = nc_dialects::interpret(kernel, arguments)
        .unwrap_or_else(|fault| panic!("the runtime is wrong: {fault}"));
    assert_eq!(outcome.status, Status::OK, "the runtime's tables suit it");
    outcome.arguments
}
