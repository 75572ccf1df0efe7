"""The families of puts and gets."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pyshmem.calls.operands import GET, PUT, FamilyCall, element_pointer, strided_regions
from pyshmem.calls.rows import non_contiguous_copy_param
from pyshmem.calls.table import BYTES, SIZES, UNTYPED, Family, Function
from pyshmem.fabric.pointers import as_pointer, on_pe
from pyshmem.memory.atomics import Atomic

Count = int | non_contiguous_copy_param


def transfer_families(types: Mapping[str, str], putmem_signal: str) -> Iterator[Family]:
    """`putmem_signal` is that call's name, on which the host and the device differ."""
    for verb, putting in (("put", PUT), ("get", GET)):
        for suffix, blocking in (("", True), ("_nbi", False)):
            yield Family(f"aclshmem_{{}}_{verb}{suffix}", types, _contiguous, (putting, blocking))
            yield Family(f"aclshmem_{verb}{{}}{suffix}", SIZES, _contiguous, (putting, blocking))
            yield Family(f"aclshmem_{verb}mem{suffix}", BYTES, _bytes, (putting, blocking))
        yield Family(f"aclshmem_{{}}_i{verb}", types, _strided, (putting,))
        yield Family(f"aclshmem_i{verb}{{}}", SIZES, _strided, (putting,))
    for suffix in ("", "_nbi"):  # as on hardware, both forms complete the data before they signal
        yield Family(f"aclshmem_{{}}_put_signal{suffix}", types, _put_signal)
        yield Family(f"aclshmem_put{{}}_signal{suffix}", SIZES, _put_signal)
        yield Family(putmem_signal + suffix, BYTES, _put_signal)
    yield Family("aclshmem_put_signal", UNTYPED, _put_signal)
    yield Family("aclshmem_{}_p", types, _p)
    yield Family("aclshmem_{}_g", types, _g)


def _contiguous(call: FamilyCall, putting: bool, blocking: bool) -> Function:
    def transfer(dest: Any, source: Any, nelems: Count, pe: int) -> None:
        """Copy `nelems` elements to or from PE `pe`. An _nbi form is complete only after a quiet or a barrier."""
        call.caller().put_or_get(call, dest, source, nelems, pe, putting, blocking)

    return transfer


def _bytes(call: FamilyCall, putting: bool, blocking: bool) -> Function:
    def transfer_bytes(dst: Any, src: Any, elem_size: int, pe: int) -> None:
        """Copy `elem_size` bytes to or from PE `pe`. An _nbi form is complete only after a quiet or a barrier."""
        call.caller().put_or_get(call, dst, src, elem_size, pe, putting, blocking)

    return transfer_bytes


def _strided(call: FamilyCall, putting: bool) -> Function:
    def transfer(dest: Any, source: Any, dst_stride: int, src_stride: int, nelems: int, pe: int) -> None:
        """Copy `nelems` elements to or from PE `pe`. The strides count elements, and are at least 1."""
        caller = call.caller()
        origin, target = strided_regions(call, dest, source, dst_stride, src_stride, nelems, pe, putting)
        caller.transfer_strided(call.name, origin, target, not putting)

    return transfer


def _put_signal(call: FamilyCall) -> Function:
    def put_signal(dst: Any, src: Any, nelems: Count, sig_addr: Any, signal: int, sig_op: int, pe: int) -> None:
        """Put `nelems` elements on PE `pe`, complete them, then set or add to the signal word there."""
        call.caller().put_signal(call, dst, src, nelems, sig_addr, signal, sig_op, pe)

    return put_signal


def _p(call: FamilyCall) -> Function:
    def p(dst: Any, value: Any, pe: int) -> None:
        """Store one element on PE `pe`."""
        caller = call.caller()
        target = on_pe(element_pointer(call, dst, call.destination), pe, call.destination).region(1)
        element = np.empty(1, target.dtype.dtype)
        Atomic("swap", value)(element)  # converts as a signal's value is converted, and refuses what does not fit
        caller.move_scalar(call.name, as_pointer(element, call.source).region(1), target, False)

    return p


def _g(call: FamilyCall) -> Function:
    def g(src: Any, pe: int) -> Any:
        """Load one element from PE `pe`."""
        caller = call.caller()
        source = on_pe(element_pointer(call, src, call.source), pe, call.source).region(1)
        element = np.empty(1, source.dtype.dtype)
        caller.move_scalar(call.name, source, as_pointer(element, call.destination).region(1), True)
        value = element.item()
        caller.has_read(call.name, source, value)
        return value

    return g
