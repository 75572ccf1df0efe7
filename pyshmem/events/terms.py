"""The values that the fields of events take."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from pyshmem.memory.pointers import Region


class Reach(Enum):
    """Who can acquire what was released. A key counts only within its reach."""

    PIPES = auto()  # the pipes of the same core: flags, queues, mutexes
    CORES = auto()  # the cores of the same launch: cross-core flags, mailboxes
    STREAMS = auto()  # the host and the streams of the same PE: tasks, events
    WORD = auto()  # any core of the same PE, in an order that only the run decides: atomics on a word
    LOCK = auto()  # any PE's host, one holder at a time. All PEs use the same key
    MESSAGE = auto()  # any PE's host: the program's own messages. The key is a `Message`, which is released once


class FlagRound(NamedTuple):
    """The key of one round of a flag that hardware counts. Each sender releases it, and each receiver acquires it."""

    counter: object  # the same for all rounds of the flag between these cores
    number: int  # from 0
    name: str  # for printing
    senders: int
    receivers: int
    capacity: int  # how many rounds the counter can hold until they are acquired


class Reveals(Enum):
    """What a program learns from the result of a wait or a test, if it looks at that."""

    NOTHING = auto()
    MATCHES = auto()  # which words met the condition
    INDEX = auto()  # one word that did
    VALUE = auto()  # what the word held


class Among(Enum):
    """Who meets."""

    CORES = auto()  # some cores of one launch
    DEVICES = auto()  # a core or a stream of each member of a team
    HOSTS = auto()  # the host of each member of a team


class Exchange(NamedTuple):
    """One member's part in a collective that moves data."""

    source: Region | None  # None if it gives nothing
    target: Region
    givers: int  # how many members its target comes from
    sent: int  # bytes to each other member
    is_reduced: bool = False  # each element of the target comes from every giver


class Meeting(NamedTuple):
    """The members' first meetings of one name belong together, as do their second, and so on."""

    call: str
    among: Among
    name: object  # for a team, its first member's handle
    size: int
    completes: bool  # the members' transfers, as a barrier does and a sync does not
    pes: tuple[int, ...] = ()  # of a team
    exchange: Exchange | None = None


class WholeInstruction(NamedTuple):
    """For a store of what earlier accesses have loaded and computed: all that as one action on the same targets.

    The store's action has it as `as_one`. Likewise, an action that holds scalar operands shows them as `scalars`.
    """

    action: Callable[..., Any]
    reads: tuple[Region, ...]


class LoopRead:
    """A read of global memory in a loop that may be a poll. `Polled` and `Used` tell later what it was."""

    def __init__(self, region: Region, unit: int) -> None:
        self.region = region
        self.unit = unit  # it gets aligned pieces of this many bytes as one. 0 if nothing of that kind is promised
        self.is_repeat = False  # the loop has read these bytes before, in vain
        self.is_shared = False  # the copy goes to global memory
        self.is_cached = False  # a scalar load, in a loop that never drops its line from the cache


class Condition(NamedTuple):
    """What a loop has found to hold for some words."""

    offsets: list[int]  # in bytes, within their allocation
    dtype: np.dtype[Any]
    comparison: int
    values: list[Any]  # one for all, or one for each
    is_exact: bool  # it is the loop's own test. Otherwise it only says that the words were as they were seen
