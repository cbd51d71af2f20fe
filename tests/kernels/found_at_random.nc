// Faults that random programs have found.

// The lengths of the inner branches are equal, though they are written differently.
// run: n=2 c=0,1 x=1,2,3,4 -> y=1,3
// run: n=2 c=0,0 x=1,2,3,4 -> y=3,4
kernel nested_array_branches(n: size, c: [bool; 2], x: [i32; 2 * n], y: out [i32; n]) {
    y[..] = if c[0] { x[..n] } else if c[1] { x[.. step 2] } else { x[n..] };
}

fn doubled<N>(v: [i32; N]) -> [i32; N] {
    [for k in 0..N { 2 * v[k] }]
}

// The body of an empty comprehension may index an empty array.
// run: n=2 x=5,6 -> y=5,6
kernel empty_comprehension(n: size, none: [i32; 0], x: [i32; n], y: out [i32; n]) {
    y[..] = concat(doubled(none), x);
}

// The check for overlap divides by a stride, in code where the facts about it contradict each other.
// run: m=1 a=7 x=1,0,0 b=2 y=0,0 -> y=9,0
// sweep: none
kernel contradictory_bounds(m: size, y: mut [u8; m, 2], a: u8, x: [bool; m + 1, m] stride((m + 1) * m, m + 1), b: [u8; 1]) {
    for i in 0..m, j in 0..1 { y[i, j] = max(a, (if x[i, i + j] { a } else { b[j] }) + b[j]); }
}

// The rows are equally long, though their lengths are written differently.
// run: n=2 c=1,0 x=1,2,3,4 -> y=1,3,1,2
// sweep: none
kernel rows_from_branches(n: size, c: [bool; n], x: [i32; 2 * n], y: out [i32; n, n]) {
    y[..] = [for k in 0..n { if c[k] { x[.. step 2] } else { x[..n] } }];
}

// A variable hides no type.
// run: i8=3 -> 6
kernel named_like_a_type(i8: i8) -> i8 {
    added_to_itself::<i8>(i8)
}

fn added_to_itself<T>(x: T) -> T { x + x }

// A line past the edge of a tile has no lane at work. It must not reach for the row before its first.
kernel rows_read_in_a_tile(m: size, n: size, x: [f32; n, m + 2], z: [f32; n, m], y: mut [f32; m, n]) {
    for i in 0..m, j in 0..n { y[i, j] += x[j, 0] * z[j, i] + x[j, 1]; }
}

// Nor may it store a row.
kernel rows_stored_in_a_tile(m: size, n: size, z: [f32; n, m], y: mut [f32; m, n], w: mut [f32; m, n, m + 2]) {
    for i in 0..m, j in 0..n {
        y[i, j] += z[j, i];
        w[i, j, 0] += z[j, i];
        w[i, j, 1] += 1.0;
    }
}

// The `while` never runs, and is left with nothing to carry.
// run: n=2 a=7 flag=true -> y=7,7
kernel idle_while(n: size, a: i8, flag: bool, y: out [i8; n]) {
    for i in 0..n {
        let (mut value, mut rounds) = (a, 0);
        while rounds < 5 && (true & (false & flag)) {
            rounds += 1;
            value += a;
        }
        y[i] = value;
    }
}
