//! Which declared ranges are checked, and `--assume-ranges`.

use crate::sandbox::Sandbox;

fn mapping(range: &str, formula: &str) -> Sandbox {
    Sandbox::with(&format!(
        "kernel k(n: size, x: [f32; n] {range}, y: out [f32; n]) {{ for i in 0..n {{ y[i] = {formula}; }} }}"
    ))
}

fn numeric(sandbox: &Sandbox, options: &str) -> String {
    sandbox.nc(&format!("compile k.nc --target avx2 --emit numeric {options}")).succeeds()
}

#[test]
fn a_range_is_checked_if_code_rests_on_it() {
    let sandbox = mapping("in -1.0..=1.0", "clamp(x[i], -2.0, 2.0)");
    assert_eq!(sandbox.nc("run k.nc x=-1,1").succeeds(), "y = [-1.0, 1.0]\n");
    for outside in ["1.5", "-inf", "NaN"] {
        sandbox.nc(&format!("run k.nc x=0,{outside}")).fails(1, &["NC_ERR_RANGE"]);
    }
    let interpreted = sandbox.nc("run k.nc x=3 --interpret");
    assert!(interpreted.stderr.contains("k.nc:1: a value is outside `-1.0..=1.0`"), "{}", interpreted.stderr);
    assert_eq!(interpreted.succeeds(), "y = [2.0]\n");
    let assumed = numeric(&sandbox, "--assume-ranges");
    assert!(!assumed.contains("NC_ERR_RANGE") && !assumed.contains("max"), "{assumed}");
}

#[test]
fn an_unused_range_costs_nothing() {
    let sandbox = mapping("in 0.0..=1.0", "x[i] + 3.0");
    assert_eq!(sandbox.nc("run k.nc x=5").succeeds(), "y = [8.0]\n");
    let code = |sandbox: &Sandbox| sandbox.nc("compile k.nc --emit machine").succeeds();
    assert_eq!(code(&sandbox), code(&mapping("", "x[i] + 3.0")));
}

#[test]
fn math_functions_lose_the_paths_that_cannot_be_taken() {
    for formula in ["sin(x[i])", "exp(x[i])"] {
        let [ranged, plain] =
            ["in -50.0..=50.0", ""].map(|range| numeric(&mapping(range, formula), "--assume-ranges"));
        assert!(ranged.lines().count() < plain.lines().count(), "{ranged}");
        assert!(!ranged.contains("rarely"), "{ranged}");
    }
}

#[test]
fn memory_never_rests_on_an_assumed_range() {
    for (element, index) in
        [("i32", "x[i]"), ("i32", "clamp(x[i], 0, 3)"), ("f32", "clamp(x[i], 0.0, 3.0) as i32")]
    {
        let sandbox = Sandbox::with(&format!(
            "kernel k(n: size, x: [{element}; n] in 1..=3, t: [f64; 4], y: out [f64; n]) {{
                for i in 0..n {{ y[i] = t[{index}]; }}
            }}"
        ));
        let finished = sandbox.nc("run k.nc x=1,2000000000 t=1,2,3,4 --assume-ranges");
        if finished.stderr.is_empty() {
            assert_eq!(finished.succeeds(), "y = [2.0, 4.0]\n");
        } else {
            finished.fails(1, &["NC_ERR_"]);
        }
    }
}

#[test]
fn a_promise_checks_every_declared_range() {
    let source = "struct P { m: f32 in 1.0..=2.0 }
        fn first(v: [f32; 1] in -5.0..=5.0) -> f32 { v[0] }
        kernel k(n: size in 0..=9, x: [f32; n] in 0.0..=1.0, p: P, v: [f32; 1], a: f32, z: mut [c32; 1] in -1..=1) -> f32 within abs 1 {
            let b: f32 in -1.0..=1.0 = a;
            sum([for i in 0..n { x[i] }]) + p.m + first(v) + b + z[0].im
        }";
    let (sandbox, right) = (Sandbox::with(source), ["x=1,0", "p={m:1}", "v=5", "a=1", "z=1+1i"]);
    sandbox.write("unchecked.nc", source.replace("within abs 1", ""));
    assert!(sandbox.nc(&format!("run k.nc {}", right.join(" "))).succeeds().ends_with("result = 9.0\n"));
    for (position, wrong) in [(0, "x=1,2"), (0, "x=NaN"), (1, "p={m:3}"), (2, "v=6"), (3, "a=2"), (4, "z=2i")]
    {
        let mut inputs = right;
        inputs[position] = wrong;
        let inputs = inputs.join(" ");
        sandbox.nc(&format!("run k.nc {inputs}")).fails(1, &["NC_ERR_RANGE"]);
        sandbox.nc(&format!("run k.nc {inputs} --interpret")).fails(1, &["NC_ERR_RANGE"]);
        sandbox.nc(&format!("run k.nc {inputs} --interpret --assume-ranges")).succeeds();
        sandbox.nc(&format!("run unchecked.nc {inputs} --interpret")).succeeds();
    }
}
