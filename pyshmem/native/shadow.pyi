from collections.abc import Callable
from typing import Any

from pyshmem.native.address import Region
from pyshmem.native.memory import Allocation

WRITE: int
CACHED: int
PACKED: int
STAGING: int
WORD_PUT: int
STALE: int
ENGINE: int

def footprint(region: Region) -> bytes | None: ...
def covers(clock: dict[int, int], other: dict[int, int]) -> bool: ...
def raise_to(clock: dict[int, int], other: dict[int, int]) -> None: ...
def joined(one: dict[int, int], other: dict[int, int]) -> dict[int, int]: ...
def met(one: dict[int, int], other: dict[int, int]) -> dict[int, int]: ...
def knows(clock: dict[int, int], more: dict[int, int] | None, stamps: tuple[tuple[int, int], ...]) -> bool: ...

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

class Memory:
    shadow: Shadow
    def __init__(self, has_states: bool = False) -> None: ...

class Place:
    memory: Memory
    freed: Any
    def __init__(self, memory: Memory, base: int, space: int | None, buffer: Any) -> None: ...

class Clock:
    view: int
    def of(self, pipe: int) -> int: ...
    def lanes(self, first: int) -> dict[int, int]: ...

class Pipes:
    count: int
    lane: int
    pending: list[Touch]
    places: dict[Allocation, Place]
    tokens: dict[object, Any]
    def __init__(self, lane: int, count: int) -> None: ...
    def compile_with(self, orders_all: bool, orders_scalar: bool, orders_vector: bool) -> None: ...
    def clock(self, pipe: int) -> Clock: ...
    def token(self, pipe: int, waits: bool = True) -> Clock: ...
    def learn(self, pipe: int, token: Clock | None) -> None: ...
    def drain(self) -> None: ...
    def set_flag(self, event: tuple[int, int], event_id: int) -> None: ...
    def wait_flag(self, event: tuple[int, int], event_id: int) -> None: ...
    def place(self, allocation: Allocation) -> Place: ...
    def instruction(
        self, site: Any, call: str, pipe: int, reads: tuple[Region, ...], writes: tuple[Region, ...], atomic: int
    ) -> None: ...
    def touch(
        self, site: Any, call: str, pipe: int, region: Region, mode: int, atomic: int = 0, is_stored: bool = False
    ) -> Touch | None: ...
    def overwrite(self, site: Any, call: str, region: Region) -> None: ...
    def take_pending(self, is_final: bool) -> list[Touch]: ...

class Switchboard:
    issued: Callable[..., None]
    synchronised: Callable[..., None]
    def __init__(
        self,
        cores: dict[Any, Any],
        handlers: dict[str, Callable[..., None]],
        with_lines: frozenset[str],
        running_agent: Callable[[], object],
        is_users_file: Callable[[str], bool],
        access: Callable[..., None],
        handle: Callable[..., None],
        atomics: tuple[type, ...],
    ) -> None: ...
