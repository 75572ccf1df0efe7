"""What the race checker must be told before it happens."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

from pyshmem.events.kinds import Event
from pyshmem.memory.pointers import Region


class Witness(Protocol):
    """Stands between the host and one observer."""

    @property
    def observer(self) -> object: ...

    def hear(self, method: Callable[[Any], None], event: Event) -> None:
        """Give an event of the host to this method of the observer."""

    def before_write(self, agent: Any, writes: tuple[Region, ...], may_be_held: bool) -> None:
        """An access through the door is about to write these."""

    def before_store(self) -> None:
        """The host is about to write through NumPy."""

    def after_write(self) -> None:
        """The host's write or store has been told, or has failed."""

    def lend(self, values: Iterable[Any]) -> None:
        """The host is about to give a stream these regions, or these arguments of a kernel."""

    def lent(self, start: int, stop: int) -> list[Region]:
        """The regions of ordinary arrays that may still be in use, and have any of these addresses."""
