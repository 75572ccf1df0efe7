"""The one-bit flags between the pipes of a core.

Instructions run in program order, so a flag never has to be waited for here. What remains is to find the programs
that would hang, or that would leave a flag up for the next kernel.
"""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from pyshmem.base.arguments import whole_number
from pyshmem.base.frames import user_site
from pyshmem.base.pipes import PIPES_OF, PipeID, S
from pyshmem.base.sites import Site
from pyshmem.errors import Error, KernelError, NotModelled
from pyshmem.fabric.hang_report import Row, deadlock
from pyshmem.machine._tensors import EVENT_IDS as EVENT_IDS
from pyshmem.machine._tensors import EventIds

if TYPE_CHECKING:
    from pyshmem.machine.core import Core

Event = tuple[PipeID, PipeID]  # from, to
Flag = tuple[Event, int]


class Stall(NamedTuple):
    """A wait that holds one pipe, while the scalar unit issues on."""

    subject: object
    site: Site | None
    doing: str
    detail: str


class Dialect(NamedTuple):
    """A front end's names for the two calls, and how many event ids they take."""

    set: str
    wait: str
    id_count: int
    arguments: str  # a flag, as those calls are given it

    def call(self, name: str, flag: Flag) -> str:
        (source, target), event_id = flag
        return f"{name}({self.arguments.format(source.label, target.label, event_id)})"


ASCEND_C = Dialect("set_flag", "wait_flag", EVENT_IDS, "{}_{}, {}")


@cache
def event_name(event: Event) -> str:
    return f"{event[0].label}_{event[1].label}"


class Flags:
    __slots__ = ("_core", "_ids", "_raised", "stalls")

    def __init__(self, core: Core) -> None:
        self._core = core
        self._raised: dict[Flag, tuple[Site | None, Dialect]] = {}
        self._ids: dict[Event, EventIds] = {}
        self.stalls: dict[PipeID, Stall] = {}

    def ids(self, event: Event) -> EventIds:
        """The pool of an event's ids, which queues and the kernel's own flags share."""
        ids = self._ids.get(event)
        if ids is None:
            core = self._core
            ids = self._ids[event] = EventIds(core.pe, event, event_name(event))
            is_foreign = core.launch.is_mix and not PIPES_OF[core.kind].issuperset(event)
            ids.is_ignored = is_foreign or core.launch.insert_sync
        return ids

    def set(self, event: Event, event_id: int, dialect: Dialect = ASCEND_C) -> None:
        ids = self.ids(event)
        flag = event, whole_number(event_id, f"the event id of {dialect.set}({ids.name})", 0, dialect.id_count - 1)
        if ids.is_ignored:
            return
        if event[0] in self.stalls:
            return  # queued behind a wait that has not passed
        if event[1] in self.stalls and self.stalls[event[1]].subject == flag:
            raise self.overtaken(event[1], dialect.call(dialect.set, flag))
        if flag in self._raised:
            raise KernelError(
                f"flag {_name(flag)} is set again, but nothing has waited for the set at {self._raised[flag][0]}",
                fix="a flag holds one bit: wait for it before the next set, or use another event id",
            )
        if ids.raised_by_queues >> flag[1] & 1:
            ids.warn_of_clash(flag[1])
        ids.raised_by_hand |= 1 << flag[1]
        self._raised[flag] = user_site() or self._core.launch.site, dialect
        self._core.pe.synchronised("set_flag", *flag)

    def wait(self, event: Event, event_id: int, dialect: Dialect = ASCEND_C) -> None:
        ids = self.ids(event)
        flag = event, whole_number(event_id, f"the event id of {dialect.wait}({ids.name})", 0, dialect.id_count - 1)
        if ids.is_ignored:
            return
        if flag in self._raised:
            del self._raised[flag]
            ids.raised_by_hand &= ~(1 << flag[1])
            self._core.pe.synchronised("wait_flag", *flag)
            return
        doing = f"waits in {dialect.call(dialect.wait, flag)}"
        others = " and ".join(f"({_name(other)}) at {site}" for other, (site, _) in self._raised.items())
        detail = f"no {dialect.set} comes before it" + (others and f" with this event and id, only {others}")
        self.stall(event[1], Stall(flag, user_site(), doing, detail))

    def free_id(self, event: Event) -> int:
        """The lowest id of this event that is not reserved."""
        return self.ids(event).lowest_free()

    def reserve(self, event: Event) -> int:
        return self.ids(event).reserve()

    def release(self, event: Event, event_id: int) -> None:
        ids = self.ids(event)
        bit = 1 << whole_number(event_id, f"the event id to release for {ids.name}", 0, EVENT_IDS - 1)
        if bit & ids.raised_by_queues or not bit & ids.reserved:
            raise KernelError(
                f"event id {event_id} of {ids.name} is released, but alloc_event_id has not given it out",
                fix="release each id once, with the event that it was allocated for; fetch_event_id needs no release",
            )
        ids.reserved &= ~bit

    def stall(self, pipe: PipeID, stall: Stall) -> None:
        """Go on past a wait that nothing has satisfied, to learn whether a later instruction would."""
        self.stalls.setdefault(pipe, stall)
        if pipe is S:
            self.require_flowing()

    def overtaken(self, pipe: PipeID, by: str) -> Error:
        stall = self.stalls[pipe]
        return NotModelled(
            f"{by} comes after the wait that depends on it, at {stall.site}. On hardware that wait holds only "
            f"pipe {pipe.label}, so the kernel may work; here a wait holds the whole core",
            fix="move the set before the wait",
        )

    def require_flowing(self) -> None:
        """The scalar unit now needs every pipe to drain."""
        if self.stalls:
            core = self._core
            rows = [Row(core.pe.number, core.kind, core.index, *stall[1:]) for stall in self.stalls.values()]
            raise deadlock(rows, f"a pipe waits forever in kernel {core.launch.name}", "give each wait its set")

    def require_clear(self) -> None:
        """The kernel ends."""
        self.require_flowing()
        for flag, (site, dialect) in self._raised.items():
            raise KernelError(
                f"flag {_name(flag)} is set and never waited for, so it would release the next kernel's wait early",
                fix=f"add {dialect.call(dialect.wait, flag)} before the kernel ends",
                where=f"{self._core.pe.whereabouts()}, at {site}",
            )


def _name(flag: Flag) -> str:
    return f"{event_name(flag[0])}, {flag[1]}"
