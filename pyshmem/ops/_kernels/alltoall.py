"""An alltoall of `nbytes` between each pair of PEs. In `source` and in `target` the blocks are `stride` apart."""

from pyshmem.device import aclshmem_getmem, aclshmem_putmem, asc, sk
from pyshmem.ops import Call, Round

GRAIN = 512  # bytes; a link moves requests of this size


@sk.bind
@asc.jit
def alltoall_push(
    target: asc.GlobalAddress, source: asc.GlobalAddress, nbytes: int, stride: int, work: asc.GlobalAddress, call: Call
) -> None:
    """Write each block to a slot on its PE, then empty the slots here. It stages `n_pes * nbytes`.

    A core takes the same columns of every block, and sends them all before it writes any, so it works in place.
    """
    with Round(work, call) as turn:
        first, length = turn.share(nbytes, GRAIN)
        me, slots = turn.me, turn.staging + first
        for pe in [*turn.others(turn.core), me]:
            aclshmem_putmem(slots + me * nbytes, source + pe * stride + first, length, turn.pes[pe])
            if pe != me:
                turn.signal(pe)
        for pe in [me, *turn.others()]:
            if pe != me:
                turn.wait(pe)
            aclshmem_getmem(target + pe * stride + first, slots + pe * nbytes, length, turn.pes[me])
