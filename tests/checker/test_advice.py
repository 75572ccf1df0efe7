"""Each fix that a report offers, applied to the program that drew it, gives a clean run.

A program takes the words of the fix to apply. With None it is left as it is, and its report must have all the words.
The fixes for SuperKernels are applied in tests/device/sk/test_hazards.py.
"""

import warnings
from functools import wraps

import numpy as np
import pytest
from support.races.corpus import cores, pipes, streams
from support.races.pairs import (
    ORDERING_WARNINGS,
    N,
    dcci,
    drain,
    filled,
    flag,
    launch,
    private,
    signal,
    tiles,
    wait,
    words,
)

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import asc
from pyshmem.errors import DataRace, KernelWarning

pytestmark = pytest.mark.filterwarnings(*ORDERING_WARNINGS)
ADVICE = []


def advised(*fixes, pes=1, never="no such words"):
    def register(program):
        marks = pytest.mark.pes(pes, check=1)
        ADVICE.append(pytest.param(program, fixes, never, id=program.__name__, marks=marks))

    return register


def apply(fix, **remedies):
    """Run the remedy whose name, with spaces or underscores, is in the fix."""
    for name, remedy in remedies.items():
        if fix and name.replace("_", " ") in fix.replace("_", " "):
            remedy()


def peer():
    return (shmem.my_pe() + 1) % shmem.n_pes()


def on_host(fix):
    apply(fix, quiet=shmem.quiet, barrier=shmem.barrier_all, fence=shmem.fence)


# The host


@advised("quiet()", "a barrier", pes=2, never="fence")
def a_fenced_put_and_a_load(fix):
    inbox = words()
    shmem.put(inbox, private(), peer())
    on_host(fix or "fence")
    shmem.sync_all()
    inbox.sum()


@advised("quiet()", "a barrier", pes=2, never="fence")
def a_fenced_put_and_a_get(fix):
    inbox = words()
    shmem.put(inbox, private(), peer())
    on_host(fix or "fence")
    shmem.get(private(), inbox, peer())


@advised("quiet()", "a barrier", pes=3, never="fence")
def a_fenced_put_and_a_signal_to_a_third_pe(fix):
    inbox, ready, third = words(), words(1), (peer() + 1) % 3
    shmem.put(inbox, private(), peer())
    on_host(fix or "fence")
    shmem.atomic_set(ready, 1, third)
    shmem.wait_until(ready, "==", 1)
    shmem.get(private(), inbox, third)


@advised("quiet()", "a barrier", "fence()", pes=2)
def two_puts(fix):
    inbox = words()
    shmem.put(inbox, private(), peer())
    on_host(fix)
    shmem.put(inbox, private(), peer())


@advised("quiet()", "a barrier", pes=2, never="fence")
def the_target_of_a_get(fix):
    target = words()
    shmem.get_nbi(target, words(), peer())
    on_host(fix)
    target.sum()


@advised("aclshmemx_quiet_on_stream(stream) and synchronise", "a barrier", pes=2)
def an_aclshmem_put(fix):
    source, stream = words(), host.aclrtCreateStream()
    host.aclshmem_int32_put_nbi(words(), source, N, peer())
    apply(
        fix,
        quiet=lambda: (host.aclshmemx_quiet_on_stream(stream), host.aclrtSynchronizeStream(stream)),
        barrier=host.aclshmem_barrier_all,
    )
    source[:] = 1


@advised("a barrier", "a signal and a wait", pes=2)
def a_store_and_a_peers_get(fix):
    mine, ready = words(), words(1)
    mine[:] = 1
    on_host(fix)
    apply(fix, signal=lambda: (shmem.atomic_set(ready, 1, 1 - shmem.my_pe()), shmem.wait_until(ready, "==", 1)))
    shmem.get(private(), mine, peer())


@advised("check the offset", pes=2)
def every_pe_puts_to_one_place(fix):
    shmem.put(words((2, N))[shmem.my_pe() if fix else 0], private(), 0)


@advised("of one type", "a barrier", pes=2)
def atomics_of_two_types(fix):
    word = shmem.zeros(1, np.int64)
    if shmem.my_pe() == 0:
        shmem.atomic_add(word, 1, 0)
    on_host(fix)
    if shmem.my_pe() == 1:
        shmem.atomic_add(word if fix == "of one type" else word.view(np.int32)[:1], 1, 0)


@advised("wait_until", "a barrier", pes=2)
def a_get_of_a_signal(fix):
    ready = words(1)
    shmem.atomic_set(ready, 1, peer())
    on_host(fix)
    shmem.wait_until(ready, "==", 1) if fix == "wait_until" else host.aclshmem_int32_g(ready, shmem.my_pe())


@advised("quiet()", pes=2)
def two_sets_of_one_word(fix):
    step = words(1)
    shmem.atomic_set(step, 1, peer())
    on_host(fix)
    shmem.atomic_set(step, 2, peer())
    shmem.wait_until(step, ">=", 1)


@advised("# pyshmem: poll")
def a_loop_that_may_walk(fix):
    status, turn = words(), 0
    shmem.atomic_set(status[:1], 1, 0)
    if fix:
        while status[turn * 0] != 1:  # pyshmem: poll
            turn += 1
    else:
        while status[turn * 0] != 1:
            turn += 1


# Within a core


def in_kernel(fix):
    apply(
        fix,
        aclshmem_quiet=device.aclshmem_quiet,
        PIPE_ALL=drain,
        MTE3_S=lambda: flag("MTE3_S"),
        MTE3_MTE2=lambda: flag("MTE3_MTE2"),
    )


@advised("aclshmem_quiet()", "MTE3_S", "PIPE_ALL", pes=2)
def a_kernels_put_and_its_signal(fix):
    @launch(words(), words())
    def _(inbox, ready):
        device.aclshmem_int32_put_nbi(inbox, filled(), N, peer())
        in_kernel(fix)
        signal(ready, peer())
        wait(ready)
        asc.data_copy(tiles(1)[0], inbox, N)


@advised("aclshmem_quiet()", "MTE3_MTE2")
def a_cores_own_put(fix):
    @launch(words())
    def _(inbox):
        device.aclshmem_int32_put_nbi(inbox, filled(), N, 0)
        in_kernel(fix)
        asc.data_copy(tiles(1)[0], inbox, N)


@advised("aclshmem_quiet()", "MTE3_MTE2", "its own buffer")
def two_transfers_share_their_staging(fix):
    @launch(words(2 * N), words())
    def _(inbox, source):
        device.aclshmem_int32_put_nbi(inbox, source, N, 0)
        in_kernel(fix)
        apply(fix, own_buffer=lambda: device.aclshmemx_set_mte_config(96 << 10, 1024, 0))
        device.aclshmem_int32_put_nbi(inbox[N:], source, N, 0)


@advised("aclshmemx_set_mte_config", "aclshmem_quiet()")
def a_tensor_in_the_staging_range(fix):
    @launch(words(), words())
    def _(inbox, source):
        apply(fix, set_mte_config=lambda: device.aclshmemx_set_mte_config(96 << 10, 1024, 0))
        device.aclshmem_int32_put_nbi(inbox, source, N, 0)
        in_kernel(fix)
        asc.duplicate(asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, N), 1, N)


@advised("aclshmemx_set_mte_config")
def staging_overwrites_a_tensor(fix):
    @launch(words(), words(), private())
    def _(inbox, source, result):
        apply(fix, set_mte_config=lambda: device.aclshmemx_set_mte_config(96 << 10, 1024, 0))
        kept = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, N)
        asc.duplicate(kept, 1, N)
        drain()
        device.aclshmem_int32_put(inbox, source, N, 0)
        asc.data_copy(result, kept, N)


@advised("aclshmemx_sdma_quiet")
def an_sdma_put(fix):
    @launch(words(), words())
    def _(inbox, source):
        scratch, tile = tiles(2)
        device.aclshmemx_sdma_put_nbi(inbox, source, scratch, N, 0, 0)
        device.aclshmemx_sdma_quiet(scratch, 0) if fix else device.aclshmem_quiet()
        asc.data_copy(tile, inbox, N)


@advised("dcci", "aclshmem_quiet()")
def a_scalar_store_and_a_copy(fix):
    @launch(words())
    def _(x):
        x.set_value(0, 7)
        apply(fix, dcci=lambda: dcci(x))
        in_kernel(fix)
        asc.data_copy(tiles(1)[0], x, N)


@advised("dcci")
def a_load_after_the_cores_own_copy(fix):
    @launch(words())
    def _(x):
        x.get_value(0)
        asc.data_copy(x, filled(), N)
        drain()
        apply(fix, dcci=lambda: dcci(x))
        x.get_value(0)


@advised("fill it first", "data_copy_pad")
def a_copy_of_half_written_ub(fix):
    @launch(private())
    def _(y):
        (tile,) = tiles(1)
        asc.duplicate(tile, 1, N if fix == "fill it first" else 5)
        drain()
        asc.data_copy_pad(y, tile, asc.DataCopyExtParams(1, 20)) if fix == "data_copy_pad" else asc.data_copy(
            y, tile, N
        )


@advised("after the last use", "a fresh tensor")
def a_freed_tensor(fix):
    @launch()
    def _():
        queue = pipes.queue(asc.TPipe(), "VECOUT")
        tile = queue.alloc_tensor(asc.int32)
        queue.free_tensor(tile) if fix != "after the last use" else None
        tile = queue.alloc_tensor(asc.int32) if fix == "a fresh tensor" else tile
        asc.duplicate(tile, 1, N)
        queue.free_tensor(tile) if fix else None


# Between cores


@advised("sync_all", "a cross-core flag", "a signal")
def a_neighbours_tile(fix):
    @launch(private(2 * N), words(2 * N), blocks=2, kernel_type=asc.KernelType.MIX_AIV_1_0)
    def _(y, ready):
        me = asc.get_block_idx()
        asc.data_copy(y[me * N :], filled(), N)
        apply(
            fix,
            sync_all=asc.sync_all,
            flag=lambda: (asc.cross_core_set_flag(3, 0, asc.PipeID.PIPE_MTE3), asc.cross_core_wait_flag(3)),
            signal=lambda: (drain(), signal(ready[(1 - me) * N :], 0), wait(ready[me * N :])),
        )
        asc.data_copy(tiles(1)[0], y[(1 - me) * N :], N)


@advised("a stride of 16", pes=2)
def signals_in_one_line(fix):
    @launch(words(2 * N))
    def _(ready):
        signal(ready[shmem.my_pe() * (N if fix else 1) :], 0)


@advised("have the receiver acknowledge")
def sets_that_run_ahead(fix):
    @launch(kernel_type=cores.MIX)
    def _():
        for _ in range(20):
            if asc.ascend_is_aic():
                asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
                apply(fix, acknowledge=lambda: asc.cross_core_wait_flag(3))
            else:
                asc.cross_core_wait_flag(0)
                apply(fix, acknowledge=lambda: asc.cross_core_set_flag(3, 2, asc.PipeID.PIPE_MTE3))


# The twins of these pairs do just what the report says.
for pair, words_of_fix in [
    (pipes.a_flag_in_the_wrong_direction, "HardEvent.MTE2_V"),
    (pipes.a_tbuf_brings_no_flags_between_rounds, "use a queue"),
    (pipes.two_copies_in_to_one_place, "pipe_barrier(PIPE_MTE2)"),
    (pipes.small_products_that_accumulate_need_a_barrier, "pipe_barrier(PIPE_M)"),
    (cores.tiles_that_overlap_by_one_word, "check the offset and the count"),
    (cores.scalar_stores_at_the_two_ends_of_a_line, "a stride of 16"),
    (cores.a_line_cached_before_anothers_write, "(dcci) after the wait"),
    (streams.memcpy_waits_for_no_stream, "aclrtSynchronizeStream"),
    (streams.an_event_covers_what_came_before_it, "aclrtRecordEvent"),
]:
    advised(words_of_fix)(wraps(pair.program)(lambda fix, pair=pair: pair.program(bool(fix), 0)))


def run(program, fix):
    host.aclshmemx_set_mte_config(0, 16 << 10, 0)  # an earlier run may have moved it
    program(fix)
    host.aclrtSynchronizeDevice()
    shmem.check()


@pytest.mark.parametrize(("program", "fixes", "never"), ADVICE)
def test_each_fix_that_is_offered_mends_the_program(program, fixes, never):
    for fix in fixes:
        run(program, fix)
        shmem.barrier_all()
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", KernelWarning)
        try:
            run(program, None)
            report = "\n".join(str(warning.message) for warning in warned)
        except DataRace as race:
            report = str(race)
    offered = "\n".join(line for line in report.splitlines() if line.startswith("Fix: "))
    if shmem.n_pes() > 1:  # only one PE gives a warning
        from mpi4py import MPI

        offered = "".join(MPI.COMM_WORLD.allgather(offered))
    assert all(fix in offered for fix in fixes) and never not in offered, report
