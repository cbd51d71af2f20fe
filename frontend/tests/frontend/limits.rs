//! Programs of great size, and programs that are damaged.

use crate::{compile, run};

#[track_caller]
fn exceeds(source: &str, limit: &str) {
    let errors = compile(source).unwrap_err();
    assert!(
        errors.len() == 1 && errors[0].message.starts_with(&format!("over the limit on {limit}:")),
        "{errors:?}"
    );
}

fn returning(value: &str) -> String {
    format!("kernel k(x: i64) -> i64 {{ {value} }}")
}

#[test]
fn long_programs_compile() {
    run(&returning(&format!("x{}", " + x".repeat(9999))), &["x=2 -> result=20000"]);
    run(
        &returning(&format!("let mut s = 0; {} s", "let t = s + x; s = t;".repeat(5000))),
        &["x=2 -> result=10000"],
    );
    run(&returning(&format!("{}x{}", "(-".repeat(200), ")".repeat(200))), &["x=2 -> result=2"]);
}

#[test]
fn limits_are_named() {
    exceeds(&" ".repeat(5 << 20), "source size");
    exceeds(&returning(&format!("{}x{}", "(".repeat(300), ")".repeat(300))), "nesting");
    exceeds(&returning(&format!("{}x", "return ".repeat(300))), "nesting");
    exceeds(&returning(&format!("{}x", "-".repeat(30_000))), "expression length");
    exceeds(&returning(&format!("{} x", "if x == 1 { return 1; }".repeat(3000))), "control flow");
    exceeds(&returning(&format!("let t = x; {} x", "let t = (t, t);".repeat(40))), "tuple size");
    exceeds(&returning(&format!("let t = x; {} x", "let t = [t];".repeat(40))), "rank");
    let arrays: String = (0..150).map(|number| format!("a{number}: mut [f32; 1],")).collect();
    exceeds(&format!("kernel k({arrays}) {{}}"), "overlap checks");
    exceeds("fn f(x: i64) -> i64 { f(x) } kernel k(x: i64) -> i64 { f(x) }", "inlining depth");
    exceeds("const A = [for i in 0..1 << 30 { i }];", "constant size");
    exceeds(
        "fn f() -> i64 { let mut i = 1; while i != 0 { i |= 2; } i } const A = f();",
        "constant evaluation",
    );
    exceeds(
        "fn f<N>() { if N > 0 { f::<N - 1>(); f::<N - 1>(); } } kernel k() { f::<60>(); }",
        "unrolled size",
    );
    exceeds(
        &format!("fn f(x: i64) -> i64 {{ {}f(x) }} {}", "-".repeat(100), returning("f(x)")),
        "nesting after inlining",
    );
}

#[test]
fn unfinished_nesting_does_not_backtrack() {
    for opening in [
        "(",
        "[",
        "{",
        "if x {",
        "f(",
        "x[",
        "f::<(",
        "[for i in rev(",
        "{ for i in 0..",
        "#[a] {",
        "x[1..",
        "if x {} else {",
    ] {
        assert!(compile(&format!("kernel k() {{ {}", opening.repeat(100))).is_err());
    }
}

/// Whatever a damaged program compiles to must pass the verifier and be defined when it runs.
#[test]
fn damaged_programs_do_not_panic() {
    let source = "const W = [ 1 , 2 , 3 ] ; type T = f32 ;
        fn g < N > ( v : [ T ; N ] , s : mut T ) -> [ T ; N ] { if N == 1 { return v ; } s += 1 ; concat ( g ( v [ 1 .. ] , s ) , v [ .. 1 ] ) }
        kernel k ( n : size , x : [ T ; n ] , z : c32 , y : out [ T ; n ] ) -> ( c32 , i64 ) where n > 2 {
            let mut s = 0 ; let mut i = 0 ; let v = [ for j in 0 .. n { x [ j ] / 2 } ] ;
            while i < n { i += 1 ; if v [ i - 1 ] > s { continue ; } y [ .. 3 ] = g ( x [ .. 3 ] * W , s ) ; }
            for j in rev ( 0 ..= 2 step 2 ) { y = if j == i { break ; } else { reverse ( y ) + v } ; }
            ( z * sum ( y ) + prod ( v * z ) , argmin ( v ) / W [ 1 ] as i64 )
        }";
    let tokens: Vec<&str> = source.split_whitespace().collect();
    let is_word = |token: &str| token.starts_with(char::is_alphanumeric);
    let mut random = fastrand::Rng::with_seed(3);
    let mut compiled = 0;
    for _ in 0..1500 {
        let (mut damaged, position) = (tokens.clone(), random.usize(..tokens.len()));
        let alike = tokens.iter().copied().filter(|token| is_word(token) == is_word(tokens[position]));
        damaged[position] = random.choice(alike.chain([""]).collect::<Vec<_>>()).unwrap();
        let Ok(module) = compile(&damaged.join(" ")) else { continue };
        compiled += 1;
        for kernel in module.kernels.iter().filter(|kernel| kernel.signature.parameters[0].name == "n") {
            let outcome = nc_dialects::interpret_with_fuel(kernel, &crate::arguments(kernel, "n=4"), 100_000);
            assert!(
                !matches!(outcome, Err(nc_dialects::Fault::Undefined { .. })),
                "{outcome:?} in {}",
                damaged.join(" ")
            );
        }
    }
    assert!(compiled > 50);
}
