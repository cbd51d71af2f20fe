// Strided, interleaved and reversed access, at each width of element.
// types: u8 i16 f32 f64 f16
type T = f32;

// The array ends at the last element that is read, so a whole vector would go past it.
// run: n=3 x=0..5 -> y=0,2,4
kernel every_other(n: size, x: [T; 2 * n - 1], y: out [T; n]) {
    y[..] = x[0..2 * n - 1 step 2];
}

// run: n=2 x=1,2 y=9*6 -> y=9,1,9,9,2,9
kernel store_with_gaps(n: size, x: [T; n], y: mut [T; 3 * n]) {
    for i in 0..n { y[3 * i + 1] = x[i]; }
}

// run: n=2 a=1,2 b=3,4 -> y=1,3,2,4
kernel zip(n: size, a: [T; n], b: [T; n], y: out [T; 2 * n]) {
    y[..] = interleave(a, b);
}

// run: n=2 pixels=1..7 -> red=1,4 green=2,5 blue=3,6
kernel planes(n: size, pixels: [T; n, 3], red: out [T; n], green: out [T; n], blue: out [T; n]) {
    for i in 0..n { (red[i], green[i], blue[i]) = (pixels[i, 0], pixels[i, 1], pixels[i, 2]); }
}

// run: n=2 pixels=1..9 -> pixels=3,2,1,4,7,6,5,8
kernel swap_channels(n: size, pixels: mut [T; n, 4]) {
    for i in 0..n { pixels[i] = permute(pixels[i], [2, 1, 0, 3]); }
}

// run: n=3 x=1,2,3 -> y=3,2,1
kernel backwards(n: size, x: [T; n], y: out [T; n]) {
    y[..] = reverse(x);
}

// run: n=3 x=1,2,3 -> y=2,3,4
kernel descending_loop(n: size, x: [T; n], y: out [T; n]) {
    for i in rev(0..n) { y[i] = x[i] + 1; }
}

// run: n=5 y=1*5 -> y=1,2,1,2,1
kernel stepped_loop(n: size, y: mut [T; n]) {
    for i in 1..n step 2 { y[i] += 1; }
}

// run: m=2 n=3 x=1..7 -> y=1,4
// sweep: m=1,3,20 n=0..40
kernel column(m: size, n: size, x: [T; m, n], y: out [T; m]) where n > 0 {
    y[..] = x[.., 0];
}
