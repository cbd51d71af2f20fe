//! `nc bench`. No test rests on how long anything takes.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn points(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    let json: Value =
        serde_json::from_str(&sandbox.nc(&format!("bench {arguments} --time 1ms --json")).succeeds())
            .unwrap();
    json["points"].as_array().unwrap().clone()
}

#[test]
fn a_sweep_compares_builds_at_each_size() {
    let sandbox = Sandbox::new();
    let points = points(&sandbox, "saxpy.nc n=100:300:100 --models consistent,fast --html plot.html");
    for (point, n) in points.iter().zip([100, 200, 300]) {
        assert_eq!(
            [&point["sizes"], &point["operations"], &point["bytes"]],
            [&json!({"n": n}), &json!(2 * n), &json!(12 * n)]
        );
        let [first, second] = [0, 1].map(|build| &point["builds"][build]);
        assert_eq!([&first["build"], &second["build"]], ["consistent native", "fast native"]);
        let [seconds, median, rate] = ["seconds", "median", "gflops"].map(|key| first[key].as_f64().unwrap());
        assert!(seconds <= median && (rate * seconds * 1e9 / f64::from(2 * n) - 1.0).abs() < 1e-9);
    }
    assert_eq!((points.len(), sandbox.text("plot.html").matches("class=line").count()), (3, 2));
}

#[test]
fn operations_are_counted_as_the_data_steer_them() {
    let sandbox = Sandbox::with(
        "#[bench(m = n = 10, x = 8.0)]
        kernel k(m: size, n: size, x: [f32; n], y: out [f32; m]) {
            for i in 0..m {
                let mut v = sum([for j in 0..min(i, n) { x[j] * 1.5 }]);
                let mut w = x[min(i, n - 1)];
                while w > 1.0 { w *= 0.5; }
                if w < 0.0 { v = exp(v); }
                y[i] = fma(v, w, 1.0);
            }
        }",
    );
    let operations = |arguments: &str| points(&sandbox, arguments)[0]["operations"].clone();
    assert_eq!(operations("k.nc"), 2 * 45 + 10 * (3 + 2));
    assert_eq!(operations("k.nc m=4 x=-2..-1"), 2 * 6 + 4 * (1 + 2));
    sandbox.write("copy.nc", "kernel k(n: size, x: [f32; n], y: out [f32; n]) { y[..] = x; }");
    sandbox.nc("run copy.nc x=2,4,0 --save y=x.npy").succeeds();
    assert_eq!(operations("k.nc m=3 x=x.npy"), 2 * 3 + (1 + 2) + 3 * 2);
}

#[test]
fn inputs_keep_to_their_ranges_and_a_refusal_is_explained() {
    let sandbox = Sandbox::with(
        "kernel k(n: size, at: [i32; n] in 5..=9, x: [f64; 8]) -> f64 { sum([for i in 0..n { x[at[i] - 5] }]) }",
    );
    assert_eq!(points(&sandbox, "k.nc n=64:256:x2").len(), 3);
    sandbox.nc("bench k.nc n=100 at=20").fails(1, &["returned status", "data that it accepts"]);
    for (arguments, cause) in [
        ("n=ten", "expected a size"),
        ("n=9:1:1", "must rise"),
        ("n=1:9:0", "must rise"),
        ("x=2..1", "expected a range"),
        ("size=1", "no parameter `size`"),
        ("--time soon", "expected a time"),
    ] {
        sandbox.nc(&format!("bench k.nc {arguments}")).fails(2, &[cause]);
    }
    sandbox.nc("bench k.nc n=1000000000000").fails(1, &["more than"]);
}
