"""Operands: where they may lie, which types they may have, and which of their bytes a set of lanes touches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import V
from pyshmem.device.asc._tensors import BLOCK, VIEW_NOT_ELEMENT, AddressedTypes, Tensor
from pyshmem.device.asc._vector.count_form import aligned_in_ub
from pyshmem.device.asc._vector.lanes import Lanes
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.machine.core import running_core
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.dtypes import DataType, float16
from pyshmem.memory.halves import narrow, widen
from pyshmem.memory.pointers import Pointer, Region

Array = NDArray[Any]
Formula = Callable[..., Array]
Strides = tuple[int, int]  # between blocks and between repeats

INTEGERS = "int8 uint8 int16 uint16 int32 uint32 int64 uint64"


def generation() -> str:
    return running_core().launch.chip.generation


def _signature(dst: DataType, source: DataType | None = None) -> str:
    return dst.name if source is None or source is dst else f"{source.name}>{dst.name}"


class Types:
    """The dtypes of an instruction: "a" has sources and destination of type a, and "a>b" turns a into b."""

    def __init__(self, everywhere: str, a5: str = "") -> None:
        self._everywhere, self._a5 = everywhere.split(), a5.split()

    def are_everywhere(self, dst: DataType, *sources: DataType) -> bool:
        return len(set(sources)) < 2 and _signature(dst, *sources[:1]) in self._everywhere

    def check(self, call: str, dst: DataType, *sources: DataType) -> None:
        if len(set(sources)) > 1:
            raise WrongType(f"{call}'s sources must have one dtype, but they are {' and '.join(map(str, sources))}")
        wanted = _signature(dst, *sources[:1])
        if wanted in self._everywhere or (wanted in self._a5 and generation() == "A5"):
            return
        offered = dict.fromkeys(self._everywhere + (self._a5 if generation() == "A5" else []))
        raise WrongType(
            f"{call} on {generation()} takes {', '.join(offered)}, not {wanted}".replace(">", " to "),
            fix="convert with asc.cast first" + (", or set PYSHMEM_CHIP=950" if wanted in self._a5 else ""),
        )


FLOATS = Types("float16 float32")
MOVABLE = Types("float16 bfloat16 float32 int16 uint16 int32 uint32", a5=INTEGERS)
_WITH_A_NUMBER = {name: f"{name}s" for name in ("add", "mul", "max", "min")} | {
    "sub": "adds with its negative",
    "div": "muls with its reciprocal",
    "compare": "compare_scalar",
}


def _instead(call: str, role: str, value: Any) -> str:
    if isinstance(value, Pointer):
        return "wrap it in a GlobalTensor, and bring the data into a UB tensor with data_copy"
    if not isinstance(value, int | float) or not role.startswith("src"):
        return ""
    if call in _WITH_A_NUMBER and role == "src1":
        return f"for a number, call {_WITH_A_NUMBER[call]}"
    return "see that no operand is left out; duplicate fills a tensor with a number"


def in_ub(call: str, role: str, tensor: Any, alignment: int = BLOCK) -> Pointer:
    """The address of an operand, which must be an aligned tensor in UB."""
    pointer = aligned_in_ub(tensor)
    if pointer is not None:
        return pointer
    if not isinstance(tensor, Tensor):
        raise WrongType(
            f"{call}'s {role} must be a LocalTensor, not {type(tensor).__name__}", fix=_instead(call, role, tensor)
        )
    pointer = tensor.pointer
    if pointer.allocation.space != "UB":
        raise InvalidArgument(
            f"{call}'s {role} must be in UB (VECIN, VECOUT or VECCALC), but it is {pointer.allocation}",
            fix="bring the data into a UB tensor with data_copy",
        )
    require_aligned(call, pointer, alignment)
    return pointer


def typed(call: str, role: str, tensor: Any, dtypes: str) -> Pointer:
    """As `in_ub`, for offsets, indices and bit masks, whose dtype does not follow the data's."""
    pointer = in_ub(call, role, tensor)
    if pointer.dtype.name not in dtypes.split():
        raise WrongType(
            f"{call}'s {role} must be {' or '.join(dtypes.split())}, not {pointer.dtype}",
            fix="use reinterpret_cast if it holds the right bits",
        )
    return pointer


def at_address(call: str, address: Any) -> Pointer:
    """What an integer from `get_phy_addr()` points to."""
    core = running_core()
    pointer = core.physical.memory("UB").pointer_at(whole_number(address, f"an address for {call}"), float16)
    require_aligned(call, pointer)
    return pointer.view(core.state(AddressedTypes).get(pointer.allocation, float16))


def scalar_of(call: str, value: Any, dtype: DataType) -> Any:
    """A scalar operand, converted to `dtype` as C would."""
    if isinstance(value, float) and dtype.name == "float32":
        return np.float32(value)
    try:
        number = value.__index__() if hasattr(value, "__index__") else value.__float__()
        if dtype.dtype.kind not in "iu":
            return dtype.dtype.type(float(number))
        return np.uint64(int(number) % (1 << 64)).astype(dtype.dtype)
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise WrongType(
            f"{call}'s scalar must be a number that {dtype} can stand for, not {value!r}",
            fix=VIEW_NOT_ELEMENT if isinstance(value, Tensor) else "",
        ) from None


def strides_of(call: str, owner: Any, block: str, repeat: str, most_block: int, most_repeat: int) -> Strides:
    """Two strides, by their names in a parameter struct or among bound arguments."""
    read = owner.__getitem__ if isinstance(owner, dict) else owner.__getattribute__
    return (
        whole_number(read(block), f"{call}'s {block}", 0, most_block),
        whole_number(read(repeat), f"{call}'s {repeat}", 0, most_repeat),
    )


class Layout:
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


layout = lru_cache(maxsize=256)(Layout)


class Operand(NamedTuple):
    pointer: Pointer
    layout: Layout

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


def meet(one: Region, other: Region) -> bool:
    """Whether the spans of two regions of UB have a byte in common."""
    shift = other.allocation.offset - one.allocation.offset
    return one.low < other.high + shift and other.low + shift < one.high


def _addresses(region: Region) -> Array:
    return region.offsets() + region.allocation.offset


def require_apart(call: str, target: Region, *sources: Region) -> None:
    near = [source for source in sources if meet(target, source) and source.in_bounds and target.in_bounds]
    if any(np.isin(_addresses(target), _addresses(source)).any() for source in near):
        raise InvalidArgument(
            f"{call} cannot work in place, but its destination, {target}, overlaps a source",
            fix="give it a destination of its own",
        )


def wide(values: Any) -> Any:
    """What to compute with: 16-bit floats become float32, and the rest stay as they are."""
    if values.itemsize != 2 or values.dtype.kind in "iu":
        return values
    return widen(values) if isinstance(values, np.ndarray) else np.float32(values)


def run(call: str, formula: Formula, reads: Sequence[Region], target: Region) -> None:
    """Issue an instruction that stores `formula(*sources)`. Sources arrive flat, and float32 is rounded to fit."""

    def action(*views: Array) -> None:
        out = views[-1]
        narrow(formula(*[view.ravel() for view in views[:-1]]).reshape(out.shape), out)

    if target.count:
        running_core().issue(call, V, action, tuple(reads), (target,))


def fetch(call: str, *regions: Region) -> list[Array]:
    """Read operands that decide which other bytes the instruction touches."""
    values = running_core().issue(call, V, lambda *views: [view.flatten() for view in views], regions, ())
    return values or [np.zeros(region.count, region.dtype.dtype) for region in regions]  # a cube core skips it
