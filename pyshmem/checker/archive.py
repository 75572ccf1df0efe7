"""The older parts of a PE's journal, compressed, as a loop with no barrier cannot drop them. Journals travel so too."""

import threading
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from pyshmem.checker.journal import Actor, BufferInfo, Contents, DoubtfulPollEntry, Origin, WaitEntry
from pyshmem.checker.packing import decode, encode

Awaited = dict[int, set[int]]  # the offsets of awaited words, by space
_SHARED = Origin, BufferInfo
_SHORT_WRITE, _WORTH_COMPRESSING = 64, 1024  # bytes


class _Packed(NamedTuple):
    data: bytes
    objects: list[Any]
    is_compressed: bool

    def value(self) -> Any:
        return decode(zlib.decompress(self.data) if self.is_compressed else self.data, self.objects)


class Chunk(NamedTuple):
    """Some actors, or a stretch of each. Like rounds give equal `entries`, whatever their times and data."""

    entries: _Packed
    position: int | None  # where they belong among their actor's, if not after those of the chunks before
    times: _Packed
    short_writes: _Packed
    long_writes: _Packed  # each with the place of its actor. Few are ever looked at


class Archive:
    def __init__(self) -> None:
        self.chunks: list[Chunk] = []
        self.size = 0  # in entries
        self.lock = threading.RLock()  # held while entries move here, as another thread may want them all
        self._awaited: Awaited = {}

    def add(self, actors: Sequence[Actor], position: int | None = None) -> None:
        self.chunks.append(packed(actors, position))
        self.size += sum([len(actor.entries) for actor in actors])
        self.awaited(actors)

    def awaited(self, latest: Sequence[Actor]) -> Awaited:
        """The words that are waited for, here or by these actors."""
        for actor in latest:
            waits = [entry for entry in actor.entries if type(entry) is WaitEntry]
            waits += [wait for entry in actor.entries if type(entry) is DoubtfulPollEntry for wait in entry.waits]
            for space, offset in {word for wait in waits for word, _ in wait.words}:
                self._awaited.setdefault(space, set()).add(offset)
        return self._awaited


def packed(actors: Sequence[Actor], position: int | None = None) -> Chunk:
    short: list[list[Contents]] = [[] for _ in actors]
    long = []
    for at, actor in enumerate(actors):
        for write in actor.contents:
            if len(write.new or write.old or b"") > _SHORT_WRITE:
                long.append((at, write))
            else:
                short[at].append(write)
    entries = [(actor.lane, actor.start, actor.entries) for actor in actors]
    return Chunk(_pack(entries), position, _pack([actor.times for actor in actors]), _pack(short), _pack(long))


def with_flags_only(chunks: Iterable[Chunk], awaited: Sequence[Awaited]) -> list[Chunk]:
    """Without the bytes of the long writes that cover no word that any PE waits for."""

    @cache
    def offsets_in(space: int) -> list[int]:
        return sorted(set().union(*[words.get(space, ()) for words in awaited]))

    def is_flag(write: Contents) -> bool:
        return bisect_left(offsets := offsets_in(write.space), write.low) < bisect_left(offsets, write.high)

    def flags_among(writes: _Packed) -> _Packed:
        return _pack([each for each in writes.value() if is_flag(each[1])])

    return [chunk._replace(long_writes=flags_among(chunk.long_writes)) for chunk in chunks]


def unpacked(chunks: Sequence[Chunk], latest: Sequence[Actor] = ()) -> list[Actor]:
    """The actors with all their entries. `latest` has what is not packed."""
    if not chunks:
        return list(latest)
    whole: dict[object, Actor] = {}
    parts = [(part, chunk.position) for chunk in chunks for part in _parts(chunk)]
    for part, position in [*parts, *[(copied(actor), None) for actor in latest]]:
        actor = whole.setdefault((part.lane, part.start), part)
        if actor is not part:
            at = len(actor.entries) if position is None else position
            actor.entries[at:at] = part.entries
            actor.times.extend(part.times)
            actor.contents.extend(part.contents)
    return list(whole.values())


def copied(actor: Actor) -> Actor:
    return Actor(actor.lane, actor.start, actor.entries[:], actor.times[:], actor.contents[:])


def _parts(chunk: Chunk) -> list[Actor]:
    times, contents = chunk.times.value(), chunk.short_writes.value()
    for at, write in chunk.long_writes.value():
        contents[at].append(write)
    return [
        Actor(lane, start, entries, times[at], contents[at])
        for at, (lane, start, entries) in enumerate(chunk.entries.value())
    ]


def _pack(value: object) -> _Packed:
    data, objects = encode(value, _SHARED)
    is_long = len(data) >= _WORTH_COMPRESSING
    return _Packed(zlib.compress(data, 1) if is_long else data, objects, is_long)
