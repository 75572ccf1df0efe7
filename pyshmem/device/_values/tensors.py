# Compiled: a kernel takes views for every tile, and may load and store single elements.
"""Tensors: typed addresses in global or local memory. Indexing gives a view, as in pyasc."""

from __future__ import annotations

import operator
import sys
from typing import TYPE_CHECKING, Any, Final, NoReturn, Self, final

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import INT32_MAX, UINT32_MAX, Whole, c_int, member, whole_number
from pyshmem.base.pipes import ALL, S
from pyshmem.device._lane_loops import element_at, load_action, word_store
from pyshmem.device._values.addresses import AddressedTypes, LocalAddress, local_address
from pyshmem.device._values.positions import TPosition, memory_at
from pyshmem.device._values.scalars import number, runtime_int32
from pyshmem.errors import InvalidArgument, InvalidState, OutOfBounds, WrongType
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pointers import PointerHolder, as_pointer
from pyshmem.fabric.waits import Until
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.access import Action
from pyshmem.memory.allocations import Allocation, DataType
from pyshmem.memory.dtypes import uint64
from pyshmem.memory.pointers import Pointer, Region, is_local
from pyshmem.session import this_pe

if TYPE_CHECKING:
    from pyshmem.device._values.shapes import ShapeInfo

__all__ = ["GlobalTensor", "LocalTensor"]
__tracebackhide__ = True

BLOCK: Final = 32  # bytes
_TURN: Final = 256  # a core that reads scalars may be spinning on one, so after this much reading the others get a turn
_REPEATED_READ: Final = 8  # the same word again is likely a flag, where the next word is likely a table
_WATCHED_REPEAT: Final = 64  # observers make a turn of a poll far dearer than a switch
_GM = TPosition.GM
_NOMINAL_L1 = 1 << 20  # one of the vendor's headers gives L1 this size, and kernels name all of L1 with it
VIEW_NOT_ELEMENT = "t[i] is a view that starts at element i; t.get_value(i) is the element"


class _Tags(dict[Allocation, int]):
    """A user's tag stays with its buffer on the way through a queue."""


class Tensor(PointerHolder):
    """A pointer with a position, and perhaps a size in elements and a shape. `t[n]` and `t[n:]` are views."""

    DEFAULT_POSITION = TPosition.MAX
    HOW_TO_BIND = ""
    size: Whole | None
    position: Any
    shape_info: Any
    declared_dtype: DataType | None  # of a tensor that has no memory yet

    @classmethod
    def at(cls, pointer: Pointer, size: Whole | None = None, position: Any = None) -> Self:
        tensor: Tensor = cls.__new__(cls)
        tensor._start, tensor.size = pointer, size
        tensor.position = cls.DEFAULT_POSITION if position is None else position
        return tensor  # type: ignore[return-value]

    def as_pointer(self) -> Pointer:
        if self._start is None:
            raise InvalidState(f"this {type(self).__name__} has no memory", fix=self.HOW_TO_BIND)
        return self._start

    @property
    def pointer(self) -> Pointer:
        return self.as_pointer()

    @pointer.setter
    def pointer(self, pointer: Pointer) -> None:
        self._start = pointer

    @property
    def dtype(self) -> DataType:
        return self._start.dtype if self._start is not None else self.declared_dtype or self.as_pointer().dtype

    def __getitem__(self, index: Any) -> Self:
        start: Pointer = _pointer_of(self)
        first, kind = _start_of(index) if isinstance(index, slice) else index, type(self)
        view: Tensor = kind.__new__(kind)
        try:
            view._start = start + first
        except WrongType:
            raise WrongType(f"a tensor's index must be an integer, not {first!r}") from None
        except OutOfBounds:
            raise OutOfBounds(f"an index of {first} is beyond any memory") from None
        view.position, view.shape_info = self.position, self.shape_info
        if self.size is not None:  # the vendor's view of a global tensor keeps the whole size
            view.size = self.size if self.position is _GM else self.size - operator.index(first)
        return view  # type: ignore[return-value]

    def __copy__(self) -> Self:
        """As in C++: another tensor over the same memory."""
        kind = type(self)
        twin: Tensor = kind.__new__(kind)
        twin._start, twin.size, twin.position = self._start, self.size, self.position
        twin.shape_info, twin.declared_dtype = self.shape_info, self.declared_dtype
        if hasattr(self, "__dict__"):  # of a program's own subclass
            vars(twin).update(vars(self))
        return twin  # type: ignore[return-value]

    def __deepcopy__(self, memo: Any) -> Self:
        """A tensor is an address, so a deep copy of what holds one still names the same memory."""
        return self.__copy__()

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise WrongType("a tensor has no item assignment", fix="call set_value(index, value)")

    def __iter__(self) -> NoReturn:  # or Python would index for ever
        raise WrongType("a tensor cannot be iterated over", fix="loop over a range, and call get_value(index)")

    def __call__(self, index: Whole) -> Self:
        return self[index]

    def __repr__(self) -> str:
        return self._shown(True)

    def __str__(self) -> str:
        return self._shown(False)

    def _shown(self, is_brief: bool) -> str:
        from pyshmem.device._values.display import run_shown

        if self.position is None:
            return f"<{type(self).__name__} with no memory>"
        pointer = self.pointer
        values = run_shown(pointer, TPosition(self.position).name, self.size or pointer.room, is_brief)
        return f"<{pointer.dtype} {type(self).__name__} at byte {pointer.offset} of {pointer.allocation}, {values}>"

    def __array__(self, *_: object, **__: object) -> NoReturn:
        """NumPy would take it for one object, so that `np.sum(t)` quietly gave `t`."""
        raise WrongType(
            "NumPy cannot work on a kernel's tensor",
            fix="compute with calls such as asc.sqrt and asc.reduce_sum; to look at it, use get_value or dump_tensor",
        )

    def __add__(self, other: object) -> NoReturn:
        raise _no_operators()

    def __radd__(self, other: object) -> NoReturn:
        raise _no_operators()

    def __sub__(self, other: object) -> NoReturn:
        raise _no_operators()

    def __rsub__(self, other: object) -> NoReturn:
        raise _no_operators()

    def __mul__(self, other: object) -> NoReturn:
        raise _no_operators()

    def __rmul__(self, other: object) -> NoReturn:
        raise _no_operators()

    def __truediv__(self, other: object) -> NoReturn:
        raise _no_operators()

    def __rtruediv__(self, other: object) -> NoReturn:
        raise _no_operators()

    def __lt__(self, other: object) -> NoReturn:
        raise _no_operators()

    def __le__(self, other: object) -> NoReturn:
        raise _no_operators()

    def __gt__(self, other: object) -> NoReturn:
        raise _no_operators()

    def __ge__(self, other: object) -> NoReturn:
        raise _no_operators()

    def __hash__(self) -> int:
        return object.__hash__(self)

    def __eq__(self, other: object) -> bool:
        """`t[i] == 0` would be quietly false."""
        if isinstance(other, (int, float, np.number)):
            raise _no_operators()
        return self is other

    def get_shape_info(self) -> ShapeInfo:
        from pyshmem.device._values.shapes import ShapeInfo

        return self.shape_info or ShapeInfo()

    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        if not hasattr(shape_info, "dims"):
            raise WrongType(f"set_shape_info takes a ShapeInfo, not {shape_info!r}")
        self.shape_info = shape_info


AnyTensor = Tensor  # for a user's argument: compiled code would refuse what is no `Tensor` before we can say why


class GlobalTensor(Tensor):
    """A tensor in global memory."""

    DEFAULT_POSITION = TPosition.GM
    HOW_TO_BIND = "call set_global_buffer on it first"

    def __init__(self, handle: None = None) -> None:
        if handle is not None:
            raise WrongType("a GlobalTensor starts with no memory", fix="t = GlobalTensor(); t.set_global_buffer(x)")

    def set_global_buffer(self, buffer: Any = None, buffer_size: Whole | None = None) -> None:
        """`buffer_size` is only what `get_size` reports: accesses are checked against the allocation."""
        pointer: Pointer = as_pointer(buffer, "set_global_buffer's buffer")
        if is_local(pointer.allocation):
            raise InvalidArgument(f"set_global_buffer needs global memory, but is given {pointer.allocation}")
        self.size = None if buffer_size is None else whole_number(buffer_size, "set_global_buffer's buffer_size")
        self._start, self.position = pointer, _GM

    def get_value(self, offset: Whole) -> Any:
        """The element at `offset`."""
        return load_word(element_at(_pointer_of(self), offset), "get_value")

    def set_value(self, offset: Whole, value: Any) -> None:
        """Store one element at `offset`, converted as C does."""
        _store(element_at(_pointer_of(self), offset), value)

    def get_size(self) -> Any:
        """The elements that `set_global_buffer` was given, also for a view; 0 if it was given no size."""
        if self.size is None and self._start is not None:
            message = f"get_size is called on a tensor over {self._start.allocation} that was given no size"
            warn_hardware(this_pe(), "size-not-given", message)
        return number(self.size or 0, uint64)

    def get_phy_addr(self, offset: Whole = 0) -> Pointer:
        return self.pointer + offset

    def set_l2_cache_hint(self, mode: Any = 0, rw_mode: Any = 3) -> None:
        """A hint, which changes no result."""
        from pyshmem.device._values.enums import CacheMode, CacheRwMode

        member(CacheMode, mode, "set_l2_cache_hint's mode")
        member(CacheRwMode, rw_mode, "set_l2_cache_hint's rw_mode")


class LocalTensor(Tensor):
    """A tensor in one of a core's own memories."""

    DEFAULT_POSITION = TPosition.VECCALC
    HOW_TO_BIND = "give it a position, an address and a size, or pass it to a queue's alloc_tensor"

    def __init__(self, dtype: Any = None, pos: TPosition | None = None, addr: Whole = 0, tile_size: Whole = 0) -> None:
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

    def get_value(self, index: Whole) -> Any:
        """The element at `index`."""
        return load_word(element_at(_scalar_start(self, "get_value"), index), "get_value")

    def set_value(self, index: Whole, value: Any) -> None:
        """Store one element at `index`, converted as C does."""
        _store(element_at(_scalar_start(self, "set_value"), index), value)

    def get_size(self) -> Any:
        """Elements."""
        return runtime_int32(max(self.pointer.room if self.size is None else self.size, 0))

    def get_length(self) -> Any:
        """Bytes."""
        return runtime_int32(self.get_size() * self.dtype.itemsize)

    def set_size(self, size: Whole = 0) -> None:
        self.size = whole_number(size, "set_size's size", 0, max(self.pointer.room, 0))

    def set_buffer_len(self, data_len: Whole) -> None:
        """It only sets what `get_length` reports, and may claim too much: accesses are checked against the buffer."""
        self.size = whole_number(data_len, "set_buffer_len's data_len", 0, INT32_MAX) // self.dtype.itemsize

    def get_position(self) -> TPosition:
        self.as_pointer()
        return TPosition(self.position)

    def get_phy_addr(self, offset: Whole = 0) -> LocalAddress:
        pointer = self.pointer
        running_core().state(AddressedTypes)[pointer.allocation] = pointer.dtype
        return local_address(pointer + offset)

    def reinterpret_cast(self, dtype: Any) -> Self:
        """The same bytes as another type."""
        pointer = self.pointer.view(dtype)
        size = None if self.size is None else self.size * self.dtype.itemsize // pointer.dtype.itemsize
        return self.at(pointer, size, self.position)

    def set_addr_with_offset(self, src: Any, offset: Whole) -> None:
        """Point at element `offset` of `src`, keeping this tensor's own dtype."""
        view = local_tensor(src, "set_addr_with_offset's src")[offset]
        view = view.reinterpret_cast(view.dtype if self.position is None and not self.declared_dtype else self.dtype)
        self.pointer, self.size, self.position = view.pointer, view.size, view.position

    def get_user_tag(self) -> Any:
        return runtime_int32(running_core().state(_Tags).get(self.pointer.allocation, 0))

    def set_user_tag(self, tag: Whole = 0) -> None:
        tag = c_int(tag, "set_user_tag's tag")
        running_core().state(_Tags)[self.pointer.allocation] = tag

    def print(self, data_len: Whole | None = None) -> None:
        """Print `data_len` elements, a 32-byte block to a line."""
        values = values_of("print", self, self.get_size() if data_len is None else data_len)
        width = BLOCK // self.dtype.itemsize
        lines = [f"{at:04}: {' '.join(map(str, values[at : at + width]))}\n" for at in range(0, values.size, width)]
        sys.stdout.write("".join(lines))
        sys.stdout.flush()

    def to_file(self, file_name: Any) -> None:
        """Write the tensor's raw bytes to a file."""
        from pyshmem.base.files import write_atomically

        write_atomically(file_name, [values_of("to_file", self, self.get_size()).tobytes()])


def local_tensor(value: Any, what: str) -> LocalTensor:
    if not isinstance(value, LocalTensor):
        raise WrongType(f"{what} must be a LocalTensor, not {value!r}")
    return value


def global_tensor(value: Any, what: str) -> GlobalTensor:
    if not isinstance(value, GlobalTensor):
        raise WrongType(f"{what} must be a GlobalTensor, not {value!r}")
    return value


def values_of(call: str, tensor: Any, count: Whole) -> NDArray[Any]:
    """A copy of the first elements, to be shown."""
    if not isinstance(tensor, Tensor):
        raise WrongType(f"{call} takes a tensor, not {tensor!r}")
    core, region = running_core(), tensor.pointer.region(whole_number(count, f"{call}'s size", 0, UINT32_MAX))
    core.pipe_barrier(ALL)  # as the hardware's dump does
    values: NDArray[Any] = core.issue(call, S, np.ndarray.copy, (region,), ())
    return values


def whole_blocks(nbytes: Whole) -> Whole:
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


def filling(element: Any) -> Action:
    return operator.methodcaller("fill", element)


def _pointer_of(tensor: Tensor) -> Pointer:
    return tensor._start if tensor._start is not None else tensor.as_pointer()


def _no_operators() -> WrongType:
    return WrongType(
        "a tensor has no arithmetic or comparison operators",
        fix=f"{VIEW_NOT_ELEMENT}; for whole tensors, use calls such as asc.add and asc.compare",
    )


def _start_of(span: slice) -> Any:
    if span.stop is not None or span.step is not None:
        raise InvalidArgument("a tensor's slice has only a start, as in t[n:]", fix="give the call a count")
    return 0 if span.start is None else span.start


# The scalar unit's loads and stores


@final
class _Reading:
    """How much a core has read since the others had a turn, and what would show that it spins."""

    amount: int
    buffer: Allocation | None  # with `offset`, the word of global memory that it read last
    offset: int
    in_ub: dict[int, Any] | None  # what it found at each address. A flag that is copied there keeps its value


def _scalar_start(tensor: Tensor, call: str) -> Pointer:
    pointer: Pointer = _pointer_of(tensor)
    if pointer.allocation.space != "UB":
        raise InvalidArgument(
            f"{call} reaches only UB and global memory, but is given {pointer.allocation}",
            fix="copy the data to global memory first, or look at it with dump_tensor",
        )
    return pointer


def load_word(word: Region, call: str) -> Any:
    core: Core = running_core()
    value = core.issue(call, S, load_action(word.dtype), (word,), ())
    reading: _Reading = core.state(_Reading)
    is_repeat: bool
    if word.allocation.space != "UB":
        is_repeat = word.allocation is reading.buffer and word.offset == reading.offset
        reading.buffer, reading.offset = word.allocation, word.offset
    else:
        if reading.in_ub is None:
            reading.in_ub = {}
        address = word.allocation.offset + word.offset
        is_repeat, reading.in_ub[address] = reading.in_ub.get(address) == value, value
    reading.amount += (_WATCHED_REPEAT if core.door.is_watched else _REPEATED_READ) if is_repeat else 1
    if reading.amount >= _TURN:
        reading.amount = 0
        _poll(core, call, word, value)
    return number(value, word.dtype)


def _poll(core: Core, call: str, word: Region, value: Any) -> None:
    core.poll(Until(f"waits in {call}", bool, lambda: f"byte {word.offset} of {word.allocation} holds {value}"))


def _store(word: Region, value: Any) -> None:
    core: Core = running_core()
    action: Action | None = word_store(value, word.dtype)
    if action is None:
        action = filling(as_element(value, word.dtype, "set_value's value"))
    core.issue("set_value", S, action, (), (word,))
