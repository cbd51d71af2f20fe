"""Compiles numeric kernels, written as plain loops, to SIMD code that takes NumPy arrays.

>>> import nc, numpy
>>> m = nc.compile("kernel total(n: size, x: [f64; n]) -> f64 { sum(x) }")
>>> m.total(numpy.arange(4.0))
6.0
"""

from ._module import Module, compile, load
from ._native import VERSION as __version__
from ._native import CompileError, Error, Kernel, KernelError
from ._reports import Report, analyze, bench, fp_report, precision, tune

__all__ = [
    "CompileError",
    "Error",
    "Kernel",
    "KernelError",
    "Module",
    "Report",
    "__version__",
    "analyze",
    "bench",
    "compile",
    "fp_report",
    "load",
    "precision",
    "tune",
]
