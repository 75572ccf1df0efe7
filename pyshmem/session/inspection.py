"""The observers of values that a PE's settings ask for. Each is imported when it is first needed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyshmem.base.settings import Settings
from pyshmem.events.observer import Inspector
from pyshmem.fabric.pe import PE

if TYPE_CHECKING:
    from pyshmem.values.trap import Trap


class Inspection:
    def __init__(self, pe: PE) -> None:
        self._pe = pe
        self.trap: Trap | None = None

    @property
    def inspectors(self) -> tuple[Inspector, ...]:
        return tuple(filter(None, (self.trap,)))

    def follow(self, settings: Settings) -> None:
        self.trap = None
        if settings.trap:
            from pyshmem.values.trap import Trap

            self.trap = Trap(settings.trap)
