from pyshmem.checker.core_journal import CoreJournal

class CoreWriter(CoreJournal):
    packs_signals: bool
    keeps_transfers: bool
    barrier: tuple[object, int] | None
