// Iterations that read what others write, and slices that overlap.

// run: n=4 a=1,2,3,4 -> a=1,3,6,10
kernel prefix_sum(n: size, a: mut [f32; n]) {
    for i in 1..n { a[i] += a[i - 1]; }
}

// run: n=7 a=1,2,3,0*4 -> a=1,2,3,2,3,4,3
kernel three_back(n: size, a: mut [i32; n]) {
    for i in 3..n { a[i] = a[i - 3] + 1; }
}

// Farther than one vector, and nearer than an unrolled iteration.
// run: n=41 a=1*20,0*21 -> a=1*20,2*20,3
kernel twenty_back(n: size, a: mut [i32; n]) {
    for i in 20..n { a[i] = a[i - 20] + 1; }
}

// run: n=4 distance=1 a=1,0,0,0 -> a=1,2,3,4
// sweep: distance=0,1,5,17
kernel unknown_distance(distance: size, n: size, a: mut [i16; n]) {
    for i in distance..n { a[i] = a[i - distance] + 1; }
}

// run: n=3 a=1,2,3 -> a=4,6,3
kernel read_ahead(n: size, a: mut [f64; n]) {
    for i in 0..n - 1 { a[i] = 2.0 * a[i + 1]; }
}

// run: n=2 a=0,5,6 x=1,2 -> a=1,2,6 b=6,8
kernel read_ahead_after_store(n: size, a: mut [i32; n + 1], x: [i32; n], b: out [i32; n]) {
    for i in 0..n {
        a[i] = x[i];
        b[i] = a[i] + a[i + 1];
    }
}

// run: n=2 a=7,0,0 x=1,2 -> a=7,1,2 b=7,1
kernel read_behind_before_store(n: size, a: mut [i32; n + 1], x: [i32; n], b: out [i32; n]) {
    for i in 0..n {
        b[i] = a[i];
        a[i + 1] = x[i];
    }
}

// run: n=2 x=1,2 -> a=1,2,-2
kernel two_stores(n: size, x: [f32; n], a: out [f32; n + 1]) {
    for i in 0..n {
        a[i] = x[i];
        a[i + 1] = -x[i];
    }
}

// run: n=3 a=2,1,1 -> a=4,5,5
kernel first_element_changes(n: size, a: mut [i64; n]) {
    for i in 0..n { a[i] += a[0]; }
}

// run: n=3 x=1,4,9 -> y=1,3,5
kernel previous_value(n: size, x: [f32; n], y: out [f32; n]) {
    let mut previous: f32 = 0.0;
    for i in 0..n {
        y[i] = x[i] - previous;
        previous = x[i];
    }
}

// run: n=4 a=1,2,3,4 -> a=1,2,2,1
kernel mirror_in_a_loop(n: size, a: mut [u8; n]) {
    for i in 0..n { a[n - 1 - i] = a[i]; }
}

// An assignment reads its whole right side first.
// run: n=4 a=1,2,3,4 -> a=4,3,2,1
kernel reverse_in_place(n: size, a: mut [u8; n]) {
    a[..] = reverse(a);
}

// run: n=3 a=1,2,3,4 -> a=1,1,2,3
kernel shift_up(n: size, a: mut [f32; n + 1]) {
    a[1..] = a[..n];
}

// run: n=3 a=1,2,3,4 -> a=2,3,4,4
kernel shift_down(n: size, a: mut [f32; n + 1]) {
    a[..n] = a[1..];
}

// run: n=2 a=1,2,4,8 -> a=1,5,10,8
kernel smooth_in_place(n: size, a: mut [i32; n + 2]) {
    a[1..n + 1] = a[..n] + a[2..];
}

// run: n=3 a=2,4,6 -> a=1,2,3
kernel divide_by_first(n: size, a: mut [f64; n]) where n > 0 {
    a[..] /= a[0];
}

// `let` copies.
// run: n=2 a=1,2 -> a=0,0 b=1,2
kernel snapshot(n: size, a: mut [i32; n], b: out [i32; n]) {
    let before = a;
    a[..] = 0;
    b[..] = before;
}

// run: n=4 x=1,2,3,4 a=10,20,30,40 b=0*4 c=0*4 -> a=10,22,33,44 b=0,20,66,132 c=0,0,42,99
kernel read_soon_after(n: size, x: [i32; n], a: mut [i32; n], b: mut [i32; n], c: mut [i32; n]) {
    for i in 1..n {
        a[i] += x[i];
        b[i] = a[i - 1] * x[i];
        if i > 1 { c[i] = b[i - 1] + a[i - 1]; }
    }
}
