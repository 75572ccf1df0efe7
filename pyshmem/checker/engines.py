"""A core's transfers on SDMA, RoCE and UDMA. These engines are no pipes, so only the replay judges their work."""

from typing import Any

from pyshmem.checker.core_writer import CoreWriter
from pyshmem.checker.journal import Clock, Line, Origin, Stamp, Stamps
from pyshmem.checker.shadow_memory import ENGINE, WORD_PUT, WRITE
from pyshmem.checker.writer import ACCESS, LEARN, UPDATE, is_word
from pyshmem.memory.pointers import Region

Change = tuple[str, Any, Any]  # operation, value and old value


class Engines:
    def __init__(self) -> None:
        self._open: dict[tuple[str, int | None], Clock] = {}  # by queue
        self._last_transfer: Stamps = ()

    def quiet(self, core: CoreWriter, engine: str, pe: int | None) -> None:
        if done := self._open.pop((engine, pe), None):
            core.extend(LEARN, done)

    def transfer(
        self, core: CoreWriter, site: Line | None, call: str, source: Region, target: Region, engine: str
    ) -> None:
        (view, own, issue), origin = core.now(), _origin(core, site, call, engine)
        stamps = core.stamps(self._begin(core, engine, (target if "put" in call else source).allocation.pe))
        if "put_signal" in call:
            lane = core.names.slot(stamps[0][0], (target.allocation, target.low, target.high))
            self._last_transfer = ((lane, core.count),)
            stamps += self._last_transfer
        if source.count:
            core.write(ACCESS, view, own, stamps, issue, core.spot(source, ENGINE, 0, origin))
            if "put" in call and is_word(target) and source.dtype is target.dtype:
                change = "swap", source.view().item(), None
                self._update(core, origin, target, 0, change, stamps[2:], stamps[2:])
            else:
                core.write(ACCESS, view, own, stamps, issue, core.spot(target, ENGINE | WRITE, 0, origin))

    def atomic(
        self,
        core: CoreWriter,
        site: Line | None,
        call: str,
        word: Region,
        atomic: int,
        engine: str,
        change: Change | None,
    ) -> None:
        payload = self._last_transfer if "put_signal" in call else ()
        self._update(core, _origin(core, site, call, engine), word, atomic, change, payload)

    def _begin(self, core: CoreWriter, engine: str, pe: int) -> Stamp:
        queue = engine, None if engine == "SDMA" else pe
        lane = core.names.lane(core.lane, queue)
        self._open[queue] = {lane: core.count}
        return lane, core.count

    def _update(
        self,
        core: CoreWriter,
        origin: Origin,
        word: Region,
        atomic: int,
        change: Change | None,
        payload: Stamps,
        more: Stamps = (),
    ) -> None:
        (view, own, issue), where = core.now(), core.word(word)
        core.speak()
        alone = core.names.slot(core.lane, where), core.count
        stamps = *core.stamps(self._begin(core, origin[2], word.allocation.pe)), *more, alone
        mode = ENGINE | WRITE | (0 if atomic else WORD_PUT)
        core.write(ACCESS, view, own, stamps, issue, core.spot(word, mode, atomic, origin))
        if change is not None:
            core.write(UPDATE, view, own | dict([alone, *payload]), stamps, where, *change)


def _origin(core: CoreWriter, site: Line | None, call: str, engine: str) -> Origin:
    fix = f"aclshmem_quiet() does not cover the {engine} engine, so call aclshmemx_{engine.lower()}_quiet after it"
    origin = core.origin(site, call, fix)
    return *origin[:2], engine, *origin[3:]
