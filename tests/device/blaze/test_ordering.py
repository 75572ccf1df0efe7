"""The race checker and SuperKernel on Blaze. The other files show that the unchanged kernels draw no report."""

import numpy as np
import pytest

from pyshmem import host
from pyshmem.device import blaze, sk
from pyshmem.errors import DataRace, Deadlock, KernelError
from pyshmem.examples import blaze_extension

ND = blaze.NDExtLayoutPtn
ONES = np.ones((64, 256), np.int8)


def multiply_with(**methods):
    """Two tiles of eight steps on one core, with some of BlockMmad's methods replaced."""

    class Policy(blaze.MatmulMultiBlockPolicy): ...

    type("Faulty", (blaze.BlockMmad,), methods, policy=Policy)
    return blaze.matmul(ONES, ONES.T, scale=np.ones(64), policy=Policy, cores=1, base_m=32, base_k=32, k_l1=64)


def without(name, *methods):
    def skipping(method):
        return lambda self, event, buffer: event.name == name or getattr(blaze.BlockMmad, method)(self, event, buffer)

    return {method: skipping(method) for method in methods}


@pytest.mark.parametrize(
    ("event", "memory"),
    [("MTE1_MTE2", "L1"), ("MTE2_MTE1", "L1"), ("M_MTE1", "L0A"), ("MTE1_M", "L0A"), ("MTE2_FIX", "L1")],
)
def test_each_of_block_mmads_flags_is_needed(event, memory):
    with pytest.raises(DataRace, match=rf"(?s)BlockMmad's \w+ buffer . in {memory}.*test_ordering.py:\d+"):
        multiply_with(**without(event, "set_flag", "wait_flag"))


def test_half_of_a_flag_is_reported_too():
    with pytest.raises(KernelError, match="M_MTE1, 0 is set again"):
        multiply_with(**without("M_MTE1", "wait_flag"))
    with pytest.raises((Deadlock, DataRace), match=r"MTE1"):
        multiply_with(**without("MTE2_MTE1", "set_flag"))


def test_the_unit_flag_is_all_that_orders_the_copy_out():
    def store_c(self, c, c_l0, params):
        params.unit_flag = 0
        blaze.BlockMmad.store_c(self, c, c_l0, params)

    assert (multiply_with() == 256).all()
    with pytest.raises(DataRace, match=r"(?s)L0C.*pipe M\b.*pipe FIX"):
        multiply_with(store_c=store_c)


def test_an_epilogue_without_its_flags_is_reported(monkeypatch):
    monkeypatch.setattr(blaze_extension, "order", lambda event: None)
    a = ONES.astype(np.float16)
    with pytest.raises(DataRace, match=r"(?s)AddRelu.*pipe MTE2.*pipe V"):
        blaze_extension.with_fused_epilogue(a, a.T.copy(), np.zeros((64, 64), np.float32), 1)


def test_the_cube_core_must_wait_for_the_epilogue(monkeypatch, checker):
    monkeypatch.setattr("pyshmem.device.blaze._mix_kernels._wait_for_both", lambda flag: None)
    a = ONES.astype(np.float16)
    with pytest.raises(DataRace, match="CopyL0C2UB"):
        blaze_extension.with_fused_epilogue(a, np.ones((256, 128), np.float16), np.zeros((64, 128), np.float32), 1)
        checker.check()


def basic_kernel(scheduler=blaze.BlockSchedulerMatmulBasic):
    mmad = blaze.BlockMmad[blaze.MatmulMultiBlockBasic, *[np.float32, ND] * 3]
    return blaze.MatmulKernel[blaze.ProblemShape, mmad, scheduler]()


def params_of(kernel, a, b, c):
    tiles = kernel.BlockScheduler.Params(base_m=16, base_n=16)
    return kernel.Params((32, 32, 32), kernel.BlockMmad.Params(a, b, c), None, tiles)


def test_a_scheduler_that_deals_a_tile_twice_is_reported(checker):
    class Careless(blaze.BlockSchedulerMatmulBasic):
        def deal(self):
            return range(self.get_tile_num())

    kernel = basic_kernel(Careless)
    with pytest.raises(DataRace, match="c_gm_addr"):
        kernel[2](params_of(kernel, *np.ones((3, 32, 32), np.float32)))
        checker.check()


def test_bound_kernels_fuse_into_a_superkernel():
    kernel, stream = sk.bind(basic_kernel()), host.aclrtCreateStream()
    x, square, cube = np.random.default_rng(0).integers(-4, 5, (3, 32, 32)).astype(np.float32)
    with sk.scope("powers", stream, verify=True) as fused:
        kernel[4, stream](params_of(kernel, x, x, square))
        kernel[3, stream](params_of(kernel, square, x, cube))
    host.aclrtSynchronizeStream(stream)
    host.aclrtDestroyStream(stream)
    assert [len(group.kernels) for group in fused.groups] == [2]
    np.testing.assert_array_equal(cube, x @ x @ x)
