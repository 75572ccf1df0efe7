"""What exists from init to finalize: the PEs, their heaps and their teams."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from pyshmem.errors import Error, OutOfMemory
from pyshmem.events.door import Door
from pyshmem.events.messages import Messages
from pyshmem.fabric.bootstrap import WorldMemory, board_owners, explained_mapping, together
from pyshmem.fabric.collectives import CollectiveGroup, board_bytes
from pyshmem.fabric.control import Control
from pyshmem.fabric.heap import Heap
from pyshmem.fabric.job import Job
from pyshmem.fabric.segments import Segment, Ticket
from pyshmem.fabric.teams import MAX_TEAMS, WORLD_HANDLE, Team
from pyshmem.fabric.waits import Until, Waits
from pyshmem.memory.allocations import Mapping, Window
from pyshmem.memory.arrays import SymmetricArray
from pyshmem.process.other_writers import forget_forks

if TYPE_CHECKING:
    from pyshmem.fabric.local_teams import LocalSplits

_CONTROL_WINDOW, _HEAP_WINDOW, _HOST_HEAP_WINDOW, _MARKS_WINDOW, UNWRITTEN_WINDOW = range(5)
_SHARED_HANDLE = MAX_TEAMS - 1  # so the program's teams get the same handles as on one host
_SETTLING_SECONDS = 0.5


class World:
    def __init__(self, job: Job, memory: WorldMemory, door: Door, waits: Waits, fail: Callable[[Error], None]) -> None:
        self.job, self.me, self.n_pes = job, job.rank, job.size
        self.explicit = False  # the program called an init function, rather than just using the API
        self.servers: Sequence[str] | None = None  # each PE's server, from a rank table
        self.extras: dict[object, object] = {}  # front ends' state that ends at finalize
        self._door, self._waits, self._controls, self._doorbells = door, waits, memory.controls, memory.doorbells
        self.messages = Messages(door, self.me)  # those that the program sends through other libraries
        self.torch_ranks = memory.torch_ranks
        self.is_inherited = False  # by a PE's forked child, which may transfer and wait, but is no member
        self._has_left = False
        forget_forks()
        self._marks: dict[int, Window] = {}  # the checker's, by number
        self.hosts = memory.hosts  # the PEs of each
        self.neighbours = next(pes for pes in self.hosts if self.me in pes)  # those that loads and stores reach
        self._link = self._remote_memory = self._reach_watch = None
        if len(self.hosts) > 1:
            from pyshmem.fabric.network.link import Link
            from pyshmem.fabric.network.memory import RemoteMemory
            from pyshmem.fabric.network.reach import ReachWatch

            assert job.comm is not None
            self._link = Link(job.comm, self.neighbours, waits, fail)
            self._remote_memory = RemoteMemory(self._link, self.me)
            if self.me == self.neighbours[0]:
                self._reach_watch = ReachWatch(
                    self._link, self.me, self.hosts, memory.host_names, memory.settings.timeout
                )
        self.control = Control(self._window(_CONTROL_WINDOW, memory.controls), memory.doorbells, self._link)
        self._heap_window = self._window(_HEAP_WINDOW, memory.heaps)
        self.teams: dict[int, Team] = {}  # by this PE's handle
        self._destroyed: dict[int, Team] = {}  # likewise; they stay open for the barriers that streams have queued
        self._local_splits: LocalSplits | None = None
        self.everyone = self._add_team(WORLD_HANDLE, range(self.n_pes), memory.boards)
        self.heap = Heap(self._heap_window, "symmetric heap", self.everyone)
        self.heaps = [self.heap]
        self.shared = self.everyone  # the team of the neighbours
        if self._link is not None:
            self.shared = self._add_team(_SHARED_HANDLE, self.neighbours, [memory.shared_board])
            self._link.start()
        if self._reach_watch is not None:
            self._reach_watch.start()

    @property
    def has_split_teams(self) -> bool:
        return any(team not in (self.everyone, self.shared) for team in self.teams.values())

    def host_heap(self) -> Heap:
        """The second heap, in host memory. Its first use is collective."""
        if len(self.heaps) == 1:
            call = "the first malloc from the host-side symmetric heap"
            window = self._share(_HOST_HEAP_WINDOW, "host-heap", self._heap_window.nbytes, call)
            self.heaps.append(Heap(window, "host-side symmetric heap", self.everyone))
        return self.heaps[1]

    def marks_window(self, nbytes: int, number: int = _MARKS_WINDOW) -> Window:
        """Symmetric memory for the checker's notes on the heap. Its first use is collective."""
        if number not in self._marks:
            self._marks[number] = self._share(number, "marks", nbytes, "the first malloc under the checker")
        return self._marks[number]

    def is_mapped(self, pe: int) -> bool:
        """Whether loads and stores reach that PE's memory."""
        return self._controls[pe] is not None

    def is_settled(self) -> bool:
        """Whether nothing that this PE sent is in flight, after a short wait for that."""
        return self._link is None or self._link.settle(_SETTLING_SECONDS)

    def split(self, parent: Team, call: str, members: Sequence[int]) -> Team | None:
        """Collective over `parent`. Each PE names, as world PEs, the team that it joins, or one that it is not in."""
        self._close_destroyed()
        with ExitStack() as stack:
            joins = self.me in members
            here = [pe for pe in members if self.is_mapped(pe)]
            owners = board_owners(here, len(here) < len(members)) if joins else []
            board = None
            if self.me in owners:
                board = stack.enter_context(closing(Segment("board", board_bytes(len(members)))))
            offers = parent.exchange(call, ({*self.teams, *self._destroyed}, board and board.ticket))
            handle = _free_handle(set().union(*(handles for handles, _ in offers)))
            team = None
            if joins:
                tickets = [offers[parent.translate(pe)][1] for pe in owners]
                self.control.team_words(handle).numpy()[:] = 0
                team = self._add_team(handle, members, [(board.attach if board else Ticket.attach)(t) for t in tickets])
            parent.meet(call)
            return team

    def split_locally(self, members: Sequence[int]) -> Team:
        """A team that has this PE, with its lowest free handle. The other members need not have made it yet."""
        from pyshmem.fabric.local_teams import LocalTeam

        handle = _free_handle(self.teams)
        if earlier := self._destroyed.get(handle):  # its barriers count in the handle's words
            doing = f"waits in a split for the barriers that streams have queued on the destroyed {earlier}"
            self._waits.block(Until(doing, earlier.is_off_streams))
        self._close_destroyed()
        self.control.team_words(handle).numpy()[:] = 0
        team = self.teams[handle] = LocalTeam(self.local_splits(), handle, members)
        return team

    def local_splits(self) -> LocalSplits:
        from pyshmem.fabric.local_teams import LocalSplits

        self._local_splits = self._local_splits or LocalSplits(self.control, self._waits, self._build_team)
        return self._local_splits

    def destroy(self, team: Team) -> None:
        self._destroyed[team.handle] = self.teams.pop(team.handle)
        self._close_destroyed()

    def _close_destroyed(self) -> None:
        for handle, team in tuple(self._destroyed.items()):
            if team.is_off_streams():
                del self._destroyed[handle]
                team.close()

    def sync_of(self, pes: set[int]) -> Callable[[], None] | None:
        """For a barrier of another library: what declares a sync of the team with these members, if there is one.

        A local team does not count, as the other members may not have made it.
        """
        teams = (team for _, team in sorted(self.teams.items()) if set(team.members) == pes and not team.is_local)
        return next((team.declare_sync for team in teams), None)

    def leave(self, doing: str, interruptible: bool) -> None:
        """Wait until every PE has left. It matches no collective: a PE that waits for this one is deadlocked."""
        if not self._has_left:
            self._has_left = True
            self.control.depart()
        wait = Until(doing, self.control.have_all_departed)
        wait.leaving, wait.interruptible, wait.is_collective = True, interruptible, interruptible
        self._waits.block(wait)

    def disown(self) -> None:
        """In a forked child. Only the parent may use MPI."""
        self.is_inherited = True
        for team in (*self.teams.values(), *self._destroyed.values()):
            team.disown()
        if self._link is not None:
            self._link.is_open = False

    def close(self) -> None:
        if self._link is not None and not self.is_inherited:
            self._link.close()
            if self._reach_watch is not None:
                self._reach_watch.stopped.set()
        for team in (*self.teams.values(), *self._destroyed.values()):
            team.close()
        if self._local_splits is not None:
            self._local_splits.close()
        for heap in self.heaps:
            heap.close()
        for window in self._marks.values():
            window.close()
        self.control.close()
        self.job.leave()
        vars(self).clear()  # the parts refer to each other; unmap now, not at the next garbage collection

    def _window(self, number: int, mappings: list[Mapping | None]) -> Window:
        window = Window(number, self.me, mappings, self._doorbells, SymmetricArray)
        if self._remote_memory is not None:
            self._remote_memory.expose(window)
        return window

    def _add_team(self, handle: int, members: Sequence[int], boards: list[Mapping]) -> Team:
        team = self.teams[handle] = self._build_team([handle] * len(members), members, boards)
        return team

    def _build_team(self, handles: Sequence[int], members: Sequence[int], boards: list[Mapping]) -> Team:
        here = [pe for pe in members if self.is_mapped(pe)]
        group, *local = (
            CollectiveGroup(board, list(pes), pes.index(self.me), self._heap_window, self._waits.crowded)
            for board, pes in zip(boards, (members, here), strict=False)
        )
        if self._link is None or len(here) == len(members):
            return Team(self._door, self._waits, handles, members, group)
        from pyshmem.fabric.network.teams import SpanningTeam

        handles_here = [handle for pe, handle in zip(members, handles, strict=True) if self.is_mapped(pe)]
        neighbours = Team(self._door, self._waits, handles_here, here, local[0]) if local else None
        return SpanningTeam(self._door, self._waits, handles, members, group, self._link, self.hosts, neighbours)

    def _share(self, number: int, name: str, nbytes: int, call: str) -> Window:
        mappings: list[Mapping | None] = []
        with ExitStack() as stack:
            mine: list[Segment] = []

            def exchange(value: object) -> list[object]:
                return self.everyone.exchange(call, value)

            def offer() -> object:
                with explained_mapping(nbytes, self.n_pes):
                    mine.append(stack.enter_context(closing(Segment(name, nbytes))))
                return mine[0].ticket

            def attach() -> None:
                with explained_mapping(nbytes, self.n_pes):
                    mappings.extend(mine[0].attach_all(tickets, self.neighbours))

            tickets = together(exchange, offer)
            together(exchange, attach)
        return self._window(number, mappings)


def _free_handle(taken: Container[int]) -> int:
    handle = next((handle for handle in range(MAX_TEAMS) if handle not in taken), None)
    if handle is None:
        raise OutOfMemory(f"there are {MAX_TEAMS} teams already", fix="destroy the teams that are done with")
    return handle
