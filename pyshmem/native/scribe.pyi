from collections.abc import Callable, Iterable
from typing import Any

from pyshmem.native.address import Pointer, Region
from pyshmem.native.tape import Quota, Tape

PIPE_COUNT: int

class Record:
    tape: Tape
    polls: dict[tuple[object, ...], int]
    durations: dict[object, Any]
    syncs_all: bool
    site: tuple[str, int] | None

class Scribe:
    quota: Quota
    records: dict[object, Any]
    labels: dict[tuple[str, str, int], int]
    me: int
    def __init__(
        self,
        quota: Quota,
        handlers: dict[str, Callable[..., None]],
        wait_names: dict[int, str],
        local_spaces: Iterable[str],
        running_agent: Callable[[], object],
        is_users_file: Callable[[str], bool],
    ) -> None: ...
    def label(self, call: str, site: tuple[str, int] | None) -> int: ...
    def synchronised(self, kind: str, *subject: object) -> None: ...
    def note(self, agent: object, site: tuple[str, int] | None, kind: str, subject: tuple[object, ...]) -> int: ...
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
