"""Which transfers are held back, and what lands them. Where the ordering rules are silent, order is kept."""

from __future__ import annotations

import threading
from collections import deque
from itertools import count
from random import Random
from typing import TYPE_CHECKING, Any, TypeVar

from pyshmem.base.agents import RUNNING_AGENT
from pyshmem.base.events import Access, Route, Sync
from pyshmem.errors import Error
from pyshmem.memory.access import Action, Regions, load
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Pointer, Region, copy
from pyshmem.schedule.in_flight import InFlight, Transfer
from pyshmem.schedule.pauses import Pauses

if TYPE_CHECKING:
    from pyshmem.base.pipes import PipeID
    from pyshmem.fabric.pe import PE
    from pyshmem.machine.core import Core

_Item = TypeVar("_Item")
_LIFETIME = 1024  # in accesses by its thread: a loop of reads may be waiting for what a transfer sets off
_SWITCH_CHANCES = (0.03, 0.3, 0.9)  # that a core gives way before it touches global memory
_MOST_TURNS_GIVEN = 8
_LOCAL_SPACES = frozenset(["UB", "L1", "L0A", "L0B", "L0C", "BIAS", "SCALING", "L0A_MX", "L0B_MX"])
_IN_ORDER = "host"  # the channel of ACLSHMEM's host calls, which run as if on one stream
_DEFAULT_CHANNELS = (_IN_ORDER, None)  # a quiet of either API completes both
_ENGINES = ("MTE", "SDMA", "ROCE", "UDMA")
_DRAIN_EVERY_PIPE = frozenset(["core_barrier_arrive", "mailbox_post", "data_sync_barrier", "cube_request"])
_SLOW_AFTER = frozenset(["barrier", "sync", "wait", "team_barrier_leave", "allreduce", "allgather"])


class _PerThread(threading.local):
    """Threads run freely, so one's choices must not depend on how far another has got."""

    def __init__(self, seed: str) -> None:
        self.random = Random(seed)
        self.accesses = 0
        self.expiries: deque[tuple[int, Transfer]] = deque()
        self.latest: dict[object, Transfer] = {}  # by core: the payload, should a signal come next
        self.payloads: dict[object, Transfer] = {}  # by core: what the next update publishes


class HostileSchedule:
    """The doors ask it before each access, and it observes the calls that complete transfers."""

    def __init__(self, pe: PE, seed: int) -> None:
        self._seed, self._launches = f"{seed} {pe.number}", count()
        self._in_flight = InFlight(pe.fail)
        self._pauses = Pauses(seed, pe.number, pe.world.n_pes if pe.world else 1)
        self._thread = _PerThread(self._seed)
        self._switch_chances: dict[object, float] = {}  # by core
        self._syncing: set[object] = set()  # the cores whose next barrier is a sync, which completes no transfer

    def shuffled(self, agents: tuple[_Item, ...]) -> list[_Item]:
        return self._thread.random.sample(agents, len(agents))

    # The doors. True means that the access has been taken over, and will happen later.

    def holds_on_host(self, call: str, action: Action, reads: Regions, writes: Regions, route: Route | None) -> bool:
        self._count_access()
        if route is None:
            return False
        channel = _IN_ORDER if call.startswith("aclshmem") else route.context
        is_atomic, is_get = type(action) is Atomic, "get" in call or ("atomic" in call and action is copy)
        peer = (reads if is_get else writes or reads)[0].allocation.pe
        transfer = Transfer(None, channel, (), peer, call, action, reads, writes, is_get)
        earlier = [each for each in self._in_flight.of(None) if each.channel == channel]
        if channel == _IN_ORDER:
            transfer.after, can_wait = earlier[-1:], not route.blocking
        else:
            transfer.after = [each for each in earlier if each.is_fenced and each.peer == peer]
            if not is_atomic:
                can_wait = not (is_get and route.blocking)
            elif "put_signal" in call:
                transfer.after.append(self._thread.latest.get(None, transfer))
                can_wait = True
            else:
                can_wait = call.startswith("atomic") and "fetch" not in call and "swap" not in call
        if not self._admits(transfer, can_wait):
            return False
        if route.blocking and not is_atomic:
            transfer.reads = (_snapshot(reads[0]),)  # a blocking put frees its source
        self._hold(transfer)
        return True

    def holds_in_kernel(
        self, core: Core, call: str, pipe: PipeID, action: Action, reads: Regions, writes: Regions, route: Route | None
    ) -> bool:
        is_local = [region.allocation.space in _LOCAL_SPACES for region in reads + writes]
        payload = self._thread.payloads.pop(core, None)
        if not all(is_local) and self._thread.random.random() < self._switch_chances.get(core, 0):
            core.give_way()
        self._count_access()
        if pipe.label == "S" and any(is_local) and core.launch.auto_sync:
            self._drain(core, "ALL")
        if route is None or not writes:
            return False
        pipes: tuple[str, ...] = ()
        if route.engine == "MTE":
            pipes = (pipe.label,) if any(is_local) or action is not copy else ("MTE2", "MTE3")
        peer = (reads if "get" in call and reads else writes)[0].allocation.pe
        transfer = Transfer(core, route.engine, pipes, peer, call, action, reads, writes, is_local[-1])
        transfer.after = [payload] if payload else []
        can_wait = not route.blocking and RUNNING_AGENT.get() is core and not (pipes and core.launch.insert_sync)
        if not self._admits(transfer, can_wait and (action is copy or type(action) is Atomic)):
            return False
        self._hold(transfer)
        return True

    def _admits(self, transfer: Transfer, can_wait: bool) -> bool:
        """Whether to hold a transfer. If not, what must come before it has landed."""
        if type(transfer.action) is Atomic:
            transfer.after += [each for each in self._in_flight.of(transfer.core) if _keep_order(each, transfer)]
        # A single word may be a flag, which does the most harm by overtaking.
        is_flag = can_wait and not transfer.is_get and transfer.writes[0].count == 1
        if can_wait and _is_valid(transfer) and not (is_flag and self._thread.random.random() < 0.5):
            return True
        self._in_flight.land(transfer.after)
        self._thread.latest.pop(transfer.core, None)
        return False

    def _hold(self, transfer: Transfer) -> None:
        thread = self._thread
        transfer.rank, thread.latest[transfer.core] = thread.random.random(), transfer
        thread.expiries.append((thread.accesses + _LIFETIME, transfer))
        self._in_flight.hold(transfer)

    def _count_access(self) -> None:
        thread = self._thread
        thread.accesses += 1
        while thread.expiries and thread.expiries[0][0] <= thread.accesses:
            self._in_flight.land([thread.expiries.popleft()[1]])

    # What lands transfers

    def complete_host(self) -> None:
        """A barrier or finalize begins."""
        self._complete(self._in_flight.of(None))

    def stalled(self, is_asleep: bool) -> None:
        """This thread sleeps or polls in vain, perhaps for the answer to something that it has sent."""
        thread = threading.get_ident()
        sent = [each for each in self._in_flight.all() if each.thread == thread and not each.is_get]
        self._complete(sent if is_asleep else sorted(sent, key=lambda each: each.serial)[:1])

    def abandon(self) -> None:
        self._in_flight.drop(self._in_flight.all())

    def __call__(self, event: Access | Sync) -> None:
        if isinstance(event, Access):
            return
        kind, subject = event.kind, event.subject
        core: Any = event.agent
        if kind in ("quiet", "core_end") and core in self._switch_chances and self._in_flight.of(core):
            for _ in range(self._thread.random.randrange(_MOST_TURNS_GIVEN)):
                core.give_way()  # so that the other cores can miss what has not arrived
        if kind == "quiet":
            self._quiet(core, *subject)
        elif kind == "fence":
            for each in self._in_flight.of(None):
                each.is_fenced |= each.channel == subject[0] and not each.is_get
        elif kind == "payload" and core in self._thread.latest:
            self._thread.payloads[core] = self._thread.latest[core]
        elif kind == "launch":
            self._forget_ended_cores()  # a kernel that was interrupted reports no end
            self._thread.random.seed(f"{self._seed} {next(self._launches)}")  # whatever an earlier one has used up
            self._pauses.dawdle()
        elif kind == "core_start":
            self._switch_chances[core] = self._thread.random.choice(_SWITCH_CHANCES)
        elif kind == "core_end":
            self._complete(self._in_flight.of(core))
        elif kind == "launch_end":
            self._forget_ended_cores()
        elif kind == "team_barrier_arrive" and subject[2] == "barrier" and core in self._switch_chances:
            self._complete([each for other in core.launch.cores for each in self._in_flight.of(other)])
        elif kind == "stores_visible":
            self._syncing.add(core)
        elif kind == "core_barrier_arrive" and core in self._syncing:
            self._syncing.remove(core)
        elif pipe := _drained_pipe(kind, subject):
            self._drain(core, pipe)
        elif kind in _SLOW_AFTER:
            self._pauses.dawdle()

    def _quiet(self, core: object, channel: object, peer: object = None) -> None:
        held = self._in_flight.of(core if channel in _ENGINES else None)
        channels = _DEFAULT_CHANNELS if channel in _DEFAULT_CHANNELS else (channel,)
        self._complete([each for each in held if each.channel in channels and peer in (None, each.peer)])

    def _drain(self, core: object, pipe: str) -> None:
        self._complete([each for each in self._in_flight.of(core) if each.pipes and pipe in (*each.pipes, "ALL")])

    def _complete(self, transfers: list[Transfer]) -> None:
        if not all(each.is_get for each in transfers):
            self._pauses.before_landing()
        self._in_flight.land(transfers)

    def _forget_ended_cores(self) -> None:
        """What a kernel that failed has left in flight never lands."""
        core: Any
        for core in tuple(self._switch_chances):
            if core.launch.is_done:
                self._in_flight.drop(self._in_flight.of(core))
                self._thread.latest.pop(core, None)
                self._switch_chances.pop(core, None)


def _drained_pipe(kind: str, subject: tuple[Any, ...]) -> str | None:
    """The pipe whose earlier work a primitive waits for."""
    if kind == "set_flag":
        return str(subject[0][0].label)
    if kind in ("pipe_barrier", "cross_core_set"):
        return str(subject[0 if kind == "pipe_barrier" else 2].label)
    return "ALL" if kind in _DRAIN_EVERY_PIPE else None


def _keep_order(earlier: Transfer, later: Transfer) -> bool:
    """One agent's atomics on a word never conflict, so only sums of integers may change places."""
    if type(earlier.action) is not Atomic:
        return False
    first, second = earlier.writes[0], (later.writes or later.reads)[0]
    if first.allocation is not second.allocation or first.high <= second.low or second.high <= first.low:
        return False
    are_sums = all(getattr(each.action, "operation", None) == "add" for each in (earlier, later))
    return not (are_sums and first.dtype is second.dtype and first.dtype.is_int() and "fetch" not in later.call)


def _is_valid(transfer: Transfer) -> bool:
    """A faulty transfer runs at once, so that the error names its line."""
    try:
        for regions, writing in ((transfer.reads, False), (transfer.writes, True)):
            for region in regions:
                region.check(transfer.call, writing)
    except Error:
        return False
    return True


def _snapshot(source: Region) -> Region:
    values = load(source, False).flatten()
    return Pointer(Allocation(values, "array", "the data of a put"), 0, source.dtype).region(values.size)
