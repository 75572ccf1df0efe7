"""ACLSHMEM's SIMT calls. Threads move the data themselves, with loads and stores, so a transfer runs on pipe V."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.pipes import V
from pyshmem.calls.operands import FamilyCall, element_pointer
from pyshmem.calls.table import Function
from pyshmem.device.pypto._block import WARP
from pyshmem.device.pypto._instructions import issue
from pyshmem.device.pypto._memory import Ptr, as_index, as_ptr, is_forgiven, touched
from pyshmem.device.pypto._scalars import culprit
from pyshmem.device.pypto._threads import Threads, running_threads
from pyshmem.device.pypto.simt._blocks import sync_groups
from pyshmem.errors import InvalidArgument
from pyshmem.fabric.pointers import on_pe, typed_pointer
from pyshmem.machine.core import running_core
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer, copy

__tracebackhide__ = True


def _on(call: FamilyCall, address: Ptr, pe: Any, role: str) -> Ptr:
    """A symmetric address on the PE that each thread names."""
    threads, pes = running_threads(call.name), as_index(pe)
    n_pes = threads.core.pe.require_world(call.name).n_pes
    if found := culprit((pes < 0) | (pes >= n_pes)):
        raise InvalidArgument(f"{found[0]} gives {call.name} PE {found[1](pes)}, but the PEs are 0 to {n_pes - 1}")
    if address.pes is not None:
        raise InvalidArgument(f"{role} came from aclshmem_ptr", fix="pass this PE's own symmetric address")
    there = on_pe(address.pointer, pes if type(pes) is int else 0, role)
    return Ptr(there, address.offsets) if type(pes) is int else Ptr(address.pointer, address.offsets, pes)


def _element(call: FamilyCall, value: Any, pe: Any, role: str) -> Ptr:
    address = as_ptr(value, role)
    pointer = element_pointer(call, address.pointer, role)
    offsets, rest = divmod(address.offsets * address.dtype.itemsize, pointer.dtype.itemsize)
    if found := culprit(rest != 0):
        raise InvalidArgument(f"{found[0]} gives {call.name} an address that is not aligned for {pointer.dtype}")
    return _on(call, Ptr(pointer, offsets, address.pes), pe, role)


def _meet(threads: Threads, call: FamilyCall, scope: str) -> None:
    if scope == "_block":
        threads.barrier(call.name)
    elif scope:
        sync_groups(threads, call.name, threads.ids // WARP)


def _shares(threads: Threads, call: FamilyCall, scope: str, arguments: list[Any]) -> tuple[Any, Any]:
    """Each thread's rank in its group, and the group's size. The members must agree on the arguments."""
    if not scope:
        return 0, 1
    width = WARP if scope == "_warp" else threads.block.size
    ranks = threads.ids % width
    leaders = np.maximum(np.arange(threads.size) - ranks, 0)
    for value in arguments:
        if np.ndim(value) and (found := culprit(value != value[leaders])):
            raise InvalidArgument(
                f"{found[0]} gives {call.name} other arguments than the first thread of its {scope[1:]}",
                fix="pass the whole transfer from every thread: the call divides it among the threads",
            )
    return ranks, np.minimum(width, threads.block.size - (threads.ids - ranks))


def _copy(
    threads: Threads, call: FamilyCall, sides: list[tuple[Pointer, NDArray[Any]]], lanes: list[NDArray[Any]], size: int
) -> None:
    """Each side is a pointer and each thread's distance from it in bytes. Elements have `size` bytes."""
    ids, counts, ranks, strides = lanes
    for is_target, (pointer, starts) in enumerate(sides):
        room = (pointer.allocation.nbytes - pointer.offset - starts) // size
        for at in np.flatnonzero((counts > 0) & ((counts > room) | (starts < -pointer.offset)))[:1]:
            whole = (pointer.view(uint8) + int(starts[at])).region(int(counts[at]) * size)
            if not is_forgiven(threads, whole):
                whole.check(f"{call.name} by {threads.block.name_of(ids[at])}", bool(is_target))
    shares = np.maximum(counts - ranks + strides - 1, 0) // strides
    turns = np.arange(shares.sum()) - np.repeat(np.cumsum(shares) - shares, shares)
    places = (np.repeat(ranks, shares) + turns * np.repeat(strides, shares)) * size
    if not places.size:
        return
    unit = int(np.gcd.reduce(np.concatenate([[size, 8], *(starts for _, starts in sides)])))
    order, pieces = np.argsort(np.repeat(sides[0][1], shares) + places, kind="stable"), np.arange(size // unit)
    owners = np.repeat(ids, shares)[order].repeat(len(pieces))
    regions = []
    for kind, (pointer, starts) in zip(("read", "write"), sides, strict=True):
        offsets = ((np.repeat(starts, shares) + places)[order, None] // unit + pieces).ravel()
        regions.append(touched(threads, call.name, kind, pointer.view(f"u{unit}"), offsets, owners))
    threads.block.changes += 1
    issue(threads.core, call.name, V, copy, (regions[0],), (regions[1],))


def transfer(call: FamilyCall, putting: bool, scope: str) -> Function:
    def move(dst: Any, src: Any, elem_size: Any, pe: Any) -> None:
        """Copy `elem_size` elements to or from PE `pe`: in each thread, or shared out over a warp or a block."""
        threads = running_threads(call.name)
        target, source, count = as_ptr(dst, call.destination), as_ptr(src, call.source), as_index(elem_size)
        dtype = element_pointer(call, target.pointer, call.destination).dtype
        if not call.is_void:
            typed_pointer(source.pointer, dtype, call.source)
        if found := culprit(count < 0):
            raise InvalidArgument(f"{found[0]} gives {call.name} a count of {found[1](count)}")
        remote = _on(call, target, pe, call.destination) if putting else _on(call, source, pe, call.source)
        local = source if putting else target
        if local.pes is not None:
            raise InvalidArgument(f"{call.name}'s local side must be on this PE, but it came from aclshmem_ptr")
        _meet(threads, call, scope)
        ranks, strides = _shares(threads, call, scope, [source.offsets, target.offsets, count, pe])
        for pointer, which, offsets in remote.parts(threads, call.name):
            near = local.pointer, threads.active(local.offsets)[which] * local.dtype.itemsize
            far = pointer, offsets * remote.dtype.itemsize
            lanes = [threads.active(value)[which] for value in (threads.ids, count, ranks, strides)]
            _copy(threads, call, [near, far] if putting else [far, near], lanes, dtype.itemsize)
        _meet(threads, call, scope)

    return move


def p(call: FamilyCall) -> Function:
    def store(dst: Any, value: Any, pe: Any) -> None:
        """Each thread stores one element on the PE that it names."""
        _element(call, dst, pe, call.destination).store(value, call.name)

    return store


def g(call: FamilyCall) -> Function:
    def load(src: Any, pe: Any) -> Any:
        """Each thread loads one element from the PE that it names."""
        return _element(call, src, pe, call.source).load(call.name)

    return load


def ptr(call: FamilyCall) -> Function:
    def translate(ptr: Any, pe: Any) -> Any:
        """The address of the same symmetric data on PE `pe`, to index or to update atomically."""
        return _on(call, as_ptr(ptr, call.source), pe, f"{call.name}'s pointer")

    return translate


def my_pe(call: FamilyCall) -> Function:
    def number() -> int:
        return running_core().pe.require_world(call.name).me

    return number


def n_pes(call: FamilyCall) -> Function:
    def count() -> int:
        return running_core().pe.require_world(call.name).n_pes

    return count
