"""Which memory lies behind a torch tensor, of all that the observers care about."""

from pyshmem.fabric.heap import find_symmetric
from pyshmem.fabric.pe import PE
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer, Region


def watched_memory(pe: PE, start: int, stop: int, is_torchs_own: bool) -> list[Region]:
    """The symmetric, device and lent memory that has any of these addresses. What torch has allocated is only lent."""
    lent = [] if pe.door.witness is None else pe.door.witness.lent(start, stop)
    if is_torchs_own:
        return lent
    if (symmetric := find_symmetric(start)) is not None:
        return [symmetric.region(0)]
    buffers = [it for it in tuple(pe.device_allocations) if 0 <= start - it.address < it.nbytes]
    return [Pointer(buffer, 0, uint8).region(0) for buffer in buffers] + lent
