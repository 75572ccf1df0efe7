"""What a PE writes down for the replay.

A lane is a number that stands for operations which complete in order. A stamp is a (lane, count) pair, and a clock maps
lanes to counts. An operation has a few stamps, and is complete for whoever has reached any of them.

Each actor (a host, a stream, or one core's run of a kernel) has a list of entries. An entry's `view` is the position
of one of the clocks that the actor has acquired so far, and `own` adds what the actor knows of its own lanes.
"""

from typing import Any, NamedTuple

from pyshmem.events.terms import FlagRound
from pyshmem.location.sites import Site

Clock = dict[int, int]
Stamp = tuple[int, int]
Stamps = tuple[Stamp, ...]
Word = tuple[int, int]  # space and offset
LATEST = -1  # the view of an actor that has no pipes


class FusedKernel(NamedTuple):
    """How far a core of a SuperKernel has got."""

    launch: int
    place: int  # of the kernel, among those of the launch
    kernel: str
    is_ahead: bool  # it has yet to wait for the kernel before
    has_released: bool  # it has let the next kernel start


class Origin(NamedTuple):
    """Who made an access, for a report."""

    pe: int
    agent: str
    pipe: str
    call: str
    site: Site | None
    completion: str  # what would complete it, if it is not complete at once
    fused: FusedKernel | None


class BufferInfo(NamedTuple):
    name: str
    site: Site | None
    offset: int  # in its space
    nbytes: int
    pe: int


class Spot(NamedTuple):
    """The bytes of one access."""

    space: Any  # None in local memory
    low: int
    high: int
    runs: bytes | None  # as `footprint` gives them
    mode: int
    atomic: int  # as `atomic_type` gives it, or 0
    origin: Origin
    buffer: BufferInfo


class Change(NamedTuple):
    """What an update did to its word. `old` is None if that is not known."""

    operation: str
    value: Any
    old: Any


class Turn(NamedTuple):
    """The key that one holder of a lock releases."""

    name: object
    ticket: int


class AccessEntry(NamedTuple):
    view: int
    own: Clock | None
    stamps: Stamps
    issue: Stamp  # of its being issued
    spot: Spot


class UpdateEntry(NamedTuple):
    view: int
    own: Clock  # with the update itself
    stamps: Stamps
    word: Word
    change: Change


class ReleaseEntry(NamedTuple):
    view: int
    own: Clock
    key: object


class SuspectEntry(NamedTuple):
    """A conflict within a block that only the world outside could order."""

    view: int
    stamps: Stamps  # of the earlier access
    earlier: Spot
    later: Spot


class CountEntry(NamedTuple):
    """A set of a flag that hardware counts, or a wait that has taken one. Other entries say what they order."""

    view: int
    own: Clock | None  # of a set
    stamp: Stamp
    is_set: bool
    round: FlagRound
    origin: Origin


# Each of these appends a new view.


class AcquireEntry(NamedTuple):
    view: int
    key: object
    releases: int  # how many it waits for


class LearnEntry(NamedTuple):
    view: int
    own: Clock


class JoinEntry(NamedTuple):
    view: int
    other_view: int


class TurnEntry(NamedTuple):
    """It acquires the turn of the same name that has the ticket before."""

    view: int
    turn: Turn


class WaitEntry(NamedTuple):
    view: int
    own: Clock
    stamp: Stamp
    needs_all: bool
    comparison: int
    dtype: str  # such as "i4"
    words: tuple[tuple[Word, Any], ...]  # each with the value that it is compared to
    origin: Origin
    seen: Any = None  # in its word, if it has only one. It orders nothing, but may tell what the word held at first


class DoubtfulPollEntry(NamedTuple):
    """Before the replay it becomes its waits, if the loop has been seen to spin, and otherwise its reads."""

    view: int
    loop: Site
    has_spun: bool
    waits: tuple[WaitEntry, ...]
    reads: tuple[AccessEntry | SuspectEntry, ...]


Entry = (
    AccessEntry
    | UpdateEntry
    | ReleaseEntry
    | SuspectEntry
    | CountEntry
    | AcquireEntry
    | LearnEntry
    | JoinEntry
    | TurnEntry
    | WaitEntry
    | DoubtfulPollEntry
)


class Contents(NamedTuple):
    """What a plain write would tell a wait that saw it. The entries hold no data, so that like rounds look alike."""

    stamp: Stamp  # the first of its access
    known: Clock  # what was complete before it, on its actor's own lanes
    unit: int  # it lands in aligned pieces of this many bytes. 0 if only a word is promised to be whole
    space: int
    low: int
    high: int
    operation: str  # "swap", or that of an accumulation
    new: bytes | None
    old: bytes | None

    def covers(self, word: Word) -> bool:
        return word[0] == self.space and self.low <= word[1] < self.high


class Actor(NamedTuple):
    lane: int  # of its program order
    start: object  # for a core, the key that its launch releases; otherwise None
    entries: list[Entry]
    times: list[float]  # when each wait ended. They only break ties, where the entries leave no way on
    contents: list[Contents]
