#!/usr/bin/env python3
"""Times each floating-point kernel of `suite/` with run-time checks, beside its unchecked build."""

import argparse
import ctypes
import json
import os
import statistics
import tempfile
from pathlib import Path

from workload import Call, Timer, Workload, build

BUILDS = {
    "unchecked": [],
    "exceptions": ["--fp-check=exceptions"],
    "all": ["--fp-check"],
}


def events(library: ctypes.CDLL, name: str) -> int:
    text = ctypes.create_string_buffer(1 << 24)
    getattr(library, f"{name}_fp_log")(text, ctypes.c_uint64(len(text)))
    return sum(event["count"] for event in json.loads(text.value)["events"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nc", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--fp-model", default="consistent")
    options = parser.parse_args()
    os.environ["NC_FP_CHECK_DIR"] = ""
    workloads = map(Workload, sorted(Path(__file__).parent.glob("suite/*.nc")))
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
            kernels = [getattr(each.library, workload.name) for each in built]
            checked_most = built[-1]
            timer = Timer(checked_most.parameters, folder / f"timer_{workload.name}.so")
            for sizes in workload.cases:
                before = events(checked_most.library, workload.name)
                plain, *checked = timer.least_seconds(
                    kernels, Call(workload, checked_most.parameters, sizes)
                )
                rows.append([seconds / plain for seconds in checked])
                label = " ".join(f"{name}={size}" for name, size in sizes.items())
                found = (
                    "some"
                    if events(checked_most.library, workload.name) > before
                    else "none"
                )
                print(
                    f"{workload.name:14}{label:24}{rows[-1][0]:11.2f}{rows[-1][1]:8.2f}{checked_most.seconds:9.2f}  {found}",
                    flush=True,
                )
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    print(f"{'geometric mean':38}{means[0]:11.2f}{means[1]:8.2f}")


if __name__ == "__main__":
    main()
