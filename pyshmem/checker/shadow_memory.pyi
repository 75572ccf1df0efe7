from typing import Any

from pyshmem.checker.journal import BufferInfo
from pyshmem.memory.pointers import Region

WRITE: int
CACHED: int
PACKED: int
STAGING: int
WORD_PUT: int
STALE: int
ENGINE: int
WORD_GET: int
NON_BLOCKING: int
AWAITED: int
FLAG: int
IN_LOOP: int
ECHO: int
COMBINES: int
LINE: int
UNWRITTEN: int
OVERWRITTEN: int

def runs_of(offsets: Any, itemsize: int) -> bytes | None: ...
def footprint(region: Region) -> bytes | None: ...

class Touch:
    low: int
    high: int
    runs: bytes | None
    mode: int
    atomic: int
    pipe: int
    view: int
    lane: int
    seq: int
    issued: int
    site: Any
    owner: Any
    about: Any
    place: Place
    def __init__(
        self,
        low: int,
        high: int,
        runs: bytes | None,
        mode: int,
        atomic: int,
        lane: int,
        site: Any,
        owner: Any,
        about: Any,
    ) -> None: ...
    def shared_with(self, other: Touch) -> tuple[int, int] | None: ...
    def widened(self, other: Touch) -> Touch: ...

def may_be_signals(one: Touch, other: Touch) -> bool: ...

class Shadow:
    def record(self, touch: Touch) -> list[Touch] | None: ...
    def keep(self, earlier: Touch, later: Touch) -> None: ...
    def writers(self, touch: Touch) -> list[Touch]: ...

class Memory:
    shadow: Shadow
    stager: Touch | None
    has_contents: bool
    def __init__(self, has_contents: bool) -> None: ...
    def forget(self) -> None: ...
    def fill(self, touch: Touch) -> None: ...
    def find(self, touch: Touch, state: int) -> tuple[int, int] | None: ...

class Place:
    memory: Memory
    base: int
    space: Any
    buffer: BufferInfo
    allocation: Any
    is_freed: bool
    freed_at: Any
