//! A kernel's C signature, and its checks on entry.

use nc_dialects::{Argument, Mode, Status, interpret};

use crate::{arguments, kernel, refuses, run};

#[test]
fn signature() {
    let source = "/// Not this.\nconst A = 1;\n/// First.\n//// Rule\n#[fp_model(fast)]\n///  Second.
        kernel k(x: [f32; n - A], n: size, result0: mut u8) -> (c32, (i8, [bool; len(x)])) { fail 0; }";
    let signature = kernel(source).signature;
    assert_eq!(signature.doc, "First.\n Second.");
    let names: Vec<_> =
        signature.parameters.iter().map(|parameter| (&parameter.name[..], parameter.mode)).collect();
    let results = ["result0_", "result1", "result2"].map(|name| (name, Mode::Result));
    assert_eq!(names, [&[("x", Mode::In), ("n", Mode::In), ("result0", Mode::Mut)], &results[..]].concat());
    assert_eq!(signature.parameters[5].lane_count(&|position| (position == 1).then_some(8)), Some(7));
}

#[test]
fn sizes_and_extents() {
    run("type N = size; kernel k(n: N, x: [u8; n]) {}", &["n=-1 -> NC_ERR_ARGUMENT"]);
    run("type size = f32; kernel k(n: size) {}", &["n=-1 -> NC_OK"]);
    run("kernel k(n: size) {}", &["n=-1 -> NC_ERR_ARGUMENT", "n=9223372036854775807 -> NC_OK"]);
    run(
        "kernel k(n: size, x: [f64; n]) {}",
        &["n=-1 -> NC_ERR_ARGUMENT", "n=35184372088833 -> NC_ERR_ARGUMENT"],
    );
    run("kernel k(n: size, x: [f32; n - 2]) {}", &["n=1 -> NC_ERR_ARGUMENT", "n=2 -> NC_OK"]);
    for shape in ["m, n", "m * n", "m << n / 134217728", "m, 1, n, 2"] {
        let source = format!("kernel k(m: size, n: size, x: [u8; {shape}]) {{}}");
        run(&source, &["m=4294967296 n=4294967296 -> NC_ERR_ARGUMENT", "m=0 n=4294967296 -> NC_OK"]);
    }
    run(
        "kernel k(m: size, n: size, x: [u8; m - 2, n - 2]) {}",
        &["m=1 n=1 -> NC_ERR_ARGUMENT", "m=1 n=2 -> NC_ERR_ARGUMENT"],
    );
}

#[test]
fn conditions_and_ranges() {
    let source = "kernel k(n: size in 1..5, t: f32 in 0..=1, x: [f32; n] in -1.0..=1.0, z: c32) where n % 2 == 0 && len(x) > 0, z.im == 0 {
        let mut q: f32 in -3.0..=3.0 = 9.0;
    }";
    run(
        source,
        &[
            "n=4 t=1 x=5,5,5,5 -> NC_OK",
            "n=3 -> NC_ERR_ARGUMENT",
            "n=2 z=0,1 -> NC_ERR_ARGUMENT",
            "n=6 -> NC_ERR_RANGE",
            "n=2 t=NaN -> NC_ERR_RANGE",
            "n=2 t=-0.5 -> NC_ERR_RANGE",
        ],
    );
}

#[test]
fn null_is_only_for_an_empty_array() {
    let kernel = kernel("kernel k(n: size, x: [f32; n], z: c32) -> f32 { sum(x) }");
    for (inputs, null, status) in [
        ("n=0", 1, Status::OK),
        ("n=1", 1, Status::ARGUMENT),
        ("n=0", 2, Status::ARGUMENT),
        ("n=0", 3, Status::ARGUMENT),
    ] {
        let mut arguments = arguments(&kernel, inputs);
        arguments[null] = Argument::Null;
        assert_eq!(interpret(&kernel, &arguments).unwrap().status, status);
    }
}

#[test]
fn overlap_is_judged_exactly() {
    for second in ["m", "n"] {
        let kernel = kernel(&format!(
            "kernel k(all: [u8; 0], m: size, n: size, x: [u8; m], y: out [u8; {second}], z: [u8; m]) {{ y = 1; }}"
        ));
        for (m, n, x, y) in (0..144).map(|case| (case % 3, case / 3 % 3, case / 9 % 4, case / 36)) {
            let n = if second == "m" { m } else { n };
            let inside = |offset| Argument::Inside { buffer: 0, offset };
            let sizes = [m, n].map(|size| Argument::Scalar(size as u64));
            let arguments =
                [&[Argument::Buffer(vec![0; 8])], &sizes[..], &[inside(x), inside(y), inside(x)]].concat();
            let overlaps = (x..x + m).any(|byte| (y..y + n).contains(&byte));
            assert_eq!(
                interpret(&kernel, &arguments).unwrap().status,
                if overlaps { Status::OVERLAP } else { Status::OK }
            );
        }
    }
}

#[test]
fn a_result_may_lie_in_an_input() {
    let kernel = kernel("kernel k(x: [i32; 2]) -> (i32, i32) { (x[1], x[0]) }");
    let inside = |offset| Argument::Inside { buffer: 0, offset };
    let outcome = interpret(&kernel, &[Argument::array(&[1, 2]), inside(0), inside(4)]).unwrap();
    assert_eq!(outcome.arguments[0].values::<i32>(), [2, 1]);
}

#[test]
fn wrong_signatures() {
    refuses("kernel k(n: i64, x: [f32; n]) {}", "sizes and constants", "[f32; n]");
    refuses("kernel k(a: [i64; 1], x: [f32; a[0]]) {}", "sizes and constants", "[f32; a[0]]");
    refuses("kernel k(x: [f32; 2]) where x[0] > 0 {}", "only scalar parameters", "x");
    refuses("kernel k<N>() {}", "cannot be generic", "N");
    refuses("kernel k(p: (f32, f32)) {}", "cannot take a tuple", "(f32, f32)");
    refuses("kernel k(n: mut size) {}", "cannot be `mut`", "size");
    refuses("kernel k(x: [f32; -1]) {}", "negative", "-1");
    refuses("kernel k(x: [f32; 1 << 47]) {}", "too large", "[f32; 1 << 47]");
    refuses("kernel k(a: f32, a: f32) {}", "defined twice", "a");
}

#[test]
fn may_be_can_follow_a_range_with_no_upper_end() {
    run("kernel k(x: [f32; 1], y: mut [f32; 1] in 1.. may_be x) { y[0] += x[0]; }", &["x=2 y=3 -> y=5"]);
}
