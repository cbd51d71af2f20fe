"""The C compilers and the libraries that nc is timed beside. micromamba installs them on first use."""

import ctypes
import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

HOME = Path(os.environ.get("NC_PEERS", Path.home() / ".cache/nc-peers"))
PACKAGES = {"cc": ["gcc_linux-64=16", "clang=23"], "libs": ["fftw", "sleef"]}

LEVELS = {
    "native": "native",
    "avx512": "x86-64-v4",
    "avx2": "x86-64-v3",
    "sse4": "x86-64-v2",
    "sse2": "x86-64",
}

SYSTEM = ["--sysroot=/", "-isystem", "/usr/include/x86_64-linux-gnu"]
GCC = [str(HOME / "cc/bin/x86_64-conda-linux-gnu-gcc"), *SYSTEM]
CLANG = [str(HOME / "cc/bin/clang"), *SYSTEM, "-fveclib=libmvec"]
UNROLL = ["-funroll-loops", "-fvariable-expansion-in-unroller"]
COMPILERS = [
    [*compiler, f"-mprefer-vector-width={bits}"]
    for compiler, bits in [
        (GCC, 256),
        (GCC, 512),
        (GCC + UNROLL, 512),
        (CLANG, 256),
        (CLANG, 512),
    ]
]


def install() -> None:
    for folder, packages in PACKAGES.items():
        if not (HOME / folder).exists():
            place = ["--prefix", str(HOME / folder), "--channel", "conda-forge"]
            subprocess.run(
                ["micromamba", "create", "--yes", *place, *packages], check=True
            )
    if not (HOME / "py").exists():
        subprocess.run([sys.executable, "-m", "venv", HOME / "py"], check=True)
        subprocess.run([HOME / "py/bin/pip", "install", "scipy-openblas32"], check=True)


def compiled(
    file: Path, compiler: list[str], libraries: tuple[str, ...] = ()
) -> ctypes.CDLL:
    """Another command links it, as `-ffast-math` would there make the whole process flush subnormals."""
    flags = next(
        line
        for line in Path("/proc/cpuinfo").read_text().splitlines()
        if line.startswith("flags")
    )
    key = hashlib.sha256(
        " ".join([file.read_text(), flags, *compiler, *libraries]).encode()
    ).hexdigest()
    output = HOME / "twins" / f"{key[:24]}.so"
    if not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        unlinked = output.with_suffix(".o")
        subprocess.run(
            [*compiler, "-w", "-fPIC", "-c", file, "-o", unlinked], check=True
        )
        subprocess.run(
            ["cc", "-shared", unlinked, *libraries, "-lmvec", "-lm", "-o", output],
            check=True,
        )
    return ctypes.CDLL(str(output))


def twins(file: Path, target: str, is_fast: bool) -> list[ctypes.CDLL]:
    flags = [
        "-O3",
        f"-march={LEVELS[target]}",
        "-ffast-math" if is_fast else "-fno-math-errno",
    ]
    return [compiled(file, compiler + flags) for compiler in COMPILERS]


def reference(file: Path) -> ctypes.CDLL:
    return compiled(file, ["cc", "-O1", "-ffp-contract=off"])


def library(wrapper: Path) -> ctypes.CDLL:
    """The wrapper's first line names the library that it calls."""
    name = wrapper.read_text().partition("\n")[0].split()[-1]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ.pop("OPENBLAS_CORETYPE", None)
    blas = "py/lib/*/site-packages/scipy_openblas32/lib/libscipy_openblas*.so"
    path = next(HOME.glob(blas if name == "openblas" else f"libs/lib/lib{name}.so"))
    compiler = ["cc", "-O2", "-march=native", f"-I{HOME}/libs/include"]
    return compiled(wrapper, compiler, (str(path), f"-Wl,-rpath,{path.parent}"))


def clang_seconds(file: Path, output: Path) -> float:
    start = time.perf_counter()
    subprocess.run(
        [*CLANG, "-O3", "-march=native", "-ffast-math", "-w", "-c", file, "-o", output],
        check=True,
    )
    return time.perf_counter() - start
