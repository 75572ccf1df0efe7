"""The arrays that calls take, and the checks that come before any byte moves."""

from typing import Any

import numpy as np

from pyshmem.base.agents import require_host
from pyshmem.base.alignment import ceil_div
from pyshmem.base.arguments import INT32_MAX, whole_number
from pyshmem.errors import InvalidArgument, OutOfBounds, WrongType
from pyshmem.fabric.pointers import as_pointer, is_torch_tensor
from pyshmem.memory.pointers import Pointer, Region
from pyshmem.session import this_pe


class Operand:
    """An array, tensor or buffer: `count` elements from `pointer`. A bare pointer has the rest of its allocation."""

    __slots__ = ("count", "pointer", "role")

    def __init__(self, value: Any, call: str, name: str, writing: bool = False) -> None:
        require_host(call)
        self.role = role = f"{call}'s {name}"
        if isinstance(value, np.generic):
            raise WrongType(f"{role} must be an array, not a copy of one element", fix="pass a[i:i + 1], not a[i]")
        self.pointer = pointer = as_pointer(value, role)
        pointer.region(0).check(call, writing)
        if isinstance(value, np.ndarray):
            if writing and not value.flags.writeable:
                raise InvalidArgument(f"{role} is read-only")
            self.count: int = value.size
        elif is_torch_tensor(value):
            self.count = value.numel()
        elif isinstance(value, memoryview):
            self.count = value.nbytes // pointer.dtype.itemsize
        else:
            self.count = pointer.room

    def every(self, stride: int) -> int:
        """How many elements it has at this stride."""
        return ceil_div(self.count, stride)

    def region(self, count: int, stride: int = 1, at: Pointer | None = None) -> Region:
        """Its first `count` elements at this stride, if it has as many. `at` is its place on another PE."""
        pointer, needed = at or self.pointer, (count - 1) * stride + 1 if count else 0
        if needed > self.count:
            raise self._too_short(needed, pointer)
        return pointer.region(count) if stride == 1 else pointer.strided((count,), (stride * pointer.dtype.itemsize,))

    def word(self) -> Pointer:
        """Its address, if it is a single element."""
        if self.count != 1:
            raise InvalidArgument(
                f"{self.role} must be one element, but it has {self.count}",
                fix="pass a slice such as a[i:i + 1]; one that starts past the end is empty",
            )
        return self.pointer

    def _too_short(self, needed: int, pointer: Pointer) -> OutOfBounds:
        itemsize = pointer.dtype.itemsize
        start, wanted, held = pointer.offset, needed * itemsize, self.count * itemsize
        reach = f", up to byte {start + wanted}" if start else ""
        return OutOfBounds(
            f"{self.role} is too short: PE {this_pe().number} needs {wanted} bytes ({needed} {pointer.dtype}){reach}, "
            f"but it has {held}, bytes [{start}, {start + held}) of {pointer.allocation}",
            fix="make it larger, or pass a smaller size= to move only a part",
        )


def operands(call: str, target: Any, source: Any) -> tuple[Operand, Operand]:
    """A target that can be written, and a source of the same dtype."""
    into, origin = Operand(target, call, "target", True), Operand(source, call, "source")
    require_same_dtype(into, origin)
    if isinstance(target, np.ndarray) and isinstance(source, np.ndarray):
        ours, theirs = target.flags, source.flags
        if not ((ours.c_contiguous and theirs.c_contiguous) or (ours.f_contiguous and theirs.f_contiguous)):
            raise InvalidArgument(
                f"{call}'s target and source are not contiguous in the same order, so elements would change places",
                fix="pass np.ascontiguousarray of a transposed array, or give both order='F'",
            )
    return into, origin


def require_same_dtype(first: Operand, second: Operand) -> None:
    if first.pointer.dtype is not second.pointer.dtype:
        raise WrongType(
            f"{first.role} is {first.pointer.dtype.dtype}, but {second.role} is {second.pointer.dtype.dtype}",
            fix="give both one dtype: astype() converts values, and view() keeps bytes",
        )


def element_count(call: str, size: Any, default: int) -> int:
    return default if size is None else whole_number(size, f"{call}'s size")


def element_strides(call: str, tst: Any, sst: Any) -> tuple[int, int]:
    return whole_number(tst, f"{call}'s tst", 1, INT32_MAX), whole_number(sst, f"{call}'s sst", 1, INT32_MAX)


def distance(first: Region, second: Region) -> int:
    """Bytes from the start of one region to the start of another."""
    return second.allocation.address + second.low - first.allocation.address - first.low


def overlap(first: Region, second: Region) -> bool:
    """Whether two regions share a byte. Memory on another host shares none with this PE's."""
    if not (first.count and second.count and first.allocation.address and second.allocation.address):
        return False
    if not second.low - second.high < distance(first, second) < first.high - first.low:
        return False
    return (first.dense and second.dense) or np.shares_memory(first.view(), second.view())


def overlap_error(call: str, target: Region, source: Region, in_place: str = "") -> InvalidArgument:
    return InvalidArgument(
        f"{call}'s target and source overlap: they are {target} and {source}",
        fix="pass a copy of the source" + (in_place and f"; to work in place, {in_place}"),
    )
