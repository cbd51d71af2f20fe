// Compensated arithmetic keeps its rounding errors under `fast`, however a value comes to meet itself.

// Each statement is a loop of its own, and computes `t` anew.
// run: m=1001 n=3 x=1,1e-8*1000 -> s=1.00001*3
// sweep: none
kernel kahan_on_arrays(m: size, n: size, x: [f32; m], s: out [f32; n]) {
    let mut c: [f32; n] = 0;
    for i in 0..m {
        let y = x[i] - c;
        let t = s + y;
        c = (t - s) - y;
        s[..] = t;
    }
}

// run: n=40 a=1*40 b=1e-8*40 -> s=1*40 e=1e-8*40
// sweep: none
kernel through_an_array(n: size, a: [f32; n], b: [f32; n], s: out [f32; n], e: out [f32; n]) {
    s[..] = a + b;
    e[..] = b - (s - a);
}

// run: m=2 n=3 a=1*6 b=1e-8*6 -> s=1*6 e=1e-8*6
// sweep: none
kernel through_a_matrix(m: size, n: size, a: [f32; m, n], b: [f32; m, n], s: out [f32; m, n], e: out [f32; m, n]) {
    for i in 0..m, j in 0..n { s[i, j] = a[i, j] + b[i, j]; }
    for j in 0..n, i in 0..m { e[i, j] = b[i, j] + a[i, j] - s[i, j] + (b[i, j] - (s[i, j] - a[i, j])); }
}

fn axpy(a: f32, x: f32, y: f32) -> f32 { a * x + y }

// run: a=1 b=1e-8 -> 1e-8
// sweep: none
kernel negated_by_a_product(a: f32, b: f32) -> f32 { axpy(-1, axpy(-1, a, axpy(1, a, b)), b) }

// run: a=1 b=1e-8 -> 1e-8
// sweep: none
kernel negated_by_fma(a: f32, b: f32) -> f32 { b + fma(a + b, -1, a) / 1 }
