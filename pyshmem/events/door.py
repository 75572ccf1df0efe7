# Compiled: every instruction and transfer passes here.
"""The one way to memory, and to the observers."""

from functools import partial
from typing import Any, final

from pyshmem.base.pipes import PipeID
from pyshmem.events.contents import keep_bytes
from pyshmem.events.kinds import Access, Event
from pyshmem.events.observer import METHODS, Inspector, Observer, Schedule
from pyshmem.events.routes import DIRECT, Route
from pyshmem.events.witness import Witness
from pyshmem.location.frames import running_agent, user_site
from pyshmem.memory.access import Action
from pyshmem.memory.overrun import OnOverrun, run_forgiving, within_bounds
from pyshmem.memory.pointers import IRREGULAR, Region, run_access

__tracebackhide__ = True


class Finder:
    """Sees each event before the observers do, to find polls. It tells them of accesses itself."""

    def before(self, event: Access) -> None:
        raise NotImplementedError

    def tell(self, event: Access) -> None:
        raise NotImplementedError

    def wants_others(self) -> bool:
        """Whether it has a use, just now, for events that are no access."""
        raise NotImplementedError

    def look_at_other(self, event: Event) -> None:
        raise NotImplementedError


@final
class Door:
    observers: list[Observer]
    is_watched: bool  # if not, a caller need not make its events
    schedule: Schedule | None  # only with a seed. It is one of the observers too
    finder: Finder | None
    inspectors: tuple[Inspector, ...]
    keeps_bytes: bool  # of short writes, which a wait may turn out to have seen
    witness: Witness | None  # only with the checker. Set it before `attach`
    _methods: dict[type, list[Any]]
    _host_methods: dict[type, list[Any]]
    _on_overrun: OnOverrun

    def __init__(self, on_overrun: OnOverrun) -> None:
        self._on_overrun = on_overrun
        self.attach([], None)

    def attach(
        self,
        observers: list[Observer],
        schedule: Schedule | None,
        finder: Finder | None = None,
        inspectors: tuple[Inspector, ...] = (),
    ) -> None:
        """From now on, these are told of every event, the schedule first."""
        self.observers, self.schedule, self.finder, self.inspectors = observers, schedule, finder, inspectors
        everyone = observers if schedule is None else [schedule, *observers]
        methods = {}
        for kind, name in METHODS.items():
            methods[kind] = [getattr(one, name) for one in everyone if kind not in getattr(one, "IGNORES", ())]
            methods[kind] += [getattr(one, name) for one in inspectors if hasattr(one, name)]
        self._methods = methods
        self._host_methods = {kind: [self._witnessed(method) for method in methods[kind]] for kind in methods}
        self.is_watched = finder is not None or any(methods.values())

    def _witnessed(self, method: Any) -> Any:
        witness = self.witness
        return (
            partial(witness.hear, method)
            if witness and getattr(method, "__self__", None) is witness.observer
            else method
        )

    def lend(self, values: Any) -> None:
        """The host is about to give a stream these regions, or these arguments of a kernel."""
        if self.witness is not None:
            self.witness.lend(values)

    def access(
        self, call: str, action: Action, reads: tuple[Region, ...], writes: tuple[Region, ...], route: Route = DIRECT
    ) -> Any:
        """An access by the host or a stream: returns `action(*read_views, *write_views)`."""
        return self.run(running_agent(), call, None, action, reads, writes, 0, route)

    def run(
        self,
        agent: Any,
        call: str,
        pipe: PipeID | None,
        action: Action,
        reads: tuple[Region, ...],
        writes: tuple[Region, ...],
        size: int,
        route: Route,
    ) -> Any:
        """Check an access, make it, and tell the observers. It returns None if the schedule holds it back."""
        event: Access | None = None
        is_held: bool = False
        afterwards: list[Any] | None = None
        if self.is_watched or len(self.inspectors):
            event = new_access(call, pipe, action, reads, writes, size, route)
            event.agent = agent
            if self.keeps_bytes and len(writes) == 1:
                keep_bytes(event)
            is_held = self.schedule is not None and self.schedule.holds(event)
            if (finder := self.finder) is not None:
                finder.before(event)
            afterwards = self._inspect(event)
            if (witness := self.witness) is not None and writes and route.is_checked:
                witness.before_write(agent, writes, self.schedule is not None)
                if agent is None:
                    try:
                        return self._make(call, pipe, action, reads, writes, event, is_held, afterwards)
                    finally:
                        witness.after_write()
        return self._make(call, pipe, action, reads, writes, event, is_held, afterwards)

    def _make(
        self,
        call: str,
        pipe: PipeID | None,
        action: Action,
        reads: tuple[Region, ...],
        writes: tuple[Region, ...],
        event: Access | None,
        is_held: bool,
        afterwards: list[Any] | None,
    ) -> Any:
        result = None if is_held else run_access(action, reads, writes)
        if result is IRREGULAR:
            result = run_forgiving(call, pipe, action, reads, writes, self._on_overrun)
            if event is not None:
                event.reads, event.writes = within_bounds(reads), within_bounds(writes)
        if event is not None:
            event.result = result
            if afterwards is not None:
                for finish in afterwards:
                    finish(is_held)
            if self.is_watched:
                self._tell_access(event)
        return result

    def tell_done(self, event: Access) -> None:
        """The host has made this access through NumPy."""
        if (finder := self.finder) is not None:
            finder.before(event)
        for finish in self._inspect(event) or ():
            finish(False)
        self._tell_access(event)

    def _inspect(self, event: Access) -> list[Any] | None:
        afterwards: list[Any] | None = None
        for inspector in self.inspectors:
            finish = inspector.before(event)
            if finish is not None:
                afterwards = [finish] if afterwards is None else [*afterwards, finish]
        return afterwards

    def _tell_access(self, event: Access) -> None:
        if (finder := self.finder) is None:
            self.tell_for(event.agent, event)
        else:
            finder.tell(event)

    def tell(self, event: Event) -> None:
        """Tell the observers what has happened to the running agent."""
        if self.is_watched:
            self.tell_for(running_agent(), event)

    def tell_for(self, agent: Any, event: Event) -> None:
        methods: list[Any] = (self._host_methods if agent is None else self._methods)[type(event)]
        finder: Finder | None = self.finder
        if type(event) is Access:
            finder = None  # which has seen it
        elif finder is None or not finder.wants_others():
            if not methods:
                return
            finder = None
        event.agent = agent
        if event.site is None:
            event.site = user_site()
        if event.site is None and agent is not None:  # the library's own code has no line of the user's
            event.site = agent.site
        if finder is not None:
            finder.look_at_other(event)
        for method in methods:
            method(event)


def new_access(
    call: str,
    pipe: PipeID | None,
    action: Action,
    reads: tuple[Region, ...],
    writes: tuple[Region, ...],
    size: int,
    route: Route,
) -> Access:
    event: Access = Access.__new__(Access)
    event.call, event.pipe, event.action, event.route = call, pipe, action, route
    event.reads, event.writes, event.size = reads, writes, size or max(_largest(reads), _largest(writes))
    return event


def _largest(regions: tuple[Region, ...]) -> int:
    nbytes: int = 0
    region: Region
    for region in regions:
        nbytes = max(nbytes, region.count * region.dtype.itemsize)
    return nbytes
