"""What observers are told. With no observer, none of these is built."""

from typing import NamedTuple, Protocol

from pyshmem.base.sites import Site
from pyshmem.errors import InvalidState
from pyshmem.native.address import Region
from pyshmem.native.helpers import RUNNING_AGENT as RUNNING_AGENT


def require_host(call: str) -> None:
    """A host call would stop every core of the PE while it waits, and has no pipe to be ordered by."""
    if RUNNING_AGENT.get() is not None:
        raise InvalidState(
            f"{call} is a host call, but a kernel makes it",
            fix="make it before or after the launch; a kernel takes its calls from pyshmem.device",
        )


class Route(NamedTuple):
    """How a transfer travels, which decides what completes it."""

    engine: str  # "host", "MTE", "SDMA", "ROCE" or "UDMA"
    blocking: bool
    staging: Region | None = None  # the UB range that it passes through
    context: object = None  # the NumPy API's context


class Access(NamedTuple):
    """An instruction or a transfer was issued."""

    agent: object
    site: Site | None
    call: str
    pipe: int | None  # None on the host
    action: object
    reads: tuple[Region, ...]
    writes: tuple[Region, ...]
    size: int
    route: Route | None
    result: object = None  # what the action returned, such as an atomic's old value


class Sync(NamedTuple):
    """A synchronisation primitive took effect. Completing a transfer is one."""

    agent: object
    site: Site | None
    kind: str
    subject: tuple[object, ...]


class Observer(Protocol):
    def __call__(self, event: Access | Sync, /) -> None: ...
