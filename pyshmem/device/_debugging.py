"""What a person asks for while looking for a wrong number. Each call loads its machinery when it is made."""

from typing import Any

import numpy as np

from pyshmem.base.arguments import whole_number
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.fabric.pointers import as_pointer, is_torch_tensor
from pyshmem.memory.pointers import Region
from pyshmem.session import this_session

__all__ = ["origin", "print_ub_map"]
__tracebackhide__ = True


def origin(array: Any, index: int | tuple[int, ...]) -> str:
    """The chain of instructions that made one element, newest first, across pipes, cores and PEs.

    `index` is a tuple, or one number that counts all elements in row-major order. It needs PYSHMEM_HISTORY=1.
    Any one PE may call it, whatever the others are doing.
    """
    from pyshmem.values.origin import Search

    session = this_session()
    if not session.pe.settings.history and session.inspection.history is None:
        raise InvalidState("origin needs a history, and none is kept", fix="run again with PYSHMEM_HISTORY=1")
    assert session.inspection.history is not None
    element = _element(array, index)
    element.check("origin", False)
    return Search(session.pe, session.inspection.history).origin_of(element, f"Element {_plain(index)}")


def print_ub_map() -> None:
    """Print the running core's map of UB: its queues, buffers and staging, and the state of each."""
    from pyshmem.device.asc._ub_map import ub_map

    print(ub_map(), flush=True)


def _element(array: Any, index: Any) -> Region:
    if not (isinstance(array, np.ndarray) or is_torch_tensor(array)):
        return (as_pointer(array, "origin's array") + whole_number(index, "origin's index")).region(1)
    shape = tuple(array.shape)
    if not isinstance(index, tuple):
        index = np.unravel_index(_within(index, int(np.prod(shape))), shape)
    if len(index) != len(shape):
        raise InvalidArgument(f"origin's index is {index}, but the array has the shape {shape}")
    places = [_within(at, size) for at, size in zip(index, shape, strict=True)]
    return as_pointer(array[(*[slice(at, at + 1) for at in places], ...)], "origin's array").region(1)


def _plain(index: Any) -> object:
    return [int(at) for at in index] if isinstance(index, tuple) else int(index)


def _within(index: Any, size: int) -> int:
    return whole_number(index, "origin's index", -size, size - 1) % size
