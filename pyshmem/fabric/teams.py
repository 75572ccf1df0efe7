"""Teams, and the meetings of their members."""

import pickle
import sys
import threading
from binascii import crc32
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from pyshmem.base.text import numbered
from pyshmem.errors import CollectiveMismatch, InvalidState
from pyshmem.events.door import Door
from pyshmem.events.kinds import Arrive, Leave
from pyshmem.events.terms import Among, Exchange, Meeting
from pyshmem.fabric.collectives import CollectiveGroup
from pyshmem.fabric.hang_report import while_handling
from pyshmem.fabric.waits import Wait, Waits
from pyshmem.location.frames import user_site
from pyshmem.memory.pointers import Region

__tracebackhide__ = True
WORLD_HANDLE, MAX_TEAMS = 0, 2048


class Team:
    """An ordered set of PEs. Its meetings are collective, and report a mismatch on every member."""

    is_local = False  # each member made it alone

    def __init__(
        self, door: Door, waits: Waits, handles: Sequence[int], members: Sequence[int], group: CollectiveGroup
    ) -> None:
        """`handles` has each member's. They may differ, so the first one names the team among its members."""
        self.handle, self.handles, self.members = handles[group.rank], tuple(handles), tuple(members)
        self.rank, self.size = group.rank, len(members)
        self.queued_barriers: dict[object, threading.Event] = {}  # the end of the last one on each stream
        self._door = door
        self._meetings = {kind: self.meeting(kind, Among.HOSTS, kind == "barrier") for kind in ("barrier", "sync")}
        self.open_group: CollectiveGroup | None = group  # None once the team is closed
        self._fate = "has been destroyed"
        group.stalled = lambda: waits.sleep_through(TeamWait(self, group))
        group.mismatched = self._report_mismatch

    def __str__(self) -> str:
        return "the world" if self.handle == WORLD_HANDLE else f"team {self.handle} ({numbered('PE', self.members)})"

    @property
    def group(self) -> CollectiveGroup:
        if self.open_group is None:
            raise InvalidState(f"{self} {self._fate}")
        return self.open_group

    @property
    def progress(self) -> int:
        group = self.open_group
        return 0 if group is None else group.rounds

    def is_off_streams(self) -> bool:
        return all(done.is_set() for done in self.queued_barriers.values())

    def translate(self, world_pe: int) -> int:
        """A world PE's rank in this team, or -1."""
        return self.members.index(world_pe) if world_pe in self.members else -1

    def barrier(self, kind: str = "barrier") -> None:
        """A "barrier" completes the members' transfers; a "sync" does not."""
        self._meet(self._meetings[kind], self.group.barrier, kind)

    def meet(self, call: str, agree_on: object = None) -> None:
        """A barrier within a library call. The members must give the same `call` and `agree_on`."""
        self._meet(self._meetings["barrier"], self.group.exchange, call, crc32(f"{call}{agree_on}".encode()), b"")

    def declare_sync(self) -> None:
        """The members have just met in a way of their own."""
        self._meet(self._meetings["sync"], bool)

    def meeting(self, call: str, among: Among, completes: bool, exchange: Exchange | None = None) -> Meeting:
        """A meeting of this team, as observers know it."""
        return Meeting(call, among, self.handles[0], self.size, completes, self.members, exchange)

    def exchange(self, call: str, value: Any) -> list[Any]:
        """Every member's value, for the library's own bookkeeping."""
        return [
            pickle.loads(message) for message in self.group.exchange(call, crc32(call.encode()), pickle.dumps(value))
        ]

    def agree(self, call: str, bits: int) -> int:
        """The bits, of 64, that every member has given. It is quicker than an exchange."""
        return self.group.agree(call, crc32(call.encode()) + 1, bits)

    def collect(
        self, collective: str, target: Region, source: Region, count: int, op: str = "sum", root: int = 0
    ) -> None:
        """Move data, for one of the native COLLECTIVES. `count` is the elements of one member's block."""
        if not self._door.is_watched:
            return self._move(collective, target, source, count, op, root)
        meeting = self.meeting(collective, Among.HOSTS, False, self._part_in(collective, target, source, root))
        self._meet(meeting, self._move, collective, target, source, count, op, root)

    def close(self) -> None:
        """Not collective: peers keep their own mapping of the board."""
        if self.open_group is not None:
            self.open_group.stalled = self.open_group.mismatched = None
            self.open_group = None

    def disown(self) -> None:
        """In a PE's forked child, whose arrival would be taken for its parent's."""
        self._fate = "belongs to this process's parent, and a forked child cannot take part in its collectives"
        self.close()

    def _meet(self, meeting: Meeting, wait: Callable[..., object], *arguments: object) -> None:
        self._door.tell(Arrive(meeting))
        wait(*arguments)
        self._door.tell(Leave(meeting))

    def _part_in(self, collective: str, target: Region, source: Region, root: int) -> Exchange:
        """Each PE sends straight to each other. An allreduce is a reduce-scatter and an allgather."""
        if collective == "broadcast":
            return Exchange(source, target, 1, source.nbytes) if root == self.rank else Exchange(None, target, 1, 0)
        share = source.nbytes // self.size
        sent = {"allgather": source.nbytes, "allreduce": 2 * share}.get(collective, share)
        return Exchange(source, target, self.size, sent, "reduce" in collective)

    def _move(self, collective: str, target: Region, source: Region, count: int, op: str, root: int) -> None:
        self.group.run(collective, target, source, count, op, root)

    def _report_mismatch(self) -> None:
        site = user_site()
        call = ", ".join(filter(None, [describe_call(self.group.call), while_handling(sys.exception())]))
        calls = self.exchange("explaining a mismatch", (call, site and f"{site}\n      {site.text}"))
        callers = defaultdict(list)
        for pe, call in zip(self.members, calls, strict=True):
            callers[call].append(pe)
        lines = [f"  {numbered('PE', pes)}: {call}, at {where}".rstrip() for (call, where), pes in callers.items()]
        raise CollectiveMismatch(
            "\n".join([f"the PEs of {self} are not in the same collective call:", *lines]),
            fix="all members must make the same collective calls in the same order, with equal sizes, dtype and root",
            where="",
        )


def describe_call(call: Any) -> str:
    """Words for `CollectiveGroup.call`."""
    if isinstance(call, str):
        return call
    collective, count, dtype, op, root = call
    if count is None:
        return str(collective)
    options = (f" with {op}" if op else "") + ("" if root is None else f" from root {root}")
    return f"{collective} of {count} {dtype}{options}"


class TeamWait(Wait):
    is_collective = True

    def __init__(self, team: Team, group: CollectiveGroup) -> None:
        self._team, self._group = team, group
        self.sleep = group.sleep

    @property
    def doing(self) -> str:  # type: ignore[override]
        where = "" if self._team.handle == WORLD_HANDLE else f", on {self._team}"
        return f"waits in {describe_call(self._group.call)}{where}"

    def ready(self) -> bool:
        return self._group.arrived()

    def detail(self) -> str:
        return "not arrived: " + numbered("PE", [self._team.members[member] for member in self._group.absent()])

    def withdraw(self) -> None:
        self._group.withdraw()
