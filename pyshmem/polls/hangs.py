"""A poll that goes round unchanged, and can end in no other way, is a wait. The monitor then finds its deadlock."""

from collections.abc import Iterable
from types import CodeType, FrameType
from typing import Any

import numpy as np
from greenlet import getcurrent

from pyshmem.events import kinds
from pyshmem.events.terms import Reach
from pyshmem.fabric.waits import Wait, Waits
from pyshmem.memory.access import load
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Region, is_local
from pyshmem.polls.conditions import PollLook, Stack, look_at, origin_of
from pyshmem.polls.copies import Part, is_mapped
from pyshmem.polls.exits import deciding_variables
from pyshmem.polls.places import evaluated

__tracebackhide__ = True
_LONGEST_TURN = 20_000  # events
_LIKE_TURNS = 3  # the first may have read its bytes before they last changed
_SHOWN_WORDS, _SHOWN_BUFFERS = 8, 3
_WITHIN_A_CORE = kinds.Drain, kinds.Flush, kinds.Complete, kinds.Fence, kinds.Allocate, kinds.Free


class PollWait(Wait):
    """Until any byte that the loop touches, or any variable that its exits use, is no longer as it was."""

    spins = False

    def __init__(self, call: str, turn: "_Turn") -> None:
        self.doing, self.polled, self._turn = f"polls with {call}", list(turn.polled.values()), turn

    def ready(self) -> bool:
        return self._turn.state() != self._turn.last_state

    def awaited_words(self) -> Iterable[tuple[Allocation, int, int]]:
        for region, part in self.polled:
            offsets = region.offsets().ravel() if part is None else part.offsets
            size = region.dtype.itemsize if part is None else part.values.itemsize
            yield from ((region.allocation, offset, size) for offset in offsets.tolist())

    def detail(self) -> str:
        words = [_held(region, part) for region, part in self.polled[:_SHOWN_BUFFERS]]
        more = len(self.polled) - _SHOWN_BUFFERS
        return "for a change in " + ", and ".join(words + [f"{more} more"] * (more > 0))


class _Turn:
    """What a loop does between two like looks."""

    def __init__(self, start: object, variables: list[tuple[FrameType, CodeType]]) -> None:
        self.start, self._variables = start, variables
        self.regions: dict[object, Region] = {}
        self.polled: dict[object, tuple[Region, Part | None]] = {}
        self.events = self.like = 0
        self.last_state: object = None

    def state(self) -> object:
        memory = [is_mapped(region) and load(region, False).tobytes() for region in self.regions.values()]
        return memory, [_frozen(evaluated(code, frame)) for frame, code in self._variables]


class Spin:
    """One agent's turns."""

    def __init__(self) -> None:
        self._turn: _Turn | None = None
        self._look: PollLook | None = None
        self._polled: list[tuple[Region, Part | None]] = []

    def saw(self, look: PollLook, region: Region, part: Part | None) -> None:
        self._look = look
        self._polled = [*self._polled[-_LONGEST_TURN // 100 :], (region, part)]

    def note(self, event: kinds.Event, stack: Stack, waits: Waits) -> None:
        """Follow an event, and wait here if the loop has become one that only another agent can end."""
        regions = _touched(event)
        if regions is None or not all(map(is_mapped, regions)):
            self._turn = self._look = None
            return
        if (result := _word_seen(event)) is not None and (found := look_at(result, stack, origin_of(stack))):
            self.saw(found, regions[0], None)
        turn, look, polled, self._look, self._polled = self._turn, self._look, self._polled, None, []
        if turn is not None:
            turn.regions.update((_key(region), region) for region in regions)
            turn.polled.update((_key(region), (region, part)) for region, part in polled)
            turn.events += 1
        if look is None:
            return
        first_read = [(_key(region), part and part.offsets.tobytes()) for region, part in polled[:1]]
        start = origin_of(stack[look.depth :]), [place for _, place in stack], first_read
        if look.ends or turn is None or turn.events > _LONGEST_TURN:
            variables = None if look.ends else deciding_variables(look, stack)
            self._turn = None if variables is None else _Turn(start, variables)
        elif start == turn.start:
            state = turn.state()
            turn.like, turn.last_state, turn.events = turn.like + 1 if state == turn.last_state else 0, state, 0
            agent = event.agent
            if turn.like >= _LIKE_TURNS and (agent is None or getcurrent() is agent.worker):
                self._turn, wait = None, PollWait(getattr(event, "call", ""), turn)
                waits.parked_polls += 1
                waits.block(wait) if agent is None else agent.wait_for(wait)


def _word_seen(event: kinds.Event) -> Any:
    """The result of a test or of a fetching atomic, which are polls too if a loop can end on them."""
    if isinstance(event, kinds.Access):
        return event.result if isinstance(event.action, Atomic) and event.route.fetches else None
    return event.result if isinstance(event, kinds.Waited) else None


def _touched(event: kinds.Event) -> list[Region] | None:
    """The global memory of an event. None if others could notice the event in another way."""
    if isinstance(event, kinds.Access):
        regions = event.reads if event.route.is_scalar and event.route.fetches else event.reads + event.writes
        regions = event.writes if event.route.is_scalar and not event.route.fetches else regions
        return [region for region in regions if region.count and not is_local(region.allocation)]
    if isinstance(event, kinds.Waited) and event.is_test:
        return [event.watch.words]
    is_flag = isinstance(event, kinds.Release | kinds.Acquire) and event.reach is Reach.PIPES
    return [] if is_flag or isinstance(event, _WITHIN_A_CORE) else None


def _key(region: Region) -> object:
    return region.allocation.address + region.low, region.high - region.low


def _held(region: Region, part: Part | None) -> str:
    values = load(region, False).ravel() if part is None else part.values
    starts = region.offsets().ravel() if part is None else part.offsets
    places, whose = starts // values.itemsize, f"{region.allocation}, whose {values.dtype} word"
    if len(values) > 2 and (values == values[0]).all():
        return f"{whose}s from [{places[0]}] to [{places[-1]}] all hold {values[0]}"
    words = [f"[{at}] holds {value}" for at, value in zip(places[:_SHOWN_WORDS], values, strict=False)]
    return f"{whose} {', '.join(words)}{', ...' * (len(values) > _SHOWN_WORDS)}"


def _frozen(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return np.asarray(value).tobytes()
    if isinstance(value, dict):
        return _frozen(list(value.items()))
    if isinstance(value, list | tuple | set | frozenset):
        return [_frozen(each) for each in value]
    return repr(value) if isinstance(value, int | float | str | bytes | np.generic) else None
