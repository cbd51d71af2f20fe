"""The logarithms, as series in s = (m - c) / (m + c): log(m / c) = 2 atanh(s)."""

from floats import F32, F64, Format, split
from mpmath import mp, mpf
from remez import Polynomial, minimax
from source import Source


def fit(out: Source) -> None:
    for form, terms, exponent_digits in [(F32, 3, 8), (F64, 7, 11)]:
        for name, base, reach in [
            ("log", mp.e, mpf(1.5)),
            ("log2", 2, mp.sqrt(2)),
            ("log10", 10, mp.sqrt(2)),
        ]:
            slope, step = 2 / mp.log(base), mp.log(2, base)
            out.table(
                f"{name}_PARTS_{form.name}".upper(),
                f"2 {name}(e) and {name}(2), each in two words. The third word times an exponent is exact.",
                form,
                split(slope, [form.digits] * 2)
                + split(step, [form.digits - exponent_digits, form.digits]),
            )
            out.polynomial(
                f"{name}_SERIES_{form.name}".upper(),
                f"2 {name}(e) (atanh(s) - s) / s^3, in s^2.",
                form,
                atanh_series(slope, reach, 1, terms, form),
            )


def atanh_series(
    slope: mpf, reach: mpf, skipped: int, terms: int, form: Format
) -> Polynomial:
    """slope * atanh(s) / s, for m / c up to `reach`, past its first `skipped` powers of z = s^2."""

    def rest(z: mpf) -> mpf:
        first = sum(z**k / (2 * k + 1) for k in range(skipped))
        return slope * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - first) / z**skipped

    largest = ((reach - 1) / (reach + 1)) ** 2
    return minimax(rest, (0, largest), terms, form, lambda z: z**skipped / slope)
