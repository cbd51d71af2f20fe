//! Each check of a call catches a function that is wrong in that way, on the host and under each emulator.

#![allow(unsafe_code)]

use std::process::Command;

use nc_backend::{Position, Registers};
use nc_dialects::{Argument, Function, Outcome, Parameter, Signature, Status};
use nc_testing::{Loaded, Processor};

/// `functions.c`, compiled for each processor.
fn libraries() -> impl Iterator<Item = (Processor, Loaded)> {
    let processors = [Processor::Host, Processor::Qemu64, Processor::Haswell, Processor::CortexA53];
    processors.into_iter().filter(|processor| processor.is_available()).map(|processor| {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/functions.c");
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut compiler = Command::new(processor.tool("gcc"));
        assert!(
            compiler.args(["-shared", "-fPIC", source, "-o"]).arg(file.path()).status().unwrap().success()
        );
        (processor, Loaded::on(processor, &std::fs::read(file).unwrap()).unwrap())
    })
}

fn signature(header: &str) -> Signature {
    let text = format!("numeric kernel @{header} {{\n %ok = const 0 : i32\n yield %ok\n}}");
    text.parse::<Function>().unwrap().signature
}

fn call(
    library: &Loaded,
    header: &str,
    arguments: &[Argument],
    position: Position,
) -> Result<Outcome, String> {
    // SAFETY: the functions have these signatures, and stray no farther than a fence.
    unsafe { library.call(&signature(header), arguments, position) }
}

fn status(library: &Loaded, name: &str, position: Position) -> Result<i32, String> {
    call(library, &format!("{name}()"), &[], position).map(|outcome| outcome.status.0)
}

#[test]
fn arguments_beyond_the_registers_go_on_the_stack() {
    let types = "i64 f32 i32 f64 u32 f64 i64 f64 i64 f64 i64 f64 i32 f64 f32 f32 i64 f64 i32 i64";
    let parameters: String = types.split(' ').enumerate().map(|(k, ty)| format!("%p{k}: {ty}, ")).collect();
    let header = format!("record({parameters}%seen: out [f64; 20])");
    let mut numbers = 1..;
    let next =
        |parameter: &Parameter| parameter.lane_type().parse(&numbers.next().unwrap().to_string()).unwrap();
    let arguments = signature(&header).arguments(&[], next).unwrap();
    for (processor, library) in libraries() {
        let outcome = call(&library, &header, &arguments, Position::PageEnd).unwrap();
        assert_eq!(outcome.status, Status(-3), "on {processor:?}");
        assert_eq!(outcome.arguments[20].values::<f64>(), (1..=20).map(f64::from).collect::<Vec<_>>());
    }
}

#[test]
fn a_stray_access_fails_that_call_alone() {
    for (processor, library) in libraries() {
        let poke = |index: i64, position| {
            let arguments = [Argument::array(&[0i32; 7]), Argument::scalar(index)];
            call(&library, "poke(%y: mut [i32; 7], %index: i64)", &arguments, position)
                .map(|outcome| outcome.arguments[0].values::<i32>())
        };
        let is_emulated_x86 = matches!(processor, Processor::Qemu64 | Processor::Haswell);
        let [crash, stray] = ["the kernel crashed on a memory access", "the kernel wrote outside `y`"];
        for (index, position, problem) in [
            (7, Position::PageEnd, if is_emulated_x86 { stray } else { crash }),
            (-1, Position::PageStart, crash),
            (-1, Position::PageEnd, stray),
            (7, Position::Misaligned, stray),
        ] {
            assert_eq!(poke(index, position), Err(problem.into()), "on {processor:?}");
            assert_eq!(poke(6, position), Ok(vec![0, 0, 0, 0, 0, 0, 1]), "on {processor:?}");
        }
    }
}

#[test]
fn a_function_that_never_ends_is_stopped() {
    std::thread::scope(|scope| {
        for (processor, library) in
            libraries().filter(|(processor, _)| matches!(processor, Processor::Host | Processor::CortexA53))
        {
            scope.spawn(move || {
                let problem = status(&library, "spin", Position::PageEnd).unwrap_err();
                assert!(problem.starts_with("the kernel was still running"), "{problem} on {processor:?}");
            });
        }
    });
}

#[test]
fn each_broken_promise_is_named() {
    for (processor, library) in libraries() {
        let own: &[_] = if processor.architecture() == "x86_64" {
            &[
                ("general", "did not keep rbp"),
                ("control", "did not keep MXCSR"),
                ("direction", "left the direction flag set"),
            ]
        } else {
            &[
                ("general", "did not keep x29"),
                ("control", "did not keep FPCR"),
                ("vector", "did not keep d15"),
            ]
        };
        let common =
            [("stack", "did not keep the stack pointer"), ("illegal", "crashed on an illegal instruction")];
        for (name, problem) in common.iter().chain(own) {
            let found = status(&library, &format!("spoil_{name}"), Position::PageEnd);
            assert_eq!(found, Err(format!("the kernel {problem}")), "on {processor:?}");
        }
        assert_eq!(status(&library, "absent", Position::PageEnd), Err("there is no kernel `absent`".into()));
    }
}

#[test]
fn what_a_function_may_not_count_on_holds_junk() {
    for (processor, library) in libraries() {
        let wider: &[_] = match (processor, Registers::of_host()) {
            (Processor::Host, Registers::Avx512 { .. }) => &["ymm", "zmm", "mask"],
            (Processor::Host, Registers::Avx { .. }) | (Processor::Haswell, _) => &["ymm"],
            _ => &[],
        };
        for name in ["general", "vector", "stack"].iter().chain(wider) {
            let found = status(&library, &format!("peek_{name}"), Position::PageEnd).unwrap();
            assert_eq!(found as u32 >> 8, 0xdb_dbdb, "{name} on {processor:?}");
        }
    }
}

#[test]
fn dirty_upper_halves_are_noticed_where_the_processor_can_tell() {
    if let Registers::Avx { xinuse: true } | Registers::Avx512 { xinuse: true } = Registers::of_host() {
        let (_, library) = libraries().next().unwrap();
        let found = status(&library, "spoil_upper", Position::PageStart);
        assert_eq!(found, Err("the kernel returned without `vzeroupper`".into()));
        assert_eq!(status(&library, "clean_upper", Position::PageStart), Ok(0));
    }
}
