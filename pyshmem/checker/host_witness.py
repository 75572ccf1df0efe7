# Compiled: a checked run passes here for every event of the host, and for every write to global memory.
"""What the host's events need on their way to the recorder.

All threads of a host share one journal. So a hand-over between them needs no event, as long as the journal has every
cause before its effects. A write is therefore made and recorded in one step: a peer's answer to it may reach another
thread at once. For the same reason, a thread's arrival at a meeting is recorded before another thread's next event.
"""

import threading
from collections.abc import Callable, Iterable
from typing import Any, final

from pyshmem.checker.loans import Loans
from pyshmem.checker.recorder import RaceRecorder
from pyshmem.events.door import new_access
from pyshmem.events.kinds import Access, Arrive, Event
from pyshmem.events.routes import UNTIMED
from pyshmem.events.terms import Among
from pyshmem.location.frames import user_site
from pyshmem.location.sites import Site
from pyshmem.memory.access import already_done
from pyshmem.memory.pointers import Pointer, Region, is_local
from pyshmem.memory.spaces import ARRAY_SPACE

__tracebackhide__ = True
_UNSEEN_STORE = "a store before this line"


@final
class HostWitness:
    observer: RaceRecorder
    _loans: Loans
    _lock: Any
    _writing: object  # the thread that holds the lock from `before_store`
    _arrivals: dict[object, Arrive]  # by thread

    def __init__(self, recorder: RaceRecorder) -> None:
        self.observer, self._loans, self._lock, self._arrivals = recorder, Loans(), threading.RLock(), {}

    def before_write(self, agent: Any, writes: tuple[Region, ...], may_be_held: bool) -> None:
        region: Region
        for region in writes:
            if region.allocation.window is None and not is_local(region.allocation):
                if agent is not None or may_be_held or not self._loans.is_empty:
                    self._loans.before_write(region, agent is not None or may_be_held)
            elif agent is None:
                self.before_store()

    def before_store(self) -> None:
        if self._writing != threading.get_ident():
            self._lock.acquire()
            self._writing = threading.get_ident()

    def after_write(self) -> None:
        if self._writing is not None and self._writing == threading.get_ident():
            self._writing = None
            self._lock.release()

    def hear(self, method: Callable[[Any], None], event: Event) -> None:
        with self._lock:
            self.after_write()
            if self._arrivals or type(event) is Arrive:
                self._note_arrivals(event)
            access: Access | None = event if type(event) is Access else None
            if not self._loans.is_empty:
                self._find_stores(event.site, access)
            method(event)
            if access is not None and not access.route.blocking and not access.route.is_scalar:
                self._lend(access.reads + access.writes)
            if not self._loans.is_empty and self.observer.device.is_known and not self.observer.host.open:
                self._loans.end_all()

    def lend(self, values: Iterable[Any]) -> None:
        pointers = [value.as_pointer() if hasattr(value, "as_pointer") else value for value in values]
        regions = [each.region(max(each.room, 0)) if type(each) is Pointer else each for each in pointers]
        with self._lock:
            self._lend(tuple([region for region in regions if type(region) is Region]))

    def lent(self, start: int, stop: int) -> list[Region]:
        return [] if self._loans.is_empty else self._loans.find(start, stop)

    def look(self) -> None:
        """The journal is about to be judged."""
        with self._lock:
            self._find_stores(user_site(), None)

    def _lend(self, regions: tuple[Region, ...]) -> None:
        for region in regions:
            if region.allocation.space == ARRAY_SPACE:
                self._loans.lend(region)

    def _find_stores(self, site: Site | None, access: Access | None) -> None:
        """With no stream at work, an access to other bytes neither completes a loan nor hands it on."""
        if access is not None and access.route is UNTIMED:
            for region in access.writes:
                self._loans.after_write(region)
        is_apart = access is not None and self.observer.device.is_known
        for region in self._loans.stores(access.reads + access.writes if access and is_apart else None):
            store = new_access(_UNSEEN_STORE, None, already_done, (), (region,), 0, UNTIMED)
            store.site = site
            self.observer.host.access(store)

    def _note_arrivals(self, event: Any) -> None:
        thread = threading.get_ident()
        self._arrivals.pop(thread, None)
        while self._arrivals:
            other, arrival = self._arrivals.popitem()
            self.observer.arrive_early(other, arrival)
        if type(event) is Arrive and event.meeting.among is Among.HOSTS:
            self._arrivals[thread] = event
