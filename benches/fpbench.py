#!/usr/bin/env python3
"""Measures `nc analyze` on FPBench: its bounds beside other tools', and what `--improve` repairs."""

import argparse
import csv
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any


def analyse(nc: Path, file: Path, *options: str) -> tuple[list[Any], float]:
    """The kernels of the report, and the seconds that the whole command took."""
    start = time.perf_counter()
    done = subprocess.run(
        [nc, "analyze", file, "--json", "--no-search", *options],
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout)["kernels"], time.perf_counter() - start


def compare_bounds(nc: Path, folder: Path) -> None:
    total = 0.0
    print(f"{'core':14}{'bound':>11}{'of best':>9}{'of seen':>9}{'ms':>7}")
    for row in csv.DictReader((folder / "bounds.csv").read_text().splitlines()):
        [kernel], seconds = analyse(nc, folder / row["file"], "--kernel", row["name"])
        bound, best = (
            kernel["outputs"][0]["abs_error"],
            min(float(row["fptaylor"]), float(row["gappa"])),
        )
        seen, total = float(row["error_seen"]), total + seconds
        print(
            f"{row['name']:14}{bound:11.3e}{bound / best:9.3f}{bound / seen:9.2f}{1e3 * seconds:7.1f}"
        )
    print(
        f"all together: {total:.3f} s in a command each, {together(nc, folder):.3f} s in one"
    )


def together(nc: Path, folder: Path) -> float:
    """The seconds for one file that holds just the cores of the table."""
    rows = list(csv.DictReader((folder / "bounds.csv").read_text().splitlines()))
    cores = [
        core
        for name in {row["file"] for row in rows}
        for core in (folder / name).read_text().split("(FPCore")
    ]
    listed = [
        core for core in cores if any(f':name "{row["name"]}"' in core for row in rows)
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".fpcore") as file:
        file.writelines("(FPCore" + core for core in listed)
        file.flush()
        kernels, seconds = analyse(nc, Path(file.name))
    assert len(kernels) == len(rows)
    return seconds


def count_bounds(nc: Path, folder: Path) -> None:
    for file in sorted(folder.glob("*.fpcore")):
        kernels, _ = analyse(nc, file)
        unbounded = [
            kernel["name"]
            for kernel in kernels
            if kernel["outputs"][0]["abs_error"] is None
        ]
        print(
            f"{file.name}: {len(kernels) - len(unbounded)} of {len(kernels)} have a bound; not {unbounded}"
        )


def repair(nc: Path, file: Path) -> None:
    rows = []
    for name in [kernel["name"] for kernel in analyse(nc, file)[0]]:
        [kernel], seconds = analyse(nc, file, "--kernel", name, "--improve")
        found = kernel["improvements"][0]
        before, after = (
            found["before"]["mean"],
            (found["after"] or found["before"])["mean"],
        )
        rows.append((before, after, seconds))
        print(f"{name:32}{before:6.1f} to {after:5.2f} bits in {seconds:.2f} s")
    before, after, times = zip(*rows, strict=True)
    print(
        f"{sum(bits < 2 for bits in after)} of {len(rows)} are under 2 bits; the slowest took {max(times):.2f} s"
    )
    print(
        f"on average from {statistics.mean(before):.1f} to {statistics.mean(after):.2f} bits"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nc", type=Path)
    parser.add_argument(
        "folder", type=Path, help="FPBench's benchmarks, and a bounds.csv"
    )
    arguments = parser.parse_args()
    compare_bounds(arguments.nc, arguments.folder)
    count_bounds(arguments.nc, arguments.folder)
    repair(arguments.nc, arguments.folder / "hamming-ch3.fpcore")


if __name__ == "__main__":
    main()
