"""The observers of values that a PE's settings ask for. Each is imported when it is first needed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyshmem.base.settings import Settings
from pyshmem.events.observer import Inspector
from pyshmem.fabric.pe import PE
from pyshmem.memory.allocations import Allocation

if TYPE_CHECKING:
    from pyshmem.values.history import ValueHistory
    from pyshmem.values.trap import Trap
    from pyshmem.values.unwritten import UnwrittenTracker


class Inspection:
    def __init__(self, pe: PE) -> None:
        self._pe = pe
        self.trap: Trap | None = None
        self.history: ValueHistory | None = None
        self.unwritten: UnwrittenTracker | None = None  # only with the checker

    @property
    def inspectors(self) -> tuple[Inspector, ...]:
        return tuple(filter(None, (self.unwritten, self.trap, self.history)))  # a warning may explain the trap

    def follow(self, settings: Settings) -> None:
        self.trap = None
        if settings.trap:
            from pyshmem.values.trap import Trap

            self.trap = Trap(settings.trap)
        self._follow_history(settings)

    def follow_unwritten(self) -> None:
        from pyshmem.values.unwritten import UnwrittenTracker

        self.unwritten = UnwrittenTracker(self._pe)

    def note_allocation(self, block: Allocation) -> None:
        if self.unwritten is not None:
            self.unwritten.note_allocation(block)

    def _follow_history(self, settings: Settings) -> None:
        """A history outlasts its world, so that `origin` still works after finalize."""
        has_world = self._pe.world is not None
        if self.history and has_world and not (settings.history and self.history.limit == settings.history_limit):
            self.history = None
            self._pe.logs.pop("history", None)
        if self.history is not None and has_world:
            self.history.begin_world()
        elif self.history is None and settings.history:
            from pyshmem.values.history import ValueHistory

            self.history = ValueHistory(self._pe, settings.history_limit)
