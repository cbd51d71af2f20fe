//! The decision on made-up processors. The bits here are from Intel's manual, not from the table.

use nc_dialects::machine::Class;
use nc_dialects::{Argument, interpret};

use super::decide::decision;
use super::{BASELINE, Features, compiled};
use crate::Jit;

const LEVELS: [Features; 5] =
    [Features::SSE2, Features::SSE4, Features::AVX2, Features::AVX512, Features::ALL];

const HIGHEST_LEAF: usize = 0;
const XCR0: usize = 5;

/// For each argument of the decision, the bits that each level adds to the one below.
const NEEDS: [[&[u32]; 5]; 6] = [
    [&[]; 5],
    [&[], &[0, 9, 19, 20, 23], &[12, 27, 28, 29], &[], &[]],
    [&[], &[], &[3, 5, 8], &[16, 17, 28, 30, 31], &[]],
    [&[], &[], &[], &[], &[1, 6, 8, 11, 12, 14]],
    [&[], &[], &[5], &[], &[]],
    [&[], &[], &[1, 2], &[5, 6, 7], &[]],
];

const EVERYTHING: [u32; 6] = [0x24, !0, !0, !0, !0, !0];

/// Tells how many of [`LEVELS`] a processor may run, by the interpreter and, if it can, by the machine code.
fn judge() -> impl Fn([u32; 6]) -> usize {
    let function = decision(&LEVELS);
    let image = super::super::assemble(&[(BASELINE, &compiled(&function).unwrap())]).unwrap();
    let jit = Jit::new(&image).unwrap();
    move |words| {
        let arguments = words.map(|word| Argument::Scalar(word.into()));
        let usable = interpret(&function, &arguments).unwrap().status;
        if cfg!(target_arch = "x86_64") {
            #[allow(unsafe_code)]
            // SAFETY: the code is SSE2, and takes only scalars.
            let outcome = unsafe { jit.call(&function.signature, &arguments) };
            assert_eq!(outcome.unwrap().status, usable);
        }
        assert_eq!(usable.0.count_ones(), usable.0.trailing_ones(), "a level runs without one below it");
        usable.0.count_ones() as usize
    }
}

fn with(position: usize, word: u32) -> [u32; 6] {
    let mut words = EVERYTHING;
    words[position] = word;
    words
}

#[test]
fn a_level_needs_each_of_its_bits_and_no_other() {
    let judge = judge();
    for (position, needs) in NEEDS.iter().enumerate().skip(1) {
        for bit in 0..32 {
            let expected = needs.iter().position(|bits| bits.contains(&bit)).unwrap_or(LEVELS.len());
            assert_eq!(judge(with(position, !(1 << bit))), expected, "bit {bit} of argument {position}");
        }
    }
    assert_eq!(judge([0; 6]), 1);
}

#[test]
fn registers_that_the_system_does_not_save_are_not_used() {
    let judge = judge();
    for (xcr0, best) in [(0xe7, LEVELS[4]), (0x07, Features::AVX2), (0x03, Features::SSE4)] {
        assert_eq!(LEVELS[judge(with(XCR0, xcr0)) - 1], best);
    }
}

#[test]
fn the_answer_for_a_leaf_past_the_highest_is_ignored() {
    let judge = judge();
    assert_eq!([1, 6, 7].map(|leaf| judge(with(HIGHEST_LEAF, leaf))), [2, 2, 5]);
}

#[test]
fn the_decision_leaves_the_vector_registers_alone() {
    let function = compiled(&decision(&LEVELS)).unwrap();
    for op in function.machine_ops() {
        function.instruction(op).for_each_register(|register, _| assert_eq!(register.class, Class::General));
    }
}
