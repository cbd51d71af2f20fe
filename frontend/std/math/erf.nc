// erf(|x|) is a polynomial on each of 8 or 16 pieces, few enough that a coefficient is read by a permute.
// The first piece has no constant term, which keeps the relative error small near zero.
use "common.nc";
use "fitted/erf.nc";

fn erf<T>(x: T) -> T {
    // From here on, erf rounds to 1.
    let a = at_most(abs(x), by_type(4.0, 5.96));
    let magnitude = if is_single::<T>() {
        if LOOSE { piecewise::<T, 16>(a, ERF_LOOSE_F32_LAYOUT, ERF_LOOSE_F32) }
        else { piecewise::<T, 16>(a, ERF_TIGHT_F32_LAYOUT, ERF_TIGHT_F32) }
    } else {
        if LOOSE { piecewise::<T, 8>(a, ERF_LOOSE_F64_LAYOUT, ERF_LOOSE_F64) }
        else { piecewise::<T, 16>(a, ERF_TIGHT_F64_LAYOUT, ERF_TIGHT_F64) }
    };
    copysign(magnitude, x)
}

fn piecewise<T, PIECES, N>(x: T, layout: [T; 3], table: [T; N]) -> T {
    let (width, density, cap) = (layout[0], layout[1], layout[2]);
    let (k, j) = nearest_multiple(x, density, 1.0);
    let piece = to_bits(j) & (PIECES - 1);
    let coefficients = [for power in 0..N / PIECES { table[power * PIECES..(power + 1) * PIECES][piece] }];
    let value = horner(mad(k, -width, x), coefficients);
    // min(x, cap) is exact and close to erf(x), so what the polynomial adds is small, and so are its errors.
    if LOOSE { value } else { at_most(x, cap) + value }
}
