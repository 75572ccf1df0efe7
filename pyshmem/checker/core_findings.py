"""What a core finds among its own instructions, in words."""

from pyshmem.base.pipes import ALL, PipeID, S
from pyshmem.checker.advice import DCCI, stale_read, within_block
from pyshmem.checker.findings import FREED, OVERWRITTEN, UNWRITTEN, Finding, finding_in, lines_of_race, side_of
from pyshmem.checker.journal import Spot
from pyshmem.checker.shadow_memory import WRITE, Shadow, Touch

_COMPLETION = "call aclshmem_quiet() after it, or wait for pipe {0} with a {0}_S flag or pipe_barrier(PIPE_ALL)"
# Each pipe's label, and what completes its work. The scalar pipe's accesses to local memory are filed under ALL.
PIPE_WORDS = [("S", "") if pipe in (S, ALL) else (pipe.label, _COMPLETION.format(pipe.label)) for pipe in PipeID]
CACHED_STORE_WORDS = "S", f"it stays in the core's scalar cache, so call {DCCI} or aclshmem_quiet() after it"


class CoreFindings:
    def __init__(self) -> None:
        self.unreported: dict[object, Finding] = {}  # by their lines
        self._judged: set[object] = set()

    def restart(self) -> None:
        self._judged.clear()

    def add(self, finding: Finding) -> None:
        self.unreported.setdefault(finding.lines, finding)

    def _is_new(self, *lines: object) -> bool:
        is_new = lines not in self._judged
        self._judged.add(lines)
        return is_new

    def races(self, earlier: Touch, later: Touch, shadow: Shadow) -> None:
        if self._is_new(earlier.site, later.site):
            finding = within_block(_spot(earlier), _spot(later))
            self.add(finding._replace(follows=_links_between(earlier, later, shadow)))

    def reads_stale(self, write: Touch, read: Touch) -> None:
        self.add(stale_read(_spot(write), _spot(read)))

    def uses_freed(self, touch: Touch) -> None:
        spot = _spot(touch)
        freeing = side_of(touch.owner.origin(touch.place.freed_at, "free_tensor"), "frees it")
        use = side_of(spot.origin, "writes" if touch.mode & WRITE else "reads")
        fix = "call free_tensor after the last use, or take a fresh tensor from alloc_tensor"
        self.add(finding_in(spot.buffer, (spot.low, spot.high), FREED, freeing, use, fix))

    def stores_unwritten(self, touch: Touch, unwritten: tuple[int, int]) -> None:
        if self._is_new(touch.site, UNWRITTEN):
            spot = _spot(touch)
            fix = (
                "this UB is uninitialised: fill it first, or copy only the written bytes, with data_copy_pad. "
                "If you meant to copy into UB, swap the arguments: the destination comes first"
            )
            self.add(finding_in(spot.buffer, unwritten, UNWRITTEN, side_of(spot.origin, "reads"), None, fix))

    def reads_overwritten(self, stager: Touch, touch: Touch, lost: tuple[int, int]) -> None:
        spot, writer = _spot(touch), side_of(_spot(stager).origin, "writes")
        fix = "the UB staging buffer is at offset 0 by default: move it with aclshmemx_set_mte_config"
        self.add(finding_in(spot.buffer, lost, OVERWRITTEN, writer, side_of(spot.origin, "reads"), fix))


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
