from collections.abc import Callable, Iterator
from typing import Any

from pyshmem.timeline.landings import Words
from pyshmem.timeline.simulation import Gate, Simulation
from pyshmem.timeline.tape import Tape

WORK: int
WAITING: int
LAUNCH: int
KERNEL: int
STUCK: int
LINK: int

class Rates:
    costs: Any
    def __init__(self, costs: Any) -> None: ...

class Playback:
    handlers: dict[type, Callable[[TimedAgent, Any], Iterator[int | Gate]]]
    def __init__(self, loop: Simulation, words: Words, timeline: Any, servers: dict[int, str]) -> None: ...
    def traffic(self) -> dict[tuple[int, int, bool], int]: ...

class TimedAgent:
    pe: int
    track: int
    lane: int
    label: int
    rates: Rates
    run: Any
    core: Any
    def __init__(
        self, playback: Playback, pe: int, rates: Rates, track: int, start: int, run: Any = None, core: Any = None
    ) -> None: ...
    def ready(self, lanes: int) -> int: ...
    def wait_for_words(self, wait: Any) -> Iterator[int | Gate]: ...
    def wait_at(self, gate: Gate, start: int, delay: int = 0) -> Iterator[Gate]: ...
    def play(self, tape: Tape, end: Gate | None = None) -> Iterator[int | Gate]: ...
