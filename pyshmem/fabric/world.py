"""What exists from init to finalize: the PEs, their heaps and their teams."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from pyshmem.base.arrays import SymmetricArray
from pyshmem.errors import OutOfMemory
from pyshmem.fabric.bootstrap import Memories, explained_mapping, together
from pyshmem.fabric.control import Control
from pyshmem.fabric.heap import Heap
from pyshmem.fabric.mpi import Job
from pyshmem.fabric.segments import Segment
from pyshmem.fabric.teams import MAX_TEAMS, WORLD_HANDLE, Team
from pyshmem.fabric.waits import Until
from pyshmem.native.address import Pointer, run_access
from pyshmem.native.group import Group, board_bytes
from pyshmem.native.memory import Mapping, Window
from pyshmem.native.words import Atomic, Watch

if TYPE_CHECKING:
    from pyshmem.fabric.pe import PE

_CONTROL_WINDOW, _HEAP_WINDOW, _HOST_HEAP_WINDOW = range(3)


class World:
    def __init__(self, pe: PE, job: Job, memories: Memories) -> None:
        self.job, self.me, self.n_pes = job, job.rank, job.size
        self.explicit = False  # the program called an init function, rather than just using the API
        self.servers: Sequence[str] | None = None  # each PE's server, from a rank table
        self.extras: dict[object, object] = {}  # front ends' state that ends at finalize
        self._pe, self._controls, self._crowded = pe, memories.controls, memories.crowded
        self._has_left = False
        self.control = Control(self._window(_CONTROL_WINDOW, memories.controls))
        self._heap_window = self._window(_HEAP_WINDOW, memories.heaps)
        self.teams: dict[int, Team] = {}
        self.everyone = self._add_team(WORLD_HANDLE, range(self.n_pes), memories.board)
        self.heap = Heap(self._heap_window, "symmetric heap", self.everyone)
        self.heaps = [self.heap]

    def host_heap(self) -> Heap:
        """The second heap, in host memory. Its first use is collective."""
        if len(self.heaps) == 1:
            self.heaps.append(Heap(self._share_host_heap(), "host-side symmetric heap", self.everyone))
        return self.heaps[1]

    def find(self, address: int) -> Pointer | None:
        """A pointer for a raw address in a live symmetric block of this PE."""
        return next(filter(None, (heap.find(address) for heap in self.heaps)), None)

    def is_mapped(self, pe: int) -> bool:
        """Whether loads and stores reach that PE's memory."""
        return self._controls[pe] is not None

    def split(self, parent: Team, call: str, members: Sequence[int]) -> Team | None:
        """Collective over `parent`. Each PE names, as world PEs, the team that it joins, or one that it is not in."""
        with ExitStack() as stack:
            joins = self.me in members
            leads = joins and members[0] == self.me
            board = stack.enter_context(closing(Segment("board", board_bytes(len(members))))) if leads else None
            offers = parent.exchange(call, (set(self.teams), board and board.ticket))
            taken = set().union(*(handles for handles, _ in offers))
            handle = next((handle for handle in range(MAX_TEAMS) if handle not in taken), None)
            if handle is None:
                raise OutOfMemory(f"there are {MAX_TEAMS} teams already", fix="destroy the teams that are done with")
            team = None
            if joins:
                ticket = offers[parent.translate(members[0])][1]
                self.control.team_words(handle).numpy()[:] = 0
                team = self._add_team(handle, members, board.mapping if board else ticket.attach())
            parent.meet(call)
            return team

    def destroy(self, team: Team) -> None:
        del self.teams[team.handle]
        team.close()

    def leave(self, doing: str, interruptible: bool) -> None:
        """Wait until every PE has left. It matches no collective: a PE that waits for this one is deadlocked."""
        departures = self.control.departures
        if not self._has_left:
            self._has_left = True
            for pe in range(self.n_pes):
                run_access(Atomic("add", 1), (), (departures.on(pe).region(1),))
        wait = Until(doing, Watch(departures.region(1), 0, [self.n_pes], None, True).ready)
        wait.leaving, wait.interruptible = True, interruptible
        self._pe.waits.block(wait)

    def close(self) -> None:
        for team in self.teams.values():
            team.close()
        for heap in self.heaps:
            heap.close()
        self.control.window.close()
        vars(self).clear()  # the parts refer to each other; unmap now, not at the next garbage collection

    def _window(self, number: int, mappings: list[Mapping | None]) -> Window:
        return Window(number, self.me, mappings, self._controls, SymmetricArray)

    def _add_team(self, handle: int, members: Sequence[int], board: Mapping) -> Team:
        group = Group(board, list(members), members.index(self.me), self._heap_window, self._crowded)
        team = self.teams[handle] = Team(self._pe, handle, members, group)
        return team

    def _share_host_heap(self) -> Window:
        nbytes = self._heap_window.nbytes
        mappings: list[Mapping | None] = []
        with ExitStack() as stack:
            mine: list[Segment] = []

            def exchange(value: object) -> list[object]:
                return self.everyone.exchange("the first malloc from the host-side symmetric heap", value)

            def offer() -> object:
                with explained_mapping(nbytes, self.n_pes):
                    mine.append(stack.enter_context(closing(Segment("host-heap", nbytes))))
                return mine[0].ticket

            def attach() -> None:
                with explained_mapping(nbytes, self.n_pes):
                    mappings.extend(map(mine[0].attach, tickets))

            tickets = together(exchange, offer)
            together(exchange, attach)
        return self._window(_HOST_HEAP_WINDOW, mappings)
