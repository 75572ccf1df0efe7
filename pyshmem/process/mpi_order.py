"""Which messages each call of MPI sends and receives."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pyshmem.events.messages import Message, Messages

ALL, FROM_ROOT, TO_ROOT, EARLIER, NEIGHBOURS = "all", "from the root", "to the root", "earlier ranks", "neighbours"
Completion = Callable[[Any], object]  # called with its status, when the program learns that an operation is complete


class _Communicator(NamedTuple):
    order: object  # which made this
    name: object  # the same on all its ranks
    peers: list[int | None]  # the PE of each rank that it can address, if that is one

    def pe(self, rank: Any) -> int | None:
        return self.peers[rank] if isinstance(rank, int | np.integer) and 0 <= rank < len(self.peers) else None


class MpiOrder:
    """`everyone` is the communicator whose ranks are the PEs. `team_sync` gives the sync of a team with these PEs."""

    def __init__(
        self, mpi: Any, everyone: Any, messages: Messages, team_sync: Callable[[set[int]], Callable[[], None] | None]
    ) -> None:
        self.mpi, self._everyone, self._messages, self._team_sync = mpi, everyone, messages, team_sync
        self.endings: dict[object, Completion] = {}  # by the handle of a request
        self.beginnings: dict[object, Callable[[], Completion]] = {}  # of persistent requests
        self._made: Counter[object] = Counter()  # communicators, by their members
        self._unmatched: Counter[object] = Counter()  # open receives with a wildcard, by what they ask for

    def name(self, comm: Any, is_new: bool = True) -> _Communicator:
        """Those that were made unseen are told apart only by their members."""
        own = self._pes(comm.Get_group())
        peers = self._pes(comm.Get_remote_group()) if comm.Is_inter() else own
        members = tuple(sorted({pe for pe in own + peers if pe is not None}))
        self._made[members] += is_new
        number = self._made[members] if is_new else -(comm == self.mpi.COMM_WORLD)
        known = _Communicator(self, ("MPI", members, number), peers)
        comm.Set_attr(_attribute(self.mpi), known)
        return known

    def sync_of(self, comm: Any) -> Callable[[], None] | None:
        return None if comm.Is_inter() else self._team_sync({pe for pe in self._known(comm).peers if pe is not None})

    def collective(self, call: str, pattern: str, comm: Any, given: dict[str, Any], is_blocking: bool) -> Completion:
        known, ranks = self._known(comm), self._givers(pattern, comm, given.get("root", 0))
        counts = _counts(given.get("recvbuf", given.get("buf")), len(ranks), "scatter" not in call.lower())
        givers = [known.pe(rank) for rank, count in zip(ranks, counts, strict=True) if count]
        awaited = self._messages.enter(known.name, [pe for pe in givers if pe is not None])
        return lambda status: self._messages.receive(call, awaited)

    def exchange(self, call: str, comm: Any, given: dict[str, Any], is_blocking: bool) -> Completion:
        """A send, a receive, or both."""
        known, messages, awaited = self._known(comm), self._messages, []
        if (receiver := known.pe(given.get("dest"))) is not None:
            sent = messages.send((known.name, _whole(given.get("sendtag", given.get("tag", 0)))), receiver)
            awaited = [_request_for(sent)] if "ssend" in call.lower() else []
        if "recv" not in call.lower():
            return lambda status: messages.receive(call, awaited)
        source, tag = given.get("source", self.mpi.ANY_SOURCE), given.get("recvtag", given.get("tag", self.mpi.ANY_TAG))
        return self._receive(call, known, _whole(source), _whole(tag), is_blocking)

    def probed(self, call: str, comm: Any, status: Any, takes: bool) -> None:
        known = self._known(comm)
        if (sender := known.pe(status.source)) is not None:
            self._messages.receive(call, [self._messages.expect((known.name, status.tag), sender, takes)])

    def _receive(self, call: str, known: _Communicator, source: Any, tag: Any, is_blocking: bool) -> Completion:
        """Receives get their messages in the order of their posting. Behind a wildcard, only the end tells which."""
        messages, any_source, any_tag = self._messages, self.mpi.ANY_SOURCE, self.mpi.ANY_TAG
        asked, expected = (known.name, source, tag), None
        rivals = [(known.name, any_source, tag), (known.name, source, any_tag), (known.name, any_source, any_tag)]
        is_wild = asked in rivals
        if is_wild:
            self._unmatched[asked] += 1
        elif (sender := known.pe(source)) is not None and not any(self._unmatched[rival] for rival in rivals):
            expected = messages.expect((known.name, tag), sender)
            messages.give(_request_for(expected))

        def end(status: Any) -> None:
            if is_wild:
                self._unmatched[asked] -= 1
            if not is_blocking and status.Is_cancelled():
                if expected is not None:
                    messages.cancel((known.name, tag), expected.sender)
            elif expected is not None:
                messages.receive(call, [expected])
            elif (sender := known.pe(status.source)) is not None:
                found = messages.expect((known.name, status.tag), sender)
                if is_blocking:
                    messages.give(_request_for(found))
                messages.receive(call, [found])

        return end

    def _givers(self, pattern: str, comm: Any, root: Any) -> Sequence[int]:
        everyone = range(len(self._known(comm).peers))
        if pattern == FROM_ROOT:
            return [root]
        if pattern == TO_ROOT:
            return everyone if root == (self.mpi.ROOT if comm.Is_inter() else comm.rank) else ()
        if pattern == NEIGHBOURS:
            return comm.inedges  # type: ignore[no-any-return]
        return range(comm.rank) if pattern == EARLIER else everyone

    def _known(self, comm: Any) -> _Communicator:
        known: _Communicator | None = comm.Get_attr(_attribute(self.mpi))
        return known if known is not None and known.order is self else self.name(comm, is_new=False)

    def _pes(self, group: Any) -> list[int | None]:
        everyone = self._everyone.Get_group()
        ranks = group.Translate_ranks(None, everyone)
        group.Free()
        everyone.Free()
        return [None if rank == self.mpi.UNDEFINED else rank for rank in ranks]


@cache
def _attribute(mpi: Any) -> int:
    return mpi.Comm.Create_keyval()  # type: ignore[no-any-return]


def _whole(number: Any) -> int | None:
    """MPI itself refuses what is no number."""
    return number.__index__() if hasattr(number, "__index__") else None


def _request_for(message: Message) -> Message:
    """A synchronous send ends only after its receive has been posted, as if that had sent a message back."""
    return message._replace(channel=("posted", message.channel))


def _counts(buffer: Any, givers: int, is_by_giver: bool) -> Sequence[int]:
    """Whether each giver gives anything: MPI need not wait for an empty message."""
    data, counts = (*buffer, None)[:2] if isinstance(buffer, list | tuple) and buffer else (buffer, None)
    if isinstance(counts, tuple) and len(counts) == 2 and not isinstance(counts[0], int | np.integer):
        counts = counts[0]  # the other is the displacements
    if is_by_giver and isinstance(counts, list | tuple | np.ndarray) and np.shape(counts) == (givers,):
        return list(counts) if not isinstance(counts, tuple) or givers != 2 else [1, 1]
    is_empty = (isinstance(data, np.ndarray) and not data.size) or (isinstance(counts, int) and not counts)
    return [not is_empty] * givers
