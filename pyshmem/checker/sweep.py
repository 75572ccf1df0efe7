"""Finding the conflicts that no clock orders, and what would have ordered them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from pyshmem.checker.findings import PACKED_SIGNALS, Finding, Side, finding_in, kind_of, side_of
from pyshmem.checker.fusion_fixes import across_kernels
from pyshmem.checker.journal import AccessEntry, Actor, Clock, Spot, Stamp, Stamps, SuspectEntry, Word
from pyshmem.checker.shadow_memory import (
    AWAITED,
    CACHED,
    ENGINE,
    FLAG,
    IN_LOOP,
    LINE,
    NON_BLOCKING,
    PACKED,
    STAGING,
    STALE,
    WORD_GET,
    WORD_PUT,
    WRITE,
    Shadow,
    Touch,
)
from pyshmem.checker.vector_clocks import knows
from pyshmem.checker.writer import atomic_type

DCCI = "data_cache_clean_and_invalid (dcci)"
_SPREAD = "give each {} a 64-byte line of its own: a stride of 16 int32 elements"


class _About(NamedTuple):
    spot: Spot
    stamps: Stamps
    issue: Stamp
    view: Clock


class Sweep:
    def __init__(self, actors: Sequence[Actor], awaited: dict[Word, str]) -> None:
        self.findings: list[Finding] = []
        self.uses_contents = False
        self._actors, self._awaited = actors, awaited
        self._shadows: dict[int, Shadow] = defaultdict(Shadow)
        self._lines: dict[tuple[int, int], Shadow] = defaultdict(Shadow)
        self._seen: set[object] = set()

    def take(self, number: int, entry: AccessEntry | SuspectEntry, view: Clock) -> None:
        if isinstance(entry, SuspectEntry):
            if not knows(view, None, entry.stamps) and self._is_new(entry.earlier, entry.later):
                self.findings.append(within_block(entry.earlier, entry.later))
            return
        spot, own, stamps = entry.spot, entry.own, entry.stamps
        space, low, high, mode, atomic, site = spot.space, spot.low, spot.high, spot.mode, spot.atomic, spot.origin.site
        if mode & WORD_PUT and (dtype := self._awaited.get((space, low))) and int(dtype[1:]) == high - low:
            atomic = atomic_type(dtype[0] != "f", high - low)
        about = _About(spot, stamps, entry.issue, view)
        touch = Touch(low, high, spot.runs, mode, atomic, stamps[0][0], site, number, about)
        for earlier in self._unordered(self._shadows[space], touch, own):
            self.findings.append(self._race(earlier, touch, own))
        if mode & (CACHED | PACKED):
            line = Touch(low - low % LINE, high + -high % LINE, None, mode, 0, touch.lane, site, number, about)
            for earlier in self._unordered(self._lines[space, mode & CACHED], line, own, is_line=True):
                self.findings.append(_shared_line(earlier, line))

    def last_writers(self, word: Word) -> list[Side]:
        touch = Touch(word[1], word[1] + 1, None, 0, 0, 0, None, None, None)
        return [side_of(writer.about.spot.origin, "writes") for writer in self._shadows[word[0]].writers(touch)]

    def _unordered(self, shadow: Shadow, touch: Touch, own: Clock | None, is_line: bool = False) -> list[Touch]:
        """The conflicts that nothing orders, and whose lines have not been reported."""
        found, about, actor = [], touch.about, self._actors[touch.owner]
        for earlier in shadow.record(touch) or ():
            stamps = earlier.about.stamps
            if (earlier.mode & AWAITED and touch.mode & FLAG) or (earlier.mode & FLAG and touch.mode & AWAITED):
                if not knows(about.view, own, stamps):
                    shadow.keep(earlier, touch)
                continue
            if earlier.owner == touch.owner:
                is_one_call = earlier.about.issue == about.issue
                if is_one_call or (
                    stamps[0][0] == actor.lane if actor.start is None else not _has_engine(earlier, touch)
                ):
                    if actor.start is not None:  # the core has judged this pair itself, perhaps as a race
                        shadow.keep(earlier, touch)
                    continue
            if not knows(about.view, own, stamps):
                shadow.keep(earlier, touch)
                if not (is_line and _overlap(earlier.about.spot, about.spot)) and self._is_new(
                    earlier.about.spot, about.spot
                ):
                    found.append(earlier)
        return found

    def _is_new(self, one: Spot, other: Spot) -> bool:
        lines = one.origin.site, other.origin.site, one.mode, other.mode
        is_new = lines not in self._seen
        self._seen.add(lines)
        return is_new

    def _race(self, earlier: Touch, later: Touch, own: Clock | None) -> Finding:
        """If one side was issued before the other, it only lacks its completion."""
        shared = earlier.shared_with(later)
        assert shared is not None
        one, other = earlier.about, later.about
        if earlier.owner == later.owner or knows(other.view, own, (one.issue,)):
            fix = _completion(one.spot, other.spot)
        elif knows(one.view, None, (other.issue,)):
            one, other = other, one
            fix = _completion(one.spot, other.spot)
        else:
            if not earlier.mode & later.mode & WRITE:
                write, read = (one, other) if earlier.mode & WRITE else (other, one)
                one, other = (read, write) if self._is_reuse(write, read) else (write, read)
            fix = _ordering(one.spot, other.spot)
            if earlier.mode & later.mode & WRITE and earlier.site == later.site:
                fix = _own_parts(one.spot, other.spot) + fix
        return _finding(one.spot, other.spot, shared, fix)

    def _is_reuse(self, write: _About, read: _About) -> bool:
        """Whether the reader has had these bytes from that line before, so that the write comes too early."""
        for actor in self._actors:
            if actor.lane == write.issue[0]:
                for entry in actor.entries:
                    if type(entry) is AccessEntry and entry.spot == write.spot and knows(read.view, None, entry.stamps):
                        return True
        return False


def within_block(earlier: Spot, later: Spot) -> Finding:
    """A race between two instructions of one core, or on one local memory. The first was issued first."""
    shared = _overlap(earlier, later)
    assert shared is not None
    agent, first, other_agent, second = earlier.origin.agent, earlier.origin.pipe, later.origin.agent, later.origin.pipe
    if agent != other_agent:
        fix = f"cross_core_set_flag after pipe {first} on {agent}, and cross_core_wait_flag on {other_agent}"
    elif earlier.mode & CACHED:
        fix = earlier.origin.completion
    elif earlier.mode & later.mode & STAGING:
        fix = (
            "the two transfers share a UB staging buffer: put aclshmem_quiet() or an MTE3_MTE2 flag between them, "
            "or give each its own buffer"
        )
    elif (earlier.mode | later.mode) & STAGING:
        fix = (
            "the transfer passes through this part of UB: give it a staging buffer of its own, with "
            "aclshmemx_set_mte_config, or put aclshmem_quiet() between the two"
        )
    elif first == second:
        fix = f"instructions of one pipe overlap: put pipe_barrier(PIPE_{first}) between the two"
    else:
        fix = f"put set_flag and wait_flag with HardEvent.{first}_{second} between the two, or use a queue that does"
        if earlier.mode & NON_BLOCKING:  # a flag would mend this pair, but not the peers' use of the data
            call = earlier.origin.call
            fix = f"{call} need not be complete by then: call aclshmem_quiet() after it. For this core alone, {fix}"
    return _finding(earlier, later, shared, fix)


def stale_read(write: Spot, read: Spot) -> Finding:
    shared = _overlap(write, read)
    assert shared is not None
    return _finding(write, read, shared, f"the scalar cache still holds the line: call {DCCI} before the load")


def _has_engine(one: Touch, other: Touch) -> bool:
    return bool((one.mode | other.mode) & ENGINE)


def _overlap(one: Spot, other: Spot) -> tuple[int, int] | None:
    first, second = (Touch(spot.low, spot.high, spot.runs, 0, 0, 0, None, None, None) for spot in (one, other))
    return first.shared_with(second)


def _side(spot: Spot) -> Side:
    return side_of(spot.origin, "writes" if spot.mode & WRITE else "reads")


def _finding(first: Spot, second: Spot, shared: tuple[int, int], fix: str) -> Finding:
    pairs = permutations((first, second))
    if polls := [read for read, write in pairs if read.mode & WORD_GET and (write.atomic or write.mode & WORD_PUT)]:
        advice = "so poll a signal with wait_until or test, on aclshmem_ptr for a peer's"
        fix = f"{polls[0].origin.call} is not atomic, {advice}. Or else {fix}"
    elif first.atomic and second.atomic:
        fix = f"atomics exclude each other only if they are of one type: use one, or else {fix}"
    if (first.mode | second.mode) & IN_LOOP:
        fix = f"if this loop polls a flag, say so with the comment `# pyshmem: poll` on its first line. Or else {fix}"
    kind = kind_of(bool(first.mode & WRITE), bool(second.mode & WRITE))
    buffer = first.buffer if second.mode & STAGING or not second.buffer.site else second.buffer
    return across_kernels(finding_in(buffer, shared, kind, _side(first), _side(second), fix), first, second)


def _shared_line(earlier: Touch, later: Touch) -> Finding:
    first, second, shared = earlier.about.spot, later.about.spot, earlier.shared_with(later)
    assert shared is not None
    shared = shared[0], min(shared[0] + LINE, second.buffer.offset + second.buffer.nbytes)
    if later.mode & PACKED:
        return finding_in(second.buffer, shared, PACKED_SIGNALS, _side(first), _side(second), _SPREAD.format("word"))
    fix = "the bytes differ, but scalar stores leave a core's cache as whole lines, so " + _SPREAD.format("core")
    return across_kernels(finding_in(second.buffer, shared, "WAW", _side(first), _side(second), fix), first, second)


def _completion(first: Spot, second: Spot) -> str:
    call, completion = first.origin.call, first.origin.completion
    if not completion:
        return _ordering(first, second)
    return f"{call} is issued first, but need not be complete by then: {completion}"


def _own_parts(first: Spot, second: Spot) -> str:
    """One line that writes the same bytes from two places has most often left its own number out of the offset."""
    one, other = first.origin, second.origin
    who = "PE" if one.pe != other.pe else "core" if one.pipe and one.agent != other.agent else ""
    return who and f"if each {who} should write a part of its own, check the offset and the count. Otherwise "


def _ordering(first: Spot, second: Spot) -> str:
    one, other = first.origin, second.origin
    if one.pe != other.pe:
        fix = "order the two with a barrier, or with a signal and a wait that nothing else satisfies"
        if bool(one.pipe) != bool(other.pipe):
            fix += " (a host barrier serves before a launch, but covers no running kernel)"
    elif one.pipe and other.pipe:
        fix = "order the cores with sync_all, a cross-core flag or a signal; order kernels on two streams with an event"
    elif "host" in (one.agent, other.agent):
        fix = "synchronise the stream (aclrtSynchronizeStream) before the host uses the buffer"
    else:
        fix = "order the two streams with an event: aclrtRecordEvent and aclrtStreamWaitEvent"
    if (first.mode | second.mode) & STALE:
        return f"the line is cached from an earlier load: call {DCCI} after the wait. If there is none, {fix}"
    return fix
