from typing import Any

from pyshmem.native.address import Region
from pyshmem.native.core_journal import CoreJournal

class CoreWriter(CoreJournal):
    packs_signals: bool
    keeps_transfers: bool
    barrier: tuple[object, int] | None
    def access(
        self,
        site: tuple[str, int] | None,
        call: str,
        pipe: int,
        action: object,
        reads: tuple[Region, ...],
        writes: tuple[Region, ...],
        route: object,
        old: Any,
    ) -> None: ...
