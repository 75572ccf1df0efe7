"""All the state of a PE, and the one accessor that reaches it."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from types import FrameType
from typing import TYPE_CHECKING, Any, Protocol

from pyshmem.base.agents import RUNNING_AGENT
from pyshmem.base.events import Access, Observer, Route, Sync, site_of
from pyshmem.base.frames import user_site
from pyshmem.base.settings import Settings, read_settings
from pyshmem.base.sites import Site
from pyshmem.errors import Deadlock, Error, InvalidState, KernelWarning
from pyshmem.fabric.bootstrap import connect
from pyshmem.fabric.ending import Ending, process_ending
from pyshmem.fabric.gathering import Gathering
from pyshmem.fabric.hang_report import Row
from pyshmem.fabric.monitor import Monitor, NotesToSelf
from pyshmem.fabric.mpi import Job, running_mpi
from pyshmem.fabric.waits import Waits
from pyshmem.fabric.world import World
from pyshmem.host._numpy import shortcuts
from pyshmem.memory.access import Action, Regions, run_irregular
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.arrays import set_hooks
from pyshmem.memory.pointers import IRREGULAR, run_access

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

    from pyshmem.checker.switchboard import Switchboard
    from pyshmem.schedule.seeded import HostileSchedule
    from pyshmem.timeline.scribe import Scribe


class Device(Protocol):
    """The PE's NPU, as far as the fabric knows it."""

    def synchronise(self) -> None:
        """Wait for every stream, and raise the first failure."""

    def has_failure(self) -> bool: ...
    def take_failure(self) -> BaseException | None: ...
    def is_launching(self, thread: int) -> bool: ...
    def rows(self, frames: dict[int, FrameType]) -> list[Row]: ...
    def close(self) -> None:
        """Cancel whatever still runs."""


class Tracer(Protocol):
    """What writes the timeline, as far as the fabric knows it."""

    setting: str

    def world_ends(self) -> None: ...
    def job_fails(self, error: BaseException | None) -> None: ...
    def close(self) -> None: ...


class Checker(Protocol):
    """The race checker, as far as the fabric knows it."""

    setting: str

    def check(self) -> None: ...
    def conclude(self) -> Error | None: ...
    def explain_failure(self, error: BaseException | None) -> None: ...
    def explain_deadlock(self, error: Deadlock) -> Deadlock: ...
    def close(self) -> None: ...


class PE:
    def __init__(self, ending: Ending) -> None:
        self.ending, ending.leave = ending, self.leave
        self.number = ending.rank
        self.world: World | None = None
        self.device: Device | None = None
        self.waits = Waits(on_stall=self._watch_alone)
        self.observers: list[Observer] = []
        self.hostile: HostileSchedule | None = None  # only with a seed; it is one of the observers too
        self.scribe: Scribe | None = None  # the only observer, if it can do without events, which cost more than it
        self.switchboard: Switchboard | None = None  # likewise, if the only observer is the checker
        self.tracer: Tracer | None = None  # only with the trace setting
        self.checker: Checker | None = None  # only with the check setting
        self.logs: dict[str, Callable[[], bytes]] = {}  # what other PEs may fetch, by name
        self.extras: dict[object, Any] = {}  # front ends' state that outlasts finalize
        self.device_allocations: set[Allocation] = set()  # the live ones of aclrtMalloc
        self.comm: Intracomm | None = None  # for an init that names none
        self.keywords: dict[str, object] = {}  # settings for an init that does not give them
        self.under_test = False  # a timeout fails, and every PE gives its own warnings
        self.on_failure: Callable[[Error], None] | None = None  # called on the monitor thread
        self.lock = threading.RLock()  # for making the parts that are made on first use
        self._settings: Settings | None = None
        self._monitor: Monitor | None = None
        self._unwatch_mpi: Callable[[], None] | None = None
        self._warned: set[str] = set()

    @property
    def settings(self) -> Settings:
        if self._settings is None:
            self._settings = read_settings(self.keywords)
            self.use_seed(self._settings.seed)
            self._use_trace(self._settings)
            self.use_checker(self._settings.check)
        return self._settings

    @property
    def progress(self) -> int:
        teams = tuple(self.world.teams.values()) if self.world else ()
        return self.waits.progress + sum(team.progress for team in teams)

    # The life of a world

    def init(self, comm: Intracomm | None = None, configure: Callable[[Job], Settings] | None = None) -> World:
        """Collective. `configure` gives the settings, and may refuse the job; every PE then raises its error."""
        with self.lock:
            if self.world is not None:
                raise InvalidState("pyshmem is initialised already", code=-4)
            ending = self.ending
            ending.claim = None
            job = Job(self.comm if comm is None else comm)
            ending.has_peers |= job.size > 1
            ending.rank = self.number = job.rank
            self._stop_monitor()
            job.assemble(patience=lambda: _patience(self.keywords))
            memories = connect(job, configure or (lambda job: read_settings(self.keywords)))
            world = self.world = World(self, job, memories)
            ending.claim = world.control.claims.claim
            self._settings = memories.settings
            self.waits.bell, self.waits.crowded = world.control.bell, memories.crowded
            self._stop_monitor()
            self._monitor = Monitor(self, world.control, range(job.size))
            self.use_seed(memories.settings.seed)
            self._use_trace(memories.settings)
            self.use_checker(memories.settings.check)
            return world

    def joined_world(self) -> World:
        """The world, which is initialised now if it is not yet."""
        if self.world is not None:
            return self.world
        with self.lock:
            return self.world or self.init()

    def require_world(self, call: str) -> World:
        if self.world is None:
            raise InvalidState(
                f"{call} needs an initialised world, but init has not been called, or finalize has",
                fix="call pyshmem.init() or aclshmem_init_attr(...) on every PE first",
            )
        return self.world

    def finalize(self) -> None:
        """Collective. Waits for this PE's streams, then for every PE to leave."""
        if self.device is not None:
            self.device.synchronise()
        self.complete_transfers()
        if self.world is not None:
            self.world.leave("has called finalize", interruptible=True)
            found = self.checker.conclude() if self.checker else None
            self._close_world()
            if found:
                raise found
        elif self.checker is not None:
            self.checker.check()

    def leave(self) -> None:
        """The program has ended here: finalize, whatever becomes of the PEs that still wait."""
        if self.device is not None:
            self.device.synchronise()
        self.complete_transfers()
        if found := self.discard():
            raise found

    def discard(self) -> Error | None:
        """Cancel this PE's kernels, wait for every PE to leave, and drop everything. Returns what the checker found."""
        if self.device is not None:
            self.device.close()
            self.device = None
        self.use_seed(None)
        if self.world is not None:
            self.world.leave("has left: its program has ended", interruptible=False)
        found = self.checker.conclude() if self.checker else None
        if self.world is not None:
            self._close_world()
        self._stop_monitor()
        self._use_trace(None)
        self.use_checker("0")
        return found

    def fail(self, error: Error) -> None:
        """End this PE's waits, present and future, with an error."""
        if self.waits.failure is None:
            self.waits.failure = error
            self.waits.bell.ring()
            if self.on_failure is not None:
                self.on_failure(error)

    def fail_everyone(self, error: Error) -> None:
        if self._monitor is not None:
            self._monitor.fail_everyone(error)

    def gathering(self) -> Gathering:
        """The way to other PEs' `logs`, while there is a world."""
        assert self._monitor is not None
        return self._monitor.gathering

    # The host's door, and what observers see

    def access(self, call: str, action: Action, reads: Regions, writes: Regions, route: Route | None = None) -> Any:
        """Every host transfer reaches memory here: returns `action(*read_views, *write_views)`."""
        is_held = self.hostile is not None and self.hostile.holds_on_host(call, action, reads, writes, route)
        result = None if is_held else run_access(action, reads, writes)
        if result is IRREGULAR:
            result = run_irregular(call, action, reads, writes)
        if self.observers:
            size = max((region.nbytes for region in reads + writes), default=0)
            agent = RUNNING_AGENT.get()
            site = site_of(agent)
            self.notify(Access(agent, site, call, None, action, reads, writes, size, route, result))
        return result

    def synchronised(self, kind: str, *subject: object) -> None:
        """Tell the observers that a synchronisation primitive has taken effect for the running agent."""
        if self.observers:
            agent = RUNNING_AGENT.get()
            self.notify(Sync(agent, site_of(agent), kind, subject))

    def notify(self, event: Access | Sync) -> None:
        for observer in self.observers:
            observer(event)

    def observe(self, observer: Observer) -> None:
        self.observers.append(observer)
        self._choose_shortcuts()

    def stop_observing(self, observer: Observer) -> None:
        self.observers.remove(observer)
        self._choose_shortcuts()

    def use_seed(self, seed: int | None) -> None:
        """Start a hostile schedule afresh, or with None the usual one. Whatever is held back is dropped."""
        if self.hostile is not None:
            self.hostile.abandon()
            self.observers.remove(self.hostile)
            self.hostile = self.waits.deliver = None
        if seed is not None:
            from pyshmem.schedule.seeded import HostileSchedule

            self.hostile = HostileSchedule(self, seed)
            self.waits.deliver = self.hostile.stalled
            self.observers.insert(0, self.hostile)
        if self._settings is not None:
            self._settings = self._settings._replace(seed=seed)
        self._choose_shortcuts()

    def use_checker(self, setting: str) -> None:
        """Start the race checker with a value of the check setting, or stop it. All PEs of a world must do the same."""
        if self.checker is not None and self.checker.setting != setting:
            checker, self.checker, self.ending.explain = self.checker, None, None
            checker.close()
        if self.checker is None and setting != "0":
            checker = self.checker = import_module("pyshmem.checker.checker").Checker(self, setting)  # a higher layer's
            self.ending.explain = checker.explain_failure

    def complete_transfers(self) -> None:
        """Land what a hostile schedule has held back of the host's transfers."""
        if self.hostile is not None:
            self.hostile.complete_host()

    def warn(self, kind: str, message: str, site: Site | None = None) -> None:
        """Warn of something on the user's current line: once for each kind and line, however many PEs meet it."""
        site = site or user_site() or Site("?", 0)
        if self.is_first_to_warn(f"{kind} {site.file}:{site.line}"):
            warnings.warn_explicit(f"{message} ({self.whereabouts()})", KernelWarning, site.file, site.line)

    def is_first_to_warn(self, subject: str) -> bool:
        if subject in self._warned:
            return False
        self._warned.add(subject)
        return self.under_test or self.world is None or self.world.control.claims.claim(subject)

    def whereabouts(self) -> str:
        return f"PE {self.number}, {RUNNING_AGENT.get() or 'host'}"

    def _choose_shortcuts(self) -> None:
        world = self.world
        group = world.everyone.group if world and len(world.hosts) == 1 and not self.observers else None
        shortcuts.enable(group, RUNNING_AGENT)
        self.scribe = getattr(self.observers[0], "scribe", None) if len(self.observers) == 1 else None
        self.switchboard = getattr(self.observers[0], "switchboard", None) if len(self.observers) == 1 else None
        if taker := self.scribe or self.switchboard:
            self.synchronised = taker.synchronised  # type: ignore[method-assign]
        else:
            with suppress(AttributeError):
                del self.synchronised
        self._watch_host(any(observer is not self.hostile for observer in self.observers))

    def _watch_host(self, is_wanted: bool) -> None:
        """Hook what the program does through NumPy and mpi4py, or stop."""
        watches_mpi = is_wanted and self.world is not None and self.world.n_pes > 1 and running_mpi()
        if self._unwatch_mpi is not None and not watches_mpi:
            self._unwatch_mpi()
            self._unwatch_mpi = None
        elif self._unwatch_mpi is None and watches_mpi:
            from pyshmem.fabric.mpi_barriers import watch_mpi

            self._unwatch_mpi = watch_mpi(self)
        if is_wanted and self.scribe is None:
            from pyshmem.fabric.array_hooks import HOOKS

            set_hooks(HOOKS)
        else:
            set_hooks({})

    def _use_trace(self, settings: Settings | None) -> None:
        if self.tracer is not None and self.tracer.setting != (settings and settings.trace):
            tracer, self.tracer, self.ending.last_words = self.tracer, None, None
            tracer.close()
        if self.tracer is None and settings is not None and settings.trace:
            tracer = self.tracer = import_module("pyshmem.timeline.tracer").Tracer(self, settings)  # a higher layer's
            self.ending.last_words = tracer.job_fails

    def _close_world(self) -> None:
        if self.tracer is not None:
            self.tracer.world_ends()
        self._stop_monitor()
        world, self.world = self.world, None
        assert world is not None
        self.use_seed(None)
        world.close()
        self._settings = self.waits.failure = None

    def _watch_alone(self) -> None:
        if self._monitor is None:
            with self.lock:
                self._monitor = self._monitor or Monitor(self, NotesToSelf(), [self.number])

    def _stop_monitor(self) -> None:
        monitor, self._monitor = self._monitor, None
        if monitor is not None:
            monitor.stop()


def _patience(keywords: dict[str, object]) -> float:
    try:
        return read_settings(keywords).timeout
    except Error:
        return 60  # `connect` raises this on every PE


_current: PE | None = None
_making = threading.Lock()


def this_pe() -> PE:
    """The state of this process's PE. Making it starts neither MPI nor a thread."""
    global _current
    if _current is None:
        with _making:
            _current = _current or PE(process_ending())
    return _current


def renew_pe() -> PE:
    """Collective if there is a world. Discard this PE and put a fresh one in its place."""
    global _current
    old = this_pe()
    old.discard()
    set_hooks({})
    _current = PE(old.ending)
    return _current


def _locate() -> str:
    site = user_site()
    agent = _current.whereabouts() if _current else site and "the host"
    return ", ".join(filter(None, [agent, site and f"at {site}"]))


Error._locate = _locate
