"""The atomic mode of a core, in which its copies to global memory accumulate."""

from typing import Any

from pyshmem.errors import InvalidArgument
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.machine.core import running_core
from pyshmem.memory.access import Action
from pyshmem.memory.allocations import DataType
from pyshmem.memory.atomics import Accumulate
from pyshmem.memory.pointers import Pointer, Region, copy

__all__ = ["set_atomic_add", "set_atomic_max", "set_atomic_min", "set_atomic_none", "set_atomic_type"]
__tracebackhide__ = True

_TYPES = ("int8", "int16", "int32", "float16", "bfloat16", "float32")


class AtomicMode:
    def __init__(self) -> None:
        self.action: Action = copy
        self.dtype: DataType | None = None
        self.site: Site | None = None  # of the call that last turned it on
        self.cut_by = ""  # the library call that has switched it off, while the kernel takes it to be on

    def store_action(self, call: str, dtype: DataType) -> Action:
        """What a copy of `dtype` elements to global memory does now: `copy`, or an `Accumulate`."""
        if self.cut_by:
            message = f"{call} overwrites, because {self.cut_by} has switched off the atomic mode set at {self.site}"
            warn_hardware(running_core().pe, "atomic-switched-off", message)
        if self.action is not copy and dtype is not (self.dtype or _checked(call, dtype)):
            raise InvalidArgument(
                f"{call} stores {dtype}, but the core's atomic mode is for {self.dtype}, so the bits would be misread",
                fix=f"call set_atomic_none() before this copy, or set the mode for {dtype}",
            )
        return self.action

    def store_operation(self, call: str, dtype: DataType) -> str | None:
        """The same by name, such as "add", for an instruction that computes what it stores. None is a plain store."""
        action = self.store_action(call, dtype)
        return action.operation if isinstance(action, Accumulate) else None

    def retyped(self, region: Region) -> Region:
        """The operand of a transfer that counts bytes or bits, as the elements that the mode adds."""
        dtype = self.dtype
        if dtype is None or region.dtype.dtype.kind not in "uc" or not region.dense or region.nbytes % dtype.itemsize:
            return region
        return Pointer(region.allocation, region.offset, dtype).region(region.nbytes // dtype.itemsize)

    def cut_short(self, call: str) -> None:
        if self.action is not copy:
            self.action, self.dtype, self.cut_by = copy, None, call

    def require_off(self) -> None:
        if isinstance(self.action, Accumulate):
            core = running_core()
            message = f"kernel {core.launch.name} ends with atomic {self.action.operation} still on"
            warn_hardware(core.pe, "atomic-left-on", f"{message}, so a later kernel's stores may accumulate", self.site)


def set_atomic_add(dtype: Any = None) -> None:
    _begin("set_atomic_add", "add", dtype)


def set_atomic_max(dtype: Any = None) -> None:
    _begin("set_atomic_max", "max", dtype)


def set_atomic_min(dtype: Any = None) -> None:
    _begin("set_atomic_min", "min", dtype)


def set_atomic_none() -> None:
    mode = running_core().state(AtomicMode)
    mode.action, mode.dtype, mode.cut_by = copy, None, ""


def set_atomic_type(dtype: Any) -> None:
    running_core().state(AtomicMode).dtype = _checked("set_atomic_type", DataType.of(dtype))


def _begin(call: str, operation: str, dtype: Any) -> None:
    core = running_core()
    mode = core.state(AtomicMode)
    if mode.require_off not in core.at_end:
        core.at_end.insert(0, mode.require_off)  # after the destructors
    mode.site, mode.cut_by = user_site(), ""
    if dtype is not None:
        mode.dtype = _checked(call, DataType.of(dtype))
    mode.action = Accumulate(operation)


def _checked(call: str, dtype: DataType) -> DataType:
    if dtype.name not in _TYPES:
        raise InvalidArgument(f"{call} cannot accumulate {dtype}; the atomic types are {', '.join(_TYPES)}")
    return dtype
