//! The instructions that NEON gets for shuffles, and for arithmetic that widens, narrows or reduces.

use nc_backend::target;
use nc_dialects::Arith::{self, Add, Max, Min, Mul, Shr, Sub};
use nc_dialects::Scalar::{self, F32, I8, I16, I32, I64, U8, U16, U32};
use nc_dialects::Value;

use crate::kernel::{Kernel, check, compile};

type Build = fn(&mut Kernel) -> Value;

/// The names of all the instructions on vectors, but for plain accesses, constants and copies.
#[rustfmt::skip]
const CASES: &[(&str, Build)] = &[
    ("rev64",             |k| permuted(k, F32, |lane| lane ^ 1)),
    ("rev16",             |k| permuted(k, U8, |lane| lane ^ 1)),
    ("ext",               |k| permuted(k, I16, |lane| lane + 3)),
    ("trn2",              |k| permuted(k, I16, |lane| lane % 2 * 8 + (lane | 1))),
    ("uzp2",              |k| permuted(k, U8, |lane| 2 * lane + 1)),
    ("ins",               |k| permuted(k, F32, |lane| if lane == 2 { 5 } else { lane })),
    ("tbl",               |k| permuted(k, U8, |lane| lane * 7 % 16)),
    ("bit tbl",           |k| permuted(k, U8, |lane| lane * 7 % 32)),
    ("tbl tbx",           |k| permuted(k, U8, |lane| lane / 2 * 7 % 16 + lane.count_ones() % 2 * 16)),
    ("ld1r",              |k| { let scalar = k.read(I16.by(1), 0); k.splat(scalar, 8) }),
    ("sxtl sxtl2",        |k| widened(k, I32, I64, 0)),
    ("saddl saddl2",      |k| joined(k, Add, I8, I16)),
    ("usubl usubl2",      |k| joined(k, Sub, U16, U32)),
    ("smull smull2",      |k| joined(k, Mul, I32, I64)),
    ("umull umull2",      |k| { let x = widened(k, U8, I16, 0); k.arith_with(Mul, x, 255) }),
    ("mul mul sxtl sxtl2", |k| { let x = widened(k, I8, I16, 0); k.arith_with(Mul, x, 129) }),
    ("uaddw uaddw2",      |k| { let x = widened(k, U8, U16, 0); onto(k, Add, x) }),
    ("smlal smlal2",      |k| { let x = joined(k, Mul, I16, I32); onto(k, Add, x) }),
    ("umlsl umlsl2",      |k| { let x = joined(k, Mul, U8, U16); onto(k, Sub, x) }),
    ("uzp1",              |k| narrowed(k, I32, I16, &[])),
    ("shrn shrn2",        |k| narrowed(k, I32, I16, &[(Shr, 16)])),
    ("sshr sshr uzp1",    |k| narrowed(k, I32, I16, &[(Shr, 17)])),
    ("rshrn rshrn2",      |k| narrowed(k, U16, U8, &[(Add, 4), (Shr, 3)])),
    ("sqxtn sqxtn2",      |k| narrowed(k, I16, I8, &[(Max, -128), (Min, 127)])),
    ("sqxtun sqxtun2",    |k| narrowed(k, I32, U16, &[(Min, 65535), (Max, 0)])),
    ("uqxtn uqxtn2",      |k| narrowed(k, U16, U8, &[(Min, 255)])),
    ("sqshrn sqshrn2",    |k| narrowed(k, I32, I16, &[(Shr, 15), (Max, -32768), (Min, 32767)])),
    ("smin smin uzp1",    |k| narrowed(k, I16, U8, &[(Min, 255)])),
    ("addv umov",         |k| reduced(k, Add, U8)),
    ("addp umov",         |k| reduced(k, Add, I64)),
    ("smaxv umov",        |k| reduced(k, Max, I16)),
    ("uminv umov",        |k| reduced(k, Min, U32)),
    ("dup fadd faddp",    |k| reduced(k, Add, F32)),
    ("dup fmin fminp",    |k| reduced(k, Min, F32)),
];

#[test]
fn each_idiom_is_selected_and_right() {
    let (neon, mut failures) = (target("neon").unwrap(), String::new());
    for &(expected, build) in CASES {
        let mut kernel = Kernel::new();
        let value = build(&mut kernel);
        kernel.write(value);
        let function = kernel.finish();
        check(&function, &neon, &[0, 1, 2]);
        let (_, machine) = compile(&function, &neon);
        let mnemonics = machine.machine_ops().map(|op| machine.instruction(op).mnemonic.to_string());
        let mut names: Vec<String> =
            mnemonics.filter_map(|mnemonic| Some(mnemonic.split_once('.')?.0.into())).collect();
        names.retain(|name| !["mov", "movi", "mvni"].contains(&name.as_str()));
        names.sort();
        if names.join(" ") != expected {
            failures += &format!("{} in place of {expected}\n", names.join(" "));
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

fn lanes(scalar: Scalar) -> u32 {
    16 / scalar.bytes()
}

/// One register from two.
fn permuted(kernel: &mut Kernel, scalar: Scalar, index: fn(u32) -> u32) -> Value {
    let source = kernel.read_once(scalar.by(2 * lanes(scalar)), 0);
    kernel.permute(&[source], (0..lanes(scalar)).map(index))
}

fn widened(kernel: &mut Kernel, from: Scalar, to: Scalar, offset: u32) -> Value {
    let narrow = kernel.read_once(from.by(lanes(from)), offset);
    kernel.cast(narrow, to)
}

fn joined(kernel: &mut Kernel, op: Arith, from: Scalar, to: Scalar) -> Value {
    let operands = [0, 16].map(|offset| widened(kernel, from, to, offset));
    kernel.arith(op, &operands)
}

fn onto(kernel: &mut Kernel, op: Arith, term: Value) -> Value {
    let ty = kernel.ty(term);
    let total = kernel.read(ty, 64);
    kernel.arith(op, &[total, term])
}

fn narrowed(kernel: &mut Kernel, from: Scalar, to: Scalar, steps: &[(Arith, i64)]) -> Value {
    let start = kernel.read_once(from.by(lanes(to)), 0);
    let wide = steps.iter().fold(start, |value, &(op, constant)| kernel.arith_with(op, value, constant));
    kernel.cast(wide, to)
}

fn reduced(kernel: &mut Kernel, op: Arith, scalar: Scalar) -> Value {
    let start = kernel.read_once(scalar.by(lanes(scalar)), 0);
    (0..lanes(scalar).ilog2()).rev().fold(start, |value, bits| {
        let halves = [0, 1 << bits].map(|first| kernel.slice(value, first, 1 << bits));
        kernel.arith(op, &halves)
    })
}
