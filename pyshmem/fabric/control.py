"""The library's own symmetric segment: each PE's doorbell, mailbox and bookkeeping words."""

from __future__ import annotations

import pickle
import time
from binascii import crc32
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyshmem.errors import Error
from pyshmem.fabric.teams import MAX_TEAMS
from pyshmem.memory.allocations import Allocation, Mapping, Window
from pyshmem.memory.atomics import Atomic, Bell
from pyshmem.memory.dtypes import int64
from pyshmem.memory.pointers import Pointer, run_access

if TYPE_CHECKING:
    from pyshmem.fabric.network.link import Link

_CLAIM_SECONDS = 1.0  # less than a PE that has lost a claim leaves to the winner

# Byte offsets. The doorbell is at 0, and the latch of copies at 64, where compiled code expects them.
_DEPARTURES = 384
_CLAIMS, _CLAIM_SLOTS = 4096, 4096
_TEAM_WORDS, _TEAM_BYTES = _CLAIMS + 8 * _CLAIM_SLOTS, 256
TURNS, TURNS_BYTES = _TEAM_WORDS + _TEAM_BYTES * MAX_TEAMS, 1 << 20  # of a seeded schedule, on PE 0
_MAIL = TURNS + TURNS_BYTES
CONTROL_BYTES = _MAIL + (16 << 20)


class _MailboxLayout(NamedTuple):
    bell: int
    lock: int  # the length of the records follows it
    start: int
    stop: int


_TEAM_MAIL = _MailboxLayout(0, 512, _MAIL, _MAIL + (1 << 20))  # waiters read it, so it rings the doorbell
_MONITOR_MAIL = _MailboxLayout(128, 256, _TEAM_MAIL.stop, CONTROL_BYTES)


class Control:
    def __init__(self, window: Window, link: Link | None) -> None:
        self.window, self._link = window, link
        self._allocations: dict[int, Allocation] = {}  # by offset
        self.bell = Bell(self._mapping(window.me))
        self.departures = self._words(_DEPARTURES, 8, "count of PEs that have left")
        self.mailbox = Mailbox(self._mapping(window.me))
        self.team_mail = Mailbox(self._mapping(window.me), _TEAM_MAIL)
        first = next(pe for pe in range(window.n_pes) if window.mapping(pe))
        self.claims = Claims(self._mapping(first), link if first else None)
        if link is not None:
            link.handlers |= {"mail": self.mailbox.deliver, "claim": self.claims.claim, "depart": self._count_departure}
            link.handlers["team mail"] = self.team_mail.deliver

    def depart(self) -> None:
        """Add this PE to every PE's `departures`."""
        for pe in range(self.window.n_pes):
            if self._link is None or self.window.mapping(pe):
                self._count_departure(pe)
            else:
                self._link.tell(pe, "depart", pe)

    def team_words(self, handle: int) -> Pointer:
        """Symmetric int64 words for a team's barriers on streams and in kernels. A new team finds them zero."""
        return self._words(_TEAM_WORDS + _TEAM_BYTES * handle, _TEAM_BYTES, f"barrier words of team {handle}")

    def post(self, pe: int, message: object) -> None:
        if self._link is None or self.window.mapping(pe):
            Mailbox(self._mapping(pe)).deliver(pickle.dumps(message))
        else:
            self._link.tell(pe, "mail", pickle.dumps(message))

    def tell_members(self, members: Sequence[int], message: object) -> None:
        """Add to these PEs' `team_mail`."""
        pickled = pickle.dumps(message)
        for pe in members:
            if self._link is None or self.window.mapping(pe):
                Mailbox(self._mapping(pe), _TEAM_MAIL).deliver(pickled)
            else:
                self._link.tell(pe, "team mail", pickled)

    def collect(self, seconds: float) -> list[Any]:
        return self.mailbox.collect(seconds)

    def close(self) -> None:
        for allocation in self._allocations.values():
            allocation.release("went away at finalize")
        self.window.close()

    def _count_departure(self, pe: int) -> None:
        run_access(Atomic("add", 1), (), (self.departures.on(pe).region(1),))

    def _mapping(self, pe: int) -> Mapping:
        mapping = self.window.mapping(pe)
        assert mapping is not None
        return mapping

    def _words(self, offset: int, nbytes: int, name: str) -> Pointer:
        if offset not in self._allocations:
            self._allocations[offset] = Allocation.symmetric(self.window, offset, nbytes, "control", name)
        return Pointer(self._allocations[offset], 0, int64)


class Mailbox:
    """A PE's queue of pickled messages, which any process on its host can add to."""

    def __init__(self, mapping: Mapping, layout: _MailboxLayout = _MONITOR_MAIL) -> None:
        memory = np.frombuffer(memoryview(mapping), np.uint8)
        self._bytes = memory[layout.start : layout.stop]
        self._lock, self._length = memory[layout.lock : layout.lock + 16].view(np.int64).reshape(2, 1)
        self._bell = Bell(mapping, layout.bell)

    def deliver(self, message: bytes) -> None:
        record = np.frombuffer(len(message).to_bytes(8, "little") + message, np.uint8)
        with self:
            start = int(self._length[0])
            if start + record.size <= self._bytes.size:  # only a PE that has stopped reading lets its mailbox fill
                self._bytes[start : start + record.size] = record
                self._length[0] += record.size
        self._bell.ring()

    def collect(self, seconds: float) -> list[Any]:
        """The messages that have come, after waiting up to this long for the first."""
        rings = self._bell.arm()
        if not self._length[0]:
            self._bell.sleep(rings, seconds)
        return self.take()

    def take(self) -> list[Any]:
        """The messages that have come."""
        if not self._length[0]:
            return []
        with self:
            records = memoryview(self._bytes[: int(self._length[0])].tobytes())
            self._length[0] = 0
        messages = []
        while records:
            stop = 8 + int.from_bytes(records[:8], "little")
            messages.append(pickle.loads(records[8:stop]))
            records = records[stop:]
        return messages

    def __enter__(self) -> None:
        while Atomic("swap", 1)(self._lock):
            time.sleep(1e-4)

    def __exit__(self, *_: object) -> None:
        Atomic("swap", 0)(self._lock)


class Claims:
    """Lets one PE speak for all. It keeps its mapping, so it still works after finalize.

    Each host chooses one PE. On a host without PE 0, that one then asks PE 0 through `link`.
    """

    def __init__(self, mapping: Mapping, link: Link | None) -> None:
        self._link = link
        self._slots = np.frombuffer(memoryview(mapping), np.uint64, _CLAIM_SLOTS, _CLAIMS)

    def claim(self, subject: str) -> bool:
        """True for the first caller with this subject. In doubt it is true: better twice than never."""
        if not self._claim_on_host(subject):
            return False
        if self._link is None:
            return True
        if not self._link.is_open:
            time.sleep(_CLAIM_SECONDS)  # if PE 0's host has failed too, it ends the job meanwhile
            return True
        try:
            return bool(self._link.ask(0, "claim", subject, patience=_CLAIM_SECONDS))
        except (TimeoutError, Error):
            return True

    def _claim_on_host(self, subject: str) -> bool:
        key = crc32(subject.encode(errors="replace")) << 32 | len(subject) % 2**31 << 1 | 1
        for probe in range(64):
            at = ((key >> 32) + probe) % _CLAIM_SLOTS
            held = Atomic("compare_swap", key, 0)(self._slots[at : at + 1])
            if held in (0, key):
                return not held
        return True
