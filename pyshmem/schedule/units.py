"""Letting the units of one MTE write land at different times, as they may on hardware."""

from functools import partial
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.memory.pointers import IRREGULAR, run_access
from pyshmem.schedule.in_flight import Transfer


def land_some_units(transfer: Transfer, random: Random) -> bool:
    """Land a random part of a copy now, and leave the rest to the transfer. False if it cannot be divided."""
    (source,), (target,) = transfer.reads, transfer.writes
    start, unit, transfer.unit = target.allocation.offset, transfer.unit, 0
    first, last = (start + target.low) // unit, (start + target.high - 1) // unit
    if first == last or source.shape != target.shape or source.dtype is not target.dtype:
        return False
    is_early = np.random.default_rng(random.getrandbits(64)).random(last + 1 - first) < 0.5
    early = is_early[(start + target.offsets()) // unit - first]
    if run_access(partial(_copy_where, early), transfer.reads, transfer.writes) is IRREGULAR:
        return False
    transfer.action = partial(_copy_where, ~early)
    return True


def _copy_where(chosen: NDArray[np.bool_], source: NDArray[Any], target: NDArray[Any]) -> None:
    np.copyto(target, source, where=chosen)
