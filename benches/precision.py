#!/usr/bin/env python3
"""Tunes each kernel in `precision/` for a thousandth of its output's range, and times it beside the untuned one."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

PART = 1e-3


def run(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def check_budget(nc: Path, file: Path) -> None:
    report = json.loads(run(nc, "analyze", file, "--json", "--no-search"))
    ranges = [output["range"] for output in report["kernels"][0]["outputs"]]
    width = min(high - low for low, high in ranges)
    [budget] = re.findall(r"within abs ([\d.e-]+)", file.read_text())
    if float(budget) > 1.001 * PART * width:
        raise SystemExit(f"{file}: the budget should be {PART * width:.3g} at most")


def tune(nc: Path, text: str, options: list[str]) -> tuple[Any, float]:
    """The report, and the seconds that `nc compile` takes."""
    sizes = text.splitlines()[0].split()[2:]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "kernel.nc"
        file.write_text(text)
        start = time.perf_counter()
        run(nc, "compile", file, "-o", file.with_suffix(".so"), *options)
        seconds = time.perf_counter() - start
        report = run(
            nc, "precision", file, *sizes, "--json", "--search-effort=5", *options
        )
    return json.loads(report), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nc", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--palette", default="mixed")
    parser.add_argument("--target", default="native")
    parser.add_argument("--fp-model", default="consistent")
    arguments = parser.parse_args()
    options = [
        f"--tune-precision={arguments.palette}",
        f"--target={arguments.target}",
        f"--fp-model={arguments.fp_model}",
    ]
    rows = []
    print(f"{'kernel':15}{'retyped':>8}{'kept':>7}{'seconds':>9}  types")
    for file in sorted((Path(__file__).parent / "precision").glob("*.nc")):
        if arguments.names and file.stem not in arguments.names:
            continue
        check_budget(arguments.nc, file)
        text = file.read_text()
        retyped, seconds = tune(arguments.nc, text, options)
        kept, more = tune(arguments.nc, text.replace("#[retype]", ""), options)
        row = retyped["speed"]["speedup"], kept["speed"]["speedup"], max(seconds, more)
        types = ", ".join(dict.fromkeys(own["type"] for own in retyped["variables"]))
        print(f"{file.stem:15}{row[0]:8.2f}{row[1]:7.2f}{row[2]:9.2f}  {types}")
        rows.append(row)
    with_types, without, times = zip(*rows, strict=True)
    means = [statistics.geometric_mean(column) for column in (with_types, without)]
    print(
        f"{'geometric mean':15}{means[0]:8.2f}{means[1]:7.2f}{max(times):9.2f} at most"
    )


if __name__ == "__main__":
    main()
