"""The parts of pi/2 and of 2/pi with which trigonometric arguments are reduced."""

from floats import F32, F64, Format
from mpmath import mp, mpf
from source import Source


def fit(out: Source) -> None:
    for form, spare, step, rows in (F32, 13, 8, 16), (F64, 22, 32, 32):
        suffix, whole, short = form.name.upper(), form.digits, form.digits - spare
        out.number(
            f"NEAR_LIMIT_{suffix}",
            "Up to here, the number of quarter turns times a short part of pi/2 is exact.",
            form,
            mpf(2) ** spare,
        )
        for name, doc, digits in (
            ("QUARTER", "pi/2 in three parts.", [whole] * 3),
            ("QUARTER_MIXED", "pi/2, with a short second part.", [whole, short, whole]),
            ("QUARTER_SHORT", "pi/2, with three short parts.", [short] * 3 + [whole]),
        ):
            out.table(f"{name}_{suffix}", doc, form, positive_parts(mp.pi / 2, digits))
        out.table(
            f"WINDOWS_{suffix}",
            f"2/pi times a power of two, modulo 2, in four parts: a row for every {step} exponents.",
            form,
            [part for row in range(rows) for part in window(form, step * row)],
        )


def positive_parts(value: mpf, digits: list[int]) -> list[mpf]:
    """Parts that are all rounded down, so that taking none of them from -0 leaves -0."""
    parts: list[mpf] = []
    for count in digits:
        parts.append(mp.fsub(value, sum(parts), prec=count, rounding="d"))
    return parts


def window(form: Format, exponent: int) -> list[mpf]:
    """The row for arguments from 2^(exponent + 1) up, which are scaled so that their last digit is at least 2."""
    with mp.workprec(1500):
        rest = mp.ldexp(2 / mp.pi, exponent + 1 - form.digits)
        rest -= 2 * mp.nint(rest / 2)
        parts = []
        for place in form.digits - 1, 2 * form.digits - 2:
            parts.append(mp.ldexp(mp.nint(mp.ldexp(rest, place)), -place))
            rest -= parts[-1]
        return [*parts, form.round(rest), rest - form.round(rest)]
