"""A launch's arguments, structs, printing, and flags as PyPTO compiles them."""

from dataclasses import dataclass

import numpy as np
import pytest
from support.hardware import breaks
from support.tiles import Space, numbers, operands, tile

from pyshmem.device import pypto as pl
from pyshmem.errors import DataRace, InvalidArgument, KernelError, KernelWarning, NotModelled, OutOfBounds, WrongType
from pyshmem.session import this_pe

pytestmark = pytest.mark.filterwarnings("error")
Pipe, I32, F32 = pl.PipeType, pl.DT_INT32, pl.DT_FP32


def test_a_struct_owns_its_lists_and_its_fields_keep_their_types():
    start = [0, 0]

    @pl.jit
    def kernel(out):
        one, many = pl.struct("S", n=start, whole=1, part=0.5), pl.struct_array(2, "T", n=start)
        one.n[0] += 1.75
        many[0].n[1] = 4
        one.whole, one.part = 2.5, 7
        out[0], out[1], out[2], out[3] = one.n[0], many[1].n[1], one.whole, one.part / 2

    for _ in range(2):
        kernel(out := np.zeros(4, np.float32))
        assert out.tolist() == [1, 0, 2, 3.5] and start == [0, 0]


def test_each_core_has_its_own_tiling_and_a_float_field_holds_floats():
    @dataclass
    class Tiling:
        counts: list
        gain: float

    @pl.jit
    def kernel(out, tiling):
        tiling.counts[0] += 1
        tiling.gain = tiling.gain + 0.5
        out[pl.get_block_idx(), 0] = tiling.counts[0] * tiling.gain

    kernel[3](out := np.zeros((3, 16), np.float32), Tiling([1], 2))
    assert out[:, 0].tolist() == [5, 5, 5]


@pl.jit
@pl.jit()
def keep(out: pl.Tensor[[1], pl.DT_UINT32], word: I32, spare: pl.Tensor[[pl.DYNAMIC], F32], raw: pl.Ptr[I32]):
    out[0] = word + spare.shape[0]
    if word == 7:
        out[0] = raw[0]


def test_a_launch_takes_what_pyptos_own_takes():
    out = np.zeros(1, np.int32)
    keep(out, 0xBF800000, None, np.zeros(1, np.uint32))
    assert out.view(np.float32)[0] == -1
    with pytest.warns(KernelWarning, match="loses its high bits and becomes 5"):
        keep(out, 2**32 + 5, None, None)
    with pytest.warns(KernelWarning, match="gets its bits"):
        keep(out, 7, None, np.float32([1]))
    assert out[0] == 0x3F800000
    with pytest.raises(OutOfBounds, match="raw, which is None"):
        keep(out, 7, None, None)
    with pytest.raises(WrongType, match="has dtype int16"):
        keep(np.zeros(1, np.int16), 0, None, None)


def test_a_wrong_tiling_key_is_refused_in_the_brackets():
    class Key:
        Factor = pl.TilingKeyField(bits=1)

    with pytest.raises(InvalidArgument, match="Factor must be one of"):
        pl.jit(tiling_key=Key)(keep.fn)[None, 1, {}]


def test_host_code_stays_host_code():
    def prepare():
        return torch.zeros(1)  # noqa: F821

    assert pl.jit(prepare) is prepare


@pytest.mark.parametrize("mode", ["simd", "simt"])
def test_and_and_or_give_one_or_zero(mode):
    @pl.jit(mode=mode)
    def kernel(out: pl.Ptr[I32], n: I32):
        out[0], out[1], out[2], out[3] = n and 7, n or 7, n - 5 or 0, (3 and 4) + n

    (kernel[1, 1] if mode == "simt" else kernel)(out := np.zeros(4, np.int32), 5)
    assert out.tolist() == [1, 1, 0, 6]


def test_an_annotation_that_would_change_a_value_draws_a_warning():
    @pl.jit
    def kernel(out, value):
        whole: pl.DT_INT32 = value
        out[0] = whole

    for value, rules in (2.0, []), (2.5, ["pypto-ignored"]):
        with breaks(*rules):
            kernel(out := np.zeros(1, np.float32), value)
        assert out[0] == value


@pytest.mark.parametrize(("chip", "rules"), [("A3", ["pypto-refused"]), ("950", [])])
def test_only_a_950_joins_cores_in_a_kernel_with_one_kind_of_section(monkeypatch, chip, rules):
    @pl.jit
    def kernel():
        with pl.section_vector():
            pl.system.set_cross_core(pipe=Pipe.MTE3, event_id=1, sync_mode=pl.CrossCoreSyncMode.INTER_BLOCK)
            pl.system.wait_cross_core(pipe=Pipe.MTE2, event_id=1, sync_mode=pl.CrossCoreSyncMode.INTER_BLOCK)

    monkeypatch.setattr(this_pe(), "_settings", this_pe().settings._replace(chip=chip))
    with breaks(*rules):
        kernel()


def test_a_kernel_with_no_section_may_join_cores_on_an_a3(monkeypatch):
    @pl.jit
    def kernel():
        pl.system.set_cross_core(pipe=Pipe.MTE3, event_id=1, sync_mode=pl.CrossCoreSyncMode.INTER_BLOCK)
        pl.system.wait_cross_core(pipe=Pipe.MTE2, event_id=1, sync_mode=pl.CrossCoreSyncMode.INTER_BLOCK)

    monkeypatch.setattr(this_pe(), "_settings", this_pe().settings._replace(chip="A3"))
    with breaks():
        kernel()


@pytest.mark.parametrize("gain", [2, np.int64(2), np.float32(2), 2.0, np.float64(2)], ids=repr)
def test_a_float_parameter_takes_only_a_python_float(gain):
    @pl.jit
    def kernel(out, gain: F32):
        out[0] = gain

    with breaks(*() if isinstance(gain, float) else ["pypto-refused"]):
        kernel(out := np.zeros(1, np.float32), gain)
    assert out[0] == 2


def test_a_kernel_can_ask_whether_a_pointer_is_none():
    @pl.jit
    def kernel(out, bias: pl.Ptr[I32]):
        out[0] = 1 if bias is None else 2
        if bias is not None:
            out[0] += bias[0]

    for bias, expected in (None, 1), (np.int32([5]), 7):
        kernel(out := np.zeros(1, np.int32), bias)
        assert out[0] == expected


def test_a_failed_assertion_and_a_flag_left_up_are_errors_unless_lenient(settings_with):
    @pl.jit
    def asserts(out, n):
        pl.pto_assert(n > 0, "n is %u", n)
        out[0] = 7

    @pl.jit
    def leaves_a_flag(is_repaired):
        pl.system.sync_src(set_pipe=Pipe.V, wait_pipe=Pipe.MTE2, event_id=4)
        if is_repaired:
            pl.system.sync_dst(set_pipe=Pipe.V, wait_pipe=Pipe.MTE2, event_id=4)

    out = np.zeros(1, np.int32)
    for launch in lambda: asserts(out, 0), lambda: leaves_a_flag(False):
        with pytest.raises(KernelError, match="PYSHMEM_LENIENT=1"):
            launch()
    settings_with(lenient=True)
    with pytest.warns(KernelWarning, match="fails an assertion: n is 0"):
        asserts(out, 0)
    assert out[0] == 7
    with breaks("flag-left-up"):
        leaves_a_flag(False)
    with breaks():
        leaves_a_flag(True)


def signalling(sets, waits, acknowledges=False):
    @pl.jit
    def kernel():
        with pl.section_cube():
            for _ in pl.range(sets):
                pl.system.set_cross_core(pipe=Pipe.FIX, event_id=2)
                if acknowledges:
                    pl.system.wait_cross_core(pipe=Pipe.S, event_id=3)
        with pl.section_vector():
            for _ in pl.range(waits):
                pl.system.wait_cross_core(pipe=Pipe.MTE2, event_id=2)
                if acknowledges:
                    pl.system.set_cross_core(pipe=Pipe.MTE2, event_id=3)

    kernel[2]()


def test_a_sender_that_is_16_sets_ahead_lets_its_receiver_catch_up():
    with breaks("flag-count"):
        signalling(40, 40)
    with breaks():
        signalling(40, 40, acknowledges=True)
    with pytest.raises(KernelError, match="overflows"):
        signalling(16, 0)


@pytest.mark.parametrize("is_ordered", [True, False])
def test_a_struct_goes_from_one_vector_core_to_the_cube_core(is_ordered):
    @pl.jit
    def kernel(out):
        note = pl.struct("Note", flag=pl.const(0, pl.DT_INT8), sizes=[0, 0], gain=0.0)
        with pl.section_vector():
            if pl.get_subblock_idx() == 0:
                note.flag, note.sizes, note.gain = 1, [2, 3], 0.5
                pl.ssbuf_store(note, 64)
                pl.system.set_cross_core(pipe=Pipe.S, event_id=15)
        with pl.section_cube():
            if not is_ordered:
                pl.ssbuf_load(note, 64)
            pl.system.wait_cross_core(pipe=Pipe.S, event_id=15, sync_mode=pl.CrossCoreSyncMode.UNICAST_BLOCK)
            pl.ssbuf_load(note, 64)
            out[0] = note.flag + note.sizes[0] * note.sizes[1] + note.gain

    out = np.zeros(1, np.float32)
    if is_ordered:
        kernel(out)
        assert out[0] == 7.5
    else:
        with pytest.raises(DataRace, match="SSBUF"):
            kernel(out)


def test_the_soft_barrier_orders_cores():
    @pl.jit
    def kernel(rows, space):
        me, row = pl.get_block_idx(), tile((1, 8), I32, 0)
        pl.expands(row, me + 1)
        pl.store(rows, row, [me, 0])
        pl.system.sync_all([space, tile((1, 8), I32, 1)], core_type=pl.SyncCoreType.AIV_ONLY, mode=pl.SyncAllMode.SOFT)
        pl.load(row, rows, [1 - me, 0])
        pl.store(rows, row, [2 + me, 0])

    kernel[2](rows := np.zeros((4, 8), np.int32), np.zeros(16, np.int32))
    assert rows[:, 0].tolist() == [1, 2, 2, 1]


def test_tensors_tiles_and_pointers_can_be_printed(capsys):
    @pl.jit
    def kernel(a, space):
        with pl.section_cube():
            acc = tile((32, 32), F32, 4, Space.Acc)
            pl.matmul(acc, *operands(a, a, 0))
            pl.dump_data(acc, [1, 17], [1, 2], workspace=space, flag="sums")
            pl.printf("%p\n", pl.addptr(a, 1))
        with pl.section_vector():
            if pl.get_subblock_idx() == 0:
                row = tile((1, 8), F32, 0)
                pl.load(row, a, [0, 0])
                pl.dump_data(row[:, 2:4])
                pl.dump_data(a, [3, 0], [2, 1])

    a, space = numbers((32, 32), F32), np.zeros(1024, np.float32)
    kernel(a, space)
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("sums: Acc tile") and lines[1] == "[[{} {}]]".format(*(a @ a)[1, 17:19])
    assert lines[2] == hex(a.ctypes.data + 4) and lines[4] == f"[[{a[0, 2]} {a[0, 3]}]]"
    assert lines[6:] == [f"[[{a[3, 0]}]", f" [{a[4, 0]}]]"] and (space == (a @ a).ravel()).all()


@pytest.mark.pes(1, check=1)
def test_a_dump_sees_the_scalar_stores_of_its_own_core(capsys):
    @pl.jit
    def kernel(out):
        out[1] = 7
        pl.dump_data(out)

    kernel(np.zeros(2, np.int32))
    assert capsys.readouterr().out.endswith("[0 7]\n")


def test_names_without_a_model_exist_and_refuse_when_they_are_used():
    staged = pl.jit(pipeline=pl.pipeline.PipelineConfig(preload=1))(pl.pipeline.stage(keep.fn))
    assert pl.MaskPattern.ALL is pl.MaskPattern.ALL
    for use in staged, pl.gemv, pl.kernel, pl.Vf.add, lambda: keep._compiled_by_signature:
        with pytest.raises(NotModelled):
            use()
