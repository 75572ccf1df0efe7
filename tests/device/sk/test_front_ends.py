import linecache

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import errors, trace
from pyshmem.base.pipes import KernelType
from pyshmem.device import asc, blaze, sk
from pyshmem.device import pypto as pl
from pyshmem.examples import blaze_extension, matmul, vector_add

A, B = np.random.default_rng(0).integers(-4, 4, (2, 64, 64)).astype(np.float16)
PRODUCT = A.astype(np.float32) @ B.astype(np.float32)


@pytest.fixture(autouse=True)
def checked(settings):
    settings(check=1)


@pytest.fixture
def bound(monkeypatch):
    """Binds a copy of a module's kernel, so that other tests find the module as it was."""

    def bind(module, name, **options):
        monkeypatch.setattr(module, name, sk.bind(asc.jit(getattr(module, name), **options)))

    return bind


def test_both_kinds_of_matmul_fuse_with_a_queue_kernel(bound):
    bound(matmul, "instruction_kernel")
    bound(matmul, "library_kernel")
    bound(vector_add, "add_kernel")
    with sk.scope("test", verify=True) as fused:
        first, second = matmul.with_instructions(A, B), matmul.with_library(A, B)
        total = vector_add.vector_add(first, second, cores=5, tile=512)
    shmem.check()
    assert [len(group.kernels) for group in fused.groups] == [3]
    assert np.array_equal(total, 2 * PRODUCT)


def test_only_the_first_vector_core_of_a_widened_kernel_may_use_matmul(bound):
    bound(matmul, "library_kernel", kernel_type=KernelType.MIX_AIC_1_1)
    with pytest.raises(errors.KernelError, match="first vector core"), sk.scope("test"):
        matmul.with_library(A, B)
        sk.bind(asc.jit(lambda: None))[16]()


def test_blaze_kernels_fuse_and_take_the_others_to_the_950(bound, monkeypatch):
    monkeypatch.setattr(blaze.MatmulKernelFused, "sk_binding", None, raising=False)  # undone after the test
    sk.bind(blaze.MatmulKernelFused)
    bound(blaze_extension, "atomic_matmul")
    bound(vector_add, "add_kernel")
    with sk.scope("test", verify=True) as fused:
        product = blaze_extension.with_custom_kernel(A, B, 3)
        doubled = vector_add.vector_add(product, product, cores=7, tile=512)
        result = blaze_extension.with_fused_epilogue(A, B, doubled, 2)
    shmem.check()
    assert [len(group.kernels) for group in fused.groups] == [3]
    assert "on the 950" in str(fused)
    assert np.array_equal(result, np.maximum(3 * PRODUCT, 0))


def test_a_method_can_be_bound():
    @asc.jit
    class Counter:
        def count(self):
            self.cores += 1

    counter = Counter()
    counter.cores = 0
    sk.bind(counter.count)
    with sk.scope("test") as fused:
        counter.count[3]()
    assert (counter.cores, fused.groups[0].kernels) == (3, ["count"])


def test_pypto_kernels_fuse_with_an_early_start_but_pure_simt_ones_do_not(bound):
    row = pl.Tensor[[1, 64], pl.DT_FP32]

    @pl.vector_function(mode="simt", max_threads=64)
    def double(data):
        data[0, pl.simt.thread_idx().x] *= 2

    @sk.bind(mask=3)
    @pl.jit
    def doubling(source: row, target: row):
        data = pl.make_tile(pl.TileType(shape=[1, 64], dtype=pl.DT_FP32, target_memory=pl.MemorySpace.Vec), addr=0)
        with pl.section_vector():
            pl.system.wait_pre_task_end()
            pl.load(data, source, [0, 0])
            pl.system.bar_all()
            double[64](data)
            pl.system.bar_all()
            pl.store(target, data, [0, 0])
            pl.system.set_next_task_start()

    @sk.bind
    @pl.jit(mode="simt", max_threads=64)
    def plus_one(data: row):
        data[0, pl.simt.thread_idx().x] += 1

    bound(vector_add, "add_kernel")
    x = np.arange(64, dtype=np.float32).reshape(1, 64)
    with sk.scope("test", verify=True) as fused:
        y = vector_add.vector_add(x, x, cores=2, tile=32)
        doubling(y, y)
        doubling(y, y)
        plus_one[1, 64](y)
    shmem.check()
    assert [group.kernels for group in fused.groups] == [["add_kernel", "doubling", "doubling"]]
    assert "plus_one is a pure SIMT kernel" in str(fused)
    assert np.array_equal(y, 8 * x + 1)


@pytest.mark.parametrize(
    "cap, blocks",
    [(pl.SkCap.CAP_0_SK_ONLY, 1), (pl.SkCap.CAP_4_DISABLE_DCCI_ALL | pl.SkCap.CAP_16_BLOCKDIM_SCALE_UP, 3)],
)
def test_sk_cap_binds_a_pypto_kernel_with_its_mask(cap, blocks):
    seen = []

    @pl.jit(sk_cap=cap)
    def count():
        with pl.section_vector():
            seen.append(int(pl.get_block_num()))

    with sk.scope("test") as fused:
        count[1]()
        count[3]()
    assert [group.kernels for group in fused.groups] == [["count", "count"]]
    assert f"mask {int(cap)}" in str(fused)
    assert seen == [blocks] * blocks + [3] * 3


@pytest.mark.parametrize("option", [{"sk_cap": 4}, {"sk_cap": True}, {"sk_cap": pl.SkCap(32)}, {"schedmode": 7}])
def test_pypto_refuses_a_fusion_option_that_means_nothing(option):
    with pytest.raises(errors.InvalidArgument, match=next(iter(option))):
        pl.jit(lambda: None, **option)


def test_the_timeline_charges_a_barrier_to_the_kernel_that_it_waits_for(bound):
    bound(vector_add, "add_kernel")
    x, y = np.ones((2, 4096), np.float32)

    @sk.bind
    @asc.jit
    def idle():
        pass

    with trace.region() as timed, sk.scope("test"):
        idle[2]()
        vector_add.add_kernel[1](x, x, y, x.size, 256)
        idle[2]()
    longest = max((span for span in timed.spans if span.kind == "wait"), key=lambda span: span.end - span.start)
    assert longest.name == "barrier after add_kernel"
    line = longest.source.rsplit(":", 1)[1]
    assert "add_kernel[1]" in linecache.getline(__file__, int(line))


@pytest.mark.parametrize("call", ["block_idx", "grid_dim"])
def test_a_simt_function_is_warned_off_the_grid_only_when_fused(call):
    @pl.vector_function(mode="simt", max_threads=1)
    def ask():
        getattr(pl.simt, call)()

    @pl.jit(sk_cap=pl.SkCap.CAP_0_SK_ONLY)
    def kernel():
        with pl.section_vector():
            ask[1]()

    kernel[2]()
    with pytest.warns(errors.KernelWarning, match=f"{call}.. may describe the whole"), sk.scope("test"):
        kernel[2]()
