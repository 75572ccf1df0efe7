"""Loads and stores through raw pointers. The processor makes them, just after the compiler's hook has told us."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pyshmem.base.pipes import S
from pyshmem.cpp._abi import LOWEST_ADDRESS
from pyshmem.device._values.tensors import load_word
from pyshmem.errors import KernelError, NotModelled, OutOfBounds
from pyshmem.machine.core import running_core
from pyshmem.memory.access import Stored
from pyshmem.memory.dtypes import int8, int16, int32, int64
from pyshmem.memory.pointers import Pointer, Region

__tracebackhide__ = True
LOAD, STORE = "a load", "a store"
_WORDS = {dtype.itemsize: dtype for dtype in (int8, int16, int32, int64)}
_BYTES = np.ndarray.tobytes


def begin(start: Pointer, address: int, size: int, is_store: bool) -> Callable[[], None] | None:
    """Check the access. Returns what is left to do once it has happened."""
    call = STORE if is_store else LOAD
    region = start.view(_WORDS[size]).region(1) if size in _WORDS else start.region(size)
    if address < LOWEST_ADDRESS:
        raise KernelError(
            f"{call} goes through the pointer {address:#x}, which is null, or an address in UB that lacks __ubuf__",
            fix="for UB, name the address space in the cast itself: (__ubuf__ T *)address",
        )
    if not region.reachable(is_store):
        _refuse(call, region, is_store)
    if is_store:
        core = running_core()
        if core.door.witness is not None:  # or the checker would take the new bytes for a store of the host's
            core.door.witness.before_write(core, (region,), True)
        return partial(_tell_store, region, _BYTES(region.view()))
    if region.allocation.space == "UB":
        _tell_load(region)
        return None
    return partial(_tell_load, region)  # the observers must not see older bytes than those that may end a poll


def _refuse(call: str, region: Region, is_store: bool) -> None:
    try:
        region.check(call, is_store)
    except OutOfBounds as error:  # PYSHMEM_OVERRUN cannot forgive it, as the processor would really make it
        error.fix = "check the index, and the size of the buffer"
        raise
    raise NotModelled(f"{call} through a raw pointer cannot reach another host", fix="use an ACLSHMEM call")


def _tell_load(region: Region) -> None:
    if region.count == 1:
        load_word(region, LOAD)
    else:
        running_core().issue(LOAD, S, _BYTES, (region,), ())


def _tell_store(region: Region, before: bytes) -> None:
    running_core().issue(STORE, S, Stored(before, _BYTES(region.view())), (), (region,))
