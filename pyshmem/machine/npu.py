# Compiled: a short kernel's time is mostly that of its launch.
"""A PE's NPU: which cores are free, and where launches run."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from types import FrameType
from typing import Any, final

from pyshmem.base.arguments import Whole
from pyshmem.base.chips import DEFAULT_CHIP, Chip, find_chip
from pyshmem.base.pipes import CUBE, VECTOR, KernelType
from pyshmem.errors import InvalidState
from pyshmem.events.door import Door
from pyshmem.events.kinds import Fork, Join
from pyshmem.fabric.hang_report import Row
from pyshmem.fabric.pe import PE
from pyshmem.fabric.waits import Until
from pyshmem.location.frames import running_agent
from pyshmem.machine.core import Core
from pyshmem.machine.launch import Launch
from pyshmem.machine.local_memory import PhysicalCore
from pyshmem.machine.scheduler import Agent, Scheduler
from pyshmem.machine.stalls import give_way, rows_of
from pyshmem.machine.streams import Stream, Streams
from pyshmem.machine.unawaited import Unawaited, library_stream
from pyshmem.memory.pointers import Pointer
from pyshmem.process.blas_threads import share_cpus

__tracebackhide__ = True


@final
class Npu:
    pe: PE
    streams: Streams
    preferred_chip: Chip | None  # the program's choice, which the chip setting overrides
    device_id: Whole  # what pyasc or torch calls it
    null_stream: Unawaited  # what the program has queued there by name
    launches_block: bool  # as pyasc's do, whatever their stream
    _door: Door
    _free: dict[str, tuple[list[PhysicalCore], list[PhysicalCore]]]  # cube cores and vector cores, by chip
    _running: dict[Launch, Whole]  # with the thread that runs each
    _last_kernel: str | None
    _main_scheduler: Scheduler
    _main_thread: Whole | None
    _restore_blas: Callable[[], object] | None

    def __init__(self, pe: PE) -> None:
        self.pe, self._door, self.device_id, self._free, self._running = pe, pe.door, 0, {}, {}
        self._main_scheduler, self._main_thread = Scheduler(pe), threading.main_thread().ident
        self.streams = Streams(pe, self._abandon_launches)
        self.null_stream = Unawaited(pe, "null-stream")

    def chip(self, implied: Chip = DEFAULT_CHIP) -> Chip:
        name = self.pe.settings.chip
        return find_chip(name) if name else self.preferred_chip or implied

    def launch(
        self,
        name: str,
        body: Callable[[], object],
        kernel_type: KernelType,
        blocks: int,
        stream: Stream | None,
        implied_chip: Chip,
        auto_sync: bool = True,
        insert_sync: bool = False,
        matmul_cube_only: bool = False,
        arguments: Sequence[Any] = (),
        kernel: object = None,
        keywords: Iterable[str] = (),
    ) -> None:
        """Run `body()` on every core. Without a stream, it runs on the calling thread and has ended on return.

        `kernel` is the object that the user launched, and would bind for a SuperKernel.
        `keywords` names the last of the `arguments`.
        """
        if running_agent() is not None:
            fix = "call a device function as f(...), without [blocks]"
            raise InvalidState("a kernel cannot launch a kernel", fix=fix)
        launch: Launch = Launch(name, body, kernel_type, blocks, self.chip(implied_chip))
        launch.auto_sync, launch.insert_sync, launch.arguments = auto_sync, insert_sync, arguments
        launch.matmul_cube_only = matmul_cube_only
        if launch.cubes_per_block and self._restore_blas is None and (world := self.pe.world) and world.n_pes > 1:
            self._restore_blas = share_cpus(len(world.neighbours))
        if not (self.streams.captures and self._captures(launch, stream, kernel, tuple(keywords))):
            self.submit(launch, stream)

    def after_default_launch(self, name: str, arguments: Sequence[Any], names_null_stream: bool) -> None:
        """Hardware only queues a launch that names the null stream. One that blocks also ends the work before it."""
        if names_null_stream and not self.launches_block:
            buffers = [value.allocation for value in arguments if isinstance(value, Pointer)]
            whole = [Pointer(buffer, 0, "uint8").region(buffer.nbytes) for buffer in buffers]
            self.null_stream.add(f"kernel {name} on the null stream", (), whole)
        elif self.null_stream.latest is not None:
            self.null_stream.clear()

    def submit(self, launch: Launch, stream: Stream | None) -> None:
        if stream is None:
            self._run_here(launch)
        else:
            self.pe.door.lend(launch.arguments)
            stream.submit(partial(self._run_on_stream, launch))

    # What the fabric asks of a device

    def synchronise(self) -> None:
        self.streams.interrupt(None)
        self.null_stream.clear()
        library_stream(self.pe).clear()
        for stream in tuple(self.streams.all):
            stream.synchronise()

    def is_busy(self) -> bool:
        return any(stream.tasks for stream in tuple(self.streams.all))

    def await_streams(self, call: str) -> None:
        """Wait for their work so far, in a way that orders nothing and raises no failure."""
        for stream in tuple(self.streams.all):
            self.pe.waits.block(Until(f"waits for {stream}, in {call}", stream.is_idle))

    def has_failure(self) -> bool:
        return any(stream.error is not None for stream in tuple(self.streams.all))

    def take_failure(self) -> BaseException | None:
        for stream in tuple(self.streams.all):
            error, stream.error = stream.error, None
            if error is not None:
                return error
        return None

    def give_way(self) -> bool:
        return any(map(give_way, tuple(self._running)))

    def is_launching(self, thread: Whole) -> bool:
        return thread in tuple(self._running.values())

    def rows(self, frames: dict[int, FrameType]) -> list[Row]:
        number, rows = self.pe.number, self.streams.rows()
        running = tuple(self._running.items())
        for launch, thread in running:
            if self.streams.thread is None or thread != self.streams.thread.ident:
                rows.append(Row(number, "host", None, launch.site, f"waits for kernel {launch.name}"))
            rows.extend(rows_of(launch, number, frames.get(thread)))
        if not running and self._last_kernel:
            rows.append(Row(number, "device", None, None, f"is idle: kernel {self._last_kernel} has returned"))
        return rows

    def close(self) -> None:
        self.streams.close()
        if self._restore_blas is not None:
            self._restore_blas()
        if threading.get_ident() == self._main_thread:
            self._main_scheduler.close()

    # Running a launch

    def _captures(self, launch: Launch, stream: Stream | None, kernel: object, keywords: tuple[str, ...]) -> bool:
        """Whether a SuperKernel's scope takes the launch."""
        if stream in self.streams.captures:
            self.streams.captures[stream].add_launch(launch, kernel, keywords)
            return True
        for capture in tuple(self.streams.captures.values()):
            capture.miss_launch(launch, stream)
        return False

    def _run_here(self, launch: Launch) -> None:
        is_main: bool = threading.get_ident() == self._main_thread
        scheduler: Scheduler = self._main_scheduler if is_main else Scheduler(self.pe)  # a greenlet keeps its thread
        try:
            if not self._reserve(launch):
                self.pe.waits.block(self._free_cores(launch))
            self._door.tell(Fork(launch))
            launch.start(scheduler, Core)
            scheduler.run()
        except BaseException:
            self._door.tell(Join(launch, True))
            raise
        finally:
            launch.finish(None)
            if not is_main:
                scheduler.close()
        self._conclude(launch)

    def _run_on_stream(self, launch: Launch, runner: Agent) -> None:
        try:
            runner.wait_for(self._free_cores(launch))
            runner.tell(Fork(launch))
            launch.start(runner.scheduler, Core)
            runner.wait_for(Until(f"runs kernel {launch.name}", partial(getattr, launch, "is_done")))
        except BaseException:
            runner.tell(Join(launch, True))
            raise
        finally:
            launch.finish(None)
        self._conclude(launch)

    def _conclude(self, launch: Launch) -> None:
        self._door.tell(Join(launch))
        error, launch.error = launch.error, None
        if error is not None:
            raise error

    def _abandon_launches(self, thread: Whole) -> None:
        for launch, runner in tuple(self._running.items()):
            if runner == thread:
                launch.finish(None)

    # The free cores. No Python code runs while their lists change, so threads need no lock.

    def _reserve(self, launch: Launch) -> bool:
        """Take the cores for one round of blocks, if they are all free."""
        if launch.taken is not None:
            return True
        n_cubes, n_vectors = launch.width * launch.cubes_per_block, launch.width * launch.vectors_per_block
        cubes: list[PhysicalCore]
        vectors: list[PhysicalCore]
        chip = launch.chip
        cubes, vectors = self._free.get(chip.name) or self._free.setdefault(chip.name, _cores_of(chip))
        if len(cubes) < n_cubes or len(vectors) < n_vectors:
            return False
        launch.take(cubes[:n_cubes] + vectors[:n_vectors], self._give_back)
        del cubes[:n_cubes], vectors[:n_vectors]
        self._running[launch] = threading.get_ident()
        return True

    def _give_back(self, launch: Launch) -> None:
        assert launch.taken is not None
        (cubes, vectors), n_cubes = self._free[launch.chip.name], launch.width * launch.cubes_per_block
        cubes[:0], vectors[:0] = launch.taken[:n_cubes], launch.taken[n_cubes:]
        del self._running[launch]
        self._last_kernel = launch.name
        self.pe.waits.bell.ring()

    def _free_cores(self, launch: Launch) -> Until:
        doing = f"waits for free cores to launch kernel {launch.name}"
        return Until(doing, partial(self._reserve, launch), self._holders)

    def _holders(self) -> str:
        return "they are taken by " + ", ".join([f"kernel {other.name}" for other in tuple(self._running)])


def _cores_of(chip: Chip) -> tuple[list[PhysicalCore], list[PhysicalCore]]:
    return (
        [PhysicalCore(chip, CUBE, number) for number in range(chip.cube_cores)],
        [PhysicalCore(chip, VECTOR, number) for number in range(chip.vector_cores)],
    )
