#!/usr/bin/env python3
"""Times a matrix product in all six loop orders, and with its operands transposed, beside the core's FMA peak.

benches/products.py target/release/nc [SIZE] [TARGET]

The matrices are SIZE by SIZE in f64, 1000 unless given, and the model is `fast`.
"""

import ctypes
import itertools
import random
import subprocess
import sys
import tempfile
import time
from array import array
from collections.abc import Callable
from pathlib import Path

ROUNDS = 5

# Sixteen independent chains of vectors, with no access between their steps.
PEAK_LANES, PEAK_STEPS = 128, 1_000_000
PEAK = f"""
kernel k(steps: size, a: [f64; {PEAK_LANES}], b: [f64; {PEAK_LANES}], c: mut [f64; {PEAK_LANES}]) {{
    let (gain, offset) = (a[0] * 0.5, b[0]);
    for j in 0..{PEAK_LANES} {{
        let mut u = a[j];
        let mut v = b[j];
        for step in 0..steps {{ (u, v) = (fma(u, gain, offset), fma(v, gain, offset)); }}
        c[j] = u + v;
    }}
}}"""


def product(order: str, left: str, right: str) -> str:
    loops = ", ".join(f"{index} in 0..n" for index in order)
    return f"""kernel k(n: size, a: [f64; n, n], b: [f64; n, n], c: mut [f64; n, n]) {{
        for {loops} {{ c[i, j] += {left} * {right}; }}
    }}"""


def build(nc: str, target: str, source: str, path: Path) -> Callable[..., int]:
    path.write_text(source)
    library = path.with_suffix(".so")
    subprocess.run(
        [nc, "compile", path, "--fp-model", "fast", "--target", target, "-o", library],
        check=True,
    )
    kernel = ctypes.CDLL(str(library)).k
    kernel.argtypes = [ctypes.c_int64] + [ctypes.c_void_p] * 3
    return kernel


def main(nc: str, size: str = "1000", target: str = "native") -> None:
    n = int(size)
    arrays = [
        array("d", (random.random() for _ in range(max(n * n, PEAK_LANES))))
        for _ in range(3)
    ]
    shapes = [
        ("".join(order), "a[i, p]", "b[p, j]")
        for order in itertools.permutations("ijp")
    ]
    shapes += [
        ("ijp", "a[p, i]", "b[p, j]"),
        ("ijp", "a[i, p]", "b[j, p]"),
        ("ijp", "a[p, i]", "b[j, p]"),
    ]
    cases = [("peak", PEAK, PEAK_STEPS, 4 * PEAK_LANES * PEAK_STEPS)]
    cases += [
        ("{}: {} * {}".format(*shape), product(*shape), n, 2 * n**3) for shape in shapes
    ]
    with tempfile.TemporaryDirectory() as folder:
        kernels = [
            build(nc, target, case[1], Path(folder, f"{number}.nc"))
            for number, case in enumerate(cases)
        ]
    rates = [0.0] * len(cases)
    for _ in range(ROUNDS):
        for number, (kernel, (name, _, argument, flops)) in enumerate(
            zip(kernels, cases, strict=True)
        ):
            start = time.perf_counter()
            if status := kernel(argument, *(data.buffer_info()[0] for data in arrays)):
                sys.exit(f"{name} returned status {status}")
            rates[number] = max(rates[number], flops / (time.perf_counter() - start))
    for (name, *_), rate in zip(cases, rates, strict=True):
        print(f"{name:24} {rate / 1e9:6.1f} GFLOP/s  {rate / rates[0]:4.0%}")


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
