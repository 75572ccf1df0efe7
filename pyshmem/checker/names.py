"""Naming lanes, keys and memories, so that the journals of all PEs agree."""

import os
import weakref
from collections import OrderedDict
from itertools import count
from typing import Any

import numpy as np

from pyshmem.checker.archive import Archive
from pyshmem.checker.journal import BufferInfo
from pyshmem.fabric.pe import PE
from pyshmem.fabric.pointers import is_torch_tensor
from pyshmem.fabric.teams import WORLD_HANDLE
from pyshmem.memory.access import run_irregular
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.atomics import Atomic
from pyshmem.memory.spaces import ARRAY_SPACE

_LANES_PER_NAME = 16  # enough for the pipes of a core
_MOST_SLOTS, _MOST_LOCATED, _MOST_HELD = 256, 1024, 64
_ALWAYS_KEPT, _ROOM_FOR_CONTENTS = 64, 1 << 20  # bytes of writes. Beyond them, a wait may have seen any value
_TICKETS = 16  # among the world team's words
_NEXT_TICKET = Atomic("add", 1)


class Names:
    """Numbers that no other PE gives out. They start again whenever the journal does, so like rounds look alike."""

    def __init__(self, pe: PE) -> None:
        self._pe = pe
        self._first = int.from_bytes(os.urandom(4), "big") + 1 << 30
        self._own_tickets = count(1)
        self._located: dict[Allocation, tuple[int, BufferInfo]] = {}  # those in the symmetric heaps
        self.restart()

    def restart(self) -> None:
        self.fresh = count(self._first, _LANES_PER_NAME).__next__
        self.archive, self._room = Archive(), _ROOM_FOR_CONTENTS
        self._lanes: dict[object, int] = {}
        self._slots: dict[object, dict[object, int]] = {}
        self._held: OrderedDict[int, object] = OrderedDict()  # owners that cannot be watched, so their ids stay theirs
        self._spaces: dict[int, tuple[int, object]] = {}  # by the owner's id
        if len(self._located) > _MOST_LOCATED:
            self._located.clear()

    @property
    def pe(self) -> int:
        return self._pe.number

    def forget_heaps(self) -> None:
        """Their world has ended."""
        self._located.clear()

    def lane(self, *name: object) -> int:
        return self._lanes.get(name) or self._lanes.setdefault(name, self.fresh())

    def slot(self, family: object, member: object) -> int:
        """A lane for one of a family that has no bound. Members that share one seem more ordered than they are."""
        members = self._slots.get(family) or self._slots.setdefault(family, {})
        return members.get(member) or members.setdefault(member, self.lane(family, len(members) % _MOST_SLOTS))

    def reuse_slots(self, family: object) -> None:
        self._slots.pop(family, None)

    def has_room_for(self, nbytes: int) -> bool:
        """Whether to keep the bytes of a write."""
        if nbytes > _ALWAYS_KEPT:
            self._room -= nbytes
        return nbytes <= _ALWAYS_KEPT or self._room >= 0

    def ticket(self) -> int:
        """A number above all that any PE has been given before."""
        world = self._pe.world
        if world is None:
            return next(self._own_tickets)
        word = (world.control.team_words(WORLD_HANDLE) + _TICKETS).on(0).region(1)
        return int(run_irregular("the race checker", _NEXT_TICKET, (), (word,)))

    def locate(self, allocation: Allocation) -> tuple[int, BufferInfo]:
        """The space of an allocation in global memory, and its description, which has its offset in that space."""
        if found := self._located.get(allocation):
            return found
        name, site, nbytes = allocation.name, allocation.site, allocation.nbytes
        if allocation.window is not None:
            buffer = BufferInfo(name, site, allocation.offset, nbytes, allocation.pe)
            return self._located.setdefault(allocation, (allocation.window.number << 20 | allocation.pe, buffer))
        owner, start = _owner(allocation.owner)  # not kept, as that would keep it alive
        # Only its own pointers reach device memory, and hardware aligns it.
        offset = allocation.address - start if allocation.space == ARRAY_SPACE else 0
        return self._space(owner), BufferInfo(name, site, offset, nbytes, self._pe.number)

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
