"""Before the replay: the received messages whose sending no journal has."""

from collections.abc import Sequence

from pyshmem.checker.journal import AcquireEntry, Actor, Entry, LearnEntry, ReleaseEntry
from pyshmem.events.messages import Message


def without_unsent(actors: Sequence[Actor]) -> Sequence[Actor]:
    """Such a message was sent before the journals began, or in a way that is not seen. It orders nothing."""
    entries = [entry for actor in actors if actor.start is None for entry in actor.entries]
    unsent = {entry.key for entry in entries if type(entry) is AcquireEntry and type(entry.key) is Message}
    if unsent:
        unsent -= {entry.key for entry in entries if type(entry) is ReleaseEntry}
    if not unsent:
        return actors

    def settled(entry: Entry) -> Entry:
        return LearnEntry(entry.view, {}) if type(entry) is AcquireEntry and entry.key in unsent else entry

    return [actor._replace(entries=list(map(settled, actor.entries))) for actor in actors]
