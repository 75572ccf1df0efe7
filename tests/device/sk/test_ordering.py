import hypothesis
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.fusible_kernels import SHIFT, STEPS, Event, add_one, modelled, order, step, tiles
from support.small_kernels import ub

import pyshmem as shmem
from pyshmem import device, errors, host, trace
from pyshmem.base.pipes import KernelType
from pyshmem.device import asc, sk

LAUNCH_MICROSECONDS, FLAG_MICROSECONDS = 6.47, 1.5


def with_early_start(kind):
    function, kernel_type = STEPS[kind]

    def early(target, source, weights, mask: asc.ConstExpr):
        if mask & 1:
            asc.wait_pre_task_end()
        function(target, source, weights)
        if mask & 2:
            asc.set_next_task_start()

    return asc.jit(early, kernel_type=kernel_type)


KERNELS = {kind: with_early_start(kind) for kind in STEPS}
LINKS = st.tuples(st.sampled_from(sorted(STEPS)), st.integers(1, 7), st.integers(0, 31))


def run_chain(chain, stream=None):
    """Two buffers take turns, so each kernel also overwrites what the one before has read."""
    source, target = tiles(0), tiles()
    for kind, blocks, mask in chain:
        sk.bind(KERNELS[kind], mask)[blocks, stream](target, source, SHIFT, mask)
        source, target = target, source
    return source


@pytest.mark.parametrize("extra", [{}, {"chip": "910_93", "seed": 1}], ids=["910B", "910_93-hostile"])
def test_a_random_chain_gives_the_same_bits_fused_and_unfused_and_is_clean(settings, extra):
    settings(check=1, **extra)

    @hypothesis.settings(max_examples=40)
    @given(st.lists(LINKS, min_size=2, max_size=5))
    def run(chain):
        expected = tiles(0)
        for kind, _, _ in chain:
            expected = modelled(kind, expected)
        unfused = run_chain(chain)
        with sk.scope("chain") as scope:
            fused = run_chain(chain)
        shmem.check()
        assert [len(group.kernels) for group in scope.groups] == [len(chain)]
        assert fused.tobytes() == unfused.tobytes() == (expected + 0).tobytes()

    run()


@pytest.mark.parametrize(
    "gather", [asc.sync_all, lambda: (asc.cross_core_set_flag(1, 0, asc.PipeID.PIPE_MTE3), asc.cross_core_wait_flag(1))]
)
@pytest.mark.parametrize("is_last", [False, True])
def test_meeting_all_cores_in_a_narrow_kernel_is_explained(gather, is_last):
    @sk.bind
    @asc.jit
    def narrow():
        gather()

    def launch_both():
        launches = [narrow[2], sk.bind(asc.jit(lambda: None))[5]]
        with sk.scope("test") as fused:
            for launch in reversed(launches) if is_last else launches:
                launch()
        return fused

    message = r"(?s)test_ordering.py.*all 5 vector cores of SuperKernel test.*narrow is narrower.*sk.schedmode\(1\)"
    with pytest.raises(errors.Deadlock, match=message):
        launch_both()
    sk.schedmode(1)(narrow)
    assert len(launch_both().groups) == 2
    sk.bind(narrow, 16)
    assert len(launch_both().groups) == 1
    sk.bind(narrow, 8)
    with pytest.raises(errors.Deadlock, match="bit 8"):
        launch_both()


@pytest.mark.pes(2)
def test_a_vector_kernels_barrier_between_pes_needs_no_cube_core():
    @sk.bind
    @asc.jit
    def swap(inbox, mine):
        if asc.get_block_idx() == 0:
            device.aclshmem_putmem(inbox, mine, tiles().nbytes, 1 - device.aclshmem_my_pe())
        device.aclshmem_barrier_all()

    me, inbox = shmem.my_pe(), shmem.zeros(tiles().shape, np.float16)
    mine, result, cube = tiles(), tiles(), sk.bind(step("cube"))
    with sk.scope("test") as fused:
        cube[2](mine, tiles(me), SHIFT)
        swap[4](inbox, mine)
        cube[1](result, inbox, SHIFT)
    assert fused.groups[0].kernel_type is KernelType.MIX_AIC_1_2
    assert np.array_equal(result, modelled("cube", modelled("cube", tiles(1 - me))))


def test_a_mix_1_1_kernel_that_cannot_run_as_1_2_is_explained():
    @sk.bind
    @asc.jit(kernel_type=KernelType.MIX_AIC_1_1)
    def pair():
        if asc.ascend_is_aic():
            asc.cross_core_wait_flag(0)
        elif asc.get_sub_block_idx() == 0:
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_MTE3)

    pair[1]()
    with pytest.raises(errors.Deadlock, match="both vector cores"), sk.scope("test"):
        pair[1]()
        sk.bind(asc.jit(lambda: None))[2]()


def test_a_failure_names_its_sub_kernel_at_the_next_synchronisation():
    @sk.bind
    @asc.jit
    def divide():
        raise ZeroDivisionError

    stream = host.aclrtCreateStream()
    with sk.scope("test", stream):
        sk.bind(asc.jit(lambda: None))[3, stream]()
        divide[2, stream]()
    with pytest.raises(ZeroDivisionError, match="in sub-kernel divide of SuperKernel test"):
        host.aclrtDestroyStream(stream)


@pytest.mark.parametrize(("chip", "overlaps"), [("910B", False), ("910_93", True), ("950", True)])
def test_a_core_starts_the_next_kernel_early_from_the_a3_on(settings, chip, overlaps):
    settings(chip=chip)
    log = []

    @sk.bind(mask=2)
    @asc.jit
    def first():
        log.append("first")
        asc.set_next_task_start()

    @sk.bind(mask=1)
    @asc.jit
    def second():
        log.append("prologue")
        asc.wait_pre_task_end()
        log.append("second")

    with sk.scope("test"):
        first[2]()
        second[2]()
    assert log[:2] == ["first", "prologue" if overlaps else "first"]
    assert "first" not in log[log.index("second") :]


@pytest.mark.parametrize(("mask", "call"), [(1, asc.wait_pre_task_end), (2, asc.set_next_task_start)])
def test_an_early_start_call_must_run_once_and_needs_its_bit(settings, mask, call):
    settings(chip="910_93")

    @asc.jit
    def middle(times):
        for _ in range(times):
            call()

    def fuse(mask, times):
        idle = sk.bind(asc.jit(lambda: None))
        with sk.scope("test"):
            idle[2]()
            sk.bind(middle, mask)[1](times)
            idle[2]()

    fuse(mask, 1)
    with pytest.raises(errors.Deadlock, match=rf"(?s)without {call.__name__}.*take bit {mask} out"):
        fuse(mask, 0)
    with pytest.raises(errors.KernelError, match="twice"):
        fuse(mask, 2)
    with pytest.warns(errors.KernelWarning, match=f"lacks bit {mask}"):
        fuse(0, 1)


def microseconds(launch_all, **options):
    with trace.region() as region, sk.scope("test", **options):
        launch_all()
    return region.microseconds


def test_fusing_gains_about_the_launches_that_it_saves():
    chain = [("vector", 3, 4), ("cube", 2, 4), ("mix12", 3, 4), ("vector", 6, 4)]
    with trace.region() as unfused:
        run_chain(chain)
    gain = unfused.microseconds - microseconds(lambda: run_chain(chain))
    assert 3 * (LAUNCH_MICROSECONDS - FLAG_MICROSECONDS) < gain < 3 * LAUNCH_MICROSECONDS


def test_an_early_start_hides_the_next_kernels_prologue(settings):
    settings(chip="910_93")

    def busy():
        scratch = ub(asc.float16, 8192, 1024)
        for _ in range(100):
            asc.duplicate(scratch, 0, 8192)
        order(Event.V_MTE2)

    @sk.bind(mask=2)
    @asc.jit(kernel_type=KernelType.AIC_ONLY)
    def producer(target, source, weights):
        for _ in range(5):
            STEPS["cube"][0](target, source, weights)
        asc.set_next_task_start()

    @sk.bind(mask=1)
    @asc.jit
    def consumer(target, source):
        busy()
        asc.wait_pre_task_end()
        add_one(target, source)

    def launch_both():
        middle = tiles()
        producer[1](middle, tiles(0), SHIFT)
        consumer[1](tiles(), middle)

    prologue = 100 * 64 / 1850  # 64 cycles for each instruction's 16 KiB, at 1850 MHz
    assert microseconds(launch_both, early_start=False) - microseconds(launch_both) > prologue
