#!/usr/bin/env python3
"""Times each floating-point kernel of a directory with run-time checks, beside its unchecked build."""

import argparse
import ctypes
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

BUILDS = {
    "unchecked": [],
    "exceptions": ["--fp-check=exceptions"],
    "all": ["--fp-check"],
}
ROUNDS, ROUND_SECONDS = 7, 0.002


def build(
    nc: Path, file: Path, options: list[str], output: Path
) -> tuple[ctypes.CDLL, float]:
    start = time.perf_counter()
    subprocess.run([nc, "compile", file, "-o", output, *options], check=True)
    return ctypes.CDLL(str(output)), time.perf_counter() - start


def events(library: ctypes.CDLL, name: str) -> int:
    text = ctypes.create_string_buffer(1 << 24)
    getattr(library, f"{name}_fp_log")(text, ctypes.c_uint64(len(text)))
    return sum(event["count"] for event in json.loads(text.value)["events"])


def repeater(workload: Any, folder: Path) -> Any:
    """A C function that calls a kernel many times, and gives the seconds for each."""
    types = [parameter.c_type for parameter in workload.params]
    names = [f"a{position}" for position in range(len(types))]
    declared = ", ".join(map(" ".join, zip(types, names, strict=True)))
    source = f"""#include <stdint.h>
        #include <time.h>
        static double now(void) {{ struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + 1e-9 * t.tv_nsec; }}
        double repeat(int (*kernel)({declared}), long count, {declared}) {{
            double start = now();
            for (long k = 0; k < count; k++) kernel({", ".join(names)});
            return (now() - start) / count;
        }}"""
    output = folder / f"repeat_{workload.name}.so"
    subprocess.run(
        ["cc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", output],
        input=source.encode(),
        check=True,
    )
    repeat = ctypes.CDLL(str(output)).repeat
    repeat.restype = ctypes.c_double
    return repeat


def least_seconds(kernels: list[Any], repeat: Any, arguments: Any) -> list[float]:
    least = [ROUND_SECONDS] * len(kernels)
    for turn in range(ROUNDS):
        for position, kernel in enumerate(kernels):
            arguments.reset()
            count = ctypes.c_long(max(1, int(ROUND_SECONDS / least[position])))
            seconds = repeat(kernel, count, *arguments.c_values)
            least[position] = min(least[position], seconds) if turn else seconds
    return least


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nc", type=Path)
    parser.add_argument(
        "suite", type=Path, help="the directory with `workload.py` and `kernels/`"
    )
    parser.add_argument("names", nargs="*")
    parser.add_argument("--fp-model", default="consistent")
    options = parser.parse_args()
    os.environ["NC_FP_CHECK_DIR"] = ""
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(options.suite))
    workloads = map(
        importlib.import_module("workload").Workload,
        sorted(options.suite.glob("kernels/*.nc")),
    )
    rows = []
    print(
        f"{'kernel':14}{'sizes':24}{'exceptions':>11}{'all':>8}{'compile':>9}  events"
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for workload in workloads:
            has_floats = any(
                word in workload.path.read_text() for word in ("f32", "f64", "c32")
            )
            if not has_floats or options.names and workload.name not in options.names:
                continue
            built = [
                build(
                    options.nc,
                    workload.path,
                    [f"--fp-model={options.fp_model}", *flags],
                    folder / f"{label}_{workload.name}.so",
                )
                for label, flags in BUILDS.items()
            ]
            kernels, repeat = (
                [getattr(library, workload.name) for library, _ in built],
                repeater(workload, folder),
            )
            for sizes in workload.cases:
                before = events(built[-1][0], workload.name)
                plain, *checked = least_seconds(
                    kernels, repeat, workload.arguments(sizes)
                )
                rows.append([seconds / plain for seconds in checked])
                label = " ".join(f"{name}={size}" for name, size in sizes.items())
                found = (
                    "some" if events(built[-1][0], workload.name) > before else "none"
                )
                print(
                    f"{workload.name:14}{label:24}{rows[-1][0]:11.2f}{rows[-1][1]:8.2f}{built[-1][1]:9.2f}  {found}",
                    flush=True,
                )
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    print(f"{'geometric mean':38}{means[0]:11.2f}{means[1]:8.2f}")


if __name__ == "__main__":
    main()
