"""Compiling and loading."""

import functools
import inspect
import keyword
import os
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._native import Kernel, Library

AnyPath = str | os.PathLike[str]


class Module:
    """The kernels of one file, as attributes."""

    def __init__(
        self, library: Library, origin: tuple[str, list[str]] | None = None
    ) -> None:
        # No kernel's name has a space, so none hides these.
        vars(self).update({"nc library": library, "nc origin": origin})
        vars(self).update(
            {kernel.__name__: kernel for kernel in map(documented, library.kernels())}
        )

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Kernel: ...

    def __dir__(self) -> list[str]:
        return [name for name, value in vars(self).items() if isinstance(value, Kernel)]

    def __repr__(self) -> str:
        return f"<nc module with {', '.join(dir(self))}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle, (library_of(self).to_bytes(),)


def compile(source: str, **options: Any) -> Module:
    """Compiles source text. The options are those of `load`."""
    return build("source.nc", [f"--source-text={source}", "--untuned"], options)


def load(path: AnyPath, **options: Any) -> Module:
    """Compiles a source file, or loads a shared object that nc has written.

    The options are those of `nc compile`: `fp_model="fast"`, `target="avx2"`, `fp_check=True`, `defines={"N": 8}`.
    """
    with open(path, "rb") as file:
        is_library = file.read(4) == b"\x7fELF"
    if not is_library:
        return build(path_word(path), [], options)
    if options:
        raise ValueError(
            f"`{path}` has been compiled already, so it takes no `{next(iter(options))}`"
        )
    return Module(Library.from_bytes(Path(path).read_bytes(), os.fspath(path)))


def build(file: str, words: list[str], options: Mapping[str, Any]) -> Module:
    library, asides = Library.compile([file, *words, *flags(options)])
    for aside in asides:
        if not aside.startswith("note: "):
            warnings.warn(aside.removeprefix("warning: "), stacklevel=3)
    meaning = {
        name: value
        for name, value in options.items()
        if name == "fp_model" or not name.startswith(("fp_", "untuned"))
    }
    return Module(library, (file, [*words[:1], *flags(meaning)]))


def path_word(path: AnyPath) -> str:
    """So that it is not taken for an option."""
    text = os.fspath(path)
    return f"./{text}" if text.startswith("-") else text


def flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if name == "defines":
            yield from (
                f"-D{const}={str(own).lower() if isinstance(own, bool) else own}"
                for const, own in value.items()
            )
        elif value is True:
            yield flag
        elif isinstance(value, list | tuple):
            yield f"{flag}={','.join(map(str, value))}"
        elif value is not None and value is not False:
            yield f"{flag}={value}"


def documented(kernel: Kernel) -> Kernel:
    name, doc, parameters = kernel._describe()
    kernel.__name__ = name
    kernel.__doc__ = "\n".join(
        [doc, "", *(f"{own}: {type_name}" for own, type_name, _ in parameters)]
    ).strip()
    listed = [
        inspect.Parameter(
            own + "_" * keyword.iskeyword(own), inspect.Parameter.POSITIONAL_OR_KEYWORD
        )
        if is_positional
        else inspect.Parameter(
            own + "_" * keyword.iskeyword(own),
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
        )
        for own, _, is_positional in sorted(
            parameters, key=lambda parameter: not parameter[2]
        )
    ]
    kernel.__signature__ = inspect.Signature(listed, __validate_parameters__=False)
    return kernel


def library_of(module: Module) -> Library:
    library: Library = vars(module)["nc library"]
    return library


def origin_of(subject: Module | AnyPath) -> tuple[str, list[str]]:
    """The file and the options, for a command."""
    origin: tuple[str, list[str]] | None = (
        vars(subject)["nc origin"]
        if isinstance(subject, Module)
        else (path_word(subject), [])
    )
    if origin is None:
        raise ValueError(
            "this needs the source, which a compiled library does not have"
        )
    return origin


@functools.lru_cache(maxsize=64)
def unpickle(library: bytes) -> Module:
    return Module(Library.from_bytes(library, "a pickled library"))


def unpickle_kernel(library: bytes, name: str) -> Kernel:
    kernel: Kernel = getattr(unpickle(library), name)
    return kernel
