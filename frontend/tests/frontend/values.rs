//! Arrays are values, however lazily they are computed.

use crate::run;

/// Runs `body` on `a`, which is 1, 2, 3, 4, once with a fixed length and once with a run-time one.
#[track_caller]
fn changes(body: &str, expected: &str) {
    let helpers = "fn bump(n: size, v: mut [i32; n]) -> i32 { v += 10; 0 }
        fn copy(n: size, from: [i32; n], to: out [i32; n]) { for i in 0..n { to[n - 1 - i] = from[i]; } }";
    run(
        &format!("{helpers} const n = 4; kernel k(a: mut [i32; n]) {{ {body} }}"),
        &[&format!("a=1,2,3,4 -> {expected}")],
    );
    run(
        &format!("{helpers} kernel k(n: size, a: mut [i32; n]) {{ {body} }}"),
        &[&format!("n=4 a=1,2,3,4 -> {expected}")],
    );
}

#[test]
fn an_assignment_reads_its_right_side_first() {
    changes("a[1..] = a[..n - 1];", "a=1,1,2,3");
    changes("a[..n - 1] = a[1..];", "a=2,3,4,4");
    changes("a[1..n - 1] = a[..n - 2] + a[2..];", "a=1,4,6,4");
    changes("a += reverse(a);", "a=5,5,5,5");
    changes("a /= a[1];", "a=0,1,1,2");
    changes("a = concat(a[2..], a[..2]);", "a=3,4,1,2");
    changes("a = interleave(a[..n / 2], a[n / 2..]);", "a=1,3,2,4");
    changes("a = [for i in 0..n { sum(a[..=i]) }];", "a=1,3,6,10");
    changes("(a[..2], a[2..]) = (a[2..], a[..2]);", "a=3,4,1,2");
}

#[test]
fn let_copies() {
    changes("let b = a; a[0] = 9; a[1] = b[0];", "a=9,1,3,4");
    changes("let b = a * 2; for i in 0..n { a[n - 1 - i] = b[i]; }", "a=8,6,4,2");
    changes("let b = a[..]; for i in 0..n { let c = b; if i > 0 { a[i] = c[i - 1]; } }", "a=1,1,2,3");
    changes("let b = [for i in 0..n { a[i] }]; a = 0; a -= b;", "a=-1,-2,-3,-4");
    changes("let mut b = a; b[0] = 7; a[1] = b[0] + a[0];", "a=1,8,3,4");
    changes("let mut s = 1; let b = a * s; s = 5; a = b + s;", "a=6,7,8,9");
    changes("let b = a; let mut i = 0; while b[0] + i < 3 { a[0] = 5; i += 1; } a[1] = i;", "a=5,2,3,4");
}

#[test]
fn operands_and_arguments_are_values() {
    changes("a = a + bump(n, a);", "a=1,2,3,4");
    changes("a += bump(n, a);", "a=11,12,13,14");
    changes("copy(n, a, a);", "a=4,3,2,1");
}

#[test]
fn a_transpose_in_place() {
    run("kernel k(n: size, a: mut [i32; n, n]) { a = transpose(a); }", &["n=2 a=1,2,3,4 -> a=1,3,2,4"]);
    run(
        "kernel k(n: size, a: mut [i32; n, n]) { a[1] = a[.., 0]; a[.., 1] += a[0]; }",
        &["n=2 a=1,2,3,4 -> a=1,3,1,5"],
    );
}

#[test]
fn what_is_not_used_still_fails() {
    changes("let q = 1 / (a - 4); a[0] = q[0];", "NC_ERR_DIV_ZERO");
    run(
        "kernel k(n: size, a: [i32; n]) { [for i in 0..n { a[i + 1] }]; }",
        &["n=1 -> NC_ERR_BOUNDS", "n=0 -> NC_OK"],
    );
    run("kernel k(n: size, a: [i32; n], d: i32) { a / d; }", &["n=1 -> NC_ERR_DIV_ZERO", "n=0 -> NC_OK"]);
}

/// Random statements on slices of two arrays, against the same statements on vectors.
#[test]
fn random_overlapping_statements() {
    const LENGTH: usize = 7;
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut variables: Vec<Vec<i64>> = vec![(1..=7).collect(), (11..=17).collect()];
        let mut body = String::new();
        for _ in 0..5 {
            let count = random.usize(1..=3);
            let slice = |random: &mut fastrand::Rng, among: usize| {
                let (variable, step) = (random.usize(..among), random.usize(1..=2));
                let start = random.usize(..LENGTH - (count - 1) * step);
                let text = format!(
                    "v{variable}[zero + {start}..zero + {} step {step}]",
                    start + (count - 1) * step + 1
                );
                (text, variable, (0..count).map(|k| start + k * step).collect::<Vec<usize>>())
            };
            if random.u8(..3) == 0 {
                let source = random.usize(..variables.len());
                body += &format!("let v{} = reverse(v{source}) + v0;", variables.len());
                variables
                    .push(variables[source].iter().rev().zip(&variables[0]).map(|(a, b)| a + b).collect());
                continue;
            }
            let (target, first, second) =
                (slice(&mut random, 2), slice(&mut random, variables.len()), slice(&mut random, 2));
            let rounds = random.usize(1..=2);
            body += &format!("for round in 0..{rounds} {{ {} = {} * 2 - {}; }}", target.0, first.0, second.0);
            for _ in 0..rounds {
                let old = variables.clone();
                (0..count).for_each(|k| {
                    variables[target.1][target.2[k]] =
                        old[first.1][first.2[k]] * 2 - old[second.1][second.2[k]]
                });
            }
        }
        let list = |values: &[i64]| values.iter().map(i64::to_string).collect::<Vec<_>>().join(",");
        let call = format!(
            "v0=1,2,3,4,5,6,7 v1=11,12,13,14,15,16,17 -> v0={} v1={}",
            list(&variables[0]),
            list(&variables[1])
        );
        run(&format!("kernel k(zero: i64, v0: mut [i64; 7], v1: mut [i64; 7]) {{ {body} }}"), &[&call]);
    }
}
