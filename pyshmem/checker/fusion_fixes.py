"""Conflicts between two kernels of one SuperKernel: which part of the boundary lets them through."""

from pyshmem.base.pipes import CUBE
from pyshmem.checker.findings import LEFT_BEHIND, Finding
from pyshmem.checker.journal import FusedKernel, Spot
from pyshmem.checker.shadow_memory import CACHED, ENGINE, STALE


def across_kernels(finding: Finding, earlier: Spot, later: Spot) -> Finding:
    """The finding as it is, unless its two accesses are in different kernels of one launch."""
    before, after = earlier.origin.fused, later.origin.fused
    if before is None or after is None or before.launch != after.launch or before.place == after.place:
        return finding
    if before.place > after.place:
        return across_kernels(finding, later, earlier)
    if before.has_released or after.is_ahead:
        return finding._replace(fix=_early_start(before, after))
    if earlier.mode & CACHED:
        cause = f"bit 4 of the mask of {before.kernel} drops the flush after it"
        return finding._replace(fix=f"{finding.fix}. In a SuperKernel, {cause}")
    if later.mode & STALE:
        return finding._replace(fix=f"{finding.fix}. In a SuperKernel, bit 4 of a mask leaves a kernel's lines cached")
    if earlier.mode & ENGINE:
        return finding._replace(
            fix=f"{finding.fix}. In a SuperKernel, the end of {before.kernel} does not wait for its transfers"
        )
    signalling = "FIX" if earlier.origin.agent.startswith(CUBE) else "MTE3"
    if (pipe := earlier.origin.pipe) == signalling:
        return finding
    fix = (
        f"the barrier after sub-kernel {before.kernel} waits only for pipe {signalling}, so end that kernel with "
        f"pipe_barrier(PIPE_ALL), or with a flag from pipe {pipe} that its last instructions wait for"
    )
    return finding._replace(kind=LEFT_BEHIND, fix=fix)


def _early_start(before: FusedKernel, after: FusedKernel) -> str:
    return (
        f"an early start lets the two kernels overlap: {before.kernel} must call set_next_task_start after its "
        f"access, and {after.kernel} must call wait_pre_task_end before its own; or clear bits 1 and 2 of the masks"
    )
