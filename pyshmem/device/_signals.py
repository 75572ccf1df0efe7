"""ACLSHMEM's signals and waits in a kernel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.dtypes import C_TYPES, DataType
from pyshmem.base.events import Route
from pyshmem.device._context import ShmemState
from pyshmem.fabric.pointers import as_pointer, on_pe, typed_pointer, word_pointer
from pyshmem.fabric.signals import WordWait, mask_region, signal_update
from pyshmem.machine.core import running_core
from pyshmem.machine.pipes import MTE3, S
from pyshmem.native.address import copy

__all__ = ["aclshmem_put_signal", "aclshmem_wait_until_all"]


def _put_signal(call: str, type_name: str | None) -> Callable[..., None]:
    def put_signal(dest: Any, source: Any, nelems: int, sig_addr: Any, signal: int, sig_op: int, pe: int) -> None:
        core = running_core()
        target = as_pointer(dest, f"{call}'s dest")
        dtype = DataType.of(type_name) if type_name else target.dtype
        target = on_pe(typed_pointer(target, dtype, f"{call}'s dest"), pe, f"{call}'s dest")
        origin = typed_pointer(source, dtype, f"{call}'s source")
        count = whole_number(nelems, f"{call}'s nelems", 0, UINT32_MAX)
        update, word = signal_update(call, sig_addr, signal, sig_op, pe)
        route = Route("MTE", True, core.state(ShmemState).staging)
        core.issue(call, MTE3, copy, (origin.region(count),), (target.region(count),), route=route)
        core.pe.synchronised("quiet", "MTE")
        core.issue(call, S, update, (), (word,))

    return put_signal


def _wait_until_all(call: str, type_name: str | None) -> Callable[..., None]:
    def wait_until_all(ivars: Any, nelems: int, status: Any, cmp: int, value: Any) -> None:
        core, role = running_core(), f"{call}'s ivars"
        first = word_pointer(ivars, DataType.of(type_name), role) if type_name else as_pointer(ivars, role)
        count = whole_number(nelems, f"{call}'s nelems")
        mask = mask_region(call, status, count)
        excluded = core.issue(call, S, np.ndarray.tolist, (mask,), ()) if mask else None
        wait = WordWait(call, first, count, cmp, [value], excluded)
        core.wait_for(wait)
        core.pe.synchronised("wait", wait)

    return wait_until_all


aclshmem_put_signal = _put_signal("aclshmem_put_signal", None)
aclshmem_wait_until_all = _wait_until_all("aclshmem_wait_until_all", None)
for _c_name, _type_name in C_TYPES.items():
    for _family, _make in (("put_signal", _put_signal), ("wait_until_all", _wait_until_all)):
        _call = f"aclshmem_{_c_name}_{_family}"
        globals()[_call] = _make(_call, _type_name)
        __all__.append(_call)
