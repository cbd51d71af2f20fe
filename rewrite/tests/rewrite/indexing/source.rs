//! What the passes achieve on kernels as users write them.

use fastrand::Rng;
use nc_analysis::Nesting;
use nc_dialects::{Argument, Arith, Control, Function, Kind, Memory, Sources, compare};
use nc_rewrite::{bounds, dce, diagnose_bounds, normalise};

use super::optimise;

fn compile(source: &str) -> Function {
    let mut sources = Sources::default();
    let file = sources.add("test.nc", source);
    let module = nc_frontend::compile(&mut sources, file, &Default::default());
    module.unwrap_or_else(|errors| panic!("{source}: {errors:?}")).kernels.remove(0)
}

/// A kernel with this body and plenty of parameters.
fn kernel(body: &str) -> Function {
    compile(&format!(
        "kernel f(n: size, m: size, k: i64, x: mut [i32; n], y: [i32; m], long: [i32; n + 3], \
         double: [i32; 2 * n], flat: [i32; m * n], grid: [i32; m, n], small: [i32; 256]) {{ {body} }}"
    ))
}

/// How many loops enclose each op of this kind.
fn depths(function: &Function, is_wanted: impl Fn(&Kind) -> bool) -> Vec<usize> {
    let nesting = Nesting::new(function);
    let ops = function.ops_within(function.body).into_iter().filter(|&op| is_wanted(&function[op].kind));
    ops.map(|op| nesting.enclosing(op).filter(|&outer| function[outer].kind.is_loop()).count()).collect()
}

fn count(function: &Function, kind: impl Into<Kind>) -> usize {
    let kind = kind.into();
    depths(function, |other| *other == kind).len()
}

fn checks_in_loops(function: &Function) -> usize {
    depths(function, |kind| matches!(kind, Kind::Control(Control::Check(_))))
        .iter()
        .filter(|&&depth| depth > 0)
        .count()
}

fn loops(function: &Function) -> usize {
    depths(function, Kind::is_loop).len()
}

/// The result of `pass` on a body, once it has been compared with the original on small arguments.
fn after(pass: impl Fn(&Function) -> Function, body: &str) -> Function {
    let (before, mut random) = (kernel(body), Rng::with_seed(1));
    let after = pass(&before);
    for _ in 0..40 {
        let sizes = [random.i64(0..7), random.i64(0..9)];
        let lane = |parameter: &nc_dialects::Parameter| parameter.lane_type().wrap(random.i128(-1..4));
        let arguments = before.signature.arguments(&sizes, lane).unwrap();
        compare(&before, &after, &arguments).unwrap_or_else(|error| panic!("{body}: {error}\n{after}"));
    }
    after
}

fn assert_each(bodies: &[&str], test: impl Fn(&str) -> bool) {
    let failures: Vec<&str> = bodies.iter().copied().filter(|body| !test(body)).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn these_checks_are_proved() {
    let bodies = [
        "for i in 0..n { x[i] = long[i + 3] + long[n - i] + double[2 * i + 1] + x[0] + x[n - 1]; }",
        "for i in rev(1..=n) { x[i - 1] = sum(long[i..i + 3]); }",
        "for i in 0..m, j in 0..n { x[j] += flat[i * n + j] + flat[j * m + i]; }",
        "for p in 0..m * n { x[p % n] += grid[p / n, p % n]; }",
        "for i in 0..n, j in 0..i { x[i] += x[j] * x[i - j - 1]; }",
        "for i in 0..n / 2 { x[2 * i] = x[2 * i + 1] + x[i + n / 2]; }",
        "for i in 0..(n - 1) / 2 { x[2 * i + 2] = 0; }",
        "if n % 4 == 0 { for i in 0..n step 4 { x[i] = x[i + 2] + x[i + 3]; } }",
        "for i in 0..2 * n step 2 { x[i / 2] = double[i + 1]; }",
        "for i in 0..n step 8, j in i..min(i + 8, n) { x[j] = 1; }",
        "for i in 0..n { x[i] = x[max(i - 1, 0)] + x[min(i + 1, n - 1)] + x[clamp(k, 0, n - 1)]; }",
        "for i in 0..n { x[i] = x[(i + 1) % n] + x[if i + 1 < n { i + 1 } else { 0 }]; }",
        "for i in 0..n { if i + k < m && i + k >= 0 { x[i] = y[i + k]; } }",
        "for i in 0..n { if i < 1 || i >= n - 1 { continue; } x[i] = x[i - 1] + x[i + 1]; }",
        "for i in 0..n { x[i] = small[x[i] as u8] + small[x[i] & 255] + small[(x[i] as u32) >> 24]; }",
        "for i in 0..n, j in 0..n { x[i] += x[abs(i - j)]; }",
        "for i in 0..=n { if i == n { break; } x[i] = 1; }",
        "for i in 0..n { if i == 0 { continue; } if x[i] == 2 { continue; } x[i] = x[i - 1]; }",
        "if k < 0 || k >= m { return; } for i in 0..n { x[i] = y[k]; }",
        "let mut p = 0; for i in 0..n { x[i] = double[p] + double[p + 1]; p += 2; }",
        "let mut p = 0; for i in 0..m, j in 0..n { x[j] += flat[p]; p += 1; }",
        "let mut i = 0; while i + 2 <= n { x[i] = x[i + 1]; i += 2; }",
        "let mut i = n; while i > 0 { i -= 1; x[i] = 1; }",
    ];
    assert_each(&bodies, |body| checks_in_loops(&after(|f| bounds(&normalise(&bounds(f))), body)) == 0);
}

#[test]
fn these_checks_leave_the_whole_nest() {
    let bodies = [
        "for i in 0..n { x[i] = y[i] + y[i + k] + y[k]; }",
        "for i in 0..n { x[i] = y[i * k]; }",
        "for i in 0..n step 2 { x[i] = y[i + 1]; }",
        "for i in 0..n, j in 0..m { x[i] += flat[i * k + j]; }",
        "for i in 0..n, j in 0..i { x[i] += y[j]; }",
        "for i in 0..n { if k > 0 { x[i] = y[i]; } }",
        "for i in 0..n { if i > 0 { x[i] = y[i - 1]; } }",
        "for i in 0..n { x[i] = sum(y[i..i + 2]); }",
        "for i in 0..n { x[i] /= k as i32; }",
    ];
    assert_each(&bodies, |body| {
        let function = after(optimise, body);
        checks_in_loops(&function) == 0 && loops(&function) == loops(&dce(&kernel(body)))
    });
}

#[test]
fn a_loop_is_copied_where_hoisting_could_change_the_status() {
    let bodies = [
        "for i in 0..n { x[i] = y[i] / x[i]; }",
        "for i in 0..n { if x[i] > 0 { x[i] = y[i]; } }",
        "for i in 0..n { if y[i] == 0 { break; } x[i] = 1; }",
    ];
    assert_each(&bodies, |body| {
        let function = after(optimise, body);
        let checks = depths(&function, |kind| *kind == Control::Check(nc_dialects::Status::BOUNDS).into());
        loops(&function) == 2 && checks == [1]
    });
}

#[test]
fn facts_simplify_arithmetic() {
    let function = after(optimise, "for i in 0..n { x[min(i, n)] = (i / 4 + i % 8 + k / 2) as i32; }");
    assert_eq!([Arith::Div, Arith::Rem].map(|op| count(&function, op)), [1, 0]);
    assert_eq!(depths(&function, |kind| *kind == Arith::Min.into()).iter().sum::<usize>(), 0);
}

#[test]
fn a_while_whose_counter_may_wrap_stays() {
    let before = compile(
        "kernel f(limit: i8) -> i32 { let mut i: i8 = 0; let mut runs: i32 = 0; \
         while i < limit { i += 3; runs += 1; } runs }",
    );
    let after = normalise(&before);
    assert_eq!(count(&after, Control::While), 1);
    compare(&before, &after, &[Argument::scalar(127i8), Argument::array(&[0i32])]).unwrap();
}

#[test]
fn dce_removes_whole_loops_and_unread_scratch() {
    let body = "let mut t: [i32; n] = 0; let mut s: i32 = 0; for i in 0..n { t[i] = x[i]; s += x[i]; } \
                for i in 0..n { if x[i] > 0 { s += 1; } x[i] = 0; }";
    let function = after(|f| dce(&bounds(f)), body);
    assert_eq!(
        (loops(&function), count(&function, Memory::Alloc), count(&function, Memory::Load)),
        (1, 0, 0)
    );
}

#[test]
fn what_is_wrong_for_all_sizes_is_an_error() {
    let captions = |body: &str| -> Vec<String> {
        diagnose_bounds(&kernel(body)).into_iter().map(|mut error| error.labels.remove(0).1).collect()
    };
    assert_eq!(
        captions("x[n + 1] = long[n + 4];"),
        ["the index is `n + 4` but the length is `n + 3`", "the index is `n + 1` but the length is `n`"]
    );
    assert_eq!(captions("x[..] = flat[..2 * n + 1];"), ["one length is `n` and the other is `2 * n + 1`"]);
    assert_eq!(captions("x[0] = sum(x[..n + 1]);"), ["this needs `0 <= n + 1 <= n`"]);
    let wrong = [
        "x[-1 - n] = 0;",
        "for i in 0..n { x[i + n] = 0; }",
        "x[0] = sum(x[n..n - 1 - m]);",
        "if k >= n { x[k] = 0; }",
    ];
    assert_each(&wrong, |body| captions(body).len() == 1);
}

#[test]
fn what_fails_only_sometimes_is_left_to_run_time() {
    let bodies = [
        "for i in 0..n { x[i + 1] = 0; }",
        "for i in 0..n { x[(i - 1) % 4] = 0; }",
        "x[0] = y[n];",
        "if n < 0 { x[n + 1] = 0; }",
        "for i in 0..n { if i >= n { x[i] = 0; } }",
        "for i in n..n { x[n + 1] = 0; }",
    ];
    assert_each(&bodies, |body| diagnose_bounds(&kernel(body)).is_empty());
}
