"""The slips of a first kernel, and what each error tells its author to write."""

import re

import numpy as np
import pytest
from support.small_kernels import gm, ub

import pyshmem as shmem
from pyshmem import device
from pyshmem.base.tracebacks import trimmed
from pyshmem.device import asc
from pyshmem.errors import Deadlock, OutOfBounds, WrongType


def run(body, array=None):
    def kernel(gamma):
        body(gamma)

    asc.jit(kernel)[1](np.zeros(64) if array is None else array)


def tile():
    return ub(asc.float32, 64, 0)


@pytest.mark.parametrize(
    ("slip", "fix"),
    [
        (lambda x: asc.DataCopy, "Fix: try data_copy$"),
        (lambda x: device.aclshmem_signal_op, "Fix: try aclshmemx_signal_op"),
        (lambda x: asc.aclshmem_quiet, "Fix: aclshmem_quiet is in pyshmem.device$"),
        (lambda x: asc.RoundMode.RINT, "Fix: RoundMode has CAST_NONE, CAST_RINT"),
        (lambda x: asc.TQue(asc.TPosition.VECIN, 1).enqueue, "Fix: try enque"),
        (lambda x: tile().GetValue, "Fix: try get_value$"),
        (lambda x: x.shape, "Fix: an array reaches a kernel as a pointer: pass its sizes"),
        (lambda x: asc.zzzzzz, "Fix: see docs/api.md"),
        (lambda x: re.Compile, "vector core 0$"),
    ],
)
def test_a_missing_name_says_what_there_is(slip, fix):
    with pytest.raises(AttributeError) as caught:
        run(slip)
    assert re.search(fix, getattr(caught.value, "__notes__", [str(caught.value)])[-1])


def test_a_misspelt_name_ends_the_traceback_at_the_users_line():
    with pytest.raises(AttributeError) as caught:
        asc.DataCopy  # noqa: B018
    assert trimmed(caught.value).tb_next is None


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda x: asc.mul(tile(), tile(), 0.5, 64), "Fix: for a number, call muls"),
        (lambda x: asc.sub(tile(), tile(), 1, 64), "Fix: for a number, call adds with its negative"),
        (lambda x: asc.exp(tile(), 1.0, 64), "duplicate fills a tensor with a number"),
        (lambda x: np.sum(tile()), "NumPy cannot work on a kernel's tensor"),
        (lambda x: np.sqrt(gm(x)), "Fix: compute with calls such as asc"),
        (lambda x: asc.exp(tile(), x, 64), "Fix: wrap it in a GlobalTensor"),
        (lambda x: asc.data_copy(tile(), gm(x), 64), "(?s)float64 to float32, from .* argument `gamma`.*astype"),
    ],
)
def test_a_wrong_operand_says_what_to_call(slip, words):
    with pytest.raises(WrongType, match=words):
        run(slip)


def test_a_launch_that_does_not_fit_lists_what_it_gives():
    @asc.jit
    def kernel(x, rows, cols):
        pass

    with pytest.raises(WrongType, match=r"'cols'. It gives \(ndarray, int\)"):
        kernel[1](np.zeros(4), 4)


def test_an_offset_in_bytes_is_told_its_unit():
    with pytest.raises(OutOfBounds, match=r"p \+ n and t\[n:\] count elements"):
        run(lambda x: asc.data_copy(tile(), gm(x + 32 * 4), 32), np.zeros(64, np.float32))


def test_a_buffer_sized_in_elements_is_told_its_unit():
    def body(x):
        pipe, buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
        pipe.init_buffer(buffer, 64)
        asc.duplicate(buffer.get(asc.float32), 0.0, 64)

    with pytest.raises(OutOfBounds, match="init_buffer takes bytes"):
        run(body)


def test_a_wait_for_the_wrong_flag_shows_the_one_that_is_set():
    def body(x):
        asc.set_flag(asc.HardEvent.V_MTE2, 0)
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)

    with pytest.raises(Deadlock, match=r"with this event and id, only \(V_MTE2, 0\) at \S*test_slips.py"):
        run(body)


@pytest.mark.pes(1)
def test_a_signal_word_of_numpys_default_type_is_named():
    arrived = shmem.zeros(1, int)
    with pytest.raises(WrongType, match=r"Fix: allocate the words as np\.int32; this is symmetric buffer `arrived`"):
        run(lambda word: device.aclshmemx_signal_op(word, 1, device.ACLSHMEM_SIGNAL_ADD, 0), arrived)


@pytest.mark.pes(1)
def test_a_flag_that_packs_two_numbers_shows_both():
    flags = shmem.full(1, 3 << 32 | 1, np.int64)
    with pytest.raises(Deadlock, match=re.escape(">= (3 << 32 | 2) (holds (3 << 32 | 1))")):
        run(lambda word: device.aclshmem_int64_wait_until(word, device.ACLSHMEM_CMP_GE, 3 << 32 | 2), flags)


@pytest.mark.parametrize(
    ("slip", "what"),
    [
        (lambda x, several: x + several, "an offset"),
        (lambda x, several: tile()[several], "a tensor's index"),
        (lambda x, several: tile().get_value(several), "an offset"),
        (lambda x, several: asc.abs(tile(), tile(), several), "abs's count"),
    ],
)
def test_an_array_in_place_of_one_integer_is_named(slip, what):
    with pytest.raises(WrongType, match=f"{what} must be an integer, not array"):
        run(lambda x: slip(x, np.arange(2)))


@pytest.mark.pes(1)
def test_a_put_signal_behind_a_flag_that_is_never_set_blames_the_flag_and_sends_no_signal():
    @asc.jit
    def kernel(inbox, mine, signals):
        asc.wait_flag(asc.HardEvent.V_MTE3, 0)
        device.aclshmem_int32_put_signal(inbox, mine, 8, signals, 1, device.ACLSHMEM_SIGNAL_SET, 0)
        device.aclshmem_signal_wait_until(signals + 8, device.ACLSHMEM_CMP_EQ, 1)

    signals = shmem.zeros(16, np.int32)
    with pytest.raises(Deadlock, match=r"wait_flag\(V_MTE3, 0\)"):
        kernel[1](shmem.zeros(8, np.int32), np.ones(8, np.int32), signals)
    assert not signals.any()


def test_an_address_without_memory_cannot_be_made():
    made = []
    run(lambda gamma: made.extend([gamma, gamma.region(1)]))
    for kind in map(type, made):
        with pytest.raises(WrongType, match="belongs to no memory"):
            kind.__new__(kind)
        with pytest.raises(TypeError):
            object.__new__(kind)
