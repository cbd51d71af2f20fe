// Arithmetic on `fix` and `ufix`. In a `run`, a value of such a type is the number that it stands for.
// types: Q8 Q15 Q16 Q32 Q64 U8 U16 U32 U64 Tiny Coarse
type T = Q16;

type Q8 = fix<4, 4>;
type Q15 = fix<1, 15>;
type Q16 = fix<4, 12>;
type Q32 = fix<13, 19>;
type Q64 = fix<24, 40>;
type U8 = ufix<4, 4>;
type U16 = ufix<4, 12>;
type U32 = ufix<4, 28>;
type U64 = ufix<4, 60>;
type Tiny = fix<-3, 19>;
type Coarse = fix<20, -4>;

// run Q8: n=3 a=1.5,7.5,-8 b=0.25,1,1 -> sums=1.75,7.9375,-7 rests=1.25,6.5,-8 negated=-1.5,-7.5,7.9375 sizes=1.5,7.5,7.9375
// run U8: n=2 a=1.5,15 b=2,2 -> sums=3.5,15.9375 rests=0,13 negated=0,0
kernel saturating(n: size, a: [T; n], b: [T; n], sums: out [T; n], rests: out [T; n], negated: out [T; n], sizes: out [T; n]) {
    for i in 0..n { (sums[i], rests[i], negated[i], sizes[i]) = (a[i] + b[i], a[i] - b[i], (a[i] - a[i]) - a[i], abs(a[i])); }
}

// Halves go up.
// run Q8: n=4 a=0.0625,-0.0625,4,-4 b=0.5,0.5,3,3 -> held=0.0625,0,7.9375,-8 wrapped=0.0625,0,-4,4
// run Q15: n=2 a=-1,0.5 b=-1,0.5 -> held=0x7fff,0.25 wrapped=-1,0.25
// run Q32 Q64: n=1 a=-1.5 b=2.25 -> held=-3.375 wrapped=-3.375
kernel products(n: size, a: [T; n], b: [T; n], held: out [T; n], wrapped: out [T; n]) {
    held[..] = a * b;
    #[fp_model(wrap)] { wrapped[..] = a * b; }
}

// Under `as`, a product of any two formats is rounded once.
// run Q8: n=1 a=0.0625 b=0.03125 -> wide=0.001953125 narrow=0
kernel mixed(n: size, a: [T; n], b: [Q15; n], wide: out [fix<8, 24>; n], narrow: out [fix<4, 4>; n]) {
    for i in 0..n { (wide[i], narrow[i]) = ((a[i] * b[i]) as fix<8, 24>, (a[i] * b[i]) as fix<4, 4>); }
}

// Halves of a quotient go away from zero.
// run Q8: n=4 a=1,-0.0625,7,2 b=3,2,0.125,-0.5 -> quotients=0.3125,-0.0625,7.9375,-4 roots=1,0,2.625,1.4375
// run Q32 Q64 U32 U64: n=1 a=2.25 b=0.5 -> quotients=4.5 roots=1.5
// run: n=1 b=0 -> NC_ERR_DIV_ZERO
kernel quotients(n: size, a: [T; n], b: [T; n], quotients: out [T; n], roots: out [T; n]) {
    for i in 0..n { (quotients[i], roots[i]) = (a[i] / b[i], sqrt(a[i])); }
}

// run Q8: n=4 x=0.03125,0.09375,1e9,NaN k=3,100,-100,0 -> floats=0,0.125,7.9375,0 integers=3,7.9375,-8,0
kernel from_others(n: size, x: [f32; n], k: [i16; n], floats: out [T; n], integers: out [T; n]) {
    for i in 0..n { (floats[i], integers[i]) = (x[i] as T, k[i] as T); }
}

// run Q8 Q16 Q32 Q64: n=2 a=-1.75,2.5 -> floats=-1.75,2.5 integers=-1,2 others=0,2.5 lower=-2,2
kernel to_others(n: size, a: [T; n], floats: out [f64; n], integers: out [i8; n], others: out [ufix<8, 8>; n], lower: out [T; n]) {
    for i in 0..n {
        (floats[i], integers[i], others[i], lower[i]) = (a[i] as f64, a[i] as i8, a[i] as ufix<8, 8>, floor(a[i]));
    }
}

// Only the total of a sum saturates.
// run Q8: n=4 a=7,7,-7,-6 least=1 -> 1 7 2
// run Q8: n=2 a=7,7 -> 7.9375 7 2
kernel totals(n: size, a: [T; n], least: T) -> (T, T, i64) {
    (sum(a), maximum(a), sum((a > least) as i64))
}
