"""The constants of exp, exp2 and expm1."""

from floats import F32, F64, Format, split
from mpmath import mp, mpf
from remez import Polynomial, minimax
from source import Source

STEPS = 8


def fit(out: Source) -> None:
    powers = [mpf(2) ** (mpf(j) / STEPS) for j in range(STEPS)]
    for form, whole_digits, terms, wide_terms in (F32, 8, 4, 6), (F64, 11, 7, 11):
        suffix = form.name.upper()
        out.table(
            f"LN2_{suffix}",
            "log(2) in two parts, and again with a first part whose multiples are exact.",
            form,
            split(mp.ln2, [form.digits] * 2)
            + split(mp.ln2, [form.digits - whole_digits, form.digits]),
        )
        out.table(f"EIGHTHS_{suffix}", "2^(j/8).", form, powers)
        out.table(
            f"EIGHTHS_ERROR_{suffix}",
            "What each of those lacks, relative to itself.",
            form,
            [power / form.round(power) - 1 for power in powers],
        )
        for name, base in ("EXP", mp.e), ("EXP2", mpf(2)):
            for width, steps, count in ("", STEPS, terms), ("_WIDE", 1, wide_terms):
                out.polynomial(
                    f"{name}{width}_{suffix}",
                    f"({name.lower()}(r) - 1) / r, for steps of 2^(1/{steps}).",
                    form,
                    slope(base, steps, count, form),
                )
        out.polynomial(
            f"EXPM1_{suffix}",
            "(exp(r) - 1 - r) / r^2, for steps of 2^(1/8).",
            form,
            minimax(
                lambda r: (mp.expm1(r) - r) / r**2,
                reach(mp.e, STEPS),
                3 if form is F32 else 7,
                form,
                lambda r: r,
            ),
        )
    out.polynomial(
        "EXP2_SHORT", "(exp2(r) - 1) / r, in fewer terms.", F32, slope(2, STEPS, 3, F32)
    )
    out.polynomial(
        "EXP_MONIC",
        "(6 exp(r) - 6 - r^3) / r.",
        F32,
        minimax(
            lambda r: (6 * mp.expm1(r) - r**3) / r,
            reach(mp.e, STEPS),
            2,
            F32,
            lambda r: r / 6,
        ),
    )
    out.table("EIGHTHS_OVER_6", "2^(j/8) / 6.", F32, [power / 6 for power in powers])


def reach(base: mpf, steps: int) -> tuple[mpf, mpf]:
    """The remainders that rounding to a step can leave."""
    half = 1.002 * mp.log(2, base) / (2 * steps)
    return -half, half


def slope(base: mpf, steps: int, terms: int, form: Format) -> Polynomial:
    """(base^r - 1) / r. With whole steps expm1 uses it too, so its own relative error counts."""
    return minimax(
        lambda r: mp.powm1(base, r) / r,
        reach(base, steps),
        terms,
        form,
        None if steps == 1 else lambda r: r,
    )
