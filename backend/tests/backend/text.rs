//! Machine IR as text: it parses back, and what is wrong with it is an error.

use fastrand::Rng;
use nc_dialects::{Diagnostic, Function};

use crate::harness::{stages, targets};
use crate::programs::program;

const SUM: &str = "\
machine kernel @sum(%n: size, %x: mut [f32; %n]) {
  target avx2 x86-64
  slot 0 align 32 size 32
  constant 0 align 4 = #0000803f
^0:
  arguments with =%0: i64 in rdi, =%1: i64 in rsi
  zero =%2: i64
  vbroadcastss =%3: f32x8, read 4 [constant 0]
  jump ^1(%2, %3)
^1(%4: i64, %5: f32x8):
  vaddps =%6: f32x8, %5, read 32 [%1 + %4*4 - 32] @1
  add =%7: i64 <- %4, 8
  cmp %7, %0
  & jl ^1(%7, %6), ^2
^2 cold:
  vmovups write 32 [slot 0], %6
  call read 8 [import free] with %1 in rdi
  return with %7.4 in eax
}
";

const NEON_SUM: &str = "\
machine kernel @sum(%n: size, %x: mut [f32; %n]) {
  target neon aarch64
  slot 0 align 64 size 5000
  constant 0 align 4 = #0000803f
^0:
  arguments with =%0: i64 in x0, =%1: i64 in x1
  mov =%2: i64, -81985529216486895
  ldr =%3.4: f32x4, read 4 [constant 0]
  jump ^1(%2, %3)
^1(%4: i64, %5: f32x4):
  ldp =%6: f32x4, =%7: f32x4, read 32 [%1 - 32] @1
  fmla.4s =%8: f32x4 <- %5, %6, %7, 3
  add.lsl =%9: i64, %4, %0, 8
  cmp %9, 0
  & b.lt ^1(%9, %8), ^2
^2 cold:
  str %8, write 16 [slot 0 + 4900]
  call read 8 [import free] with %1 in x0
  return with %9.4 in w0
}
";

fn compile(text: &str) -> Result<String, Vec<Diagnostic>> {
    let mut function: Function = text.parse()?;
    if !function.layout.allocated {
        function = nc_backend::allocate(&nc_backend::schedule(&function)?)?;
    }
    nc_backend::encode(std::slice::from_ref(&function))?;
    nc_backend::assembly(&[function])
}

#[test]
fn every_stage_parses_back_and_compiles_to_the_same_code() {
    for text in [SUM, NEON_SUM] {
        assert_eq!(text.parse::<Function>().unwrap().to_string(), text);
    }
    for (target, seed) in targets().iter().zip(0..) {
        let [selected, _, allocated] = stages(&program(seed, target), target).map(|function| {
            let parsed: Function = function.to_string().parse().unwrap();
            assert_eq!(parsed.to_string(), function.to_string());
            [function, parsed]
        });
        compile(&selected[1].to_string()).unwrap();
        // The lines differ, since the text is a source of its own.
        let [built, parsed] = allocated.map(|function| nc_backend::encode(&[function]).unwrap());
        assert_eq!((built.code, built.data, built.fixups), (parsed.code, parsed.data, parsed.fixups));
    }
}

#[test]
fn mistakes_are_named() {
    for (right, wrong, message) in [
        ("vaddps", "vaddqs", "avx2 has no `vaddqs` with these operands"),
        ("target avx2", "target sse4", "sse4 has no `vbroadcastss` with these operands"),
        ("target avx2", "target avx3", "there is no target `avx3`"),
        ("in rsi", "in rsp", "avx2 has no `arguments` with these operands"),
        ("in rsi", "in rdi", "`arguments` prescribes registers that clash"),
        ("cmp %7, %0", "cmp %7, %9", "`%9` is not defined here"),
        (
            "cmp %7, %0",
            "cmp %7, rax",
            "`cmp` must name values before allocation, and physical registers after it",
        ),
        ("^1(%2, %3)", "^1(%3, %2)", "`jump` has arguments that do not match its block's parameters"),
        (
            "jump ^1(%2, %3)",
            "jl ^1(%2, %3), ^2",
            "`vmovups` uses a value that is not defined on every path to it",
        ),
        ("), ^2", "), ^3", "there is no block `^3`"),
        ("[slot 0]", "[slot 1]", "`vmovups` has an address with a base that does not exist at this stage"),
        ("  return with %7.4 in eax\n", "", "`call` cannot end a block"),
        ("size 32", "size 4000000000", "`sum` needs 4000000000 bytes of stack, and the limit is 16777216"),
    ] {
        assert_eq!(compile(&SUM.replace(right, wrong)).unwrap_err()[0].message, message);
    }
    for (right, wrong, message) in [
        ("%7, 3", "%7, 4", "neon has no `fmla.4s` with these operands"),
        ("%0, 8", "%0, 64", "neon has no `add.lsl` with these operands"),
        ("[%1 - 32] @1", "[%1] @1, 32", "neon has no `ldp` with these operands"),
        ("i64 in x1", "i64 in x18", "neon has no `arguments` with these operands"),
        ("target neon", "target avx2", "`sum` has a target whose architecture is x86-64"),
    ] {
        assert_eq!(compile(&NEON_SUM.replace(right, wrong)).unwrap_err()[0].message, message);
    }
    let function: Function = SUM.parse().unwrap();
    assert_eq!(
        nc_backend::encode(&[function]).unwrap_err()[0].message,
        "`sum` has not been through `allocate`"
    );
}

#[test]
fn mutated_text_compiles_or_is_refused() {
    let allocated =
        [SUM, NEON_SUM].map(|text| nc_backend::allocate(&text.parse().unwrap()).unwrap().to_string());
    let (mut rng, mut compiled) = (Rng::with_seed(1), 0);
    for text in [SUM, &allocated[0], NEON_SUM, &allocated[1]] {
        let words: Vec<&str> = text.split_inclusive([' ', '\n', '(', '[']).collect();
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        for _ in 0..3000 {
            let mut pieces = if rng.bool() { words.clone() } else { lines.clone() };
            let (from, to) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
            match rng.u8(..3) {
                0 => pieces.swap(from, to),
                1 => pieces[to] = pieces[from],
                _ => _ = pieces.remove(to),
            }
            compiled += usize::from(compile(&pieces.concat()).is_ok());
        }
    }
    assert!((200..10_000).contains(&compiled), "{compiled} compiled");
}
