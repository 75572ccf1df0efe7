"""A PE with its NPU and its observers, from its making to its end. Each part is imported when it is first needed."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pyshmem.base.settings import Settings
from pyshmem.errors import Error
from pyshmem.events.observer import Observer, listener
from pyshmem.fabric.collectives import UNWATCHED, set_lingering
from pyshmem.fabric.pe import PE
from pyshmem.process.ending import Ending
from pyshmem.report.reporting import begin_report
from pyshmem.session.inspection import Inspection
from pyshmem.session.library_watchers import LibraryWatchers

if TYPE_CHECKING:
    from pyshmem.checker.checker import Checker
    from pyshmem.checker.fresh_memory import FreshMemory
    from pyshmem.machine.npu import Npu
    from pyshmem.polls.finder import PollFinder
    from pyshmem.schedule.seeded import SeededSchedule
    from pyshmem.timeline.tracer import Tracer

__tracebackhide__ = True


class Session:
    def __init__(self, ending: Ending) -> None:
        self.pe, ending.leave = PE(ending, self._follow), self.leave
        self.npu: Npu | None = None
        self.checker: Checker | None = None  # only with the check setting
        self._fresh: tuple[FreshMemory, Observer] | None = None  # likewise, from the first allocation
        self.inspection = Inspection(self.pe)
        self._tracer: Tracer | None = None  # only with the trace setting
        self._unwritten: Error | None = None  # why a timeline could not be written
        self._schedule: SeededSchedule | None = None  # only with a seed
        self._observers: dict[Observer, bool] = {}  # with whether each needs the host's use of arrays
        self._finder: PollFinder | None = None
        self._seeks_hangs = self._is_inherited = False
        self._attaching = threading.RLock()  # the monitor thread attaches too
        self.pe.seek_hangs = self._seek_hangs_by_the_clock
        self._libraries = LibraryWatchers(self.pe, self._step_aside)
        self._attach()

    def make_npu(self) -> Npu:
        from pyshmem.machine.npu import Npu

        with self.pe.lock:
            self.pe.device = self.npu = self.npu or Npu(self.pe)
            return self.npu

    # Endings

    def finalize(self) -> None:
        """Collective. Waits for this PE's streams, then for every PE to leave."""
        self._finish_work()
        if self.pe.world is not None and self.pe.world.is_inherited:
            self.disinherit()
        elif self.pe.world is not None:
            self.pe.world.leave("has called finalize", interruptible=True)
            self.use_seed(None)
            found = self.checker.conclude() if self.checker else None
            self._close_world()
            if found:
                raise found
        elif self.checker is not None:
            self.checker.check()

    def leave(self) -> None:
        """The program has ended here: finalize, whatever becomes of the PEs that still wait."""
        self._finish_work()
        if found := self.discard():
            raise found

    def discard(self) -> Error | None:
        """Cancel this PE's kernels, wait for every PE to leave, and drop everything. Returns a race, or a lost file."""
        pe = self.pe
        self.disinherit()
        if pe.waits.turns is not None:
            pe.waits.turns.end()
        if self.npu is not None:
            self.npu.close()
            pe.device = self.npu = None
        self.use_seed(None)
        if pe.world is not None:
            pe.world.leave("has left: its program has ended", interruptible=False)
        found = self.checker.conclude() if self.checker else None
        if pe.world is not None:
            self._close_world()
        pe.stop_monitor()
        self._use_trace(None)
        self.use_checker("0")
        self._libraries.watch_arrays(False)
        unwritten, self._unwritten = self._unwritten, None
        return found or unwritten

    def complete_transfers(self) -> None:
        """Land what a seeded schedule has held back of the host's transfers."""
        if self._schedule is not None:
            self._schedule.complete_host()

    def _finish_work(self) -> None:
        if self.npu is not None:
            self.npu.null_stream.require_none()
            self.npu.synchronise()
        if self.checker is not None:
            self.checker.witness.look()
        self.complete_transfers()

    def _close_world(self) -> None:
        if self._tracer is not None:
            self._tracer.world_ends()
        UNWATCHED.world = None
        self.use_seed(None)
        self.pe.close_world()
        self._attach()

    # A forked child

    def note_fork(self) -> None:
        """The other threads are gone. An inherited world still serves transfers, which nothing observes."""
        pe, self._is_inherited = self.pe, True
        pe.lock, self._attaching = threading.RLock(), threading.RLock()
        pe.comm, pe.under_test, pe.on_failure, pe.waits.server = None, False, None, None
        pe.waits.sleepers.clear()
        if self.npu is not None and (self.npu.streams.thread is not None or pe.world is not None):
            pe.device = self.npu = None
        if pe.world is None:
            pe.stop_monitor()
        else:
            pe.world.disown()
            self._forget_observers()

    def disinherit(self) -> None:
        """Let go of what is the parent's, so that this process can form a world of its own."""
        if self._is_inherited:
            self._is_inherited, self.pe.ending.leave = False, self.leave
            self._forget_observers()
            if self.pe.world is not None:
                self.pe.close_world()

    def _forget_observers(self) -> None:
        """Without a word to them: what they hold is the parent's to report."""
        pe = self.pe
        self.checker = self._tracer = self._schedule = pe.explain_deadlock = pe.waits.deliver = pe.waits.turns = None
        self._observers, self._seeks_hangs = {}, False
        self.inspection = Inspection(pe)
        pe.logs.clear()
        self._attach()

    # Observers

    def observe(self, observer: Observer, sees_arrays: bool = True) -> None:
        """`sees_arrays` shows it the host's loads and stores too, which makes those much slower."""
        self._observers[observer] = sees_arrays
        self._attach()

    def stop_observing(self, observer: Observer) -> None:
        del self._observers[observer]
        self._attach()

    @contextmanager
    def observing(self, observer: Observer) -> Iterator[None]:
        self.observe(observer)
        try:
            yield
        finally:
            self.stop_observing(observer)

    def use_seed(self, seed: int | None) -> None:
        """Start a seeded schedule afresh, or with None the usual one. Whatever is held back is dropped."""
        pe = self.pe
        if self._schedule is not None:
            self._schedule.end()
            self._schedule, self._seeks_hangs = None, False
        set_lingering(seed is None)
        if seed is not None:
            from pyshmem.schedule.seeded import SeededSchedule

            self._schedule = SeededSchedule(pe, seed, self._seek_hangs)
        pe.note_seed(seed)
        self._attach()

    def use_checker(self, setting: str) -> None:
        """Start the race checker with a value of the check setting, or stop it. All PEs of a world must do the same."""
        pe = self.pe
        if self.checker is not None and self.checker.setting != setting:
            checker, self.checker, pe.ending.explain, pe.explain_deadlock = self.checker, None, None, None
            self.inspection.unwritten = None
            pe.door.witness = None
            self.stop_observing(checker.recorder)
            checker.close()
            if self._fresh is not None:
                self.stop_observing(self._fresh[1])
                self._fresh = None
        if self.checker is None and setting != "0":
            from pyshmem.checker.checker import Checker

            checker = self.checker = Checker(pe, setting)
            pe.ending.explain, pe.explain_deadlock = checker.explain_failure, checker.explain_deadlock
            self.inspection.follow_unwritten()
            pe.door.witness = checker.witness
            self.observe(checker.recorder)

    def fresh_memory(self) -> FreshMemory:
        """The part of the checker that knows which global memory nobody has cleared."""
        if self._fresh is None:
            from pyshmem.checker.fresh_memory import FreshMemory

            fresh = FreshMemory(self.pe)
            self._fresh = fresh, listener(fresh.hear)
            self.observe(self._fresh[1])
        return self._fresh[0]

    def _use_trace(self, settings: Settings | None) -> None:
        if self._tracer is not None and self._tracer.setting != (settings and settings.trace):
            tracer, self._tracer, self.pe.ending.after_report = self._tracer, None, None
            self.stop_observing(tracer.recorder)
            tracer.close()
            self._unwritten = self._unwritten or tracer.failure
        if self._tracer is None and settings is not None and settings.trace:
            from pyshmem.timeline.tracer import Tracer

            tracer = self._tracer = Tracer(self.pe, settings)
            self.pe.ending.after_report = tracer.job_fails
            self.observe(tracer.recorder, sees_arrays=False)

    def _follow(self, settings: Settings) -> None:
        self.inspection.follow(settings)
        begin_report(settings.report)
        self._use_trace(settings)
        self.use_checker(settings.check)
        self.use_seed(settings.seed)  # last, as it waits for this PE's first turn

    def _step_aside(self, library: str) -> None:
        """Under a seed, a thread that blocks in another library must not keep its turn."""
        if self._schedule is not None:
            self._schedule.watchdog.let_others_go_on(f"calls {library}")

    def _seek_hangs_by_the_clock(self, is_wanted: bool) -> None:
        """A seeded schedule decides by its own steps instead."""
        if self._schedule is None:
            self._seek_hangs(is_wanted)

    def _seek_hangs(self, is_wanted: bool) -> None:
        """For a moment, look for loops that poll in vain. It makes every access much slower."""
        if is_wanted != self._seeks_hangs:
            self._seeks_hangs = is_wanted
            self._attach()

    def _attach(self) -> None:
        with self._attaching:
            self._attach_alone()

    def _attach_alone(self) -> None:
        """Give the door its observers, and show them what the program does through NumPy and mpi4py."""
        door, world = self.pe.door, self.pe.world
        if not (self._observers or self._seeks_hangs):
            self._finder = None
        elif self._finder is None:
            from pyshmem.polls.finder import PollFinder

            self._finder = PollFinder(door, self.pe.waits)
        if self._finder is not None:
            self._finder.seek_hangs(self._seeks_hangs)
        door.keeps_bytes = self.checker is not None
        door.attach(list(self._observers), self._schedule, self._finder, self.inspection.inspectors)
        is_plain = world is not None and len(world.hosts) == 1 and not world.is_inherited and not door.is_watched
        UNWATCHED.world = world.everyone.group if world and is_plain else None
        is_seeded = self._schedule is not None
        self._libraries.watch_messages(world if (self._observers or is_seeded) and world and world.n_pes > 1 else None)
        sees_arrays = any(self._observers.values()) or self.inspection.history is not None
        # A search for hangs starts on the monitor's thread, whose tensors nobody polls.
        self._libraries.watch_arrays(self._seeks_hangs or is_seeded or sees_arrays, tensors_too=bool(self._observers))
