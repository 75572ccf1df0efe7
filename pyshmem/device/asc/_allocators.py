"""Local tensors that need no queue or TBuf."""

import sys
from math import prod
from types import FrameType
from typing import Any

from pyshmem.base.arguments import UINT32_MAX, member, whole_number
from pyshmem.device._values.positions import MEMORY_AT, Hardware, TPosition
from pyshmem.device._values.scalars import runtime_int32
from pyshmem.device._values.shapes import dims_of
from pyshmem.device._values.tensors import LocalTensor
from pyshmem.device.asc._language import Unrolled
from pyshmem.device.asc._pipe import Arena, CoreMemory
from pyshmem.errors import InvalidArgument
from pyshmem.machine.core import running_core
from pyshmem.memory.allocations import Allocation, DataType
from pyshmem.memory.pointers import Pointer

__all__ = ["LocalMemAllocator", "LocalTensorAuto", "pop_stack_buffer"]
__tracebackhide__ = True

_MESSAGE_BYTES = 128  # at the top of a 910's UB, for the message that a Matmul sends to the cube core


class LocalMemAllocator:
    """Hands out one memory from address 0, for kernels with no TPipe."""

    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        self._name = member(Hardware, hard, "a LocalMemAllocator's hard").name
        if self._name not in MEMORY_AT.values():
            raise InvalidArgument(f"a LocalMemAllocator needs a local memory, and {self._name} is not one")
        self._arena = Arena(self._name)

    def get_cur_addr(self) -> Any:
        return runtime_int32(self._arena.top)

    def alloc(self, pos: TPosition, data_type: Any, tile_size: int) -> LocalTensor:
        position, dtype = member(TPosition, pos, "alloc's pos"), DataType.of(data_type)
        if MEMORY_AT.get(position) != self._name:
            raise InvalidArgument(
                f"this LocalMemAllocator allocates from {self._name}, but position {position.name} is not in that "
                "memory"
            )
        size = whole_number(tile_size, "alloc's tile_size", 0, UINT32_MAX)
        buffer = self._arena.allocate(size * dtype.itemsize, f"{position.name} LocalTensor")
        return LocalTensor.at(Pointer(buffer, 0, dtype), size, position)


class _AutoBuffers(dict[tuple[object, ...], Allocation]):
    """By the calls and static_range turns that led to each, as the compiler inlines the one and unrolls the other."""


class LocalTensorAuto(LocalTensor):
    """A tensor in UB that is allocated once for its place in the source, even in a loop over `range`.

    Naming it turns on `insert_sync`: the compiler then orders each core's pipes itself, and drops the kernel's flags.
    """

    __slots__ = ()

    def __init__(self, dtype: Any, shape: Any) -> None:
        core, element = running_core(), DataType.of(dtype)
        self.size = prod(dims_of(shape, "a LocalTensorAuto's shape"))
        buffers, place = core.state(_AutoBuffers), (_chain(sys._getframe(1)), *core.state(Unrolled).values())
        nbytes = self.size * element.itemsize
        if place not in buffers or buffers[place].nbytes < nbytes:
            buffers[place] = core.state(CoreMemory).arena(TPosition.VECCALC).allocate(nbytes, "LocalTensorAuto")
        self.pointer, self.position = Pointer(buffers[place], 0, element), TPosition.VECCALC


def pop_stack_buffer(dtype: Any, position: TPosition = TPosition.VECCALC) -> LocalTensor:
    """All of a memory that TPipe has not handed out, less the last 128 bytes of UB on an A2 or A3."""
    position = member(TPosition, position, "pop_stack_buffer's position")
    core, element = running_core(), DataType.of(dtype)
    arena = core.state(CoreMemory).arena(position)
    buffer = arena.memory.claim(arena.top, arena.memory.capacity - arena.top, "stack buffer")
    reserved = _MESSAGE_BYTES if arena.memory.name == "UB" and core.launch.chip.generation != "A5" else 0
    return LocalTensor.at(Pointer(buffer, 0, element), max(buffer.nbytes - reserved, 0) // element.itemsize, position)


def _chain(frame: FrameType | None) -> tuple[object, ...]:
    calls = []
    while frame is not None:
        calls.append((id(frame.f_code), frame.f_lasti))
        frame = frame.f_back
    return tuple(calls)
