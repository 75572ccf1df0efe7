"""What the model found."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from pyshmem.trace._steps import LANE_NAMES, Log

KINDS = ("work", "wait", "launch", "kernel")
WORK, WAITING, LAUNCH, KERNEL = range(len(KINDS))


class Span(NamedTuple):
    """A stretch of one pipe's time. Times are in microseconds."""

    pe: int
    agent: str  # "host", "stream 1", "vector core 3" and so on
    pipe: str
    kind: str  # "work", "wait", "launch" or "kernel"
    name: str
    start: float
    end: float
    file: str
    line: int
    size: int  # bytes, or multiply-adds


class Arrow(NamedTuple):
    """From the start of an update to the end of a wait that needed it."""

    track: int
    lane: int
    start: int
    waiting_track: int
    waiting_lane: int
    end: int


class Timeline:
    def __init__(self, logs: Sequence[Log]) -> None:
        self.labels = {log.pe: log.labels for log in logs}
        self.tracks: dict[tuple[int, str, int], int] = {}
        self.rows: list[Any] = []
        self.arrows: list[Arrow] = []
        self.links: Counter[tuple[int, int, bool]] = Counter()

    def track(self, pe: int, name: str, number: int = -1) -> int:
        return self.tracks.setdefault((pe, name, number), len(self.tracks))

    @cached_property
    def microseconds(self) -> float:
        return max((row[3] for row in self.rows), default=0) / 1e6

    @cached_property
    def spans(self) -> list[Span]:
        tracks, spans = list(self.tracks), []
        for track, lane, start, end, label, size, kind in self.rows:
            if label >= 0:
                pe, name, number = tracks[track]
                call, file, line = self.labels[pe][label]
                agent = name if number < 0 else f"{name} {number}"
                spans.append(
                    Span(pe, agent, LANE_NAMES[lane], KINDS[kind], call, start / 1e6, end / 1e6, file, line, size)
                )
        return sorted(spans, key=lambda span: (span.start, span))
