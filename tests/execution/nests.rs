//! Right results would not show a nest that has quietly lost its tile, so this checks the schedules.

use nc::{Fate, FpModel, Options, Program};
use nc_dialects::Change;

const PARAMETERS: &str = "n: size, a: [f64; n, n], b: [f64; n, n], c: mut [f64; n, n], y: mut [f64; n]";

/// What becomes of the loops of some statements in the default model.
fn fates(attribute: &str, statements: &str, target: &str) -> Vec<Fate> {
    let source = format!("{attribute} kernel probe({PARAMETERS}) {{ {statements} }}");
    let options = Options { fp_model: FpModel::CONSISTENT, ..Options::default() };
    let program = Program::from_source("probe.nc".as_ref(), &source, &options).unwrap();
    let explanation = program.explain(&nc::target(target).unwrap()).unwrap().remove(0);
    assert!(explanation.refusals.is_empty() && explanation.rewrites.is_empty(), "{statements}");
    explanation.loops.into_iter().filter(|verdict| !verdict.is_spare).map(|verdict| verdict.fate).collect()
}

fn has(fates: &[Fate], wanted: impl Fn(&Change) -> bool) -> bool {
    fates.iter().any(|fate| matches!(fate, Fate::Rescheduled(changes) if changes.iter().any(&wanted)))
}

fn is_tiled(fates: &[Fate]) -> bool {
    has(fates, |change| matches!(change, Change::Jammed(4..)))
        && fates.contains(&Fate::InLanes { is_masked: false })
}

fn is_packed(fates: &[Fate]) -> bool {
    has(fates, |change| matches!(change, Change::Blocked { panels: 1.., .. }))
}

#[test]
fn a_product_is_tiled_and_packed_however_it_is_written() {
    let orders = ["ijp", "ipj", "jip", "jpi", "pij", "pji"].map(|order| {
        let ranges: Vec<String> = order.chars().map(|index| format!("{index} in 0..n")).collect();
        format!("for {} {{ c[i, j] += a[i, p] * b[p, j]; }}", ranges.join(", "))
    });
    let others = [
        "for i in 0..n, j in 0..n { c[i, j] = sum(a[.., i] * b[j]); }",
        "for i in 0..n, j in 0..n { c[i, j] = minimum(a[i] + b[.., j]); }",
        "for i in 0..n { c[i] *= 0.5; for p in 0..n { c[i] += a[i, p] * b[p]; } }",
        "for i in 0..n, j in i..n, p in 0..n { c[i, j] += a[i, p] * a[j, p]; }",
        "for i in 0..n, p in 0..=i, j in 0..n { c[i, j] += a[i, p] * b[p, j]; }",
        "for i in 0..n { y[i] = sum(a[i]); for j in 0..n { c[i, j] = sum(a[i] * b[j]); } }",
        "for i in 0..n, p in 0..n { #[must_vectorize] for j in 0..n { c[i, j] += a[i, p] * b[p, j]; } }",
    ];
    for (statements, target) in
        orders.iter().map(String::as_str).chain(others).zip(["avx512", "neon", "avx2"].iter().cycle())
    {
        let fates = fates("", statements, target);
        assert!(is_tiled(&fates) && is_packed(&fates), "{statements} on {target}: {fates:?}");
    }
}

#[test]
fn rows_share_a_loop_only_where_their_dependences_allow() {
    let solve = |range| format!("for i in 0..n, j in 0..n, p in {range} {{ c[i, j] -= a[i, p] * c[p, j]; }}");
    assert!(is_tiled(&fates("", &solve("0..i"), "avx2")));
    assert!(!is_tiled(&fates("", &solve("0..n"), "avx2")));
}

#[test]
fn a_kernel_that_may_not_use_the_heap_is_tiled_without_panels() {
    let fates =
        fates("#[no_alloc]", "for i in 0..n, j in 0..n, p in 0..n { c[i, j] += a[i, p] * b[p, j]; }", "avx2");
    assert!(is_tiled(&fates) && !is_packed(&fates), "{fates:?}");
}

#[test]
fn a_recurrence_does_not_keep_the_rest_of_its_loop_scalar() {
    let fates = fates("", "for i in 1..n { y[i] = 0.5 * y[i - 1] + sqrt(a[0, i]) / sqrt(b[0, i]); }", "sse2");
    assert!(has(&fates, |change| matches!(change, Change::Distributed(2..))), "{fates:?}");
    assert!(fates.iter().any(|fate| matches!(fate, Fate::Vectorised(_))), "{fates:?}");
}

#[test]
fn a_store_is_parted_from_a_statement_that_reads_it_soon_after() {
    for (gap, parts) in [(1, true), (200, false)] {
        let statements = format!("for i in {gap}..n {{ y[i] = a[0, i]; c[0, i] = y[i - {gap}] * b[0, i]; }}");
        let fates = fates("", &statements, "avx2");
        assert_eq!(has(&fates, |change| matches!(change, Change::Distributed(2))), parts, "{fates:?}");
    }
}

#[test]
fn rows_that_wait_for_a_recurrence_run_a_step_apart() {
    let sweep = |row: &str| {
        let statements = format!("for i in 1..n, j in 1..n - 3 {{ c[i, j] = 1.0 / (c[i, j - 1] + {row}); }}");
        let lag = |lag| has(&fates("", &statements, "avx2"), |change| *change == Change::Skewed(lag));
        [1, 2].into_iter().find(|&steps| lag(steps))
    };
    let rows = ["c[i - 1, j]", "c[i - 1, j + 2]", "c[i - 1, j + 3]", "c[i - 1, n - 1 - j]"];
    assert_eq!(rows.map(sweep), [Some(1), Some(2), None, None]);
}

#[test]
fn rows_of_a_triangle_share_their_updates_of_a_vector() {
    let statements = "for i in 0..n { for j in 0..i { y[j] += a[i, j]; } y[i] += 1.0; }";
    assert!(has(&fates("", statements, "avx512"), |change| matches!(change, Change::Jammed(2..))));
}

#[test]
fn each_lane_may_have_scratch_or_a_search_of_its_own() {
    for row in [
        "let mut w = a[0]; for p in 0..n, j in 0..p { w[j] += b[0, i] * w[j + 1]; } y[i] = w[0];",
        "let mut at = 0; while a[0, at] < b[0, i] { at += 1 + at / 2; } y[i] = at as f64;",
    ] {
        let fates = fates("", &format!("for i in 0..n {{ {row} }}"), "avx512");
        assert!(fates.iter().any(|fate| matches!(fate, Fate::InLanes { .. })), "{row}: {fates:?}");
    }
}
