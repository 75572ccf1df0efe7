import ctypes
import warnings
from dataclasses import dataclass
from typing import Annotated

import cloudpickle
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.small_kernels import gm

import pyshmem as shmem
from pyshmem import device, errors, host
from pyshmem.base.pipes import KernelType
from pyshmem.device import asc, sk

LINE = 16  # int32 elements, so that each core stores to a cache line of its own


class FillArgs(sk.Struct):
    out: sk.GM_ADDR
    value: asc.int32


def put(out, value):
    gm(out).set_value((asc.get_block_idx() + 8 * asc.ascend_is_aic()) * LINE, value)


def new_fill(**options):
    def fill(out, value):
        put(out, value)

    return asc.jit(fill, **options)


@sk.vector
def fill_sk(args: FillArgs):
    put(args.out, args.value)


def board():
    """A row for each of 8 vector cores, and then for each of 8 cube cores."""
    return np.zeros((16, LINE), np.int32)


def fused_fill(kernel, blocks, value=1, beside=None, **options):
    out = board()
    with sk.scope("test", **options):
        kernel[blocks](out, value)
        if beside:
            sk.bind(new_fill())[beside](board(), 0)
    return out[:, 0].tolist()


C_TYPES = [ctypes.c_int8, ctypes.c_uint16, ctypes.c_int32, ctypes.c_float, ctypes.c_int64, ctypes.c_void_p]


@given(st.lists(st.sampled_from(C_TYPES), min_size=1, max_size=8))
def test_a_struct_has_cs_layout_and_alignas_gives_a_small_field_a_word(types):
    notes = {
        f"f{at}": sk.GM_ADDR if kind is ctypes.c_void_p else sk.alignas(4, np.dtype(kind))
        for at, kind in enumerate(types)
    }
    words = [
        (name, kind if ctypes.sizeof(kind) >= 4 else ctypes.c_int32) for name, kind in zip(notes, types, strict=True)
    ]
    ours = type("Args", (sk.Struct,), {"__annotations__": notes})
    theirs = type("Args", (ctypes.Structure,), {"_fields_": words})
    assert host.sizeof(ours) == ctypes.sizeof(theirs)
    assert [ours.dtype.fields[name][1] for name in notes] == [getattr(theirs, name).offset for name in notes]


def test_arguments_arrive_through_the_struct_with_its_types():
    class Tiling(asc.Struct):
        rows = asc.Field(asc.int32, 5)

    class Args(sk.Struct):
        out: sk.GM_ADDR
        nothing: asc.GlobalAddress
        flag: Annotated[np.int16, sk.alignas(4)]
        scale: sk.alignas(4)(asc.float16)
        big: asc.int64
        tiling: Tiling

    seen = []

    @asc.jit
    def kernel(out, nothing, flag, scale, mode: asc.ConstExpr, big, tiling):
        raise AssertionError("only the sub-function runs")

    @sk.vector
    def kernel_sk(args: Args, mode: asc.ConstExpr):
        seen.extend([args.nothing, args.flag, args.flag.dtype, float(args.scale), args.big, args.tiling.rows, mode])
        gm(args.out).set_value(0, 9)

    sk.SK_BIND(kernel, 0, kernel_sk)
    out = np.zeros(4, np.int32)
    with sk.scope("test"):
        kernel[1](out[2:], None, -3, 0.1, "fast", tiling=Tiling(), big=np.int64(2**40))
    assert seen == [None, -3, asc.int16, float(np.float16(0.1)), 2**40, 5, "fast"]
    assert out.tolist() == [0, 0, 9, 0]


def test_a_dataclass_will_do_as_a_struct():
    @dataclass(frozen=True)
    class Args:
        out: asc.GlobalAddress
        value: int

    fill = new_fill()
    sk.SK_BIND(fill, 0, sk.sub_function(lambda args: put(args.out, args.value), args=Args))
    assert fused_fill(fill, 2, 7)[:3] == [7, 7, 0]


def test_rule_1_wants_a_marked_function_of_one_or_two_parameters():
    with pytest.raises(errors.WrongType, match=r"(?s)rule 1.*Fix: mark it with @sk.vector"):
        sk.SK_BIND(new_fill(), 0, lambda args: None)
    with pytest.raises(errors.WrongType, match=r"rule 1.*takes \(x, y, z\)"):
        sk.vector(lambda x, y, z: None)


@pytest.mark.parametrize(
    ("kernel_type", "mark"),
    [(KernelType.AIC_ONLY, "cube"), (KernelType.MIX_AIC_1_2, r"mix\(1, 2\)"), (KernelType.MIX_AIV_1_0, r"mix\(0, 1\)")],
)
def test_rule_2_wants_the_kernels_type(kernel_type, mark):
    with pytest.raises(errors.InvalidArgument, match=rf"(?s)rule 2.*Fix: .*@sk.{mark}"):
        sk.SK_BIND(new_fill(kernel_type=kernel_type), 0, fill_sk)


def test_rule_2_also_holds_for_a_type_given_at_the_launch():
    fill = new_fill()
    sk.SK_BIND(fill, 0, fill_sk)
    with pytest.raises(errors.InvalidArgument, match="rule 2"), sk.scope("test"):
        fill[1](board(), 1, kernel_type=KernelType.AIC_ONLY)


@pytest.mark.parametrize(
    ("fields", "value", "message"),
    [
        ({"out": sk.GM_ADDR}, 1, "has 1 field"),
        ({"value": asc.int32, "out": sk.GM_ADDR}, 1, "out of order"),
        ({"out": sk.GM_ADDR, "value": asc.int16}, 1, r"sk.alignas\(4, int16\)"),
        ({"out": sk.GM_ADDR, "value": str}, 1, "no C layout"),
        ({"a": asc.int32, "b": sk.GM_ADDR}, 1, "is a pointer"),
        ({"out": sk.GM_ADDR, "value": asc.uint32}, -1, "cannot hold"),
        ({"out": sk.GM_ADDR, "value": asc.int32}, 1.5, "cannot hold"),
        ({"out": sk.GM_ADDR, "value": asc.int32}, np.int64(1), "the int64 1"),
    ],
)
def test_rule_3_wants_the_kernels_parameters(fields, value, message):
    fill = new_fill()
    with pytest.raises(errors.InvalidArgument, match=rf"(?s)rule 3.*{message}"):
        struct = type("Args", (sk.Struct,), {"__annotations__": fields})
        sk.SK_BIND(fill, 0, sk.vector(lambda args: None, args=struct))
        fused_fill(fill, 1, value)


def test_rule_3_goes_by_the_kernels_annotations_too():
    @asc.jit
    def fill(out: asc.GlobalAddress, value: asc.int64): ...

    with pytest.raises(errors.InvalidArgument, match=r"rule 3.*`value: int64`"):
        sk.SK_BIND(fill, 0, fill_sk)


def test_rule_4_refuses_get_block_num_however_deep():
    def helper():
        return asc.get_block_num()

    fill = new_fill()
    sk.SK_BIND(fill, 0, sk.vector(lambda args: put(args.out, helper()), args=FillArgs))
    with pytest.raises(errors.KernelError, match=r"(?s)rule 4.*6 blocks.*test_rules.py.*skNumBlocks"):
        fused_fill(fill, 2, beside=6)


@pytest.mark.parametrize(
    ("kernel_type", "mask", "vectors", "cubes"),
    [
        (KernelType.AIV_ONLY, 0, [2] * 2, []),
        (KernelType.AIV_ONLY, 16, [6] * 6, []),
        (KernelType.AIC_ONLY, 16, [], [3] * 3),
        (KernelType.MIX_AIC_1_2, 0, [4] * 4, [2] * 2),
        (KernelType.MIX_AIC_1_1, 0, [4] * 4, [2] * 2),
        (KernelType.MIX_AIC_1_2, 16, [6] * 6, [3] * 3),
    ],
)
def test_system_args_count_the_cores_that_run_the_sub_function(kernel_type, mask, vectors, cubes):
    @sk.sub_function(kernel_type=kernel_type)
    def count_sk(args: FillArgs, sys_args: sk.SkSystemArgs):
        assert (sys_args.skNumBlocks, sys_args.skBlockIdx) == (sys_args.SkGetNumBlocks(), asc.get_block_idx())
        sys_args.sk_init()
        assert (sys_args.sk_num_blocks, sys_args.sk_block_idx) == (sys_args.skNumBlocks, sys_args.skBlockIdx)
        assert (sys_args.sk_get_num_blocks(), sys_args.sk_get_block_idx()) == (
            sys_args.skNumBlocks,
            sys_args.skBlockIdx,
        )
        assert sys_args.sk_get_task_sync_cfg() == 0
        put(args.out, sys_args.skNumBlocks)

    fill = new_fill(kernel_type=kernel_type)
    sk.SK_BIND(fill, mask, count_sk)
    assert fused_fill(fill, 2, beside=6) == [*(vectors + [0] * 8)[:8], *(cubes + [0] * 8)[:8]]


def test_a_derived_sub_function_sees_its_own_launch():
    @sk.bind
    @asc.jit
    def where(out):
        put(out, 100 * asc.get_block_num() + 10 * asc.get_task_ratio() + asc.get_sub_block_idx())

    out = board()
    with sk.scope("test"):
        sk.bind(new_fill(kernel_type=KernelType.MIX_AIC_1_2))[4](board(), 0)
        where[3](out)
    assert out[:4, 0].tolist() == [310, 310, 310, 0]


def test_rule_5_only_warns_and_only_of_a_pipe_left_to_its_destructor():
    def with_pipe(args, destroys: asc.ConstExpr):
        pipe = asc.TPipe()
        put(args.out, args.value)
        if destroys:
            pipe.destroy_without_pipe_all()

    @asc.jit
    def fill(out, value, destroys: asc.ConstExpr):
        asc.TPipe()

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with sk.scope("quiet"):
            sk.bind(fill)[2](board(), 1, False)
            sk.SK_BIND(fill, 0, sk.vector(with_pipe, args=FillArgs))
            fill[2](board(), 1, True)
        assert not caught
        with sk.scope("loud"):
            fill[2](out := board(), 1, False)
    (warning,) = caught
    assert "rule 5" in str(warning.message)
    assert "destroy_without_pipe_all" in str(warning.message)
    assert warning.lineno == with_pipe.__code__.co_firstlineno + 1
    assert out[:2, 0].tolist() == [1, 1]


def test_rule_6_names_the_first_buffer_that_differs():
    good, bad = sk.bind(new_fill()), new_fill()
    sk.SK_BIND(bad, 0, sk.vector(lambda args: put(args.out, args.value + asc.get_block_idx()), args=FillArgs))
    same, later = board(), board()
    spoilt = host.aclrtMalloc(1024).view(np.int32)
    message = r"(?s)rule 6.*`spoilt`.*element 16 is 6 fused and 5 unfused, and 2 of 256"
    with pytest.raises(errors.KernelError, match=message), sk.scope("test", verify=True):
        good[3](same, 4)
        bad[3](spoilt, 5)
        bad[3](later, 6)


@pytest.mark.pes(2)
def test_verify_starts_both_runs_from_the_same_memory_on_every_pe():
    @sk.bind
    @asc.jit
    def count(word):
        device.aclshmemx_signal_op(word, 1, device.ACLSHMEM_SIGNAL_ADD, 1 - device.aclshmem_my_pe())
        device.aclshmem_barrier_all()

    word, stream = shmem.zeros(1, np.int32), host.aclrtCreateStream()
    with sk.scope("test", stream, verify=True):
        count[3, stream](word)
        count[3, stream](word)
    assert word[0] == 6


@pytest.mark.parametrize(
    ("mask", "splits"),
    [(0, []), (0, [fill_sk] * 5), (32, [fill_sk]), (-1, [fill_sk]), (fill_sk, [fill_sk]), (0, [fill_sk[1]])],
)
def test_rule_7_wants_a_mask_and_one_to_four_splits_from_zero(mask, splits):
    with pytest.raises(errors.InvalidArgument, match=r"(?s)rule 7.*Fix"):
        sk.SK_BIND(new_fill(), mask, *splits)


def test_only_a_kernel_can_be_bound():
    with pytest.raises(errors.WrongType, match="rule 7"):
        sk.SK_BIND(put, 0, fill_sk)
    with pytest.raises(errors.WrongType, match=r"above @asc\.jit"):
        sk.bind(put)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_a_core_runs_the_split_of_its_id(count):
    @sk.vector
    def which_sk(args: FillArgs, split_num: asc.ConstExpr):
        put(args.out, split_num)

    fill = new_fill()
    sk.SK_BIND(fill, 4, *(which_sk[split] for split in range(count)))
    assert fused_fill(fill, 8)[:8] == [core % count for core in range(8)]


def test_a_binding_travels_with_its_kernel_to_another_process():
    @asc.jit
    def kernel(out):
        pass

    with sk.scope("test") as fused:
        cloudpickle.loads(cloudpickle.dumps(sk.bind(kernel, 4)))[1](None)
    assert "mask 4" in str(fused)


def test_verify_warns_of_memory_that_it_cannot_put_back():
    hidden = host.aclrtMalloc(1024).view(np.int32)

    @sk.bind
    @asc.jit
    def sly(out):
        put(out, 1)
        put(hidden, 1)

    with pytest.warns(errors.KernelWarning, match="`hidden`") as caught, sk.scope("test", verify=True):
        sly[2](board())
    assert len(caught) == 1


def with_a_second_number(args: FillArgs, length: int):
    pass


@pytest.mark.parametrize(
    "rule, mistake",
    [
        (1, lambda: sk.vector(3)),
        (1, lambda: sk.vector(with_a_second_number)),
        (2, lambda: sk.mix(2, 2)),
        (7, lambda: fill_sk[4]),
    ],
)
def test_a_wrong_mark_or_split_names_its_rule_and_a_fix(rule, mistake):
    with pytest.raises(errors.InvalidArgument, match=f"(?s)rule {rule}.*Fix: "):
        mistake()


def test_an_error_before_any_launch_says_where_it_is(mpirun):
    done = mpirun(None, mpirun.write("from pyshmem.device import sk\nsk.mix(2, 2)\n", "early.py"))
    assert "  on the host, at " in done.stderr
