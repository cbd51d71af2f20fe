"""The arguments that are not NumPy arrays of the right type and layout already. `title` names the parameter."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def record(
    fields: list[tuple[str, np.dtype[Any], list[int], int]], size: int
) -> np.dtype[Any]:
    names, types, shapes, offsets = zip(*fields, strict=True)
    formats = [
        (dtype, tuple(shape)) for dtype, shape in zip(types, shapes, strict=True)
    ]
    return np.dtype(
        {"names": names, "formats": formats, "offsets": offsets, "itemsize": size},
        align=True,
    )


def half(bits: int) -> Array:
    return np.array(bits, np.uint16)


def adopt(
    value: Any, dtype: np.dtype[Any], is_written: bool, is_encoded: bool, title: str
) -> Array:
    """An array of this type. With `is_encoded` its integers stand for other numbers."""
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{title} would ignore the mask; pass `.filled(…)` or `.data`")
    if isinstance(value, list | tuple | int | float | complex | np.generic):
        if is_written or is_encoded:
            raise TypeError(
                f"{title} needs an array of {dtype}, not a {type(value).__name__}"
            )
        return converted(value, dtype, title)
    array = view(value, title)
    if array.dtype.name == "bfloat16" and is_encoded and dtype == np.uint16:
        array = array.view(dtype)
    if array.dtype != dtype:
        # Another byte order, or other padding, is only another layout.
        if (
            is_written
            or array.dtype.names != dtype.names
            or not np.can_cast(array.dtype, dtype, "equiv")
        ):
            raise TypeError(f"{title} needs {dtype}, but the array holds {array.dtype}")
        array = array.astype(dtype)
    if is_written and not array.flags.writeable:
        raise ValueError(f"{title} is written, but the array is read-only")
    return array


def view(value: Any, title: str) -> Array:
    try:
        if isinstance(value, np.ndarray):
            return np.asarray(value)
        if hasattr(value, "__dlpack__"):
            return np.from_dlpack(value)
        if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
            return (
                np.asarray(value)
                if np.may_share_memory(value, value)
                else frozen(np.asarray(value))
            )
        return np.asarray(memoryview(value))
    except (TypeError, ValueError, BufferError, RuntimeError) as cause:
        raise TypeError(
            f"{title} needs an array in this processor's memory: {cause}"
        ) from None


def frozen(copy: Array) -> Array:
    """To write to a copy would change nothing."""
    copy = copy.view()
    copy.flags.writeable = False
    return copy


def converted(value: Any, dtype: np.dtype[Any], title: str) -> Array:
    """Python's own numbers have no type of array, so they are rounded to this one. An integer must fit."""
    try:
        if dtype.names or dtype.kind == "c":
            return np.array(value, dtype)
        plain = np.array(value)
        if plain.size and plain.dtype.kind not in {"f": "biuf", "b": "b"}.get(
            dtype.kind, "biu"
        ):
            raise TypeError(f"it holds {plain.dtype}")
        array = plain.astype(dtype)
        if dtype.kind != "f" and not np.array_equal(array, plain):
            raise ValueError("a number is out of its range")
        return array
    except (TypeError, ValueError) as cause:
        raise TypeError(
            f"{title} cannot take this {type(value).__name__}: {cause}"
        ) from None


def place(
    shape: list[int],
    strides: list[int],
    dtype: np.dtype[Any],
    source: Array | None,
    title: str,
) -> Array:
    """A new array with these strides, in elements. With none it is contiguous."""
    if not strides or 0 in shape:
        return (
            np.zeros(shape, dtype)
            if source is None
            else np.array(source, dtype, order="C")
        )
    span = 1 + sum(
        (length - 1) * stride for length, stride in zip(shape, strides, strict=True)
    )
    array: Array = np.ndarray(
        shape,
        dtype,
        np.zeros(span, dtype),
        strides=[stride * dtype.itemsize for stride in strides],
    )
    if source is not None:
        array[...] = source
        if not dtype.names and array.tobytes() != source.tobytes():
            raise ValueError(
                f"{title} has the strides {strides}, which put different elements in one place"
            )
    return array
