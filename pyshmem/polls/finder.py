"""Telling the reads of a poll from all other reads, as they pass the door."""

import ast
import threading
from typing import Any

import numpy as np

from pyshmem.base.comparisons import COMPARISONS, OPPOSITES
from pyshmem.base.constants import ACLSHMEM_CMP_EQ
from pyshmem.base.pipes import MTE2, S, V
from pyshmem.events.door import Door
from pyshmem.events.kinds import Access, End, Event, Polled, Used
from pyshmem.events.routes import Engine
from pyshmem.events.terms import Condition, LoopRead
from pyshmem.fabric.waits import Waits
from pyshmem.location.sites import Site
from pyshmem.memory.access import load
from pyshmem.memory.atomics import Accumulate, Atomic
from pyshmem.memory.pointers import Region, is_local
from pyshmem.memory.spaces import ARRAY_SPACE
from pyshmem.polls.conditions import PollLook, RunningLoop, Stack, look_at, may_flush, origin_of
from pyshmem.polls.copies import Copies, Fetch, Part, bytes_of, is_mapped
from pyshmem.polls.hangs import Spin
from pyshmem.polls.places import UNKNOWN, Places
from pyshmem.polls.sieve import Sieve

__tracebackhide__ = True
_LARGEST_FETCH = 1 << 18  # bytes; no core's UB is larger
_MOST_WORDS = 4096  # that the host looks at in one call


class _Polling:
    """What is known of one agent's polls."""

    def __init__(self) -> None:
        self.copies = Copies()
        self.loops: dict[RunningLoop, dict[object, object]] = {}  # those that it is in, with what each has last seen
        self.taken: list[Part] = []  # by the access that is under way
        self.spin = Spin()


class PollFinder(Sieve):
    def __init__(self, door: Door, waits: Waits) -> None:
        self._door, self._waits, self._places = door, waits, Places()
        self._agents: dict[object, _Polling] = {}  # only those that have polled; a host's threads by their ids
        self._spinning: set[Site] = set()  # loops that the source left in doubt, but that were seen to spin
        super().__init__(door, self._agents)

    def seek_hangs(self, is_wanted: bool) -> None:
        """A search starts afresh, as it knows nothing of the turns since the last one."""
        if is_wanted and not self.finds_hangs:
            for state in tuple(self._agents.values()):
                state.spin = Spin()
        self.finds_hangs = is_wanted

    # What the sieve lets through

    def is_in_loop(self) -> bool:
        """Whether a loop around the running call may be waiting."""
        return any(place.loops for _, place in self._places.stack())

    def look_before(self, event: Access) -> None:
        """The access is about to happen, and may overwrite what it reads."""
        if self._agents and (state := self._agents.get(event.agent or threading.get_ident())) and state.copies.marks:
            state.taken = [part for region in event.reads for part in state.copies.read(region)]

    def look_after(self, event: Access) -> None:
        """Tell the observers of an access that has happened, and of what it means for a poll."""
        state = self._agents.get(event.agent or threading.get_ident()) if self._agents else None
        source = event.reads[0] if event.reads and not is_local(event.reads[0].allocation) else None
        if state is None and source is None and not self.finds_hangs:
            return self._door.tell_for(event.agent, event)
        stack = self._places.stack()
        if state is None and not any(place.loops for _, place in stack):
            return self._door.tell_for(event.agent, event)
        state = state or self._agents.setdefault(event.agent or threading.get_ident(), _Polling())
        self._leave_loops(event.agent, state, stack)
        later = self._follow(event, state, stack, source if event.route.is_checked else None)
        self._door.tell_for(event.agent, event)
        for each in later:
            self._door.tell_for(event.agent, each)
        if self.finds_hangs:
            state.spin.note(event, stack, self._waits)
        self._forget_if_idle(event.agent, state)

    def look_at_other(self, event: Event) -> None:
        """Any other event, before the observers have it."""
        key = event.agent or threading.get_ident()
        if type(event) in (Polled, Used) or not (self.finds_hangs or key in self._agents):
            return
        state, stack = self._agents.setdefault(key, _Polling()), [] if type(event) is End else self._places.stack()
        self._leave_loops(event.agent, state, stack)
        if self.finds_hangs:
            state.spin.note(event, stack, self._waits)
        if type(event) is End:
            del self._agents[key]

    # Loops

    def _leave_loops(self, agent: object, state: _Polling, stack: Stack) -> None:
        """A fetch that has decided nothing was a plain read. So was all of one that others can look at."""
        origin = origin_of(stack)
        if all(running.holds(origin) for running in state.loops):
            return
        state.loops = {running: seen for running, seen in state.loops.items() if running.holds(origin)}
        for fetch in state.copies.fetches():
            if fetch.loops and not any(running in state.loops for running in fetch.loops):
                fetch.loops = []
                if not fetch.has_decided or fetch.read.is_shared:
                    region = fetch.read.region
                    for used in _used([Part(fetch, region.offsets().ravel(), np.empty(0, region.dtype.dtype))]):
                        self._door.tell_for(agent, used)
                    fetch.told[:] = True
        state.copies.drop_told()

    def _forget_if_idle(self, agent: object, state: _Polling) -> None:
        if not (state.loops or state.copies.marks or self.finds_hangs):
            self._agents.pop(agent or threading.get_ident(), None)

    # Accesses

    def _follow(self, event: Access, state: _Polling, stack: Stack, source: Region | None) -> list[Event]:
        taken, state.taken = state.taken, []
        for region in event.writes if state.copies.marks else ():
            state.copies.overwrite(region)
        event.is_in_poll = bool(state.loops)
        is_store = any(not is_local(region.allocation) for region in event.writes) and not event.route.fetches
        if is_store:  # such as the clearing of a flag: what the loop sees from now on is news
            for seen in state.loops.values():
                seen.clear()
        if taken:
            return self._pass_on(event, state, stack, taken, is_store)
        if source is None or is_store or isinstance(event.action, Atomic | Accumulate) or not source.count:
            return []
        if not (source.in_bounds and source.high - source.low <= _LARGEST_FETCH):
            return []
        loops = [RunningLoop(id(f), loop, Site(p.site.file, loop.node.lineno)) for f, p in stack for loop in p.loops]
        if not loops:
            return []
        fetch = Fetch(LoopRead(source, _unit(event)), origin_of(stack), loops)
        target = event.writes[0] if len(event.reads) == len(event.writes) == 1 and is_mapped(event.writes[0]) else None
        if target is None or event.route.is_scalar or not _is_watched(event, target):
            return self._look_directly(event, state, stack, fetch, target)
        fetch.read.is_shared = not is_local(target.allocation)
        if state.copies.add_copy(fetch, target):
            self._hold(event, state, fetch)
        return []

    def _hold(self, event: Access, state: _Polling, fetch: Fetch) -> None:
        """The observers are to wait for what becomes of this read."""
        region, event.loop_read, event.is_in_poll = fetch.read.region, fetch.read, True
        key = fetch.origin[0][1].node, _start_of(region)
        fetch.read.is_repeat = any(key in state.loops.get(running, ()) for running in fetch.loops[:1])
        for running in fetch.loops:
            state.loops.setdefault(running, {})[key] = None

    def _look_directly(
        self, event: Access, state: _Polling, stack: Stack, fetch: Fetch, target: Region | None
    ) -> list[Event]:
        """The program gets the number from global memory itself, or in an array whose use is not seen."""
        source = fetch.read.region
        if event.route.fetches and not event.route.blocking:
            return []
        is_gather = event.pipe is V and not event.writes and isinstance(event.result, np.ndarray)  # by SIMT threads
        if not (event.pipe in (S, None) or is_gather) or source.count > _MOST_WORDS:
            return []
        if target is not None and event.route.fetches:
            values = load(target, False).ravel()[: source.count].copy()
        elif is_gather:
            values = event.result.ravel()
        elif not event.writes and is_mapped(source):
            is_element = source.count == 1 and isinstance(event.result, int | float | np.number)
            values = (
                np.array([event.result]).astype(source.dtype.dtype) if is_element else load(source, False).flatten()
            )
        else:
            return []
        by_argument = target is not None and not event.route.is_scalar
        number = values[0] if source.count == 1 else UNKNOWN
        look = look_at(number if target is not None else _result(event), stack, fetch.origin, by_argument)
        if look is None:
            return []
        if event.pipe is S and event.route.engine is Engine.NONE:
            fetch.read.is_cached = not may_flush(look, stack)
        self._hold(event, state, fetch)
        is_compared = source.count == 1 or is_gather or _compares_arrays(stack)
        return [self._polled(event, state, look, Part(fetch, source.offsets().ravel(), values, is_compared))]

    def _pass_on(self, event: Access, state: _Polling, stack: Stack, taken: list[Part], is_store: bool) -> list[Event]:
        """An access has read bytes that a loop has fetched."""
        later: list[Event] = []
        if event.pipe in (S, None) and not event.writes:
            plain = []
            for part in taken:
                look = look_at(_result(event), stack, part.fetch.origin) if part.fetch.loops else None
                if look is None:
                    plain.append(part)
                else:
                    is_compared = part.is_copy and (event.reads[0].count == 1 or _compares_arrays(stack))
                    later.append(self._polled(event, state, look, part._replace(is_copy=is_compared)))
            return later + _used(plain)
        followed = [part for part in taken if part.fetch.loops and not is_store]
        left = [part for part in taken if not part.fetch.loops or is_store]
        for region in event.writes if followed else ():
            left += state.copies.add_result(followed, region) if is_mapped(region) else followed
        return _used(left + followed * (not event.writes))

    def _polled(self, event: Access, state: _Polling, look: PollLook, part: Part) -> Polled:
        fetch, running = part.fetch, look.running
        fetch.has_decided = True
        fetch.told[bytes_of(part) - fetch.read.region.low] = True
        conditions = _conditions(part, look.goal if part.is_copy else None)
        seen, key = state.loops.setdefault(running, {}), (_start_of(fetch.read.region), part.offsets.tobytes())
        before: Any = seen.get(key)
        seen[key] = now = part.values.tobytes(), [each[1:] for each in conditions]
        has_spun = before is not None and before[0] != now[0] and not look.is_certain
        if has_spun:
            self._spinning.add(running.site)
        if look.ends:
            state.loops[running] = {}
        is_certain = look.is_certain or running.site in self._spinning
        if self.finds_hangs:
            state.spin.saw(look, fetch.read.region, part)
        is_repeat = before is not None and before[1] == now[1] and not look.ends
        return Polled(event.call, fetch.read, conditions, look.ends, running.site, is_certain, has_spun, is_repeat)


def _conditions(part: Part, goal: tuple[int, Any] | None) -> list[Condition]:
    """What the loop has found to hold. Without a goal, that each word is as it was seen."""
    values = part.values
    is_number = values.dtype.kind in "iu" or (values.dtype.kind == "f" and values.itemsize > 2)
    if goal is not None and is_number and _fits(goal[1], values.dtype) and not np.isnan(values).any():
        holds = COMPARISONS[goal[0]](values, values.dtype.type(goal[1]))
        groups = [(goal[0], holds), (OPPOSITES[goal[0]], ~holds)]
        wanted = values.dtype.type(goal[1]).item()
        return [
            Condition(part.offsets[some].tolist(), values.dtype, how, [wanted], True)
            for how, some in groups
            if some.any()
        ]
    if not is_number or np.isnan(values).any():
        values = values.view(f"u{min(values.itemsize, 8)}")[:: max(values.itemsize // 8, 1)]
    return [Condition(part.offsets.tolist(), values.dtype, ACLSHMEM_CMP_EQ, values.tolist(), False)]


def _fits(number: Any, dtype: np.dtype[Any]) -> bool:
    if dtype.kind == "f":
        return bool(number == number)
    return bool(np.iinfo(dtype).min <= number <= np.iinfo(dtype).max and number == int(number))


def _used(parts: list[Part]) -> list[Event]:
    events: list[Event] = []
    for part in parts:
        fetch, offsets = part.fetch, bytes_of(part)
        region = fetch.read.region
        offsets = offsets[~fetch.told[offsets - region.low]]
        if offsets.size:
            fetch.told[offsets - region.low] = True
            events.append(Used(fetch.read, offsets))
    return events


def _start_of(region: Region) -> object:
    allocation = region.allocation
    return allocation.address + region.low if allocation.address else (allocation, region.low)


def _result(event: Access) -> Any:
    return UNKNOWN if event.result is None else event.result


def _compares_arrays(stack: Stack) -> bool:
    return isinstance(stack[0][1].node, ast.Compare)


def _is_watched(event: Access, target: Region) -> bool:
    """Whether the door will see the program's use of a copy. The host's use of an ordinary array is not seen."""
    return event.pipe is not None or target.allocation.space != ARRAY_SPACE


def _unit(event: Access) -> int:
    """How many aligned bytes a read gets as one."""
    is_mte = event.pipe is MTE2 or (event.route.engine is Engine.MTE and event.pipe is not S)
    return event.agent.launch.chip.landing_unit if is_mte else 0
