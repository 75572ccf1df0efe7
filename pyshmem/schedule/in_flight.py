"""Transfers that have been issued and have not landed. This file knows how to hold them, not when."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from operator import attrgetter

from pyshmem.base.pipes import PipeID
from pyshmem.errors import Error
from pyshmem.events.routes import Route
from pyshmem.memory.access import Action, Regions, run_irregular
from pyshmem.schedule.priorities import Priorities

_HOST_SECONDS = 0.1  # how long a transfer of a thread that takes no turns can stay in flight


@dataclass(eq=False, slots=True)
class Transfer:
    core: object  # None for the host
    route: Route
    pipes: tuple[PipeID, ...]  # those whose draining completes it
    peer: int
    call: str
    action: Action
    reads: Regions
    writes: Regions
    is_get: bool = False  # no wait can depend on it
    unit: int = 0  # it may land in aligned parts of this many bytes
    is_urgent: bool = False  # it is held only while others get a look at the part that has landed
    is_fenced: bool = False
    after: list[Transfer] = field(default_factory=list)  # these land first
    keys: set[object] = field(default_factory=set)  # it lands when its core acquires one of these
    rank: float = 0  # among those that land together
    serial: int = 0
    thread: str = field(default_factory=lambda: threading.current_thread().name)
    began: float = field(default_factory=time.monotonic)

    @property
    def queue(self) -> object:
        return self.route.engine, self.route.context


class InFlight:
    def __init__(self, fail: Callable[[Error], None], priorities: Priorities) -> None:
        self._fail, self._priorities = fail, priorities
        self._held: dict[object, dict[Transfer, None]] = {}  # by core, oldest first
        self._issued = 0
        self._lock = threading.RLock()  # held while landing, so what another thread finds gone has arrived
        self._lands_overdue = False

    def of(self, core: object) -> list[Transfer]:
        with self._lock:
            return list(self._held.get(core, ()))

    def all(self) -> list[Transfer]:
        with self._lock:
            return [transfer for held in self._held.values() for transfer in held]

    def hold(self, transfer: Transfer) -> None:
        with self._lock:
            transfer.serial = self._issued = self._issued + 1
            self._held.setdefault(transfer.core, {})[transfer] = None
            runs_freely = self._priorities.turns.is_over or self._priorities.turns.has_other_threads
            if transfer.core is None and runs_freely and not self._lands_overdue:
                self._lands_overdue = True
                # Not a ServiceThread: while it lives the monitor sees a running thread, and so finds no hang.
                threading.Thread(target=self._land_overdue, name="pyshmem-overdue-transfers", daemon=True).start()

    def land(self, transfers: Iterable[Transfer]) -> None:
        """Land those that are still held, by rank, each behind the ones that it must follow."""
        with self._lock:
            for transfer in sorted(transfers, key=attrgetter("rank")):
                for due in self._with_forerunners(transfer):
                    self._forget(due)
                    run_irregular(due.call, due.action, due.reads, due.writes)
                    for region in due.writes:
                        self._priorities.has_written(region)

    def land_for_the_host(self, seconds: float = 0) -> None:
        """The host may be asleep, in an MPI call or spinning on a plain load, while a peer needs what it sent."""
        try:
            self.land([each for each in self.of(None) if time.monotonic() - each.began >= seconds])
        except Error as error:
            self._fail(error)

    def drop(self, transfers: Iterable[Transfer]) -> None:
        with self._lock:
            for transfer in filter(self._holds, transfers):
                self._forget(transfer)

    def _holds(self, transfer: Transfer) -> bool:
        return transfer in self._held.get(transfer.core, ())

    def _forget(self, transfer: Transfer) -> None:
        held = self._held[transfer.core]
        del held[transfer]
        transfer.after = []
        if not held:
            del self._held[transfer.core]

    def _with_forerunners(self, transfer: Transfer) -> list[Transfer]:
        found: set[Transfer] = set()
        unvisited = {transfer}
        while unvisited:
            if self._holds(one := unvisited.pop()):
                found.add(one)
                unvisited |= set(one.after) - found
        return sorted(found, key=attrgetter("serial"))

    def _land_overdue(self) -> None:
        while True:
            time.sleep(_HOST_SECONDS / 4)
            with self._lock:
                self.land_for_the_host(_HOST_SECONDS)
                if None not in self._held:
                    self._lands_overdue = False
                    return
