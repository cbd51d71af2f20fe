/// The area of a thin triangle, by Heron's formula. `nc analyze --improve` finds a form that loses less.
kernel triangle(a: f64 in 8.9..=9.0, b: f64 in 4.71..=4.89, c: f64 in 4.71..=4.89) -> f64 within rel 1e-14 {
    let s = (a + b + c) / 2;
    sqrt(s * (s - a) * (s - b) * (s - c))
}

// nc analyze examples/triangle.nc
