"""Shorthand for tests of ACLSHMEM's rules on two PEs."""

import numpy as np

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import asc
from support.small_kernels import run

WORLD, ROWS = host.ACLSHMEM_TEAM_WORLD, device.non_contiguous_copy_param
FREE = 160 << 10  # UB that no transfer of these tests reaches


def other():
    return 1 - shmem.my_pe()


def flag(event, number=1):
    asc.set_flag(event, number)
    asc.wait_flag(event, number)


def exchange(body, count=16, **options):
    """Run `body(inbox, mine, word, peer)`, where all three buffers are symmetric."""
    inbox, mine, word = shmem.zeros(2 * count, np.int32), shmem.full(count, 5, np.int32), shmem.zeros(16, np.int32)
    run(body, inbox, mine, word, other(), **options)
    shmem.barrier_all()
    return inbox


def init_with(engines):
    attr = host.aclshmemx_init_attr_t(my_pe=shmem.my_pe(), n_pes=2, local_mem_size=1 << 30)
    attr.option_attr.data_op_engine_type = host.ACLSHMEM_DATA_OP_MTE | engines
    host.aclshmemx_init_attr(host.ACLSHMEMX_INIT_WITH_DEFAULT, attr)
