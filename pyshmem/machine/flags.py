"""The one-bit flags between the pipes of a core.

Instructions run in program order, so a flag never has to be waited for here. What remains is to find the programs
that would hang, or that would leave a flag up for the next kernel.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from pyshmem.base.arguments import whole_number
from pyshmem.base.sites import Site, user_site
from pyshmem.errors import Error, KernelError, NotModelled
from pyshmem.fabric.hang_report import Row, deadlock
from pyshmem.machine.pipes import PipeID, S

if TYPE_CHECKING:
    from pyshmem.machine.core import Core

EVENT_IDS = 8
Event = tuple[PipeID, PipeID]  # from, to


class Stall(NamedTuple):
    """A wait that holds one pipe, while the scalar unit issues on."""

    subject: object
    site: Site | None
    doing: str
    detail: str


def event_name(event: Event) -> str:
    return f"{event[0].label}_{event[1].label}"


class Flags:
    __slots__ = ("_core", "_raised", "_reserved", "stalls")

    def __init__(self, core: Core) -> None:
        self._core = core
        self._raised: dict[tuple[Event, int], Site | None] = {}
        self._reserved: dict[Event, int] = {}  # a bit for each id
        self.stalls: dict[PipeID, Stall] = {}

    def set(self, event: Event, event_id: int) -> None:
        flag = event, whole_number(event_id, f"the event id of set_flag({event_name(event)})", 0, EVENT_IDS - 1)
        if event[0] in self.stalls:
            return  # queued behind a wait that has not passed
        if event[1] in self.stalls and self.stalls[event[1]].subject == flag:
            raise self.overtaken(event[1], f"set_flag({_name(flag)})")
        if flag in self._raised:
            raise KernelError(
                f"flag {_name(flag)} is set again, but nothing has waited for the set at {self._raised[flag]}",
                fix="a flag holds one bit: wait for it before the next set, or use another event id",
            )
        self._raised[flag] = user_site()
        self._core.pe.synchronised("set_flag", *flag)

    def wait(self, event: Event, event_id: int) -> None:
        flag = event, whole_number(event_id, f"the event id of wait_flag({event_name(event)})", 0, EVENT_IDS - 1)
        if flag in self._raised:
            del self._raised[flag]
            self._core.pe.synchronised("wait_flag", *flag)
            return
        self.stall(
            event[1], Stall(flag, user_site(), f"waits in wait_flag({_name(flag)})", "no set_flag comes before it")
        )

    def free_id(self, event: Event) -> int:
        """The lowest id of this event that is not reserved."""
        taken = self._reserved.get(event, 0)
        event_id = (~taken & taken + 1).bit_length() - 1
        if event_id >= EVENT_IDS:
            raise KernelError(
                f"all {EVENT_IDS} event ids of {event_name(event)} are in use",
                fix="release ids that are done with, or keep fewer tensors in queues at once",
            )
        return event_id

    def reserve(self, event: Event) -> int:
        event_id = self.free_id(event)
        self._reserved[event] = self._reserved.get(event, 0) | 1 << event_id
        return event_id

    def release(self, event: Event, event_id: int) -> None:
        self._reserved[event] = self._reserved.get(event, 0) & ~(1 << event_id)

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
        for flag, site in self._raised.items():
            raise KernelError(
                f"flag {_name(flag)} is set and never waited for, so it would release the next kernel's wait early",
                fix=f"add wait_flag({_name(flag)}) before the kernel ends",
                where=f"{self._core.pe.whereabouts()}, at {site}",
            )


def _name(flag: tuple[Event, int]) -> str:
    return f"{event_name(flag[0])}, {flag[1]}"
