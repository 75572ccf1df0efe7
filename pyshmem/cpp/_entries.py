"""The Python function that each name in the headers stands for."""

from importlib import import_module
from typing import Any

from pyshmem.errors import InvalidState, SetupError

__tracebackhide__ = True
# The modules behind a name's first part: on the host, and in a kernel.
_HOMES = {
    "asc": ("pyshmem.device.asc", "pyshmem.device.asc"),
    "host": ("pyshmem.host", None),
    "shmem": ("pyshmem.host", "pyshmem.device"),
    "cpp": ("pyshmem.cpp._host_calls", "pyshmem.cpp._device_calls"),
}


def find(name: str, in_kernel: bool) -> Any:
    found = _look_up(name, in_kernel)
    if found is not None:
        return found
    call = name.partition(".")[2]
    if _look_up(name, not in_kernel) is None:
        raise SetupError(f"this version of pyshmem has no {call}", fix="build the program again with `pyshmem c++`")
    if in_kernel:
        raise InvalidState(f"{call} is a host call, but a kernel makes it", fix="make it before or after the launch")
    raise InvalidState(f"{call} is a device call, but no kernel is running", fix="call it from a __global__ function")


def _look_up(name: str, in_kernel: bool) -> Any:
    home, *path = name.split(".")
    module = _HOMES[home][in_kernel]
    found: Any = module and import_module(module)
    for part in path:
        found = getattr(found, part, None)
    return found
