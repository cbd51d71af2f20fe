//! `parallel for`, as its users, its callers and the loader see it.

use crate::sandbox::Sandbox;
use crate::toolchain::Toolchain;

const KERNELS: &str = "
#[fp_model(strict)]
kernel divide(n: size, by: f32, x: [f32; n], y: out [f32; n]) { parallel for i in 0..n { y[i] = x[i] / by; } }
#[ftz]
kernel flushing(n: size, x: [f32; n], y: out [f32; n]) { parallel for i in 0..n { y[i] = x[i] * 0.5; } }";

const UNLOADER: &str = r#"
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>
static float x[1 << 19], y[1 << 19];
int main(void) {
    for (int round = 0; round < 3; round++) {
        void *library = dlopen("libk.so", RTLD_NOW);
        int (*flushing)(long, float *, float *) = dlsym(library, "flushing");
        printf("%d", flushing(1 << 19, x, y));
        dlclose(library);
        printf("%d", dlopen("libgomp.so.1", RTLD_NOW | RTLD_NOLOAD) != NULL);
    }
}
"#;

fn with_statements(statements: &str) -> Sandbox {
    Sandbox::with(&format!(
        "kernel k(m: size, n: size, at: [i32; n], x: [f32; n], y: mut [f32; n], a: mut [f32; m * n], b: mut [f32; n, n], total: mut f32) {{
{statements}
}}"
    ))
}

#[test]
fn threads_follow_the_callers_environment_and_leave_none_behind() {
    for (target, form) in [("native", "so"), ("x86-64", "obj"), ("neon", "so"), ("neon", "obj")] {
        let sandbox = Sandbox::with(KERNELS);
        sandbox.write("main.c", include_str!("threads.c"));
        sandbox.nc(&format!("compile k.nc --target {target} --emit {form}")).succeeds();
        assert!(sandbox.text("k.h").contains("-lgomp"));
        let Some(tools) = Toolchain::of(&sandbox, target) else { continue };
        let library = if form == "so" { "-lk" } else { "k.o" };
        assert_eq!(
            tools.build_and_run(&format!("-O1 -fopenmp main.c {library} -lm")),
            "tiny 0\nlarge 2 flushed 1\nleaks 0\nrounded down 1\noverflows 8 then 0\ncallers 1 1\nstatus 0\n",
            "{target} {form}"
        );
    }
}

#[test]
fn only_a_library_with_threads_needs_the_runtime_and_it_keeps_that_loaded() {
    let sandbox = Sandbox::with(KERNELS);
    sandbox.write("main.c", UNLOADER);
    sandbox.write(
        "heap.nc",
        "kernel k(n: size, at: i64) -> f32 { let mut t: [f32; n] = 1.0; t[0] = 2.0; t[at] }",
    );
    sandbox.nc("compile k.nc").succeeds();
    sandbox.nc("compile heap.nc").succeeds();
    let Some(tools) = Toolchain::of(&sandbox, "native") else { return };
    assert!(!tools.tool("readelf --dynamic libheap.so").contains("gomp"));
    assert_eq!(tools.build_and_run("main.c -ldl"), "010101");
    let frames = tools.tool("readelf --wide --symbols libk.so");
    assert!(frames.contains("divide.thread") && frames.contains("divide.chunk1"), "{frames}");
}

#[test]
fn values_do_not_depend_on_the_threads_even_under_fast() {
    let sandbox = Sandbox::with(
        "kernel k(n: size, y: out [f32; n]) {
            let x = [for j in 0..n { sin(j as f32) }];
            parallel for i in 0..n { for j in 0..i { y[i] += x[j] * x[i - j] / sqrt((i + j) as f32); } }
        }",
    );
    let run = |setting: &str| {
        sandbox.shell(&format!("{setting} $NC run k.nc n=1500 --fp-model fast --save y=y.npy")).succeeds();
        sandbox.read("y.npy")
    };
    let alone = run("OMP_NUM_THREADS=1");
    for setting in ["OMP_NUM_THREADS=2", "OMP_NUM_THREADS=7", "OMP_NUM_THREADS=3 OMP_SCHEDULE=static"] {
        assert!(run(setting) == alone, "{setting}");
    }
}

#[test]
fn failures_reach_the_caller() {
    let sandbox = Sandbox::with(
        "kernel endless(low: i64, high: i64) { parallel for i in low..high { if i % 4 == 0 { fail 3; } else { fail 4; } } }
        kernel greedy(n: size, bytes: size, y: out [u8; n]) {
            parallel for i in 0..n { let mut t: [u8; bytes * i] = 1; t[i..] += 1; y[i] = sum(t); }
        }",
    );
    sandbox.nc("run k.nc endless low=-9223372036854775808 high=9223372036854775807").fails(1, &["259"]);
    sandbox.nc("run k.nc greedy n=2 bytes=200000000000000").fails(1, &["NC_ERR_ALLOC"]);
}

#[test]
fn a_missing_runtime_is_named() {
    let sandbox = Sandbox::with(KERNELS);
    sandbox.write("libgomp.so.1", "");
    let call = "LD_LIBRARY_PATH=. $NC run k.nc divide by=2 x=1";
    sandbox.shell(call).fails(1, &["`parallel for` needs the OpenMP runtime", "libgomp.so.1"]);
    assert_eq!(sandbox.shell(&format!("{call} --interpret")).succeeds(), "y = [0.5]\n");
}

#[test]
fn iterations_that_depend_on_each_other_are_refused() {
    for (statements, phrases) in [
        (
            "parallel for i in 1..n {\nlet before = y[i - 1];\ny[i] = before; }",
            &[
                "reads an element of `y`",
                "let before = y[i - 1]",
                "y[i] = before",
                "the next iteration reads",
            ][..],
        ),
        ("parallel for i in 2..n { y[i - 2] = y[i]; }", &["one iteration reads", "2 after it writes"]),
        ("parallel for i in 0..n { y[at[i]] = x[i]; }", &["a later iteration may write"]),
        ("parallel for i in 0..n { y[0] += x[i]; }", &["must be independent", "`y`"]),
        ("parallel for i in 0..m, j in 0..=n { a[i * n + j] = 1.0; }", &["`a`"]),
        ("parallel for j in 0..=n, i in 0..m { a[i * n + j] = 1.0; }", &["`a`"]),
        ("parallel for t in 0..n * n { b[t / n, t % m] = 1.0; }", &["`b`"]),
        ("parallel for t in 0..n * n { b[t / 2 / n, t / 2 % n] = 1.0; }", &["`b`"]),
        ("for k in 0..n { parallel for i in 0..n { if i != m { b[i] -= b[k]; } } }", &["`b`"]),
        (
            "for k in 0..n { parallel for i in 0..n { if i != k { y[i] = 0.0; } else { y[i] = y[0]; } } }",
            &["`y`"],
        ),
        (
            "parallel for i in 1..n, j in 1..n { if (i + j) % 2 == 0 { b[i, j] = b[i - 1, j - 1]; } }",
            &["`b`"],
        ),
        ("let mut t: [f32; 2] = 0.0; parallel for i in 0..n { t[0] = x[i]; y[i] = t[0]; }", &["`t`"]),
        ("parallel for i in 0..m { parallel for j in 0..n { a[i] += x[j]; } }", &["`a`"]),
        ("let mut s = 0.0; parallel for i in 0..n { s += x[i]; } y[0] = s;", &["assign to `s`", "`sum`"]),
        ("parallel for i in 0..n { if x[i] > 0.0 { total = x[i]; } }", &["assign to `total`"]),
        ("parallel for i in 0..n { if x[i] > 0.0 { break; } }", &["`break` cannot leave a `parallel for`"]),
        (
            "parallel for i in 0..n { while x[i] > 0.0 { return; } }",
            &["`return` cannot leave a `parallel for`"],
        ),
    ] {
        with_statements(statements).nc("check k.nc").fails(1, phrases);
    }
    Sandbox::with(&KERNELS.replace("ftz", "no_alloc")).nc("check k.nc").fails(1, &["`#[no_alloc]`", "heap"]);
}

#[test]
fn independent_iterations_are_accepted() {
    for statements in [
        "parallel for i in 0..m { a[i * n..(i + 1) * n] = x; }",
        "parallel for j in 0..n, i in 0..m { a[i * n + j] += x[j]; }",
        "parallel for i in 0..n / 2 { (y[i], y[n - 1 - i]) = (y[n - 1 - i], y[i]); }",
        "parallel for i in 1..n step 2 { y[i] = y[i - 1]; }",
        "parallel for i in 0..n step 64 { for j in i..min(i + 64, n) { y[j] += 1.0; } }",
        "parallel for i in 0..n step m { for j in i..min(i + m, n) { y[j] += 1.0; } }",
        "parallel for b in 0..(n + 63) / 64 { y[64 * b..min(64 * b + 64, n)] *= 2.0; }",
        "parallel for t in 0..8 { y[t * n / 8..(t + 1) * n / 8] *= 2.0; }",
        "parallel for i in 0..m { let mut k = i * n; for j in 0..n { a[k] = x[j]; k += 1; } }",
        "parallel for t in 0..n * n { b[t / n, t % n] += 1.0; }",
        "parallel for t in 0..n * n { let i = t / n; b[i, t - i * n] += 1.0; }",
        "for k in 0..n { parallel for i in 0..n { if i != k { b[i] -= b[i, k] * b[k]; } } }",
        "parallel for i in 1..n, j in 1..n { if (i + j) % 2 == 0 { b[i, j] = b[i - 1, j] + b[i, j - 1]; } }",
        "parallel for i in 1..n, j in 1 + i % 2..n step 2 { b[i, j] = b[i - 1, j] + b[i, j - 1]; }",
        "let mut s = total; parallel for i in 0..n { let mut s = x[at[i]]; s *= s; y[i] = s; } total = s;",
        "parallel for i in 0..n, j in 0..n { if x[j] > x[i] { break; } y[i] += x[j]; }",
    ] {
        let finished = with_statements(statements).nc("compile k.nc");
        assert_eq!(finished.stderr, "", "{statements}");
    }
}

#[test]
fn explanations_tell_how_the_loop_is_shared_and_how_a_chunk_runs() {
    let explain = |statements| with_statements(statements).nc("explain k.nc --target avx2").succeeds();
    let report = explain("#[must_vectorize]\nparallel for i in 0..n { y[i] += x[i]; }");
    assert!(report.contains("shared among threads in chunks of a multiple of 32 iterations"), "{report}");
    assert!(report.contains("loop:  vectorised in 8 lanes"), "{report}");
    let report = explain("parallel for i in 0..1000 { y[i] += x[i]; }");
    assert!(report.contains("too little work"), "{report}");
}

#[test]
fn each_text_form_parses_back() {
    let sandbox = Sandbox::with(KERNELS);
    for target in ["avx2", "neon"] {
        for form in ["numeric", "vector", "machine"] {
            let text = sandbox.nc(&format!("compile k.nc --target {target} --emit {form}")).succeeds();
            assert!(text.contains(if form == "machine" { "worker machine" } else { "parallel<owns_rows>" }));
            assert_eq!(sandbox.nc_with_input(&format!("opt --target {target}"), &text).succeeds(), text);
        }
        let listing = sandbox.nc(&format!("compile k.nc --target {target} --emit asm")).succeeds();
        assert!(listing.contains("\ndivide.chunk1:") && listing.contains("GOMP_parallel"), "{listing}");
    }
}
