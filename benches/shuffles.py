#!/usr/bin/env python3
"""Counts the shuffles in the standard library's transforms, and times them on SSE2.

benches/shuffles.py target/release/nc

Each kernel is one transform of f32 data under `fast=2`, compiled with and without
`--no-permute-opt`. An instruction counts if it moves lanes or loads or stores part of a
register, and an interleaving access counts once for each register.
"""

import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MOVES_LANES = {
    "sse2": r"shufp|p?unpck|pshuf|mov[lh]+p|movs[sd] |mov[dq] |ps[lr]ld?q|pinsr|pextr",
    "neon": r"zip|uzp|trn|ext |tb[lx] |rev|(dup|ins|mov|ld1|st1) .*\[\d|(?:ld|st)(?P<registers>[234])",
}

# Prints the nanoseconds of a call of each library's kernel: the best of several turns.
TIMER = r"""
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>
int main(int count, char **paths) {
    static _Alignas(64) float x[128], y[128];
    double best[3] = {0, 1e9, 1e9};
    for (int k = 0; k < 128; k++) x[k] = k * 37 % 101;
    for (int turn = 0; turn < 200; turn++) {
        int which = 1 + turn % 2;
        int (*kernel)(float *, float *) = dlsym(dlopen(paths[which], RTLD_NOW), "transform");
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int call = 0; call < 10000; call++) if (kernel(x, y)) return 1;
        clock_gettime(CLOCK_MONOTONIC, &end);
        double each = ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / 10000;
        if (each < best[which]) best[which] = each;
    }
    printf("%f %f", best[1], best[2]);
}
"""


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def shuffles(assembly: str, target: str) -> int:
    matches = (
        re.match(MOVES_LANES[target], line.strip()) for line in assembly.splitlines()
    )
    return sum(
        int(match.groupdict().get("registers") or 1) for match in matches if match
    )


def measure(nc: str, source: Path, timer: Path) -> tuple[list[int], float]:
    """The counts before and after on each target, and the speed-up."""
    builds = [
        [nc, "compile", str(source), "--fp-model", "fast=2", *switch]
        for switch in (["--no-permute-opt"], [])
    ]
    counts = [
        shuffles(run(*build, "--target", target, "--emit", "asm"), target)
        for target in MOVES_LANES
        for build in builds
    ]
    libraries = [source.with_name(f"lib{name}.so") for name in ("plain", "optimised")]
    for build, library in zip(builds, libraries):
        run(*build, "--target", "sse2", "-o", library)
    plain, optimised = map(float, run(timer, *libraries).split())
    return counts, plain / optimised


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        source, timer = Path(directory, "transform.nc"), Path(directory, "timer")
        timer.with_suffix(".c").write_text(TIMER)
        run("cc", "-O2", timer.with_suffix(".c"), "-ldl", "-o", timer)
        print("         sse2 before, after  neon before, after  speed-up")
        gains = []
        for name, element in (("fft", "c32"), ("wht", "f32"), ("sort", "f32")):
            for size in (16, 32, 64):
                row = f"[{element}; {size}]"
                source.write_text(
                    f"use std::{name}; kernel transform(x: {row}, y: out {row}) {{ y[..] = {name}(x); }}"
                )
                counts, gain = measure(sys.argv[1], source, timer)
                gains.append(gain)
                print(
                    f"{name:<5}{size:<3}{''.join(f'{count:>10}' for count in counts)}{gain:>10.2f}"
                )
        print(f"geometric mean {statistics.geometric_mean(gains):.2f}")


if __name__ == "__main__":
    main()
