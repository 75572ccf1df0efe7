"""Anonymous shared memory. It needs no room in /dev/shm, costs nothing until touched, and leaves no file."""

import os
from collections.abc import Container, Sequence
from typing import NamedTuple

from pyshmem.base.memory_files import memory_file
from pyshmem.memory.allocations import Mapping


class Ticket(NamedTuple):
    """What another process on this host needs to map a segment."""

    pid: int
    descriptor: int
    nbytes: int

    @property
    def _path(self) -> str:
        return f"/proc/{self.pid}/fd/{self.descriptor}"

    def is_reachable(self) -> bool:
        """A process that is not dumpable keeps its descriptors to itself."""
        try:
            return os.readlink(self._path).startswith("/memfd:pyshmem-")
        except OSError:
            return False

    def attach(self) -> Mapping:
        descriptor = os.open(self._path, os.O_RDWR | os.O_CLOEXEC)
        try:
            return Mapping(descriptor, self.nbytes)
        finally:
            os.close(descriptor)


class Segment:
    """Fresh shared memory. Peers can attach until it is closed; its mappings last beyond that."""

    def __init__(self, name: str, nbytes: int) -> None:
        self.ticket = Ticket(os.getpid(), memory_file(f"pyshmem-{name}"), nbytes)
        try:
            os.ftruncate(self.ticket.descriptor, nbytes)
            self.mapping = Mapping(self.ticket.descriptor, nbytes)
        except BaseException:
            self.close()
            raise

    def attach(self, ticket: Ticket) -> Mapping:
        """This segment's own mapping, or that of a peer's segment."""
        return self.mapping if ticket == self.ticket else ticket.attach()

    def attach_all(self, tickets: Sequence[Ticket], here: Container[int]) -> list[Mapping | None]:
        """A mapping for each PE's ticket, or None for a PE that is not on this host."""
        return [self.attach(ticket) if pe in here else None for pe, ticket in enumerate(tickets)]

    def close(self) -> None:
        os.close(self.ticket.descriptor)
