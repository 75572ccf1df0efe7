"""All the state of a PE. `session` builds one, and attaches its observers."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pyshmem.base.settings import Settings, read_settings
from pyshmem.errors import Deadlock, Error, InvalidState, KernelWarning, OutOfBounds
from pyshmem.events.door import Door
from pyshmem.fabric.bootstrap import connect
from pyshmem.fabric.job import Job
from pyshmem.fabric.log_exchange import LogExchange
from pyshmem.fabric.mail import LocalMail
from pyshmem.fabric.monitor import Monitor
from pyshmem.fabric.status import Device
from pyshmem.fabric.waits import Waits
from pyshmem.fabric.world import World
from pyshmem.location import whereabouts
from pyshmem.location.frames import user_site
from pyshmem.location.languages import spelled_for
from pyshmem.location.sites import Site
from pyshmem.memory.allocations import Allocation
from pyshmem.process.ending import Ending
from pyshmem.process.mpi import at_mpi_finalize
from pyshmem.process.patching import Undo
from pyshmem.report.reporting import give_warning

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm


class PE:
    def __init__(self, ending: Ending, on_settings: Callable[[Settings], None]) -> None:
        """`on_settings` is called whenever the settings have been read."""
        self.ending = ending
        whereabouts.pe_number = self.number = ending.rank
        self.world: World | None = None
        self.device: Device | None = None
        self.door = Door(self.on_overrun)
        self.waits = Waits(on_stall=self._watch_alone)
        self.explain_deadlock: Callable[[Deadlock], Deadlock] | None = None  # it may take long
        self.seek_hangs: Callable[[bool], object] = bool  # starts or stops a search for loops that poll in vain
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
        self._forget_finalize: Undo = bool
        self._on_settings = on_settings
        self._warned: set[str] = set()

    @property
    def settings(self) -> Settings:
        if self._settings is None:
            self._settings = read_settings(self.keywords)
            self._on_settings(self._settings)
        return self._settings

    def note_seed(self, seed: int | None) -> None:
        """The seed has changed since the settings were read."""
        if self._settings is not None:
            self._settings = self._settings._replace(seed=seed)

    @property
    def progress(self) -> int:
        teams = tuple(self.world.teams.values()) if self.world else ()
        return self.waits.progress + sum(team.progress for team in teams)

    def is_settled(self) -> bool:
        return (world := self.world) is None or world.is_settled()

    # The life of a world

    def open_world(self, comm: Intracomm | None = None, configure: Callable[[Job], Settings] | None = None) -> World:
        """Collective. `configure` gives the settings, and may refuse the job; every PE then raises its error."""
        with self.lock:
            if self.world is not None:
                raise InvalidState("pyshmem is initialised already", code=-4)
            ending = self.ending
            ending.claim = None
            job = Job(self.comm if comm is None else comm)
            ending.has_peers |= job.size > 1
            whereabouts.pe_number = ending.rank = self.number = job.rank
            self.stop_monitor()
            job.assemble(patience=lambda: _patience(self.keywords))
            memory = connect(job, configure or (lambda job: read_settings(self.keywords)))
            self.waits.share_cpus(memory.pes_per_cpu)
            world = self.world = World(job, memory, self.door, self.waits, self.fail)
            # The program's own MPI.Finalize() waits for every rank, so it leaves the world as the program's end would.
            self._forget_finalize = at_mpi_finalize(ending.on_exit) if job.size > 1 else bool
            ending.claim = world.control.claims.claim
            self._settings = memory.settings
            self.waits.bell = world.control.bell
            self.stop_monitor()
            self._monitor = Monitor(self, world.control, range(job.size))
            self._on_settings(memory.settings)
            return world

    def close_world(self) -> None:
        """Every PE has left."""
        self.stop_monitor()
        world, self.world = self.world, None
        assert world is not None
        self._forget_finalize()
        world.close()
        self._settings = self.waits.failure = None

    def require_world(self, call: str) -> World:
        if self.world is None:
            raise InvalidState(
                f"{call} needs an initialised world, but init has not been called, or finalize has",
                fix="call pyshmem.init() or aclshmem_init_attr(...) on every PE first",
            )
        return self.world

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

    def log_exchange(self) -> LogExchange:
        """The way to other PEs' `logs`, while there is a world."""
        assert self._monitor is not None
        return self._monitor.log_exchange

    def warn(self, kind: str, message: str, site: Site | None = None) -> None:
        """Warn of something on the user's current line: once for each kind and line, however many PEs meet it."""
        site = site or user_site() or Site("?", 0)
        if self.is_first_to_warn(f"{kind} {site.file}:{site.line}"):
            text = f"{spelled_for(site, message)} ({self.whereabouts()})"
            give_warning(f"warning/{kind}", text, KernelWarning, [site])

    def is_first_to_warn(self, subject: str) -> bool:
        if subject in self._warned:
            return False
        self._warned.add(subject)
        return self.under_test or self.world is None or self.world.control.claims.claim(subject)

    def whereabouts(self) -> str:
        return whereabouts.running_agent_name()

    def on_overrun(self, error: OutOfBounds, fate: str) -> None:
        if self.settings.overrun != "warn":
            error.fix += "; if the kernel relies on hardware forgiving this, set PYSHMEM_OVERRUN=warn"
            raise error
        self.warn("overrun", f"{error.args[0]}; the excess {fate}")

    def _watch_alone(self) -> None:
        if self._monitor is None:
            with self.lock:
                self._monitor = self._monitor or Monitor(self, LocalMail(), [self.number])

    def stop_monitor(self) -> None:
        monitor, self._monitor = self._monitor, None
        if monitor is not None:
            monitor.stop()


def _patience(keywords: dict[str, object]) -> float:
    try:
        return read_settings(keywords).timeout
    except Error:
        return 60  # `connect` raises this on every PE
