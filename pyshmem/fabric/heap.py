"""A symmetric heap: collective allocation in a window that every PE has."""

from bisect import bisect_right, insort
from collections.abc import Callable
from operator import attrgetter

from pyshmem.base.text import format_size
from pyshmem.errors import InvalidArgument, NotSymmetric, OutOfMemory
from pyshmem.fabric.allocator import GRAIN, Allocator
from pyshmem.fabric.teams import Team
from pyshmem.location.frames import user_site
from pyshmem.memory.allocations import Allocation, Mapping, Window
from pyshmem.memory.dtypes import DataType, uint8
from pyshmem.memory.pointers import Pointer

_RETURNED_BYTES = 1 << 20  # freeing this much gives the pages back to the system
_OPEN_HEAPS: list["Heap"] = []
_offset = attrgetter("offset")


class Heap:
    def __init__(self, window: Window, space: str, everyone: Team) -> None:
        self.window, self.space, self._everyone = window, space, everyone
        self._allocator = Allocator(window.nbytes)
        self._live: list[Allocation] = []  # by offset
        _OPEN_HEAPS.append(self)

    @property
    def is_empty(self) -> bool:
        return not self._live

    @property
    def _mapping(self) -> Mapping:
        mapping = self.window.mapping(self.window.me)
        assert mapping is not None
        return mapping

    def allocate(
        self,
        nbytes: int,
        alignment: int = GRAIN,
        clear: bool = False,
        fill: Callable[[Pointer], None] | None = None,
        dtype: DataType = uint8,
    ) -> Pointer:
        """Collective. Every PE has cleared and filled its block before any returns."""
        start = self._allocator.allocate(nbytes, alignment)
        aligned = f", aligned to {alignment}" if alignment > 64 else ""
        typed = "" if dtype is uint8 else f" of {dtype.dtype}"
        request = f"malloc of {format_size(nbytes)}{typed}{aligned} from the {self.space}"
        if start is None:
            self._everyone.meet(request)
            raise self._no_room(nbytes)
        allocation = Allocation.symmetric(self.window, start, nbytes, self.space, "symmetric buffer", user_site())
        pointer = Pointer(allocation, 0, uint8)
        try:
            if clear:
                self._mapping.clear(start, nbytes)
            if fill is not None:
                fill(pointer)
            self._everyone.meet(request, agree_on=start)
        except BaseException:
            self._allocator.free(start)
            raise
        insort(self._live, allocation, key=_offset)
        return pointer

    def free(self, pointer: Pointer) -> None:
        """Collective. No PE gives the block up before all have stopped using it."""
        allocation = pointer.allocation
        pointer.region(0).check("free", False)
        if allocation.window is not self.window or allocation.is_peers:
            raise NotSymmetric(f"free needs a block of this PE's {self.space}, not {allocation}")
        at = bisect_right(self._live, allocation.offset, key=_offset) - 1
        if pointer.offset or at < 0 or self._live[at].offset != allocation.offset:
            raise InvalidArgument(f"free needs the start of a block, not byte {pointer.offset} of {allocation}")
        self._everyone.meet(f"free of the {allocation.nbytes} bytes at offset {allocation.offset} of the {self.space}")
        self._live.pop(at).release(f"was freed at {user_site()}")
        self._allocator.free(allocation.offset)
        if allocation.nbytes >= _RETURNED_BYTES:
            self._mapping.clear(allocation.offset, allocation.nbytes)

    def find(self, address: int) -> Pointer | None:
        """A pointer for a raw address, if that lies in a live block."""
        offset = address - self._mapping.address
        at = bisect_right(self._live, offset, key=_offset) - 1
        if at < 0 or offset >= self._live[at].offset + self._live[at].nbytes:
            return None
        return Pointer(self._live[at], offset - self._live[at].offset, uint8)

    def as_own(self, address: int) -> tuple[int, int] | None:
        """For an address in any PE's copy of this heap: the same place in this PE's copy, and that PE."""
        for pe, mapping in enumerate(map(self.window.mapping, range(self.window.n_pes))):
            if mapping and 0 <= address - mapping.address < self.window.nbytes:
                return address - mapping.address + self._mapping.address, pe
        return None

    def close(self) -> None:
        for allocation in self._live:
            allocation.release("went away with its heap at finalize")
        self._live.clear()
        self.window.close()
        _OPEN_HEAPS.remove(self)

    def _no_room(self, nbytes: int) -> OutOfMemory:
        allocator = self._allocator
        return OutOfMemory(
            f"the {self.space} has no room for {format_size(nbytes)}: of its {format_size(allocator.capacity)}, "
            f"{format_size(allocator.free_bytes)} are free, "
            f"and the largest block is {format_size(allocator.largest_block)}",
            fix="raise SYMMETRIC_SIZE (or local_mem_size), or free other buffers",
        )


def find_symmetric(address: int) -> Pointer | None:
    """A pointer for a raw address in a live symmetric block of this process."""
    return next(filter(None, (heap.find(address) for heap in _OPEN_HEAPS)), None)
