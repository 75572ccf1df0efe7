"""The rules for a destination that shares memory with a source."""

from functools import lru_cache

import numpy as np

from pyshmem.device._values.rounding import Array
from pyshmem.device.asc._vector.layouts import Formula, LaneLayout, Operand, address_of
from pyshmem.errors import InvalidArgument


def feeds_back(call: str, dst: Operand, source: Operand, may_accumulate: bool) -> bool:
    """Whether a repeat reads what an earlier one wrote. Raises if the hardware does not allow the overlap."""
    distance = address_of(source.pointer) - address_of(dst.pointer)
    if distance == 0 and source.layout is dst.layout and not dst.layout.revisits:
        return False
    sizes = dst.pointer.dtype.itemsize, source.pointer.dtype.itemsize
    shifted, fed_back = _hazards(dst.layout, source.layout, *sizes, distance)
    if shifted:
        raise InvalidArgument(
            f"{call}'s destination overlaps a source that starts {distance} bytes from it, in {dst.pointer.allocation}",
            fix="within a repeat, the destination and the source must be exactly the same elements, or must not "
            "overlap at all",
        )
    if fed_back and not (may_accumulate and 0 in (dst.layout.repeat_step, source.layout.repeat_step)):
        raise InvalidArgument(
            f"a repeat of {call} reads what an earlier repeat wrote, in {dst.pointer.allocation}: they overlap",
            fix="use another destination; only src1 of add, sub, mul, max and min may read an earlier repeat's "
            "result, and only with a repeat stride of 0",
        )
    return fed_back


@lru_cache(maxsize=256)
def _hazards(dst: LaneLayout, source: LaneLayout, dst_size: int, source_size: int, distance: int) -> tuple[bool, bool]:
    unit = max(dst_size, source_size)
    written, read = dst.indices * dst_size // unit, (source.indices * source_size + distance) // unit
    writer, reader = np.nonzero(dst.lanes.active)[0], np.nonzero(source.lanes.active)[0]
    places, first = np.unique(written, return_index=True)
    found = np.searchsorted(places, read).clip(max=places.size - 1)
    fed_back = (places[found] == read) & (writer[first[found]] < reader)
    # A repeat reads before it writes, so casts between widths can share bytes that no later repeat needs.
    if dst_size != source_size or written.size != read.size:
        return False, bool(fed_back.any())
    repeats = dst.lanes.repeats
    shifted = np.isin(read * repeats + reader, written * repeats + writer) & (read != written)
    return bool(shifted.any()), bool(fed_back.any())


def accumulating(formula: Formula, dst: Operand, src1: Operand) -> Formula:
    """`formula`, run one repeat after another so that src1 sees the results so far."""
    distance = (address_of(src1.pointer) - address_of(dst.pointer)) // dst.pointer.dtype.itemsize
    written, read = dst.layout.indices + max(-distance, 0), src1.layout.indices + max(distance, 0)
    per_repeat = dst.layout.lanes.bits.bit_count()

    def in_turn(first: Array, second: Array) -> Array:
        memory = np.empty(max(written.max(), read.max()) + 1, second.dtype)
        memory[read] = second
        for start in range(0, first.size, per_repeat):
            repeat = slice(start, start + per_repeat)
            memory[written[repeat]] = formula(first[repeat], memory[read[repeat]])
        return memory.take(written)

    return in_turn
