"""C++ kernels that Python loads and launches on one PE."""

import ctypes
import pickle
import re
import traceback

import ml_dtypes
import numpy as np
import pytest
from support.checking import checker  # noqa: F401

from pyshmem import host, trace
from pyshmem.device import asc, sk
from pyshmem.errors import (
    DataRace,
    Deadlock,
    HardwareWarning,
    InvalidArgument,
    InvalidState,
    KernelError,
    KernelWarning,
    OutOfBounds,
    UseAfterFree,
    WrongType,
)
from pyshmem.session import this_pe


class Tiling(asc.Struct):
    small = asc.Field(asc.int16, 0)
    scale = asc.Field(asc.float32, 0)
    large = asc.Field(asc.uint64, 0)


class CTiling(ctypes.Structure):
    _fields_ = (("small", ctypes.c_int16), ("scale", ctypes.c_float), ("large", ctypes.c_uint64))


def echo_arguments(**changed):
    tiling = Tiling(small=3, scale=0.25, large=2**40)
    usual = {"out": np.zeros((2, 16)), "a": -5, "b": 2**63, "c": 1.5, "d": -2, "e": 0.1, "f": True, "g": 1}
    return usual | {"by_value": tiling, "in_memory": tiling, "unnamed11": None, "absent": None} | changed


@pytest.mark.parametrize("struct", [Tiling(small=3, scale=0.25), CTiling(3, 0.25), bytes(CTiling(3, 0.25))])
def test_every_kind_of_argument_reaches_each_core(single, struct):
    arguments = echo_arguments(by_value=struct)
    single.echo[2](*arguments.values())
    assert arguments["out"][:, :11].tolist() == [[-5, 2**63, 1.5, -2, 0.1, 1, 1, 4, 0.25, 2**40, 1]] * 2


@pytest.mark.parametrize(
    ("changed", "error", "words"),
    [
        ({"a": 128}, InvalidArgument, "`a` has the type int8_t, which cannot hold 128"),
        ({"b": 1.5}, WrongType, "`b` has the type uint64_t, but it is given 1.5"),
        ({"e": "1"}, WrongType, "`e` has the type double"),
        ({"out": np.zeros(32, np.float32)}, WrongType, "`out` points to double, but it is given float32"),
        ({"out": 5}, WrongType, "`out` is a pointer"),
        ({"by_value": b"abc"}, WrongType, "a struct of 16 bytes, but it is given 3"),
        ({"by_value": 16}, WrongType, "`by_value` is a struct"),
        ({"extra": 1}, WrongType, "takes 12 arguments"),
    ],
)
def test_an_argument_that_does_not_fit_is_refused(single, changed, error, words):
    with pytest.raises(error, match=words):
        single.echo[1](**echo_arguments(**changed))


def test_a_kernel_needs_its_brackets_and_its_name(single):
    with pytest.raises(InvalidState, match=r"store_at\[blocks\]"):
        single.store_at(np.zeros(1, np.int32), 0)
    with pytest.raises(AttributeError, match=r"no kernel store_it .* store_at"):
        single.store_it  # noqa: B018
    with pytest.raises(AttributeError, match="2 kernels are named queue_add"):
        single.queue_add  # noqa: B018


def test_a_kernel_runs_on_a_stream_and_survives_pickling(single):
    words, stream = np.zeros(4, np.int32), host.aclrtCreateStream()
    pickle.loads(pickle.dumps(single.store_at))[1, stream](words, 2)
    host.aclrtSynchronizeStream(stream)
    host.aclrtDestroyStream(stream)
    assert words.tolist() == [0, 0, 7, 0]


def test_16_bit_floats_round_as_numpy_does(single):
    exact = np.random.default_rng(1).integers(0, 0x7C00, 150).astype(np.uint16).view(np.float16)
    ties = (exact.astype(float) + np.nextafter(exact, np.float16(np.inf))) / 2
    wide = np.concatenate(
        [exact, -ties, np.nextafter(ties, 1e9), [0, 2**-25, 2**-24, 65519, 65520, 1e9, -np.inf, np.nan]]
    )
    halves, brains, back = (np.zeros(wide.size, dtype) for dtype in (np.float16, ml_dtypes.bfloat16, np.float32))
    single.narrow[1](wide, halves, brains, back, wide.size)
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(halves, wide.astype(np.float16))
    assert brains.tobytes() == wide.astype(np.float32).astype(brains.dtype).tobytes()
    np.testing.assert_array_equal(back, halves)


def test_an_overrun_names_the_cpp_line_and_its_callers(single, line_of):
    x = np.zeros(100, np.float32)
    with pytest.raises(
        OutOfBounds, match=rf"(?s)^DataCopy .*reads bytes \[0, 512\).*core 0, at .*{line_of('copy in')}"
    ) as caught:
        single.add_floats[1](x, x, x, 1, 128)
    shown = "".join(traceback.format_exception(caught.value))
    assert re.search(r"in queue_add\n.*add\.Step\(step\).*\n.*in Step\n +DataCopy\(x, x_", shown)


def test_the_overrun_setting_holds_for_copies(single, monkeypatch):
    monkeypatch.setattr(this_pe(), "_settings", this_pe().settings._replace(overrun="warn"))
    x, around = np.ones(100, np.float32), np.zeros(128, np.float32)
    with pytest.warns(KernelWarning, match="the excess"):
        single.add_floats[1](x, x, around[:100], 1, 128)
    assert around.tolist() == [2] * 100 + [0] * 28


@pytest.mark.parametrize("index", [-1, 4, 100])
def test_a_raw_store_outside_its_array_is_stopped_before_it_happens(single, line_of, index):
    around = np.zeros(300, np.int32)
    with pytest.raises(OutOfBounds, match=rf"(?s)a store writes bytes.*`words`.*{line_of('raw store')}"):
        single.store_at[1](around[100:104], index)
    assert not around.any()


def test_a_raw_store_to_freed_memory_is_refused(single):
    memory = host.aclrtMalloc(64)
    host.aclrtFree(memory)
    with pytest.raises(UseAfterFree):
        single.store_at[1](memory, 0)


def test_raw_stores_of_two_cores_race_unless_they_are_apart_or_excused(single, checker, line_of):  # noqa: F811
    words = np.zeros(64, np.int32)
    single.all_store[2](words, 16)
    single.all_store_excused[2](words)
    checker.check()
    with pytest.raises(DataRace, match=rf"{line_of('racy store')}\n +words\[GetBlockIdx\(\) \* stride\] = 1;"):
        single.all_store[2](words, 0)
        checker.check()


def test_each_core_has_its_own_ub_behind_a_raw_pointer(single, line_of):
    out = np.zeros((2, 8), np.int32)
    single.through_ub[2](out, 7)
    assert out.tolist() == [[*range(7), -1], [*range(10, 17), -1]]
    with pytest.raises(OutOfBounds, match=rf"(?s)TBuf buffer `buffer` \(32 bytes.*{line_of('ub store')}"):
        single.through_ub[2](out, 8)


def test_a_kernel_may_make_up_an_address_in_ub(single):
    out = np.zeros(8, np.int32)
    single.made_up_address[1](out)
    assert out.tolist() == [at * at for at in range(8)]


@pytest.mark.parametrize(
    ("how", "mark", "words"),
    [
        (0, "assert", "fails the assertion `zero == 1`"),
        (1, "divide", "SIGFPE: an integer division by zero"),
        (2, "null", "pointer 0x0, which is null"),
        (3, "ascendc_assert", "`zero == 1`: zero is 0"),
        (4, "trap", "[Tt]rap"),
        (5, None, "overflow of the stack"),
        (6, "wild", "0x10000000000 is in no device memory"),
    ],
)
def test_a_crash_names_its_core_and_line_and_the_next_launch_works(single, line_of, how, mark, words):
    if mark == "divide" and np.__config__.CONFIG["Machine Information"]["host"]["family"] != "x86_64":
        pytest.skip("only x86 traps a division by zero")
    place = line_of(mark) if mark else r"single\.cpp:\d+"
    with pytest.raises((KernelError, OutOfBounds), match=rf"(?s){words}.*on PE 0, vector core 1, at \S*{place}"):
        single.fail[2](how, 0)
    single.fail[2](-1, 0)


def test_a_deadlock_shows_the_cpp_line(single, line_of):
    with pytest.raises(Deadlock, match=rf"cores 1-2: waits in SyncAll.*{line_of('barrier')}\n +if \(GetBlockIdx"):
        single.some_return_early[3]()


def test_a_hardware_warning_has_the_cpp_line_and_spelling(single, line_of):
    with pytest.warns(HardwareWarning, match=r"(?s)atomic-left-on.*SetAtomicNone") as caught:
        single.leave_atomics_on[1]()
    assert f"{caught[0].filename}:{caught[0].lineno}".endswith(line_of("atomics on"))


def test_printf_and_dump_tensor_print(single, capsys):
    single.say[1](np.array([2.5, 3], np.float32))
    assert re.fullmatch(r"(?s)core 0 has 1.5 and text\nDumpTensor: desc=5.*\[2.5, 3.0\]\n", capsys.readouterr().out)


def test_bound_kernels_fuse_and_run_their_sub_functions(single):
    x = np.ones(128, np.float32)
    with trace.region() as timed, sk.scope("both"):
        single.scale[2](x, 3, 1)
        single.scale[2](x, 10, -1)
    assert (x == (3 + 1 + 2) * 10 - 1 + 2).all()
    assert "both" in str(timed)


def test_a_struct_without_alignas_breaks_rule_3(single):
    with pytest.raises(InvalidArgument, match=r"rule 3.*does not hold `offset`"), sk.scope("one"):
        single.scale_packed[1](np.ones(64, np.float32), 2, 1)
