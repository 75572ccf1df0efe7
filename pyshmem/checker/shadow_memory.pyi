from typing import Any

from pyshmem.memory.pointers import Region

WRITE: int
CACHED: int
PACKED: int
STAGING: int
WORD_PUT: int
STALE: int
ENGINE: int
LINE: int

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
    site: Any
    owner: Any
    about: Any
    place: Any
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

class Shadow:
    def record(self, touch: Touch) -> list[Touch] | None: ...
    def keep(self, earlier: Touch, later: Touch) -> None: ...
    def writers(self, touch: Touch) -> list[Touch]: ...
