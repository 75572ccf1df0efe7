"""Operations across the active lanes of each warp: 32 threads with consecutive linear indices."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.naming import published
from pyshmem.device.pypto._block import WARP
from pyshmem.device.pypto._scalars import converted, is_float, truth, typed
from pyshmem.device.pypto._threads import Threads, running_threads
from pyshmem.device.pypto.simt._blocks import checked_width

__all__ = [
    "lane_id", "lanemask_eq", "lanemask_le", "lanemask_lt", "lanemask_ge", "lanemask_gt", "warp_active_mask",
    "warp_all", "warp_any", "warp_ballot", "warp_reduce_add", "warp_reduce_max", "warp_reduce_min", "warp_shfl",
    "warp_shfl_up", "warp_shfl_down", "warp_shfl_xor",
]  # fmt: skip
__tracebackhide__ = True

Array = NDArray[Any]


def _lanes(call: str) -> Array:
    return running_threads(call).ids % WARP


def lane_id() -> Any:
    return _lanes("lane_id").astype(np.int32)


def _lanemask(call: str, formula: Callable[[Array], Array]) -> Callable[[], Any]:
    return published(lambda: formula(1 << _lanes(call)).astype(np.uint32), call)


lanemask_eq = _lanemask("lanemask_eq", lambda bit: bit)
lanemask_lt, lanemask_le = (
    _lanemask("lanemask_lt", lambda bit: bit - 1),
    _lanemask("lanemask_le", lambda bit: 2 * bit - 1),
)
lanemask_ge, lanemask_gt = _lanemask("lanemask_ge", lambda bit: -bit), _lanemask("lanemask_gt", lambda bit: -2 * bit)


def _across(call: str, ufunc: np.ufunc, value: Any) -> Array:
    """In each active lane, the reduction over its warp's active lanes."""
    threads = running_threads(call)
    values, warps = threads.active(typed(value)), threads.active(threads.ids) // WARP
    is_first = np.diff(warps, prepend=-1) != 0
    wide = values.astype(np.float32) if is_float(values.dtype) else values
    return threads.spread(ufunc.reduceat(wide, np.flatnonzero(is_first)).astype(values.dtype)[np.cumsum(is_first) - 1])


def warp_ballot(predicate: Any) -> Any:
    """A bit for each active lane in which the predicate holds."""
    return _across("warp_ballot", np.bitwise_or, np.where(truth(predicate), lanemask_eq(), np.uint32(0)))


def warp_active_mask() -> Any:
    return warp_ballot(True)


def warp_all(predicate: Any) -> Any:
    return _across("warp_all", np.logical_and, truth(predicate)).astype(np.int32)


def warp_any(predicate: Any) -> Any:
    return _across("warp_any", np.logical_or, truth(predicate)).astype(np.int32)


def warp_reduce_add(value: Any) -> Any:
    return _across("warp_reduce_add", np.add, value)


def warp_reduce_max(value: Any) -> Any:
    return _across("warp_reduce_max", np.fmax, value)


def warp_reduce_min(value: Any) -> Any:
    return _across("warp_reduce_min", np.fmin, value)


def _shuffled(call: str, value: Any, operand: Any, width: Any, source: Callable[[Array, Any, int], Array]) -> Array:
    """`source` gives each lane's source within its group of `width`. A lane with none there keeps its own value."""
    threads, width = running_threads(call), checked_width(width, f"{call}'s width")
    places = np.arange(threads.size)
    own = places % width
    wanted = source(own, converted(operand, np.dtype(np.int64)), width)
    is_inside = (wanted < width) & ((wanted >= 0) | (call == "warp_shfl_xor"))
    return _read(threads, typed(value), np.where(is_inside, places - own + wanted, places))


def _read(threads: Threads, value: Any, places: Array) -> Array:
    """Hardware leaves a read of an inactive lane undefined. Here it gives poison: a NaN, or all bits set."""
    values = np.broadcast_to(value, threads.size).take(places, mode="clip")
    undefined = ~threads.mask.take(places, mode="clip") | (places >= threads.size)
    values.view(f"i{values.itemsize}")[undefined] = 1 if values.dtype.kind == "b" else -1
    return values


def warp_shfl(value: Any, src_lane: Any, width: int = WARP) -> Any:
    """The value of one lane of this lane's group."""
    return _shuffled("warp_shfl", value, src_lane, width, lambda own, lane, size: 0 * own + lane % size)


def warp_shfl_up(value: Any, delta: Any, width: int = WARP) -> Any:
    return _shuffled("warp_shfl_up", value, delta, width, lambda own, by, size: own - by)


def warp_shfl_down(value: Any, delta: Any, width: int = WARP) -> Any:
    return _shuffled("warp_shfl_down", value, delta, width, lambda own, by, size: own + by)


def warp_shfl_xor(value: Any, lane_mask: Any, width: int = WARP) -> Any:
    """The value of the lane whose number differs in these bits. It may be in an earlier group, but not a later one."""
    lanes = _lanes("warp_shfl_xor")
    return _shuffled("warp_shfl_xor", value, lane_mask, width, lambda own, by, size: own + (lanes ^ by % WARP) - lanes)
