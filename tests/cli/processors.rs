//! Libraries on processors that lack some of their instructions, as qemu makes them.

use crate::sandbox::{Sandbox, TARGETS};

/// It takes every argument register and the stack, and has a vector loop.
const SOURCE: &str = "
kernel mix(
    n: size, x: [f32; n], y: mut [f32; n], i: i64, j: i64, k: i64, l: i64,
    a: f32, b: f32, c: f32, d: f32, e: f32, f: f32, g: f32, h: f32, s: f32,
) {
    let whole = (((i * 3 + j) * 3 + k) * 3 + l) as f32;
    let part = (((((((a * 2 + b) * 2 + c) * 2 + d) * 2 + e) * 2 + f) * 2 + g) * 2 + h) * 2 + s;
    for t in 0..n { y[t] += x[t] * whole + part; }
}
kernel total(n: size, x: [f32; n]) -> f32 { sum(x) }
";

/// Calls both kernels and says how that went, from several threads at once if it has an argument.
const CALLER: &str = r#"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include "k.h"

enum { N = 100, THREADS = 4 };
static pthread_barrier_t start;

static void *call(void *result) {
    float x[N], y[N], sum = 0;
    for (int t = 0; t < N; t++) x[t] = t, y[t] = 1;
    pthread_barrier_wait(&start);
    int status = mix(N, x, y, 1, 2, 3, 4, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    for (int t = 0; t < N; t++) if (y[t] != (status ? 1 : 1 + t * 58 + 1013)) abort();
    if (total(N, x, &sum) != status || sum != (status ? 0 : 4950)) abort();
    *(int *)result = status;
    return NULL;
}

int main(int count, char **arguments) {
    int threads = count > 1 ? THREADS : 1, statuses[THREADS];
    pthread_t running[THREADS];
    pthread_barrier_init(&start, NULL, threads);
    for (int t = 0; t < threads; t++) pthread_create(&running[t], NULL, call, &statuses[t]);
    for (int t = 0; t < threads; t++) if (pthread_join(running[t], NULL) || statuses[t] != statuses[0]) abort();
    printf("%s", statuses[0] == NC_OK ? "runs" : statuses[0] == NC_ERR_CPU ? "refused" : "fails");
}
"#;

/// Each processor, with the best level that it can run. qemu emulates no AVX-512.
const PROCESSORS: [(&str, &str); 19] = [
    ("qemu64", "sse2"),
    ("Penryn", "sse2"),
    ("Nehalem", "sse4"),
    ("Nehalem,-pni", "sse2"),
    ("Nehalem,-sse4.2", "sse2"),
    ("Nehalem,-popcnt", "sse2"),
    ("qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt", "sse4"),
    ("SandyBridge", "sse4"),
    ("Haswell", "avx2"),
    ("Haswell,-xsave", "sse4"),
    ("Haswell,-avx", "sse4"),
    ("Haswell,-avx2", "sse4"),
    ("Haswell,-fma", "sse4"),
    ("Haswell,-f16c", "sse4"),
    ("Haswell,-bmi1,-bmi2", "sse4"),
    ("Haswell,-bmi2", "sse4"),
    ("Haswell,-abm", "sse4"),
    ("Haswell,-popcnt", "sse2"),
    ("Haswell,level=4", "sse4"),
];

/// A directory with the caller, and a library for each target in a directory of its name.
fn built(targets: &[&str], tools: &[&str]) -> Option<Sandbox> {
    let sandbox = Sandbox::with(SOURCE);
    if !cfg!(target_arch = "x86_64") || !sandbox.has(&[&["cc"], tools].concat()) {
        return None;
    }
    sandbox.write("caller.c", CALLER);
    for target in targets {
        sandbox
            .shell(&format!("mkdir {target} && $NC compile k.nc --target {target} -o {target}"))
            .succeeds();
    }
    sandbox.shell(&format!("cc -pthread caller.c -I{0} -L{0} -lk -o caller", targets[0])).succeeds();
    Some(sandbox)
}

fn emulate(sandbox: &Sandbox, processor: &str, target: &str) -> String {
    let line = format!("qemu-x86_64 -cpu {processor} -E LD_LIBRARY_PATH={target} ./caller");
    sandbox.shell(&line).succeeds()
}

#[test]
fn a_library_of_one_level_runs_or_refuses() {
    let Some(sandbox) = built(&TARGETS, &["qemu-x86_64"]) else { return };
    for (processor, best) in PROCESSORS {
        let level = TARGETS.iter().position(|&target| target == best).unwrap();
        assert_eq!(emulate(&sandbox, processor, best), "runs", "{best} on {processor}");
        assert_eq!(emulate(&sandbox, processor, TARGETS[level + 1]), "refused", "on {processor}");
    }
}

#[test]
fn a_native_library_refuses_a_lesser_processor() {
    let Some(sandbox) = built(&["native"], &["qemu-x86_64"]) else { return };
    assert_eq!(sandbox.shell("LD_LIBRARY_PATH=native ./caller threads").succeeds(), "runs");
    let is_beyond_sse2 = nc::host_can_run(&nc::target("sse4").unwrap());
    assert_eq!(emulate(&sandbox, "qemu64", "native") == "refused", is_beyond_sse2);
}

/// The levels whose symbols qemu names in its log of the code that it met.
fn levels_that_ran(sandbox: &Sandbox, processor: &str) -> Vec<&'static str> {
    let line = format!("qemu-x86_64 -cpu {processor} -d in_asm -D trace ./static");
    assert_eq!(sandbox.shell(&line).succeeds(), "runs", "on {processor}");
    let trace = sandbox.text("trace");
    TARGETS.into_iter().filter(|level| trace.contains(&format!("IN: mix.{level}\n"))).collect()
}

#[test]
fn a_static_program_runs_the_best_level_and_no_other() {
    let Some(sandbox) = built(&["x86-64"], &["qemu-x86_64"]) else { return };
    sandbox.nc("compile k.nc --target x86-64 --emit obj -o k.o").succeeds();
    sandbox.shell("cc -static -pthread caller.c k.o -o static").succeeds();
    for (processor, best) in PROCESSORS {
        assert_eq!(levels_that_ran(&sandbox, processor), [best], "on {processor}");
    }
    for processor in ["qemu64", "Nehalem", "Haswell"] {
        assert_eq!(emulate(&sandbox, processor, "x86-64"), "runs");
    }
}

#[test]
fn threads_may_race_to_the_first_call() {
    let Some(sandbox) = built(&["x86-64"], &[]) else { return };
    for _ in 0..10 {
        assert_eq!(sandbox.shell("LD_LIBRARY_PATH=x86-64 ./caller threads").succeeds(), "runs");
    }
}

#[test]
fn each_level_has_a_local_symbol_and_the_library_needs_no_other() {
    let Some(sandbox) = built(&["x86-64"], &["nm"]) else { return };
    let names = |options: &str| sandbox.shell(&format!("nm {options} x86-64/libk.so | cut -c18-")).succeeds();
    assert_eq!(names("-D"), "T mix\nT total\n");
    let all = names("");
    assert!(TARGETS.iter().all(|level| all.contains(&format!("t total.{level}\n"))), "{all}");
    let header = sandbox.text("x86-64/k.h");
    assert!(header.contains("for the target x86-64") && header.matches("int total(").count() == 1);
}

#[test]
fn text_shows_every_level() {
    let sandbox = Sandbox::with("kernel total(n: size, x: [f32; n]) -> f32 { sum(x) }");
    let emit = |form: &str| sandbox.nc(&format!("compile k.nc --target x86-64 --emit {form}")).succeeds();
    let (assembly, machine) = (emit("asm"), emit("machine"));
    for level in TARGETS {
        assert!(assembly.contains(&format!("total.{level}:\n")), "{assembly}");
        assert!(machine.contains(&format!("target {level} ")), "{machine}");
    }
    for text in [emit("vector"), machine] {
        assert!(text.contains("@total(") && text.contains("@total_avx512("), "{text}");
        assert_eq!(nc::Program::from_ir("k.ir".as_ref(), &text).unwrap().text(), text);
    }
    if cfg!(target_arch = "x86_64") {
        assert_eq!(sandbox.nc("run k.nc --target x86-64 x=1,2,3").succeeds(), "result = 6.0\n");
    }
}
