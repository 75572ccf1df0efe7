"""What the model found."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from pyshmem.location.sites import Site
from pyshmem.timeline.format import BOUNDS, ROW_KINDS, KernelLoad, PathPart, Span, family, span_name
from pyshmem.timeline.legs import Legs
from pyshmem.timeline.playback import STUCK
from pyshmem.timeline.steps import LANE_NAMES, Label, Log
from pyshmem.timeline.tape import Rows

TRACK, LANE, START, END, LABEL, SIZE, KIND = range(7)  # the columns of `rows`
PICOSECONDS = 10**6  # in a microsecond


class Track(NamedTuple):
    pe: int
    name: str
    number: int  # of a core; otherwise -1

    @property
    def agent(self) -> str:
        return self.name if self.number < 0 else f"{self.name} {self.number}"


class Timeline:
    def __init__(self, logs: Sequence[Log]) -> None:
        self.labels = {log.pe: list(log.labels) for log in logs}
        self.chips = sorted({log.chip for log in logs})
        self.cut_pes = [log.pe for log in logs if log.is_cut]
        self.tracks: dict[Track, int] = {}
        self.rows = Rows(7)
        self.arrows = Rows(6)  # the track, lane and start of an update; the track, lane and end of a wait for it
        self.links: dict[tuple[int, int, bool], int] = {}  # bytes, by source, target and whether they leave a server
        self.loads: dict[str, list[int]] = {}  # by kernel: launches, and the picoseconds of a KernelLoad
        self.legs = Legs()
        self.microseconds = 0.0

    def track(self, pe: int, name: str, number: int = -1) -> int:
        return self.tracks.setdefault(Track(pe, name, number), len(self.tracks))

    def finish(self, hung: Sequence[tuple[int, int, int, Label]]) -> None:
        """Waits that never ended, each with its PE, track and start, are drawn to a little past all else."""
        end = int(self.rows.array()[:, END].max(initial=0))
        self.microseconds = end / PICOSECONDS
        for pe, track, start, label in hung:
            labels = self.labels.setdefault(pe, [])
            labels.append(label)
            self.rows.add(track, 0, start, end + max(end // 10, PICOSECONDS), len(labels) - 1, 0, STUCK)

    @cached_property
    def spans(self) -> list[Span]:
        tracks, spans = list(self.tracks), []
        names = {pe: [(label[0], source_of(label)) for label in labels] for pe, labels in self.labels.items()}
        for track, lane, start, end, label, size, kind in self.rows.array().tolist():
            pe, agent = tracks[track].pe, tracks[track].agent
            call, source = names[pe][label]
            times = start / PICOSECONDS, end / PICOSECONDS
            spans.append(
                Span(pe, agent, LANE_NAMES[lane], ROW_KINDS[kind], span_name(call, kind), *times, source, size)
            )
        return sorted(spans, key=lambda span: (span.start, span))

    def critical_path(self) -> list[PathPart]:
        """The longest parts first."""
        tracks = list(self.tracks)
        parts: dict[tuple[str, str, str, Label], list[tuple[int, int]]] = defaultdict(list)
        for (track, lane, label, cause), time in self.legs.critical_path().items():
            pe, name, _ = tracks[track]
            called = self.labels[pe][label] if label >= 0 else ("", "", 0, ())
            parts[BOUNDS[cause], family(name), LANE_NAMES[lane], called].append((pe, time))
        path = []
        for (bound, agent, pipe, called), times in parts.items():
            total, pes = sum(time for _, time in times) / PICOSECONDS, sorted({pe for pe, _ in times})
            path.append(
                PathPart(total, bound, agent, pipe, called[0], source_of(called), list(map(str, called[3])), pes)
            )
        return sorted(path, key=lambda part: (-part.microseconds, part))

    def kernels(self) -> list[KernelLoad]:
        loads = sorted(self.loads.items())
        return [KernelLoad(name, count, *(time / PICOSECONDS for time in times)) for name, (count, *times) in loads]


def source_of(label: Label) -> str:
    return str(Site(label[1], label[2])) if label[1] else ""
