"""Which bytes of an operand a set of lanes touches."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import whole_number
from pyshmem.device._values.tensors import BLOCK
from pyshmem.device.asc._vector.lanes import Lanes
from pyshmem.memory.pointers import Pointer, Region

Formula = Callable[..., NDArray[Any]]
Strides = tuple[int, int]  # between blocks and between repeats


def strides_of(call: str, owner: Any, block: str, repeat: str, most_block: int, most_repeat: int) -> Strides:
    """Two strides, by their names in a parameter struct or among bound arguments."""
    read = owner.__getitem__ if isinstance(owner, dict) else owner.__getattribute__
    return (
        whole_number(read(block), f"{call}'s {block}", 0, most_block),
        whole_number(read(repeat), f"{call}'s {repeat}", 0, most_repeat),
    )


class LaneLayout:
    """Where lanes lie, in elements: `per_block` lanes are neighbours, and then comes a step to the next block."""

    def __init__(self, lanes: Lanes, per_block: int, block_step: int, repeat_step: int) -> None:
        self.lanes, self._per_block, self._block_step, self.repeat_step = lanes, per_block, block_step, repeat_step
        self.total = lanes.total
        used = lanes.bits.bit_length() if lanes.repeats > 1 else lanes.last_bits.bit_length()
        self._shape: tuple[int, ...] = ()
        self._steps: tuple[int, ...] = ()
        self._dense = False
        if not lanes.bits & lanes.bits + 1:  # the active lanes come first
            unbroken = block_step == per_block or used <= per_block
            even = lanes.repeats == 1 or lanes.bits == lanes.last_bits
            if unbroken and (lanes.repeats == 1 or repeat_step == used):
                self._dense = True
            elif even and unbroken:
                self._shape, self._steps = (lanes.repeats, used), (repeat_step, 1)
            elif even and used % per_block == 0:
                self._shape, self._steps = (lanes.repeats, used // per_block, per_block), (repeat_step, block_step, 1)

    @cached_property
    def indices(self) -> NDArray[np.intp]:
        repeat, lane = np.nonzero(self.lanes.active)
        return repeat * self.repeat_step + lane // self._per_block * self._block_step + lane % self._per_block

    @cached_property
    def revisits(self) -> bool:
        """Whether two lanes share an element."""
        return not self._dense and bool((np.diff(np.sort(self.indices)) == 0).any())

    def region(self, pointer: Pointer, writing: bool = False) -> Region:
        if self._dense:
            return pointer.region(self.total)
        if self._shape and not (writing and self.revisits):  # only indices make sure that the last write stays
            itemsize = pointer.dtype.itemsize
            return pointer.strided(self._shape, tuple([step * itemsize for step in self._steps]))
        return pointer.indexed(self.indices)


layout = lru_cache(maxsize=256)(LaneLayout)


class Operand(NamedTuple):
    pointer: Pointer
    layout: LaneLayout

    @staticmethod
    def of(pointer: Pointer, lanes: Lanes, strides: Strides | None = None) -> Operand:
        """With no strides, lanes and repeats follow each other without gaps."""
        per_block = BLOCK // pointer.dtype.itemsize
        steps = (per_block, lanes.width) if strides is None else (strides[0] * per_block, strides[1] * per_block)
        return Operand(pointer, layout(lanes, per_block, *steps))

    def region(self, writing: bool = False) -> Region:
        return self.layout.region(self.pointer, writing)


def address_of(pointer: Pointer) -> int:
    return pointer.allocation.offset + pointer.offset
