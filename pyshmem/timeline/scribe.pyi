from collections.abc import Callable, Iterable
from typing import Any

from pyshmem.memory.pointers import Pointer, Region
from pyshmem.timeline.tape import Quota, Tape

PIPE_COUNT: int

class Record:
    tape: Tape
    polls: dict[tuple[object, ...], int]
    durations: dict[object, Any]
    syncs_all: bool
    launch_number: int
    site: tuple[str, int] | None

def place_of(record: Record, me: int, region: Region) -> tuple[int, int, int]: ...

class Scribe:
    quota: Quota
    records: dict[object, Any]
    labels: dict[tuple[str, str, int], int]
    me: int
    def __init__(
        self,
        pe: object,
        quota: Quota,
        handlers: dict[str, Callable[..., None]],
        wait_names: dict[int, str],
        local_spaces: Iterable[str],
        wait_type: type,
    ) -> None: ...
    def label(self, call: str, site: tuple[str, int] | None) -> int: ...
    def synchronised(self, kind: str, *subject: object) -> None: ...
    def note(self, agent: object, site: tuple[str, int] | None, kind: str, subject: tuple[object, ...]) -> int: ...
    def share(self, record: Record, step: object, call: str, site: tuple[str, int] | None, lane: int = 0) -> None: ...
    def on_wait(self, record: Record, site: tuple[str, int] | None, wait: object) -> None: ...
    def issued(
        self,
        agent: object,
        call: str,
        pipe: int | None,
        action: object,
        reads: tuple[Region, ...],
        writes: tuple[Region, ...],
        size: int,
        route: object,
        site: tuple[str, int] | None = None,
    ) -> None: ...
    def put_signal(
        self, call: str, target: Pointer, count: Any, word: Pointer, value: int, adds: int, pe: int, staging: int
    ) -> None: ...
