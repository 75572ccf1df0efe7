"""Transfers of rows, and the rule that the two sides of any transfer must not overlap."""

import numpy as np

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.errors import InvalidArgument
from pyshmem.memory.pointers import Pointer, Region

__all__ = ["non_contiguous_copy_param"]


class non_contiguous_copy_param:
    """In place of a count: `repeat` rows of `length` elements, whose starts are `src_ld` and `dst_ld` apart."""

    __slots__ = ("dst_ld", "length", "repeat", "src_ld")

    def __init__(self, repeat: int = 0, length: int = 0, src_ld: int = 0, dst_ld: int = 0) -> None:
        self.repeat, self.length, self.src_ld, self.dst_ld = repeat, length, src_ld, dst_ld

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)}" for name in ("repeat", "length", "src_ld", "dst_ld"))
        return f"non_contiguous_copy_param({fields})"


def row_regions(
    call: str, origin: Pointer, destination: Pointer, rows: non_contiguous_copy_param
) -> tuple[Region, Region]:
    repeat = whole_number(rows.repeat, f"{call}'s repeat", 0, UINT32_MAX)
    length = whole_number(rows.length, f"{call}'s length", 0, UINT32_MAX)
    size = origin.dtype.itemsize

    def side(start: Pointer, field: str) -> Region:
        distance = whole_number(getattr(rows, field), f"{call}'s {field}", 0, UINT32_MAX)
        if distance < length and repeat > 1:
            raise InvalidArgument(
                f"{call}'s rows overlap: {field} is {distance}, but a row's length is {length}",
                fix=f"{field} is the distance between the starts of two rows, not the gap between them",
            )
        return start.strided((repeat, length), (distance * size, size))

    source, target = side(origin, "src_ld"), side(destination, "dst_ld")
    refuse_overlap(call, source, target)
    return source, target


def refuse_overlap(call: str, source: Region, target: Region) -> None:
    """A copy onto itself is harmless, and loops over all PEs make one. Any other overlap has no defined result."""
    if source.allocation is not target.allocation or max(source.low, target.low) >= min(source.high, target.high):
        return
    if (source.low, source.high) == (target.low, target.high):
        return
    source.check(call, False)
    target.check(call, True)
    if not source.dense:
        starts, others, size = source.offsets().ravel(), target.offsets().ravel(), source.dtype.itemsize
        if np.array_equal(starts.searchsorted(others - size, "right"), starts.searchsorted(others + size, "left")):
            return
    raise InvalidArgument(
        f"{call}'s source, {source}, overlaps its destination, bytes [{target.low}, {target.high})",
        fix="copy through a second buffer",
    )
