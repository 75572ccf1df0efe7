"""The observer that keeps a PE's latest writes, each with what it was made from, and answers for them."""

import pickle
import threading
from collections import Counter, deque
from collections.abc import Callable
from functools import partial
from itertools import count
from time import time_ns
from typing import Any, NamedTuple

import numpy as np

from pyshmem.events.kinds import Access, Arrive, Event, Leave
from pyshmem.events.terms import Meeting
from pyshmem.fabric.pe import PE
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.memory.access import already_done
from pyshmem.memory.atomics import Accumulate, Atomic
from pyshmem.memory.pointers import Region, copy
from pyshmem.values.collectives import shares_of
from pyshmem.values.operands import contents, is_scalar_load, is_usable, operands_of
from pyshmem.values.rerun import Rerun
from pyshmem.values.steps import GIVEN, HEAP, Element, HistoryStep, Load, MemoryPlace, place_of

__tracebackhide__ = True
LOG = "history"
_STEP_BYTES, _PLACE_BYTES = 600, 500  # what Python needs beside the values, rounded up
_MOST_LOADS = 8


class Found(NamedTuple):
    """The last step of one PE that wrote an element before it was read."""

    pe: int
    serial: int
    began: int
    call: str
    agent: str
    site: Site | None
    element: Element  # with the value that the step wrote, if that is known
    agrees: bool  # with the value that was read
    sources: list[Element]
    scalars: list[Any]


class Answer(NamedTuple):
    found: Found | None
    cut_at: int  # the time of the newest step that the PE has dropped, or 0


class _Loads(deque[Load]):
    def __init__(self) -> None:
        super().__init__(maxlen=_MOST_LOADS)


class ValueHistory:
    def __init__(self, pe: PE, limit: int) -> None:
        self.limit, self._pe = limit, pe
        self._steps: deque[HistoryStep] = deque()
        self._serials, self._nbytes, self._cut_at = count(), 0, 0
        self._keeping = threading.Lock()  # the host and its streams run side by side
        # When it was made, the writes, and the span of each.
        self._index: tuple[int, list[tuple[HistoryStep, int]], Any] = 0, [], None
        self.begin_world()
        pe.logs[LOG] = self.serve

    def begin_world(self) -> None:
        self._world_began = time_ns()
        self._rounds: Counter[object] = Counter()  # of collectives, by team

    # Recording

    def before(self, event: Access) -> Callable[[bool], None] | None:
        if not event.writes:
            return partial(self._note_load, event) if is_scalar_load(event) else None
        if not event.route.is_checked:
            return None
        rerun, action = None, event.action
        if not (action is copy and event.reads[0].nbytes == event.writes[0].nbytes) and action is not already_done:
            operands = operands_of(event)
            if operands and all(map(is_usable, operands + event.writes)) and self._fits(*operands):
                rerun = Rerun(event)
        return partial(self._note_access, event, time_ns(), rerun)

    def _note_load(self, event: Access, _is_held: bool) -> None:
        if event.reads[0].reachable(False):
            load = Load(
                place_of(event.reads[0], self._pe.number), event.reads[0].span(), next(self._serials), time_ns()
            )
            event.agent.state(_Loads).append(load)

    def _note_access(self, event: Access, began: int, rerun: Rerun | None, is_held: bool) -> None:
        step = self._new_step(event, event.call, began)
        action, reads, target = event.action, event.reads, event.writes[0]
        step.link, step.results = rerun, [None] * len(event.writes)
        if rerun is not None:
            reads = operands_of(event)
        elif action is copy and reads[0].nbytes == target.nbytes:
            step.link = True
        elif type(action) is Atomic:
            reads = () if action.operation == "swap" else (target,)
        else:  # NumPy's work, or an access too large to keep: only lanes that line up are taken to be related
            reads = tuple(region for region in reads if region.dense and target.dense and region.count == target.count)
        if step.link is True:  # another PE may have changed a symmetric target already
            step.results = [self._kept(reads[0] if is_held or target.allocation.window is not None else target)]
        elif not (is_held or isinstance(action, Atomic | Accumulate)):
            step.results = [self._kept(region) for region in event.writes]
        if event.pipe is not None and (not reads or (rerun is not None and rerun.scalars)):
            step.loads = tuple(event.agent.state(_Loads))
        me = self._pe.number
        self._keep(step, [place_of(region, me) for region in reads], [place_of(region, me) for region in event.writes])

    def on_arrive(self, event: Arrive) -> None:
        meeting, me = event.meeting, self._pe.number
        if meeting.exchange is not None:
            self._rounds[meeting.name, meeting.pes] += 1
            if (source := meeting.exchange.source) is not None:
                step = self._new_step(event, meeting.call, time_ns())
                step.link, step.results = True, [self._kept(source)]
                self._keep(step, [place_of(source, me)], [self._given(meeting, me, source)])

    def on_leave(self, event: Leave) -> None:
        meeting, me = event.meeting, self._pe.number
        if (exchange := meeting.exchange) is not None:
            step, like = self._new_step(event, meeting.call, time_ns()), exchange.source or exchange.target
            step.link = [(share, self._given(meeting, share.pe, like)) for share in shares_of(meeting, me)]
            step.results, step.nbytes = [self._kept(exchange.target)], step.nbytes + _PLACE_BYTES * meeting.size
            self._keep(step, [], [place_of(exchange.target, me)])

    def _given(self, meeting: Meeting, pe: int, like: Region) -> MemoryPlace:
        space = GIVEN, pe, meeting.name, meeting.pes, self._rounds[meeting.name, meeting.pes]
        return MemoryPlace(space, 0, 0, like.nbytes, like.dtype, None, f"what is given to {meeting.call}", None)

    def _new_step(self, event: Event, call: str, began: int) -> HistoryStep:
        step, agent = HistoryStep(), event.agent
        step.call, step.agent, step.began, step.loads, step.nbytes = call, str(agent or "host"), began, (), _STEP_BYTES
        step.site = event.site = event.site or user_site() or (agent and agent.site)
        return step

    def _fits(self, *regions: Region) -> bool:
        return sum([region.nbytes for region in regions]) <= self.limit // 4

    def _kept(self, region: Region) -> bytes | None:
        if region.nbytes > self.limit // 4 or not (region.allocation.address and is_usable(region)):
            return None
        return region.span() if region.dense else contents(region).tobytes()

    def _keep(self, step: HistoryStep, reads: list[MemoryPlace], writes: list[MemoryPlace]) -> None:
        step.reads, step.writes = tuple(reads), tuple(writes)
        step.nbytes += _PLACE_BYTES * (len(reads) + len(writes) + len(step.loads))
        step.nbytes += sum(map(len, filter(None, step.results)))
        step.nbytes += sum([place.layout[2].nbytes for place in reads + writes if place.layout and not place.layout[1]])
        if isinstance(step.link, Rerun):
            step.nbytes += _STEP_BYTES + sum([operand.nbytes for operand in step.link.operands])
        with self._keeping:
            step.serial, step.ended = next(self._serials), time_ns()
            self._steps.append(step)
            self._nbytes += step.nbytes
            while self._nbytes > self.limit:
                dropped = self._steps.popleft()
                self._nbytes, self._cut_at = self._nbytes - dropped.nbytes, dropped.ended
                self._index = (0, [], None)

    # Answering

    def serve(self, question: bytes = b"") -> bytes:
        """For another PE, on the monitor's thread."""
        return pickle.dumps(self.answer(pickle.loads(question)))

    def answer(self, wanted: Element) -> Answer:
        me, (reader, serial, read_at) = self._pe.number, wanted.reader
        writes, spans = self._writes_until(read_at)
        for at in np.flatnonzero((spans[:, 0] <= wanted.address) & (wanted.address < spans[:, 1]))[::-1]:
            step, result = writes[at]
            place = step.writes[result]
            if place.space != wanted.space or (step.serial >= serial if reader == me else step.began > read_at):
                continue
            if place.space[0] == HEAP and step.began < self._world_began:
                break
            if (byte := place.byte_at(wanted.address)) is not None:
                return Answer(self._found(step, result, byte, wanted), self._cut_at)
        return Answer(None, self._cut_at)

    def _found(self, step: HistoryStep, result: int, byte: int, wanted: Element) -> Found:
        me, written = self._pe.number, step.value(result, byte, wanted.dtype.itemsize)
        agrees = written is None or wanted.value is None or wanted.value.startswith(written)
        if written is not None and len(written) == wanted.dtype.itemsize:
            wanted = wanted._replace(value=written)
        sources, scalars = step.explain(me, result, byte, wanted) if agrees else ([], [])
        return Found(me, step.serial, step.began, step.call, step.agent, step.site, wanted, agrees, sources, scalars)

    def _writes_until(self, time: int) -> tuple[list[tuple[HistoryStep, int]], Any]:
        index = self._index
        if index[0] < time:
            with self._keeping:
                now, steps = time_ns(), tuple(self._steps)
            writes = [(step, result) for step in steps for result in range(len(step.writes))]
            spans = [(place.base + place.low, place.base + place.high) for step in steps for place in step.writes]
            index = self._index = now, writes, np.array(spans, np.int64).reshape(-1, 2)
        return index[1:]
