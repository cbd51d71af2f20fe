"""Writes constants as nc source."""

import re
import textwrap

from floats import Format
from mpmath import mp, mpf
from remez import Polynomial


class Source:
    def __init__(self, family: str) -> None:
        self.text = f"// Written by tools/fit/{family}.py: change that, and run tools/fit/main.py.\n"

    def number(self, name: str, doc: str, form: Format, value: mpf) -> None:
        self.constant(name, doc, form.name, literal(form, value))

    def table(self, name: str, doc: str, form: Format, values: list[mpf]) -> None:
        self.array(name, doc, form.name, [literal(form, value) for value in values])

    def polynomial(self, name: str, doc: str, form: Format, fitted: Polynomial) -> None:
        error = f"Off by 2^{float(mp.log(fitted.error, 2)):.1f} at most."
        self.table(name, f"{doc} {error}", form, fitted.coefficients)

    def array(self, name: str, doc: str, element: str, literals: list[str]) -> None:
        rows = textwrap.wrap(", ".join(literals) + ",", 104, break_on_hyphens=False)
        body = "".join(f"    {row}\n" for row in rows)
        self.constant(name, doc, f"[{element}; {len(literals)}]", f"[\n{body}]")

    def constant(self, name: str, doc: str, ty: str, value: str) -> None:
        self.text += f"\n/// {doc}\nconst {name}: {ty} = {value};\n"


def literal(form: Format, value: mpf) -> str:
    """The nearest float, in hexadecimal."""
    return re.sub(r"\.?0*p\+?", "p", float(form.round(value)).hex())
