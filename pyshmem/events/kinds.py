# Compiled: an observed run makes one for every instruction and flag.
"""The kinds of event. An event says what happened to the ordering, never which API did it.

`call` is only for printing. `pipe` is None on the host and on a stream.
"""

from dataclasses import dataclass
from typing import Any, final

from pyshmem.base.pipes import PipeID
from pyshmem.events.routes import Engine, Route
from pyshmem.events.terms import Condition, LoopRead, Meeting, Reach, Reveals
from pyshmem.location.sites import Site
from pyshmem.memory.access import Action
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.atomics import Watch
from pyshmem.memory.pointers import Region


class Event:
    """The door fills these in."""

    agent: Any  # a core, a stream, or None for the host
    site: Site | None


@final
class Access(Event):
    """An instruction or a transfer was issued."""

    call: str
    pipe: PipeID | None
    action: Action
    reads: tuple[Region, ...]
    writes: tuple[Region, ...]
    size: int  # the work done: the bytes of the largest region, or a product's multiplications
    route: Route
    result: Any  # what the action returned, such as an atomic's old value
    old_bytes: bytes | None  # from the first to the last byte of a short write to global memory, if the door keeps them
    new_bytes: bytes | None  # likewise. For an accumulation, its operands
    loop_read: LoopRead | None
    is_in_poll: bool


@final
@dataclass
class Release(Event):
    """All that the pipe has been given so far precedes whatever acquires the key later."""

    key: object
    reach: Reach
    pipe: PipeID | None = None


@final
@dataclass
class Acquire(Event):
    """What the pipe is given from now on follows every release of the key so far. PIPE_S holds the whole core."""

    call: str
    key: object
    reach: Reach
    pipe: PipeID | None = None


@final
@dataclass
class Drain(Event):
    """A pipe finishes its work before it starts more. For PIPE_ALL, the core waits until every pipe has."""

    call: str
    pipe: PipeID


@final
@dataclass
class Flush(Event):
    """A core writes back and drops the lines of its scalar cache that hold these bytes, or all lines."""

    lines: Region | None


@final
@dataclass
class Complete(Event):
    """The agent's transfers on an engine that is no pipe are done: those with one PE, or on one context."""

    engine: Engine
    peer: int | None = None
    context: object = None


@final
@dataclass
class Fence(Event):
    """A context's earlier puts and atomics land before its later ones to the same PE."""

    context: object


@final
@dataclass
class Waited(Event):
    """A wait for words has ended, or a test has looked at them once."""

    call: str
    watch: Watch
    is_test: bool = False
    reveals: Reveals = Reveals.NOTHING
    result: Any = None
    is_checked: bool = True  # false for the library's own words


@final
@dataclass
class Polled(Event):
    """A loop that can end on what it has read has looked at some words of that read."""

    call: str
    read: LoopRead
    conditions: list[Condition]
    ends: bool | None  # whether they end the loop. None if that is not known
    loop: Site
    is_certain: bool  # it is a poll. If not, it may walk through data, unless someone sees it spin
    has_spun: bool  # it is the first to show that
    is_repeat: bool  # the loop found the same in its last turn


@final
@dataclass
class Used(Event):
    """The program uses bytes of a loop's read that decide no exit. For these, it was a plain read."""

    read: LoopRead
    offsets: Any  # an array, with each byte's offset in the allocation


@final
@dataclass
class Arrive(Event):
    """The agent has come to a meeting. No member leaves before all have come."""

    meeting: Meeting


@final
@dataclass
class Leave(Event):
    meeting: Meeting


@final
@dataclass
class Fork(Event):
    """The host or a stream starts a launch."""

    launch: Any


@final
class Begin(Event):
    """A core starts to run its launch."""


@final
class End(Event):
    """A core has run to its end, which completes its transfers."""


@final
@dataclass
class Join(Event):
    """The agent that started a launch goes on. If it has abandoned the launch, an error is on its way."""

    launch: Any
    is_abandoned: bool = False


@final
@dataclass
class SubKernel(Event):
    """How far a core of a SuperKernel has got. The core's `launch` is now that of the sub-kernel."""

    is_ahead: bool  # it has yet to wait for the kernel before
    has_released: bool  # it has let the next kernel start


@final
@dataclass
class Allocate(Event):
    """A queue hands a buffer to the kernel."""

    buffer: Allocation


@final
@dataclass
class Free(Event):
    """The kernel gives a buffer back, and must not use it until it is allocated again."""

    buffer: Allocation


@final
@dataclass
class Conflict(Event):
    """Threads within one instruction, which only their front end can tell apart, have raced."""

    finding: Any


# Calling a class takes longer than telling its event, so the commonest kinds are made by these.


def new_release(key: object, reach: Reach, pipe: PipeID) -> Release:
    event: Release = Release.__new__(Release)
    event.key, event.reach, event.pipe = key, reach, pipe
    return event


def new_acquire(call: str, key: object, reach: Reach, pipe: PipeID) -> Acquire:
    event: Acquire = Acquire.__new__(Acquire)
    event.call, event.key, event.reach, event.pipe = call, key, reach, pipe
    return event


def new_drain(call: str, pipe: PipeID) -> Drain:
    event: Drain = Drain.__new__(Drain)
    event.call, event.pipe = call, pipe
    return event


def new_flush(lines: Region | None) -> Flush:
    event: Flush = Flush.__new__(Flush)
    event.lines = lines
    return event


def new_allocate(buffer: Allocation) -> Allocate:
    event: Allocate = Allocate.__new__(Allocate)
    event.buffer = buffer
    return event


def new_free(buffer: Allocation) -> Free:
    event: Free = Free.__new__(Free)
    event.buffer = buffer
    return event
