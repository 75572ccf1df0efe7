"""The finding for each kind of conflict, with what would have ordered its two accesses."""

from itertools import permutations

from pyshmem.checker.findings import PACKED_SIGNALS, Finding, Side, finding_in, kind_of, side_of
from pyshmem.checker.fusion_fixes import across_kernels
from pyshmem.checker.journal import Spot
from pyshmem.checker.shadow_memory import (
    CACHED,
    COMBINES,
    IN_LOOP,
    LINE,
    NON_BLOCKING,
    PACKED,
    STAGING,
    STALE,
    WORD_GET,
    WORD_PUT,
    WRITE,
    Touch,
)

DCCI = "data_cache_clean_and_invalid (dcci)"
QUIET_BEFORE_REUSE = "call quiet() on its context before the signal or the reuse, or use a barrier"
QUIET_AFTER_PUT = "call quiet() on its context right after it, or use a barrier"
QUIET_ON_STREAM = "call aclshmemx_quiet_on_stream(stream) and synchronise that stream, or use a barrier, after it"
_SPREAD = "give each {} a 64-byte line of its own: a stride of 16 int32 elements"


def incomplete(first: Spot, second: Spot, shared: tuple[int, int]) -> Finding:
    """A race whose first access was issued before the second, and only lacks its completion."""
    return _finding(first, second, shared, _completion(first, second))


def unordered(first: Spot, second: Spot, shared: tuple[int, int]) -> Finding:
    """A race in which neither access was even issued before the other."""
    is_one_line = first.mode & second.mode & WRITE and first.origin.site == second.origin.site
    return _finding(
        first, second, shared, (_own_parts(first, second) if is_one_line else "") + _ordering(first, second)
    )


def within_block(earlier: Spot, later: Spot) -> Finding:
    """A race between two instructions of one core, or on one local memory. The first was issued first."""
    shared = overlap(earlier, later)
    assert shared is not None
    agent, first, other_agent, second = earlier.origin.agent, earlier.origin.pipe, later.origin.agent, later.origin.pipe
    if agent != other_agent:
        fix = f"call cross_core_set_flag after pipe {first} on {agent}, and cross_core_wait_flag on {other_agent}"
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
        fix = (
            f"put set_flag and wait_flag with HardEvent.{first}_{second} between the two, or use a queue, which "
            "does that for you"
        )
        if earlier.mode & NON_BLOCKING:  # a flag would mend this pair, but not the peers' use of the data
            call = earlier.origin.call
            fix = (
                f"{call} may still be running at the second access: call aclshmem_quiet() after it. If only this core "
                f"uses the data, you can instead {fix}"
            )
    return _finding(earlier, later, shared, fix)


def stale_read(write: Spot, read: Spot) -> Finding:
    shared = overlap(write, read)
    assert shared is not None
    return _finding(write, read, shared, f"the scalar cache still holds the line: call {DCCI} before the load")


def overlap(one: Spot, other: Spot) -> tuple[int, int] | None:
    first, second = (Touch(spot.low, spot.high, spot.runs, 0, 0, 0, None, None, None) for spot in (one, other))
    return first.shared_with(second)


def _side(spot: Spot) -> Side:
    return side_of(spot.origin, "writes" if spot.mode & WRITE else "reads")


def _finding(first: Spot, second: Spot, shared: tuple[int, int], fix: str) -> Finding:
    pairs = permutations((first, second))
    if polls := [read for read, write in pairs if read.mode & WORD_GET and (write.atomic or write.mode & WORD_PUT)]:
        advice = (
            "so poll a signal with wait_until or test; for a signal on another PE, pass the address from aclshmem_ptr"
        )
        fix = f"{polls[0].origin.call} is not atomic, {advice}. Or else {fix}"
    elif (first.mode | second.mode) & WORD_PUT and (first.atomic | second.atomic) & COMBINES:
        fix = f"a put is not atomic, even of one word, so the two can undo each other: {fix}"
    elif first.atomic and second.atomic:
        fix = f"two atomics on one word are safe only if they are of one type: give both the same dtype, or else {fix}"
    if (first.mode | second.mode) & IN_LOOP:
        fix = f"if this loop polls a flag, say so with the comment `# pyshmem: poll` on its first line. Or else {fix}"
    kind = kind_of(bool(first.mode & WRITE), bool(second.mode & WRITE))
    buffer = first.buffer if second.mode & STAGING or not second.buffer.site else second.buffer
    return across_kernels(finding_in(buffer, shared, kind, _side(first), _side(second), fix), first, second)


def shared_line(earlier: Touch, later: Touch) -> Finding:
    first, second, shared = earlier.about.spot, later.about.spot, earlier.shared_with(later)
    assert shared is not None
    shared = shared[0], min(shared[0] + LINE, second.buffer.offset + second.buffer.nbytes)
    if later.mode & PACKED:
        return finding_in(second.buffer, shared, PACKED_SIGNALS, _side(first), _side(second), _SPREAD.format("word"))
    fix = "the bytes differ, but a core writes its scalar cache back in whole lines, so " + _SPREAD.format("core")
    return across_kernels(finding_in(second.buffer, shared, "WAW", _side(first), _side(second), fix), first, second)


def _completion(first: Spot, second: Spot) -> str:
    call, completion = first.origin.call, first.origin.completion
    if not completion:
        return _ordering(first, second)
    if completion == second.origin.completion == QUIET_AFTER_PUT and first.origin.pe == second.origin.pe:
        completion += ". If both use one context, fence() between them is enough"  # it orders no load and no get
    return f"{call} is issued first, but may still be running at the second access: {completion}"


def _own_parts(first: Spot, second: Spot) -> str:
    """One line that writes the same bytes from two places has most often left its own number out of the offset."""
    one, other = first.origin, second.origin
    who = "PE" if one.pe != other.pe else "core" if one.pipe and one.agent != other.agent else ""
    return who and f"if each {who} should write a part of its own, check the offset and the count. Otherwise "


def _ordering(first: Spot, second: Spot) -> str:
    one, other = first.origin, second.origin
    if one.pe != other.pe:
        fix = "order the two with a barrier, or with a signal and a wait that only this signal can end"
        if bool(one.pipe) != bool(other.pipe):
            fix += ". A barrier on the host orders the kernels that are launched after it, but not one that still runs"
    elif one.pipe and other.pipe:
        fix = (
            "order the cores with sync_all or a cross-core flag, which need a MIX kernel_type, or with a signal; "
            "order kernels on two streams with an event"
        )
    elif "host" in (one.agent, other.agent):
        fix = "synchronise the stream (aclrtSynchronizeStream) before the host uses the buffer"
    else:
        fix = "order the two streams with an event: aclrtRecordEvent and aclrtStreamWaitEvent"
    if (first.mode | second.mode) & STALE:
        return f"the line is cached from an earlier load: call {DCCI} after the wait. If there is no wait, {fix}"
    return fix
