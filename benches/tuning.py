#!/usr/bin/env python3
"""Measures `nc tune` on the kernels of a directory, each of which has a `// sizes:` comment."""

import argparse
import json
import math
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

METHODS = ["orthogonal", "simplex", "genetic", "random"]
SEEDS = range(5)

# Each kernel with its sizes, and knobs that make a space small enough to enumerate.
SPACES = {
    "dgemm": ["m=n=k=160", "--knobs=vectors,rows,blocks,vector_bytes"],
    "dgemv": ["m=n=250", "--knobs=vectors,blocks,prefetch,vector_bytes"],
    "jacobi2d": ["m=n=300", "--knobs=rows,unroll,prefetch"],
}


def tune(nc: Path, file: Path, *arguments: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = [
            str(nc.resolve()),
            "tune",
            str(shutil.copy(file, folder)),
            "--json",
            *arguments,
        ]
        return json.loads(
            subprocess.run(command, check=True, capture_output=True).stdout
        )["points"][0]


def searches(nc: Path, directory: Path, model: str) -> None:
    """How much slower each search's winner is than the best of all, with a tenth of the evaluations."""
    for name, space in SPACES.items():
        file, arguments = directory / f"{name}.nc", [*space, model, "--budget=1h"]
        best = tune(nc, file, *arguments, "--search=exhaustive")
        count = math.prod(map(len, best["space"].values()))
        print(
            f"{name}: {count} schedules, of which the best is {best['speedup']:.3f}x: {best['settings']}"
        )
        for method in METHODS:
            limits = [f"--search={method}", f"--evaluations={count // 10}"]
            runs = [
                tune(nc, file, *arguments, *limits, f"--seed={seed}") for seed in SEEDS
            ]
            losses = [best["speedup"] / run["speedup"] - 1 for run in runs]
            print(
                f"  {method:12}mean {statistics.mean(losses):6.1%}, worst {max(losses):6.1%}",
                flush=True,
            )


def gains(nc: Path, directory: Path, model: str, budget: str) -> None:
    """Each kernel is tuned at each size, and then timed anew by `nc bench`."""
    speedups = []
    for file in sorted(directory.glob("*.nc")):
        stated = re.search("// sizes: (.*)", file.read_text())
        for sizes in stated[1].split(";") if stated else []:
            with tempfile.TemporaryDirectory() as folder:
                call = [shutil.copy(file, folder), *sizes.split(), model, "--json"]
                tuned = subprocess.run(
                    [nc, "tune", *call, f"--budget={budget}"],
                    check=False,
                    capture_output=True,
                    text=True,
                )
                if tuned.returncode != 0:
                    print(f"{file.stem} {sizes}: {tuned.stderr.splitlines()[0]}")
                    continue
                point = json.loads(tuned.stdout)["points"][0]
                speedups.append(1.0)
                if point["settings"]:
                    timed = subprocess.run(
                        [nc, "bench", *call], check=True, capture_output=True
                    ).stdout
                    before, after = json.loads(timed)["points"][0]["builds"]
                    speedups[-1] = before["median"] / after["median"]
                print(
                    f"{file.stem:14}{sizes.strip():26}{speedups[-1]:5.2f}",
                    point["settings"],
                    *point["failures"][:1],
                    flush=True,
                )
    print(
        f"geometric mean {statistics.geometric_mean(speedups):.3f}, least {min(speedups):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["searches", "gains"])
    parser.add_argument("nc", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--fp-model", default="fast")
    parser.add_argument("--budget", default="3s", help="for each size of `gains`")
    options = parser.parse_args()
    if options.what == "searches":
        searches(options.nc, options.directory, f"--fp-model={options.fp_model}")
    else:
        gains(
            options.nc,
            options.directory,
            f"--fp-model={options.fp_model}",
            options.budget,
        )


if __name__ == "__main__":
    main()
