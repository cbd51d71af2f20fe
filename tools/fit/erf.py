"""The piecewise polynomials of erf."""

from floats import F32, F64, Format
from mpmath import mp, mpf
from remez import Polynomial, minimax
from source import Source, literal


def fit(out: Source) -> None:
    piecewise(out, F32, pieces=16, terms=6, width=mpf(17) / 64)
    piecewise(out, F32, pieces=16, terms=7, width=mpf(17) / 64, below_cap=4)
    piecewise(out, F64, pieces=8, terms=16, width=mpf(51) / 64)
    piecewise(out, F64, pieces=16, terms=13, width=mpf(25) / 64, below_cap=3)


def piecewise(
    out: Source,
    form: Format,
    *,
    pieces: int,
    terms: int,
    width: mpf,
    below_cap: int = 0,
) -> None:
    """Polynomials in r = x - j * width for erf(x) - min(x, cap). The cap is 0, or where two pieces meet."""
    density = form.round(1 / width)
    cap = form.round(max(below_cap - 0.5, 0) / density)

    def rest(j: int, x: mpf) -> mpf:
        return mp.erf(x) - (x if j < below_cap else cap)

    def piece(j: int) -> Polynomial:
        centre = j * width
        # The end of the last piece counts for more, since it must round to exactly 1.
        stress = 16 / width if j == pieces - 1 else 0
        return minimax(
            lambda r: rest(j, centre + r),
            (-width / 2, width / 2),
            terms,
            form,
            lambda r: (1 + stress * max(r, 0)) / mp.erf(centre + r),
        )

    slope = minimax(
        lambda x: rest(0, x) / x,
        (mpf(0), width / 2),
        terms - 1,
        form,
        lambda x: x / mp.erf(x),
    )
    fitted = [
        Polynomial([mpf(0), *slope.coefficients], slope.error),
        *map(piece, range(1, pieces)),
    ]
    error = float(mp.log(max(each.error for each in fitted), 2))
    name = f"ERF_{'TIGHT' if below_cap else 'LOOSE'}_{form.name.upper()}"
    out.table(
        f"{name}_LAYOUT",
        "The width of a piece, its reciprocal, and the cap.",
        form,
        [width, density, cap],
    )
    out.array(
        name,
        f"For each power of r, its coefficient in each of {pieces} pieces. Off by 2^{error:.1f} at most.",
        form.name,
        [
            literal(form, each.coefficients[power])
            for power in range(terms)
            for each in fitted
        ],
    )
