"""The words for what a core finds among its own instructions, which `native.checker.core_writer` follows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyshmem.base.pipes import ALL, PipeID, S
from pyshmem.checker.findings import FREED, OVERWRITTEN, UNWRITTEN, finding_in, lines_of_race, side_of
from pyshmem.checker.journal import Spot
from pyshmem.checker.shadow_memory import WRITE, Shadow, Touch
from pyshmem.checker.sweep import DCCI, stale_read, within_block

if TYPE_CHECKING:
    from pyshmem.checker.recorder import Recorder

_COMPLETION = "call aclshmem_quiet() after it, or wait for pipe {0} with a {0}_S flag or pipe_barrier(PIPE_ALL)"
# Each pipe's label, and what completes its work. The scalar pipe's accesses to local memory are filed under ALL.
PIPE_WORDS = [("S", "") if pipe in (S, ALL) else (pipe.label, _COMPLETION.format(pipe.label)) for pipe in PipeID]
CACHED_STORE_WORDS = "S", f"it stays in the core's scalar cache, so call {DCCI} or aclshmem_quiet() after it"


class CoreFindings:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def races(self, earlier: Touch, later: Touch, shadow: Shadow) -> None:
        if self._recorder.is_new(earlier.site, later.site):
            finding = within_block(_spot(earlier), _spot(later))
            self._recorder.found(finding._replace(follows=_links_between(earlier, later, shadow)))

    def reads_stale(self, write: Touch, read: Touch) -> None:
        self._recorder.found(stale_read(_spot(write), _spot(read)))

    def uses_freed(self, touch: Touch) -> None:
        spot = _spot(touch)
        freeing = side_of(touch.owner.origin(touch.place.freed[0], "free_tensor"), "frees it")
        use = side_of(spot[6], "writes" if touch.mode & WRITE else "reads")
        fix = "call free_tensor after the last use, or take a fresh tensor from alloc_tensor"
        self._recorder.found(finding_in(spot[7], spot[1:3], FREED, freeing, use, fix))

    def stores_unwritten(self, touch: Touch, unwritten: tuple[int, int]) -> None:
        if self._recorder.is_new(touch.site, UNWRITTEN):
            spot = _spot(touch)
            fix = (
                "this UB is uninitialised: fill it first, or copy only the written bytes, with data_copy_pad. "
                "If this was meant as a load, the destination comes first"
            )
            self._recorder.found(finding_in(spot[7], unwritten, UNWRITTEN, side_of(spot[6], "reads"), None, fix))

    def reads_overwritten(self, stager: Touch, touch: Touch, lost: tuple[int, int]) -> None:
        spot, writer = _spot(touch), side_of(_spot(stager)[6], "writes")
        fix = "the UB staging buffer is at offset 0 by default: move it with aclshmemx_set_mte_config"
        self._recorder.found(finding_in(spot[7], lost, OVERWRITTEN, writer, side_of(spot[6], "reads"), fix))


def _links_between(earlier: Touch, later: Touch, shadow: Shadow) -> frozenset[object]:
    """A write between the two must follow one and precede the other, which orders them. These are those pairs."""
    return frozenset(
        lines_of_race(write.site, end.site)
        for write in shadow.writers(later)
        if write.owner is earlier.owner is later.owner and earlier.seq < write.seq < later.seq
        if write.pipe != earlier.pipe and write.shared_with(earlier)
        for end in (earlier, later)
    )


def _spot(touch: Touch) -> Spot:
    spot: Spot = touch.owner.spot_of(touch)
    return spot
