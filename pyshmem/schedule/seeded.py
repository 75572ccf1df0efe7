"""Which transfers are held back, and what lands them. Where the ordering rules are silent, order is kept."""

import threading
from collections import deque
from collections.abc import Callable
from itertools import count
from random import Random

import numpy as np

from pyshmem.base.pipes import ALL, MTE2, MTE3, PipeID, S
from pyshmem.errors import Error
from pyshmem.events import kinds
from pyshmem.events.routes import Engine
from pyshmem.events.terms import Among, Reach
from pyshmem.fabric.pe import PE
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.machine.core import Core
from pyshmem.memory.access import already_done, run_irregular, spans_overlap
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.pointers import Pointer, Region, copy, is_local
from pyshmem.schedule.in_flight import InFlight, Transfer
from pyshmem.schedule.priorities import Priorities
from pyshmem.schedule.units import land_some_units
from pyshmem.schedule.watchdog import Watchdog

_LIFETIME = 1024  # in accesses by its thread: a loop of reads may be waiting for what a transfer sets off
_BLOCK = 32  # bytes: the least that `data_copy` moves, and so the size of a flag that it writes
_TWO_HOPS = MTE2, MTE3  # between global buffers: it reads on the first, and writes on the second


class _PerThread:
    """The program's own threads run freely, so one's choices must not depend on how far another has got."""

    def __init__(self, seed: str) -> None:
        self.random = Random(seed)
        self.accesses = 0
        self.expiries: deque[tuple[int, Transfer]] = deque()
        self.latest: dict[object, Transfer] = {}  # by core: the payload, should a signal come next


class SeededSchedule:
    """The door asks it before each access, and it observes the events that complete transfers."""

    def __init__(self, pe: PE, seed: int, seek_hangs: Callable[[bool], object]) -> None:
        """Collective, if the PE has a world."""
        self._seed, self._launches, self._waits = f"{seed} {pe.number}", count(), pe.waits
        self.priorities = Priorities(pe, seed, seek_hangs)
        self._in_flight = InFlight(pe.fail, self.priorities)
        self.watchdog = Watchdog(self.priorities.turns, seed, pe.number, self._in_flight.land_for_the_host)
        self._threads: dict[str, _PerThread] = {}  # by name, as the device's thread ends whenever it is idle
        self._cores: dict[Core, None] = {}
        self._stores: dict[Core, list[Region]] = {}  # what MTE3 has written since the core last drained
        self.next_up = self.priorities.next_up
        pe.waits.deliver, pe.waits.turns = self.stalled, self.priorities.turns

    @property
    def _thread(self) -> _PerThread:
        name = threading.current_thread().name
        return self._threads.get(name) or self._threads.setdefault(name, _PerThread(f"{self._seed} {name}"))

    def count_steps(self) -> int:
        """Looking at the clock is a step too, or a loop that only does that would never end."""
        self.priorities.switch(RUNNING_AGENT.get())
        return self.priorities.steps

    # Which accesses are held

    def holds(self, event: kinds.Access) -> bool:
        transfer = self._of_host(event) if event.pipe is None else self._of_core(event, event.agent, event.pipe)
        if transfer is not None:
            self._hold(transfer)
            if transfer.is_urgent:
                self._complete([transfer], event.agent)
        return transfer is not None

    def _of_host(self, event: kinds.Access) -> Transfer | None:
        self.priorities.switch(event.agent)
        self._count_access()
        route = event.route
        if route.engine is Engine.NONE:
            return None
        transfer = _transfer(event, None, (), route.fetches)
        earlier = [each for each in self._in_flight.of(None) if each.queue == transfer.queue]
        is_atomic = type(event.action) is Atomic
        if route.engine is Engine.HOST_IN_ORDER:
            transfer.after, can_wait = earlier[-1:], not route.blocking
        else:
            transfer.after = [each for each in earlier if each.is_fenced and each.peer == transfer.peer]
            can_wait = not (route.fetches and (route.blocking or is_atomic))
        if not self._admits(transfer, can_wait):
            return None
        if route.blocking and not is_atomic:
            _read_now(transfer)  # a blocking put frees its source
        return transfer

    def _of_core(self, event: kinds.Access, core: Core, pipe: PipeID) -> Transfer | None:
        route, action = event.route, event.action
        are_local = [is_local(region.allocation) for region in event.reads + event.writes]
        if not all(are_local):
            self.priorities.switch(core)
        self._count_access()
        self._follow_compiler(event, core, pipe, any(are_local))
        pipes: tuple[PipeID, ...] = ()
        if route.engine is Engine.MTE:
            pipes = _TWO_HOPS if pipe is MTE3 and type(action) is not Atomic and not any(are_local) else (pipe,)
        if pipe is MTE3:
            self._follow_staging(core, pipes is _TWO_HOPS)
        is_shared_write = pipe is MTE3 and action is copy and event.writes[0].allocation.window is not None
        if route.engine is Engine.NONE and is_shared_write:  # another PE may be polling it
            pipes = (MTE3,)
        elif route.engine is Engine.NONE or not event.writes:
            return None
        transfer = _transfer(event, core, pipes, are_local[-1])
        is_blocking = route.blocking and route.engine is not Engine.NONE
        can_wait = not is_blocking and not (pipes and core.launch.insert_sync)
        if is_shared_write and pipes and event.writes[0].count > 1:
            transfer.unit, transfer.is_urgent = core.launch.chip.landing_unit, not can_wait
            can_wait = True
        return transfer if self._admits(transfer, can_wait and (action is copy or type(action) is Atomic)) else None

    def _follow_compiler(self, event: kinds.Access, core: Core, pipe: PipeID, uses_local_memory: bool) -> None:
        """A flag that the compiler adds for one instruction waits for all else on that pipe too."""
        if core.launch.insert_sync:  # the kernel before it in a SuperKernel may have left transfers
            self._drain(core, ALL)
        elif pipe is MTE3:
            self._stores.setdefault(core, []).extend(event.writes)
        elif pipe is S and core.launch.auto_sync and (uses_local_memory or self._reads_own_store(event, core)):
            self._drain(core, ALL)

    def _reads_own_store(self, event: kinds.Access, core: Core) -> bool:
        if not any(each.pipes for each in self._in_flight.of(core)):
            return False  # nothing would land
        reads = event.reads or (event.writes if event.route.fetches else ())
        return any(spans_overlap(read, stored) for read in reads for stored in self._stores.get(core, ()))

    def _follow_staging(self, core: Core, is_staged: bool) -> None:
        """A staged transfer holds MTE3 until MTE2 has finished, and so holds whatever MTE3 is given after it."""
        for each in self._in_flight.of(core):
            if each.pipes is _TWO_HOPS:
                _read_now(each)
                each.pipes = (MTE3,)
        if is_staged:
            self._drain(core, MTE2)

    def _admits(self, transfer: Transfer, can_wait: bool) -> bool:
        """Whether to hold a transfer. If not, what must come before it has landed."""
        if type(transfer.action) is Atomic:
            if transfer.route.is_signalled and (payload := self._thread.latest.get(transfer.core)):
                transfer.after.append(payload)
            transfer.after += [each for each in self._in_flight.of(transfer.core) if _keep_order(each, transfer)]
        is_flag = can_wait and _may_be_flag(transfer)  # which does the most harm by overtaking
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
        thread = threading.current_thread().name
        sent = [each for each in self._in_flight.all() if each.thread == thread and not each.is_get]
        self._in_flight.land(sent if is_asleep else sorted(sent, key=lambda each: each.serial)[:1])
        if not is_asleep:
            self.priorities.polled_in_vain()

    def end(self) -> None:
        """Whatever is held back is dropped."""
        self._in_flight.drop(self._in_flight.all())
        self._waits.deliver = self._waits.turns = None
        self.priorities.turns.end()
        self.watchdog.stop()

    def on_access(self, event: kinds.Access) -> None:
        if regions := [region for region in event.reads + event.writes if not is_local(region.allocation)]:
            self.priorities.has_accessed(event, regions)
            if event.action is already_done:  # NumPy has made this access, so nothing was asked before it
                self._count_access()
            if event.agent is None:  # its next access may be NumPy's too
                self.priorities.switch(None)

    def on_release(self, event: kinds.Release) -> None:
        """An acquire comes later, so what it follows can land now. The host releases no transfer that is open."""
        if event.pipe is MTE3 and event.reach is Reach.PIPES:
            self._release_stores(event.agent, event.key)
        elif event.pipe is not None:
            self._drain(event.agent, event.pipe)
        elif event.reach is Reach.STREAMS and event.agent is not None:
            self.priorities.hint_own_pe()

    def _release_stores(self, core: Core, key: object) -> None:
        """Copies stay in flight until the acquire. Or freeing a queue's tensor would land the data before its flag."""
        due = []
        for each in self._in_flight.of(core):
            if each.pipes == (MTE3,) and each.action is copy:
                if not each.keys:
                    _read_now(each)
                each.keys.add(key)
            elif MTE3 in each.pipes:
                due.append(each)
        self._complete(due)

    def on_acquire(self, event: kinds.Acquire) -> None:
        if event.reach is Reach.PIPES:
            self._complete([each for each in self._in_flight.of(event.agent) if event.key in each.keys])

    def on_drain(self, event: kinds.Drain) -> None:
        self._drain(event.agent, event.pipe, may_give_way=True)

    def on_complete(self, event: kinds.Complete) -> None:
        if event.engine is Engine.HOST:  # a quiet of either API completes both
            self._complete([each for each in self._in_flight.of(None) if each.route.context is event.context])
        else:
            held = [each for each in self._in_flight.of(event.agent) if each.route.engine is event.engine]
            self._complete([each for each in held if event.peer in (None, each.peer)], event.agent)

    def on_fence(self, event: kinds.Fence) -> None:
        for each in self._in_flight.of(None):
            each.is_fenced |= each.queue == (Engine.HOST, event.context) and not each.is_get

    def on_arrive(self, event: kinds.Arrive) -> None:
        if not event.meeting.completes:
            return
        if event.meeting.among is Among.HOSTS:
            self.complete_host()
        elif event.meeting.among is Among.CORES:
            self._drain(event.agent, ALL)
        elif event.agent in self._cores:  # the last core of a barrier meets the other PEs for all
            self._complete([each for core in event.agent.launch.cores for each in self._in_flight.of(core)])

    def on_leave(self, event: kinds.Leave) -> None:
        self.priorities.has_waited(event.agent)

    def on_waited(self, event: kinds.Waited) -> None:
        if not event.is_test:
            self.priorities.has_waited(event.agent)

    def on_fork(self, event: kinds.Fork) -> None:
        self._thread.random.seed(f"{self._seed} {next(self._launches)}")  # whatever an earlier one has used up
        self.priorities.switch(event.agent, may_give_way=False)

    def on_begin(self, event: kinds.Begin) -> None:
        self._cores[event.agent] = None

    def on_end(self, event: kinds.End) -> None:
        self._complete(self._in_flight.of(event.agent), event.agent)

    def on_join(self, event: kinds.Join) -> None:
        """What a kernel that failed has left in flight never lands."""
        for core in tuple(self._cores):
            if core.launch is event.launch or core.launch.is_done:
                self._in_flight.drop(self._in_flight.of(core))
                self._thread.latest.pop(core, None)
                self._cores.pop(core, None)
                self._stores.pop(core, None)
                self.priorities.forget(core)
        self.priorities.switch(event.agent, may_give_way=False)

    def on_sub_kernel(self, event: kinds.SubKernel) -> None:
        """The next kernel finds its local memory poisoned, which must not reach what this one is still sending."""
        for each in self._in_flight.of(event.agent):
            if each.reads and is_local(each.reads[0].allocation):
                _read_now(each)

    def _lands_nothing(self, event: kinds.Event) -> None:
        """The scalar cache is not modelled here."""

    on_polled = on_used = on_flush = on_allocate = on_free = on_conflict = _lands_nothing

    def _drain(self, core: Core, pipe: PipeID, may_give_way: bool = False) -> None:
        if pipe is ALL:
            self._stores.pop(core, None)
        due = [each for each in self._in_flight.of(core) if each.pipes and pipe in (*each.pipes, ALL)]
        self._complete(due, core if may_give_way else None)

    def _complete(self, transfers: list[Transfer], core: Core | None = None) -> None:
        """Others may get a look while some units have landed and some have not. Given a core, its neighbours too."""
        random = self._thread.random
        for each in transfers:
            if each.unit and random.random() < 0.5 and land_some_units(each, random):
                self.priorities.turns.hint_all()
        if transfers and (core is not None or not all(each.is_get for each in transfers)):
            self.priorities.let_others_miss(RUNNING_AGENT.get(), may_give_way=core is not None)
        self._in_flight.land(transfers)


def _transfer(event: kinds.Access, core: Core | None, pipes: tuple[PipeID, ...], is_get: bool) -> Transfer:
    reads, writes = event.reads, event.writes
    peer = (reads if event.route.fetches and reads else writes)[0].allocation.pe
    return Transfer(core, event.route, pipes, peer, event.call, event.action, reads, writes, is_get)


def _may_be_flag(transfer: Transfer) -> bool:
    if transfer.is_get:
        return False
    target = transfer.writes[0]
    return target.count == 1 or (transfer.route.engine is Engine.NONE and target.high - target.low <= _BLOCK)


def _keep_order(earlier: Transfer, later: Transfer) -> bool:
    """One agent's atomics on a word never conflict, so only sums of integers may change places."""
    if type(earlier.action) is not Atomic:
        return False
    first, second = earlier.writes[0], (later.writes or later.reads)[0]
    if not spans_overlap(first, second):
        return False
    are_sums = all(getattr(each.action, "operation", None) == "add" for each in (earlier, later))
    return not (are_sums and first.dtype is second.dtype and first.dtype.is_int() and not later.route.fetches)


def _is_valid(transfer: Transfer) -> bool:
    """A faulty transfer runs at once, so that the error names its line."""
    try:
        for regions, writing in ((transfer.reads, False), (transfer.writes, True)):
            for region in regions:
                region.check(transfer.call, writing)
    except Error:
        return False
    return True


def _read_now(transfer: Transfer) -> None:
    """From here on it carries its data, and only its write is still to come."""
    (source,) = transfer.reads
    values = np.empty(source.shape, source.dtype.dtype)
    start = Pointer(Allocation(values.reshape(-1), "array", "the data of a transfer"), 0, source.dtype)
    transfer.reads = (start.strided(values.shape, values.strides),)
    run_irregular(transfer.call, copy, (source,), transfer.reads)
