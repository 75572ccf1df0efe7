# Compiled: every kernel claims buffers, and checks the alignment of its operands.
"""A core's own memories: UB, L1, L0A, L0B, L0C and the bias table."""

from typing import Final, final

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import Whole
from pyshmem.base.chips import Chip
from pyshmem.base.pipes import CUBE, OWNER_OF, PIPES_OF, PipeID
from pyshmem.base.text import format_size
from pyshmem.errors import Misaligned, OutOfBounds, OutOfMemory
from pyshmem.location.frames import user_site
from pyshmem.machine.spoiled_ub import SpoiledUb
from pyshmem.memory.allocations import Allocation, DataType, fill_bytes
from pyshmem.memory.pointers import Pointer
from pyshmem.memory.spaces import ALIGNMENTS, POISON

__tracebackhide__ = True
_LISTED_BUFFERS = 12
WIDEST_ALIGNMENT: Final = 512


@final
class LocalMemory:
    """One memory of one physical core. Bytes are poisoned as a kernel first claims them, not all at each launch."""

    name: str
    capacity: int
    alignment: int
    buffers: dict[tuple[int, int], Allocation]  # the latest over each range, oldest first
    _storage: NDArray[np.uint8]
    _poisoned: int
    _is_foreign: bool

    def __init__(self, name: str, capacity: int, is_foreign: bool) -> None:
        raw = np.empty(capacity + WIDEST_ALIGNMENT, np.uint8)
        skip = -raw.ctypes.data % WIDEST_ALIGNMENT
        self.name, self.capacity, self.alignment, self._is_foreign = name, capacity, ALIGNMENTS[name], is_foreign
        self._storage, self._poisoned, self.buffers = raw[skip : skip + capacity], 0, {}

    def claim(self, start: Whole, nbytes: Whole, name: str, live: list[Allocation] | None = None) -> Allocation:
        """A buffer over some of the bytes. `live` holds the buffers to list if it does not fit."""
        end = start + nbytes
        if end > self.capacity:
            raise self._overflow(start, nbytes, live or [])
        stop: int = end
        if stop > self._poisoned:
            fill_bytes(self._storage, self._poisoned, stop, POISON)
            self._poisoned = stop
        span = start, end
        self.buffers.pop(span, None)
        buffer = self.buffers[span] = Allocation(self._storage, self.name, name, user_site(), start, nbytes)
        return buffer

    def whole(self) -> Allocation:
        """All the bytes, for a kernel that makes up its own addresses. This is not among the `buffers`."""
        fill_bytes(self._storage, self._poisoned, self.capacity, POISON)
        self._poisoned = self.capacity
        return Allocation(self._storage, self.name, f"all of {self.name}")

    def buffers_in_top(self, nbytes: int) -> list[Allocation]:
        """The running kernel's buffers that reach into the last `nbytes`."""
        return [buffer for (_, stop), buffer in self.buffers.items() if stop > self.capacity - nbytes]

    def pointer_at(self, address: Whole, dtype: DataType) -> Pointer:
        """What an integer from a local tensor's `get_phy_addr()` points to, in the latest buffer that holds it."""
        for (start, stop), buffer in reversed(self.buffers.items()):
            if start <= address < stop:
                return Pointer(buffer, address - start, dtype)
        raise OutOfBounds(f"{self.name} address {address} is in no buffer", fix="take addresses from get_phy_addr()")

    def _overflow(self, start: Whole, nbytes: Whole, live: list[Allocation]) -> OutOfMemory:
        lines = [f"  at {buffer.offset}: {buffer}" for buffer in live[:_LISTED_BUFFERS]]
        if len(live) > _LISTED_BUFFERS:
            lines.append(f"  ... and {len(live) - _LISTED_BUFFERS} more")
        summary = (
            f"{self.name} holds {format_size(self.capacity)}, so {format_size(nbytes)} do not fit at offset {start}: "
            f"{start + nbytes - self.capacity} too many" + (". The live buffers:" if live else "")
        )
        return OutOfMemory("\n".join([summary, *lines]), fix="use smaller tiles or fewer buffers", code=507015)


@final
class PhysicalCore:
    """A core of the chip. Its memories are made when a kernel first uses them."""

    kind: str
    number: int
    is_cube: bool
    pipes: frozenset[PipeID]
    names_foreign_memory: bool  # a mix kernel makes all its tensors on both kinds of core
    spoiled: SpoiledUb | None
    _chip: Chip
    _memories: dict[str, LocalMemory]

    def __init__(self, chip: Chip, kind: str, number: int) -> None:
        self.kind, self.number, self.is_cube, self.pipes = kind, number, kind == CUBE, PIPES_OF[kind]
        self._chip, self._memories = chip, {}

    def forget(self) -> None:
        """A new kernel starts, and must not find what the last one left."""
        memory: LocalMemory
        self.names_foreign_memory, self.spoiled = False, None
        for memory in self._memories.values():
            memory._poisoned = 0
            memory.buffers = {}  # a new table, by which an observer knows a new kernel

    def memory(self, name: str) -> LocalMemory:
        memory: LocalMemory | None = self._memories.get(name)
        if memory is None:
            memory = self._memories[name] = LocalMemory(name, self._chip.memories[name], OWNER_OF[name] != self.kind)
        self.names_foreign_memory |= memory._is_foreign
        return memory


def require_aligned(call: str, pointer: Pointer, alignment: int = 0) -> None:
    """Refuse an operand in local memory that lacks its memory's alignment, or the one given."""
    buffer: Allocation = pointer.allocation
    alignments: dict[str, int] = ALIGNMENTS
    needed: int = alignment or alignments[buffer.space]
    if (buffer.offset + pointer.offset) % needed:
        raise Misaligned(
            f"{call} needs {buffer.space} addresses that are {needed}-byte aligned, but is given byte offset "
            f"{pointer.offset} (element {pointer.offset // pointer.dtype.itemsize}) of {buffer}"
            + (f", which starts at address {buffer.offset}" if buffer.offset % needed else ""),
            fix=f"start at a multiple of {max(needed // pointer.dtype.itemsize, 1)} {pointer.dtype} elements",
        )
