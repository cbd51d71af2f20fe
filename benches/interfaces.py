#!/usr/bin/env python3
"""Times each way to use nc on a small input and a large one. It needs the Python package, and 3 GB of disk."""

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import nc
import numpy as np
from workload import Call, Timer, Workload, build

SUITE = Path(__file__).resolve().parent / "suite"
LENGTHS = [4, 100_000]
GIGABYTE_OF_FLOATS = 1 << 28

Row = tuple[str, list[float]]


def seconds(*command: str | Path) -> float:
    """The least of three runs. Status 1 is that of a report with findings."""

    def once() -> float:
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode and (command[1] != "report" or not done.stdout):
            sys.exit(done.stderr)
        return time.perf_counter() - start

    return min(once() for _ in range(3))


def calls(program: Path) -> Iterator[Row]:
    workload = Workload(SUITE / "saxpy.nc")
    built = build(program, workload.path, [], Path("saxpy.so").resolve())
    timer = Timer(built.parameters, Path("timer.so").resolve())
    cases = [Call(workload, built.parameters, {"n": n}) for n in LENGTHS]
    yield "C", [timer.least_seconds([built.library.saxpy], case)[0] for case in cases]
    saxpy = nc.load(workload.path).saxpy
    python = [partial(saxpy, 2.0, *case.arrays) for case in cases]
    yield "Python", [min(timeit.repeat(call, number=2000)) / 2000 for call in python]


def runs(program: Path) -> Iterator[Row]:
    files = {"small.npy": 4, "large.npy": GIGABYTE_OF_FLOATS}
    for name, length in files.items():
        np.save(name, np.random.default_rng(0).random(length, np.float32))
    command = [program, "run", SUITE / "vexp.nc", "--save=y=y.npy"]
    yield "nc run", [seconds(*map(str, command), f"x={name}") for name in files]
    script = "import numpy as np; np.save('y.npy', np.exp(np.load('{}')))"
    yield "NumPy", [seconds(sys.executable, "-c", script.format(n)) for n in files]


def studies(program: Path) -> Iterator[Row]:
    sources = [SUITE / "saxpy.nc", SUITE / "fft256.nc"]
    yield "nc analyze", [seconds(program, "analyze", source) for source in sources]
    Path("dgemm.nc").write_text((SUITE / "dgemm.nc").read_text())

    def tuning(size: int) -> float:
        sizes = [f"{name}={size}" for name in "mnk"]
        return seconds(program, "tune", "dgemm.nc", *sizes, "--budget=2s")

    yield "nc tune", [tuning(30), tuning(1000)]


def reports(program: Path) -> Iterator[Row]:
    flags = ["--fp-check", "--fp-histogram"]
    built = build(program, SUITE / "fft256.nc", flags, Path("checked.so").resolve())
    built.library.fft256(
        *Call(Workload(SUITE / "fft256.nc"), built.parameters, {"m": 4}).values
    )
    log = ctypes.create_string_buffer(1 << 24)
    built.library.fft256_fp_log(log, ctypes.c_uint64(len(log)))
    paths = [Path(f"{number}.json") for number in range(100)]
    for path in paths:
        path.write_bytes(log.value)
    yield "nc report", [seconds(program, "report", *paths[:n]) for n in (1, len(paths))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nc", type=Path)
    program = parser.parse_args().nc.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["NC_FP_CHECK_DIR"] = ""
        for rows in (calls, runs, studies, reports):
            for label, times in rows(program):
                print(f"{label:12}", *(f"{each:10.3g} s" for each in times), flush=True)


if __name__ == "__main__":
    main()
