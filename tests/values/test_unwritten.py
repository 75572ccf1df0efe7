"""Unwritten data is followed until the program relies on it. Padding that is never used stays quiet."""

import numpy as np
import pytest
from support.small_kernels import gm, run, ub
from support.values import RINT, line, loaded, multiply, unwritten_warnings

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import asc
from pyshmem.errors import UnwrittenData

ONE_PE, THREE_PES = pytest.mark.pes(1), pytest.mark.pes(3)
F32 = np.float32


def go(body, *arguments):
    run(body, *arguments, insert_sync=True)


def store(address, tile, count):
    asc.data_copy_pad(gm(address), tile, asc.DataCopyExtParams(1, count * tile.dtype.itemsize, 0, 0, 0))


def ragged(written=40):
    """64 floats, of which the first are 2 and the others are made from unwritten data."""
    raw, tile = (asc.LocalTensor(F32, asc.TPosition.VECCALC, address, 64) for address in (4096, 8192))
    asc.duplicate(raw, 1, written)
    asc.adds(tile, raw, 1, 64)  # @ragged
    return tile


def cast(out, count):
    whole = ub(np.int32, 64)
    asc.cast(whole, ragged(), RINT, 64)
    store(out.view(np.int32), whole, count)


def total(out, count):
    asc.reduce_sum(sums := ub(F32, 8), ragged(), ub(F32, 64, 1024), count)
    store(out, sums, 1)


def selected(out, count):
    """Lanes 37 to 39 share a byte of the mask with unwritten lanes."""
    bits, ones = ub(np.uint8, 32), ub(F32, 64, 1024)
    asc.duplicate(ones, 1, 64)
    asc.compare_scalar(bits, ragged(37), 5, asc.CMPMODE.GT, 64)
    asc.select(ones, bits, ones, 0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64)
    store(out, ones, count - 3)


def masked_out(out, count):
    bits, tile = ub(np.uint8, 32).reinterpret_cast(np.uint64), ragged()
    bits.set_value(0, 2**count - 1)
    asc.select(tile, bits, tile, 0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64)
    store(out, tile, 64)


def times_zero(out, count):
    """On hardware the leftover may be a NaN."""
    asc.muls(tile := ub(F32, 64), ragged(), 0, 64)
    store(out, tile, count)


def overwritten_later(out, count):
    store(out, ragged(), 48)
    asc.duplicate(zeros := ub(F32, 64), 0, 64)
    store(out + count, zeros, 16)


def gathered(out, count):
    offsets, table, tile = ub(np.int32, 64), ub(F32, 64, 1024), ub(F32, 64, 2048)
    asc.duplicate(table, 1, 64)
    asc.muls(tile, ragged(), 2, 64)
    asc.cast(offsets, tile, RINT, 64)
    asc.gather(tile, table, offsets.reinterpret_cast(np.uint32), 0, count)


def branch(out, count):
    if ragged().get_value(count - 1) > 0:
        gm(out).set_value(0, 1)


def copied_by_scalars(out, count):
    tile, other = ragged(), ub(F32, 64)
    for at in range(64):
        other.set_value(at, tile.get_value(at))
    store(out, other, count)


def accumulated(out, count):
    asc.set_atomic_add(asc.float32)
    store(out, ragged(), count)
    asc.set_atomic_none()


RESULT = "a result, float32 element"
FATES = {
    cast: "a result, int32 element 40 of",
    total: f"{RESULT} 0 of",
    selected: f"{RESULT} 37 of",
    masked_out: f"{RESULT} 40 of",
    times_zero: f"{RESULT} 40 of",
    overwritten_later: f"{RESULT} 40 of",
    copied_by_scalars: f"{RESULT} 40 of",
    accumulated: f"{RESULT} 40 of",
    gathered: "an address",
    branch: "a scalar, which decides a branch",
}


@ONE_PE
@pytest.mark.parametrize("kernel", FATES, ids=lambda kernel: kernel.__name__)
def test_one_lane_too_many_is_named_at_its_first_read_and_padding_is_not(kernel):
    with unwritten_warnings() as quiet:
        go(kernel, np.zeros(64, F32), 40)
    with unwritten_warnings() as found:
        go(kernel, np.zeros(64, F32), 41)
    (text,) = found
    assert not quiet
    assert text.startswith(f"{line('ragged')}: adds reads unwritten data: bytes [")
    assert "VECCALC LocalTensor `raw` or `tile`" in text
    assert FATES[kernel] in text


@ONE_PE
def test_of_two_first_reads_only_the_one_that_arrives_is_named():
    def kernel(out):
        tile, other = ragged(48), ub(F32, 64)
        asc.duplicate(other[8:], 1, 56)
        asc.add(tile, tile, other, 64)  # @other
        store(out, tile, 48)

    with unwritten_warnings() as found:
        go(kernel, np.zeros(64, F32))
    assert [text.split(": ")[0] for text in found] == [line("other")]


@ONE_PE
def test_a_direct_copy_to_global_memory_is_still_an_error_and_no_warning():
    with unwritten_warnings() as found, pytest.raises(UnwrittenData):
        go(lambda out: store(out, ub(F32, 64), 64), np.zeros(64, F32))
    assert not found


@ONE_PE
def test_each_kernel_starts_with_unwritten_memory():
    def kernel(out, fills):
        tile = ub(F32, 64)
        if fills:
            asc.duplicate(tile, 1, 64)
        asc.abs(tile, tile, 64)
        store(out, tile, 64)

    with unwritten_warnings() as found:
        go(kernel, np.zeros(64, F32), 1)
        go(kernel, np.zeros(64, F32), 0)
    assert len(found) == 1


@ONE_PE
def test_an_array_that_the_kernel_reads_back_is_a_workspace():
    def kernel(out, workspace):
        store(workspace, ragged(), 64)
        store(out, loaded(workspace, 64), 40)

    with unwritten_warnings() as found:
        go(kernel, np.zeros(64, F32), np.zeros(64, F32))
    assert not found


@ONE_PE
def test_a_comment_excuses_a_use():
    def kernel():
        assert ragged().get_value(63) != 1  # pyshmem: ignore[unwritten]

    with unwritten_warnings() as found:
        go(kernel)
    assert not found


@ONE_PE
def test_device_memory_is_followed_to_the_copy_that_takes_it_to_the_host():
    memory, out = host.aclrtMalloc(256).view(F32), np.zeros(64, F32)
    go(lambda memory: store(memory, ragged(), 64), memory)
    with unwritten_warnings() as quiet:
        host.aclrtMemcpy(out, 256, memory, 160, host.ACL_MEMCPY_DEVICE_TO_HOST)
    with unwritten_warnings() as found:
        host.aclrtMemcpy(out, 256, memory, 256, host.ACL_MEMCPY_DEVICE_TO_HOST)
    assert not quiet
    assert "Through aclrtMemcpy" in found[0]


@ONE_PE
def test_a_product_spoils_only_the_rows_that_had_unwritten_data():
    a = shmem.zeros((16, 32), np.float16)

    def spoil(a):
        tile = ub(np.float16, 32)
        asc.abs(tile, tile, 32)
        store(a + 5 * 32, tile, 1)

    go(spoil, a)
    with unwritten_warnings() as found:
        multiply(a, np.ones((32, 16), np.float16))
    assert f"float16 element {5 * 16} of" in found[0]


def send_ragged(inbox):
    device.aclshmem_putmem_nbi(inbox, ragged(), 256, 1)  # pyshmem: ignore[peer-out-of-reach]
    device.aclshmem_quiet()


def spoiled_inbox():
    """PE 0 has put a ragged tile into PE 1's."""
    inbox = shmem.zeros(64, F32)
    if shmem.my_pe() == 0:
        go(send_ragged, inbox)
    shmem.barrier_all()
    return inbox


@pytest.mark.parametrize(
    "_", [pytest.param(0, marks=pytest.mark.pes(3, **one)) for one in ({}, {"hosts": 3}, {"seed": 1})]
)
def test_it_is_followed_across_pes(_):
    inbox, copy = spoiled_inbox(), shmem.zeros(64, F32)
    with unwritten_warnings() as quiet:
        shmem.get(copy, inbox, 1)
        assert copy[:40].sum() == 80
    with unwritten_warnings() as found:
        copy[40]
    assert not quiet
    assert found[0].startswith(f"{line('ragged')}: adds reads unwritten data")
    assert "(PE 0, vector core 0)" in found[0]
    assert "the host, which reads float32 element 40 of symmetric buffer `inbox` or `copy`" in found[0]


@THREE_PES
def test_it_is_followed_through_collectives():
    inbox = spoiled_inbox()
    gathered, sums = shmem.zeros((3, 64), F32), shmem.zeros(64, F32)
    with unwritten_warnings() as quiet:
        shmem.allgather(gathered, inbox)
        shmem.sum_reduce(sums, inbox)
        assert gathered[0].sum() + gathered[1, :40].sum() + gathered[2].sum() == sums[:40].sum() == 80
    for array, index in (gathered, (1, 40)), (sums, 40):
        with unwritten_warnings() as found:
            array[index]
        assert found
    assert not quiet


@THREE_PES
@pytest.mark.parametrize("way", ["assignment", "unseen", "collective", "new block"])
def test_a_later_write_ends_it(way):
    inbox = spoiled_inbox()
    if way == "assignment":
        inbox[:] = np.frombuffer(b"\xff" * 256, F32)
    elif way == "unseen":
        memoryview(inbox).cast("B")[:] = bytes(256)
    elif way == "collective":
        shmem.broadcast(inbox, shmem.array(np.frombuffer(b"\xff" * 256, F32)), 0)
    else:
        shmem.free(inbox)
        inbox = shmem.array(np.frombuffer(b"\xff" * 256, F32))
    with unwritten_warnings() as found:
        inbox.tolist()
    assert not found
