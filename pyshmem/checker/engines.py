"""A core's transfers on SDMA, RoCE and UDMA. These engines are no pipes, so only the replay judges their work."""

from pyshmem.checker.core_journal import CoreJournal
from pyshmem.checker.journal import AccessEntry, Change, Clock, Origin, Stamp, Stamps, UpdateEntry
from pyshmem.checker.shadow_memory import ENGINE, WORD_PUT, WRITE
from pyshmem.checker.writer import change_by_put
from pyshmem.events.kinds import Access
from pyshmem.events.routes import Engine


class Engines:
    def __init__(self) -> None:
        self._open: dict[tuple[Engine, int | None], Clock] = {}  # by queue
        self._payload: Stamps = ()

    def complete(self, core: CoreJournal, engine: Engine, pe: int | None) -> None:
        if done := self._open.pop((engine, pe), None):
            core.learn(done)

    def transfer(self, core: CoreJournal, event: Access) -> None:
        source, target, route = event.reads[0], event.writes[0], event.route
        (view, own, issue), origin = core.now(), _origin(core, event)
        stamps = core.stamps(self._begin(core, route.engine, (source if route.fetches else target).allocation.pe))
        if route.is_signalled:
            lane = core.names.slot(stamps[0][0], (target.allocation, target.low, target.high))
            self._payload = ((lane, core.count),)
            stamps += self._payload
        if source.count:
            core.log(AccessEntry(view, own, stamps, issue, core.spot(source, ENGINE, 0, origin)))
            if not route.fetches and (change := change_by_put(event)):
                self._update(core, event, 0, change, stamps[2:], stamps[2:])
            else:
                core.log(AccessEntry(view, own, stamps, issue, core.spot(target, ENGINE | WRITE, 0, origin)))
                core.speak()
                core.keep_contents(event, stamps[0], own, 0)

    def atomic(self, core: CoreJournal, event: Access, atomic: int, change: Change | None) -> None:
        self._update(core, event, atomic, change, self._payload if event.route.is_signalled else ())

    def _begin(self, core: CoreJournal, engine: Engine, pe: int) -> Stamp:
        queue = engine, None if engine is Engine.SDMA else pe
        lane = core.names.lane(core.lane, queue)
        self._open[queue] = {lane: core.count}
        return lane, core.count

    def _update(
        self, core: CoreJournal, event: Access, atomic: int, change: Change | None, payload: Stamps, more: Stamps = ()
    ) -> None:
        word = event.writes[0]
        (view, own, issue), where = core.now(), core.word(word)
        core.speak()
        alone = core.names.slot(core.lane, where), core.count
        stamps = *core.stamps(self._begin(core, event.route.engine, word.allocation.pe)), *more, alone
        mode = ENGINE | WRITE | (0 if atomic else WORD_PUT)
        core.log(AccessEntry(view, own, stamps, issue, core.spot(word, mode, atomic, _origin(core, event))))
        if change is not None:
            core.log(UpdateEntry(view, own | dict([alone, *payload]), stamps, where, change))


def _origin(core: CoreJournal, event: Access) -> Origin:
    engine = event.route.engine.value
    fix = f"aclshmem_quiet() does not cover the {engine} engine, so call aclshmemx_{engine.lower()}_quiet after it"
    return core.origin(event.site, event.call, fix)._replace(pipe=engine)
