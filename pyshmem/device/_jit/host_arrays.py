"""Host arrays that are not in C order. pyasc copies them in row by row, and back, and its programs may rely on that."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from pyshmem.fabric.pointers import as_pointer, is_torch_tensor
from pyshmem.machine.streams import Stream
from pyshmem.memory.pointers import pointer_into

__tracebackhide__ = True


def needs_flat_copies(args: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """Only a program that imports us as `asc` gets copies. Otherwise a kernel always works on the array's own bytes."""
    is_ours = getattr(sys.modules.get("asc"), "__name__", "") == "pyshmem.device.asc"
    return is_ours and any(map(_is_scattered, (*args, *keywords.values())))


def launch_on_flat_copies(
    launch: Callable[..., None], stream: Stream | None, args: tuple[Any, ...], keywords: dict[str, Any]
) -> None:
    """Run the launch to its end, and copy back what it changed."""
    if stream is not None:
        stream.synchronise()
    originals = {id(value): value for value in (*args, *keywords.values()) if _is_scattered(value)}
    copies = {key: _flat(value) for key, value in originals.items()}
    before = {key: _bytes(flat) for key, flat in copies.items()}
    launch(
        *[copies.get(id(value), value) for value in args],
        **{name: copies.get(id(value), value) for name, value in keywords.items()},
    )
    if stream is not None:
        stream.synchronise()
    for key, original in originals.items():
        if _bytes(copies[key]) != before[key]:  # an input may be read-only, or share its memory with an output
            (original.detach() if is_torch_tensor(original) else original)[...] = copies[key]


def _is_scattered(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return not value.flags.c_contiguous and pointer_into(value) is None
    return is_torch_tensor(value) and not value.is_contiguous() and not getattr(value, "is_npu", False)


def _flat(array: Any) -> Any:
    return array.detach().contiguous() if is_torch_tensor(array) else np.ascontiguousarray(array)


def _bytes(flat: Any) -> bytes:
    return bytes(as_pointer(flat, "an array").allocation)
