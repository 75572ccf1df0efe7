"""Releases and acquires between agents, and whether the host follows all that it has given to the device."""

from pyshmem.checker.journal import Clock
from pyshmem.checker.writer import Writer
from pyshmem.events.terms import FlagRound


class _Key:
    """The releases of one key. Those after an acquire go under a new name, or the replay might count them too."""

    __slots__ = ("batches", "is_acquired", "seen")

    def __init__(self) -> None:
        self.batches: list[list[int]] = []  # each one's name in the journal, and how many releases it has
        self.is_acquired = True
        self.seen: dict[tuple[Writer, int], int] = {}  # how many batches each pipe has acquired


class Handovers(dict[object, _Key]):
    def release(self, writer: Writer, key: object, pipe: int) -> None:
        released = self.get(key) or self.setdefault(key, _Key())
        if released.is_acquired:
            released.batches.append([writer.names.fresh(), 0])
            released.is_acquired = False
        released.batches[-1][1] += 1
        writer.release(released.batches[-1][0], pipe)

    def acquire(self, writer: Writer, key: object, pipe: int) -> None:
        if released := self.get(key):
            for name, count in released.batches[released.seen.get((writer, pipe), 0) :]:
                writer.acquire(name, count, pipe)
            released.seen[writer, pipe], released.is_acquired = len(released.batches), True
            if type(key) is FlagRound and len(released.seen) == key.receivers:
                del self[key]


class DeviceWork:
    """What the host does not follow yet. The device thread adds to one part before it takes from another."""

    def __init__(self) -> None:
        self.submitted: dict[object, Clock] = {}  # until a stream acquires each key: the host's transfers by then
        self.streams: dict[Writer, object] = {}  # the key of each one's last release, or None while it works
        self.launches = 0

    @property
    def is_known(self) -> bool:
        return not (self.submitted or self.streams or self.launches)

    def followed(self, key: object) -> None:
        """The host has acquired a key."""
        self.submitted.pop(key, None)
        for stream, last in tuple(self.streams.items()):
            if last is key is not None:
                del self.streams[stream]
