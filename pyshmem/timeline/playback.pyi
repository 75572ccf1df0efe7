from collections.abc import Callable, Iterator
from typing import Any

from pyshmem.timeline.landings import Words
from pyshmem.timeline.legs import Legs
from pyshmem.timeline.resources import Rates
from pyshmem.timeline.simulation import Gate, Simulation
from pyshmem.timeline.tape import Tape

WORK: int
WAITING: int
LAUNCH: int
KERNEL: int
STUCK: int
LINK: int

class Playback:
    handlers: dict[type, Callable[[TimedAgent, Any], Iterator[int | Gate] | tuple[()]]]
    legs: Legs
    def __init__(self, loop: Simulation, words: Words, timeline: Any, servers: dict[int, str]) -> None: ...
    def traffic(self) -> dict[tuple[int, int, bool], int]: ...

class TimedAgent:
    pe: int
    def __init__(self, playback: Playback, pe: int, rates: Rates, track: int) -> None: ...
    def whereabouts(self) -> tuple[int, int]: ...
    def wait_for_words(self, wait: Any) -> Iterator[int | Gate]: ...
    def play(self, tape: Tape, end: Gate | None = None) -> Iterator[int | Gate]: ...
