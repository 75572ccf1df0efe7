"""A C++ kernel and its Python twin give the same bytes, the same findings and the same modelled time."""

import numpy as np
import pytest
from support.checking import checker  # noqa: F401
from support.small_kernels import gm, noise, ub

from pyshmem import trace
from pyshmem.device import asc
from pyshmem.errors import DataRace

Event, Position = asc.HardEvent, asc.TPosition


def sync(event):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)


@asc.jit
def queue_add(x, y, z, tiles, tile):
    first, pipe = asc.get_block_idx() * tiles * tile, asc.TPipe()
    xs, ys, zs = asc.TQue(Position.VECIN, 2), asc.TQue(Position.VECIN, 2), asc.TQue(Position.VECOUT, 2)
    for queue in (xs, ys, zs):
        pipe.init_buffer(queue, 2, tile * x.dtype.itemsize)
    for at in range(first, first + tiles * tile, tile):
        left, right = xs.alloc_tensor(x.dtype), ys.alloc_tensor(x.dtype)
        asc.data_copy(left, gm(x + at), tile)
        asc.data_copy(right, gm(y + at), tile)
        xs.enque(left)
        ys.enque(right)
        left, right, out = xs.deque(x.dtype), ys.deque(x.dtype), zs.alloc_tensor(x.dtype)
        asc.add(out, left, right, tile)
        zs.enque(out)
        xs.free_tensor(left)
        ys.free_tensor(right)
        out = zs.deque(x.dtype)
        asc.data_copy(gm(z + at), out, tile)
        zs.free_tensor(out)


@asc.jit
def vector_mix(x, y):
    a, b, c = (ub(asc.float32, 128, 512 * at) for at in range(3))
    bits, out = ub(asc.uint8, 32, 1536), ub(asc.float16, 128, 2048)
    asc.duplicate(a, 0.5, 128)
    sync(Event.V_MTE2)
    asc.data_copy_pad(a, gm(x), asc.DataCopyExtParams(1, 400), asc.DataCopyPadExtParams(asc.float32, True, 0, 4, 2.0))
    sync(Event.MTE2_V)
    asc.adv.tanh(b, a, 128)
    asc.muls(b, b, 3, [0xAAAAAAAAAAAAAAAA, 0], 2, asc.UnaryRepeatParams())
    asc.compare_scalar(bits, a, 1.0, asc.CMPMODE.GT, 128)
    asc.select(c, bits, b, -1.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 128)
    asc.reduce_sum(b, c, a, 128)
    asc.adds(c, c, b.get_value(0), 128)
    asc.cast(out, c, asc.RoundMode.CAST_RINT, 128)
    sync(Event.V_MTE3)
    asc.data_copy(gm(y), out, asc.DataCopyParams(1, 8, 0, 0))


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def matmul_relu(a, b, c):
    if asc.ascend_is_aic():
        places = [(Position.A1, 0), (Position.B1, 512), (Position.A2, 0), (Position.B2, 0)]
        a1, b1, a2, b2 = (asc.LocalTensor(asc.float16, position, address, 256) for position, address in places)
        sums = asc.LocalTensor(asc.float32, Position.CO1, 0, 256)
        asc.data_copy(a1, gm(a), asc.Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0))
        asc.data_copy(b1, gm(b), asc.Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0))
        sync(Event.MTE2_MTE1)
        asc.load_data(a2, a1, asc.LoadData2DParams())
        asc.load_data(b2, b1, asc.LoadData2DParams(if_transpose=True))
        sync(Event.MTE1_M)
        asc.mmad(sums, a2, b2, asc.MmadParams(16, 16, 16))
        sync(Event.M_FIX)
        asc.fixpipe(gm(c), sums, asc.FixpipeParamsV220(16, 16, 16, 16))
        asc.cross_core_set_flag(3, 2, asc.PipeID.PIPE_FIX)
    else:
        rows, own = ub(asc.float32, 128), gm(c + asc.get_sub_block_idx() * 128)
        asc.cross_core_wait_flag(3)
        asc.data_copy(rows, own, 128)
        sync(Event.MTE2_V)
        asc.relu(rows, rows, 128)
        sync(Event.V_MTE3)
        asc.data_copy(own, rows, 128)


@asc.jit
def double_it(x, is_ordered):
    tile = ub(asc.float32, 64)
    asc.data_copy(tile, gm(x), 64)
    if is_ordered:
        sync(Event.MTE2_V)
    asc.adds(tile, tile, 1.0, 64)
    sync(Event.V_MTE3)
    asc.data_copy(gm(x), tile, 64)


def outcome(kernel, blocks, inputs, shape, dtype, *rest):
    result = np.zeros(shape, dtype)
    with trace.region() as timed:
        kernel[blocks](*inputs, result, *rest)
    return result.tobytes(), timed.microseconds


@pytest.mark.parametrize(("name", "dtype"), [("add_floats", np.float32), ("add_halves", np.float16)])
def test_the_queue_add(single, name, dtype):
    x, y = noise(dtype, (2, 4 * 3 * 128), 0)
    ours, twins = (outcome(one, 4, (x, y), x.shape, dtype, 3, 128) for one in (single[name], queue_add))
    assert ours == twins
    assert ours[0] == (x + y).tobytes()


def test_masks_padding_selection_reduction_and_the_math_library(single):
    x = np.random.default_rng(0).normal(1, 1, 100).astype(np.float32)
    ours, twins = (outcome(one, 1, (x,), 128, np.float16) for one in (single.vector_mix, vector_mix))
    assert ours == twins
    padded = np.concatenate([x, [2] * 4, [0.5] * 24])
    chosen = np.where(padded > 1, np.tanh(padded) * np.tile([1, 3], 64), -1)
    np.testing.assert_allclose(np.frombuffer(ours[0], np.float16), chosen + chosen.sum(), rtol=2e-3)


def test_a_mix_kernel(single):
    a, b = noise(np.float16, (2, 16, 16), 0) - 50
    ours, twins = (outcome(one, 1, (a, b), (16, 16), np.float32) for one in (single.matmul_relu, matmul_relu))
    assert ours == twins
    assert ours[0] == np.maximum(a.astype(np.float32) @ b.astype(np.float32), 0).tobytes()


def test_a_missing_flag_is_the_same_finding_in_each_languages_words(single, checker, line_of):  # noqa: F811
    errors = []
    for kernel in (single.double_it, double_it):
        kernel[1](np.zeros(64, np.float32), True)
        checker.check()
        with pytest.raises(DataRace) as caught:
            kernel[1](np.zeros(64, np.float32), False)
            checker.check()
        errors.append(caught.value)
    facts = [
        [(one.kind, one.start, one.stop, one.fix, [side._replace(site=None) for side in one.sides]) for one in found]
        for found in (error.findings for error in errors)
    ]
    assert facts[0] == facts[1]
    report = str(errors[0])
    assert f"{line_of('unordered copy')}\n      DataCopy(tile, Global(x), 64);" in report
    assert "pipe V: Adds reads" in report and line_of("unordered add") in report
    assert "SetFlag" in report and "HardEvent::MTE2_V" in report and "set_flag" not in report
