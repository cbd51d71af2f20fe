"""The longer logarithms that pow needs, and its power of two for f32."""

from floats import F64, split
from log import atanh_series
from mpmath import mp, mpf
from remez import minimax
from source import Source


def fit(out: Source) -> None:
    out.table("TWO_THIRDS", "In two words.", F64, split(mpf(2) / 3, [F64.digits] * 2))
    for name, extra in [("LOOSE", 0), ("TIGHT", 1)]:
        out.polynomial(
            f"POW_LOG_{name}",
            "2 (atanh(s) - s - s^3 / 3) / s^5, in s^2.",
            F64,
            atanh_series(mpf(2), mp.sqrt(2), 2, 7 + extra, F64),
        )
        out.polynomial(
            f"POW_EXP2_{name}",
            "(2^r - 1) / r, for r from -1/2 to 1/2.",
            F64,
            minimax(
                lambda r: (2**r - 1) / r,
                (-0.5, 0.5),
                5 + extra,
                F64,
                lambda r: r / 2**r,
            ),
        )
    out.polynomial(
        "POW_LOG2",
        "2 log2(e) atanh(s) / s, in s^2.",
        F64,
        atanh_series(2 / mp.ln2, mpf(1.5), 0, 5, F64),
    )
