"""The floating-point formats, and rounding to them."""

from dataclasses import dataclass

from mpmath import mp, mpf


@dataclass(frozen=True)
class Format:
    name: str
    digits: int

    def round(self, value: mpf) -> mpf:
        return round_to(value, self.digits)


F32 = Format("f32", 24)
F64 = Format("f64", 53)


def round_to(value: mpf, digits: int) -> mpf:
    """The nearest number with this many binary digits."""
    with mp.workprec(digits):
        return +mpf(value)


def split(value: mpf, digits: list[int]) -> list[mpf]:
    """Parts that add up to nearly `value`, largest first, each with so many binary digits."""
    parts: list[mpf] = []
    for count in digits:
        parts.append(round_to(value - sum(parts), count))
    return parts
