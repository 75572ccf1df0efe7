"""Teams that span hosts.

Each host has a whole board. What a member writes in its slot is also sent to one member on every other host, its
proxy there, which writes it on that host's board. So meetings, short collectives and their reports are those of one
host. Long data crosses to each host once, after a meeting has shown that every member is in the same call.
"""

from binascii import crc32
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from mpi4py.MPI import Request

from pyshmem.events.door import Door
from pyshmem.fabric.collectives import CollectiveGroup, reduce_regions
from pyshmem.fabric.network.link import Bytes, Link
from pyshmem.fabric.teams import Team, TeamWait
from pyshmem.fabric.waits import Waits
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.dtypes import DataType, uint8
from pyshmem.memory.pointers import Pointer, Region

_SLOT_BYTES = 4096  # up to here, a member's data travels with its arrival


class SpanningTeam(Team):
    """`hosts` has the PEs of each host. `local` has the members on this one, unless this PE is alone."""

    def __init__(
        self,
        door: Door,
        waits: Waits,
        handles: Sequence[int],
        members: Sequence[int],
        group: CollectiveGroup,
        link: Link,
        hosts: list[list[int]],
        local: Team | None,
    ) -> None:
        super().__init__(door, waits, handles, members, group)
        self._link, self._local = link, local
        by_host = [[rank for rank, pe in enumerate(members) if pe in host] for host in map(set, hosts)]
        self._here = next(ranks for ranks in by_host if self.rank in ranks)
        self._place = self._here.index(self.rank)
        self._proxies = [
            members[ranks[self._place % len(ranks)]] for ranks in by_host if ranks and ranks is not self._here
        ]
        # For each member, the place on this host of the PE that has its data first: itself, or its proxy.
        self._holders = {rank: at % len(self._here) for ranks in by_host for at, rank in enumerate(ranks)}
        self._remote = [rank for rank in range(self.size) if rank not in self._here]
        self._represented = [rank for rank in self._remote if self._holders[rank] == self._place]
        # The same address comes again only after every member has closed this team. Its last messages then travel
        # ahead of the offers that the new team waits for.
        self._address = f"team {handles[0]} {crc32(repr((self.members, self.handles)).encode())}"
        link.handlers[self._address] = group.deliver
        group.relay = self._relay
        group.stalled = lambda: waits.block(_SpanningWait(self, group, link))

    def close(self) -> None:
        if self.open_group is not None:
            self.open_group.relay = None
            self._link.handlers.pop(self._address, None)
            if self._local is not None:
                self._local.close()
        super().close()

    def _relay(self, round: int, slot: bytes) -> None:
        for proxy in self._proxies:
            self._link.tell(proxy, self._address, self.rank, round, slot)

    def _move(self, collective: str, target: Region, source: Region, count: int, op: str, root: int) -> None:
        nbytes = count * source.dtype.itemsize
        if nbytes * (self.size if collective in ("alltoall", "reduce_scatter") else 1) <= _SLOT_BYTES:
            return super()._move(collective, target, source, count, op, root)
        reduces = collective in ("allreduce", "reduce_scatter")
        call = collective, count, source.dtype, op if reduces else None, root if collective == "broadcast" else None
        self.group.exchange(call, _signature(call), b"")
        to, origin = target.view(True).view(np.uint8), source.view().view(np.uint8)
        if collective == "broadcast":
            self._broadcast(to[:nbytes], origin[:nbytes], root)
        elif collective == "allgather":
            self._allgather(self._rows(to, nbytes), origin[:nbytes])
        elif collective == "alltoall":
            self._alltoall(self._rows(to, nbytes), self._rows(origin, nbytes))
        elif collective == "reduce_scatter":
            self._reduce_scatter(to[:nbytes], self._rows(origin, nbytes), source.dtype, op)
        else:
            self._allreduce(to[:nbytes], origin[:nbytes], source.dtype, op)

    def _rows(self, data: Bytes, nbytes: int) -> Bytes:
        return data[: self.size * nbytes].reshape(self.size, nbytes)

    def _broadcast(self, target: Bytes, source: Bytes, root: int) -> None:
        if root == self.rank:
            self._link.finish(self._send_to_proxies(source))
            target[:] = source
        elif root in self._represented:
            self._link.finish(self._link.start_receive(target, self.members[root], self.handles[root]))
        self._on_host("broadcast", target, target, target.size, self._holders[root])

    def _allgather(self, target: Bytes, source: Bytes) -> None:
        if not np.may_share_memory(target, source):  # otherwise it is this member's block already
            target[self.rank] = source  # first: a pause in the sends would stall both ends
        requests = []
        for rank in self._represented:
            requests += self._link.start_receive(target[rank], self.members[rank], self.handles[rank])
        requests += self._send_to_proxies(source)
        self._link.finish(requests)
        if self._local is not None:
            self._share_on_host(target)

    def _share_on_host(self, blocks: Bytes) -> None:
        """Each block is with its holder. A run with one block of each PE here, in their order, is an allgather."""
        places, rank = list(range(len(self._here))), 0
        while rank < self.size:
            if [self._holders.get(rank + place) for place in places] == places:
                run = blocks[rank : rank + len(places)]
                self._on_host("allgather", run, run[self._place], blocks.shape[1])
                rank += len(places)
            else:
                self._on_host("broadcast", blocks[rank], blocks[rank], blocks.shape[1], self._holders[rank])
                rank += 1

    def _alltoall(self, target: Bytes, source: Bytes) -> None:
        requests, here, nbytes = [], self._here, source.shape[1]
        if np.may_share_memory(target, source):
            source = source.copy()
        for rank in self._remote:
            requests += self._link.start_receive(target[rank], self.members[rank], self.handles[rank])
        for rank in self._remote:
            requests += self._link.start_send(source[rank], self.members[rank], self.handle)
        self._link.finish(requests)
        if self._local is None:
            target[self.rank] = source[self.rank]
        elif here[-1] - here[0] == len(here) - 1:
            rows = slice(here[0], here[-1] + 1)
            self._on_host("alltoall", target[rows], source[rows], nbytes)
        else:
            packed = source[here]
            self._on_host("alltoall", packed, packed, nbytes)
            target[here] = packed

    def _reduce_scatter(self, target: Bytes, source: Bytes, dtype: DataType, op: str) -> None:
        """Partial sums would save traffic, but would round differently from the same team on one host."""
        parts = np.empty_like(source)
        self._alltoall(parts, source)
        reduce_regions(_region(target, dtype), [_region(part, dtype) for part in parts], op)

    def _allreduce(self, target: Bytes, source: Bytes, dtype: DataType, op: str) -> None:
        share = target.size // dtype.itemsize // self.size * dtype.itemsize
        if share:
            shares = self._rows(target, share)
            self._reduce_scatter(shares[self.rank], self._rows(source, share), dtype, op)
            self._allgather(shares, shares[self.rank])
        if share * self.size < target.size:
            to, origin = (_region(data[share * self.size :], dtype) for data in (target, source))
            self.group.run("allreduce", to, origin, to.count, op, 0)

    def _send_to_proxies(self, data: Bytes) -> list[Request]:
        return [request for proxy in self._proxies for request in self._link.start_send(data, proxy, self.handle)]

    def _on_host(self, collective: str, target: Bytes, source: Bytes, nbytes: int, root: int = 0) -> None:
        if self._local is not None:
            self._local.group.run(collective, _region(target), _region(source), nbytes, "sum", root)


class _SpanningWait(TeamWait):
    def __init__(self, team: Team, group: CollectiveGroup, link: Link) -> None:
        super().__init__(team, group)
        self._link = link

    def withdraw(self) -> None:
        super().withdraw()
        self._link.settle()


@lru_cache
def _signature(call: tuple[str, int, DataType, str | None, int | None]) -> int:
    return crc32(f"{call}{call[2].dtype}".encode())


def _region(data: Bytes, dtype: DataType = uint8) -> Region:
    return Pointer(Allocation(data, "array", "a collective's data"), 0, dtype).region(data.size // dtype.itemsize)
