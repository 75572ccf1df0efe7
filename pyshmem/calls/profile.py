"""The counters behind SHMEMI_PROF_START and SHMEMI_PROF_END, which kernels fill and the host reads."""

from typing import NamedTuple

from pyshmem.base.chips import Chip
from pyshmem.fabric.pe import PE


class FrameProfile(NamedTuple):
    """One frame of one core. Cycles come from this machine's clock, and say nothing about an NPU."""

    block_id: int
    frame_id: int
    cycles: int = 0
    passes: int = 0
    microseconds: float = 0.0


def frames_of(pe: PE) -> dict[tuple[int, int], FrameProfile]:
    """By block and frame."""
    frames = pe.require_world("profiling").extras.setdefault(FrameProfile, {})
    assert isinstance(frames, dict)
    return frames


def ticks_per_microsecond(chip: Chip) -> int:
    """The rate of the system counter."""
    return 1000 if chip.generation == "A5" else 50
