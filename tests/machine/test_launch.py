import numpy as np
import pytest
from support.small_kernels import observed

from pyshmem.device import asc
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.events.kinds import Access

KernelType = asc.KernelType


@pytest.mark.parametrize(
    ("kernel_type", "cubes", "vectors"),
    [
        (KernelType.AIV_ONLY, [], [(0, 0, 1), (1, 0, 1)]),
        (KernelType.AIC_ONLY, [(0, 0, 1), (1, 0, 1)], []),
        (KernelType.MIX_AIC_1_1, [(0, 0, 1), (1, 0, 1)], [(0, 0, 1), (1, 0, 1)]),
        (KernelType.MIX_AIC_1_2, [(0, 0, 1), (1, 0, 1)], [(0, 0, 2), (1, 1, 2), (2, 0, 2), (3, 1, 2)]),
    ],
)
def test_each_kernel_type_starts_its_cores_with_their_indices(kernel_type, cubes, vectors):
    seen = {True: [], False: []}

    @asc.jit(kernel_type=kernel_type)
    def kernel():
        assert asc.get_block_num() == 2 and asc.ascend_is_aic() != asc.ascend_is_aiv()
        seen[bool(asc.ascend_is_aic())].append((asc.get_block_idx(), asc.get_sub_block_idx(), asc.get_task_ratio()))

    kernel[2]()
    assert (sorted(seen[True]), sorted(seen[False])) == (cubes, vectors)


def test_more_blocks_than_cores_run_in_rounds():
    seen = []
    asc.jit(lambda: seen.append(asc.get_block_idx()))[200]()
    assert sorted(seen) == list(range(200))


def test_one_cores_failure_unwinds_the_others_and_frees_the_chip():
    unwound = []

    @asc.jit
    def kernel(culprit):
        try:
            if asc.get_block_idx() == culprit:
                raise KeyError("mine")
            asc.sync_all()
        finally:
            unwound.append(asc.get_block_idx())

    with pytest.raises(KeyError):
        kernel[48](47)
    assert sorted(unwound) == list(range(48))
    kernel[48](-1)
    assert len(unwound) == 96


@pytest.mark.parametrize("blocks", [0, -1, 65536, 1.5, "8"])
def test_a_wrong_number_of_blocks_is_refused(blocks):
    with pytest.raises(InvalidArgument, match="number of blocks"):
        asc.jit(lambda: None)[blocks]()


def test_device_calls_and_launches_stay_on_their_own_side():
    inner = asc.jit(lambda: None)
    with pytest.raises(InvalidState, match="no kernel is running"):
        asc.get_block_idx()
    with pytest.raises(InvalidState, match="cannot launch"):
        asc.jit(lambda: inner[1]())[1]()


def test_an_observer_sees_each_instruction_with_its_pipe_regions_and_line():
    @asc.jit
    def kernel(source):
        local, remote = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 64, 16), asc.GlobalTensor()
        remote.set_global_buffer(source + 3)
        asc.data_copy(local, remote, 8)

    with observed() as events:
        kernel[1](np.zeros(16, np.float32))
    (copy,) = [event for event in events if isinstance(event, Access)]
    (read,), (written,) = copy.reads, copy.writes
    assert (copy.pipe, copy.size, copy.site.text) == (asc.PipeID.PIPE_MTE2, 32, "asc.data_copy(local, remote, 8)")
    assert (read.low, read.high, written.allocation.space, written.allocation.offset) == (12, 44, "UB", 64)
