# Compiled: a kernel issues vector instructions for every tile.
"""Checking a vector instruction's operands, and issuing it on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, final

import numpy as np

from pyshmem.base.arguments import UINT64_MAX, whole_number
from pyshmem.base.chips import Chip
from pyshmem.base.pipes import V
from pyshmem.device._lane_loops import as_float32
from pyshmem.device._values.addresses import AddressedTypes
from pyshmem.device._values.rounding import Array
from pyshmem.device._values.tensors import BLOCK, VIEW_NOT_ELEMENT, Tensor
from pyshmem.device.asc._vector.lanes import (
    ALL_LANES,
    MOST_LANES,
    REPEAT,
    Lanes,
    MaskRegister,
    generation,
    too_many_lanes,
)
from pyshmem.device.asc._vector.layouts import Formula, Operand
from pyshmem.device.asc._vector.overlap import feeds_back
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.machine.core import Core, running_core
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.access import Action, addressing
from pyshmem.memory.allocations import DataType
from pyshmem.memory.dtypes import float16, float32
from pyshmem.memory.halves import narrow
from pyshmem.memory.pointers import Pointer, Region

INTEGERS = "int8 uint8 int16 uint16 int32 uint32 int64 uint64"


def _signature(dst: DataType, source: DataType) -> str:
    return dst.name if source is dst else f"{source.name}>{dst.name}"


@final
class Types:
    """The dtypes of an instruction: "a" has sources and destination of type a, and "a>b" turns a into b."""

    _everywhere: list[str]
    _a5: list[str]

    def __init__(self, everywhere: str, a5: str = "") -> None:
        self._everywhere, self._a5 = everywhere.split(), a5.split()

    def check(self, call: str, dst: DataType, *sources: DataType) -> None:
        if len(set(sources)) > 1:
            raise WrongType(f"{call}'s sources must have one dtype, but they are {' and '.join(map(str, sources))}")
        wanted = _signature(dst, sources[0] if sources else dst)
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
    return "check that no operand is missing; duplicate fills a tensor with a number"


def in_ub(call: str, role: str, given: Any, alignment: int = BLOCK) -> Pointer:
    """The address of an operand, which must be an aligned tensor in UB."""
    if not isinstance(given, Tensor):
        raise WrongType(
            f"{call}'s {role} must be a LocalTensor, not {type(given).__name__}", fix=_instead(call, role, given)
        )
    tensor: Tensor = given
    pointer: Pointer = tensor._start if tensor._start is not None else tensor.as_pointer()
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
    if isinstance(value, float) and dtype is float32:
        return as_float32(value)
    try:
        number = value.__index__() if hasattr(value, "__index__") else value.__float__()
        if dtype.dtype.kind not in "iu":
            return dtype.dtype.type(float(number))
        return np.uint64(int(number) & UINT64_MAX).astype(dtype.dtype)
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise WrongType(
            f"{call}'s scalar must be a number that {dtype} can stand for, not {value!r}",
            fix=VIEW_NOT_ELEMENT if isinstance(value, Tensor) else "",
        ) from None


def meet(one: Region, other: Region) -> bool:
    """Whether the spans of two regions of UB have a byte in common. One that leaves its buffer is refused later."""
    shift: int = other.allocation.offset - one.allocation.offset
    return one.low < other.high + shift and other.low + shift < one.high and one.in_bounds and other.in_bounds


def _addresses(region: Region) -> Array:
    return region.offsets() + region.allocation.offset


def require_apart(call: str, target: Region, *sources: Region) -> None:
    near = [source for source in sources if meet(target, source)]
    if any(np.isin(_addresses(target), _addresses(source)).any() for source in near):
        raise InvalidArgument(
            f"{call} cannot work in place, but its destination, {target}, overlaps a source",
            fix="give it a destination of its own",
        )


@final
@dataclass
class _Storing:
    formula: Any
    scalars: Any

    def __call__(self, *views: Array) -> None:
        out = views[-1]
        narrow(self.formula(*[view.ravel() for view in views[:-1]]).reshape(out.shape), out)


def run(call: str, formula: Formula, reads: Sequence[Region], target: Region, scalars: Sequence[Any] = ()) -> None:
    """Issue an instruction that stores `formula(*sources)`. Sources arrive flat, and float32 is rounded to fit.

    `scalars` are those that the formula holds, for reports.
    """
    if target.count:
        running_core().issue(call, V, _Storing(formula, scalars), tuple(reads), (target,))


def fetch(call: str, *regions: Region, is_all_used: bool = True) -> list[Array]:
    """Read operands that decide which other bytes the instruction touches."""
    action = addressing if is_all_used else partial(addressing)
    values = running_core().issue(call, V, action, regions, ())
    return values or [np.zeros(region.count, region.dtype.dtype) for region in regions]  # a cube core skips it


@dataclass
class _Chosen:
    """An action, and what it is for."""

    chip: Chip
    dst: DataType
    left: DataType
    right: DataType
    action: Any


@final
class CountForm:
    """An instruction's calls that end in just a count, whose operands are each one run of elements.

    `action_for(dtypes, generation)` checks dst's dtype and the sources', and gives the action. For an instruction with
    a scalar, it gives what makes the action from that scalar. It gives None if a lane is not a whole element.
    """

    _call: str
    _roles: tuple[str, ...]  # of the sources
    _action_for: Callable[[tuple[DataType, ...], str], Any]
    _has_scalar: bool
    _reads_dst: bool
    _count_name: str
    _last: _Chosen | None

    def __init__(
        self, call: str, roles: tuple[str, ...], action_for: Any, has_scalar: bool = False, reads_dst: bool = False
    ) -> None:
        self._call, self._roles, self._action_for, self._count_name = call, roles, action_for, f"{call}'s count"
        self._has_scalar, self._reads_dst = has_scalar, reads_dst

    def takes(self, form: tuple[Any, ...], named: dict[str, Any], dst: Any, first: Any, second: Any = None) -> bool:
        """Issue the call if it is in this form. After `dst` come its sources, and then its scalar."""
        if len(form) + len(named) != 1 or not (form or "count" in named):
            return False
        call, sources = self._call, len(self._roles)
        target: Pointer = in_ub(call, "dst", dst)
        left: Pointer = in_ub(call, self._roles[0], first) if sources else target
        right: Pointer = in_ub(call, self._roles[1], second) if sources == 2 else left
        core: Core = running_core()
        action = self._action(core.launch.chip, target.dtype, left.dtype, right.dtype)
        if action is None:
            return False
        if self._has_scalar:
            action = action(scalar_of(call, second if sources else first, left.dtype))
        count = whole_number(form[0] if form else named["count"], self._count_name)
        if count > MOST_LANES:
            raise too_many_lanes(count)
        mask = core.state(MaskRegister)
        if mask.counting or mask.value is not ALL_LANES:
            mask.follow_count_form()
        if count:
            written: Region = target.region(count)
            reads = (
                (left.region(count), right.region(count)) if sources == 2 else (left.region(count),) if sources else ()
            )
            for read in reads:
                if _overlap_is_partial(call, written, read):
                    action = partial(_reading_first, action)
            writes = (written,)
            core.issue(call, V, action, reads + writes if self._reads_dst else reads, writes)
        return True

    def _action(self, chip: Chip, dst: DataType, left: DataType, right: DataType) -> Any:
        last: _Chosen | None = self._last
        if last is None or not (last.chip is chip and last.dst is dst and last.left is left and last.right is right):
            action = self._action_for((dst, left, right)[: 1 + len(self._roles)], chip.generation)
            last = self._last = _Chosen(chip, dst, left, right, action)
        return last.action


def _overlap_is_partial(call: str, written: Region, read: Region) -> bool:
    """Whether a source shares bytes with dst, but is not the same elements. Raises if hardware does not allow that."""
    if (read.dtype is written.dtype and _address(read) == _address(written)) or not meet(written, read):
        return False
    lanes = Lanes.first(read.count, REPEAT // max(read.dtype.itemsize, written.dtype.itemsize))
    dst, source = [Operand.of(Pointer(one.allocation, one.offset, one.dtype), lanes) for one in (written, read)]
    feeds_back(call, dst, source, False)
    return True


def _address(region: Region) -> int:
    return region.allocation.offset + region.offset


def _reading_first(action: Action, *views: Array) -> None:
    """A repeat reads all its lanes before it writes one, which a loop over overlapping operands would not."""
    action(*[view.copy() for view in views[:-1]], views[-1])


@final
class HoldingScalar:
    """An action that takes a scalar after its first operand, as one that takes only operands."""

    _action: Action
    _scalar: Any

    def __init__(self, action: Action, scalar: Any) -> None:
        self._action, self._scalar = action, scalar

    @property
    def scalars(self) -> tuple[Any]:
        return (self._scalar,)

    def __call__(self, source: Array, *rest: Array) -> Any:
        return self._action(source, self._scalar, *rest)
