"""The polynomials of asin, acos, atan and atan2. Each is in the square of the reduced argument t."""

from floats import F32, F64, split
from mpmath import mp
from source import Source
from trig import rest


def fit(out: Source) -> None:
    for name, curve, end, form, terms in (
        ("ASIN", mp.asin, 0.5, F32, 5),
        ("ASIN", mp.asin, 0.5, F64, 12),
        ("ATAN", mp.atan, 0.5, F32, 5),
        ("ATAN", mp.atan, 0.5, F64, 12),
        ("ATAN_LOOSE", mp.atan, 1, F32, 8),
        ("ATAN_LOOSE", mp.atan, 0.5, F64, 11),
    ):
        out.polynomial(
            f"{name}_{form.name.upper()}",
            f"({name[:4].lower()}(t) - t) / t^3, up to {end}.",
            form,
            rest(curve, lambda t: t, 3, end, terms, form),
        )
    for form in F32, F64:
        out.table(
            f"EIGHTH_{form.name.upper()}",
            "pi/4 in two parts. Three times the first is exact.",
            form,
            split(mp.pi / 4, [form.digits - 2, form.digits]),
        )
