"""The program's own torch.distributed calls order what they order, and no more."""

import importlib.util

import pytest

pytestmark = pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="torch is not installed")

PROGRAM = """
    import sys
    import numpy as np
    import torch
    import torch.distributed as dist
    import pyshmem as shmem
    from pyshmem.schedule import watchdog

    watchdog.PATIENCE_SECONDS = 1000  # so a PE that kept its turn in one of torch's calls would hang the job
    me, one, three = shmem.my_pe(), torch.zeros(1), torch.zeros(3)
    dist.init_process_group("hccl")
    assert (me, shmem.n_pes()) == (dist.get_rank(), 3)
    last_two, pending = dist.new_group([1, 2], backend="hccl"), []

    def parts(root=None):
        return [torch.zeros(1) for _ in range(3)] if root in (None, me) else None

    def is_ordered(call, giver, taker):
        inbox = shmem.zeros(1, np.int32)
        if me == giver:
            shmem.put(inbox, np.ones(1, np.int32), taker)
            shmem.quiet()
        eval(call)
        if me == taker:
            inbox.sum()
        while pending:
            pending.pop().wait()
        try:
            shmem.check()
        except shmem.errors.DataRace:
            return False
        return True

    for call in sys.argv[1:]:
        verdicts = [is_ordered(call, *pair) for pair in [(0, 1), (1, 0), (2, 1)]]
        if me == 0:
            print(*map(int, verdicts), sep="")
"""
# Whether it puts PE 0 before PE 1, PE 1 before PE 0, and PE 2 before PE 1.
ORDERS = {
    "dist.barrier()": "111",
    "dist.monitored_barrier()": "111",
    "dist.all_reduce(one)": "111",
    "dist.all_gather(parts(), one)": "111",
    "dist.all_gather_into_tensor(three, one)": "111",
    "dist.all_gather_object([None] * 3, me)": "111",
    "dist.reduce_scatter_tensor(one, three)": "111",
    "dist.all_to_all_single(three, three.clone())": "111",
    "dist.all_reduce(one, async_op=True).wait()": "111",
    "dist.all_reduce(one, async_op=True).get_future().wait()": "111",
    "dist.all_reduce(one, async_op=True).get_future().then(id).wait()": "111",
    "pending.append(dist.all_reduce(one, async_op=True))": "000",
    "dist.all_reduce(torch.zeros(0))": "000",
    "dist.broadcast(one, 0)": "100",
    "dist.broadcast_object_list([me], 1)": "010",
    "dist.scatter(one, parts(2), 2)": "001",
    "dist.reduce(one, 1)": "101",
    "dist.gather(one, parts(0), 0)": "010",
    "dist.all_to_all_single(one, one.clone(), *[[int(pe == 2 - me) for pe in range(3)]] * 2)": "000",
    "dist.barrier(last_two)": "001",
    "dist.broadcast(one, 1, last_two)": "000",
    "dist.send(one, 1) if me == 0 else me == 1 and dist.recv(one, 0)": "100",
    "dist.isend(one, 1, tag=4).wait() if me == 2 else me == 1 and dist.recv(one, tag=4)": "001",
    "me < 2 and pending.append(dist.irecv(one, 0) if me else dist.isend(one, 1))": "000",
    "[it.wait() for it in dist.batch_isend_irecv("
    "[dist.P2POp(dist.isend, one, (me + 1) % 3), dist.P2POp(dist.irecv, one.clone(), (me - 1) % 3)])]": "100",
}


def test_each_call_orders_the_pes_whose_data_it_delivers_and_keeps_no_turn_under_a_seed(mpirun):
    run = ["-m", "pyshmem", "run", "-n", 3, "--launcher", "fork", "--compat", "--check", "--seed", 1]
    job = mpirun(None, *run, mpirun.write(PROGRAM), *ORDERS)
    assert job.returncode == 0, job.stderr
    assert dict(zip(ORDERS, job.stdout.split(), strict=True)) == ORDERS
    assert job.stderr.count("calls torch.distributed") == 1
