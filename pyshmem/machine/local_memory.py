"""A core's own memories: UB, L1, L0A, L0B, L0C and the bias table."""

from pyshmem.base.chips import Chip
from pyshmem.base.pipes import CUBE, OWNER_OF, PIPES_OF
from pyshmem.base.text import format_size
from pyshmem.errors import OutOfBounds, OutOfMemory
from pyshmem.machine import _local_memory as local_memory
from pyshmem.machine._local_memory import ALIGNMENTS as ALIGNMENTS
from pyshmem.machine._local_memory import POISON as POISON
from pyshmem.machine._local_memory import require_aligned as require_aligned
from pyshmem.memory.allocations import Allocation, DataType
from pyshmem.memory.pointers import Pointer

_LISTED_BUFFERS = 12


class LocalMemory(local_memory.LocalMemory):
    __slots__ = ()

    def buffers_in_top(self, nbytes: int) -> list[Allocation]:
        """The running kernel's buffers that reach into the last `nbytes`."""
        return [buffer for (_, stop), buffer in self.buffers.items() if stop > self.capacity - nbytes]

    def pointer_at(self, address: int, dtype: DataType) -> Pointer:
        """What an integer from a local tensor's `get_phy_addr()` points to, in the latest buffer that holds it."""
        for (start, stop), buffer in reversed(self.buffers.items()):
            if start <= address < stop:
                return Pointer(buffer, address - start, dtype)
        raise OutOfBounds(f"{self.name} address {address} is in no buffer", fix="take addresses from get_phy_addr()")

    def _overflow(self, start: int, nbytes: int, live: list[Allocation]) -> OutOfMemory:
        lines = [f"  at {buffer.offset}: {buffer}" for buffer in live[:_LISTED_BUFFERS]]
        if len(live) > _LISTED_BUFFERS:
            lines.append(f"  ... and {len(live) - _LISTED_BUFFERS} more")
        summary = (
            f"{self.name} holds {format_size(self.capacity)}, so {format_size(nbytes)} do not fit at offset {start}: "
            f"{start + nbytes - self.capacity} too many" + (". The live buffers:" if live else "")
        )
        return OutOfMemory("\n".join([summary, *lines]), fix="use smaller tiles or fewer buffers", code=507015)


class PhysicalCore(local_memory.PhysicalCore):
    __slots__ = ("_chip",)

    def __init__(self, chip: Chip, kind: str, number: int) -> None:
        super().__init__(kind, number, kind == CUBE, PIPES_OF[kind])
        self._chip = chip

    def _make_memory(self, name: str) -> LocalMemory:
        return LocalMemory(name, self._chip.memories[name], OWNER_OF[name] != self.kind)
