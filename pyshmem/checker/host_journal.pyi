from typing import Any

from pyshmem.checker.writer import Writer
from pyshmem.memory.pointers import Region

class HostJournal(Writer):
    open: dict[object, dict[int, int]]
    def __init__(self, recorder: object, name: str) -> None: ...
    def touch(
        self, site: tuple[str, int] | None, call: str, reads: tuple[Region, ...], writes: tuple[Region, ...]
    ) -> None: ...
    def note(
        self,
        region: Region,
        mode: int,
        origin: tuple[Any, ...],
        own: dict[int, int] | None,
        stamps: tuple[tuple[int, int], ...],
        issue: tuple[int, int],
        atomic: int = 0,
    ) -> None: ...
