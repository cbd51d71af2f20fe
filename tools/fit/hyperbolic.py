"""The series of sinh, cosh and tanh, in z = r^2."""

from floats import F32, F64
from mpmath import mp, mpf
from remez import Curve, minimax
from source import Source


def fit(out: Source) -> None:
    half_step = 1.002 * mp.ln2 / 2
    series: list[tuple[str, str, Curve, mpf, tuple[int, int]]] = [
        (
            "SINH",
            "(sinh(r) - r) / r^3.",
            lambda r: (mp.sinh(r) - r) / r**3,
            half_step,
            (3, 5),
        ),
        (
            "COSH",
            "(cosh(r) - 1) / r^2.",
            lambda r: (mp.cosh(r) - 1) / r**2,
            half_step,
            (3, 5),
        ),
        (
            "TANH",
            "(tanh(r) - r) / r^3.",
            lambda r: (mp.tanh(r) - r) / r**3,
            half_step / 2,
            (3, 6),
        ),
    ]
    for name, doc, curve, reach, counts in series:
        for form, terms in zip((F32, F64), counts, strict=True):
            fitted = minimax(
                in_square(curve), (mpf(0), reach**2), terms, form, lambda z: z
            )
            out.polynomial(f"{name}_{form.name.upper()}", doc, form, fitted)


def in_square(curve: Curve) -> Curve:
    return lambda z: curve(mp.sqrt(z))
