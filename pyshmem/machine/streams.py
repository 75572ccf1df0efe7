"""Streams and events. Their work runs on the device thread, so it goes on while the host sleeps or sits in MPI."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.events.kinds import Acquire, Release
from pyshmem.events.terms import Reach
from pyshmem.fabric.hang_report import Row
from pyshmem.fabric.pe import PE
from pyshmem.fabric.status import DeviceThread
from pyshmem.fabric.waits import Until
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.machine.launch import Launch
from pyshmem.machine.scheduler import Agent, Scheduler

__tracebackhide__ = True
Work = Callable[[Agent], object]  # it runs on the stream's agent, and may wait on it
_IDLE_SECONDS = 0.1  # the device thread ends after this long without work


class Task(NamedTuple):
    work: Work | None  # None only marks a place in the stream
    site: Site | None
    done: threading.Event | None
    submitted: object  # the keys by which observers know its two ends
    ended: object


class Capture(Protocol):
    """Holds a stream's launches back, to fuse them."""

    def add_launch(self, launch: Launch, kernel: object, keywords: tuple[str, ...]) -> None: ...

    def miss_launch(self, launch: Launch, stream: Stream | None) -> None:
        """A launch has gone to another stream, which nothing captures."""

    def interrupt(self, again: Callable[[], object] | None) -> None:
        """Let them go, as other work comes next. `again` would repeat that work; None stands for the host's wait."""


class Stream:
    """Runs its tasks in order. After a failure it skips them until the host has seen the error."""

    def __init__(self, streams: Streams, number: int) -> None:
        self.number, self.streams = number, streams
        self.tasks: deque[Task] = deque()  # the first is the one that runs
        self.error: BaseException | None = None
        self.is_destroyed = False
        self._last_key: object = None  # of the end of its latest work

    def __repr__(self) -> str:
        return f"stream {self.number}"

    def is_idle(self) -> bool:
        return not self.tasks

    def submit(self, work: Work | None, done: threading.Event | None = None) -> None:
        self.streams.interrupt(self, work and partial(self._submit_again, work, done))
        task = Task(work, user_site(), done, object(), object())
        if work is not None:
            self.streams.pe.door.tell(Release(task.submitted, Reach.STREAMS))
            self._last_key = task.ended
        self.streams.enqueue(self, task)

    def _submit_again(self, work: Work, done: threading.Event | None) -> None:
        if done is not None:
            done.clear()
        self.submit(work, done)

    def mark(self) -> Mark:
        """A place behind all the work so far."""
        mark = Mark(self)
        self.submit(lambda agent: mark.reach(), mark.reached)
        return mark

    def synchronise(self) -> None:
        """Wait for all the work so far, and raise its failure."""
        self.streams.interrupt(self)
        key = self._last_key
        if self.tasks:
            reached = threading.Event()
            self.submit(None, reached)
            self.streams.block_until(reached, f"waits for {self}")
        self.streams.pe.door.tell(Acquire(f"synchronise {self}", key, Reach.STREAMS))
        self.raise_failure()

    def raise_failure(self) -> None:
        error, self.error = self.error, None
        if error is not None:
            raise error


class Mark:
    """One recording of an event."""

    def __init__(self, stream: Stream | None) -> None:
        self.stream = stream
        self.reached = threading.Event()
        self.seconds = 0.0
        self._key: object = None

    def reach(self) -> None:
        self.seconds = time.perf_counter()
        if self.stream is None:
            self.reached.set()
        else:  # the end of the task sets `reached`
            self._key = self.stream.tasks[0].ended

    def follow(self) -> None:
        """The running agent has seen that it is reached."""
        if self.stream is not None:
            self.stream.streams.pe.door.tell(Acquire("wait for an event", self._key, Reach.STREAMS))


class _Runner(Agent):
    """Works through a stream's tasks until there are none."""

    def __init__(self, stream: Stream) -> None:
        self.stream, self.kind, self.index = stream, "stream", stream.number
        self._is_in_task = False

    def main(self) -> None:
        stream = self.stream
        while True:
            task = stream.tasks[0]
            self._begin(task)
            if task.work is not None and stream.error is None:
                try:
                    task.work(self)
                except BaseException as error:
                    if self.worker is None:  # cancelled
                        raise
                    error.add_note(f"  on {stream}, from work submitted at {task.site}")
                    stream.error = error
            if not self.end_task():
                return

    def end_task(self) -> bool:
        """Whether it has run, failed or been skipped. Returns whether the stream has another."""
        task = self.stream.tasks[0]
        self._begin(task)
        self._is_in_task = False
        if task.work is not None:
            self.tell(Release(task.ended, Reach.STREAMS))
        return self.stream.streams.complete_task(self.stream)

    def _begin(self, task: Task) -> None:
        if task.work is not None and not self._is_in_task:
            self.site, self._is_in_task = task.site, True
            self.tell(Acquire("", task.submitted, Reach.STREAMS))


class Streams:
    """A PE's streams, and the thread that runs them."""

    def __init__(self, pe: PE, on_abandon: Callable[[int], None]) -> None:
        self.pe = pe
        self.all: list[Stream] = []
        self.captures: dict[Stream | None, Capture] = {}  # None is the default stream
        self.is_closed = False
        self.thread: DeviceThread | None = None
        self._on_abandon = on_abandon  # ends the launches of a thread
        self._made = 0
        self._lock = threading.Lock()
        self._arrivals: deque[Stream] = deque()  # streams that have work but no runner yet
        self._has_arrivals = threading.Event()
        self._takes_work = threading.Event()  # not from a verdict until the stuck work is gone, or it would go too
        self._takes_work.set()
        self._scheduler = Scheduler(pe, self._takes_work.clear)

    def create(self) -> Stream:
        self._made += 1
        self.all.append(Stream(self, self._made))
        return self.all[-1]

    def destroy(self, stream: Stream) -> None:
        stream.synchronise()
        stream.is_destroyed = True
        self.all.remove(stream)

    def interrupt(self, stream: Stream | None, again: Callable[[], object] | None = None) -> None:
        """Something must follow the stream's launches so far, so a capture cannot hold them any longer."""
        if stream in self.captures:
            self.captures[stream].interrupt(again)

    def run_on_default(self, work: Callable[[], object]) -> None:
        """Work of the default stream, which is done on return."""
        self.interrupt(None, work)
        work()

    def enqueue(self, stream: Stream, task: Task) -> None:
        if not self._takes_work.is_set():
            self._takes_work.wait()
        with self._lock:
            stream.tasks.append(task)
            if len(stream.tasks) == 1:
                if (turns := self.pe.waits.turns) is not None:
                    turns.call_device()  # before its thread can wake
                self._arrivals.append(stream)
                self._has_arrivals.set()
                self.pe.waits.bell.ring()
            if self.thread is None:
                self.thread = DeviceThread(target=self._serve, name="pyshmem-device", daemon=True)
                self.thread.start()

    def complete_task(self, stream: Stream) -> bool:
        """Returns whether the stream has another."""
        with self._lock:
            task = stream.tasks.popleft()
            if task.done is not None:
                task.done.set()
            return bool(stream.tasks)

    def block_until(self, reached: threading.Event, doing: str) -> None:
        wait = Until(doing, reached.is_set)
        wait.spins, wait.sleep = False, reached.wait  # polling would only take the GIL from the device thread
        self.pe.waits.block(wait)

    def rows(self) -> list[Row]:
        rows = []
        for runner in tuple(self._scheduler.agents):
            wait = runner.wait
            if isinstance(runner, _Runner) and wait is not None and (tasks := tuple(runner.stream.tasks)):
                rows.append(
                    Row(self.pe.number, "stream", runner.stream.number, tasks[0].site, wait.doing, wait.detail())
                )
        for stream in tuple(self.all):
            if (error := stream.error) is not None:
                doing = f"has failed with {type(error).__name__}, which its next synchronisation raises"
                rows.append(Row(self.pe.number, "stream", stream.number, None, doing, str(error).partition("\n")[0]))
        return rows

    def close(self) -> None:
        self.is_closed = True
        self._has_arrivals.set()
        self.pe.waits.bell.ring()
        thread = self.thread
        if thread is not None:
            thread.join()

    def _serve(self) -> None:
        scheduler = self._scheduler
        while True:
            if (turns := self.pe.waits.turns) is not None:
                turns.device_works()
            self._has_arrivals.clear()
            while self._arrivals:
                _Runner(self._arrivals.popleft()).join(scheduler)
            try:
                if not self.is_closed:  # clearing may have wiped out the call from `close`
                    scheduler.run(interrupted=self._has_arrivals.is_set)
            except BaseException:
                # A deadlock, or the job's failure: the host's own wait raises it too.
                self._abandon()
                self._takes_work.set()
            if (turns := self.pe.waits.turns) is not None and not (scheduler.agents or self._arrivals):
                turns.device_rests()
            if self.is_closed:
                self._abandon()
            elif scheduler.agents or self._has_arrivals.wait(_IDLE_SECONDS):
                continue
            with self._lock:
                if self.is_closed or not self._arrivals:
                    scheduler.close()
                    self.thread = None
                    return

    def _abandon(self) -> None:
        self._on_abandon(threading.get_ident())
        for runner in tuple(self._scheduler.agents):
            self._scheduler.cancel(runner)
            if isinstance(runner, _Runner):
                runner.stream.error = runner.stream.error or self.pe.waits.failure
                while runner.end_task():
                    pass


def checked_stream(stream: object, call: str) -> Stream | None:
    """A stream argument. None, or 0 as in C, is the default stream."""
    if stream is None or (type(stream) is int and stream == 0):
        return None
    if not isinstance(stream, Stream):
        raise WrongType(f"{call} needs a stream from aclrtCreateStream, or None, not {stream!r}", code=107003)
    if stream.is_destroyed or stream.streams.is_closed:
        raise InvalidArgument(f"{call} is given {stream}, which has been destroyed", code=107003)
    return stream
