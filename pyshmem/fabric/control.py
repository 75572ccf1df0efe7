"""The library's own symmetric segment: each PE's mailboxes and bookkeeping words, and the host's doorbells."""

from __future__ import annotations

import pickle
import time
from binascii import crc32
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyshmem.errors import Error
from pyshmem.fabric.teams import MAX_TEAMS
from pyshmem.memory.allocations import DOORBELL_BYTES, Allocation, Mapping, Window
from pyshmem.memory.atomics import Atomic, Bell
from pyshmem.memory.dtypes import int64
from pyshmem.memory.pointers import Pointer

if TYPE_CHECKING:
    from pyshmem.fabric.network.link import Link

_CLAIM_SECONDS = 1.0  # less than a PE that has lost a claim leaves to the winner
_INCREMENT = Atomic("add", 1)

# In a PE's part of the doorbells, compiled code expects the bell at byte 0, and the latch of copies at 64.
_DEPARTURES = 128
# Byte offsets in a PE's control segment.
_MAIL_BELL = 0
_CLAIMS, _CLAIM_SLOTS = 4096, 4096
_TEAM_WORDS, _TEAM_BYTES = _CLAIMS + 8 * _CLAIM_SLOTS, 256
TURNS, TURNS_BYTES = _TEAM_WORDS + _TEAM_BYTES * MAX_TEAMS, 1 << 20  # of a seeded schedule, on PE 0
_MAIL = TURNS + TURNS_BYTES
CONTROL_BYTES = 18 << 20  # whole 2 MiB pages are the quickest to map


class _MailboxLayout(NamedTuple):
    lock: int  # the length of the records follows it
    start: int
    stop: int


_TEAM_MAIL = _MailboxLayout(512, _MAIL, _MAIL + (1 << 20))
_MONITOR_MAIL = _MailboxLayout(256, _TEAM_MAIL.stop, CONTROL_BYTES)


class Control:
    def __init__(self, window: Window, doorbells: Mapping, link: Link | None) -> None:
        self.window, self._doorbells, self._link = window, doorbells, link
        self._allocations: dict[int, Allocation] = {}  # by offset
        self.bell = self._doorbell(window.me)
        words = np.frombuffer(memoryview(doorbells), np.int64).reshape(-1, DOORBELL_BYTES // 8, 1)
        self._departures = words[:, _DEPARTURES // 8]  # for each PE, how many it knows to have left
        self.mailbox, self.team_mail = self._monitor_mailbox(window.me), self._team_mailbox(window.me)
        first = next(pe for pe in range(window.n_pes) if window.mapping(pe))
        self.claims = Claims(self._mapping(first), link if first else None)
        if link is not None:
            link.handlers |= {"mail": self.mailbox.deliver, "claim": self.claims.claim, "depart": self._count_departure}
            link.handlers["team mail"] = self.team_mail.deliver

    def depart(self) -> None:
        """Tell every PE that this one has left."""
        for pe in range(self.window.n_pes):
            if self._link is None or self.window.mapping(pe):
                self._count_departure(pe)
            else:
                self._link.tell(pe, "depart", pe)

    def have_all_departed(self) -> bool:
        return bool(Atomic("fetch")(self._departures[self.window.me]) == self.window.n_pes)

    def team_words(self, handle: int) -> Pointer:
        """Symmetric int64 words for a team's barriers on streams and in kernels. A new team finds them zero."""
        return self._words(_TEAM_WORDS + _TEAM_BYTES * handle, _TEAM_BYTES, f"barrier words of team {handle}")

    def post(self, pe: int, message: object) -> None:
        self._send(pe, self._monitor_mailbox, "mail", pickle.dumps(message))

    def tell_members(self, members: Sequence[int], message: object) -> None:
        """Add to these PEs' `team_mail`."""
        pickled = pickle.dumps(message)
        for pe in members:
            self._send(pe, self._team_mailbox, "team mail", pickled)

    def _send(self, pe: int, mailbox_of: Callable[[int], Mailbox], handler: str, pickled: bytes) -> None:
        if self._link is None or self.window.mapping(pe):
            mailbox_of(pe).deliver(pickled)
        else:
            self._link.tell(pe, handler, pickled)

    def collect(self, seconds: float) -> list[Any]:
        return self.mailbox.collect(seconds)

    def close(self) -> None:
        for allocation in self._allocations.values():
            allocation.release("went away at finalize")
        self.window.close()

    def _count_departure(self, pe: int) -> None:
        if _INCREMENT(self._departures[pe]) == self.window.n_pes - 1:
            self._doorbell(pe).ring()

    def _doorbell(self, pe: int) -> Bell:
        return Bell(self._doorbells, pe * DOORBELL_BYTES)

    def _monitor_mailbox(self, pe: int) -> Mailbox:
        return Mailbox(self._mapping(pe), _MONITOR_MAIL, Bell(self._mapping(pe), _MAIL_BELL))

    def _team_mailbox(self, pe: int) -> Mailbox:
        """Waiters read it, so it rings the doorbell."""
        return Mailbox(self._mapping(pe), _TEAM_MAIL, self._doorbell(pe))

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

    def __init__(self, mapping: Mapping, layout: _MailboxLayout, bell: Bell) -> None:
        memory = np.frombuffer(memoryview(mapping), np.uint8)
        self._bytes = memory[layout.start : layout.stop]
        self._lock, self._length = memory[layout.lock : layout.lock + 16].view(np.int64).reshape(2, 1)
        self._bell = bell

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
