"""Long checks that the suite has no time for.

python tools/soak.py allgather [RUNS]   the 8-rank command, again and again
python tools/soak.py deadlock [RUNS]    correct programs with random sleeps, under CPU load: none may be reported
python tools/soak.py collectives [SEEDS]  pyshmem.ops on 1 to 8 PEs, both chips and two hosts, under the checker
python tools/soak.py matmuls [SEEDS]    the same for the fused matmuls
python tools/soak.py moe [SEEDS]        the same for MoE dispatch and combine, and the KV shuffle
"""

import os
import random
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from support.mpirun import Mpirun

RUNS_PER_JOB = 50


def repeat_allgather(runs):
    mpirun = Mpirun(Path.cwd())
    for run in range(runs):
        job = mpirun(8, "-m", "pyshmem.examples.allgather")
        assert job.returncode == 0 and job.stdout.endswith("[SUCCESS] Result Correct!\n"), (run, job)


def run_correct_programs(first, last):
    """On the ranks. Each run has a world, and so a monitor, of its own."""
    import numpy as np

    import pyshmem as shmem
    from pyshmem import device, host
    from pyshmem.device import ACLSHMEM_CMP_GE, ACLSHMEM_SIGNAL_ADD, asc

    def dawdle():
        # Some sleeps outlast two of the monitor's surveys, so that it does look.
        time.sleep(chance.choices([0, 0.002, 0.06, 0.2], [60, 30, 8, 2])[0] * chance.random())

    @asc.jit
    def relay(flag, laps):
        me, n = device.aclshmem_my_pe(), device.aclshmem_n_pes()
        asc.sync_all()
        for lap in range(laps if asc.get_block_idx() == 0 else 0):
            device.aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_GE, lap + (me > 0))
            dawdle()
            device.aclshmemx_signal_op(flag, 1, ACLSHMEM_SIGNAL_ADD, (me + 1) % n)
        asc.sync_all()

    def kernels_in_a_ring():
        flag, stream = shmem.zeros(1, np.int32), chance.choice([None, host.aclrtCreateStream()])
        dawdle()
        relay[3, stream](flag, 2)
        dawdle()
        host.aclrtSynchronizeStream(stream)
        if stream is not None:
            host.aclrtDestroyStream(stream)
        shmem.barrier_all()
        assert flag[0] == 2

    def collectives():
        for _ in range(4):
            dawdle()
            total = np.ones(3)
            shmem.allreduce(total, total)
            assert total[0] == shmem.n_pes()

    def a_lock():
        lock, count = shmem.Lock(), shmem.zeros(1, np.int64)
        for _ in range(2):
            with lock:
                dawdle()
                shmem.atomic_inc(count, 0)
        shmem.barrier_all()
        assert shmem.atomic_fetch(count, 0) == 2 * shmem.n_pes()

    def a_late_plain_store():
        flag, last = shmem.zeros(1, np.int32), shmem.n_pes() - 1
        if shmem.my_pe() == last:
            time.sleep(0.15)
            for pe in range(last):
                shmem.ptr(flag, pe)[0] = 1
        else:
            shmem.wait_until(flag, shmem.CMP_EQ, 1)

    programs = [kernels_in_a_ring, collectives, a_lock, a_late_plain_store]
    for run in range(first, last):
        chance = random.Random(f"{run} {shmem.my_pe()}")
        programs[run % len(programs)]()
        dawdle()
        shmem.finalize()


def look_for_false_deadlocks(runs):
    mpirun = Mpirun(Path.cwd())
    burn = "import time\nend = time.monotonic() + 3600\nwhile time.monotonic() < end: pass"
    load = [subprocess.Popen([sys.executable, "-c", burn]) for _ in os.sched_getaffinity(0)]
    try:
        for job_number, first in enumerate(range(0, runs, RUNS_PER_JOB)):
            job = mpirun(
                (2, 3, 4, 8)[job_number % 4], Path(__file__).resolve(), "ranks", first, min(first + RUNS_PER_JOB, runs)
            )
            assert (job.returncode, job.stderr) == (0, ""), job.stderr
    finally:
        for process in load:
            process.kill()


def collective_calls(seed, stream):
    from support.collectives import ALGORITHMS, run_mixed_calls

    if seed:
        run_mixed_calls(2 * len(ALGORITHMS), seed, [0, 1, 129, 2100, 4133], cores=3, stream=stream)
    for algorithm in [] if seed else ALGORITHMS:
        run_mixed_calls(100, seed, [1, 129, 2100], cores=2, algorithms=[algorithm])


def matmul_calls(seed, stream):
    from support.matmul import run_mixed_calls

    if seed:
        run_mixed_calls(3, seed, longest=70, cores=4, stream=stream)
    else:
        run_mixed_calls(100, seed, longest=36, cores=2)


def moe_calls(seed, stream):
    from support.moe import back_to_back

    from pyshmem import ops

    if seed:
        back_to_back(3, ops.Workspace(cores=1 + seed % 3, stream=stream), shuffle_every=1, first_seed=seed)
    else:
        back_to_back(100, ops.Workspace(cores=2), shuffle_every=1)


def run_ops(calls, first, last):
    """On the ranks. Seed 0 has no hostile schedule, and makes 100 calls back to back."""
    import warnings

    import pyshmem as shmem
    from pyshmem import host

    warnings.simplefilter("error")
    n_pes = shmem.n_pes()
    for seed in range(first, last):
        shmem.finalize()
        hosts = 2 if n_pes > 1 and seed % 5 == 4 else 1
        shmem.init(check=True, seed=seed or None, chip=["910B", "950"][seed % 2], hosts=hosts)
        calls(seed, host.aclrtCreateStream() if seed % 3 == 2 else None)


def repeat_ops(ranks, seeds):
    mpirun = Mpirun(Path.cwd())
    for n_pes in range(1, 9):
        job = mpirun.start(n_pes, Path(__file__).resolve(), ranks, 0, seeds + 1)
        _, errors = job.communicate()
        assert (job.returncode, errors) == (0, ""), errors


OPS_RANKS = {"collective-ranks": collective_calls, "matmul-ranks": matmul_calls, "moe-ranks": moe_calls}

if __name__ == "__main__":
    check, *numbers = sys.argv[1:] or sys.exit(__doc__)
    if check == "ranks":
        run_correct_programs(*map(int, numbers))
    elif check in OPS_RANKS:
        run_ops(OPS_RANKS[check], *map(int, numbers))
    else:
        soak, runs = {
            "allgather": (repeat_allgather, 200),
            "deadlock": (look_for_false_deadlocks, 500),
            "collectives": (partial(repeat_ops, "collective-ranks"), 20),
            "matmuls": (partial(repeat_ops, "matmul-ranks"), 20),
            "moe": (partial(repeat_ops, "moe-ranks"), 20),
        }[check]
        runs = int(numbers[0]) if numbers else runs
        soak(runs)
        print(f"{runs} runs, no failure")
