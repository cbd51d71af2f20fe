#!/usr/bin/env python3
"""Fits the coefficients and tables of the math functions. It needs mpmath.

tools/fit/main.py [FAMILY...]

A family is a module here with a function `fit(out: Source) -> None`. What that adds to `out`
becomes frontend/std/math/fitted/FAMILY.nc.
"""

import importlib
import sys
from pathlib import Path

from mpmath import mp
from source import Source

HERE = Path(__file__).resolve().parent
FITTED = HERE.parents[1] / "frontend/std/math/fitted"


def main() -> None:
    for family in sys.argv[1:] or sorted(path.stem for path in HERE.glob("*.py")):
        mp.prec = 200
        if fit := getattr(importlib.import_module(family), "fit", None):
            out = Source(family)
            fit(out)
            (FITTED / f"{family}.nc").write_text(out.text)


if __name__ == "__main__":
    main()
