"""A core's own memories: UB, L1, L0A, L0B, L0C and the bias table."""

import numpy as np

from pyshmem.base.chips import Chip
from pyshmem.base.sites import user_site
from pyshmem.base.text import format_size
from pyshmem.errors import Misaligned, OutOfBounds, OutOfMemory
from pyshmem.machine.pipes import OWNER_OF
from pyshmem.native.address import Pointer
from pyshmem.native.memory import Allocation, DataType

POISON = 0xFF  # a NaN in every float type
ALIGNMENTS = {
    "UB": 32,
    "L1": 32,
    "L0A": 512,
    "L0B": 512,
    "L0C": 64,
    "BIAS": 64,
    "SCALING": 32,
    "L0A_MX": 32,
    "L0B_MX": 32,
}
_LISTED_BUFFERS = 12


class LocalMemory:
    """One memory of one physical core. Bytes are poisoned as a kernel first claims them, not all at each launch."""

    __slots__ = ("_buffers", "_bytes", "_poisoned", "capacity", "name")

    def __init__(self, name: str, capacity: int) -> None:
        self.name, self.capacity = name, capacity
        raw = np.empty(capacity + 512, np.uint8)
        skip = -raw.__array_interface__["data"][0] % 512
        self._bytes = raw[skip : skip + capacity]
        self._poisoned = 0
        self._buffers: dict[tuple[int, int], Allocation] = {}  # the latest over each range, oldest first

    def forget(self) -> None:
        """A new kernel starts, and must not find what the last one left."""
        self._poisoned = 0
        self._buffers.clear()

    def claim(self, start: int, nbytes: int, name: str, live: list[Allocation] | None = None) -> Allocation:
        """A buffer over some of the bytes. `live` holds the buffers to list if it does not fit."""
        stop = start + nbytes
        if stop > self.capacity:
            raise self._overflow(start, nbytes, live or [])
        if stop > self._poisoned:
            self._bytes[self._poisoned : stop] = POISON
            self._poisoned = stop
        self._buffers.pop((start, stop), None)
        buffer = self._buffers[start, stop] = Allocation(self._bytes, self.name, name, user_site(), start, nbytes)
        return buffer

    def buffers_in_top(self, nbytes: int) -> list[Allocation]:
        """The running kernel's buffers that reach into the last `nbytes`."""
        return [buffer for (_, stop), buffer in self._buffers.items() if stop > self.capacity - nbytes]

    def pointer_at(self, address: int, dtype: DataType) -> Pointer:
        """What an integer from a local tensor's `get_phy_addr()` points to, in the latest buffer that holds it."""
        for (start, stop), buffer in reversed(self._buffers.items()):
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


class PhysicalCore:
    """A core of the chip. Its memories are made when a kernel first uses them."""

    __slots__ = ("_chip", "kind", "memories", "names_foreign_memory", "number")

    def __init__(self, chip: Chip, kind: str, number: int) -> None:
        self._chip, self.kind, self.number = chip, kind, number
        self.memories: dict[str, LocalMemory] = {}
        self.names_foreign_memory = False  # a mix kernel makes all its tensors on both kinds of core

    def forget(self) -> None:
        self.names_foreign_memory = False
        for memory in self.memories.values():
            memory.forget()

    def memory(self, name: str) -> LocalMemory:
        self.names_foreign_memory |= OWNER_OF[name] != self.kind
        memory = self.memories.get(name)
        if memory is None:
            memory = self.memories[name] = LocalMemory(name, self._chip.memories[name])
        return memory


def require_aligned(call: str, pointer: Pointer, alignment: int | None = None) -> None:
    """Refuse an operand in local memory that lacks its memory's alignment, or the one given."""
    buffer = pointer.allocation
    alignment = alignment or ALIGNMENTS[buffer.space]
    if (buffer.offset + pointer.offset) % alignment:
        step = max(alignment // pointer.dtype.itemsize, 1)
        raise Misaligned(
            f"{call} needs {buffer.space} addresses that are {alignment}-byte aligned, but is given byte offset "
            f"{pointer.offset} (element {pointer.offset // pointer.dtype.itemsize}) of {buffer}",
            fix=f"start at a multiple of {step} {pointer.dtype} elements",
        )
