"""Naming memory outside the symmetric heaps, whose addresses are given out again."""

from __future__ import annotations

import weakref
from collections import OrderedDict
from typing import TYPE_CHECKING, Any

import numpy as np

from pyshmem.checker.journal import Buffer
from pyshmem.checker.names import Names
from pyshmem.fabric.pointers import ARRAY_SPACE, is_torch_tensor
from pyshmem.memory.allocations import Allocation

if TYPE_CHECKING:
    from pyshmem.fabric.pe import PE

_MOST_HELD = 64


class Spaces(Names):
    def __init__(self, pe: PE) -> None:
        self._pe = pe
        self._held: OrderedDict[int, object] = OrderedDict()  # owners that cannot be watched, so their ids stay theirs
        self._spaces: dict[int, tuple[int, object]] = {}  # by the owner's id

    def restart(self) -> None:
        super().restart()
        self._spaces = {}
        self._held.clear()

    def locate_private(self, allocation: Allocation) -> tuple[int, Buffer]:
        owner, start = _owner(allocation.owner)
        if allocation.space != ARRAY_SPACE:
            start = allocation.address  # only its own pointers reach it, and hardware aligns it
        site: Any = allocation.site
        return self._space(owner), (
            allocation.name,
            site,
            allocation.address - start,
            allocation.nbytes,
            self._pe.number,
        )

    def _space(self, owner: object) -> int:
        """Addresses and ids are given out again, so a space ends with its owner."""
        key, spaces = id(owner), self._spaces
        if key not in spaces:
            try:
                watch = weakref.ref(owner, lambda _: spaces.pop(key, None))
            except TypeError:
                watch, self._held[key] = None, owner
                if len(self._held) > _MOST_HELD:
                    spaces.pop(self._held.popitem(last=False)[0], None)
            spaces[key] = self.fresh(), watch
        return spaces[key][0]


def _owner(array: Any) -> tuple[object, int]:
    """The object that keeps an array's memory, and the address at which that starts."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    base: Any = array.base.obj if isinstance(array.base, memoryview) else array.base
    if isinstance(base, np.ndarray):
        return _owner(base)
    if is_torch_tensor(base):
        storage = base.untyped_storage()
        return storage, storage.data_ptr()
    if isinstance(base, Allocation):
        return _owner(base.owner)[0], base.address
    return (array, array.ctypes.data) if base is None else (base, 0)
