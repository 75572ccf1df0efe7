# Compiled: every ACLSHMEM transfer passes here.
"""The two sides of a transfer, from a call's arguments."""

from collections.abc import Callable
from typing import Any, final

import numpy as np

from pyshmem.base.arguments import Whole, whole_number
from pyshmem.calls.rows import non_contiguous_copy_param, refuse_overlap, row_regions
from pyshmem.fabric.pointers import as_pointer, on_pe, typed_pointer
from pyshmem.memory.allocations import Allocation, DataType, data_type
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer, Region
from pyshmem.session import this_pe

PUT, GET = True, False


@final
class FamilyCall:
    """One function of a family. The names of its arguments are worded now, so that a call formats no text."""

    name: str
    caller: Callable[[], Any]
    dtype: DataType | None
    is_void: bool  # it takes pointers of any type, and `dtype` only gives a size
    destination: str
    source: str
    count: str
    signal_word: str
    words: str
    mask: str

    def __init__(self, name: str, caller: Callable[[], Any], dtype: str | None = None, is_void: bool = False) -> None:
        self.name, self.caller, self.dtype, self.is_void = name, caller, data_type(dtype) if dtype else None, is_void
        self.destination, self.source, self.count = f"{name}'s destination", f"{name}'s source", f"{name}'s count"
        self.signal_word, self.words, self.mask = f"{name}'s signal word", f"{name}'s ivars", f"{name}'s mask"


def peer(call: str, pe: Any, what: str = "PE") -> int:
    return whole_number(pe, f"{call}'s {what}", 0, this_pe().require_world(call).n_pes - 1)


def element_pointer(call: FamilyCall, value: Any, role: str) -> Pointer:
    """A pointer with the call's element type, if the call has one."""
    pointer: Pointer = as_pointer(value, role)
    dtype = call.dtype
    if dtype is None or pointer.dtype is dtype:
        return pointer
    return pointer.view(dtype) if call.is_void else typed_pointer(pointer, dtype, role)


def regions(
    call: FamilyCall, dst: Any, src: Any, count: Any, pe: Any, putting: bool, most: Whole
) -> tuple[Region, Region]:
    """The source and the target of a contiguous or a 2-D transfer."""
    origin: Pointer
    destination: Pointer
    if not isinstance(count, int) and isinstance(count, non_contiguous_copy_param):
        return row_regions(call.name, *_pointers(call, dst, src, pe, putting), count)
    count = whole_number(count, call.count, 0, most)
    if not count and (dst is None or src is None):
        peer(call.name, pe)
        nothing = as_pointer(np.empty(0, np.uint8), call.source).region(0)
        return nothing, nothing
    origin, destination = _pointers(call, dst, src, pe, putting)
    source: Region = origin.region(count)
    target: Region = destination.region(count)
    if source.allocation is target.allocation and source.low < target.high and target.low < source.high:
        refuse_overlap(call.name, source, target)
    return source, target


def strided_regions(
    call: FamilyCall, dst: Any, src: Any, dst_stride: Any, src_stride: Any, count: Any, pe: Any, putting: bool
) -> tuple[Region, Region]:
    origin, destination = _pointers(call, dst, src, pe, putting)
    shape, size = (whole_number(count, call.count),), origin.dtype.itemsize
    source = origin.strided(shape, (size * whole_number(src_stride, f"{call.source} stride", 1, 2**63 - 1),))
    target = destination.strided(shape, (size * whole_number(dst_stride, f"{call.destination} stride", 1, 2**63 - 1),))
    refuse_overlap(call.name, source, target)
    return source, target


def is_on_another_host(remote: Region) -> bool:
    buffer: Allocation = remote.allocation
    return buffer.window is not None and buffer.window.remote is not None and not buffer.address


def _pointers(call: FamilyCall, dst: Any, src: Any, pe: Any, putting: bool) -> tuple[Pointer, Pointer]:
    """The source and the target, with the remote one on its PE."""
    target: Pointer = element_pointer(call, dst, call.destination)
    source: Pointer = element_pointer(call, src, call.source)
    if target.dtype is not source.dtype:
        target = target.view(source.dtype) if target.dtype is uint8 else target
        source = typed_pointer(source, target.dtype, call.source)
    if putting:
        return source, on_pe(target, pe, call.destination)
    return on_pe(source, pe, call.source), target
