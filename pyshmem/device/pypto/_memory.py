"""Tensors and pointers, and access to single elements by the scalar unit or by threads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import S, V
from pyshmem.device._lane_loops import are_below, are_consecutive
from pyshmem.device.pypto._hazards import ignored, overrun, refused
from pyshmem.device.pypto._instructions import issue
from pyshmem.device.pypto._scalars import THREADS, converted, culprit, is_float, typed
from pyshmem.device.pypto._threads import Mask, Threads
from pyshmem.device.pypto._types import DN, ND, NZ, STATIC, TensorLayout, data_type, require_member
from pyshmem.errors import InvalidArgument, NotModelled, OutOfBounds, WrongType
from pyshmem.fabric.pointers import as_pointer, on_pe
from pyshmem.machine.core import running_core
from pyshmem.memory.dtypes import DataType
from pyshmem.memory.overrun import is_forgivable
from pyshmem.memory.pointers import Pointer, Region

__all__ = ["Tensor", "Ptr", "make_tensor", "make_ptr", "addptr", "set_stride", "getval", "setval"]
__tracebackhide__ = True

_INT64 = np.dtype(np.int64)


def as_index(value: Any) -> Any:
    if type(value) is int:
        return value
    if is_float(typed(value).dtype):
        raise WrongType(f"an index must be an integer, not a {typed(value).dtype}", fix="divide with //, or cast it")
    return converted(value, _INT64) if type(value) is np.ndarray else int(value)


def scaled(index: Any, stride: int) -> Any:
    return index if stride == 1 else index * stride


def added(left: Any, right: Any) -> Any:
    """As `+`, but adding 0 to a vector of indices does not copy it."""
    return right if type(left) is int and not left else left if type(right) is int and not right else left + right


class Elements:
    """Memory whose single elements can be read, written and pointed to."""

    __array_ufunc__ = None  # so that `tid + p` is pointer arithmetic
    __iter__ = None
    pointer: Pointer
    mutexes: tuple[int, ...] = ()

    @property
    def dtype(self) -> DataType:
        return self.pointer.dtype

    def address(self, key: Any) -> Ptr:
        raise NotImplementedError

    def as_pointer(self) -> Pointer:
        return self.pointer

    def __getitem__(self, key: Any) -> Any:
        return self.address(key).load()

    def __setitem__(self, key: Any, value: Any) -> None:
        self.address(key).store(value)

    def __add__(self, count: Any) -> Ptr:
        return as_ptr(self, "a pointer").address(count)

    __radd__ = __add__

    def __sub__(self, count: Any) -> Ptr:
        return as_ptr(self, "a pointer").address(-as_index(count))

    def _checked(self, key: Any, shape: Sequence[int]) -> list[Any]:
        """A full index, inside `shape` for every active thread."""
        indices = [*key] if isinstance(key, tuple | list) else [key]
        if len(indices) != len(shape) or slice in map(type, indices):
            raise InvalidArgument(f"an element of {self!r} needs {len(shape)} indices, one for each axis")
        indices = [*map(as_index, indices)]
        for axis, (index, size) in enumerate(zip(indices, shape, strict=True)):
            is_inside = 0 <= index < size if type(index) is int else are_below(index, size)
            if not is_inside and (found := culprit((index < 0) | (index >= size))):
                who, part = found
                error = OutOfBounds(
                    f"{who} uses index [{', '.join(str(part(each)) for each in indices)}] of {self!r}, "
                    f"but {part(index)} is out of range for axis {axis}, of size {size}",
                    fix="a negative index never counts from the end" if part(index) < 0 else "guard it with an if",
                )
                if type(self) is not Tensor or culprit(index < 0):
                    raise error
                overrun(error)
        return indices


class Ptr(Elements):
    """An address. Threads may differ in their `offsets` from `pointer`, and in the PE whose copy they mean.

    As an annotation, it is `pl.Ptr[dtype]`.
    """

    is_null = False

    def __init__(self, pointer: Pointer, offsets: Any = 0, pes: Any = None, mutexes: tuple[int, ...] = ()) -> None:
        self.pointer, self.offsets, self.pes, self.mutexes = pointer, offsets, pes, mutexes

    def __class_getitem__(cls, dtype: Any) -> Any:
        return Declared(None, data_type(dtype))

    def __repr__(self) -> str:
        return f"a pointer into {self.pointer.allocation}"

    def address(self, key: Any) -> Ptr:
        return Ptr(self.pointer, self.offsets + as_index(key), self.pes, self.mutexes)

    def as_pointer(self) -> Pointer:
        if type(self.offsets) is not int or self.pes is not None:
            raise WrongType(f"{self!r} differs between threads, but one address is needed here")
        return self.pointer + self.offsets

    def blended(self, mask: Mask, old: Any) -> Ptr | None:
        if type(old) is not Ptr or old.pointer != self.pointer or (old.pes is None) != (self.pes is None):
            return None
        pes = None if self.pes is None else np.where(mask, self.pes, old.pes)
        return Ptr(self.pointer, np.where(mask, self.offsets, old.offsets), pes, self.mutexes)

    def parts(self, threads: Threads, call: str) -> Iterator[tuple[Pointer, Any, NDArray[Any]]]:
        """For each buffer that active threads point into: its pointer, which of them do, and their offsets."""
        offsets = threads.active(self.offsets)
        if self.pes is None:
            yield self.pointer, slice(None), offsets
            return
        pes = threads.active(self.pes)
        for pe in np.unique(pes):
            yield on_pe(self.pointer, int(pe), f"{call}'s address"), pes == pe, offsets[pes == pe]

    def load(self, call: str = "a SIMT load") -> Any:
        threads = THREADS.get()
        if threads is None:
            region = self.as_pointer().region(1)
            value = issue(running_core(), "getval", S, _first, (region,), (), self.mutexes)
            return self.dtype.dtype.type(0) if value is None else value  # a mix kernel's other kind of core skips it
        ids = threads.active(threads.ids)
        if self.pes is None:
            values = gather(threads, call, self.pointer, threads.active(self.offsets), ids)
            return values[0] if type(self.offsets) is int else threads.spread(values)
        values = np.empty(threads.count, self.dtype.dtype)
        for pointer, which, offsets in self.parts(threads, call):
            values[which] = gather(threads, call, pointer, offsets, ids[which])
        return threads.spread(values)

    def store(self, value: Any, call: str = "a SIMT store") -> None:
        value, threads = converted(value, self.dtype.dtype), THREADS.get()
        if threads is None:
            region = self.as_pointer().region(1)
            issue(running_core(), "setval", S, lambda target: target.fill(value), (), (region,), self.mutexes)
            return
        values = threads.active(value)
        for pointer, which, offsets in self.parts(threads, call):
            scatter(threads, call, pointer, offsets, threads.active(threads.ids)[which], values[which])


def _first(view: NDArray[Any]) -> Any:
    return view[0]


def is_forgiven(threads: Threads, region: Region) -> bool:
    """Whether the door will only warn of this overrun by threads."""
    return threads.core.pe.settings.overrun == "warn" and is_forgivable(region, V)


def touched(threads: Threads, call: str, kind: str, pointer: Pointer, offsets: NDArray[Any], ids: Any) -> Region:
    """The region of the elements that threads `ids` are about to touch. `kind` is "read", "write" or "atomic"."""
    block, first, count = threads.block, int(offsets[0]), len(offsets)
    region = (pointer + first).region(count) if are_consecutive(offsets) else pointer.indexed(offsets)
    if not region.in_bounds:
        at = np.flatnonzero((offsets >= pointer.room) | (offsets * pointer.dtype.itemsize < -pointer.offset))[0]
        first_outside, who = (pointer + int(offsets[at])).region(1), f"{call} by {block.name_of(ids[at])}"
        if kind == "atomic" or not is_forgiven(threads, region):
            first_outside.check(who, kind != "read")
    block.looked_outside |= pointer.allocation.space != "UB"
    if block.log is not None:
        block.log.record(kind, pointer, offsets, ids)
    return region


def gather(threads: Threads, call: str, pointer: Pointer, offsets: NDArray[Any], ids: Any) -> Any:
    region = touched(threads, call, "read", pointer, offsets, ids)
    return issue(threads.core, call, V, np.ndarray.copy, (region,), ())


def scatter(threads: Threads, call: str, pointer: Pointer, offsets: NDArray[Any], ids: Any, values: Any) -> None:
    region = touched(threads, call, "write", pointer, offsets, ids)
    threads.block.changes += 1
    issue(threads.core, call, V, lambda target: np.copyto(target, values), (), (region,))


class Declared:
    """A parameter's annotation: `pl.Tensor[...]`, `pl.Tile[...]`, or with no shape `pl.Ptr[...]`."""

    def __init__(self, shape: Any, dtype: Any, layout: TensorLayout = ND, is_tile: bool = False) -> None:
        require_member(TensorLayout, layout, "an annotation's third item")
        self.shape = None if shape is None else tuple(shape)
        self.dtype, self.layout, self.is_tile = data_type(dtype), layout, is_tile

    @classmethod
    def of(cls, items: Any, is_tile: bool = False) -> Declared:
        if not isinstance(items, tuple) or len(items) not in (2, 3) or not isinstance(items[0], list | tuple):
            raise WrongType(f"an annotation takes a shape and a dtype, as in [[64, 128], pl.DT_FP16], not {items!r}")
        return cls(items[0], items[1], items[2] if len(items) == 3 else ND, is_tile)

    def dimensions(self, rank: int) -> tuple[Any, ...]:
        """The shape, with a trailing `...` written out."""
        shape = self.shape or ()
        return shape[:-1] + (STATIC,) * (rank - len(shape) + 1) if shape[-1:] == (...,) else shape

    def require_shape(self, shape: Sequence[int], role: str) -> None:
        wanted = self.dimensions(len(shape))
        if len(wanted) != len(shape) or any(
            isinstance(size, int | np.integer) and size != given for size, given in zip(wanted, shape, strict=True)
        ):
            raise InvalidArgument(
                f"{role} is declared with shape {list(wanted)}, but has shape {[*map(int, shape)]}",
                fix="pass that shape, or change the annotation; pl.DYNAMIC lets a kernel's tensor have any size",
            )


class Tensor(Elements):
    """An array in global memory. As an annotation, it is `pl.Tensor[shape, dtype]`, with a layout if wanted."""

    pitches: tuple[int, ...] = ()  # from set_stride: the steps between the rows and the columns of one transfer
    dense_strides: list[int] | None = None  # those of its shape, if make_tensor has given it others
    is_order_known = False  # to the compiler, which does not learn it from a store with a Scaling tile

    def __init__(self, pointer: Pointer, shape: Sequence[Any], name: str, layout: TensorLayout = ND) -> None:
        if layout not in (ND, DN, NZ) or (layout is not ND and len(shape) < 2):
            raise NotModelled(f"a tensor of {len(shape)} axes in layout {layout.name} is not modelled")
        self.pointer, self.shape, self.name, self.layout = pointer, tuple(shape), name, layout
        self.first_axes: dict[str, list[int]] = {}  # the first `order` on each kind of core; the cores' copies share it
        self.sizes = [int(size) for size in shape]
        self.strides = [1] * len(shape)
        for axis in range(len(shape) - 1, 0, -1):
            self.strides[axis - 1] = self.strides[axis] * self.sizes[axis]
        if layout is DN:
            self.strides[-2:] = 1, self.sizes[-2]

    def __class_getitem__(cls, items: Any) -> Any:
        return Declared.of(items)

    def __copy__(self) -> Tensor:
        twin = object.__new__(Tensor)
        twin.__dict__.update(self.__dict__)
        return twin

    def __repr__(self) -> str:
        return f"tensor {self.name} ({self.dtype}{self.sizes})"

    def address(self, key: Any) -> Ptr:
        indices = _indices(self, key)
        offsets = _offsets(indices, self.strides)
        if self.dense_strides and culprit(offsets != _offsets(indices, self.dense_strides)):
            ignored(f"the stride of {self!r}", "finds a single element by the shape alone")
        return Ptr(self.pointer, offsets)


def strided_address(tensor: Tensor, key: Any) -> Ptr:
    """An element's address, for the calls in which the compiler obeys the tensor's strides."""
    return Ptr(tensor.pointer, _offsets(_indices(tensor, key), tensor.strides))


def _indices(tensor: Tensor, key: Any) -> list[Any]:
    if tensor.layout is NZ:
        raise NotModelled(f"single elements of {tensor!r} are not modelled, as it is NZ", fix="use pl.load")
    return tensor._checked(key, tensor.sizes)


def _offsets(indices: list[Any], strides: list[int]) -> Any:
    offsets: Any = 0
    for index, stride in zip(indices, strides, strict=True):
        offsets = added(offsets, scaled(index, stride))
    return offsets


def as_ptr(value: Any, role: str) -> Ptr:
    if type(value) is Ptr:
        return value
    return Ptr(as_pointer(value, role), mutexes=value.mutexes if isinstance(value, Elements) else ())


def is_none(value: Any) -> Any:
    """`value is None`. For a pointer, that is a run-time test of its address."""
    return np.bool_(value.is_null) if type(value) is Ptr else value is None


def element(container: Any, key: Any) -> Any:
    """`container[key]`, where a call takes the element's address."""
    if type(container) is Pointer:
        container = Ptr(container)
    is_element = isinstance(container, Elements) and slice not in map(type, key if type(key) is tuple else [key])
    return container.address(key) if is_element else container[key]


def make_tensor(ptr: Any, shape: Sequence[Any], stride: Sequence[Any] | None = None, dtype: Any = None) -> Tensor:
    """View a pointer, or another tensor's memory, as a tensor. Strides count elements."""
    pointer = make_ptr(ptr, dtype).as_pointer()
    for size in shape:
        whole_number(size, "a size in make_tensor's shape")
    tensor = Tensor(pointer, shape, getattr(ptr, "name", "from make_tensor"))
    if stride is not None:
        dense, tensor.strides = tensor.strides, _strides(tensor, stride)
        tensor.dense_strides = None if dense == tensor.strides else dense
    return tensor


def make_ptr(ptr: Any, dtype: Any = None) -> Ptr:
    """The address of a tensor, with another element type if one is given."""
    given = as_ptr(ptr, "make_ptr's argument")
    return given if dtype is None else Ptr(given.as_pointer().view(data_type(dtype)))


def addptr(ptr: Any, offset: Any) -> Ptr:
    """The address `offset` elements on."""
    return as_ptr(ptr, "addptr's pointer").address(offset)


def _strides(tensor: Any, stride: Sequence[Any], count: int = 0) -> list[int]:
    if not isinstance(tensor, Tensor) or len(stride) != (count or len(tensor.shape)):
        raise InvalidArgument(f"a tensor needs one stride for each axis, but {tensor!r} is given {len(stride)}")
    return [whole_number(step, "a tensor's stride") for step in stride]


def set_stride(tensor: Tensor, stride: Sequence[Any]) -> None:
    """Set the steps between the rows and the columns of later transfers. Their offsets keep the tensor's strides."""
    if len(stride) == 2:
        tensor.pitches = tuple(_strides(tensor, stride, 2))
    else:
        tensor.strides = _strides(tensor, stride)
        refused(f"set_stride with {len(stride)} strides instead of 2")


def getval(container: Any, offset: Any) -> Any:
    """The element of a tile or tensor at a linear offset."""
    return as_ptr(container, "getval's container")[offset]


def setval(container: Any, offset: Any, value: Any) -> None:
    """Store an element of a tile or tensor at a linear offset."""
    as_ptr(container, "setval's container")[offset] = value
