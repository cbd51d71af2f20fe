"""The polynomials of sin, cos, tan, sinpi and cospi. Each is in s, the square of the reduced argument r."""

from floats import F32, F64, Format
from mpmath import mp, mpf
from remez import Curve, Polynomial, minimax
from source import Source

# The number of turns is found with a rounded 1/pi, so r can stray a little past its interval.
STRAY = 1.001


def fit(out: Source) -> None:
    for form, narrow, wide in (F32, 3, 4), (F64, 6, 8):
        fit_radians(out, form, narrow, wide)
        fit_half_turns(out, form, narrow)
    fit_tangent(out, F32, 2, 2)
    fit_tangent(out, F64, 3, 4)


def fit_radians(out: Source, form: Format, narrow: int, wide: int) -> None:
    def lowered(r: mpf) -> mpf:
        """Low enough that rounding takes no sine past 1, and high enough that sin(pi/2) is 1.

        The numbers were found by trial, on every float near enough to pi/2 to matter.
        """
        depth, tilt = (0.2, 0) if form == F32 else (0.26, 3)
        z = 2 * r / mp.pi
        return mp.sin(r) - mp.ldexp(depth * z**5 + tilt * (z**3 - z**5), -form.digits)

    suffix, end = form.name.upper(), STRAY * mp.pi / 4
    sine = rest(mp.sin, lambda r: r, 3, end, narrow, form)
    whole = rest(mp.sin, lambda r: r, 3, 2 * end, wide, form)
    low = rest(lowered, lambda r: r, 3, 2 * end, wide, form)
    cosine = rest(mp.cos, lambda r: 1 - r * r / 2, 4, end, narrow, form)
    for name, doc, fitted in (
        ("SIN", "(sin(r) - r) / r^3, up to pi/4.", sine),
        ("COS", "(cos(r) - 1 + s/2) / r^4, up to pi/4.", cosine),
        ("SIN_WIDE", "(sin(r) - r) / r^3, up to pi/2.", whole),
        ("SIN_LOW", "The same, but a little low near pi/2.", low),
    ):
        out.polynomial(f"{name}_{suffix}", doc, form, fitted)


def fit_half_turns(out: Source, form: Format, terms: int) -> None:
    suffix, pi, bend = form.name.upper(), form.round(mp.pi), form.round(-(mp.pi**2) / 2)
    out.number(f"COSPI_BEND_{suffix}", "-pi^2 / 2.", form, bend)
    # The first term is not fitted: where its product underflows there is no error to spare.
    higher = rest(mp.sinpi, lambda r: mp.pi * r, 3, 0.25, terms, form)
    sine = Polynomial([mp.pi - pi, *higher.coefficients], higher.error)
    cosine = rest(mp.cospi, lambda r: 1 + bend * r * r, 2, 0.25, terms + 1, form)
    for name, doc, fitted in (
        ("SINPI", "sinpi(r) / r less the rounded pi, up to 1/4.", sine),
        ("COSPI", "(cospi(r) - 1) / s less COSPI_BEND, up to 1/4.", cosine),
    ):
        out.polynomial(f"{name}_{suffix}", doc, form, fitted)


def fit_tangent(out: Source, form: Format, above: int, below: int) -> None:
    """tan(r) = (r + r^3 above(s)) / (1 + s below(s)).

    The denominator is that of a quotient which is exact at Chebyshev's nodes. The numerator is then fitted to it.
    """
    end, count = STRAY * mp.pi / 4, above + below
    nodes = [end * mp.cospi((k + mpf(1) / 2) / (2 * count + 1)) for k in range(count)]
    rows = [
        [r ** (2 * k + 3) for k in range(above)]
        + [-mp.tan(r) * r ** (2 * k + 2) for k in range(below)]
        for r in nodes
    ]
    solved = list(mp.lu_solve(rows, [mp.tan(r) - r for r in nodes]))
    lower = [form.round(coefficient) for coefficient in solved[above:]]

    def numerator(r: mpf) -> mpf:
        return mp.tan(r) * (1 + sum(c * r ** (2 * k + 2) for k, c in enumerate(lower)))

    suffix, upper = form.name.upper(), rest(numerator, lambda r: r, 3, end, above, form)
    doc = "In tan(r) = (r + r^3 above(s)) / (1 + s below(s)), up to pi/4."
    out.polynomial(f"TAN_ABOVE_{suffix}", doc, form, upper)
    out.table(f"TAN_BELOW_{suffix}", "Its denominator.", form, lower)


def rest(
    curve: Curve, start: Curve, power: int, end: mpf, terms: int, form: Format
) -> Polynomial:
    """The p for which start(r) + r^power p(r^2) has the least relative error, up to `end`."""
    return minimax(
        lambda s: (curve(mp.sqrt(s)) - start(mp.sqrt(s))) / mp.sqrt(s) ** power,
        (0, end**2),
        terms,
        form,
        lambda s: mp.sqrt(s) ** power / curve(mp.sqrt(s)),
    )
