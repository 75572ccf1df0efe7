"""The unit flag, by which the cube unit and the fixpipe take turns at a part of L0C with no flag of the kernel's."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyshmem.base.pipes import FIX, M, PipeID
from pyshmem.machine.core import Core
from pyshmem.memory.access import Regions

_HANDS_OVER = 3  # the mode of the last instruction before the other pipe's turn


class _HandedOver(dict[tuple[PipeID, int, int], None]):
    """Each pipe that has handed a range of L0C over, with that range."""


@contextmanager
def unit_flag_turn(core: Core, pipe: PipeID, mode: int, regions: Regions) -> Iterator[None]:
    """Goes round the issue of an instruction that uses these regions of L0C. Mode 0 does nothing."""
    if not (mode and regions and core.door.is_watched):
        yield
        return
    handed_over, other, start = core.state(_HandedOver), FIX if pipe is M else M, regions[0].allocation.offset
    low, high = start + min(region.low for region in regions), start + max(region.high for region in regions)
    for key in handed_over:
        if key[0] is other and key[1] < high and low < key[2]:
            core.acquire("unit flag", key, pipe)
    yield
    if mode == _HANDS_OVER:
        handed_over[pipe, low, high] = None
        core.release((pipe, low, high), pipe)
