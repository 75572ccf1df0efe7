"""Allocating global memory that hardware would not clear."""

from collections.abc import Callable

from pyshmem.fabric.heap import Heap
from pyshmem.memory.dtypes import DataType, uint8
from pyshmem.memory.pointers import Pointer
from pyshmem.memory.spaces import POISON
from pyshmem.session import this_session

__tracebackhide__ = True


def allocate_symmetric(
    heap: Heap,
    nbytes: int,
    alignment: int,
    clear: bool,
    fill: Callable[[Pointer], None] | None = None,
    dtype: DataType = uint8,
) -> Pointer:
    """Collective. A block that is neither cleared nor filled is fresh."""
    is_fresh, session = not clear and fill is None, this_session()
    block = heap.allocate(nbytes, alignment, clear, _poison if is_fresh else fill, dtype)
    if session.checker is not None and heap is session.pe.require_world("malloc").heap:
        session.inspection.note_allocation(block.allocation)  # first, as the PEs meet in what follows
        session.fresh_memory().add_symmetric(block.allocation, is_fresh)
    return block


def note_fresh(block: Pointer) -> None:
    """It is device memory that is not symmetric."""
    _poison(block)
    if this_session().checker is not None:
        this_session().inspection.note_allocation(block.allocation)
        this_session().fresh_memory().add_private(block.allocation)


def note_unwatched(block: Pointer) -> None:
    """The program will write this block in ways that the checker cannot see."""
    if this_session().checker is not None:
        this_session().fresh_memory().forget(block.allocation)


def _poison(block: Pointer) -> None:
    settings = this_session().pe.settings
    if settings.strict and settings.seed is not None:
        block.region(block.allocation.nbytes).view(True).fill(POISON)
