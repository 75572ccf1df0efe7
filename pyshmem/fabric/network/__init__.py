"""What only a world on several hosts needs. Everything here travels over MPI."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyshmem.fabric.collectives import CollectiveGroup
from pyshmem.fabric.job import Job
from pyshmem.fabric.network.link import Link
from pyshmem.fabric.network.memory import RemoteMemory
from pyshmem.fabric.network.teams import SpanningTeam
from pyshmem.fabric.teams import Team

if TYPE_CHECKING:
    from pyshmem.fabric.pe import PE


class Network:
    """A world's way to the PEs that are not `neighbours`. Making and closing one are collective."""

    def __init__(self, pe: PE, job: Job, neighbours: Sequence[int]) -> None:
        assert job.comm is not None
        self._pe = pe
        self.link = Link(pe, job.comm, sorted(set(range(job.size)).difference(neighbours)))
        self.memory = RemoteMemory(self.link, job.rank)

    def team(
        self, handle: int, members: Sequence[int], group: CollectiveGroup, hosts: list[list[int]], local: Team | None
    ) -> Team:
        ranks = [[rank for rank, pe in enumerate(members) if pe in host] for host in map(set, hosts)]
        return SpanningTeam(self._pe, handle, members, group, self.link, list(filter(None, ranks)), local)

    def close(self) -> None:
        self.link.close()
