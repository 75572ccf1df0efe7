from typing import TYPE_CHECKING

from pyshmem.memory.allocations import Allocation
from pyshmem.memory.pointers import Pointer

if TYPE_CHECKING:
    from pyshmem.base.pipes import PipeID
    from pyshmem.machine import local_memory

POISON: int
ALIGNMENTS: dict[str, int]

class LocalMemory:
    name: str
    capacity: int
    alignment: int
    buffers: dict[tuple[int, int], Allocation]
    def __init__(self, name: str, capacity: int, is_foreign: bool) -> None: ...
    def claim(self, start: int, nbytes: int, name: str, live: list[Allocation] | None = None) -> Allocation: ...

class PhysicalCore:
    kind: str
    number: int
    is_cube: bool
    names_foreign_memory: bool
    def __init__(self, kind: str, number: int, is_cube: bool, pipes: frozenset[PipeID]) -> None: ...
    def memory(self, name: str) -> local_memory.LocalMemory: ...

def require_aligned(call: str, pointer: Pointer, alignment: int | None = None) -> None: ...
