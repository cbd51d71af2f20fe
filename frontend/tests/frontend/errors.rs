//! What errors say, where they point, and the fixes that they offer.

use crate::{compile, refuses};

/// Demands that the one error's fix turns `source` into `fixed`, which compiles.
#[track_caller]
fn fixes(source: &str, fixed: &str) {
    let errors = compile(source).unwrap_err();
    let ([error], mut text) = (&errors[..], source.to_string()) else { panic!("{errors:#?}") };
    let (span, replacement) = error.fix.as_ref().expect("there is a fix");
    text.replace_range(span.start as usize..span.end as usize, replacement);
    assert_eq!(text, fixed);
    compile(fixed).unwrap();
}

#[track_caller]
fn fixes_body(body: &str, fixed: &str) {
    let source = |body| format!("kernel k(n: size, x: [f32; n], alpha: f64) -> f32 {{ {body} }}");
    fixes(&source(body), &source(fixed));
}

fn messages(source: &str) -> Vec<String> {
    compile(source).unwrap_err().into_iter().map(|error| error.message).collect()
}

#[test]
fn a_missing_as() {
    fixes_body("x[0] / n", "x[0] / n as f32");
    fixes_body("(n + 1) * x[0]", "(n + 1) as f32 * x[0]");
    fixes_body("alpha * 2", "(alpha * 2) as f32");
    fixes_body("x[alpha]", "x[alpha as i64]");
    fixes_body("let mut s = x[0]; s += alpha; s", "let mut s = x[0]; s += alpha as f32; s");
}

#[test]
fn a_missing_mut() {
    fixes_body("let s = 0.0; s += x[0]; s", "let mut s = 0.0; s += x[0]; s");
    fixes("kernel k(y: [f32; 2]) { y[0] = 1; }", "kernel k(y: mut [f32; 2]) { y[0] = 1; }");
    refuses("kernel k() { for i in 0..2 { i = 1; } }", "a loop variable", "i");
    refuses("const A = 1; kernel k() { A = 2; }", "a constant", "A");
}

#[test]
fn a_misspelt_name() {
    fixes_body("alhpa as f32", "alpha as f32");
    fixes_body("maximun(x)", "maximum(x)");
    fixes_body("x[0] as f23", "x[0] as f32");
    fixes("kernal k() {}", "kernel k() {}");
    fixes("#[fp_model(fsat)] kernel k() {}", "#[fp_model(fast)] kernel k() {}");
}

#[test]
fn semicolons() {
    fixes_body("let a = x[0]\n a", "let a = x[0];\n a");
    fixes_body("x[0];", "x[0]");
}

#[test]
fn syntax_errors_are_sentences() {
    let body = |body: &str| format!("kernel k(x: f32) {{ {body} }}");
    refuses(&body("let a = ;"), "expected an expression, found `;`", ";");
    refuses(&body("let a = x + * 2;"), "expected an expression, found `*`", "*");
    refuses(&body("let = 1;"), "expected a name, found `=`", "=");
    refuses(&body("min(x x);"), "expected `,` or `)`, found `x`", "x");
    refuses(&body("for i 0..2 {}"), "expected `in`, found `0`", "0");
    refuses(&body("if x = 1 {}"), "expected `{`, found `=`", "=");
    refuses(&body("0 < x < 1;"), "do not chain", "<");
    refuses(&body("[0.0; 4];"), "only a type", "[0.0; 4]");
    refuses(&body("x.abs();"), "no methods", "abs");
    refuses(&body("1.5q;"), "invalid literal", "1.5q");
    refuses(&body("/* /* */"), "never ends", "/*");
    refuses("kernel k(x f32) {}", "expected `:`, found `f32`", "f32");
    refuses("kernel k(x: ) {}", "expected a type, found `)`", ")");
    refuses("kernel k() { if true { \nkernel j() {}", "`{` is never closed", "{");
    refuses("kernel k() {} }", "expected an item, found `}`", "}");
}

#[test]
fn several_errors_in_one_run() {
    assert_eq!(messages("fn a( {}\nfn b() {}\nconst C = ;\nkernel k() { let; }").len(), 3);
    let source = "fn unused(x: f32) -> i32 { x }
        kernel k(n: size, y: out [f32; n]) {
            let a = missing;
            let b: f32 = a + other;
            for i in 0..count { y[i] = a * b; y[i] = i; }
            if b { y[0] = a.re; }
        }";
    assert_eq!(
        messages(source),
        [
            "mismatched types: expected `i32`, found `f32`",
            "cannot find the variable `missing`",
            "cannot find the variable `other`",
            "cannot find the variable `count`",
            "mismatched types: expected `f32`, found `i64`",
            "mismatched types: expected `bool`, found `f32`",
        ]
    );
}

#[test]
fn an_error_in_a_function_names_the_call() {
    let source =
        "fn third<N>(v: [f32; N]) -> f32 { v[2] } kernel k(x: [f32; 3]) -> f32 { third(x) + third(x[1..]) }";
    let (span, caption) = &refuses(source, "out of bounds", "2").labels[1];
    assert_eq!(
        (&source[span.start as usize..span.end as usize], &caption[..]),
        ("third(x[1..])", "in this call")
    );
}

#[test]
fn type_errors() {
    let body = |body: &str| format!("kernel k(x: f32, v: [f32; 2], c: bool) {{ {body}; }}");
    refuses(&body("if c { x } else { c }"), "different types: `f32` and `bool`", "c");
    refuses(&body("if c { x }"), "needs an `else`", "x");
    refuses(&body("v > 0 && c"), "must be a scalar", "v > 0");
    refuses(&body("x << 1"), "needs an integer", "x");
    refuses(&body("c + 1"), "needs a number", "c");
    refuses(&body("x as bool"), "cannot convert", "x as bool");
    refuses(&body("c as f32"), "cannot convert", "c as f32");
    refuses(&body("x.re"), "no field `re`", "re");
    refuses(&body("let (a, b) = x"), "a tuple of 2", "(a, b)");
    refuses(&body("let mut a = x; a = v"), "expected `f32`, found `[f32; 2]`", "v");
    refuses(&body("break"), "outside a loop", "break");
    refuses(
        &body("for i in 0..2 { [for j in 0..2 { if c { break; } 1 }]; }"),
        "cannot leave a comprehension",
        "break",
    );
    refuses("type A = [A; 2];", "in terms of itself", "A");
}

#[test]
fn layouts_and_attributes_go_only_where_they_make_sense() {
    for (source, message) in [
        ("kernel k(a: [f32; 2, 2] stride(1)) {}", "one stride for each axis"),
        ("kernel k(a: f32 stride(1)) {}", "only an array has strides"),
        ("kernel k(s: i32, a: [f32; 2] stride(s)) {}", "a stride must be an expression of"),
        ("kernel k(a: [f32; 2] stride(1) stride(2)) {}", "only one `stride`"),
        ("kernel k(x: [f32; 2], y: [f32; 2] may_be x) {}", "goes on a `mut` or `out` array"),
        ("kernel k(x: mut [f32; 2], y: out [f32; 2] may_be x) {}", "only reads"),
        ("kernel k(x: [f32; 2], y: out [f32; 2] may_be z) {}", "`z`"),
        ("#[no_alloc] fn f() {}", "goes on a kernel"),
        ("kernel k() { #[must_vectorize] while false {} }", "goes on a `for` loop"),
    ] {
        let messages = messages(source);
        assert!(messages.len() == 1 && messages[0].contains(message), "{source}: {messages:?}");
    }
}

#[test]
fn a_leading_block_does_not_lose_its_value() {
    fixes_body("if n > 0 { x[0] } else { 0 } - 1", "(if n > 0 { x[0] } else { 0 }) - 1");
    fixes_body("{ x[0] } - x[1]", "({ x[0] }) - x[1]");
    compile("kernel k(a: f32) -> f32 { { a }; if a > 0 {} -a }").unwrap();
}

#[test]
fn a_range_that_holds_nothing() {
    for range in ["2.0..=1.0", "NAN..=1.0", "1.0..1.0"] {
        assert_eq!(messages(&format!("kernel k(x: f32 in {range}) {{}}")), ["no value is in this range"]);
    }
}

#[test]
fn the_natural_logarithm_by_its_other_name() {
    fixes_body("ln(x[0])", "log(x[0])");
}
