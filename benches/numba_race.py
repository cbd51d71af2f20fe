#!/usr/bin/env python3
"""Times the installed Python package beside Numba: a call on tiny arrays, and source to first result in a new process."""

import importlib
import statistics
import subprocess
import sys
import timeit
from typing import Any

import nc
import numpy as np

NC = """
saxpy = nc.compile("kernel saxpy(n: size, a: f32, x: [f32; n], y: mut [f32; n]) { for i in 0..n { y[i] += a * x[i]; } }").saxpy
"""
NUMBA = """
@numba.njit
def saxpy(a, x, y):
    for i in range(len(x)):
        y[i] += a * x[i]
"""
FIRST = """
import time, numpy, {package}
x, y = numpy.ones((2, 4), "float32")
start = time.perf_counter()
{source}
saxpy(2.0, x, y)
print(time.perf_counter() - start)
"""


def first_result(package: str, source: str) -> float:
    script = [sys.executable, "-c", FIRST.format(package=package, source=source)]
    return statistics.median(
        float(subprocess.run(script, check=True, capture_output=True).stdout)
        for _ in range(5)
    )


def main() -> None:
    x, y = np.ones((2, 4), np.float32)
    scopes: list[dict[str, Any]] = [
        {"nc": nc},
        {"numba": importlib.import_module("numba")},
    ]
    timers = []
    for source, scope in zip([NC, NUMBA], scopes, strict=True):
        exec(source, scope)  # noqa: S102
        timers.append(
            timeit.Timer("saxpy(2.0, x, y)", globals=scope | {"x": x, "y": y})
        )
    rounds = [[timer.timeit(100_000) * 1e4 for timer in timers] for _ in range(15)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    print(f"a call on 4 elements:   nc {ours:.0f} ns, Numba {theirs:.0f} ns")
    ours, theirs = first_result("nc", NC), first_result("numba", NUMBA)
    print(
        f"source to first result: nc {ours * 1e3:.0f} ms, Numba {theirs * 1e3:.0f} ms"
    )


if __name__ == "__main__":
    main()
