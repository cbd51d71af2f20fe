//! Structs. A call lists the lanes of each struct in order, without padding.

use nc_dialects::{Argument, Element, Function, Kind, Memory, Status, interpret};

use crate::{arguments, kernel, refuses, run};

const ITEMS: &str = "
    struct P { x: f32, y: f32 in 0.0..=1e3 }
    struct Mixed { tag: u8, z: c32, on: bool, grid: [i16; 2, 2], w: f64 }
    struct State { count: i64, history: [f32; 5000] }
";

#[track_caller]
fn runs(source: &str, calls: &[&str]) {
    run(&format!("{ITEMS} {source}"), calls);
}

#[track_caller]
fn gives(ty: &str, code: &str, expected: &str) {
    runs(&format!("kernel k() -> {ty} {{ {code} }}"), &[&format!("-> result={expected}")]);
}

#[track_caller]
fn refused(source: &str, message: &str, culprit: &str) -> nc_dialects::Diagnostic {
    refuses(&format!("{ITEMS} {source}"), message, culprit)
}

fn count(function: &Function, kind: Memory) -> usize {
    let kind = Kind::Memory(kind);
    function.ops_within(function.body).into_iter().filter(|&op| function[op].kind == kind).count()
}

#[test]
fn the_layout_is_that_of_c_and_survives_the_text_form() {
    let function = kernel(&format!("{ITEMS} kernel k(n: size, m: [Mixed; n]) {{}}"));
    let Element::Struct(layout) = function.signature.parameters[1].element() else { panic!("no struct") };
    let offsets: Vec<u32> = layout.fields.iter().map(|field| field.offset).collect();
    assert_eq!((&offsets[..], layout.bytes, layout.alignment), (&[0, 4, 12, 14, 24][..], 32, 8));
    let mut sources = nc_dialects::Sources::default();
    let text = function.to_string();
    let module = nc_dialects::parse(&text, sources.add("k.ir", &text[..])).unwrap();
    assert_eq!(module.kernels[0].signature, function.signature);
}

#[test]
fn structs_are_values() {
    gives("P", "let y = 2.0; P { y, x: 1 }", "1,2");
    gives("[P; 2]", "let mut a = P { x: 1, y: 2 }; let b = a; a.x += 5; a.y = b.x; [a, b]", "6,1,1,2");
    gives("f32", "let mut t = (P { x: 1, y: 2 }, 3); for i in 0..4 { t.0.y *= 2; } t.0.y", "32");
    gives("Mixed", "Mixed { tag: 1, z: 2, on: true, grid: 3, w: 4 }", "1,2,0,true,3,3,3,3,4");
    runs(
        "kernel k(c: bool, a: P) -> (P, f32) { (if c { a } else { P { x: a.y, y: a.x } }, a.x) }",
        &["c=true a=1,2 -> result0=1,2 result1=1", "c=false a=1,2 -> result0=2,1"],
    );
}

#[test]
fn constants_keep_the_types_of_their_fields() {
    let source = "
        struct D { a: f64, n: i64 }
        const ONE = D { a: 1, n: 2 };
        fn table() -> [P; 40] { let mut t: [P; 40] = P { x: 0, y: 7 }; for i in 0..40 { t[i].x = i as f32; } t }
        const TABLE = table();";
    runs(
        &format!("{source} kernel k(i: i64) -> P {{ TABLE[i + ONE.n] }}"),
        &["i=3 -> result=5,7", "i=38 -> NC_ERR_BOUNDS"],
    );
    refused(&format!("{source} kernel k() -> f32 {{ ONE.a }}"), "expected `f32`, found `f64`", "ONE.a");
}

#[test]
fn functions_take_and_give_structs() {
    runs(
        "fn swap<T>(a: mut T, b: mut T) { let t = a; a = b; b = t; }
         fn last<T, N>(v: [T; N]) -> T { v[N - 1] }
         fn first_above(n: size, v: [P; n], bar: f32) -> P { for i in 0..n { if v[i].x > bar { return v[i]; } } v[0] }
         kernel k(v: mut [P; 3]) -> (P, P) { swap(v[0], v[2]); (last(v), first_above(3, reverse(v), 2)) }",
        &["v=1,2,3,4,5,6 -> v=5,6,3,4,1,2 result0=1,2 result1=3,4"],
    );
}

#[test]
fn arrays_of_structs_are_rearranged() {
    let cases = [
        ("4", "concat(v[1..], v[..1], [v[1]])", "3,4,5,6,1,2,3,4"),
        ("4", "interleave(v[..2], v[1..])", "1,2,3,4,3,4,5,6"),
        ("2", "permute(v, [2, 0])", "5,6,1,2"),
        ("2, 2", "transpose([v[..2], v[1..]])", "1,2,3,4,3,4,5,6"),
        ("3", "select(v.x > 2, v, P { x: 0, y: 9 })", "0,9,3,4,5,6"),
        ("n", "[for i in 0..n { P { x: v[i].y, y: sum(v[..i].x) } }]", "2,0,4,1,6,4"),
    ];
    for (shape, code, expected) in cases {
        let source = format!("kernel k(n: size, v: [P; n]) -> [P; {shape}] where n == 3 {{ {code} }}");
        runs(&source, &[&format!("n=3 v=1,2,3,4,5,6 -> result={expected}")]);
    }
    runs(
        "struct V { v: [i32; 2] } kernel k(a: [V; 2, 3]) -> ([V; 3, 2], i64) { (transpose(a), len(a[0])) }",
        &["a=1,2,3,4,5,6,7,8,9,10,11,12 -> result0=1,2,7,8,3,4,9,10,5,6,11,12 result1=3"],
    );
}

#[test]
fn an_assignment_reads_its_whole_right_side_first() {
    let cases = [
        ("v[1..] = v[..n - 1];", "1,2,1,2,3,4"),
        ("v[..n - 1] = v[1..];", "3,4,5,6,5,6"),
        ("v[..] = reverse(v);", "5,6,3,4,1,2"),
        ("v[..] = [for i in 0..n { P { x: v[i].y, y: v[i].x } }];", "2,1,4,3,6,5"),
        ("(v.x, v.y) = (v.y, v.x);", "2,1,4,3,6,5"),
        ("v[1..].x = v[..n - 1].x + v[..n - 1].y;", "1,2,3,4,7,6"),
        ("let old = v; v.x = 0; v.y += old.x;", "0,3,0,7,0,11"),
    ];
    for (code, expected) in cases {
        runs(
            &format!("kernel k(n: size, v: mut [P; n]) {{ {code} }}"),
            &[&format!("n=3 v=1,2,3,4,5,6 -> v={expected}")],
        );
    }
    runs(
        "struct Z { z: c32, v: [f32; 3] }
         kernel k(n: size, a: mut [Z; n]) { a[1..].z = a[..n - 1].z; a.v[.., 1..] = a.v[.., ..2]; a[0].z.im = 0; }",
        &["n=3 a=1,2,3,4,5,6,7,8,9,10,11,12,13,14,15 -> a=1,0,3,3,4,1,2,8,8,9,6,7,13,13,14"],
    );
}

#[test]
fn work_on_other_fields_takes_no_copy() {
    let source = "struct B { at: [f32; 3], by: [f32; 3], n: i32 }
        kernel k(n: size, v: mut [P; n], b: mut [B; n]) {
            v.y += reverse(v.x);
            v[..] = [for i in 0..n { P { x: v[i].y, y: v[i].x } }];
            b.by += b.at;
            b.n = reverse(b.at[.., 0]) as i32;
        }";
    assert_eq!(count(&kernel(&format!("{ITEMS} {source}")), Memory::Alloc), 0);
}

#[test]
fn state_stays_in_the_callers_memory() {
    let source = "kernel k(s: mut State, x: f32, y: out [f32; 1]) where s.count >= 0 {
        s.history[s.count % len(s.history)] = x; s.count += 1; y[0] = sum(s.history); }";
    let function = kernel(&format!("{ITEMS} {source}"));
    assert!(count(&function, Memory::Load) < 4 && count(&function, Memory::Alloc) == 0);
    let mut given = arguments(&function, "x=1.5");
    for total in [1.5, 3.0] {
        given = interpret(&function, &given).unwrap().arguments;
        assert_eq!(given[2].values::<f32>(), [total]);
    }
    given[2] = Argument::Inside { buffer: 0, offset: 16 };
    assert_eq!(interpret(&function, &given).unwrap().status, Status::OVERLAP);
    given[0] = Argument::Null;
    given[2] = Argument::array(&[0f32]);
    assert_eq!(interpret(&function, &given).unwrap().status, Status::ARGUMENT);
}

#[test]
fn wrong_fields_are_named() {
    let error = refused("kernel k(m: Mixed) -> u8 { m.tga }", "`Mixed` has no field `tga`", "tga");
    assert!(format!("{error:?}").contains("did you mean `tag`?"));
    refused("kernel k() -> P { P { x: 1, speed: 2 } }", "`P` has no field `speed`", "speed");
    refused("kernel k() -> P { P { x: 1, y: 2, x: 3 } }", "`x` is given twice", "x");
    refused("kernel k() -> Mixed { Mixed { w: 1, z: 0 } }", "missing fields `tag`, `on` and `grid`", "Mixed");
    refused("kernel k(a: f64) -> P { P { x: a, y: 2 } }", "expected `f32`, found `f64`", "a");
    refused("kernel k(p: P) { p.x = 1; }", "not mutable", "p.x");
    refused("kernel k(s: State) where s.history[0] > 0 {}", "only scalar parameters", "s");
}

#[test]
fn wrong_structs_are_refused() {
    refused("struct Q { a: f32, a: f32 }", "defined twice", "a");
    refused("struct Q {}", "has no fields", "Q");
    refused("struct Q { p: [P; 2] }", "must be a scalar or an array of scalars", "[P; 2]");
    refused("struct Q { q: Q }", "in terms of itself", "Q");
    refused("struct Q { a: [f32; 0] }", "above zero", "[f32; 0]");
    refused("struct Q { a: [f64; 1 << 40, 1 << 40] }", "larger than", "Q");
    refused("struct Q { a: bool in 0..1 }", "only numbers", "0..1");
    refused("struct Q { x: f32, y: f32 } kernel k(q: Q) -> P { q }", "expected `P`, found `Q`", "q");
    refused("kernel k(p: P) -> P { p + 1 }", "found `P`", "p");
    refused("kernel k(p: P) -> f32 { p[0] }", "cannot index `P`", "p");
    refused("kernel k(p: [P; 2], m: Mixed) { let a = [p[0], m]; }", "expected `P`, found `Mixed`", "m");
    refused("kernel k(a: [P; 4], b: out [Mixed; 1] may_be a) {}", "of the same struct", "a");
    refused("kernel k() { let a = f32 { x: 1 }; }", "not a struct", "f32");
}
