"""One PE's account of itself, as its monitor thread takes it."""

import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple, Protocol

from pyshmem.fabric.hang_report import Row, while_handling
from pyshmem.fabric.waits import Waits
from pyshmem.location.frames import user_site
from pyshmem.process.other_writers import possible_writer
from pyshmem.process.threads import ServiceThread as ServiceThread


class DeviceThread(threading.Thread):
    """The thread that runs streams. Reports show its cores and streams instead of it."""


class Device(Protocol):
    """The PE's NPU, as far as the fabric knows it."""

    def synchronise(self) -> None:
        """Wait for every stream, and raise the first failure."""

    def give_way(self) -> bool:
        """The job hangs. Returns whether a kernel's wait now ends with a warning, where hardware would wait on."""

    def is_busy(self) -> bool: ...
    def await_streams(self, call: str) -> None: ...
    def has_failure(self) -> bool: ...
    def take_failure(self) -> BaseException | None: ...
    def is_launching(self, thread: int) -> bool: ...
    def rows(self, frames: dict[int, FrameType]) -> list[Row]: ...


class Activity(Protocol):
    """What a status is taken from."""

    number: int
    waits: Waits
    device: Device | None

    @property
    def progress(self) -> int: ...
    def is_settled(self) -> bool: ...


class Status(NamedTuple):
    pe: int
    progress: int
    polls: int
    stuck: bool  # every thread sleeps in a wait, nothing that the PE sent is in flight, and no outsider can write
    waiting: bool  # some thread does
    left: bool
    has_failed_stream: bool
    hides_failure: bool  # its main thread waits, perhaps for what that stream was to do
    in_debugger: bool = False
    rows: tuple[Row, ...] = ()


def take_status(pe: Activity) -> Status:
    progress, sleepers = pe.progress, dict(pe.waits.sleepers)
    asleep = bool(sleepers) and _program_threads().keys() <= sleepers.keys()
    return Status(
        pe.number,
        progress,
        pe.waits.polls,
        stuck=asleep and not possible_writer() and pe.is_settled(),
        waiting=bool(sleepers),
        left=bool(sleepers) and all(sleeper.wait.leaving for sleeper in sleepers.values()),
        has_failed_stream=pe.device is not None and pe.device.has_failure(),
        hides_failure=hides_failure(pe),
    )


def hides_failure(pe: Activity) -> bool:
    main = pe.waits.sleepers.get(threading.main_thread().ident or 0)
    return main is not None and main.wait.interruptible and pe.device is not None and pe.device.has_failure()


def take_detailed_status(pe: Activity) -> Status:
    """Here `stuck` is certain: each waiter has itself found its condition false since this call began."""
    before = take_status(pe)
    misses = {sleeper: sleeper.misses for sleeper in tuple(pe.waits.sleepers.values())}
    # The first new miss may come from a look that began earlier.
    confirmed = before.stuck and soon(pe, lambda: all(each.misses >= seen + 2 for each, seen in misses.items()))
    threads = _program_threads()
    rows = tuple(_rows(pe, threads))
    after = take_status(pe)
    return after._replace(
        stuck=confirmed and after.stuck and after.progress == before.progress,
        in_debugger=any(map(is_in_debugger, threads.values())),
        rows=rows,
    )


def soon(pe: Activity, condition: Callable[[], bool], seconds: float = 0.5) -> bool:
    """Wake the PE's sleepers until the condition holds, for a while."""
    deadline = time.monotonic() + seconds * pe.waits.slowdown
    while not condition():
        if time.monotonic() > deadline:
            return False
        pe.waits.bell.ring()
        time.sleep(0.001 * pe.waits.slowdown)
    return True


def is_in_debugger(frame: FrameType | None) -> bool:
    while frame is not None:
        if frame.f_code.co_name in ("interaction", "do_wait_suspend"):  # the prompt of pdb and its kin; pydevd
            return True
        frame = frame.f_back
    return False


def _program_threads() -> dict[int, FrameType]:
    frames = sys._current_frames()
    for thread in threading.enumerate():
        # A main thread that has run off the program's end only joins the other threads.
        ended = thread is threading.main_thread() and _is_joining_at_exit(frames.get(thread.ident or 0))
        if isinstance(thread, ServiceThread) or ended:
            frames.pop(thread.ident or 0, None)
    return frames


def _is_joining_at_exit(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_code.co_name == "_shutdown" and frame.f_globals is vars(threading)


def _rows(pe: Activity, frames: dict[int, FrameType]) -> list[Row]:
    from pyshmem.process.foreign_calls import foreign_call  # only reports need it

    rows = []
    threads = {thread.ident: thread for thread in threading.enumerate()}
    for ident, frame in frames.items():
        thread, sleeper = threads.get(ident), pe.waits.sleepers.get(ident)
        if isinstance(thread, DeviceThread) or (pe.device is not None and pe.device.is_launching(ident)):
            continue
        agent = "host" if thread is threading.main_thread() else f"host thread {thread.name if thread else ident!r}"
        if sleeper is None and (call := foreign_call(frame)):
            rows.append(Row(pe.number, agent, None, call.site, f"is in {call.name}"))
        elif sleeper is None:
            doing = "sits in a debugger" if is_in_debugger(frame) else "is running"
            rows.append(Row(pe.number, agent, None, user_site(frame), doing))
        else:
            wait = sleeper.wait
            site = user_site(frame) if wait.interruptible else None
            doing = ", ".join(filter(None, [wait.doing, while_handling(sleeper.handled)]))
            rows.append(Row(pe.number, agent, None, site, doing, wait.detail()))
    if writer := possible_writer():
        rows.append(Row(pe.number, "host", None, None, f"{writer}, which may end a wait"))
    return rows + (pe.device.rows(frames) if pe.device is not None else [])
