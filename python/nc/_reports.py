"""The commands that make reports. Each takes a module or a source file, and its command's options as keywords."""

import html
import json
from collections.abc import Mapping
from typing import Any

from . import _native
from ._module import AnyPath, Module, flags, library_of, origin_of

Inputs = Mapping[str, object] | None


class Report:
    """It prints as the command's text, and a notebook shows its page. `data` is the command's JSON."""

    def __init__(self, text: str, data: str, page: str) -> None:
        self.text, self.html = text, page
        self.data: Any = json.loads(data)

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # A frame keeps the page's style from the notebook's.
        return f'<iframe sandbox="allow-same-origin" srcdoc="{html.escape(self.html)}" style="width:100%;height:32rem;border:0;resize:vertical"></iframe>'


def analyze(
    subject: Module | AnyPath, kernel: str | None = None, **options: Any
) -> Report:
    """Proves a bound on the round-off error of each output, as `nc analyze` does."""
    return run("analyze", subject, None, None, {**options, "kernel": kernel})


def precision(
    subject: Module | AnyPath,
    kernel: str | None = None,
    sizes: Inputs = None,
    **options: Any,
) -> Report:
    """Tunes a kernel's types, as `nc precision` does."""
    return run("precision", subject, kernel, sizes, options)


def bench(
    subject: Module | AnyPath,
    kernel: str | None = None,
    inputs: Inputs = None,
    **options: Any,
) -> Report:
    """Times a kernel, as `nc bench` does: `bench(m, inputs={"n": "100:1000:100"})`."""
    return run("bench", subject, kernel, inputs, options)


def tune(
    subject: Module | AnyPath,
    kernel: str | None = None,
    inputs: Inputs = None,
    **options: Any,
) -> Report:
    """Searches for a faster schedule, as `nc tune` does. Load the file again to use it."""
    if any(word.startswith("--source-text=") for word in origin_of(subject)[1]):
        raise ValueError(
            "a schedule is saved beside its source, so tuning needs a file"
        )
    return run("tune", subject, kernel, inputs, options)


def fp_report(module: Module) -> Report:
    """What the floating-point checks of a module have found so far."""
    forms = library_of(module).check_report()
    if forms is None:
        raise ValueError("the module has no checks; load it with `fp_check=True`")
    return Report(*forms)


def run(
    command: str,
    subject: Module | AnyPath,
    kernel: str | None,
    inputs: Inputs,
    options: Mapping[str, Any],
) -> Report:
    file, words = origin_of(subject)
    arguments = [
        *filter(None, [kernel]),
        *(f"{name}={value}" for name, value in (inputs or {}).items()),
    ]
    return Report(
        *_native.report(
            ["nc", command, *words, *flags(options), "--", file, *arguments]
        )
    )
