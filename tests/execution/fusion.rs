//! Right results would not show loops that have quietly come apart, so this checks which ones run together.

use nc::{Fate, Options, Program, pipeline};
use nc_dialects::{Change, Dialect};

const PARAMETERS: &str = "m: size, n: size, x: [f32; m + 2, n], y: mut [f32; m, n], a: [f32; m, 8, 8], \
    c: out [f32; m, 8, 8], u: mut [f32; n + 1], v: mut [f32; n], r: out [f32; 2]";

/// Whether some loop of these statements meets such a fate. They may not use the heap.
fn has_fate(statements: &str, is_wanted: fn(&Fate) -> bool) -> bool {
    let source = format!("#[no_alloc] kernel probe({PARAMETERS}) {{ {statements} }}");
    let read = || Program::from_source("probe.nc".as_ref(), &source, &Options::default()).unwrap();
    let target = nc::target("avx2").unwrap();
    read().run(pipeline::through(Dialect::Vector), &target).unwrap();
    read().explain(&target).unwrap().remove(0).loops.iter().any(|verdict| is_wanted(&verdict.fate))
}

#[test]
fn loops_fuse_only_if_they_meet_in_step_and_keep_their_lanes() {
    for (statements, fuses) in [
        ("let mut t = x[0]; t[..] *= v; v[..] = t * t;", true),
        ("let mut t = x[0]; t[..] *= v; r[0] = sum(t); r[1] = sum(t * t);", true),
        ("y[..] = x[1..m + 1] * 2.0; y[..] += x[2..];", true),
        ("u[..n] = x[0]; v[..] = u[1..];", false),
        ("v[..] = x[0]; for j in 0..n { u[j + 1] = u[j] * v[j] + 1.0; }", false),
        ("u[..n] = x[0]; v[..] = x[1];", false),
    ] {
        assert_eq!(has_fate(statements, |fate| matches!(fate, Fate::Fused(_))), fuses, "{statements}");
    }
}

#[test]
fn rows_are_jammed_if_they_share_reads_are_reduced_or_may_be_short() {
    for (statements, jams) in [
        ("for i in 0..m { y[i] = x[i] + x[i + 2] * v; }", true),
        ("for i in 0..m { let e = exp(x[i] - maximum(x[i])); y[i] = e / sum(e); }", true),
        ("for i in 0..m { y[i] = x[i] * v; }", true),
        ("for i in 0..m { y[i] = x[i] * 2.0; }", false),
    ] {
        let is_jammed = |fate: &Fate| matches!(fate, Fate::Rescheduled(changes) if matches!(changes[..], [Change::Jammed(_)]));
        assert_eq!(has_fate(statements, is_jammed), jams, "{statements}");
    }
}

#[test]
fn rows_that_follow_each_other_make_one_loop() {
    for (statements, collapses) in [
        ("for i in 0..m { y[i] = x[i] + x[i + 2]; }", true),
        ("for i in 0..m, j in 0..n { r[0] += x[i, j]; }", true),
        ("for i in 0..m, j in 1..n { y[i, j] = x[i, j]; }", false),
        ("for i in 0..m { y[i] = x[i] * v; }", false),
    ] {
        let is_collapsed = |fate: &Fate| *fate == Fate::Rescheduled(vec![Change::Collapsed]);
        assert_eq!(has_fate(statements, is_collapsed), collapses, "{statements}");
    }
}

#[test]
fn small_products_are_flattened_however_they_are_written() {
    for statements in [
        "for t in 0..m, i in 0..8, j in 0..8 { c[t, i, j] = sum(a[t, i] * a[t, .., j]); }",
        "for t in 0..m, i in 0..8, j in 0..8 { c[t, i, j] = sum(a[t, i] * a[t, j]); }",
        "for t in 0..m, i in 0..8, p in 0..8, j in 0..8 { c[t, i, j] += a[t, i, p] * a[t, p, j]; }",
    ] {
        assert!(has_fate(statements, |fate| matches!(fate, Fate::Flattened(_))), "{statements}");
    }
}
