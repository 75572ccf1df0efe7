"""Whether the writers in a race have all stored the same bytes. Where the journal does not tell, the answer is no."""

from collections.abc import Sequence

from pyshmem.checker.advice import overlap
from pyshmem.checker.journal import AccessEntry, Actor, Spot, UpdateEntry
from pyshmem.checker.shadow_memory import ECHO, STAGING, WRITE


def all_store_the_same(actors: Sequence[Actor], one: Spot, other: Spot) -> bool:
    """Every write that the two lines make to the shared bytes counts, and any other of a launch that has one."""
    shared = overlap(one, other)
    if shared is None or not one.mode & other.mode & WRITE:
        return False
    part, sites = one._replace(low=shared[0], high=shared[1], runs=None), (one.origin.site, other.origin.site)
    accesses = ((actor, entry) for actor in actors for entry in actor.entries if type(entry) is AccessEntry)
    writes = [(actor, entry) for actor, entry in accesses if _is_write_to(entry, part)]
    launches = {actor.start for actor, entry in writes if entry.spot.origin.site in sites} - {None}
    writes = [(actor, entry) for actor, entry in writes if entry.spot.origin.site in sites or actor.start in launches]
    if len(writes) < 2 or any(entry.spot.atomic for _, entry in writes):
        return False
    if sum(not entry.spot.mode & ECHO for _, entry in writes) == 1:
        return len({actor.start for actor, _ in writes}) == 1
    values = {_stored(actor, entry, part) for actor, entry in writes}
    return len(values) == 1 and None not in values


def _is_write_to(entry: AccessEntry, part: Spot) -> bool:
    spot = entry.spot
    return spot.space == part.space and spot.mode & (WRITE | STAGING) == WRITE and overlap(spot, part) is not None


def _stored(actor: Actor, write: AccessEntry, part: Spot) -> object:
    """What a write that may be a flag has left in the part, if that was kept."""
    for contents in actor.contents:
        is_its = contents.stamp == write.stamps[0] and contents.space == part.space
        if is_its and contents.new is not None and contents.low <= part.low and part.high <= contents.high:
            return contents.new[part.low - contents.low : part.high - contents.low]
    for entry in actor.entries:
        if type(entry) is UpdateEntry and entry.stamps == write.stamps and entry.change.value is not None:
            return entry.word, write.spot.high, repr(entry.change.value)
    return None
