"""A host call inside a kernel is refused. It would hold every core while it waits, and look like a deadlock."""

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import host
from pyshmem.device import asc
from pyshmem.errors import InvalidState

CALLS = {
    "put": lambda a: shmem.put(a, np.ones_like(a), 0),
    "put_signal": lambda a: shmem.put_signal(a[1:], np.ones(3, a.dtype), 0, a[:1], 1, shmem.SIGNAL_SET),
    "wait_until": lambda a: shmem.wait_until(a[:1], "==", 1),
    "signal_wait_until": lambda a: shmem.signal_wait_until(a[:1], "==", 0),
    "atomic_inc": lambda a: shmem.atomic_inc(a[:1], 0),
    "allreduce": lambda a: shmem.allreduce(a, a),
    "barrier_all": lambda a: shmem.barrier_all(),
    "quiet": lambda a: shmem.quiet(),
    "making a symmetric array": lambda a: shmem.zeros(1),
    "free": shmem.free,
    "finalize": lambda a: shmem.finalize(),
    "aclshmem_malloc": lambda a: host.aclshmem_malloc(64),
    "allocating a device buffer": lambda a: host.aclrtMalloc(64),
    "aclrtMemset": lambda a: host.aclrtMemset(a, 8, 1, 8),
    "aclrtSynchronizeStream": lambda a: host.aclrtSynchronizeStream(),
}


@pytest.mark.pes(2, check=0)  # with the checker off, the commonest calls take native shortcuts
@pytest.mark.parametrize("name", CALLS)
def test_a_kernel_cannot_make_a_host_call(name):
    array = shmem.zeros(4, np.uint64)

    @asc.jit
    def kernel():
        CALLS[name](array)

    with pytest.raises(InvalidState, match=f"{name} is a host call, but a kernel makes it"):
        kernel[1]()
    shmem.barrier_all()
    assert not array.any()
