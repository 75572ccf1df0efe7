"""A tensor's values for a debugger. Nothing here passes the door, so looking orders nothing and reads nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.text import format_ranges
from pyshmem.location.sites import calling_site
from pyshmem.machine.layouts import Layout
from pyshmem.memory.pointers import Pointer, Region, is_local
from pyshmem.memory.spaces import POISON
from pyshmem.session import this_session
from pyshmem.values.marks import READ_AT

WRITTEN, SUSPECT, UNWRITTEN = range(3)  # a suspect was made from unwritten data, or may be poison
_BRIEF = 32  # elements


def states_of(region: Region) -> NDArray[np.int8]:
    """For each element. Without the checker, only poison shows, and an integer may hold that on purpose."""
    observer, size = this_session().inspection.unwritten, region.dtype.itemsize
    if observer is not None and observer.knows(region):
        marks = observer.propagation().load(region, None)
        marks = (np.zeros(region.nbytes, np.uint32) if marks is None else marks).reshape(-1, size)
        is_raw = ((marks != 0) & (marks >> READ_AT == 0)).any(axis=1)
        states = np.where(is_raw, UNWRITTEN, marks.any(axis=1) * SUSPECT)
    elif is_local(region.allocation):
        is_poison = (region.view().copy().reshape(-1).view(np.uint8).reshape(-1, size) == POISON).all(axis=1)
        states = is_poison * (UNWRITTEN if region.dtype.is_float() or observer is not None else SUSPECT)
    else:
        states = np.zeros(region.count)
    return states.astype(np.int8).reshape(region.shape)


def run_shown(pointer: Pointer, position: str, count: int, is_brief: bool) -> str:
    """Some elements from a pointer on, as far as they lie in its buffer."""
    region = pointer.region(max(min(count, pointer.room), 0))
    return _shown(pointer, position, [region], lambda parts, _: parts[0], is_brief)


def with_matrix(name: str, pointer: Pointer, layout: Layout, caller: FrameType) -> str:
    """The values are left out if `caller` is pyshmem itself, which names the matrix in an error."""
    if calling_site(caller) is None:
        return name
    first = pointer + layout.offset(0, 0)
    return f"{name}, {_shown(first, '', layout.regions(pointer), _gatherer(layout), False)}"


def _gatherer(layout: Layout) -> Callable[[list[NDArray[Any]], Any], NDArray[Any]]:
    def gather(parts: list[NDArray[Any]], dtype: Any) -> NDArray[Any]:
        matrix = np.empty(layout.shape, dtype)
        for place, part in zip(layout.split(matrix), parts, strict=True):
            place[...] = part
        return matrix

    return gather


def _shown(
    first: Pointer, position: str, regions: Sequence[Region], gather: Callable[..., NDArray[Any]], is_brief: bool
) -> str:
    buffer = first.allocation
    if is_local(buffer):
        address = f"{buffer.space} address {buffer.offset + first.offset}"
    else:
        address = f"address {int(first):#x}" if buffer.address else "on another host"
    heading = ", ".join(filter(None, [position, address]))
    if not all(region.reachable(False) for region in regions):
        return f"{heading}, which cannot be read"
    values = gather([region.view() for region in regions], first.dtype.dtype)
    states = gather([states_of(region) for region in regions], np.int8)
    for state, words in ((UNWRITTEN, "unwritten (--)"), (SUSPECT, "suspect (?)")):
        if (found := np.flatnonzero(states == state)).size:
            heading += f", {words}: {format_ranges(found.tolist(), 4)}"

    def cell(at: Any) -> str:
        return "--" if states.flat[at] == UNWRITTEN else str(values.flat[at]) + "?" * int(states.flat[at])

    options: dict[str, Any] = {"threshold": _BRIEF, "max_line_width": 1 << 20} if is_brief else {}
    most = 1 << 20  # NumPy shows only the two ends of a long run
    places = (
        np.arange(values.size) if values.size <= most else np.r_[: most // 2, values.size - most // 2 : values.size]
    )
    text = np.array2string(
        places.reshape(values.shape if values.size <= most else -1), formatter={"all": cell}, **options
    )
    return f"{heading}; {values.size} elements:{' ' if is_brief else chr(10)}{text}"
