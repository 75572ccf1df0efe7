# Compiled: a checked run passes here for every write.
"""The bytes of a write that may be a flag. They are taken before it, as its reader may clear them at once."""

from typing import Any, Final

import numpy as np

from pyshmem.base.pipes import OWNER_OF
from pyshmem.events.kinds import Access
from pyshmem.memory.access import Stored
from pyshmem.memory.atomics import Accumulate, Atomic
from pyshmem.memory.pointers import Region, copy

LONGEST_SYMMETRIC: Final = 65536  # bytes. A payload may carry its own flags
LONGEST_OTHER: Final = 64  # a status block between the cores of one PE
_BYTES = np.ndarray.tobytes


def may_be_a_flag(target: Region) -> bool:
    if target.allocation.window is not None:
        return True
    return target.high - target.low <= LONGEST_OTHER and target.allocation.space not in OWNER_OF


def keep_bytes(event: Access) -> None:
    target: Region = event.writes[0]
    length: int = target.high - target.low
    if not (0 < length <= LONGEST_SYMMETRIC and may_be_a_flag(target) and target.in_bounds and target.indices is None):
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
            event.new_bytes = _rehearsed(event, copy, target)
    elif not isinstance(action, Accumulate) and target.nbytes <= 4096:
        event.new_bytes = _rehearsed(event, action, target)


def _rehearsed(event: Access, action: Any, target: Region) -> bytes:
    """What the action would leave, from the target's first byte to its last."""
    scratch = bytearray(event.old_bytes or target.high - target.low)
    stand_in = np.ndarray(target.shape, target.dtype.dtype, scratch, target.offset - target.low, target.strides)
    action(*[region.view() for region in event.reads], stand_in)
    return bytes(scratch)
