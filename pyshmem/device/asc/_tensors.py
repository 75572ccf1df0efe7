"""Tensors: typed addresses in global or local memory. Indexing gives a view, as in pyasc."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from pyshmem.base.arguments import whole_number
from pyshmem.device.asc._positions import TPosition, memory_at
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.fabric.pointers import as_pointer
from pyshmem.fabric.waits import Until
from pyshmem.machine.core import running_core
from pyshmem.machine.pipes import S
from pyshmem.native.address import Pointer
from pyshmem.native.memory import DataType

if TYPE_CHECKING:
    from pyshmem.device.asc._shapes import ShapeInfo

__all__ = ["GlobalTensor", "LocalTensor"]

_READS_PER_TURN = 32  # a core that reads global scalars may be spinning on one, so the others get a turn


class Tensor:
    __slots__ = ("pointer", "position", "shape_info", "size")
    pointer: Pointer
    size: int | None
    position: TPosition
    shape_info: ShapeInfo | None

    @classmethod
    def at(cls, pointer: Pointer, size: int | None, position: TPosition = TPosition.VECCALC) -> Self:
        tensor = cls.__new__(cls)
        tensor.pointer, tensor.size, tensor.position, tensor.shape_info = pointer, size, position, None
        return tensor

    def as_pointer(self) -> Pointer:
        return self.pointer

    @property
    def dtype(self) -> DataType:
        return self.pointer.dtype

    def __getitem__(self, index: Any) -> Self:
        if type(index) is slice:
            if index.stop is not None or index.step is not None:
                raise InvalidArgument("a tensor's slice has only a start, as in t[n:]")
            index = index.start or 0
        return self.at(self.pointer + index, None if self.size is None else self.size - index, self.position)

    def get_size(self) -> int:
        return self.pointer.room if self.size is None else self.size

    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        self.shape_info = shape_info

    def get_phy_addr(self, offset: int = 0) -> Pointer:
        return self.pointer + offset

    def get_value(self, index: int) -> Any:
        return running_core().issue("get_value", S, lambda word: word.item(), ((self.pointer + index).region(1),), ())

    def set_value(self, index: int, value: Any) -> None:
        running_core().issue("set_value", S, lambda word: word.fill(value), (), ((self.pointer + index).region(1),))


class _Reads:
    count = 0


class GlobalTensor(Tensor):
    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name in Tensor.__slots__:
            raise InvalidState("this GlobalTensor has no memory", fix="call set_global_buffer on it first")
        raise AttributeError(name)

    def set_global_buffer(self, buffer: Any, buffer_size: int | None = None) -> None:
        self.pointer, self.size = as_pointer(buffer, "set_global_buffer's buffer"), buffer_size
        self.position, self.shape_info = TPosition.GM, None

    def get_value(self, index: int) -> Any:
        core, value = running_core(), super().get_value(index)
        reads = core.state(_Reads)
        reads.count += 1
        if reads.count % _READS_PER_TURN == 0:
            word = self.pointer + index
            core.poll(
                Until("waits in get_value", bool, lambda: f"byte {word.offset} of {word.allocation} holds {value}")
            )
        return value


class LocalTensor(Tensor):
    __slots__ = ()

    def __init__(self, dtype: Any, pos: TPosition, addr: int, tile_size: int) -> None:
        """`tile_size` elements at byte `addr` of the position's memory, with no TPipe."""
        element = DataType.of(dtype)
        memory = running_core().physical.memory(memory_at(pos))
        self.size = whole_number(tile_size, "a LocalTensor's tile_size")
        buffer = memory.claim(whole_number(addr, "a LocalTensor's addr"), self.size * element.itemsize, "LocalTensor")
        self.pointer = Pointer(buffer, 0, element)
        self.position, self.shape_info = pos, None
