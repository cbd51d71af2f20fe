//! Branches, loops and early exits.

use crate::{evaluates, run};

/// The digits of the values that a range takes, each plus 1.
fn digits(range: &str) -> String {
    format!(
        "kernel k(a: i64, b: i64, s: i64) -> i64 {{ let mut d = 0; for i in {range} {{ d = 10 * d + (i - a) + 1; }} d }}"
    )
}

#[test]
fn ranges() {
    run(
        &digits("a..b step s"),
        &["a=-2 b=5 s=3 -> result=147", "a=3 b=1 s=1 -> result=0", "s=0 -> NC_ERR_ARGUMENT"],
    );
    run(&digits("rev(a..b step s)"), &["a=-2 b=6 s=3 -> result=741", "a=3 b=3 s=2 -> result=0"]);
    run(&digits("rev(a..=b)"), &["a=1 b=3 -> result=321", "a=1 b=0 -> result=0"]);
    run(&digits("1..=b step 2"), &["a=1 b=5 -> result=135"]);
}

#[test]
fn ranges_reach_the_ends_of_i64() {
    let (top, bottom) =
        ("a=9223372036854775805 b=9223372036854775807", "a=-9223372036854775808 b=-9223372036854775806");
    for ends in [top, bottom] {
        run(&digits("a..=b"), &[&format!("{ends} -> result=123")]);
        run(&digits("rev(a..=b step 2)"), &[&format!("{ends} -> result=31")]);
        run(&digits("a..b step 5"), &[&format!("{ends} -> result=1")]);
    }
}

#[test]
fn bounds_are_evaluated_once() {
    evaluates("i64", "let mut n = 3u8; let mut c = 0; for i in 0..n { n += 1; c += 1; } c", "3");
}

#[test]
fn break_and_continue_act_on_the_innermost_range() {
    let body = "let mut d = 0; for i in 1..4, j in 1..9 { if j == i { continue; } if j > 2 { break; } d = 10 * d + j; } d";
    evaluates("i64", body, "2112");
}

#[test]
fn while_loops() {
    let collatz = "kernel k(start: i64) -> i64 {
        let (mut n, mut steps) = (start, 0);
        while n != 1 {
            if steps == 10 { break; }
            steps += 1;
            if n % 2 == 0 { n /= 2; continue; }
            n = 3 * n + 1;
        }
        steps
    }";
    run(collatz, &["start=6 -> result=8", "start=27 -> result=10", "start=1 -> result=0"]);
    evaluates("i64", "let mut i = 0; while { i += 1; i < 5 } {} i", "5");
    evaluates("i64", "let mut i = 0; loop { i += 2; if i > 4 { return i; } }", "6");
    evaluates("i64", "let mut i = 0; while true { i += 2; if i > 4 { break; } } -i", "-6");
}

#[test]
fn return_leaves_nested_loops() {
    let source = "fn find(m: size, x: [i32; m, 2], wanted: i32, seen: mut i64) -> (i64, i64) {
            for i in 0..m { let mut j = 0; while j < 2 { if x[i, j] == wanted { return (i, j); } seen += 1; j += 1; } }
            (-1, -1)
        }
        kernel k(m: size, x: [i32; m, 2], wanted: i32, seen: mut i64) -> i64 {
            for round in 0..2 { let (i, j) = find(m, x, wanted + round as i32, seen); if i >= 0 { return 10 * i + j; } }
            99
        }";
    run(
        source,
        &[
            "m=2 x=5,6,7,8 wanted=7 -> result=10 seen=2",
            "m=2 x=5,6,7,8 wanted=4 -> result=0 seen=4",
            "m=1 -> result=0",
            "m=0 -> result=99",
        ],
    );
}

#[test]
fn an_exit_inside_an_expression_skips_its_rest() {
    let source = "kernel k(n: size, x: [i64; n], y: out [i64; 1]) { y[0] = (if n == 0 { return; } else { 1 }) + x[0]; }";
    run(source, &["n=0 -> y=0", "n=1 x=4 -> y=5"]);
}

#[test]
fn fail_gives_a_status() {
    let source = "fn positive(x: f32) -> f32 { if x > 0 { x } else { fail 3; } } kernel k(x: f32) -> f32 { positive(x) }";
    run(source, &["x=2 -> result=2", "x=0 -> 259"]);
}

#[test]
fn an_endless_loop_may_end_only_by_failing() {
    let source = "fn f(x: i64) -> i64 { if x < 0 { let mut i = x; loop { i += 1; if i == 0 { fail 1; } } } x / (x + 1) + x }
        kernel k(x: i64) -> i64 { f(x) }";
    run(source, &["x=2 -> result=2", "x=-3 -> 257"]);
}

#[test]
fn a_constant_condition_skips_code_unchecked() {
    let source = "const ON = false;
        fn first<N>(v: [f32; N]) -> f32 { if N == 0 { return 0; } if ON && missing() { nonsense } else { v[0] } }
        kernel k(x: [f32; 2]) -> f32 { first(x) + first(x[..0]) }";
    run(source, &["x=3,4 -> result=3"]);
}

#[test]
fn branches_give_arrays() {
    let source = |value: &str| {
        format!(
            "kernel k(c: bool, n: size, x: [i32; n], y: out [i32; 1]) -> i32 {{ let v = {value}; sum(v) + 100 * len(v) as i32 }}"
        )
    };
    let calls = |yes: i32, no: i32| {
        [format!("c=true n=3 x=1,2,4 -> result={yes}"), format!("c=false n=3 x=1,2,4 -> result={no}")]
    };
    for (value, yes, no) in [
        ("if c { x * 2 } else { x }", 314, 307),
        ("if c { x[..2] } else { [x[2], 5] }", 203, 209),
        ("if c { x[1..] } else { let mut t = x; t[0] = 9; y[0] = 1; t }", 206, 315),
        ("if c { x + x[0] } else { return -1; }", 310, -1),
    ] {
        run(&source(value), &calls(yes, no).each_ref().map(String::as_str));
    }
}

#[test]
fn scopes_and_shadowing() {
    evaluates("i64", "let a = 1; let b = { let a = a + 10; a * 2 }; let a = a + b; a", "23");
    evaluates(
        "i64",
        "let mut t = (1, (2, 3)); t.1.0 = 7; let (mut a, mut b) = t.1; (a, b) = (b, a); (_, t.0) = (0, 5); 100 * a + 10 * b + t.0",
        "375",
    );
}
