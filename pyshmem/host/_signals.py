"""ACLSHMEM's signals and waits on the host."""

from typing import Any

from pyshmem.base.arguments import whole_number
from pyshmem.base.events import Route
from pyshmem.fabric.pe import this_pe
from pyshmem.fabric.pointers import as_pointer, on_pe, typed_pointer
from pyshmem.fabric.signals import WordWait, mask_region, signal_update
from pyshmem.native.address import copy

__all__ = ["aclshmem_put_signal", "aclshmem_wait_until_all"]


def aclshmem_put_signal(dest: Any, source: Any, nelems: int, sig_addr: Any, signal: int, sig_op: int, pe: int) -> None:
    """Put `nelems` elements of `dest`'s type on PE `pe`, then update the signal word there."""
    call, me = "aclshmem_put_signal", this_pe()
    target = on_pe(as_pointer(dest, f"{call}'s dest"), pe, f"{call}'s dest")
    origin = typed_pointer(source, target.dtype, f"{call}'s source")
    count = whole_number(nelems, f"{call}'s nelems")
    update, word = signal_update(call, sig_addr, signal, sig_op, pe)
    me.access(call, copy, (origin.region(count),), (target.region(count),), Route("host", True))
    me.synchronised("quiet")
    me.access(call, update, (), (word,), Route("host", True))


def aclshmem_wait_until_all(ivars: Any, nelems: int, status: Any, cmp: int, value: Any) -> None:
    """Wait until each word that `status` does not mask has compared as asked."""
    call, me = "aclshmem_wait_until_all", this_pe()
    count = whole_number(nelems, f"{call}'s nelems")
    mask = mask_region(call, status, count)
    excluded = me.access(call, lambda view: view.tolist(), (mask,), ()) if mask else None
    wait = WordWait(call, as_pointer(ivars, f"{call}'s ivars"), count, cmp, [value], excluded)
    me.waits.block(wait)
    me.synchronised("wait", wait)
