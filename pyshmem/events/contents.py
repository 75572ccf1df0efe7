# Compiled: a checked run passes here for every write.
"""The bytes of a write that may be a flag, or may repeat another.

They are taken before it, as a flag's reader may clear them at once.
"""

from typing import Any, Final

import numpy as np

from pyshmem.events.kinds import Access
from pyshmem.memory.access import Stored
from pyshmem.memory.atomics import Accumulate, Atomic
from pyshmem.memory.pointers import Region, copy, is_local

LONGEST_SYMMETRIC: Final = 65536  # bytes. A payload may carry its own flags
LONGEST_OTHER: Final = 64  # a status block between the cores of one PE
_FIRST_STORES: dict[tuple[int, int, int], Any] = {}  # the first core to make each long store, until a launch ends
_MOST_STORES: Final = 1 << 14
_BYTES = np.ndarray.tobytes


def may_be_a_flag(target: Region) -> bool:
    if target.allocation.window is not None:
        return True
    return target.high - target.low <= LONGEST_OTHER and not is_local(target.allocation)


def keep_bytes(event: Access) -> None:
    target: Region = event.writes[0]
    length: int = target.high - target.low
    if not (length > 0 and target.in_bounds and target.indices is None):
        return
    if length > LONGEST_SYMMETRIC or not may_be_a_flag(target):
        if event.pipe is not None and not is_local(target.allocation) and target.allocation.window is None:
            _keep_if_stored_before(event, target)
        return
    if type(event.action) is Stored:
        event.old_bytes, event.new_bytes = event.action.old_bytes, event.action.new_bytes
        return
    if target.reachable(True):
        event.old_bytes = target.span()
    region: Region
    for region in event.reads:
        if not region.reachable(False):
            return
    action = event.action
    if isinstance(action, Atomic):
        return
    if action is copy or type(action) is Accumulate:
        region = event.reads[0]
        if target.dense and region.dense:
            event.new_bytes = region.span()
        elif target.count == region.count:
            event.new_bytes = _rerun(event, copy, target)
    elif not isinstance(action, Accumulate) and target.nbytes <= 4096:
        event.new_bytes = _rerun(event, action, target)


def _keep_if_stored_before(event: Access, target: Region) -> None:
    """A long store costs a copy only if another core of its launch has made the very same one."""
    key = target.allocation.address + target.low, target.high - target.low, target.count
    earlier = _FIRST_STORES.get(key)
    if earlier is None:
        if len(_FIRST_STORES) < _MOST_STORES:
            _FIRST_STORES[key] = event.agent
    elif earlier is not event.agent and earlier.launch is event.agent.launch and target.reachable(True):
        event.old_bytes = target.span()


def forget_stores() -> None:
    _FIRST_STORES.clear()


def is_echo(event: Access) -> bool:
    """Whether a long store, which has been made, left the bytes of another core's store as they were."""
    target: Region = event.writes[0]
    if event.old_bytes is None or may_be_a_flag(target) or event.agent.door.schedule is not None:
        return False  # a schedule may still hold either store back
    return event.old_bytes == target.span()


def _rerun(event: Access, action: Any, target: Region) -> bytes:
    """What the action would leave, from the target's first byte to its last."""
    scratch = bytearray(event.old_bytes or target.high - target.low)
    stand_in = np.ndarray(target.shape, target.dtype.dtype, scratch, target.offset - target.low, target.strides)
    action(*[region.view() for region in event.reads], stand_in)
    return bytes(scratch)
