# Compiled: queues set and wait for flags for every tile.
"""The one-bit flags between the pipes of a core.

Instructions run in program order, so a flag never has to be waited for here. What remains is to find the programs
that would hang, or that would leave a flag up for the next kernel.
"""

from functools import cache
from typing import Any, Final, NamedTuple, final

from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import CUBE, MTE3, PIPES_OF, PipeID, S
from pyshmem.errors import Error, KernelError, NotModelled
from pyshmem.events.kinds import new_acquire, new_release
from pyshmem.events.terms import Reach
from pyshmem.fabric.hang_report import Row, deadlock
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.machine.launch import Launch
from pyshmem.machine.open_writes import OpenWrites
from pyshmem.machine.scheduler import Agent

EVENT_IDS: Final = 8
_ALL_IDS: Final = 255  # a bit each
NO_ID: Final = -1
# Ids that no kernel can name. These stand for the mutexes with which queues order the pipes of a 950's vector core.
# On other cores, a queue borrows one for a single set if queues of depth 0 have left it no id.
_FIRST_MUTEX: Final = 16
_END_OF_MUTEXES: Final = 62
_FIRST_SPARE: Final = 62  # from here on, for buffers at depth 0 that find no id to keep. These have no bit
_PIPES = Reach.PIPES

PipePair = tuple[PipeID, PipeID]  # from, to
Flag = tuple[PipePair, int]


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


def event_name(event: PipePair) -> str:
    return f"{event[0].label}_{event[1].label}"


@cache
def _described(event: PipePair) -> tuple[str, str, int]:
    """Its name, that of a wait for it, and the key that observers get for its first id.

    A key has the event in its low 7 bits and the id above them, because small numbers are the quickest keys.
    """
    return event_name(event), f"wait_flag {event_name(event)}", event[0] * len(PipeID) + event[1]


def _bit(event_id: int) -> int:
    one: int = 1  # a literal would have only 32 bits in C
    return one << event_id if event_id < _FIRST_SPARE else 0


@final
class EventIds:
    """The ids of one event on one core, a bit each: those reserved, and those raised by queues and by set_flag."""

    event: PipePair
    name: str
    reserved: int
    _raised_by_queues: int
    _raised_by_hand: int
    _raised_by_pipe: int  # by a TPipe, when it was made
    _kept: int  # reserved for as long as a buffer lasts
    _spares: int  # how many spare ids buffers have taken
    _lent: int  # kept ids that alloc_event_id has given out too, as no other was left
    _forgotten: int  # reserved until a TPipe started again. The kernel may still release them
    given_out: int  # the ids that a TPipe has ever given to the kernel
    is_ignored: bool  # the core sets no flags for this event
    queues_set_flags: bool
    _core: Agent
    _open_writes: OpenWrites
    _first_key: int
    _wait_call: str

    def __init__(self, core: Agent, event: PipePair, is_ignored: bool, open_writes: OpenWrites) -> None:
        self._core, self.event, self.is_ignored = core, event, is_ignored
        self.name, self._wait_call, self._first_key = _described(event)
        self._open_writes = open_writes

    def lowest_free(self) -> int:
        event_id: int
        for event_id in range(EVENT_IDS):
            if not self.reserved >> event_id & 1:
                return event_id
        raise KernelError(
            f"all {EVENT_IDS} event ids of {self.name} are in use, and a ninth is needed",
            fix="release unused ids, or use fewer queue buffers: each freed or enqueued one holds an id",
        )

    def reserve(self) -> int:
        event_id: int = self.lowest_free()
        self.reserved |= 1 << event_id
        return event_id

    def _reserve_mutex(self) -> int:
        event_id: int
        for event_id in range(_FIRST_MUTEX, _END_OF_MUTEXES):
            if not self.reserved & _bit(event_id):
                self.reserved |= _bit(event_id)
                return event_id
        raise KernelError(
            f"more than {_END_OF_MUTEXES - _FIRST_MUTEX} queue buffers wait for {self.name}, and each needs a mutex",
            fix="use fewer queue buffers",
        )

    def keep(self) -> int:
        """An id for all the sets of one buffer, until `give_up`. It is `NO_ID` where queues set no flags."""
        if self.is_ignored or not self.queues_set_flags:
            return NO_ID
        if self._warns_of_sharing():
            self._spares += 1
            return _FIRST_SPARE + self._spares
        event_id: int = self.reserve()
        self._kept |= _bit(event_id)
        return event_id

    def _warns_of_sharing(self) -> bool:
        if ~self.reserved & _ALL_IDS:
            return False
        message = f"on hardware a buffer of this queue must share a flag, as all ids of {self.name} are in use"
        warn_hardware(self._core.pe, "flag-clash", message)
        return True

    def offer(self) -> int:
        """An id for the kernel's own flags: the lowest free one, or else one that a buffer keeps."""
        spare: int = self._kept & ~self._lent & _ALL_IDS
        event_id: int = 0
        if ~self.reserved & _ALL_IDS or not spare:
            event_id = self.lowest_free()
        else:
            while not spare >> event_id & 1:
                event_id += 1
            message = f"on hardware no id of {self.name} is left for the kernel, as queues of depth 0 keep theirs"
            warn_hardware(self._core.pe, "flag-clash", message)
        self.given_out |= 1 << event_id
        return event_id

    def give_up(self, event_id: int) -> None:
        if event_id != NO_ID:
            self._kept &= ~_bit(event_id)
            self.reserved &= ~_bit(event_id) | self._lent
            self._lent &= ~_bit(event_id)

    def set_for_queue(self, event_id: int) -> int:
        """Set the flag of a kept id, or given `NO_ID`, of a free one. Returns the id to wait for."""
        if self.is_ignored:
            return NO_ID
        if event_id == NO_ID and self._kept:
            event_id = self._reserve_mutex() if self._warns_of_sharing() else self.reserve()
        elif event_id == NO_ID:
            event_id = self.reserve() if self.queues_set_flags else self._reserve_mutex()
        if self._raised_by_pipe & _bit(event_id):
            message = f"a queue sets flag {self.name}, {event_id}, which on hardware the TPipe has already set"
            warn_hardware(self._core.pe, "flag-clash", message)
        self._raised_by_queues |= _bit(event_id)
        self._rise(event_id, self._queue_key(event_id))
        return event_id

    def wait_for_queue(self, event_id: int) -> None:
        if event_id != NO_ID:
            self.reserved &= ~_bit(event_id) | self._kept
            self._raised_by_queues &= ~_bit(event_id)
            self._fall(self._queue_key(event_id), self._wait_call)

    def _key(self, event_id: int) -> int:
        return self._first_key | event_id << 7

    def _queue_key(self, event_id: int) -> int:
        """The kernel may share a kept id. Observers must still match each wait with its own set."""
        return self._key(event_id + EVENT_IDS if self._kept & _ALL_IDS & _bit(event_id) else event_id)

    def _rise(self, event_id: int, key: int) -> None:
        if self._raised_by_hand & self._raised_by_queues & _bit(event_id):
            message = f"flag {self.name}, {event_id} is set by both a queue and set_flag with no wait between"
            warn_hardware(self._core.pe, "flag-clash", message)
        if self._open_writes.transfer is not None:
            self._open_writes.release(key, self.event[0])
        if self._core.door.is_watched:
            self._core.door.tell_for(self._core, new_release(key, _PIPES, self.event[0]))

    def _fall(self, key: int, call: str) -> None:
        if self._open_writes.transfer is not None:
            self._open_writes.acquire(key, self.event[1])
        if self._core.door.is_watched:
            event = new_acquire(call, key, _PIPES, self.event[1])
            self._core.door.tell_for(self._core, event)


@final
class Flags:
    """The flags of one core in one kernel."""

    stalls: dict[PipeID, Stall]
    _core: Agent
    _launch: Launch
    _open_writes: OpenWrites
    _raised: dict[Flag, tuple[Site | None, Dialect]]
    _ids: dict[PipePair, EventIds]

    def __init__(self, core: Agent, launch: Launch, open_writes: OpenWrites) -> None:
        self._open_writes = open_writes
        self._core, self._launch, self._raised, self._ids, self.stalls = core, launch, {}, {}, {}

    def ids(self, event: PipePair) -> EventIds:
        """The pool of an event's ids, which queues and the kernel's own flags share."""
        ids: EventIds | None = self._ids.get(event)
        if ids is None:
            is_950: bool = self._launch.chip.generation == "A5"
            is_cube: bool = self._core.kind == CUBE
            is_foreign = not PIPES_OF[self._core.kind].issuperset(event) or (is_950 and is_cube and MTE3 in event)
            is_ignored: bool = is_foreign or self._launch.insert_sync
            ids = self._ids[event] = EventIds(self._core, event, is_ignored, self._open_writes)
            ids.queues_set_flags = is_cube or not is_950
        return ids

    def set(self, event: PipePair, event_id: Any, dialect: Dialect = ASCEND_C) -> None:
        ids: EventIds = self.ids(event)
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
        if ids._raised_by_pipe and ids._raised_by_pipe >> flag[1] & 1:
            message = f"{dialect.set} sets flag {_name(flag)}, which on hardware the TPipe has already set"
            warn_hardware(self._core.pe, "flag-clash", message)
        ids._raised_by_hand |= 1 << flag[1]
        self._raised[flag] = user_site() or self._core.site, dialect
        ids._rise(flag[1], ids._key(flag[1]))

    def wait(self, event: PipePair, event_id: Any, dialect: Dialect = ASCEND_C) -> None:
        ids: EventIds = self.ids(event)
        flag = event, whole_number(event_id, f"the event id of {dialect.wait}({ids.name})", 0, dialect.id_count - 1)
        if ids.is_ignored:
            return
        if flag in self._raised:
            del self._raised[flag]
            ids._raised_by_hand &= ~(1 << flag[1])
            ids._fall(ids._key(flag[1]), ids._wait_call if dialect is ASCEND_C else f"{dialect.wait} {ids.name}")
            return
        if ids._raised_by_pipe >> flag[1] & 1:
            ids._raised_by_pipe &= ~(1 << flag[1])
            return
        doing = f"waits in {dialect.call(dialect.wait, flag)}"
        others = " and ".join([f"({_name(other)}) at {site}" for other, (site, _) in self._raised.items()])
        detail = f"no {dialect.set} comes before it" + (others and f" with this event and id, only {others}")
        self.stall(event[1], Stall(flag, user_site(), doing, detail))

    def set_for_pipe(self, event: PipePair, count: int) -> None:
        """A TPipe reserves the event's first ids, and sets their flags."""
        ids: EventIds = self.ids(event)
        held: int = (1 << count) - 1
        if (ids._raised_by_hand | ids._raised_by_pipe) & held and not ids.is_ignored:
            message = f"on hardware a TPipe sets flags 0 to {count - 1} of {ids.name}, and one of them is already set"
            warn_hardware(self._core.pe, "flag-clash", message)
        ids.reserved |= held
        ids._raised_by_pipe = held

    def wait_for_pipe(self, event: PipePair, count: int, site: Site | None) -> None:
        """The TPipe that was made on that line ends, and waits for those flags."""
        ids: EventIds = self.ids(event)
        event_id: int
        for event_id in range(count):
            if ids._raised_by_pipe >> event_id & 1:
                continue
            if ids._raised_by_hand >> event_id & 1:
                self.wait(event, event_id)
            else:
                doing = f"waits for flag {_name((event, event_id))} at the end of its TPipe"
                self.stall(
                    event[1], Stall(None, site, doing, "the kernel has taken the TPipe's set, and made no other")
                )
        ids.reserved &= ~((1 << count) - 1)
        ids._raised_by_pipe = 0

    def is_up(self, event: PipePair, event_id: int) -> bool:
        ids: EventIds | None = self._ids.get(event) if len(self._ids) else None  # hashing an event is slow
        return ids is not None and (ids._raised_by_hand | ids._raised_by_queues) >> event_id & 1 == 1

    def free_id(self, event: PipePair) -> int:
        """An id of this event for the kernel, which this call does not reserve."""
        ids: EventIds = self.ids(event)
        return ids.offer()

    def reserve(self, event: PipePair) -> int:
        ids: EventIds = self.ids(event)
        event_id: int = ids.offer()
        ids._lent |= ids.reserved & 1 << event_id
        ids.reserved |= 1 << event_id
        return event_id

    def release(self, event: PipePair, event_id: Any) -> None:
        ids: EventIds = self.ids(event)
        bit = 1 << whole_number(event_id, f"the event id to release for {ids.name}", 0, EVENT_IDS - 1)
        if bit & ids._lent:
            ids._lent &= ~bit
        elif bit & ids.reserved and not bit & (ids._raised_by_queues | ids._kept):
            ids.reserved &= ~bit
        elif not bit & ids._forgotten:
            raise KernelError(
                f"event id {event_id} of {ids.name} is released, but alloc_event_id has not given it out",
                fix="release each id once, with the event that it was allocated for; fetch_event_id needs no release",
            )

    def free_all_ids(self) -> None:
        """A TPipe starts again. The flags that are set stay so."""
        ids: EventIds
        for ids in self._ids.values():
            ids._forgotten |= ids.reserved & ids.given_out
            ids.reserved = ids._lent = 0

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
            raise deadlock(rows, f"a pipe waits forever in kernel {self._launch.name}", "give each wait its set")

    def require_clear(self) -> None:
        """The kernel ends."""
        self.require_flowing()
        for flag, (site, dialect) in self._raised.items():
            fix = f"add {dialect.call(dialect.wait, flag)} before the kernel ends"
            self.report_left_up(f"flag {_name(flag)} is set and never waited for", fix, site)

    def report_left_up(self, what: str, fix: str, site: Site | None) -> None:
        pe, message = self._core.pe, f"{what}, so it would release the next kernel's wait early"
        if not pe.settings.lenient:
            raise KernelError(message, fix=f"{fix}, or set PYSHMEM_LENIENT=1", where=f"{pe.whereabouts()}, at {site}")
        warn_hardware(pe, "flag-left-up", message, site)


def _name(flag: Flag) -> str:
    return f"{event_name(flag[0])}, {flag[1]}"
