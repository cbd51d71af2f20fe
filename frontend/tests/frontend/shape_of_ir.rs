//! The IR has no copies, unrolling or branches that the source does not need.

use nc_dialects::{Arith, Control, FpModel, Function, Kind, Memory, Op};

use crate::functions::WHT;
use crate::kernel;

fn count(kernel: &Function, kind: impl Into<Kind>) -> usize {
    let kind = kind.into();
    kernel.ops_within(kernel.body).into_iter().filter(|&op| kernel[op].kind == kind).count()
}

fn with_body(body: &str) -> Function {
    kernel(&format!(
        "kernel k(n: size, i: i64, j: i64, x: [f32; n], y: mut [f32; n], a: mut [f32; n, n]) {{ {body} }}"
    ))
}

#[test]
fn expressions_fuse_into_their_use() {
    let variance = with_body("let d = x - 1; y[0] = sum(d * d);");
    assert_eq!([count(&variance, Memory::Load), count(&variance, Control::Reduce(Arith::Add))], [1, 1]);
    for body in [
        "y[..] = y * 2;",
        "let d = sqrt(y); y = d * d;",
        "y[..n - 1] = y[1..];",
        "a[i] -= a[i, 0] * a[j];",
        "a[.., 0] = reverse(a[.., 1]);",
        "y = [for k in 0..n { y[k] + sum(a[k] * x) }];",
        "y = concat(x[i..], x[..i]);",
        "y = if i > 0 { x } else { -y };",
        "for k in 0..n { let row = a[k]; y += row; a[k] = 0; }",
    ] {
        assert_eq!(count(&with_body(body), Memory::Alloc), 0, "{body}");
    }
}

#[test]
fn dear_work_is_done_once() {
    for body in ["let e = sqrt(x); y = e / sum(e);", "let e = sqrt(x); for k in 0..n { a[k] = e; }"] {
        let kernel = with_body(body);
        assert_eq!([count(&kernel, Arith::Sqrt), count(&kernel, Memory::Alloc)], [1, 1], "{body}");
    }
}

#[test]
fn recursion_gives_straight_lines() {
    let kernel = kernel(&format!("{WHT} kernel k(x: [f32; 1024], y: out [f32; 1024]) {{ y = wht(x); }}"));
    let counts = [count(&kernel, Memory::Load), count(&kernel, Memory::Store), count(&kernel, Memory::Alloc)];
    assert_eq!(counts, [1024, 1024, 0]);
    assert!(kernel.op_count() < 15_000);
}

#[test]
fn large_fixed_shapes_give_loops() {
    let source = "const N = 100000; kernel k(x: [f32; N], y: out [f32; N + 1]) -> f32 {
        let mut t: [f32; N] = 1.0;
        t += [for i in 0..N { x[N - 1 - i] }];
        y = concat([0], reverse(t));
        sum(y) + maximum(interleave(x, t))
    }";
    assert!(kernel(source).op_count() < 200);
}

#[test]
fn chains_of_shared_arrays_stay_small() {
    let body = format!("let v = x; {} y = v;", "let v = v + reverse(v);".repeat(60));
    assert!(with_body(&body).op_count() < 5000);
}

#[test]
fn plain_conditions_need_no_branch() {
    assert_eq!(count(&with_body("y[0] = if i > 0 && j > i { 1 } else { 2 };"), Control::If), 0);
    assert_eq!(count(&with_body("for k in 0..n { y[k] = 0; if x[k] > 0 { break; } }"), Control::If), 0);
}

#[test]
fn the_nearest_model_holds() {
    let source = "fn inherits(x: f32) -> f32 { x * x }
        #[fp_model(consistent)] fn own(x: f32) -> f32 { x / x }
        #[fp_model(fast)] kernel k(x: [f32; 9], y: out [f32; 9]) -> bool {
            #[fp_model(consistent)] let v = x - 1;
            y = v + inherits(x[0]) + own(x[1]) + #[fp_model(consistent)] { sqrt(x[2]) };
            is_nan(sum(x))
        }";
    let kernel = kernel(source);
    let model = |kind: Kind| {
        let on_floats = |&op: &Op| {
            kernel[op].kind == kind
                && kernel[op].operands.iter().any(|&value| kernel.ty(value).scalar.is_float())
        };
        kernel[kernel.ops_within(kernel.body).into_iter().find(on_floats).unwrap()].model
    };
    assert_eq!([Arith::Mul, Arith::Add].map(|op| model(op.into())), [FpModel::FAST; 2]);
    assert_eq!(
        [Arith::Sub, Arith::Div, Arith::Sqrt, Arith::Ne].map(|op| model(op.into())),
        [FpModel::CONSISTENT; 4]
    );
}
