//! The unwind and line tables, as libgcc and binutils read them.

use std::collections::BTreeSet;

use crate::sandbox::Sandbox;
use crate::toolchain::Toolchain;

/// No frame; one that saves every register; and one that is realigned, spans pages and calls `malloc`.
fn three_frames() -> String {
    let each = |line: &dyn Fn(usize) -> String| (0..34).map(line).collect::<String>();
    let declared = each(&|k| format!("let mut a{k} = x[at] + {k}.0; let mut b{k} = at + {k};\n"));
    let updated = each(&|k| format!("a{k} = a{k} * x[i] + 1.0; b{k} = b{k} * b{} + i;\n", (k + 1) % 34));
    let total = each(&|k| format!(" + a{k} + b{k} as f64"));
    format!(
        "kernel leaf(n: size, x: [f64; n], at: i64) -> f64 {{ x[at] }}
        kernel crowded(n: size, x: [f64; n], at: i64) -> f64 {{
            {declared} for i in 0..min(n, 2) {{ {updated} }} 0.0 {total}
        }}
        kernel deep(n: size, x: [f64; n], at: i64) -> f64 {{
            let mut copy: [f64; n] = 0.0;
            for i in 0..n {{ copy[i] = x[i] * 2.5; }}
            copy[at]
        }}"
    )
}

#[test]
fn the_caller_is_found_from_every_instruction() {
    let sandbox = Sandbox::with(&three_frames());
    sandbox.write("main.c", include_str!("unwind.c"));
    for target in ["sse2", "avx2", "avx512", "x86-64", "neon"] {
        let Some(tools) = Toolchain::of(&sandbox, target) else { continue };
        for (form, link) in [("so", "-lk"), ("obj", "k.o")] {
            sandbox.nc(&format!("compile k.nc --target {target} --emit {form}")).succeeds();
            let printed = tools.build_and_run(&format!("-Wall -fasynchronous-unwind-tables main.c {link}"));
            assert_eq!(printed, "statuses 0 1 2 0 1 2 0 1 2", "{target} {form}");
        }
    }
}

#[test]
fn each_instruction_has_its_function_and_line() {
    let sandbox = Sandbox::with(
        "use \"part.nc\";\r
        const GAIN = 2.0;\r
        fn louder(v: f32) -> f32 {\r
            v * GAIN\r
        }\r
        kernel first(a: f32) -> f32 { a }\r
        kernel second(n: size, x: [f32; n], y: out [f32; n]) {\r
            for i in 0..n {\r
                y[i] = louder(root(x[i]));\r
            }\r
        }",
    );
    sandbox.write("part.nc", "// Größe\nfn root(v: f32) -> f32 {\n    sqrt(v)\n}\n");
    sandbox.write("main.c", "int main(void) { return 0; }");
    for target in ["sse2", "x86-64", "neon"] {
        let Some(tools) = Toolchain::of(&sandbox, target) else { continue };
        for (form, file) in [("so", "libk.so"), ("obj", "k.o")] {
            sandbox.nc(&format!("compile k.nc --target {target} --emit {form} -D GAIN=1.7")).succeeds();
            tools.tool(&format!("readelf --all --debug-dump {file}"));
            let file = if form == "so" { file } else { "program" };
            if form == "obj" {
                tools.build_and_run("-g main.c k.o");
            }
            let places = |mnemonic| places(&tools, file, mnemonic);
            assert_eq!(places("sqrt"), ["second ./part.nc:3"], "{target} {form}");
            assert_eq!(places("mulp|muls|fmul"), ["second ./k.nc:4"], "{target} {form}");
            assert!(places("ret").contains(&"first ./k.nc:6".into()), "{target} {form}");
        }
    }
}

/// The kernels and lines that `addr2line` gives for the instructions that match a pattern.
fn places(tools: &Toolchain, file: &str, mnemonic: &str) -> Vec<String> {
    let select = format!("awk '$2 ~ /{mnemonic}/ {{ print $1 }}' | tr ':\\n' '  '");
    let addresses = tools.tool(&format!("objdump -d --no-show-raw-insn {file} | {select}"));
    let found = tools.tool(&format!("addr2line --functions --exe {file} {addresses}"));
    let lines: Vec<&str> = found.lines().collect();
    // Each level of `x86-64` has the kernel's name, a dot and its own.
    let place = |pair: &[&str]| format!("{} {}", pair[0].split('.').next().unwrap(), pair[1]);
    lines.chunks(2).map(place).collect::<BTreeSet<_>>().into_iter().collect()
}
