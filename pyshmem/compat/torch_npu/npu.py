"""`torch.npu`. torch's operators run at once on the CPU, so every one of its streams is the default stream."""

import sys
import time
from contextlib import AbstractContextManager, nullcontext
from itertools import count
from types import SimpleNamespace
from typing import Any

from pyshmem.base.chips import DEFAULT_950, DEFAULT_CHIP, Chip
from pyshmem.base.missing import MissingName
from pyshmem.device.asc.lib import runtime
from pyshmem.device.asc.lib.runtime import current_device, device_count, is_available
from pyshmem.errors import InvalidState
from pyshmem.session import this_npu

__all__ = [
    "is_available",
    "device_count",
    "current_device",
    "set_device",
    "device",
    "get_device_name",
    "get_device_properties",
    "synchronize",
    "Stream",
    "current_stream",
    "default_stream",
    "stream",
    "Event",
    "manual_seed",
    "manual_seed_all",
    "empty_cache",
    "get_soc_version",
    "is_initialized",
    "memory_allocated",
    "memory_reserved",
]


_SOC_NUMBERS = dict(zip(("910B1", "910B2", "910B2C", "910B3", "910B4", "910B4-1"), count(220)))
_SOC_NUMBERS |= {f"910_{model}": 250 + at for at, model in enumerate((9391, 9392, 9381, 9382, 9372, 9362, 9363))}
_ANY_950 = 260


def set_device(device: Any) -> None:
    """`device` is a number, "npu:N" or a torch.device. Each PE has one NPU, whatever number it gives it."""
    if isinstance(device, str):
        number = device.removeprefix("npu").removeprefix(":") or "0"
        device = int(number) if number.isdecimal() else device
    elif hasattr(device, "type"):
        device = device.index or 0
    runtime.set_device(device)


def device(device: Any) -> AbstractContextManager[None]:
    return nullcontext()


def _chip() -> Chip:
    """A program that has imported PyPTO Pro asks about the chip that its kernels imply."""
    return this_npu().chip(DEFAULT_950 if "pypto_pro" in sys.modules else DEFAULT_CHIP)


def get_device_name(device: Any = None) -> str:
    return _chip().soc_name


def get_device_properties(device: Any = None) -> SimpleNamespace:
    chip = _chip()
    return SimpleNamespace(
        name=get_device_name(),
        total_memory=chip.global_memory,
        cube_core_num=chip.cube_cores,
        vector_core_num=chip.vector_cores,
    )


def get_soc_version() -> int:
    """The number that torch_npu has for the chip."""
    return _SOC_NUMBERS.get(_chip().name, _ANY_950)


def is_initialized() -> bool:
    return True


def memory_allocated(device: Any = None) -> int:
    """The bytes of the tensors that are on the npu."""
    from pyshmem.process.torch_device import bytes_on_npu

    return bytes_on_npu()


memory_reserved = memory_allocated  # there is no cache


def synchronize(device: Any = None) -> None:
    runtime.synchronize_device()


class Event:
    """Its times are the simulator's, and say nothing about hardware."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        self._seconds: float | None = None
        self._work = 0  # how much the default stream had been given at the recording

    def record(self, stream: Any = None) -> None:
        self._seconds, self._work = time.perf_counter(), this_npu().null_stream.added

    def wait(self, stream: Any = None) -> None:
        """What it marks has ended already."""

    def synchronize(self) -> None:
        this_npu().null_stream.clear_first(self._work)

    def query(self) -> bool:
        self.synchronize()
        return True

    def elapsed_time(self, end_event: "Event") -> float:
        if self._seconds is None or end_event._seconds is None:
            raise InvalidState("elapsed_time needs two events that have been recorded")
        return 1000 * (end_event._seconds - self._seconds)


class Stream:
    npu_stream = 0  # the C handle of the default stream

    def __init__(self, device: Any = None, priority: int = 0) -> None:
        pass

    def synchronize(self) -> None:
        synchronize()

    def query(self) -> bool:
        this_npu().null_stream.clear()
        return True

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        """What it marks has ended already."""

    def wait_stream(self, stream: "Stream") -> None:
        """Its work has ended already."""


_DEFAULT_STREAM = Stream()


def current_stream(device: Any = None) -> Stream:
    return _DEFAULT_STREAM


default_stream = current_stream


def stream(stream: Stream | None) -> AbstractContextManager[None]:
    return nullcontext()


def manual_seed(seed: int) -> None:
    """The npu shares the CPU's generator."""
    import torch

    torch.default_generator.manual_seed(seed)


manual_seed_all = manual_seed


def empty_cache() -> None:
    """There is no cache."""


def __getattr__(name: str) -> Any:
    raise MissingName(f"torch.npu.{name} is not modelled", fix=f"use only {', '.join(__all__)}")
