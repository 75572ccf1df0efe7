"""A PE's NPU: which cores are free, and where launches run."""

from __future__ import annotations

import os
import threading
from functools import partial
from types import FrameType

from pyshmem.base.chips import DEFAULT_CHIP, Chip, find_chip
from pyshmem.base.pipes import CUBE, VECTOR
from pyshmem.fabric.hang_report import Row
from pyshmem.fabric.pe import PE, this_pe
from pyshmem.fabric.waits import Until
from pyshmem.machine import _cores as cores
from pyshmem.machine.launch import Launch
from pyshmem.machine.local_memory import PhysicalCore
from pyshmem.machine.scheduler import Agent, Scheduler
from pyshmem.machine.streams import Stream, Streams

__tracebackhide__ = True


class Npu(cores.Npu):
    LAUNCH = Launch

    def __init__(self, pe: PE) -> None:
        super().__init__(pe, cores.CorePool(pe, _cores_of), Scheduler(pe), threading.main_thread().ident or 0)
        self.streams = Streams(pe, self._abandon_launches)
        self.preferred_chip: Chip | None = None  # the program's choice, which the chip setting overrides
        self.device_id = 0  # what pyasc or torch calls it
        self._has_limited_blas = False

    def chip(self, implied: Chip = DEFAULT_CHIP) -> Chip:
        name = self.pe.settings.chip
        return find_chip(name) if name else self.preferred_chip or implied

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
            rows.extend(launch.rows(number, frames.get(thread)))
        if not running and self._pool.last_kernel:
            rows.append(Row(number, "device", None, None, f"is idle: kernel {self._pool.last_kernel} has returned"))
        return rows

    def close(self) -> None:
        self.streams.close()
        if threading.get_ident() == self._main_thread:
            self._main_scheduler.close()

    def _captures(self, launch: Launch, stream: Stream | None, kernel: object, keywords: tuple[str, ...]) -> bool:
        """Whether a SuperKernel's scope takes the launch."""
        if stream in self.streams.captures:
            self.streams.captures[stream].add_launch(launch, kernel, keywords)
            return True
        for capture in tuple(self.streams.captures.values()):
            capture.miss_launch(launch, stream)
        return False

    def _queue(self, launch: Launch, stream: Stream) -> None:
        stream.submit(partial(self._run_on_stream, launch))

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
        launch.conclude(self.pe)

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
