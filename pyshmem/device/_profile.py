"""Timing parts of a kernel, on the PE that SHMEM_CYCLE_PROF_PE names."""

import os
import time

from pyshmem.base.arguments import whole_number
from pyshmem.calls.profile import FrameProfile, frames_of, ticks_per_microsecond
from pyshmem.errors import InvalidState
from pyshmem.machine.core import running_core

__all__ = ["SHMEMI_PROF_START", "SHMEMI_PROF_END"]

_FRAMES = 1024


class _Starts(dict[int, float]):
    """When each open frame of a core began."""


def SHMEMI_PROF_START(frame: int) -> None:
    frame = whole_number(frame, "SHMEMI_PROF_START's frame", 0, _FRAMES - 1)
    running_core().state(_Starts)[frame] = time.perf_counter()


def SHMEMI_PROF_END(frame: int) -> None:
    core, frame = running_core(), whole_number(frame, "SHMEMI_PROF_END's frame", 0, _FRAMES - 1)
    began = core.state(_Starts).pop(frame, None)
    if began is None:
        raise InvalidState(f"SHMEMI_PROF_END({frame}) has no SHMEMI_PROF_START({frame}) before it")
    if os.environ.get("SHMEM_CYCLE_PROF_PE", "").strip() == str(core.pe.number):
        frames, key = frames_of(core.pe), (core.index, frame)
        before = frames.get(key) or FrameProfile(*key)
        microseconds = before.microseconds + (time.perf_counter() - began) * 1e6
        ticks = round(microseconds * ticks_per_microsecond(core.launch.chip))
        frames[key] = FrameProfile(*key, ticks, before.passes + 1, microseconds)
