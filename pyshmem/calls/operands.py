"""The two sides of a transfer, from a call's arguments."""

from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.calls.table import Call
from pyshmem.errors import InvalidArgument
from pyshmem.fabric.pointers import as_pointer, on_pe, typed_pointer
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer, Region
from pyshmem.session import this_pe

__all__ = ["non_contiguous_copy_param"]

PUT, GET = True, False


class non_contiguous_copy_param:
    """In place of a count: `repeat` rows of `length` elements, whose starts are `src_ld` and `dst_ld` apart."""

    __slots__ = ("dst_ld", "length", "repeat", "src_ld")

    def __init__(self, repeat: int = 0, length: int = 0, src_ld: int = 0, dst_ld: int = 0) -> None:
        self.repeat, self.length, self.src_ld, self.dst_ld = repeat, length, src_ld, dst_ld

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)}" for name in ("repeat", "length", "src_ld", "dst_ld"))
        return f"non_contiguous_copy_param({fields})"


def peer(call: str, pe: Any, what: str = "PE") -> int:
    return whole_number(pe, f"{call}'s {what}", 0, this_pe().require_world(call).n_pes - 1)


def element_pointer(call: Call, value: Any, role: str) -> Pointer:
    """A pointer with the call's element type, if the call has one."""
    if call.dtype is None:
        return as_pointer(value, role)
    if call.is_void:
        return as_pointer(value, role).view(call.dtype)
    return typed_pointer(value, call.dtype, role)


def regions(call: Call, dst: Any, src: Any, count: Any, pe: Any, putting: bool, most: int) -> tuple[Region, Region]:
    """The source and the target of a contiguous or a 2-D transfer."""
    if type(count) is not int or not 0 <= count <= most:
        if isinstance(count, non_contiguous_copy_param):
            return _rows(call, *_pointers(call, dst, src, pe, putting), count)
        count = whole_number(count, call.count, 0, most)
    if not count and (dst is None or src is None):
        peer(call.name, pe)
        nothing = as_pointer(np.empty(0, np.uint8), call.source).region(0)
        return nothing, nothing
    origin, destination = _pointers(call, dst, src, pe, putting)
    source, target = origin.region(count), destination.region(count)
    if source.allocation is target.allocation:
        _refuse_overlap(call, source, target)
    return source, target


def strided_regions(
    call: Call, dst: Any, src: Any, dst_stride: Any, src_stride: Any, count: Any, pe: Any, putting: bool
) -> tuple[Region, Region]:
    origin, destination = _pointers(call, dst, src, pe, putting)
    shape, size = (whole_number(count, call.count),), origin.dtype.itemsize
    source = origin.strided(shape, (size * whole_number(src_stride, f"{call.source} stride", 1, 2**63 - 1),))
    target = destination.strided(shape, (size * whole_number(dst_stride, f"{call.destination} stride", 1, 2**63 - 1),))
    _refuse_overlap(call, source, target)
    return source, target


def _pointers(call: Call, dst: Any, src: Any, pe: Any, putting: bool) -> tuple[Pointer, Pointer]:
    """The source and the target, with the remote one on its PE."""
    dtype = call.dtype
    if not (type(dst) is type(src) is Pointer and dst.dtype is src.dtype is dtype):
        dst, src = element_pointer(call, dst, call.destination), element_pointer(call, src, call.source)
        if dst.dtype is uint8:
            dst = dst.view(src.dtype)
        src = typed_pointer(src, dst.dtype, call.source)
    if putting:
        return src, on_pe(dst, pe, call.destination)
    return on_pe(src, pe, call.source), dst


def _rows(call: Call, origin: Pointer, destination: Pointer, rows: non_contiguous_copy_param) -> tuple[Region, Region]:
    repeat = whole_number(rows.repeat, f"{call.name}'s repeat", 0, UINT32_MAX)
    length = whole_number(rows.length, f"{call.name}'s length", 0, UINT32_MAX)
    size = origin.dtype.itemsize

    def side(start: Pointer, field: str) -> Region:
        distance = whole_number(getattr(rows, field), f"{call.name}'s {field}", 0, UINT32_MAX)
        if distance < length and repeat > 1:
            raise InvalidArgument(
                f"{call.name}'s rows overlap: {field} is {distance}, but a row's length is {length}",
                fix=f"{field} is the distance between the starts of two rows, not the gap between them",
            )
        return start.strided((repeat, length), (distance * size, size))

    source, target = side(origin, "src_ld"), side(destination, "dst_ld")
    _refuse_overlap(call, source, target)
    return source, target


def _refuse_overlap(call: Call, source: Region, target: Region) -> None:
    """A copy onto itself is harmless, and loops over all PEs make one. Any other overlap has no defined result."""
    if source.allocation is not target.allocation or max(source.low, target.low) >= min(source.high, target.high):
        return
    if (source.low, source.high) == (target.low, target.high):
        return
    source.check(call.name, False)
    target.check(call.name, True)
    if not source.dense:
        starts, others, size = source.offsets().ravel(), target.offsets().ravel(), source.dtype.itemsize
        if np.array_equal(starts.searchsorted(others - size, "right"), starts.searchsorted(others + size, "left")):
            return
    raise InvalidArgument(
        f"{call.name}'s source, {source}, overlaps its destination, bytes [{target.low}, {target.high})",
        fix="copy through a second buffer",
    )
