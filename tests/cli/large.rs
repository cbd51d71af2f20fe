//! Programs large enough to reach the bounds that keep passes linear. They must still compute the same.

use crate::sandbox::Sandbox;

/// Each `$` in `statement` is its number, and each `@` half of that.
fn repeated(count: usize, statement: &str) -> String {
    let numbered = |k: usize| statement.replace('$', &k.to_string()).replace('@', &(k / 2).to_string());
    (0..count).map(numbered).collect()
}

#[track_caller]
fn agrees_with_the_interpreter(body: &str) {
    let sandbox = Sandbox::with(&format!("kernel k(n: size, a: f32, y: mut [f32; n]) {{ {body} }}"));
    let call = format!("run k.nc a=0.75 y={}7", repeated(70, "$,"));
    assert_eq!(sandbox.nc(&call).succeeds(), sandbox.nc(&format!("{call} --interpret")).succeeds());
}

#[test]
fn many_values_live_across_many_blocks() {
    let values = repeated(200, "let mut v$ = y[$ % 64] + $;");
    let branches = repeated(200, "if v@ > 40 { y[@ % 64] += v$; }");
    let loops = repeated(8, "for i in 0..n { y[i] = y[i] * a + v1$; }");
    agrees_with_the_interpreter(&[values, branches, loops, repeated(200, "y[0] += v$;")].concat());
}

#[test]
fn a_dependence_among_many_like_accesses() {
    let updates = repeated(40, "if y[i] > $ { y[i] -= a; }");
    agrees_with_the_interpreter(&format!("for i in 2..n {{ {updates} y[i] += y[i - 2]; {updates} }}"));
}

#[test]
fn more_pairs_of_accesses_than_are_examined() {
    let stores = repeated(600, "t[i + 600 - $] = y[i] + $;");
    agrees_with_the_interpreter(&format!(
        "let mut t: [f32; n + 600] = 0; for i in 0..n {{ {stores} t[i + 599] += t[i + 598]; }} y[..] = t[600..];"
    ));
}

#[test]
fn the_standard_library_needs_no_file() {
    let sandbox = Sandbox::with("kernel k(x: mut [i32; 256]) { x[..] = std::sort(x); }");
    sandbox.nc("compile k.nc --target avx2").succeeds();
    assert!(sandbox.read("libk.so").windows(7).any(|name| name == b"sort.nc"));
    assert!(
        sandbox.nc("explain convolve.nc --fp-model fast --target avx2").succeeds().contains("<std>/fft.nc")
    );
    let phrases = ["a power of two", "convolve.nc:7", "fft(h as c32)"];
    sandbox.nc("check convolve.nc -D N=6").fails(1, &phrases);
}
