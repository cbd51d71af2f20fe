// What the math functions share. All of their arithmetic is done as written.

/// Whether 4 ULP will do, in place of 1. The compiler sets this.
const LOOSE = false;
/// Whether `fma` is to be used. It always is unless LOOSE. The compiler sets this.
const FUSED = true;

/// Whether T is f32.
fn is_single<T>() -> bool { (1.0 + 0x1p-30) as T == 1.0 }

/// `single` for f32 and `double` for f64.
fn by_type<T>(single: f64, double: f64) -> T { if is_single::<T>() { single as T } else { double as T } }

/// a * b + c, fused unless that is slow.
fn mad<T>(a: T, b: T, c: T) -> T { if FUSED { fma(a, b, c) } else { a * b + c } }

/// The polynomial with these coefficients, lowest power first.
fn horner<T, N>(x: T, c: [T; N]) -> T { if N == 1 { c[0] } else { mad(horner(x, c[1..]), x, c[0]) } }

/// `horner`, with the coefficients that were fitted for T.
fn polynomial<T, M, N>(x: T, single: [f32; M], double: [f64; N]) -> T {
    if is_single::<T>() { horner(x, single) } else { horner(x, double) }
}

/// Adding this rounds to a whole number, and leaves that number in the last bits.
fn rounder<T>() -> T { by_type::<T>(0x1.8p23, 0x1.8p52) }

/// x, or the bound that it passes. A NaN stays.
fn confine<T>(x: T, low: T, high: T) -> T { at_most(select(x < low, low, x), high) }

fn at_most<T>(x: T, high: T) -> T { select(x > high, high, x) }

/// x * factor rounded to a multiple of `unit`, a power of two, and a float whose last bits count those units.
fn nearest_multiple<T>(x: T, factor: T, unit: T) -> (T, T) {
    let shift = rounder::<T>() * unit;
    let shifted = if factor == 1.0 { x + shift } else { mad(x, factor, shift) };
    (shifted - shift, shifted)
}
