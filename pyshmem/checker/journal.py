"""What a PE writes down for the replay. It is plain tuples, as they are quick to make and to send.

A lane is a number that stands for operations which complete in order. A stamp is a (lane, count) pair, and a clock maps
lanes to counts. An operation has a few stamps, and is complete for whoever has reached any of them.

Each actor (a host, a stream, or one core's run of a kernel) has a list of entries. An entry starts with its tag and a
view, which is the position of one of the clocks that the actor has acquired so far. `own` adds to the view what the
actor knows of its own lanes. The entries marked + append a new view. The tags are in `native.checker.writer`.

    ACCESS   view, own, stamps, issue, spot       `issue` is the stamp of its being issued
    RELEASE  view, own, key
    ACQUIRE  view, key, count                   + waits for that many releases of the key
    LEARN    view, own                          +
    JOIN     view, other view                   +
    UPDATE   view, own, stamps, word, operation, value, old value     `own` includes the update itself
    WAIT     view, own, stamp, condition, ((word, value), ...)        + `condition` is (needs all, comparison, dtype)
    TURN     view, name, ticket                 + acquires the key (TURN, name, the ticket before this one)
    SUSPECT  view, stamps, earlier spot, later spot       a conflict that only the world outside a core could order
"""

from typing import Any, NamedTuple

Clock = dict[int, int]
Stamp = tuple[int, int]
Stamps = tuple[Stamp, ...]
Entry = tuple[Any, ...]
Word = tuple[int, int]  # space and offset
Line = tuple[str, int]  # file and line
# PE, agent, pipe, call, line, what would complete it, and its place in a SuperKernel
Origin = tuple[int, str, str, str, Line | None, str, "Stage | None"]
Buffer = tuple[str, Line | None, int, int, int]  # name, line, offset in its space, bytes, PE
Spot = tuple[Any, int, int, bytes | None, int, int, Origin, Buffer]  # space, low, high, runs, mode, atomic type


class Stage(NamedTuple):
    """How far a core of a SuperKernel has got."""

    launch: int
    place: int  # of the kernel, among those of the launch
    kernel: str
    is_ahead: bool  # it has yet to wait for the kernel before
    has_released: bool = False  # it has let the next kernel start


class Actor(NamedTuple):
    lane: int  # of its program order
    start: object  # for a core, the key that its launch releases; otherwise None
    entries: list[Entry]
    times: list[float]  # when each wait ended. They only break ties, where the entries leave no way on
