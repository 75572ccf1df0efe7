"""Which bytes of which member a collective's target comes from."""

from typing import NamedTuple

from pyshmem.events.terms import Meeting


class Share(NamedTuple):
    pe: int
    source: int  # bytes from the start of that PE's source
    target: int
    nbytes: int


def shares_of(meeting: Meeting, me: int) -> list[Share]:
    """A broadcast has one for each member, of which only the root gives anything."""
    exchange = meeting.exchange
    assert exchange is not None
    nbytes, rank = exchange.target.nbytes, meeting.pes.index(me)
    if exchange.source is None or exchange.givers == 1:
        return [Share(pe, 0, 0, nbytes) for pe in meeting.pes]
    length = nbytes if exchange.is_reduced else nbytes // meeting.size
    start = rank * length if exchange.source.nbytes > length else 0
    return [Share(pe, start, 0 if exchange.is_reduced else at * length, length) for at, pe in enumerate(meeting.pes)]
