//! Reductions, and the order of `sum` and `prod`.

use nc_dialects::{Argument, interpret};

use crate::{evaluates, kernel, run};

#[test]
fn of_empty_arrays() {
    let source = "kernel k(n: size, x: [f32; n], b: [i8; n], z: [c32; n]) -> ([f32; 4], [i8; 4], [i64; 2], [bool; 2], c32) {
        ([sum(x), prod(x), minimum(x), maximum(x)], [sum(b), prod(b), minimum(b), maximum(b)],
         [argmin(x), argmax(b)], [any(b > 0), all(b > 0)], prod(z))
    }";
    let expected =
        "-> result0=0,1,inf,-inf result1=0,1,127,-128 result2=-1,-1 result3=false,true result4=1,0";
    run(source, &[&format!("n=0 {expected}")]);
    run(&format!("const n = 0; {}", source.replace("n: size, ", "")), &[expected]);
}

#[test]
fn extremes() {
    run(
        "kernel k(n: size, x: [f64; n, 2]) -> (i64, i64, f64) { (argmin(x), argmax(x), minimum(x)) }",
        &[
            "n=2 x=3,1,3,1 -> result0=1 result1=0 result2=1",
            "n=2 x=3,1,NaN,NaN -> result0=2 result1=2 result2=NaN",
            "n=1 x=inf,inf -> result0=0 result1=0 result2=inf",
            "n=1 x=0,-0.0 -> result0=0 result1=0 result2=-0.0",
        ],
    );
    evaluates("[i64; 3]", "[argmax([[1, 5], [5, 2]]), sum([200u8, 100]) as i64, prod([2, 3, 4])]", "1,44,24");
}

/// The documented order, written independently of the compiler's.
fn in_order<T: Copy>(terms: &[T], width: usize, combine: impl Fn(T, T) -> T) -> T {
    let mut partials: Vec<Option<T>> =
        (0..width).map(|first| terms.iter().skip(first).step_by(width).copied().reduce(&combine)).collect();
    while partials.len() > 1 {
        let (lower, upper) = partials.split_at(partials.len() / 2);
        partials =
            lower.iter().zip(upper).map(|(a, b)| a.iter().chain(b).copied().reduce(&combine)).collect();
    }
    partials[0].unwrap()
}

#[test]
fn the_order_depends_only_on_type_and_count() {
    let mut random = fastrand::Rng::with_seed(2);
    let times = |[a, b]: [f32; 2], [c, d]: [f32; 2]| [a * c - b * d, a * d + b * c];
    for count in [1, 2, 3, 7, 31, 32, 33, 64, 70] {
        let z: Vec<[f32; 2]> = (0..count).map(|_| [random.f32() + 0.4, random.f32() - 0.5]).collect();
        let sum = in_order(&z, 32, |a, b| [a[0] + b[0], a[1] + b[1]]);
        let wide: Vec<f64> = z.iter().map(|z| z[0].into()).collect();
        let unrolled = format!("[{}]", (0..count).map(|k| format!("z[{k}]")).collect::<Vec<_>>().join(", "));
        for array in ["z", "z[..n]", &unrolled] {
            let kernel = kernel(&format!(
                "kernel k(n: size, z: [c32; {count}]) -> (c32, c32, f64) {{ let v = {array}; (sum(v), prod(v), prod(v.re as f64)) }}"
            ));
            let result = Argument::Buffer(vec![0; 8]);
            let inputs = [
                Argument::Scalar(count),
                Argument::array(z.as_flattened()),
                result.clone(),
                result.clone(),
                result,
            ];
            let outputs = interpret(&kernel, &inputs).unwrap().arguments;
            assert_eq!(outputs[2].values::<f32>(), sum);
            assert_eq!(outputs[3].values::<f32>(), in_order(&z, 32, times));
            assert_eq!(outputs[4].values::<f64>(), [in_order(&wide, 16, |a, b| a * b)]);
        }
    }
}

#[test]
fn contiguous_rows_are_reduced_as_one_axis() {
    let source = "kernel k(n: size, a: mut [f32; 2, n, 3], z: [c32; n, 2]) -> (f32, c32, f32) {
        let old = a[1, 1..];
        (sum(old * old + 1), sum(z), sum(a[.., .., 1..]))
    }";
    let function = crate::kernel(source);
    let reductions = function.ops_within(function.body).into_iter().map(|op| &function[op]);
    let reductions =
        reductions.filter(|op| op.kind == nc_dialects::Control::Reduce(nc_dialects::Arith::Add).into());
    assert_eq!(reductions.map(|op| op.operands.len()).collect::<Vec<_>>(), [1, 1, 3]);
    run(source, &["n=2 a=1,1,1,1,1,1,1,1,1,2,3,4 z=1,2,3,4,5,6,7,8 -> result0=32 result1=16,20 result2=13"]);
}
