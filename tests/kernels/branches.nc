// Loops that hold an `if`, and the other kinds of control flow.
// models: strict

// run: n=4 x=-1,2,NaN,-0.0 -> y=0,2,0,0
kernel rectify(n: size, x: [f32; n], y: out [f32; n]) {
    for i in 0..n { y[i] = if x[i] > 0.0 { x[i] } else { 0.0 }; }
}

// run: n=3 x=1,-1,3 y=7,7,7 -> y=1,7,3
kernel conditional_store(n: size, x: [f64; n], y: mut [f64; n]) {
    for i in 0..n {
        if x[i] > 0.0 { y[i] = x[i]; }
    }
}

// run: n=3 x=200,3,101 y=7,7,7 -> y=100,7,1
kernel conditional_byte_store(n: size, x: [u8; n], y: mut [u8; n]) {
    for i in 0..n {
        if x[i] > 100 { y[i] = x[i] - 100; }
    }
}

// run: n=4 x=-5,2,3,0 y=9*4 z=9*4 -> y=5,1,9,0 z=9,9,10,9
kernel nested(n: size, x: [i32; n], y: mut [i32; n], z: mut [i32; n]) {
    for i in 0..n {
        if x[i] < 0 {
            y[i] = -x[i];
        } else if x[i] & 1 == 0 {
            y[i] = x[i] >> 1;
        } else {
            z[i] = 3 * x[i] + 1;
        }
    }
}

// The guard is all that keeps each neighbour in bounds.
// run: n=3 x=1,2,4 -> y=3,7,6
kernel guarded_neighbours(n: size, x: [f32; n], y: out [f32; n]) {
    for i in 0..n {
        let mut total = x[i];
        if i > 0 { total += x[i - 1]; }
        if i + 1 < n { total += x[i + 1]; }
        y[i] = total;
    }
}

// run: n=3 x=3,1,2 -> rises=0,1,0
kernel short_circuit(n: size, x: [i16; n], rises: out [u8; n]) {
    for i in 0..n { rises[i] = (i + 1 < n && x[i] < x[i + 1]) as u8; }
}

// run: n=2 negate=true x=1,2 -> y=-1,-2
kernel invariant_condition(n: size, negate: bool, x: [f32; n], y: out [f32; n]) {
    for i in 0..n {
        if negate { y[i] = -x[i]; } else { y[i] = x[i]; }
    }
}

// run: n=3 x=1,-2,3 y=9*3 -> y=2,9,6
kernel skip_negatives(n: size, x: [i64; n], y: mut [i64; n]) {
    for i in 0..n {
        if x[i] < 0 { continue; }
        y[i] = 2 * x[i];
    }
}

// run: n=4 x=5,6,0,7 y=9*4 -> y=5,6,9,9
kernel copy_until_zero(n: size, x: [u8; n], y: mut [u8; n]) {
    for i in 0..n {
        if x[i] == 0 { break; }
        y[i] = x[i];
    }
}

// run: n=4 x=5,6,6,7 wanted=6 -> 1
// run: n=4 x=5,6,6,7 wanted=8 -> -1
// sweep: x=0..50 wanted=0..50
kernel find(n: size, x: [i32; n], wanted: i32) -> i64 {
    for i in 0..n {
        if x[i] == wanted { return i; }
    }
    -1
}

// run: n=3 x=1,6,27 -> steps=0,8,111
// sweep: n=0..40 x=1..30
kernel collatz(n: size, x: [u32; n], steps: out [u32; n]) {
    for i in 0..n {
        let (mut value, mut count) = (x[i], 0u32);
        while value != 1 {
            value = if value % 2 == 0 { value / 2 } else { 3 * value + 1 };
            count += 1;
        }
        steps[i] = count;
    }
}

// run: n=5 x=1,-1,2,-2,3 -> kept=1,2,3,0,0 3
kernel compress(n: size, x: [f32; n], kept: out [f32; n]) -> i64 {
    let mut count = 0;
    for i in 0..n {
        if x[i] > 0.0 {
            kept[count] = x[i];
            count += 1;
        }
    }
    count
}

// run: first=1 last=7 by=3 -> 147 741
// run: first=5 last=4 by=1 -> 0 0
// run: first=9223372036854775806 last=9223372036854775807 by=2 -> 9223372036854775806 9223372036854775806
// sweep: first=-5..5 last=-5..12 by=1..5
kernel stepped(first: i64, last: i64, by: i64) -> (i64, i64) {
    let (mut up, mut down) = (0, 0);
    for i in first..=last step by { up = 10 * up + i; }
    for i in rev(first..=last step by) { down = 10 * down + i; }
    (up, down)
}

// A test of bits needs no comparison, and one of magnitudes no `abs`.
// run: n=3 k=1,4,-1 x=1,-2,3 -> y=1,2,3,-1,-2,-3,0,0,3,1,0,0
kernel tests_of_bits(n: size, k: [i32; n], x: [f32; n], y: out [f32; 4, n]) {
    for i in 0..n {
        y[0, i] = select(k[i] & 1 != 0, x[i], -x[i]);
        y[1, i] = select(k[i] & -2147483648 == 0 && k[i] & 6 != 0, x[i], -x[i]);
        y[2, i] = select(k[i] & -2147483648 == 0, 0.0, x[i]);
        y[3, i] = select(abs(x[i]) < 2.0 || abs(x[i]) <= -3.0, x[i], 0.0);
    }
}
