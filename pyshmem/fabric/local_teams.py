"""ACLSHMEM's teams, which each member makes alone.

The members find each other when they first meet. Each sends the others an offer, with its handle. Once it has all
offers, it maps the team's board and says so. When all have said so, the team is like any other.
"""

from __future__ import annotations

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyshmem.base.text import numbered
from pyshmem.errors import InvalidState
from pyshmem.fabric.bootstrap import board_owners
from pyshmem.fabric.collectives import CollectiveGroup, board_bytes
from pyshmem.fabric.control import Control
from pyshmem.fabric.segments import Segment, Ticket
from pyshmem.fabric.teams import Team
from pyshmem.fabric.waits import Until, Wait, Waits
from pyshmem.memory.allocations import Mapping
from pyshmem.memory.pointers import Region

__tracebackhide__ = True
Block = Callable[[Wait], None]
_MAPPED, _AT_SPLIT, _GAVE_UP = "mapped", "at a split", "gave up"
_SPLIT_SECONDS = 1.0  # that a split gives the parent's other PEs


class Offer(NamedTuple):
    handle: int
    ordinal: int  # how many teams of the same members the PE had made before
    earlier_barriers: int  # of destroyed teams with this handle
    board: Ticket | None
    earlier_unmet: frozenset[int] = frozenset()  # the ordinals of those teams that are live, and have not met yet

    def belongs_elsewhere(self, other: Offer) -> bool:
        """Whether one of the two PEs has another team that waits for this ordinal. Both give the same answer."""
        return self.ordinal in other.earlier_unmet or other.ordinal in self.earlier_unmet


class LocalSplits:
    """What a PE knows of its own splits, and has heard of the others'."""

    def __init__(
        self, control: Control, waits: Waits, build: Callable[[Sequence[int], Sequence[int], list[Mapping]], Team]
    ) -> None:
        """`build` makes a team of the members' handles, the members and their boards."""
        self.control, self.waits, self.build = control, waits, build
        self.lock = threading.RLock()  # the host and the streams may come to a first meeting together
        self.made = Counter[tuple[int, ...]]()  # teams, by their members
        self.unmet: dict[tuple[int, ...], set[int]] = defaultdict(set)  # the ordinals of live ones, likewise
        self.barriers = Counter[int]()  # of the library, by handle
        self.open_boards: set[Segment] = set()
        # Both by the hash of the members, then by the sender and its handle.
        self.offers: dict[int, dict[tuple[int, int], Offer]] = defaultdict(dict)
        self.mapped: dict[int, set[tuple[int, int]]] = defaultdict(set)
        # Both by the hash of a parent's members.
        self._owed = Counter[int]()  # messages that this PE's splits so far still lack
        self._given_up: set[int] = set()

    def give_time(self, parent: Sequence[int]) -> None:
        """Let the parent's other PEs come to their split, for programs that take a split for a barrier.

        The first PE hears from the others, and then answers them. This is no `Wait`, so the monitor takes the thread
        to be running, and the observers learn of no order.
        """
        key, me = hash(tuple(parent)), self.control.window.me
        if key in self._given_up:
            return
        leads = me == parent[0]
        with self.lock:
            self._owed[key] += len(parent) - 1 if leads else 1
        if not leads:
            self.control.tell_members(parent[:1], (key, None, _AT_SPLIT))
        if not self._hears_in_time(key):
            self._given_up.add(key)
            self.control.tell_members(parent, (key, None, _GAVE_UP))
        elif leads and key not in self._given_up:
            self.control.tell_members(parent[1:], (key, None, _AT_SPLIT))

    def _hears_in_time(self, key: int) -> bool:
        def has_heard() -> bool:
            with self.lock:
                self.read_mail()
                return self._owed[key] <= 0 or key in self._given_up

        deadline, bell = time.monotonic() + _SPLIT_SECONDS, self.control.bell
        if server := self.waits.server:
            server.serve_briefly(has_heard, self.waits.crowded)
        while True:
            rings, left = bell.arm(), deadline - time.monotonic()
            if has_heard():
                return True
            if left <= 0 or self.waits.failure is not None:
                return False
            bell.sleep(rings, left)

    def read_mail(self) -> None:
        for key, sender, news in self.control.team_mail.take():
            if news == _MAPPED:
                self.mapped[key].add(sender)
            elif news == _AT_SPLIT:
                self._owed[key] -= 1
            elif news == _GAVE_UP:
                self._given_up.add(key)
            elif news is None:
                self.offers[key].pop(sender, None)
            else:
                self.offers[key][sender] = news

    def close(self) -> None:
        while self.open_boards:
            self.open_boards.pop().close()


class LocalTeam(Team):
    """It answers questions by itself, and leaves meetings to the team that `assembled` gives."""

    is_local = True

    def __init__(self, splits: LocalSplits, handle: int, members: Sequence[int]) -> None:
        self.handle, self.members = handle, tuple(members)
        self.rank, self.size = members.index(splits.control.window.me), len(members)
        self.offers: list[Offer] = []  # each member's, from the first meeting on
        self._splits, self._key = splits, hash(self.members)
        self._offer = Offer(handle, splits.made[self.members], splits.barriers[handle], None)
        splits.made[self.members] += 1
        with splits.lock:
            splits.unmet[self.members].add(self._offer.ordinal)
        self.queued_barriers = {}
        here = [pe for pe in members if splits.control.window.mapping(pe)]
        self._owners = [self.translate(pe) for pe in board_owners(here, len(here) < self.size)]
        self._board: Segment | None = None
        self._team: Team | None = None
        self._has_offered = self._is_assembled = False
        self._fate = ""

    def assembled(self, call: str, block: Block | None = None) -> Team:
        """At the first meeting, wait for the other members: with `block`, or as the host."""
        if self._fate:
            raise InvalidState(f"{self} {self._fate}")
        if not self._is_assembled:
            block, doing = block or self._splits.waits.block, f"waits in {call}, on {self}"
            self._make_offer()
            block(_FirstMeeting(doing, self._has_all_offers, self._missing_offers, self._retract_offer))
            self._map_boards()
            block(_FirstMeeting(doing, self._have_all_mapped, str, bool))
        assert self._team is not None
        return self._team

    def count_barrier(self) -> None:
        self._splits.barriers[self.handle] += 1

    @property
    def group(self) -> CollectiveGroup:
        return self.assembled("a collective").group

    @property
    def progress(self) -> int:
        return 0 if self._team is None else self._team.progress

    def barrier(self, kind: str = "barrier") -> None:
        self.assembled(kind).barrier(kind)

    def declare_sync(self) -> None:
        self.assembled("declare_barrier").declare_sync()

    def collect(
        self, collective: str, target: Region, source: Region, count: int, op: str = "sum", root: int = 0
    ) -> None:
        self.assembled(collective).collect(collective, target, source, count, op, root)

    def close(self) -> None:
        if not self._fate:  # a forked child leaves its parent's offer alone
            self._fate = "has been destroyed"
            self._retract_offer()
            self._forget_ordinal()
        if self._team is not None:
            self._team.close()

    def _forget_ordinal(self) -> None:
        with self._splits.lock:
            self._splits.unmet[self.members].discard(self._offer.ordinal)

    def _tell_members(self, news: object) -> None:
        self._splits.control.tell_members(self.members, (self._key, (self.members[self.rank], self.handle), news))

    def _make_offer(self) -> None:
        with self._splits.lock:
            if not self._has_offered:
                if self._board is None and self.rank in self._owners:
                    self._board = Segment("board", board_bytes(self.size))
                    self._splits.open_boards.add(self._board)
                self._has_offered = True
                earlier = frozenset(each for each in self._splits.unmet[self.members] if each < self._offer.ordinal)
                self._offer = self._offer._replace(earlier_unmet=earlier)
                self._tell_members(self._offer._replace(board=self._board.ticket if self._board else None))

    def _retract_offer(self) -> None:
        with self._splits.lock:
            if self._has_offered and not self.offers:
                self._has_offered = False
                self._tell_members(None)

    def _has_all_offers(self) -> bool:
        with self._splits.lock:
            if not self.offers:
                self._splits.read_mail()
                found = self._matching_offers()
                if len(found) == self.size:
                    self.offers = [self._splits.offers[self._key].pop((pe, found[pe].handle)) for pe in self.members]
            return bool(self.offers)

    def _matching_offers(self) -> dict[int, Offer]:
        """Hardware pairs teams by their handles. If those differ, the order in which they were made pairs them."""
        heard, mine = self._splits.offers[self._key].items(), self._offer
        in_order = {pe: offer for (pe, _), offer in heard if offer.ordinal == mine.ordinal}
        by_handle = {
            pe: offer for (pe, handle), offer in heard if handle == self.handle and not offer.belongs_elsewhere(mine)
        }
        return max(in_order, by_handle, key=len)

    def _missing_offers(self) -> str:
        with self._splits.lock:
            found = self._matching_offers()
        absent = numbered("PE", [pe for pe in self.members if pe not in found])
        return f"not arrived: {absent}; the team has never met, so check that every member has made the same split"

    def _map_boards(self) -> None:
        with self._splits.lock:
            if self._team is None:
                attach = self._board.attach if self._board else Ticket.attach
                boards = [attach(ticket) for rank in self._owners if (ticket := self.offers[rank].board)]
                self._team = self._splits.build([offer.handle for offer in self.offers], self.members, boards)
                self._tell_members(_MAPPED)

    def _have_all_mapped(self) -> bool:
        with self._splits.lock:
            if not self._is_assembled:
                self._splits.read_mail()
                senders = {(pe, offer.handle) for pe, offer in zip(self.members, self.offers, strict=True)}
                if senders <= self._splits.mapped[self._key]:
                    self._splits.mapped[self._key] -= senders
                    self._is_assembled = True
                    self._forget_ordinal()
                    if self._board is not None:
                        self._splits.open_boards.remove(self._board)
                        self._board.close()
                        self._board = None
            return self._is_assembled


class _FirstMeeting(Until):
    is_collective = True

    def __init__(
        self, doing: str, ready: Callable[[], bool], detail: Callable[[], str], withdraw: Callable[[], object]
    ) -> None:
        super().__init__(doing, ready, detail)
        self.withdraw = withdraw  # type: ignore[method-assign, assignment]
