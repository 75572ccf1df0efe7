"""Naming lanes, keys and memories, so that the journals of all PEs agree."""

from __future__ import annotations

import os
import weakref
from collections import OrderedDict
from itertools import count
from typing import Any

import numpy as np

from pyshmem.checker.journal import Buffer, Line
from pyshmem.fabric.pointers import ARRAY_SPACE, is_torch_tensor
from pyshmem.native.memory import Allocation

_LANES_PER_NAME = 16  # enough for the pipes of a core
_MOST_HELD = 64
_MOST_SLOTS = 256


class Names:
    """Numbers that no other PE gives out. They start again whenever the journal does, so like rounds look alike."""

    def __init__(self) -> None:
        self._first = int.from_bytes(os.urandom(4)) + 1 << 30
        self._held: OrderedDict[int, object] = OrderedDict()  # owners that cannot be watched, so their ids stay theirs
        self.restart()

    def restart(self) -> None:
        self.fresh = count(self._first, _LANES_PER_NAME).__next__
        self._lanes: dict[object, int] = {}
        self._slots: dict[object, dict[object, int]] = {}
        self._spaces: dict[int, tuple[int, object]] = {}  # by the owner's id
        self._held.clear()

    def lane(self, *name: object) -> int:
        return self._lanes.get(name) or self._lanes.setdefault(name, self.fresh())

    def slot(self, family: object, member: object) -> int:
        """A lane for one of a family that has no bound. Members that share one seem more ordered than they are."""
        members = self._slots.setdefault(family, {})
        return self.lane(family, members.setdefault(member, len(members) % _MOST_SLOTS))

    def reuse_slots(self, family: object) -> None:
        self._slots.pop(family, None)

    def locate(self, allocation: Allocation, pe: int) -> tuple[int, Buffer]:
        """The space of an allocation in global memory, and its description, which has its offset in that space."""
        site = line_of(allocation.site)
        if allocation.window is not None:
            space = allocation.window.number << 20 | allocation.pe
            return space, (allocation.name, site, allocation.offset, allocation.nbytes, allocation.pe)
        owner, start = _owner(allocation.owner)
        if allocation.space != ARRAY_SPACE:
            start = allocation.address  # only its own pointers reach it, and hardware aligns it
        return self._space(owner), (allocation.name, site, allocation.address - start, allocation.nbytes, pe)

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


def line_of(site: Any) -> Line | None:
    """A plain tuple is much quicker to send than a Site."""
    return (site[0], site[1]) if site else None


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
