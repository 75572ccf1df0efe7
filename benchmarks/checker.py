"""What the race checker costs: time against unchecked runs and against Pallas's detector, memory, and scale."""

import itertools
import json
import resource
import sys
import time
from collections.abc import Callable
from functools import partial

from harness import Scoreboard, compile_package, mpis, peer_microseconds, seconds

RANKS, CORES, BLOCK_BYTES, LAUNCHES, REPEATS, ROUNDS = 8, 48, 4096, 100, 3, 10_000


def vector_add() -> list[float]:
    """Seconds for a tile, unchecked and checked."""
    import numpy as np
    from vector_add import SMALL_TILE, TILES_PER_CORE, Workload

    import pyshmem as shmem

    work, times = Workload(np.float32, TILES_PER_CORE, SMALL_TILE), []
    for check in (0, 1):
        shmem.init(check=check)
        times.append(min(seconds(work.kernel) for _ in range(20)) / work.tiles)
        shmem.finalize()
    return times


def allgather() -> list[float]:
    """Seconds for a launch of the example's kernel, unchecked and checked. A round clears the signals and meets."""
    import numpy as np

    import pyshmem as shmem
    from pyshmem import host
    from pyshmem.examples.allgather import allgather_kernel

    times = []
    for check in (0, 1):
        shmem.init(check=check)
        me, n_pes = shmem.my_pe(), shmem.n_pes()
        gva, mask, words = (host.aclshmem_malloc(n_pes * nbytes) for nbytes in (BLOCK_BYTES, 4, 4))
        signals = words.numpy()
        mask.view(np.int32).numpy()[:] = np.arange(n_pes) == me
        context = np.frombuffer(bytes(host.aclshmem_get_context()), np.uint8)
        best = float("inf")
        for _ in range(REPEATS):
            shmem.barrier_all()
            began = time.perf_counter()
            for _ in range(LAUNCHES):
                signals.fill(0)
                shmem.barrier_all()
                allgather_kernel[1](gva, BLOCK_BYTES, context, mask, words)
            shmem.barrier_all()
            best = min(best, (time.perf_counter() - began) / LAUNCHES)
        times.append(best)
        shmem.finalize()
    return times


def changing_rounds() -> list[float]:
    """Seconds for a call of `ops.allgather`, unchecked and checked. Its flags grow, so every call must be replayed."""
    import numpy as np

    import pyshmem as shmem
    from pyshmem import ops

    times = []
    for check in (0, 1):
        shmem.init(check=check)
        source, target = np.ones(BLOCK_BYTES, np.uint8), np.empty(RANKS * BLOCK_BYTES, np.uint8)
        with ops.Workspace() as workspace:
            ops.allgather(target, source, workspace=workspace)
            best = float("inf")
            for _ in range(REPEATS):
                shmem.barrier_all()
                began = time.perf_counter()
                for _ in range(LAUNCHES):
                    ops.allgather(target, source, workspace=workspace)
                shmem.barrier_all()
                best = min(best, (time.perf_counter() - began) / LAUNCHES)
            times.append(best)
        assert target.all()
        shmem.finalize()
    return times


def memory(has_barrier: bool) -> list[int]:
    """The peak resident KiB of a PE in a ring, after a tenth of the rounds and after all."""
    import numpy as np

    import pyshmem as shmem

    shmem.init(check=1)
    me, n_pes = shmem.my_pe(), shmem.n_pes()
    inbox, mine, arrived, taken = (
        shmem.zeros(64, np.int32),
        np.ones(64, np.int32),
        shmem.new_signal(),
        shmem.new_signal(),
    )
    peaks = []
    for number in range(1, ROUNDS + 1):
        shmem.put_signal(inbox, mine, (me + 1) % n_pes, arrived, number, shmem.SIGNAL_SET)
        shmem.signal_wait_until(arrived, ">=", number)
        assert inbox[0] == 1
        if has_barrier:
            shmem.barrier_all()
        else:
            shmem.atomic_set(taken, number, (me - 1) % n_pes)
            shmem.signal_wait_until(taken, ">=", number)
        if number in (ROUNDS // 10, ROUNDS):
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    shmem.finalize()
    return peaks


def kernel_memory(is_one_launch: bool) -> list[int]:
    """The same for rounds of one kernel, or calls of `ops.allgather`, with no barrier. And the peak for the verdict."""
    import numpy as np

    import pyshmem as shmem
    from pyshmem import device, ops
    from pyshmem.device import asc

    peaks = []

    def note(number: int) -> None:
        if number in (ROUNDS // 10, ROUNDS):
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)

    @asc.jit
    def ring(inbox, mine, arrived, taken):
        me, n_pes = device.aclshmem_my_pe(), device.aclshmem_n_pes()
        for number in range(1, ROUNDS + 1):
            device.aclshmem_int32_put_signal(
                inbox, mine, 64, arrived, number, device.ACLSHMEM_SIGNAL_SET, (me + 1) % n_pes
            )
            device.aclshmem_signal_wait_until(arrived, device.ACLSHMEM_CMP_GE, number)
            device.aclshmem_int32_get(mine, inbox, 64, me)
            device.aclshmemx_signal_op(taken, number, device.ACLSHMEM_SIGNAL_SET, (me + n_pes - 1) % n_pes)
            device.aclshmem_signal_wait_until(taken, device.ACLSHMEM_CMP_GE, number)
            note(number)

    shmem.init(check=1)
    if is_one_launch:
        ring[1](shmem.zeros(64, np.int32), np.ones(64, np.int32), shmem.zeros(16, np.int32), shmem.zeros(16, np.int32))
    else:
        source, target = np.ones(256, np.uint8), np.empty(shmem.n_pes() * 256, np.uint8)
        with ops.Workspace() as workspace:
            for number in range(1, ROUNDS + 1):
                ops.allgather(target, source, workspace=workspace)
                note(number)
    shmem.finalize()
    return [*peaks, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss]


def cpu_seconds(work: Callable[[], object], runs: int = REPEATS) -> float:
    """Of all PEs, up to the barrier that gives the verdict. The least of several runs."""
    from mpi4py import MPI

    import pyshmem as shmem

    times = []
    for _ in range(runs):
        shmem.barrier_all()
        began = time.process_time()
        work()
        shmem.barrier_all()
        times.append(time.process_time() - began)
    return min(map(sum, zip(*MPI.COMM_WORLD.allgather(times), strict=True)))


def counter(*settings: tuple[int, int], runs: int = REPEATS) -> list[float]:
    """CPU seconds for each pair of a check setting and a number of rounds. All cores count on one word of each PE.

    A single run is a program's first launch, which also pays for the imports and for preparing the kernel.
    """
    import numpy as np

    import pyshmem as shmem
    from pyshmem import device
    from pyshmem.device import asc

    @asc.jit
    def gather(box, count, mine, out, first: int, rounds: int):
        me, n_pes = device.aclshmem_my_pe(), device.aclshmem_n_pes()
        core, cores = asc.get_block_idx(), asc.get_block_num()
        for number in range(first, first + rounds):
            half = box + number % 2 * n_pes * cores * 8
            for pe in range(n_pes):
                device.aclshmem_int32_put(half + (me * cores + core) * 8, mine, 8, pe)
            for pe in range(n_pes):
                device.aclshmemx_signal_op(count, 1, device.ACLSHMEM_SIGNAL_ADD, pe)
            device.aclshmem_signal_wait_until(count, device.ACLSHMEM_CMP_GE, (number + 1) * n_pes * cores)
            device.aclshmem_int32_get(out + core * n_pes * cores * 8, half, n_pes * cores * 8, me)

    def timed(check: int, rounds: int, cores: int = 4) -> float:
        shmem.init(check=check)
        length, firsts = shmem.n_pes() * cores * 8, itertools.count(0, rounds)
        box, count, out = (
            shmem.zeros(2 * length, np.int32),
            shmem.zeros(1, np.int32),
            np.zeros(cores * length, np.int32),
        )
        spent = cpu_seconds(lambda: gather[cores](box, count, np.ones(8, np.int32), out, next(firsts), rounds), runs)
        assert out.all()
        shmem.finalize()
        return spent

    return [timed(check, rounds) for check, rounds in settings]


def columns() -> list[float]:
    """CPU seconds to fill a symmetric matrix of 200 columns, and one of 2000, column by column."""
    import numpy as np

    import pyshmem as shmem

    def fill(count: int) -> None:
        matrix = shmem.zeros((256, count), np.float32)  # a new one, or the checker would know the round
        for column in range(count):
            matrix[:, column] = column

    shmem.init(check=1)
    return [cpu_seconds(lambda: fill(200)), cpu_seconds(lambda: fill(2000))]


def many_pes() -> float:
    """Seconds for one checked `ops.allgather` on 8 cores of each PE, with its verdict."""
    import numpy as np

    import pyshmem as shmem
    from pyshmem import ops

    shmem.init(check=1)
    source, target = np.ones(64 << 10, np.uint8), np.zeros(shmem.n_pes() * (64 << 10), np.uint8)
    shmem.barrier_all()
    began = time.perf_counter()
    ops.allgather(target, source)
    shmem.barrier_all()
    assert target.all()
    return time.perf_counter() - began


def many_cores() -> float:
    """Seconds for every core to send a block to each PE, count it there, meet all others, and read its blocks."""
    import numpy as np

    import pyshmem as shmem
    from pyshmem import device
    from pyshmem.device import asc

    @asc.jit
    def exchange(inbox, mine, copies, count):
        me, n_pes, core = device.aclshmem_my_pe(), device.aclshmem_n_pes(), asc.get_block_idx()
        for pe in range(n_pes):
            slot = inbox + (core * n_pes + me) * 64
            device.aclshmem_int32_put_signal(slot, mine, 64, count, 1, device.ACLSHMEM_SIGNAL_ADD, pe)
        device.aclshmem_signal_wait_until(count, device.ACLSHMEM_CMP_GE, n_pes * CORES)
        device.aclshmem_int32_get(copies + core * n_pes * 64, inbox + core * n_pes * 64, n_pes * 64, me)
        device.aclshmemx_barrier_all_vec()

    shmem.init(check=1)
    inbox, count = shmem.zeros(CORES * shmem.n_pes() * 64, np.int32), shmem.zeros(1, np.int32)
    copies, began = np.zeros(inbox.size, np.int32), time.perf_counter()
    exchange[CORES](inbox, np.ones(64, np.int32), copies, count)
    shmem.barrier_all()
    assert copies.all()
    return time.perf_counter() - began


def main() -> None:
    compile_package()
    board, mpi = Scoreboard(), mpis()[0]
    plain, checked = vector_add()
    detail = f"{checked * 1e6:.1f} / {plain * 1e6:.1f} us a tile"
    board.at_most("vector add, checked over unchecked", checked / plain, 4, detail)
    plain, checked = mpi.result(RANKS, __file__, "allgather")
    detail = f"{checked * 1e6:.0f} / {plain * 1e6:.0f} us"
    board.at_most("allgather launch at 8 PEs, checked over unchecked", checked / plain, 4, detail)
    pallas = peer_microseconds("pallas_allgather.py", "--races")
    board.at_least("Pallas's race detector / checked allgather launch", pallas / checked / 1e6, 100, f"{pallas:.0f} us")
    plain, checked = mpi.result(RANKS, __file__, "changing")
    detail = f"{checked * 1e3:.1f} / {plain * 1e3:.1f} ms"
    board.at_most("ops.allgather at 8 PEs, checked over unchecked", checked / plain, 3, detail)
    (plain,), (checked,) = (mpi.result(4, __file__, name) for name in ("first counter", "first checked counter"))
    detail = f"{checked * 1e3:.0f} / {plain * 1e3:.0f} ms of CPU"
    board.at_most("a counter in a first launch, checked over unchecked", checked / plain, 5, detail)
    plain, checked, longer = mpi.result(4, __file__, "counter")
    detail = f"{checked * 1e3:.0f} / {plain * 1e3:.0f} ms of CPU"
    board.at_most("that counter in later launches, checked over unchecked", checked / plain, 5, detail)
    board.at_most("that counter, 200 rounds over 20", longer / checked, 12, f"{longer * 1e3:.0f} ms of CPU")
    few, many = mpi.result(1, __file__, "columns")
    board.at_most("2000 columns over 200", many / few, 12, f"{many * 1e3:.1f} / {few * 1e3:.1f} ms of CPU")
    for name, what in (("barriers", "with a barrier in each"), ("signals", "with signals alone")):
        early, late = mpi.result(2, __file__, name)
        board.at_most(f"memory after 10,000 rounds over 1,000, {what}", late / early, 1.1, f"{late} / {early} KiB")
    for name, what in (("rounds", "in one kernel"), ("launches", "of ops.allgather")):
        early, late, judged = mpi.result(2, __file__, name)
        detail = f"{late} / {early} KiB; {judged} for the verdict"
        board.at_most(f"memory after 10,000 rounds over 1,000, {what}", late / early, 1.1, detail)
    board.at_most("seconds for an allgather on 64 PEs", mpi.result(64, __file__, "pes"), 10)
    board.at_most("seconds for 8 PEs of 48 cores", mpi.result(RANKS, __file__, "cores"), 10)
    board.finish()


def on_ranks(name: str) -> None:
    from mpi4py import MPI

    runs = {
        "allgather": allgather,
        "changing": changing_rounds,
        "first counter": partial(counter, (0, 20), runs=1),
        "first checked counter": partial(counter, (1, 20), runs=1),
        "counter": partial(counter, (0, 20), (1, 20), (1, 200)),
        "columns": columns,
        "barriers": partial(memory, True),
        "signals": partial(memory, False),
        "rounds": partial(kernel_memory, True),
        "launches": partial(kernel_memory, False),
        "pes": many_pes,
        "cores": many_cores,
    }
    result = runs[name]()
    if MPI.COMM_WORLD.rank == 0:
        print(json.dumps(result))


if __name__ == "__main__":
    on_ranks(sys.argv[1]) if sys.argv[1:] else main()
