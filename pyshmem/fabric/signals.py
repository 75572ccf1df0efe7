# Compiled: every ACLSHMEM signal passes here.
"""The arguments of signals and waits, as the host and kernels share them."""

from typing import Any

import numpy as np

from pyshmem.errors import InvalidArgument
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pointers import on_pe, typed_pointer, word_pointer
from pyshmem.memory.atomics import Atomic, atomic_update
from pyshmem.memory.dtypes import int32
from pyshmem.memory.pointers import Region

_SIGNAL_OPERATIONS = {0: "swap", 1: "add"}  # by their ACLSHMEM_SIGNAL_ values


def signal_update(call: str, sig_addr: Any, signal: Any, sig_op: Any, pe: Any, role: str = "") -> tuple[Atomic, Region]:
    """The action and the word of a signal, checked in full, so that a bad signal stops its payload too."""
    role = role or f"{call}'s signal word"
    word: Region = on_pe(word_pointer(sig_addr, int32, role), pe, role).region(1)
    operations: dict[int, str] = _SIGNAL_OPERATIONS
    operation = operations.get(sig_op)
    if operation is None:
        raise InvalidArgument(f"{call}'s sig_op must be SIGNAL_SET (0) or SIGNAL_ADD (1), but it is {sig_op!r}")
    update: Atomic = atomic_update(operation, signal)
    word.check(call, True)
    update.check(word)
    return update, word


def check_sum(pe: Any, call: str, update: Atomic, word: Region, old: Any) -> None:
    """Warn if an ADD has taken a signal word past the end of int32. `old` is None while the update is held back."""
    if old is not None and update.operation == "add":
        before: int = (old + 0x80000000) % 0x100000000 - 0x80000000
        added: int = (int(update.value) + 0x80000000) % 0x100000000 - 0x80000000
        if not -0x80000000 <= before + added < 0x80000000:
            message = f"{call} adds {added} to {before} as int32, so the signal word in {word.allocation} wraps"
            warn_hardware(pe, "signal-wraps", message)


def mask_region(call: str, status: Any, count: int, role: str = "") -> Region | None:
    """Where a wait's mask lies. A non-zero entry leaves its word out, and None leaves none out."""
    if status is None:
        return None
    if isinstance(status, list | tuple):
        status = np.array(status, np.int32)
    return typed_pointer(status, int32, role or f"{call}'s mask").region(count)
