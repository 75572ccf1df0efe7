import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.small_kernels import gm, run, ub

from pyshmem.device import asc
from pyshmem.errors import InvalidArgument, NotModelled, SetupError, WrongType

MODE = asc.RoundMode


def in_kernel(function):
    results = []
    run(lambda: results.append(function()))
    return results[0]


@given(st.integers(0, 2**64 - 1) | st.sampled_from([0, 2**64 - 1, 0x0F << 56]))
def test_bit_counts_agree_with_the_written_out_bits(value):
    bits = f"{value:064b}"
    assert asc.scalar_count_leading_zero(value) == 64 - len(bits.lstrip("0"))
    for bit in (0, 1):
        assert asc.scalar_get_count_of_value(value, bit) == bits.count(str(bit))
        assert asc.scalar_get_sff_value(value, bit) == bits[::-1].find(str(bit))
    signed = value - 2**64 * (value >> 63)
    assert asc.count_bits_cnt_same_as_sign_bit(signed) == bits[1:].find("0" if signed < 0 else "1")


@pytest.mark.parametrize(
    ("dtype", "mode", "values", "results"),
    [
        (asc.int32, MODE.CAST_RINT, [2.5, 3.5, -2.5, 1e20, np.nan], [2, 4, -2, 2**31 - 1, 0]),
        (asc.int32, MODE.CAST_ROUND, [2.5, -2.5, 0.49999997], [3, -3, 0]),
        (asc.int32, MODE.CAST_FLOOR, [2.5, -2.5], [2, -3]),
        (asc.int32, MODE.CAST_CEIL, [2.5, -2.5], [3, -2]),
        (asc.half, MODE.CAST_ODD, [2048.0, 2048.5, -2051.5, 1e6], [2048, 2050, -2050, 65504]),
    ],
)
def test_scalar_cast_rounds_as_asked(dtype, mode, values, results):
    assert in_kernel(lambda: [asc.scalar_cast(value, dtype, mode) for value in values]) == results


def test_cores_share_the_system_workspace_unless_given_one():
    def kernel(own):
        shared = gm(asc.get_sys_workspace())
        shared.set_value(0, shared.get_value(0) + 1)  # pyshmem: ignore[race]
        asc.sync_all()
        asc.set_sys_workspace(own)
        asc.set_hccl_context(1, own + 1)
        gm(asc.get_sys_workspace()).set_value(0, shared.get_value(0))  # pyshmem: ignore[race]
        assert (asc.get_hccl_context(0), asc.get_hccl_context(1)) == (None, own + 1)

    own = np.zeros(2, np.uint8)
    run(kernel, own, blocks=3, kernel_type=asc.KernelType.MIX_AIV_1_0)
    assert own[0] == 3


def test_registers_and_hints_answer_as_on_a_910():
    def kernel(address):
        began = asc.get_system_cycle()
        asc.icache_preload(2)
        asc.data_cache_preload(gm(address), 0)
        gm(address).set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        asc.metrics_prof_start()
        asc.check_local_memory_ia(asc.CheckLocalMemoryIAParam())
        asc.metrics_prof_stop()
        asc.set_store_atomic_config(asc.AtomicDtype.ATOMIC_F16, asc.AtomicOp.ATOMIC_SUM)
        assert asc.get_store_atomic_config() == (2, 0)
        assert (asc.get_arch_version(0), asc.get_data_block_size_in_bytes()) == (220, 32)
        assert asc.get_icache_preload_status() == 0 and asc.get_system_cycle() > began
        first = asc.get_program_counter()
        assert asc.get_program_counter() > first

    run(kernel, np.zeros(8))


def test_init_soc_state_ends_the_atomic_mode():
    def kernel(address):
        local = ub(asc.int32, 8)
        asc.data_copy(local, gm(address), 8)
        asc.set_atomic_add(asc.int32)
        asc.init_soc_state()
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(address), local, 8)

    array = np.ones(8, np.int32)
    run(kernel, array)
    assert array.tolist() == [1] * 8


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (("%d%% of %s\\n", 5, "a%d\\n"), "5% of a%d\\n\n"),
        (("%u %x %llx %04d", -1, 255, -1, 7), "4294967295 ff ffffffffffffffff 0007"),
        (("%f %.1f %p\n", 1.5, np.float16(2), 64), "1.500000 2.0 0x40\n"),
    ],
)
def test_printf_formats_as_c_does(capsys, arguments, text):
    run(lambda: asc.printf(*arguments))
    assert capsys.readouterr().out == text


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda: asc.printf("%d %d", 1), InvalidArgument, "takes 2 values"),
        (lambda: asc.printf("%d", 1.5), WrongType, "%d cannot print 1.5"),
        (lambda: asc.printf("%q", 1), InvalidArgument, "no conversion"),
        (lambda: asc.dump_tensor([1], 0, 1), WrongType, "takes a tensor"),
        (lambda: asc.scalar_cast(1.0, asc.half, MODE.CAST_RINT), InvalidArgument, "CAST_ODD"),
        (lambda: asc.check_local_memory_ia(asc.CheckLocalMemoryIAParam(is_enable=True)), NotModelled, "watch"),
    ],
)
def test_misuse_is_named(misuse, error, words):
    with pytest.raises(error, match=words):
        in_kernel(misuse)


def test_tensors_are_dumped_with_their_place_and_shape(capsys, tmp_path):
    def kernel(address):
        local = ub(asc.int32, 16)
        asc.data_copy(local, gm(address), 16)
        asc.dump_tensor(local, 7, 5, asc.ShapeInfo([2, 3]))
        asc.dump_acc_chk_point(gm(address), 8, 14, 2)
        local.print(10)
        local.to_file(str(tmp_path / "local.bin"))
        asc.print_time_stamp(65536)

    run(kernel, np.arange(16, dtype=np.int32))
    *lines, stamp = capsys.readouterr().out.splitlines()
    assert lines == [
        "DumpTensor: desc=7, data_type=int32, position=UB, dump_size=5 (PE 0, vector core 0)",
        "[[0, 1, 2],",
        " [3, 4, -]]",
        "DumpTensor: desc=8, data_type=int32, position=GM, dump_size=2 (PE 0, vector core 0)",
        "[14, 15]",
        "0000: 0 1 2 3 4 5 6 7",
        "0008: 8 9",
    ]
    assert stamp.startswith("TimeStamp: desc_id=65536")
    assert np.fromfile(tmp_path / "local.bin", np.int32).tolist() == list(range(16))


def test_to_file_names_a_place_that_it_cannot_write_and_leaves_nothing(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(SetupError, match=r"taken.*not a regular file"):
        run(lambda: ub(asc.int32, 8).to_file(str(tmp_path / "taken")))
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
