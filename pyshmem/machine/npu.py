"""A PE's NPU: which cores are free, and where launches run."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection, Sequence
from functools import partial
from types import FrameType

from pyshmem.base.chips import DEFAULT_CHIP, Chip, find_chip
from pyshmem.base.events import RUNNING_AGENT
from pyshmem.errors import InvalidState
from pyshmem.fabric.hang_report import Row
from pyshmem.fabric.pe import PE, this_pe
from pyshmem.fabric.waits import Until
from pyshmem.machine.launch import Launch
from pyshmem.machine.local_memory import PhysicalCore
from pyshmem.machine.pipes import CUBE, VECTOR, KernelType
from pyshmem.machine.scheduler import Agent, Scheduler
from pyshmem.machine.streams import Stream, Streams
from pyshmem.native.cores import CorePool

__tracebackhide__ = True


class Npu:
    def __init__(self, pe: PE) -> None:
        self.pe = pe
        self.streams = Streams(pe, self._abandon_launches)
        self.preferred_chip: Chip | None = None  # the program's choice, which the chip setting overrides
        self.device_id = 0  # what pyasc or torch calls it
        self._pool = CorePool(pe, _cores_of)
        self._main_thread, self._main_scheduler = threading.main_thread().ident, Scheduler(pe)
        self._has_limited_blas = False

    def chip(self, implied: Chip = DEFAULT_CHIP) -> Chip:
        name = self.pe.settings.chip
        return find_chip(name) if name else self.preferred_chip or implied

    def launch(
        self,
        name: str,
        body: Callable[[], object],
        kernel_type: KernelType,
        blocks: int,
        stream: Stream | None = None,
        implied_chip: Chip = DEFAULT_CHIP,
        *,
        auto_sync: bool = True,
        insert_sync: bool = False,
        matmul_cube_only: bool = False,
        arguments: Sequence[object] = (),
        kernel: object = None,
        keywords: Collection[str] = (),
    ) -> None:
        """Run `body()` on every core. Without a stream, it runs on the calling thread and has ended on return.

        `kernel` is the object that the user launched, and would bind for a SuperKernel.
        `keywords` names the last of the `arguments`.
        """
        if RUNNING_AGENT.get() is not None:
            raise InvalidState(
                "a kernel cannot launch a kernel", fix="call a device function as f(...), without [blocks]"
            )
        launch = Launch(name, body, kernel_type, blocks, self.chip(implied_chip))
        launch.auto_sync, launch.insert_sync, launch.arguments = auto_sync, insert_sync, arguments
        launch.matmul_cube_only = matmul_cube_only
        if launch.cubes_per_block:
            self._limit_blas_threads()
        if stream in self.streams.captures:
            self.streams.captures[stream].add_launch(launch, kernel, tuple(keywords))
            return
        for capture in tuple(self.streams.captures.values()):
            capture.miss_launch(launch, stream)
        self.submit(launch, stream)

    def submit(self, launch: Launch, stream: Stream | None) -> None:
        if stream is None:
            self._run_here(launch)
        else:
            stream.submit(partial(self._run_on_stream, launch))

    # What the fabric asks of a device

    def synchronise(self) -> None:
        self.streams.interrupt(None)
        for stream in tuple(self.streams.all):
            stream.synchronise()

    def has_failure(self) -> bool:
        return any(stream.error is not None for stream in tuple(self.streams.all))

    def take_failure(self) -> BaseException | None:
        for stream in tuple(self.streams.all):
            error, stream.error = stream.error, None
            if error is not None:
                return error
        return None

    def is_launching(self, thread: int) -> bool:
        return thread in tuple(self._pool.running.values())

    def rows(self, frames: dict[int, FrameType]) -> list[Row]:
        number, rows = self.pe.number, self.streams.rows()
        running = tuple(self._pool.running.items())
        for launch, thread in running:
            if self.streams.thread is None or thread != self.streams.thread.ident:
                rows.append(Row(number, "host", None, launch.site, f"waits for kernel {launch.name}"))
            sleeper = self.pe.waits.sleepers.get(thread)
            rows.extend(launch.rows(number, frames.get(thread), sleeper.wait if sleeper else None))
        if not running and self._pool.last_kernel:
            rows.append(Row(number, "device", None, None, f"is idle: kernel {self._pool.last_kernel} has returned"))
        return rows

    def close(self) -> None:
        self.streams.close()
        if threading.get_ident() == self._main_thread:
            self._main_scheduler.close()

    def _run_here(self, launch: Launch) -> None:
        is_main = threading.get_ident() == self._main_thread
        scheduler = self._main_scheduler if is_main else Scheduler(self.pe)  # a greenlet cannot change threads
        try:
            if not launch.reserve(self._pool):
                self.pe.waits.block(self._free_cores(launch))
            self.pe.synchronised("launch", launch)
            launch.start(scheduler)
            scheduler.run()
        except BaseException as error:
            self.pe.synchronised("launch_abandoned", launch, error)
            raise
        finally:
            launch.finish(None)
            if not is_main:
                scheduler.close()
        self._end(launch)

    def _run_on_stream(self, launch: Launch, runner: Agent) -> None:
        try:
            runner.wait_for(self._free_cores(launch))
            self.pe.synchronised("launch", launch)
            launch.start(runner.scheduler)
            runner.wait_for(Until(f"runs kernel {launch.name}", lambda: launch.is_done))
        except BaseException as error:
            self.pe.synchronised("launch_abandoned", launch, error)
            raise
        finally:
            launch.finish(None)
        self._end(launch)

    def _end(self, launch: Launch) -> None:
        self.pe.synchronised("launch_end", launch)
        error, launch.error = launch.error, None
        if error is not None:
            raise error

    def _free_cores(self, launch: Launch) -> Until:
        def holders() -> str:
            return "they are taken by " + ", ".join(f"kernel {other.name}" for other in tuple(self._pool.running))

        doing = f"waits for free cores to launch kernel {launch.name}"
        return Until(doing, partial(launch.reserve, self._pool), holders)

    def _abandon_launches(self, thread: int) -> None:
        for launch, runner in tuple(self._pool.running.items()):
            if runner == thread:
                launch.finish(None)

    def _limit_blas_threads(self) -> None:
        """Left alone, every PE's matmul would start a thread for every CPU."""
        world = self.pe.world
        if world is not None and world.n_pes > 1 and not self._has_limited_blas:
            from threadpoolctl import ThreadpoolController

            self._has_limited_blas = True
            neighbours = sum(map(world.is_mapped, range(world.n_pes)))
            share = max(1, min(len(os.sched_getaffinity(0)), (os.cpu_count() or 1) // neighbours))
            for library in ThreadpoolController().select(user_api="blas").lib_controllers:
                library.set_num_threads(min(library.num_threads, share))


def _cores_of(chip: Chip) -> tuple[list[PhysicalCore], list[PhysicalCore]]:
    return (
        [PhysicalCore(chip, CUBE, number) for number in range(chip.cube_cores)],
        [PhysicalCore(chip, VECTOR, number) for number in range(chip.vector_cores)],
    )


def this_npu() -> Npu:
    pe = this_pe()
    if pe.device is None:
        with pe.lock:
            pe.device = pe.device or Npu(pe)
    return pe.device  # type: ignore[return-value]
