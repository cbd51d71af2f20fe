#!/usr/bin/env python3
"""Times the kernels of `suite/` and `kernels/` beside their C twins, and prints tables of nc's speed-ups.

It needs NumPy, a C compiler, binutils and micromamba, on an idle x86-64 machine.
"""

import argparse
import itertools
import math
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import peers
from workload import Build, Call, Sizes, Timer, Workload, build

HERE = Path(__file__).resolve().parent
TINY = [1, 2, 3, 5, 8, 13, 21, 40]

# A huge case has so many bytes, unless a call takes so long before that.
HUGE_BYTES, HUGE_SECONDS = 256 << 20, 0.02


@dataclass(frozen=True)
class Row:
    workload: Workload
    sizes: list[Sizes]
    # For each column, the speed-up in each case.
    speedups: dict[str, list[float]]
    # nc's and Clang's, for the first column.
    compile_seconds: tuple[float, float]


class Race:
    def __init__(
        self, workload: Workload, options: argparse.Namespace, folder: Path
    ) -> None:
        self.workload, self.options, self.folder = workload, options, folder
        self.twin = workload.path.with_suffix(".c")
        self.builds = {
            column: self.build(workload.path, column) for column in options.columns
        }
        self.first = self.builds[options.columns[0]]
        self.timer = Timer(self.first.parameters, folder / f"{workload.name}.timer.so")
        self.reference = self.kernel(peers.reference(self.twin))

    def build(self, file: Path, column: str) -> Build:
        flags = [] if column == "default" else ["--fp-model=fast", f"--target={column}"]
        return build(
            self.options.nc,
            file,
            ["--untuned", *flags],
            self.folder / f"{file.stem}.{column}.so",
        )

    def kernel(self, library: Any) -> Any:
        return getattr(library, self.workload.name)

    def call(self, sizes: Sizes) -> Call:
        return Call(
            self.workload, self.first.parameters, sizes, self.options.misaligned
        )

    def cases(self) -> list[Sizes]:
        small, large = self.workload.cases[0], dict(self.workload.cases[-1])
        match self.options.sizes:
            case "tiny":
                cut = [
                    {name: min(size, most) for name, size in small.items()}
                    for most in TINY
                ]
                own = self.kernel(self.first.library)
                return [case for case in cut if own(*self.call(case).values) == 0]
            case "odd":
                return [
                    {name: size + 2 | 1 for name, size in case.items()}
                    for case in (small, large)
                ]
            case "huge":
                longest = max(large, key=large.__getitem__)
                while self.can_grow(self.call(large)):
                    large[longest] = 3 * large[longest] // 2 | 1
                return [large]
        return self.workload.cases

    def can_grow(self, call: Call) -> bool:
        has_room = sum(array.nbytes for array in call.arrays) < HUGE_BYTES
        return (
            has_room
            and self.timer.seconds(self.kernel(self.first.library), call) < HUGE_SECONDS
        )

    def seconds(self, own: list[Build], rivals: list[Any], call: Call) -> list[float]:
        """nc's results are checked first. Past the stated sizes, a sum in order is too poor to be the only judge."""
        is_stated = self.options.sizes == "stated"
        tolerance = self.workload.tolerance * (1 if is_stated else 1000)
        judges = [self.reference, *([] if is_stated else map(self.kernel, rivals))]
        for built in own:
            found = call.results(self.kernel(built.library))
            if not any(agree(found, call.results(each), tolerance) for each in judges):
                raise RuntimeError(f"{self.workload.name} gives a wrong result")
        libraries = [built.library for built in own] + rivals
        return self.timer.least_seconds(
            [self.kernel(library) for library in libraries], call
        )

    def speedups(self, call: Call) -> Iterator[tuple[str, float]]:
        for column, built in self.builds.items():
            target = "native" if column == "default" else column
            own, *others = self.seconds(
                [built], peers.twins(self.twin, target, column != "default"), call
            )
            yield column, min(others) / own
        if self.options.more and {"native", "default"} <= self.builds.keys():
            fast, default = self.seconds(
                [self.builds["native"], self.builds["default"]], [], call
            )
            yield "`fast` over default", default / fast
        wrapper = self.twin.with_suffix(".lib.c")
        if self.options.more and wrapper.exists() and not self.options.misaligned:
            own, other = self.seconds([self.first], [peers.library(wrapper)], call)
            yield "library", other / own

    def row(self) -> Row:
        speedups: dict[str, list[float]] = {}
        cases = self.cases()
        for sizes in cases:
            for column, speedup in self.speedups(self.call(sizes)):
                speedups.setdefault(column, []).append(speedup)
        clang = (
            peers.clang_seconds(self.twin, self.folder / "twin.o")
            if self.options.more
            else math.nan
        )
        return Row(self.workload, cases, speedups, (self.first.seconds, clang))

    def spellings(self) -> Iterator[str]:
        for file in sorted(HERE.glob(f"spellings/{self.workload.name}.*.nc")):
            others = {column: self.build(file, column) for column in self.builds}
            cells = []
            for column, built in self.builds.items():
                times = (
                    self.seconds([built, others[column]], [], self.call(sizes))
                    for sizes in self.cases()
                )
                cells.append(figures([usual / own for usual, own in times]))
            yield line(f"`{file.stem}`", *cells)


def agree(found: list[Any], expected: list[Any], tolerance: float) -> bool:
    return all(
        np.abs(own - right).max(initial=0)
        <= tolerance * (np.abs(right).max(initial=0) or 1)
        for own, right in zip(found, expected, strict=True)
    )


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def heading(*cells: str) -> str:
    return f"\n{line(*cells)}\n|{'---|' * len(cells)}"


def figures(speedups: list[float]) -> str:
    return " / ".join(
        f"{speedup:.{1 if speedup >= 9.995 else 2}f}" for speedup in speedups
    )


def summarise(rows: list[Row], columns: list[str]) -> None:
    def cells(chosen: list[Row], summary: Any) -> Iterator[str]:
        for column in columns:
            found = [each for row in chosen for each in row.speedups.get(column, [])]
            yield figures([summary(found)] if found else [])

    print(heading("geometric mean", *columns))
    for group, members in itertools.groupby(rows, lambda row: row.workload.group):
        print(line(group, *cells(list(members), geometric_mean)))
    print(line(f"all {len(rows)} kernels", *cells(rows, geometric_mean)))
    print(line("the least", *cells(rows, min)))
    own, clang = zip(*(row.compile_seconds for row in rows), strict=True)
    print(
        f"\nA compile takes {median(own) * 1e3:.0f} ms in the median, and {max(own) * 1e3:.0f} ms at most."
    )
    if not math.isnan(clang[0]):
        print(f"Clang takes {median(clang) * 1e3:.0f} ms in the median.")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nc", type=Path)
    parser.add_argument("only", nargs="*", help="folders, groups or kernels")
    parser.add_argument(
        "--columns",
        type=lambda text: text.split(","),
        default="native,avx2,sse4,default",
        help="targets, under `fast` against -ffast-math, or `default` for that model against plain -O3",
    )
    parser.add_argument(
        "--sizes", choices=["stated", "tiny", "odd", "huge"], default="stated"
    )
    parser.add_argument("--misaligned", action="store_true")
    parser.add_argument(
        "--more",
        action="store_true",
        help="time libraries, the two models and Clang too",
    )
    parser.add_argument(
        "--spellings",
        action="store_true",
        help="time `spellings/` against the usual sources",
    )
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    peers.install()
    workloads = sorted(
        map(Workload, [*HERE.glob("suite/*.nc"), *HERE.glob("kernels/*.nc")]),
        key=lambda each: (each.group, each.name),
    )
    if options.only:
        workloads = [
            each
            for each in workloads
            if {each.name, each.group, each.path.parent.name} & {*options.only}
        ]
    if not workloads:
        sys.exit("no kernel, group or folder has such a name")
    columns = options.columns + (
        ["`fast` over default", "library"] if options.more else []
    )
    with tempfile.TemporaryDirectory() as folder:
        if options.spellings:
            print(heading("spelling", *options.columns))
            for workload in workloads:
                if any(HERE.glob(f"spellings/{workload.name}.*.nc")):
                    print(
                        *Race(workload, options, Path(folder)).spellings(),
                        sep="\n",
                        flush=True,
                    )
            return
        rows = []
        print(heading("kernel", "sizes", *columns))
        for workload in workloads:
            rows.append(row := Race(workload, options, Path(folder)).row())
            shown = row.sizes[-1:] if options.sizes == "tiny" else row.sizes
            sizes = " / ".join(
                "×".join(f"{size:,}" for size in case.values()) for case in shown
            )
            speedups = (figures(row.speedups.get(column, [])) for column in columns)
            print(line(f"`{workload.name}`", sizes, *speedups), flush=True)
    summarise(rows, columns)


if __name__ == "__main__":
    main()
