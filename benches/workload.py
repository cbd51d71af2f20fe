"""A benchmark kernel: what its comments say, its library, and timed calls of it.

The comments are `// group:`, `// sizes:` (cases, parted by `;`), `// tolerance:` (of the largest
output) and `// fill:` (ranges of inputs, which may be `sorted:`).
"""

import ctypes
import json
import operator
import re
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Sizes = dict[str, int]
Length = int | str | list[Any]

ROUNDS, ROUND_SECONDS = 7, 0.002

# Kernels that take so long together get only two rounds.
SLOW_SECONDS = 0.2
PAGE, LINE = 4096, 64

OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "min": min,
    "max": max,
}


@dataclass(frozen=True)
class Parameter:
    name: str
    mode: str
    type: str
    shape: tuple[Length, ...] = ()

    @property
    def dtype(self) -> np.dtype[Any]:
        kind, bits = (
            ("i", "64") if self.type == "size" else (self.type[0], self.type[1:])
        )
        return np.dtype(f"{kind}{int(bits) // (4 if kind == 'c' else 8)}")

    @property
    def is_pointer(self) -> bool:
        return bool(self.shape) or self.mode != "in" or self.dtype.kind == "c"

    @property
    def c_type(self) -> str:
        if self.is_pointer:
            return "void *"
        return {"f32": "float", "f64": "double"}.get(self.type, f"{self.dtype.name}_t")

    def extents(self, sizes: Sizes) -> list[int]:
        return [evaluate(length, sizes) for length in self.shape]


def evaluate(length: Length, sizes: Sizes) -> int:
    if isinstance(length, list):
        return OPERATORS[length[0]](*(evaluate(side, sizes) for side in length[1:]))
    return sizes[length] if isinstance(length, str) else length


@dataclass(frozen=True)
class Build:
    library: ctypes.CDLL
    parameters: list[Parameter]
    seconds: float


def build(nc: Path, file: Path, options: list[str], output: Path) -> Build:
    start = time.perf_counter()
    subprocess.run([nc, "compile", file, "-o", output, *options], check=True)
    seconds, section = time.perf_counter() - start, output.with_suffix(".json")
    dump = f"--dump-section=.nc.kernels={section}"
    subprocess.run(["objcopy", dump, output, output.with_suffix(".copy")], check=True)
    listed = json.loads(section.read_text())["kernels"][0]["parameters"]
    parameters = [Parameter(**each) for each in listed]
    return Build(ctypes.CDLL(str(output)), parameters, seconds)


class Workload:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.stem
        said = dict(re.findall(r"^// (\w+): (.*)$", path.read_text(), re.MULTILINE))
        self.group, self.tolerance = said["group"], float(said["tolerance"])
        self.fills = dict(re.findall(r"(\w+)=(\S+)", said.get("fill", "")))
        self.cases: list[Sizes] = [
            {name: int(size) for name, size in re.findall(r"(\w+)=(\d+)", case)}
            for case in said["sizes"].split(";")
        ]

    def data(self, parameter: Parameter, sizes: Sizes, seed: int) -> Any:
        dtype, shape = parameter.dtype, parameter.extents(sizes)
        if parameter.type == "size":
            return np.array(sizes[parameter.name], dtype)
        usual = {
            "u": f"0..{min(256**dtype.itemsize, 1 << 16)}",
            "f": "-1..1",
            "c": "-1..1",
        }
        half = min(256**dtype.itemsize // 2, 1 << 15)
        fill = self.fills.get(parameter.name) or usual.get(
            dtype.kind, f"-{half}..{half}"
        )
        low, high = (
            sum(
                sizes[term] if term in sizes else float(term) for term in end.split("+")
            )
            for end in fill.removeprefix("sorted:").split("..")
        )
        parts = np.random.default_rng(seed).uniform(
            low, high, [1 + (dtype.kind == "c"), *shape]
        )
        drawn = parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]
        drawn = np.asarray(np.floor(drawn) if dtype.kind in "iu" else drawn).astype(
            dtype
        )
        return np.sort(drawn) if fill.startswith("sorted:") else drawn


class Call:
    """Each array starts on a cache line, or one element past it, and at its own place in a page."""

    def __init__(
        self,
        workload: Workload,
        parameters: list[Parameter],
        sizes: Sizes,
        misaligned: bool = False,
    ) -> None:
        self.values: list[Any] = []
        self.outputs: list[tuple[Any, Any]] = []
        self.arrays: list[Any] = []
        for position, parameter in enumerate(parameters):
            data = workload.data(parameter, sizes, position)
            if not parameter.is_pointer:
                self.values.append(np.ctypeslib.as_ctypes(data))
                continue
            room = np.empty(data.nbytes + 3 * PAGE, np.uint8)
            place = 13 * LINE * len(self.arrays) % PAGE + misaligned * data.itemsize
            array = np.ndarray(
                data.shape, data.dtype, room, -room.ctypes.data % PAGE + place
            )
            array[...] = data
            self.arrays.append(array)
            self.values.append(ctypes.c_void_p(array.ctypes.data))
            if parameter.mode != "in":
                self.outputs.append((array, data))

    def reset(self) -> None:
        for array, data in self.outputs:
            array[...] = data

    def results(self, kernel: Any) -> list[Any]:
        self.reset()
        if status := kernel(*self.values):
            raise RuntimeError(f"a call has returned {status}")
        return [
            array.astype(np.result_type(array, np.float64)) for array, _ in self.outputs
        ]


class Timer:
    """Repeats calls from C, so that Python takes no part in their time."""

    def __init__(self, parameters: list[Parameter], output: Path) -> None:
        names = [f"a{position}" for position in range(len(parameters))]
        declared = ", ".join(
            f"{each.c_type} {name}"
            for each, name in zip(parameters, names, strict=True)
        )
        source = f"""#include <stdint.h>
            #include <time.h>
            static double now(void) {{ struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + 1e-9 * t.tv_nsec; }}
            double repeat(int (*kernel)({declared}), long count, {declared}) {{
                double start = now();
                for (long k = 0; k < count; k++) kernel({", ".join(names)});
                return (now() - start) / count;
            }}"""
        command = ["cc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", str(output)]
        subprocess.run(command, input=source.encode(), check=True)
        self.repeat = ctypes.CDLL(str(output)).repeat
        self.repeat.restype = ctypes.c_double

    def seconds(self, kernel: Any, call: Call, count: int = 1) -> float:
        call.reset()
        return float(self.repeat(kernel, ctypes.c_long(count), *call.values))

    def least_seconds(self, kernels: list[Any], call: Call) -> list[float]:
        """The kernels take turns, so that all meet the same noise."""
        least = [self.seconds(kernel, call) for kernel in kernels]
        for _ in range(ROUNDS + 1 if sum(least) < SLOW_SECONDS else 2):
            for position, kernel in enumerate(kernels):
                count = max(1, int(ROUND_SECONDS / least[position]))
                least[position] = min(
                    least[position], self.seconds(kernel, call, count)
                )
        return least
