"""Teams that span hosts.

Each host has a whole board. What a member writes in its slot is also sent to one member on every other host, its
proxy there, which writes it on that host's board. So meetings, short collectives and their reports are those of one
host. Long data crosses to each host once, after a meeting has shown that every member is in the same call.
"""

from __future__ import annotations

from binascii import crc32
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pyshmem.base.dtypes import uint8
from pyshmem.fabric.network.link import Bytes, Link
from pyshmem.fabric.teams import Meeting, Team
from pyshmem.native.address import Pointer, Region
from pyshmem.native.group import Group, reduce_regions
from pyshmem.native.memory import Allocation

if TYPE_CHECKING:
    from pyshmem.fabric.pe import PE

_SLOT_BYTES = 4096  # up to here, a member's data travels with its arrival


class SpanningTeam(Team):
    """`hosts` has the team's ranks on each host. `local` has its members on this one, unless this PE is alone."""

    def __init__(
        self,
        pe: PE,
        handle: int,
        members: Sequence[int],
        group: Group,
        link: Link,
        hosts: list[list[int]],
        local: Team | None,
    ) -> None:
        super().__init__(pe, handle, members, group)
        self._link, self._local = link, local
        self._here = next(ranks for ranks in hosts if self.rank in ranks)
        self._place = self._here.index(self.rank)
        self._proxies = [members[ranks[self._place % len(ranks)]] for ranks in hosts if ranks is not self._here]
        # For each member, the place on this host of the PE that has its data first: itself, or its proxy.
        self._holders = {rank: at % len(self._here) for ranks in hosts for at, rank in enumerate(ranks)}
        self._remote = [rank for rank in range(self.size) if rank not in self._here]
        self._address = f"team {handle} {crc32(repr(self.members).encode())}"
        link.handlers[self._address] = group.deliver
        group.relay = self._relay
        group.stalled = lambda: pe.waits.block(_Meeting(self, group, link))

    def close(self) -> None:
        if self._group is not None:
            self._group.relay = None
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
        self.group.exchange(call, crc32(f"{call}{source.dtype.dtype.str}".encode()), b"")
        to, origin = (Pointer(region.allocation, region.offset, uint8) for region in (target, source))
        if collective == "broadcast":
            self._spread({root: to.region(nbytes)}, origin.region(nbytes))
        elif collective == "allgather":
            self._spread(dict(enumerate(self._blocks(to, nbytes))), origin.region(nbytes))
        elif collective == "alltoall":
            self._alltoall(to, origin, nbytes)
        elif collective == "reduce_scatter":
            self._reduce_scatter(to.view(source.dtype), origin, count, op)
        else:
            self._allreduce(to.view(source.dtype), origin.view(source.dtype), count, op)

    def _spread(self, blocks: dict[int, Region], mine: Region) -> None:
        """Fill each of these members' blocks, on every member, with that member's data."""
        link, requests = self._link, []
        own = blocks.get(self.rank)
        data = mine.view()
        if own is not None and any(_overlap(mine, block) for block in blocks.values()):
            own.view(True)[:] = data
            own, data = None, own.view()
        for rank in self._remote:
            if rank in blocks and self._holders[rank] == self._place:
                requests += link.start_receive(blocks[rank].view(True), self.members[rank], self.handle)
        if self.rank in blocks:
            for proxy in self._proxies:
                requests += link.start_send(data, proxy, self.handle)
        if own is not None:
            own.view(True)[:] = data
        link.finish(requests)
        if self._local is not None:
            for rank, block in blocks.items():
                self._local.group.run("broadcast", block, block, block.count, "sum", self._holders[rank])

    def _alltoall(self, target: Pointer, source: Pointer, nbytes: int) -> None:
        link, requests = self._link, []
        whole = nbytes * self.size
        if _overlap(target.region(whole), source.region(whole)):
            source = _pointer(source.region(whole).view().copy())
        received = target.region(whole).view(True).reshape(self.size, nbytes)
        sent = source.region(whole).view().reshape(self.size, nbytes)
        for rank in self._remote:
            requests += link.start_receive(received[rank], self.members[rank], self.handle)
        for rank in self._remote:
            requests += link.start_send(sent[rank], self.members[rank], self.handle)
        link.finish(requests)
        here, first = self._here, self._here[0] * nbytes
        if self._local is None:
            received[self.rank] = sent[self.rank]
        elif here[-1] - here[0] == len(here) - 1:
            to, origin = ((pointer + first).region(len(here) * nbytes) for pointer in (target, source))
            self._local.group.run("alltoall", to, origin, nbytes, "sum", 0)
        else:
            packed = sent[here]
            region = _pointer(packed).region(packed.size)
            self._local.group.run("alltoall", region, region, nbytes, "sum", 0)
            received[here] = packed

    def _reduce_scatter(self, target: Pointer, source: Pointer, count: int, op: str) -> None:
        """Partial sums would save traffic, but would round differently from the same team on one host."""
        nbytes = count * target.dtype.itemsize
        parts = _pointer(np.empty(nbytes * self.size, np.uint8))
        self._alltoall(parts, source, nbytes)
        reduce_regions(target.region(count), self._blocks(parts.view(target.dtype), count), op)

    def _allreduce(self, target: Pointer, source: Pointer, count: int, op: str) -> None:
        share, rest = divmod(count, self.size)
        if share:
            mine, nbytes = target + share * self.rank, share * target.dtype.itemsize
            self._reduce_scatter(mine, source.view(uint8), share, op)
            self._spread(dict(enumerate(self._blocks(target.view(uint8), nbytes))), mine.view(uint8).region(nbytes))
        if rest:
            to, origin = ((pointer + count - rest).region(rest) for pointer in (target, source))
            self.group.run("allreduce", to, origin, rest, op, 0)

    def _blocks(self, first: Pointer, count: int) -> list[Region]:
        return [(first + count * rank).region(count) for rank in range(self.size)]


class _Meeting(Meeting):
    def __init__(self, team: Team, group: Group, link: Link) -> None:
        super().__init__(team, group)
        self._link = link

    def withdraw(self) -> None:
        super().withdraw()
        self._link.settle()


def _pointer(data: Bytes) -> Pointer:
    return Pointer(Allocation(data, "array", "a collective's working space"), 0, uint8)


def _overlap(first: Region, second: Region) -> bool:
    distance = first.allocation.address - second.allocation.address
    return first.low + distance < second.high and second.low < first.high + distance
