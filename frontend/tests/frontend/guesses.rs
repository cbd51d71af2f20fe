//! A guess at a literal's type must not decide what a program means.

use crate::run;

#[test]
fn a_use_in_a_skipped_arm_still_makes_a_quotient_a_float() {
    for body in [
        "let a = 1 / 2; if a > 0 { x * a } else { -1 }",
        "let mut a = 1 / 2; if a == 0 { -1 } else { x * a }",
        "let a = 1 / 2; let is_big = a > 0; if is_big { x * a } else { -1 }",
        "let a = 1 / 2; if a > 0 && x > 0 { x * a } else { -1 }",
        "let a = 1 / 2; let mut y = x; while a > 0 && y >= 1 { y *= a; } y",
    ] {
        run(&format!("kernel k(x: f32) -> f32 {{ {body} }}"), &["x=1 -> result=0.5"]);
    }
}

#[test]
fn recursion_on_an_integer_quotient_still_ends() {
    run(
        "fn count<N>(x: i32) -> i32 { let h = N / 2; if h > 0 { count::<N - 2>(x) + 1 } else { x } }
         kernel k(x: i32) -> i32 { count::<101>(x) }",
        &["x=1 -> result=51"],
    );
}

#[test]
fn a_variable_may_divide_with_a_remainder() {
    run("kernel k() -> f32 { let mut c = 5; c += 2; (c / 2) as f32 }", &[" -> result=3"]);
}

#[test]
fn a_range_is_checked_before_the_condition_that_relies_on_it() {
    run("kernel k(a: i64 in 1..5, b: i64) -> i64 where b / a > 0 { a }", &["a=0 b=1 -> NC_ERR_RANGE"]);
}
