// Exact and special values of the trigonometric functions and their inverses, and the hardest arguments to reduce.
// types: f32 f64
type T = f32;

// run: n=4 x=0,inf,-inf,NaN -> s=0,NaN,NaN,NaN c=1,NaN,NaN,NaN
// run: n=1 x=1.5707963267948966 -> s=1
// run consistent: n=2 x=-0.0,0x1 -> s=-0.0,0x1 c=1,1
kernel circle(n: size, x: [T; n], s: out [T; n], c: out [T; n]) {
    for i in 0..n {
        s[i] = sin(x[i]);
        c[i] = cos(x[i]);
    }
}

// run: n=3 x=0,inf,NaN -> y=0,NaN,NaN
// run consistent: n=2 x=-0.0,0x1 -> y=-0.0,0x1
// sweep: none
kernel tangent(n: size, x: [T; n], y: out [T; n]) {
    y[..] = tan(x);
}

// run: n=8 x=0,0.5,1,1.5,8388609,1e30,inf,NaN -> s=0,1,0,-1,0,0,NaN,NaN c=1,0,-1,0,-1,1,NaN,NaN
// run consistent: n=5 x=-0.0,-0.5,-1,-2,-1e30 -> s=-0.0,-1,-0.0,-0.0,-0.0 c=1,0,-1,1,1
// sweep: none
kernel half_turns(n: size, x: [T; n], s: out [T; n], c: out [T; n]) {
    s[..] = sinpi(x);
    c[..] = cospi(x);
}

// run: n=4 x=1,1.5,-inf,NaN -> s=1.5707963267948966,NaN,NaN,NaN c=0,NaN,NaN,NaN
// run: n=3 x=0,inf,-inf -> t=0,1.5707963267948966,-1.5707963267948966
// run consistent: n=2 x=-0.0,-1 -> s=-0.0,-1.5707963267948966 c=1.5707963267948966,3.141592653589793 t=-0.0,-0.7853981633974483
// sweep: none
kernel arcs(n: size, x: [T; n], s: out [T; n], c: out [T; n], t: out [T; n]) {
    s[..] = asin(x);
    c[..] = acos(x);
    t[..] = atan(x);
}

// run: n=6 y=0,1,NaN,0,inf,NaN x=0,inf,0,NaN,NaN,inf -> a=0,0,NaN,NaN,NaN,NaN
// run: n=4 y=inf,-1,inf,0x1 x=1,0,inf,0x1 -> a=1.5707963267948966,-1.5707963267948966,0.7853981633974483,0.7853981633974483
// run consistent: n=4 y=-0.0,-0.0,0,-1 x=0,-0.0,-1,-inf -> a=-0.0,-3.141592653589793,3.141592653589793,-3.141592653589793
// run consistent: n=2 y=inf,-1 x=-inf,-1 -> a=2.356194490192345,-2.356194490192345
// sweep: none
kernel angle(n: size, y: [T; n], x: [T; n], a: out [T; n]) {
    a[..] = atan2(y, x);
}

// These include the floats that lie nearest to a multiple of pi/2, among all and among small ones.
// run f32: n=4 x=1e9,0x6f79be45,0x437ce5f1,0x7f7fffff -> s=0.5458434,1.0,1.0,-0.5218765 c=0.83788717,-1.6147698e-09,-4.185707e-09,0.853021
// run f64: n=4 x=1e22,0x7506ac5b262ca1ff,0x4046c6cbc45dc8de,0x7fefffffffffffff -> s=-0.8522008497671888,1.0,1.0,0.004961954789184062 c=0.523214785395139,-4.687165924254628e-19,-6.189806365883577e-19,-0.9999876894265599
// run f32: n=2 x=1.5707964,0x6f79be45 -> t=-2.2877332e07,-6.192833e08
// run f64: n=2 x=1.5707963267948966,0x7506ac5b262ca1ff -> t=1.633123935319537e16,-2.133485385753704e18
// sweep: none
#[fp_model(consistent)]
kernel hardest(n: size, x: [T; n], s: out [T; n], c: out [T; n], t: out [T; n]) {
    s[..] = sin(x);
    c[..] = cos(x);
    t[..] = tan(x);
}
