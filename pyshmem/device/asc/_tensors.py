"""Tensors: typed addresses in global or local memory. Indexing gives a view, as in pyasc."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from pyshmem.base.arguments import INT32_MAX, UINT32_MAX, c_int, whole_number
from pyshmem.base.pipes import OWNER_OF, S
from pyshmem.device.asc._elements import GlobalElements, LocalElements, define_elements
from pyshmem.device.asc._positions import TPosition, member, memory_at
from pyshmem.device.asc._scalars import number, runtime_int32
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.fabric.pointers import as_pointer
from pyshmem.fabric.waits import Until
from pyshmem.machine import _tensors as tensors
from pyshmem.machine.core import running_core, running_state
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.access import Action
from pyshmem.memory.allocations import Allocation, DataType
from pyshmem.memory.dtypes import uint64
from pyshmem.memory.pointers import Pointer

if TYPE_CHECKING:
    from pyshmem.device.asc._shapes import ShapeInfo

__all__ = ["GlobalTensor", "LocalTensor"]
__tracebackhide__ = True

BLOCK = 32  # bytes
_NOMINAL_L1 = 1 << 20  # one of the vendor's headers gives L1 this size, and kernels name all of L1 with it
VIEW_NOT_ELEMENT = "t[i] is a view that starts at element i; t.get_value(i) is the element"


class _Tags(dict[Allocation, int]):
    """A user's tag stays with its buffer on the way through a queue."""


def _storing(value: Any, dtype: DataType) -> Action:
    element = as_element(value, dtype, "set_value's value")
    return lambda target: target.fill(element)


def _poll(word: Pointer, value: Any) -> None:
    wait = Until("waits in get_value", bool, lambda: f"byte {word.offset} of {word.allocation} holds {value}")
    running_core().poll(wait)


define_elements(S, _storing, _poll)


class Tensor(tensors.Tensor):
    __slots__ = ()

    def __call__(self, index: int) -> Self:
        return self[index]

    def __repr__(self) -> str:
        if self.position is None:
            return f"<{type(self).__name__} with no memory>"
        pointer = self.pointer
        return f"<{pointer.dtype} {type(self).__name__} at byte {pointer.offset} of {pointer.allocation}>"

    def __array__(self, *_: object, **__: object) -> NoReturn:
        """NumPy would take it for one object, so that `np.sum(t)` quietly gave `t`."""
        raise WrongType(
            "NumPy cannot work on a kernel's tensor",
            fix="compute with calls such as asc.sqrt and asc.reduce_sum; to look at it, use get_value or dump_tensor",
        )

    def _refuse_operator(self, other: object) -> NoReturn:
        raise WrongType(
            "a tensor has no arithmetic or comparison operators",
            fix=f"{VIEW_NOT_ELEMENT}; for whole tensors, use calls such as asc.add and asc.compare",
        )

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _refuse_operator
    __lt__ = __le__ = __gt__ = __ge__ = _refuse_operator
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        """`t[i] == 0` would be quietly false."""
        return self._refuse_operator(other) if isinstance(other, int | float | np.number) else self is other

    def get_shape_info(self) -> ShapeInfo:
        from pyshmem.device.asc._shapes import ShapeInfo

        return self.shape_info or ShapeInfo()

    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        if not hasattr(shape_info, "dims"):
            raise WrongType(f"set_shape_info takes a ShapeInfo, not {shape_info!r}")
        self.shape_info = shape_info


class GlobalTensor(Tensor, GlobalElements):
    __slots__ = ()
    DEFAULT_POSITION = TPosition.GM
    HOW_TO_BIND = "call set_global_buffer on it first"

    def __init__(self, handle: None = None) -> None:
        if handle is not None:
            raise WrongType("a GlobalTensor starts with no memory", fix="t = GlobalTensor(); t.set_global_buffer(x)")

    def set_global_buffer(self, buffer: Any = None, buffer_size: int | None = None) -> None:
        """`buffer_size` is only what `get_size` reports: accesses are checked against the allocation."""
        pointer = as_pointer(buffer, "set_global_buffer's buffer")
        if pointer.allocation.space in OWNER_OF:
            raise InvalidArgument(f"set_global_buffer needs global memory, but is given {pointer.allocation}")
        self.size = None if buffer_size is None else whole_number(buffer_size, "set_global_buffer's buffer_size")
        self.pointer, self.position = pointer, TPosition.GM

    def get_size(self) -> Any:
        """Elements; 0 if `set_global_buffer` was given no size."""
        return number(max(self.size or 0, 0), uint64)

    def get_phy_addr(self, offset: int = 0) -> Pointer:
        return self.pointer + offset

    def set_l2_cache_hint(self, mode: Any = 0, rw_mode: Any = 3) -> None:
        """A hint, which changes no result."""
        from pyshmem.device.asc._enums import CacheMode, CacheRwMode

        member(CacheMode, mode, "set_l2_cache_hint's mode")
        member(CacheRwMode, rw_mode, "set_l2_cache_hint's rw_mode")


class AddressedTypes(dict[Allocation, DataType]):
    """The dtype that each buffer had when its address was last taken: an address stored in a tensor has none."""


class LocalAddress(int):
    """A byte address in a local memory. It is an integer, as in pyasc, that also goes wherever a pointer does."""

    _pointer: Pointer

    def as_pointer(self) -> Pointer:
        return self._pointer

    def view(self, dtype: Any) -> Pointer:
        return self._pointer.view(dtype)

    def cast(self, dtype: Any) -> Any:
        return number(int(self), dtype)

    def __add__(self, nbytes: int) -> LocalAddress:
        pointer = self._pointer
        return _address_of((pointer.view(np.uint8) + nbytes).view(pointer.dtype))

    def __truediv__(self, divisor: Any) -> Any:
        return self.cast(uint64) / divisor


def _address_of(pointer: Pointer) -> LocalAddress:
    address = LocalAddress(pointer.allocation.offset + pointer.offset)
    address._pointer = pointer
    return address


class LocalTensor(Tensor, LocalElements):
    __slots__ = ()
    DEFAULT_POSITION = TPosition.VECCALC
    HOW_TO_BIND = "give it a position, an address and a size, or pass it to a queue's alloc_tensor"

    def __init__(self, dtype: Any = None, pos: TPosition | None = None, addr: int = 0, tile_size: int = 0) -> None:
        """`tile_size` elements at byte `addr` of the position's memory, with no TPipe. Size 0 leaves the end open.

        With only a dtype the tensor has no memory, until a queue or `set_addr_with_offset` gives it some.
        """
        if pos is None and not addr and not tile_size:
            self.declared_dtype = None if dtype is None else DataType.of(dtype)
            return
        element = DataType.of(dtype)
        position = member(TPosition, TPosition.VECIN if pos is None else pos, "a LocalTensor's pos")
        memory = running_core().physical.memory(memory_at(position))
        start = whole_number(addr, "a LocalTensor's addr", 0, UINT32_MAX)
        self.size = whole_number(tile_size, "a LocalTensor's tile_size", 0, UINT32_MAX)
        nbytes = whole_blocks(self.size * element.itemsize) or max(memory.capacity - start, 0)
        if memory.name == "L1" and start < memory.capacity and start + nbytes == _NOMINAL_L1:
            nbytes = memory.capacity - start
        self.pointer = Pointer(memory.claim(start, nbytes, f"{position.name} LocalTensor"), 0, element)
        self.position = position
        require_aligned("a LocalTensor", self.pointer, BLOCK)

    def get_size(self) -> Any:
        """Elements."""
        return runtime_int32(max(self.pointer.room if self.size is None else self.size, 0))

    def get_length(self) -> Any:
        """Bytes."""
        return runtime_int32(self.get_size() * self.dtype.itemsize)

    def set_size(self, size: int = 0) -> None:
        self.size = whole_number(size, "set_size's size", 0, max(self.pointer.room, 0))

    def set_buffer_len(self, data_len: int) -> None:
        """It only sets what `get_length` reports, and may claim too much: accesses are checked against the buffer."""
        self.size = whole_number(data_len, "set_buffer_len's data_len", 0, INT32_MAX) // self.dtype.itemsize

    def get_position(self) -> TPosition:
        self.as_pointer()
        return TPosition(self.position)

    def get_phy_addr(self, offset: int = 0) -> LocalAddress:
        pointer = self.pointer
        running_state(AddressedTypes)[pointer.allocation] = pointer.dtype
        return _address_of(pointer + offset)

    def reinterpret_cast(self, dtype: Any) -> Self:
        """The same bytes as another type."""
        pointer = self.pointer.view(dtype)
        size = None if self.size is None else self.size * self.dtype.itemsize // pointer.dtype.itemsize
        return self.at(pointer, size, self.position)

    def set_addr_with_offset(self, src: LocalTensor, offset: int) -> None:
        """Point at element `offset` of `src`, keeping this tensor's own dtype."""
        view = local_tensor(src, "set_addr_with_offset's src")[offset]
        view = view.reinterpret_cast(view.dtype if self.position is None and not self.declared_dtype else self.dtype)
        self.pointer, self.size, self.position = view.pointer, view.size, view.position

    def get_user_tag(self) -> Any:
        return runtime_int32(running_core().state(_Tags).get(self.pointer.allocation, 0))

    def set_user_tag(self, tag: int = 0) -> None:
        tag = c_int(tag, "set_user_tag's tag")
        running_core().state(_Tags)[self.pointer.allocation] = tag

    def print(self, data_len: int | None = None) -> None:
        """Print `data_len` elements, a 32-byte block to a line."""
        from pyshmem.device.asc._printing import print_blocks

        print_blocks(self, self.get_size() if data_len is None else data_len)

    def to_file(self, file_name: str) -> None:
        """Write the tensor's raw bytes to a file."""
        from pyshmem.device.asc._printing import write_file

        write_file(self, file_name)


def local_tensor(value: Any, what: str) -> LocalTensor:
    if not isinstance(value, LocalTensor):
        raise WrongType(f"{what} must be a LocalTensor, not {value!r}")
    return value


def global_tensor(value: Any, what: str) -> GlobalTensor:
    if not isinstance(value, GlobalTensor):
        raise WrongType(f"{what} must be a GlobalTensor, not {value!r}")
    return value


def whole_blocks(nbytes: int) -> int:
    """`nbytes`, rounded up to whole 32-byte blocks."""
    return nbytes + -nbytes % BLOCK


def as_element(value: Any, dtype: DataType, what: str) -> Any:
    """A number as one element of `dtype`, converted as C does: integers wrap, and fractions are cut."""
    if isinstance(value, int):
        source: Any = np.uint64(int(value) % 2**64) if value >= 2**63 or value < -(2**63) else np.int64(value)
    elif isinstance(value, float | np.generic) and not isinstance(value, np.flexible):
        source = np.float64(value) if isinstance(value, float) else value
    else:
        fix = VIEW_NOT_ELEMENT if isinstance(value, Tensor) else ""
        raise WrongType(f"{what} must be a number, not {value!r}", fix=fix)
    return source.astype(dtype.dtype)
