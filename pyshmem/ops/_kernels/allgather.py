"""Three allgathers. Each moves `nbytes` from every PE's `source` to the blocks of `target`, which are `stride` apart.

A core takes the same columns of every block, so it waits only for its namesakes on the other PEs. The transfers pass
through ACLSHMEM's own buffer in UB. Only the staging memory need be symmetric.
"""

from pyshmem.device import aclshmem_getmem, aclshmem_putmem, asc, sk
from pyshmem.ops import Call, Round

GRAIN = 512  # bytes; a link moves requests of this size


@sk.bind
@asc.jit
def allgather_push(
    target: asc.GlobalAddress, source: asc.GlobalAddress, nbytes: int, stride: int, work: asc.GlobalAddress, call: Call
) -> None:
    """Write to a slot on every PE, then empty the slots here. It stages `n_pes * nbytes`."""
    with Round(work, call) as turn:
        first, length = turn.share(nbytes, GRAIN)
        me, slots = turn.me, turn.staging + first
        for pe in turn.others(turn.core):
            aclshmem_putmem(slots + me * nbytes, source + first, length, turn.pes[pe])
            turn.signal(pe)
        aclshmem_putmem(slots + me * nbytes, source + first, length, turn.pes[me])
        for pe in [me, *turn.others()]:
            if pe != me:
                turn.wait(pe)
            aclshmem_getmem(target + pe * stride + first, slots + pe * nbytes, length, turn.pes[me])


@sk.bind
@asc.jit
def allgather_pull(
    target: asc.GlobalAddress, source: asc.GlobalAddress, nbytes: int, stride: int, work: asc.GlobalAddress, call: Call
) -> None:
    """Publish the source here, then read every PE's straight into the target. It stages `nbytes`."""
    with Round(work, call) as turn:
        first, length = turn.share(nbytes, GRAIN)
        me, slot = turn.me, turn.staging + first
        aclshmem_putmem(slot, source + first, length, turn.pes[me])
        for pe in turn.others():
            turn.signal(pe)
        for pe in [me, *turn.others(turn.core)]:
            if pe != me:
                turn.wait(pe)
            aclshmem_getmem(target + pe * stride + first, slot, length, turn.pes[pe])


@sk.bind
@asc.jit
def allgather_ring(
    target: asc.GlobalAddress, source: asc.GlobalAddress, nbytes: int, stride: int, work: asc.GlobalAddress, call: Call
) -> None:
    """In each step, pass on to the right the block that came from the left. It stages `n_pes * nbytes`."""
    with Round(work, call) as turn:
        first, length = turn.share(nbytes, GRAIN)
        me, n_pes, slots = turn.me, turn.n_pes, turn.staging + first
        right, left = (me + 1) % n_pes, (me + n_pes - 1) % n_pes
        aclshmem_putmem(slots + me * nbytes, source + first, length, turn.pes[me])
        for step in range(n_pes):
            owner = (me + n_pes - step) % n_pes
            slot = slots + owner * nbytes
            if step > 0:
                turn.wait(left, step - 1)
            if owner != right:
                aclshmem_putmem(slot, slot, length, turn.pes[right])
                turn.signal(right, step)
            aclshmem_getmem(target + owner * stride + first, slot, length, turn.pes[me])
