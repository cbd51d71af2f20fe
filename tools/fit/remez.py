"""Minimax polynomials whose coefficients are floats, by the Remez exchange."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from floats import Format
from mpmath import mp, mpf

Curve = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Polynomial:
    coefficients: list[mpf]
    """Lowest power first."""
    error: mpf
    """The largest weighted error."""


@dataclass(frozen=True)
class Sample:
    x: mpf
    value: mpf
    weight: mpf

    def error(self, coefficients: list[mpf]) -> mpf:
        total = mpf(0)
        for coefficient in reversed(coefficients):
            total = total * self.x + coefficient
        return (self.value - total) * self.weight

    def past(self, constant: mpf) -> "Sample":
        """What the higher powers must fit, once the constant term is fixed."""
        return Sample(
            self.x, (self.value - constant) / self.x, self.weight * abs(self.x)
        )


def minimax(
    curve: Curve,
    interval: tuple[mpf, mpf],
    terms: int,
    form: Format,
    weight: Curve | None = None,
) -> Polynomial:
    """The polynomial p with the least |weight * (curve - p)|; by default the least relative error.

    Each coefficient is rounded in turn, and the rest are fitted again to make up for it. Neither
    function is called at zero or at the ends. To fix the first terms or to leave out the even
    powers, fit what remains, such as (sin(x) - x) / x^3 as a curve in x^2, and weight it to match.
    """
    low, high = map(mpf, interval)
    count = 24 * terms + 40
    samples = []
    for k in range(count):
        x = (low + high) / 2 - (high - low) / 2 * mp.cospi((k + mpf(1) / 2) / count)
        value = curve(x)
        samples.append(Sample(x, value, abs(weight(x) if weight else 1 / value)))
    coefficients: list[mpf] = []
    rest = samples
    for left in range(terms, 0, -1):
        coefficients.append(form.round(exchange(rest, left)[0]))
        rest = [sample.past(coefficients[-1]) for sample in rest]
    return Polynomial(
        coefficients, max(abs(sample.error(coefficients)) for sample in samples)
    )


def exchange(samples: list[Sample], terms: int) -> list[mpf]:
    """The best polynomial in exact coefficients."""
    nodes = [(2 * k + 1) * len(samples) // (2 * terms + 3) for k in range(terms + 1)]
    tried = []
    for _ in range(12):
        coefficients = levelled([samples[node] for node in nodes])
        errors = [sample.error(coefficients) for sample in samples]
        tried.append((max(map(abs, errors)), coefficients))
        peaks = alternating_peaks(errors, terms + 1)
        if peaks == nodes or len(peaks) <= terms:
            break
        nodes = peaks
    return min(tried)[1]


def levelled(nodes: list[Sample]) -> list[mpf]:
    """The polynomial whose errors at the nodes are equal in size and alternate in sign."""
    rows = [
        [node.x**power for power in range(len(nodes) - 1)] + [(-1) ** k / node.weight]
        for k, node in enumerate(nodes)
    ]
    with mp.workprec(4 * mp.prec):
        return list(mp.lu_solve(rows, [node.value for node in nodes]))[:-1]


def alternating_peaks(errors: list[mpf], count: int) -> list[int]:
    """The positions of at most `count` large errors of alternating sign."""
    peaks = list(range(len(errors)))
    while True:
        runs = groupby(peaks, key=lambda k: errors[k] > 0)
        peaks = [max(run, key=lambda k: abs(errors[k])) for _, run in runs]
        if len(peaks) <= count:
            return peaks
        candidates = [peaks[0], peaks[-1]] if len(peaks) == count + 1 else peaks
        peaks.remove(min(candidates, key=lambda k: abs(errors[k])))
