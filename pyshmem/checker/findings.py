"""What the checker finds, and how that is worded."""

import linecache
from collections.abc import Sequence
from typing import NamedTuple

from pyshmem.checker.journal import BufferInfo, Origin
from pyshmem.checker.spellings import in_pypto
from pyshmem.errors import DataRace, FreedTensor, UnwrittenData
from pyshmem.location.excuses import is_excused
from pyshmem.location.languages import spelled_for
from pyshmem.location.sites import Site

__all__ = ["Finding", "Side"]

UNWRITTEN, FREED, OVERWRITTEN, PACKED_SIGNALS = "unwritten", "freed", "overwritten", "packed signals"
LEFT_BEHIND, OVERTAKING, FLAG_OVERFLOW, LEFTOVER_FLAG = "left behind", "overtaking", "flag overflow", "leftover flag"
WARNINGS = (PACKED_SIGNALS, LEFT_BEHIND, OVERTAKING, FLAG_OVERFLOW, LEFTOVER_FLAG)  # the kinds that never end a job
_HEADINGS = {
    "RAW": "data race (RAW, a read and a write) on",
    "WAR": "data race (WAR, a write after a read) on",
    "WAW": "data race (WAW, two writes) on",
    UNWRITTEN: "a copy to global memory reads what nothing has written:",
    FREED: "a tensor is used after free_tensor:",
    OVERWRITTEN: "a transfer passes through UB that holds data, which is read afterwards:",
    PACKED_SIGNALS: "several senders set words in one 64-byte line, and on hardware can undo each other:",
    LEFT_BEHIND: "a kernel of a SuperKernel leaves work on a pipe, which a later kernel may overtake on",
    OVERTAKING: "nothing orders two SETs of one sender, so the first may arrive last, on",
    FLAG_OVERFLOW: "nothing keeps the sets from running too far ahead of the waits, and overflowing",
    LEFTOVER_FLAG: "a kernel of a SuperKernel takes a set that an earlier kernel has left on",
}
_ERRORS = {UNWRITTEN: UnwrittenData, FREED: FreedTensor}
_MPI_HINT = (
    "The calls of mpi4py are seen, but complete no transfer. "
    "If MPI's windows or files order these PEs, call pyshmem.declare_barrier() after that on every PE."
)
_SAME_BYTES = (
    "All writers stored the same bytes there, so their order did not change them in this run. "
    "If that is always so, suppress this report with the comment `pyshmem: ignore[race]`."
)
_MOST_SHOWN = 10


class Side(NamedTuple):
    """One of a finding's accesses."""

    pe: int
    agent: str  # "host", "stream 1", "vector core 3"
    pipe: str  # empty outside a core
    call: str
    site: Site | None
    verb: str  # "reads", "writes" or "frees"

    def __str__(self) -> str:
        pipe = f", pipe {self.pipe}" if self.pipe else ""
        where = f", at {self.site}" if self.site else ""
        text = f"\n      {self.site.text}" if self.site and self.site.text else ""
        return f"  PE {self.pe}, {self.agent}{pipe}: {self.call} {self.verb}{where}{text}"


class Finding(NamedTuple):
    """`kind` is "RAW", "WAR" or "WAW" for a race, else "unwritten", "freed" or "overwritten"."""

    kind: str
    first: Side
    second: Side | None
    buffer: str
    start: int  # the first stretch of bytes that is concerned, within the buffer
    stop: int
    fix: str
    follows: frozenset[object] = frozenset()  # the `lines` of races that, if they are found, explain this one
    has_same_bytes: bool = False  # every writer has stored the same there

    @property
    def sides(self) -> tuple[Side, ...]:
        return (self.first,) if self.second is None else (self.first, self.second)

    @property
    def sites(self) -> list[Site | None]:
        """The later access comes first."""
        return [side.site for side in reversed(self.sides)]

    @property
    def rule(self) -> str:
        return f"checker/{self.kind}"

    @property
    def lines(self) -> object:
        """Findings that agree in this are reported once."""
        return self.kind in (UNWRITTEN, FREED, *WARNINGS) and self.kind, frozenset(s.site for s in self.sides)

    @property
    def is_excused(self) -> bool:
        return any(side.site is not None and is_excused("race", side.site) for side in self.sides)

    def __str__(self) -> str:
        part = f"bytes [{self.start}, {self.stop}) of " if self.stop else ""  # a cross-core flag has none
        heading = f"{_HEADINGS[self.kind]} {part}{self.buffer}"
        hints = (in_pypto(self.fix) if self._is_written_with("pypto") else []) + [_MPI_HINT] * self._may_rely_on_mpi
        sides = "\n".join(map(str, self.sides))
        return spelled_for(
            sides, "\n".join([heading, sides, *[_SAME_BYTES] * self.has_same_bytes, f"Fix: {self.fix}", *hints])
        )

    @property
    def _may_rely_on_mpi(self) -> bool:
        return len({side.pe for side in self.sides}) > 1 and self._is_written_with("mpi4py")

    def _is_written_with(self, package: str) -> bool:
        """What is imported does not tell, as pyshmem or a neighbouring test may have done that; the text does."""
        return any(package in "".join(linecache.getlines(side.site.file)) for side in self.sides if side.site)


def side_of(origin: Origin, verb: str) -> Side:
    return Side(origin.pe, origin.agent, origin.pipe, origin.call, origin.site, verb)


def finding_in(
    buffer: BufferInfo, shared: tuple[int, int], kind: str, first: Side, second: Side | None, fix: str
) -> Finding:
    """`shared` counts bytes from the start of the buffer's space."""
    base = buffer.offset
    return Finding(kind, first, second, describe(buffer), max(shared[0] - base, 0), shared[1] - base, fix)


def describe(buffer: BufferInfo) -> str:
    name, site, nbytes, pe = buffer.name, buffer.site, buffer.nbytes, buffer.pe
    label = site.label if site else ""
    return f"{name}{label} on PE {pe} ({nbytes} bytes{f', allocated at {site}' if site else ''})"


def kind_of(first_writes: bool, second_writes: bool) -> str:
    return "WAR" if not first_writes else "WAW" if second_writes else "RAW"


def lines_of_race(one: Site | None, other: Site | None) -> object:
    """The `lines` that a race between these two would have."""
    return False, frozenset([one, other])


def without_consequences(findings: Sequence[Finding]) -> list[Finding]:
    """Leave out what the fix of another finding mends too, as its own fix would mislead."""
    causes = {finding.lines for finding in findings if not finding.follows and not finding.is_excused}
    return [finding for finding in findings if causes.isdisjoint(finding.follows)]


def report(findings: Sequence[Finding]) -> str:
    rest = len(findings) - _MOST_SHOWN
    more = [f"... and {rest} more; PYSHMEM_CHECK=warn shows all"] * (rest > 0)
    return "\n\n".join([*map(str, findings[:_MOST_SHOWN]), *more])


def error_for(findings: Sequence[Finding], where: str = "") -> DataRace:
    """Misuse comes first, as it often causes the races that go with it."""
    ordered = sorted(findings, key=lambda finding: finding.kind != FREED)
    error = _ERRORS.get(ordered[0].kind, DataRace)(report(ordered), where=where)
    error.findings = tuple(ordered)
    return error
