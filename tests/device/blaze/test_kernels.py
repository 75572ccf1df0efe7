from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import host
from pyshmem.device import asc, blaze
from pyshmem.device.blaze import BlockEpilogueEmpty, BlockMmad, GemmUniversal, ProblemShape
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, OutOfBounds, OutOfMemory, WrongType
from pyshmem.events.kinds import Access
from pyshmem.examples import blaze_extension
from pyshmem.machine.core import running_core

ND, NZ = blaze.NDExtLayoutPtn, blaze.NZLayoutPtn
TYPES = asc.half, ND, asc.half, ND, asc.float32, ND
Basic = blaze.BlockSchedulerMatmulBasic
Mmad = BlockMmad[blaze.MatmulMultiBlockBasic, *TYPES]
SHAPE = ProblemShape(40, 56, 144)
A, B = (np.random.default_rng(0).integers(-4, 5, shape).astype(np.float16) for shape in [(40, 144), (144, 56)])
PRODUCT = A.astype(np.float32) @ B.astype(np.float32)


def tiles(scheduler=Basic, **sizes):
    return scheduler.Params(**{"base_m": 32, "base_n": 32, "base_k": 16, "k_l1": 32} | sizes)


def multiply(mmad=Mmad, scheduler=Basic, sch_params=None, blocks=2, **operands):
    c, kernel = np.zeros_like(PRODUCT), blaze.MatmulKernel[ProblemShape, mmad, scheduler]()
    params = mmad.Params(**{"a_gm_addr": A, "b_gm_addr": B, "c_gm_addr": c} | operands)
    kernel[blocks](kernel.Params(SHAPE, params, None, sch_params or tiles()))
    return c


def policy_with(tag):
    return type("NewPolicy", (blaze.DispatchPolicy,), {"ScheduleType": tag})


@pytest.mark.parametrize("l1_stages", [1, 2, 4])
@pytest.mark.parametrize("l0c_stages", [1, 2])
def test_any_number_of_stages_gives_the_product(l1_stages, l0c_stages):
    np.testing.assert_array_equal(multiply(l1_stages=l1_stages, l0c_stages=l0c_stages), PRODUCT)


def test_the_split_k_scheduler_adds_its_chunks_and_the_bias_once():
    scheduler, bias = blaze.BlockSchedulerSplitK, np.arange(56, dtype=np.float32)
    mmad = BlockMmad[blaze.MatmulMultiBlockBasic, *TYPES, asc.float32, ND]
    c = multiply(mmad, scheduler, tiles(scheduler, single_core_k=64), bias_gm_addr=bias)
    np.testing.assert_array_equal(c, PRODUCT + bias)


def test_weights_may_be_stored_as_nz():
    weights = np.pad(B, [(0, 0), (0, 8)]).reshape(144, 4, 16).transpose(1, 0, 2).copy()
    mmad = BlockMmad[blaze.MatmulMultiBlockBasic, asc.half, ND, asc.half, NZ, asc.float32, ND]
    np.testing.assert_array_equal(multiply(mmad, b_gm_addr=weights), PRODUCT)


def test_hf32_rounds_float32_operands():
    a, b = np.full((40, 144), 1 + 2**-12, np.float32), np.ones((144, 56), np.float32)
    mmad = BlockMmad[blaze.MatmulMultiBlockBasic, *[asc.float32, ND] * 3]
    assert (multiply(mmad, sch_params=tiles(is_hf32=True), a_gm_addr=a, b_gm_addr=b) == 144).all()
    assert (multiply(mmad, a_gm_addr=a, b_gm_addr=b) == 144 + 144 * 2**-12).all()


def test_l1_and_l0_buffers_alternate(events):
    multiply(blocks=1)
    for call, half in (("CopyGM2L1", 4096), ("CopyL12L0A", 1024)):
        written = [event.writes[0].allocation for event in events if isinstance(event, Access) and event.call == call]
        assert [buffer.offset for buffer in written if "A buffer" in str(buffer)][:4] == [0, half, 0, half]


def test_a_fully_loaded_operand_is_read_once(events):
    multiply(BlockMmad[blaze.MatmulMultiBlockAFullLoad, *TYPES], sch_params=tiles(base_m=48), blocks=1)
    read = Counter()
    for event in events:
        if isinstance(event, Access) and event.call == "CopyGM2L1":
            read["a_gm_addr" in str(event.reads[0].allocation)] += sum(region.nbytes for region in event.reads)
    assert read == {True: A.nbytes, False: B.nbytes}


def test_a_kernel_that_uses_blaze_is_a_mix_kernel_on_a_950():
    seen = set()

    @asc.jit
    def entry(a, b, c):
        seen.add((running_core().kind, running_core().launch.chip.generation))
        kernel = GemmUniversal[ProblemShape, Mmad, BlockEpilogueEmpty, Basic]()
        kernel(kernel.Params(SHAPE, Mmad.Params(a, b, c), BlockEpilogueEmpty.Params(), tiles()))
        kernel(kernel.Params(SHAPE, Mmad.Params(a, b, c + PRODUCT.size), None, tiles(base_m=16)))

    entry[3](A, B, c := np.zeros((2, *PRODUCT.shape), np.float32))
    np.testing.assert_array_equal(c, [PRODUCT, PRODUCT])
    assert seen == {("cube core", "A5"), ("vector core", "A5")}


def test_a_launch_on_a_stream_keeps_the_params_that_it_was_given():
    stream, c = host.aclrtCreateStream(), np.zeros_like(PRODUCT)
    kernel = blaze.MatmulKernel[ProblemShape, Mmad, Basic]()
    params = kernel.Params(SHAPE, Mmad.Params(A, B, c), None, tiles())
    kernel[2, stream](params)
    params.mmad_params.c_gm_addr = None
    host.aclrtSynchronizeStream(stream)
    host.aclrtDestroyStream(stream)
    np.testing.assert_array_equal(c, PRODUCT)


def test_the_most_derived_policy_chooses_the_block_mmad():
    policy = policy_with(blaze.KernelMmadMultiBlockBasic)

    class General(BlockMmad, policy=policy): ...

    class ForFullLoad(BlockMmad, policy=policy[1]): ...

    class Derived(policy): ...

    chosen = [BlockMmad[it, *TYPES].__base__ for it in (policy, policy[0], policy[1], Derived)]
    assert chosen == [General, General, ForFullLoad, General]


def test_a_policy_may_be_a_plain_class():
    class Plain:
        ScheduleType, fullLoadMode = blaze.KernelMmadMultiBlockBasic, blaze.B_FULL_LOAD_MODE

    with pytest.raises(WrongType, match="no BlockMmad is specialised for policy Plain"):
        BlockMmad[Plain, *TYPES]

    class Mine(BlockMmad, policy=Plain): ...

    np.testing.assert_array_equal(blaze.matmul(A, B, policy=Plain, out_dtype=np.float32), PRODUCT)


def test_a_schedule_type_must_match_exactly():
    class NewTag(blaze.KernelMmadMultiBlockBasic): ...

    class NewPolicy(blaze.MatmulMultiBlockPolicy):
        ScheduleType = NewTag

    arguments = ProblemShape, BlockMmad[NewPolicy, *TYPES], BlockEpilogueEmpty, Basic
    with pytest.raises(WrongType, match="no GemmUniversal is specialised for NewTag, the ScheduleType of NewPolicy"):
        GemmUniversal[arguments]

    class Mine(GemmUniversal, schedule=NewTag): ...

    assert issubclass(GemmUniversal[arguments], Mine)


class Recorder:
    """An epilogue that keeps to the contract, with no base class."""

    @dataclass
    class Params:
        calls: list

    def init(self, params, base_m, base_n, problem_shape):
        self.calls = params.calls

    def __call__(self, block_shape, dst_offset, flag_id):
        self.calls.append((int(asc.get_sub_block_idx()), block_shape.m, dst_offset, flag_id))


def test_both_vector_cores_see_every_tile_and_the_flag_ids_rotate():
    kernel, calls = blaze.MatmulKernelFused[ProblemShape, Mmad, Basic, Recorder](), []
    sizes = Basic.Params(base_m=1, base_n=28), kernel.QbmmParams(1, 28, 144, 2), Recorder.Params(calls)
    kernel[1](kernel.Params(SHAPE, Mmad.Params(A, B), Mmad.L1Params(144), *sizes))
    first, second = ([call[1:] for call in calls if call[0] == core] for core in (0, 1))
    assert first == second
    assert sorted(offset for _, offset, _ in first) == list(range(0, PRODUCT.size, 28))
    assert [flag for *_, flag in first[:46]] == [5] * 14 + [6] * 15 + [7] * 15 + [5] * 2


@pytest.mark.parametrize("arguments", ["", "--m 1 --n 1 --k 1 --cores 1", "--m 65 --n 67 --k 129 --cores 7"])
def test_the_example_matches_numpy(arguments, capsys):
    assert blaze_extension.main(arguments.split()) == 0
    assert capsys.readouterr().out.count("matches NumPy") == 5


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"k_l1": 64}, InvalidArgument, "mmad_params.k_l1 is 64, sch_params.k_l1 is 32"),
        ({"sch_params": tiles(k_l1=8192)}, OutOfMemory, "L1 needs"),
        ({"sch_params": Basic.Params()}, InvalidArgument, "no base_m"),
        ({"a_gm_addr": A[:39]}, OutOfBounds, "a_gm_addr"),
        ({"b_gm_addr": B.astype(np.float32)}, WrongType, "b_gm_addr points to float32"),
        ({"c_gm_addr": None}, InvalidArgument, "c_gm_addr is NULL"),
        ({"bias_gm_addr": B[0]}, InvalidArgument, "no BiasType"),
    ],
)
def test_bad_params_are_named(options, error, words):
    with pytest.raises(error, match=words):
        multiply(**options)


def test_templates_used_wrongly_show_the_right_spelling():
    with pytest.raises(WrongType, match=r"BlockMmad\[DispatchPolicy, AType.* 2 arguments"):
        BlockMmad[blaze.MatmulMultiBlockBasic, asc.half]
    with pytest.raises(InvalidState, match=r"write MatmulKernel\[ProblemShape"):
        blaze.MatmulKernel(ProblemShape, Mmad, Basic)
    with pytest.raises(WrongType, match="make an instance"):
        blaze.MatmulKernel[ProblemShape, Mmad, Basic](blaze.MatmulKernel.Params())
    with pytest.raises(InvalidState, match=r"kernel\[blocks\]\(params\)"):
        blaze.MatmulKernel[ProblemShape, Mmad, Basic]()(None)
    with pytest.raises(WrongType, match="Recorder would never run"):
        GemmUniversal[ProblemShape, Mmad, Recorder, Basic]


def test_the_chip_setting_overrides_the_950(mpirun):
    program = """
        import numpy as np
        from pyshmem.device import blaze
        a = np.ones((300, 300), np.float16)
        print((blaze.matmul(a, a, a[0]) == 301).all(), blaze.make_tiling((4096,) * 3, a.dtype).used_core_num)
        blaze.matmul(a, a, policy=blaze.MatmulWithScaleMix)
    """
    done = mpirun.program(None, program, env={"PYSHMEM_CHIP": "910B"})
    assert done.stdout == "True 24\n"
    assert KernelError.__name__ in done.stderr
    assert "needs a 950" in done.stderr


@pytest.mark.pes(2, check=1)
def test_pes_multiply_their_shares_of_k_and_add_them_up():
    mine = slice(72 * shmem.my_pe(), 72 * (shmem.my_pe() + 1))
    b, total = shmem.array(B[mine]), shmem.empty(PRODUCT.shape, np.float32)
    shmem.sum_reduce(total, shmem.array(blaze.matmul(A[:, mine], b, out_dtype=np.float32)))
    np.testing.assert_array_equal(total, PRODUCT)
