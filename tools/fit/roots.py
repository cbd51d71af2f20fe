"""The first guess of the cube root."""

from floats import F32, F64
from mpmath import mp
from remez import minimax
from source import Source


def fit(out: Source) -> None:
    for form, terms in [(F32, 3), (F64, 6)]:
        out.polynomial(
            f"INVERSE_CBRT_{form.name}".upper(),
            "1 / cbrt(m), for m from 1 to 2.",
            form,
            minimax(lambda m: 1 / mp.cbrt(m), (1, 2), terms, form),
        )
    up, down = mp.cbrt(2), 1 / mp.cbrt(2)
    out.table(
        "INVERSE_CBRT_OF_POWER",
        "The parabola that is 1 / cbrt(2^r) where r is -1, 0 or 1.",
        F64,
        [1, (down - up) / 2, (down + up) / 2 - 1],
    )
