//! The classic patterns take no more instructions than one would write by hand.

use nc_backend::target;
use nc_dialects::Scalar::{F32, F64, I8, I16, I32, U8};
use nc_dialects::machine::Class;
use nc_dialects::{Arith, Function, Scalar, Target};

use crate::kernel::{Kernel, check, compile};

/// Builds a kernel, given the lanes of the case's type in one register.
type Build = fn(&mut Kernel, Scalar, u32);

/// The most instructions on sse2, sse4, avx2 and avx512, besides plain loads, stores and copies.
#[rustfmt::skip]
const CASES: &[(&str, Build, Scalar, [usize; 4])] = &[
    ("reverse",          reverse,             F32, [1, 1, 1, 1]),
    ("reverse",          reverse,             I16, [3, 1, 2, 1]),
    ("reverse",          reverse,             U8,  [6, 1, 2, 2]),
    ("swap pairs",       swap_pairs,          F32, [1, 1, 1, 1]),
    ("swap pairs",       swap_pairs,          U8,  [3, 1, 1, 1]),
    ("rotate eights",    rotate_eights,       U8,  [3, 1, 1, 1]),
    ("duplicate",        duplicate,           F32, [2, 2, 2, 2]),
    ("separate 2",       separate::<2>,       F32, [2, 2, 4, 2]),
    ("separate 2",       separate::<2>,       F64, [2, 2, 4, 2]),
    ("separate 2",       separate::<2>,       I16, [6, 4, 6, 2]),
    ("separate 2",       separate::<2>,       U8,  [6, 4, 6, 4]),
    ("separate 3",       separate::<3>,       F32, [5, 5, 8, 6]),
    ("separate 3",       separate::<3>,       F64, [3, 3, 6, 6]),
    ("separate 3",       separate::<3>,       I16, [18, 9, 12, 6]),
    ("separate 3",       separate::<3>,       U8,  [24, 15, 12, 13]),
    ("separate 4",       separate::<4>,       F32, [8, 8, 12, 8]),
    ("separate 4",       separate::<4>,       U8,  [16, 12, 16, 12]),
    ("interleave 2",     interleave::<2>,     F32, [2, 2, 4, 2]),
    ("interleave 2",     interleave::<2>,     U8,  [2, 2, 4, 4]),
    ("interleave 3",     interleave::<3>,     F32, [6, 6, 9, 6]),
    ("interleave 3",     interleave::<3>,     U8,  [36, 13, 12, 12]),
    ("interleave 4",     interleave::<4>,     F32, [8, 8, 12, 8]),
    ("interleave 4",     interleave::<4>,     U8,  [8, 8, 12, 12]),
    ("transpose",        transpose,           F32, [8, 8, 24, 64]),
    ("transpose",        transpose,           F64, [2, 2, 8, 24]),
    ("transpose",        transpose,           I16, [24, 24, 64, 160]),
    ("rename registers", rename_registers,    F32, [0, 0, 0, 0]),
    ("window of a read", window,              F32, [0, 0, 0, 0]),
    ("broadcast a read", broadcast,           F32, [1, 1, 1, 1]),
    ("widen a read",     widen,               U8,  [8, 4, 4, 4]),
    ("widen pixels",     widen_pixels,        U8,  [48, 12, 16, 18]),
    ("narrow",           narrow,              U8,  [9, 7, 9, 7]),
    ("narrow a mask",    narrow_mask,         I8,  [8, 8, 11, 9]),
];

#[test]
fn classic_patterns() {
    let mut failures = String::new();
    for &(name, build, scalar, limits) in CASES {
        for (target, limit) in
            ["sse2", "sse4", "avx2", "avx512"].map(|name| target(name).unwrap()).iter().zip(limits)
        {
            let mut kernel = Kernel::new();
            build(&mut kernel, scalar, target.lanes(scalar.bytes()));
            let function = kernel.finish();
            check(&function, target, &[0]);
            let work = work(&function, target);
            if work.len() > limit {
                failures +=
                    &format!("{name} of {scalar} on {}: {} in {}\n", target.name, work.len(), work.join(" "));
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// The mnemonics of the instructions on vectors and masks that do more than move a register.
fn work(function: &Function, target: &Target) -> Vec<String> {
    let (_, machine) = compile(function, target);
    let is_move =
        |name: &str| ["movups", "movaps", "movss", "movsd", "zero"].contains(&name.trim_start_matches('v'));
    let instructions = machine.machine_ops().map(|op| machine.instruction(op)).filter(|instruction| {
        let mut on_vectors = false;
        instruction.for_each_register(|register, _| on_vectors |= register.class != Class::General);
        on_vectors
    });
    let names = instructions.map(|instruction| instruction.mnemonic.to_string());
    names.filter(|name| !is_move(name) && !name.starts_with("kmov")).collect()
}

/// Permutes `lanes` lanes that are in registers.
fn permute(kernel: &mut Kernel, scalar: Scalar, lanes: u32, indices: impl Iterator<Item = u32>) {
    let source = kernel.read_once(scalar.by(lanes), 0);
    let permuted = kernel.permute(&[source], indices);
    kernel.write(permuted);
}

fn reverse(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    permute(kernel, scalar, lanes, (0..lanes).rev());
}

fn swap_pairs(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    permute(kernel, scalar, lanes, (0..lanes).map(|lane| lane ^ 1));
}

fn rotate_eights(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    permute(kernel, scalar, lanes, (0..lanes).map(|lane| lane / 8 * 8 + (lane + 3) % 8));
}

fn duplicate(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    permute(kernel, scalar, lanes, (0..2 * lanes).map(|lane| lane / 2));
}

fn separate<const FIELDS: u32>(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    let groups = kernel.read_once(scalar.by(FIELDS * lanes), 0);
    for field in 0..FIELDS {
        let values = kernel.permute(&[groups], (0..lanes).map(|lane| FIELDS * lane + field));
        kernel.write(values);
    }
}

fn interleave<const FIELDS: u32>(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    permute(
        kernel,
        scalar,
        FIELDS * lanes,
        (0..FIELDS * lanes).map(|lane| lane % FIELDS * lanes + lane / FIELDS),
    );
}

fn transpose(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    permute(
        kernel,
        scalar,
        lanes * lanes,
        (0..lanes * lanes).map(|lane| lane % lanes * lanes + lane / lanes),
    );
}

fn rename_registers(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    permute(kernel, scalar, 4 * lanes, (0..4 * lanes).map(|lane| lane ^ lanes));
}

fn window(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    let source = kernel.read(scalar.by(2 * lanes + 1), 0);
    let window = kernel.slice(source, 1, 2 * lanes);
    kernel.write(window);
}

fn broadcast(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    let source = kernel.read(scalar.by(lanes), 0);
    let repeated = kernel.permute(&[source], (0..lanes).map(|_| 3));
    kernel.write(repeated);
}

fn widen(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    let narrow = kernel.read(scalar.by(lanes), 0);
    let wide = kernel.cast(narrow, I32);
    kernel.write(wide);
}

fn widen_pixels(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    let pixels = kernel.read(scalar.by(3 * lanes), 0);
    for channel in 0..3 {
        let narrow = kernel.permute(&[pixels], (0..lanes).map(|lane| 3 * lane + channel));
        let wide = kernel.cast(narrow, I32);
        kernel.write(wide);
    }
}

fn narrow(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    let wide = kernel.read_once(I32.by(lanes), 0);
    let narrow = kernel.cast(wide, scalar);
    kernel.write(narrow);
}

/// Four comparisons and a choice, and what it takes to get from one to the other.
fn narrow_mask(kernel: &mut Kernel, scalar: Scalar, lanes: u32) {
    let (wide, narrow) = (kernel.read(I32.by(lanes), 0), kernel.read(scalar.by(lanes), 0));
    let (mask, zero) = (kernel.arith_with(Arith::Eq, wide, 1), kernel.int(scalar.by(lanes), 0));
    let chosen = kernel.select(mask, narrow, zero);
    kernel.write(chosen);
}
