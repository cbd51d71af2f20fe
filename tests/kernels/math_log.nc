// Exact and special values of the logarithms, powers and roots.
// types: f32 f64
type T = f32;

// run: n=8 x=1,0,-0.0,-1,inf,-inf,NaN,-1e-40 -> y=0,-inf,-inf,NaN,inf,NaN,NaN,NaN z=0,-inf,-inf,NaN,inf,NaN,NaN,NaN
// run consistent: n=4 x=10,1000,1e10,1e-5 -> z=1,3,10,-5
// sweep: none
kernel logs(n: size, x: [T; n], y: out [T; n], z: out [T; n]) {
    y[..] = log(x);
    z[..] = log10(x);
}

// run: n=8 x=1,2,0.125,1024,0,-2,inf,NaN -> y=0,1,-3,10,-inf,NaN,inf,NaN
// run f32: n=2 x=0x1,0x7f000000 -> y=-149,127
// run f64: n=2 x=0x1,0x7fe0000000000000 -> y=-1074,1023
kernel binary_log(n: size, x: [T; n], y: out [T; n]) {
    y[..] = log2(x);
}

// run: n=6 x=0,-1e-30,-1,-2,inf,NaN -> y=0,-1e-30,-inf,NaN,inf,NaN
// run consistent: n=2 x=-0.0,0x1 -> y=-0.0,0x1
// sweep: none
kernel log_near_one(n: size, x: [T; n], y: out [T; n]) {
    y[..] = log1p(x);
}

// run: n=8 x=-1,-0.0,-inf,1,NaN,-1,-1,-2 y=2,0.5,0.5,NaN,0,inf,NaN,0.5 -> z=1,0,inf,1,1,1,NaN,NaN
// run: n=8 x=0,-0.0,-0.0,-inf,0.5,0.5,-2,inf y=-1,-3,-2,3,inf,-inf,inf,-1 -> z=inf,-inf,inf,-inf,0,inf,inf,0
// run: n=5 x=2,2,-2,-1,-1 y=1e30,-1e30,2001,1e30,16777215 -> z=inf,0,-inf,1,-1
// run consistent: n=8 x=2,-3,10,0.1,49,-0.0,-inf,-2 y=10,3,9,1,0.5,3,-3,-2001 -> z=1024,-27,1e9,0.1,7,-0.0,-0.0,-0.0
// sweep: none
kernel powers(n: size, x: [T; n], y: [T; n], z: out [T; n]) {
    z[..] = pow(x, y);
}

// run: n=4 x=0,inf,-inf,NaN -> y=0,inf,-inf,NaN
// run consistent: n=5 x=27,-1000,0.125,1,-0.0 -> y=3,-10,0.5,1,-0.0
// sweep: none
kernel cube_roots(n: size, x: [T; n], y: out [T; n]) {
    y[..] = cbrt(x);
}

// run: n=8 x=3,-5,-0.0,inf,NaN,NaN,1,0x3 y=4,12,0,NaN,-inf,1,NaN,0x4 -> z=5,13,0,inf,inf,NaN,NaN,0x5
// run f32: n=2 x=3.4028235e38,3e38 y=1,3e38 -> z=3.4028235e38,inf
// run f64: n=2 x=1.7976931348623157e308,1.5e308 y=1,1.5e308 -> z=1.7976931348623157e308,inf
// sweep: none
kernel lengths(n: size, x: [T; n], y: [T; n], z: out [T; n]) {
    z[..] = hypot(x, y);
}
