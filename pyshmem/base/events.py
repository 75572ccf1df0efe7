"""What observers are told. With no observer, none of these is built."""

from typing import NamedTuple, Protocol

from pyshmem.base.frames import user_site
from pyshmem.base.sites import Site
from pyshmem.memory.pointers import Region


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


def site_of(agent: object) -> Site | None:
    return user_site() or getattr(getattr(agent, "launch", agent), "site", None)
