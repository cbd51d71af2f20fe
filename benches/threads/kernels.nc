#[fp_model(fast)]
kernel product(n: size, a: [f64; n, n], c: out [f64; n, n]) {
    parallel for i in 0..n, j in 0..n {
        let mut total = 0.0;
        for p in 0..n { total += a[i, p] * a[p, j]; }
        c[i, j] = total;
    }
}

kernel functions(n: size, x: [f64; n], y: out [f64; n]) {
    parallel for i in 0..n { y[i] = exp(sin(x[i])) * log(x[i] + 2.0); }
}

kernel forces(n: size, x: [f64; n], y: out [f64; n]) {
    parallel for i in 0..n {
        let mut total = 0.0;
        for j in 0..n {
            let distance = x[i] - x[j];
            total += distance / sqrt(distance * distance + 0.1);
        }
        y[i] = total;
    }
}

kernel triangle(n: size, x: [f64; n], y: out [f64; n]) {
    parallel for i in 0..n { y[i] = sum(sqrt(x[..i] + x[i])); }
}

kernel stream(n: size, x: [f64; n], y: mut [f64; n]) {
    parallel for i in 0..n { y[i] += 0.5 * x[i]; }
}
