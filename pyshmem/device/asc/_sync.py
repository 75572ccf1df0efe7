"""Synchronisation between pipes and between cores."""

from pyshmem.device.asc._positions import PIPES_OF_EVENT, HardEvent
from pyshmem.machine.core import running_core
from pyshmem.machine.pipes import CUBE, VECTOR, PipeID

__all__ = ["set_flag", "wait_flag", "pipe_barrier", "sync_all"]


def set_flag(event: HardEvent, event_id: int = 0) -> None:
    running_core().flags.set(PIPES_OF_EVENT[event], event_id)


def wait_flag(event: HardEvent, event_id: int = 0) -> None:
    running_core().flags.wait(PIPES_OF_EVENT[event], event_id)


def pipe_barrier(pipe: PipeID) -> None:
    running_core().pipe_barrier(PipeID(pipe))


def sync_all(is_aiv_only: bool = True) -> None:
    core = running_core()
    core.launch.cross_core.barrier(core, "sync_all", (VECTOR,) if is_aiv_only else (CUBE, VECTOR))
