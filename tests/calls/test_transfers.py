import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.aclshmem import BITS, ON_DEVICE, ON_HOST, in_kernel, on, pattern, ring, symmetric, ub_tensor

import pyshmem as shmem
from pyshmem import device, errors, host
from pyshmem.device import asc, non_contiguous_copy_param

both_sides = pytest.mark.parametrize("side", ["host", "device"])
API = {"host": host, "device": device}
SET, ADD = host.ACLSHMEM_SIGNAL_SET, host.ACLSHMEM_SIGNAL_ADD


def forms(side):
    """A name with {} for the verb, the dtype to test it with, and the array elements that it counts as one."""
    types = ON_DEVICE if side == "device" else ON_HOST
    yield from ((f"aclshmem_{name}_{{}}", dtype, 1) for name, dtype in types.items())
    yield from ((f"aclshmem_{{}}{bits}", np.dtype(np.int8), bits // 8) for bits in BITS)
    yield "aclshmem_{}mem", np.dtype(np.int8), 1


@both_sides
@pytest.mark.pes(3)
def test_every_contiguous_transfer_moves_exactly_its_elements(side):
    me, left, right = ring()
    for name, dtype, width in forms(side):
        source, inbox = symmetric(pattern(me, dtype, 64)), shmem.zeros((6, 64), dtype)
        flags = shmem.zeros((2, 16), np.int32)

        def move(name=name, source=source, inbox=inbox, flags=flags):
            signalled = name.format("put") + "_signal"
            if side == "host":
                signalled = signalled.replace("aclshmem_putmem", "aclshmemx_putmem")
            for row, suffix in enumerate(["", "_nbi"]):
                getattr(API[side], signalled + suffix)(inbox[4 + row], source, 3, flags[row], 7, row, right)
            for row, (verb, suffix) in enumerate([("put", ""), ("get", ""), ("put", "_nbi"), ("get", "_nbi")]):
                getattr(API[side], name.format(verb) + suffix)(inbox[row], source, 3, right)
                if side == "device":
                    device.aclshmem_fence()

        on(side, move)
        host.aclshmem_barrier_all()
        expected = np.zeros((6, 64), dtype)
        for row, sender in enumerate([left, right, left, right, left, left]):
            expected[row, : 3 * width] = pattern(sender, dtype, 3 * width)
        assert inbox.tobytes() == expected.tobytes(), name
        assert flags[:, 0].tolist() == [7, 7], name


@both_sides
@pytest.mark.pes(2)
def test_every_strided_transfer_skips_its_gaps(side):
    me, _, other = ring()
    for name, dtype, width in list(forms(side))[:-1]:
        source, inbox = symmetric(pattern(me, dtype, 7 * width)), shmem.zeros((2, 6, width), dtype)

        def move(name=name, source=source, inbox=inbox):
            getattr(API[side], name.format("iput"))(inbox[0], source, 2, 3, 3, other)
            getattr(API[side], name.format("iget"))(inbox[1], source, 2, 3, 3, other)

        on(side, move)
        host.aclshmem_sync_all()
        expected = np.zeros((2, 6, width), dtype)
        expected[:, ::2] = pattern(other, dtype, 7 * width).reshape(7, width)[::3]
        assert inbox.tobytes() == expected.tobytes(), name


@both_sides
@pytest.mark.pes(2)
def test_p_and_g_move_one_element_of_every_type(side):
    me, _, other = ring()
    for name, dtype in (ON_DEVICE if side == "device" else ON_HOST).items():
        words, source, got = shmem.zeros(3, dtype), symmetric(pattern(me, dtype)), []

        def move(name=name, words=words, source=source, got=got):
            getattr(API[side], f"aclshmem_{name}_p")(words[1:], 40 + me, other)
            got.append(getattr(API[side], f"aclshmem_{name}_g")(source[2:], other))

        on(side, move)
        host.aclshmem_barrier_all()
        assert (words.tolist(), got) == ([0, 40 + other, 0], [3 + 20 * other]), name


@pytest.mark.pes(2)
def test_a_tile_goes_from_a_peer_through_ub_and_back():
    me, _, other = ring()
    for name, dtype in ON_DEVICE.items():
        source, inbox = symmetric(pattern(me, dtype)), shmem.zeros(12, dtype)

        def echo(name=name, dtype=dtype, source=source, inbox=inbox):
            tile, remote = ub_tensor(dtype, 32), asc.GlobalTensor()
            remote.set_global_buffer(source)
            getattr(device, f"aclshmem_{name}_get_nbi")(tile, remote, 11, other)
            device.aclshmem_quiet()
            getattr(device, f"aclshmem_{name}_put_nbi")(inbox, tile, 11, other)

        in_kernel(echo)
        host.aclshmem_barrier_all()
        assert inbox.tolist() == [*pattern(me, dtype, 11).tolist(), 0], name


@pytest.mark.pes(1)
def test_a_2d_copy_moves_its_rows_and_nothing_else():
    source = symmetric(np.arange(1, 65, dtype=np.int16))

    @given(st.integers(0, 5), st.integers(0, 5), st.integers(0, 5), st.integers(0, 5))
    def check(repeat, length, src_gap, dst_gap):
        rows = non_contiguous_copy_param(repeat, length, src_ld=length + src_gap, dst_ld=length + dst_gap)
        target, expected = np.zeros(64, np.int16), np.zeros(64, np.int16)
        in_kernel(lambda: device.aclshmem_int16_get_nbi(target, source, rows, 0))
        for row in range(repeat):
            expected[row * rows.dst_ld :][:length] = source[row * rows.src_ld :][:length]
        assert target.tolist() == expected.tolist()

    check()


@both_sides
@pytest.mark.pes(2)
def test_the_untyped_calls_take_the_type_from_their_pointers_and_an_empty_put_still_signals(side):
    me, _, other = ring()
    block, words = host.aclshmem_calloc(4, 8), shmem.zeros(2, np.uint32)

    def exchange():
        API[side].aclshmem_put_signal(block, pattern(me, np.float64), 4, words, 1, ADD, other)
        API[side].aclshmem_put_signal(None, None, 0, words, 2, ADD, other)
        API[side].aclshmem_wait_until_all(words, 2, [0, 1], host.AIC_CMP_TYPE.EQ, 3)

    on(side, exchange)
    assert block.view(np.float64).numpy().tolist() == pattern(other, np.float64, 4).tolist()


@both_sides
@pytest.mark.pes(2, hosts=1)
def test_bad_transfers_are_refused_before_any_byte_moves(side):
    api, (me, _, other) = API[side], ring()
    window, flag, freed = shmem.zeros(8, np.int32), shmem.zeros(2, np.int32), host.aclshmem_malloc(64)
    host.aclshmem_free(freed)
    data, start = np.ones(16, np.int32), host.aclshmem_ptr(window, me)
    fixed = np.ones(8, np.int32)
    fixed.flags.writeable = False
    put, put_signal = api.aclshmem_int32_put, api.aclshmem_int32_put_signal
    cases = [
        (errors.NotSymmetric, "an ordinary array", put, data.copy(), data, 1, other),
        (errors.NotSymmetric, "translated twice", put, host.aclshmem_ptr(window, other), data, 1, other),
        (errors.OutOfBounds, rf"(?s)test_transfers.py:\d+.*needs 36 bytes.*on PE {me}", put, window, data, 9, other),
        (errors.OutOfBounds, "needs 36 bytes", put_signal, window, data, 9, flag, 1, SET, other),
        (errors.OutOfBounds, "before the buffer", put, start - 1, data, 2, other),
        (errors.InvalidArgument, "must not be negative", put, window, data, -1, other),
        (errors.InvalidArgument, "count", put, window, data, 2**64, other),
        (errors.InvalidArgument, "from 0 to 1", put, window, data, 1, 2),
        (errors.InvalidArgument, "from 0 to 1", put, window, data, 1, -1),
        (errors.InvalidArgument, "NULL", put, window, None, 1, other),
        (errors.UseAfterFree, "was freed", put, freed, data, 1, other),
        (errors.WrongType, "points to float32", put, window, data.astype(np.float32), 1, other),
        (errors.WrongType, "must be an integer", put, window, data, 1.0, other),
        (errors.InvalidArgument, "not contiguous", put, window, data[::2], 2, other),
        (errors.InvalidArgument, "read-only", api.aclshmem_int32_get, fixed, window, 1, other),
        (errors.InvalidArgument, "overlaps", put, window[1:], window, 4, me),
        (errors.InvalidArgument, "overlaps", api.aclshmem_int32_iput, window[2:], window, 2, 2, 3, me),
        (errors.InvalidArgument, "stride", api.aclshmem_int32_iput, window, data, -1, 1, 2, other),
        (errors.OutOfBounds, "needs 36 bytes", api.aclshmem_int32_iput, window, data, 4, 1, 3, other),
        (errors.InvalidArgument, "rows overlap", put, window, data, non_contiguous_copy_param(2, 4, 4, 2), other),
        (errors.InvalidArgument, "sig_op", put_signal, window, data, 1, flag, 1, 5, other),
        (errors.InvalidArgument, "does not fit", put_signal, window, data, 1, flag, 2**32, SET, other),
        (errors.Misaligned, "aligned", put_signal, window, data, 1, flag.view(np.uint8)[1:], 1, SET, other),
        (errors.InvalidArgument, "does not fit", api.aclshmem_int32_p, window, 2**40, other),
    ]

    def attempt():
        for error, words, call, *arguments in cases:
            with pytest.raises(error, match=words):
                call(*arguments)

    on(side, attempt)
    host.aclshmem_barrier_all()
    assert not window.any() and not flag.any()


@pytest.mark.pes(1)
def test_a_copy_onto_itself_or_between_interleaved_elements_is_no_overlap():
    values = symmetric(np.arange(6, dtype=np.int32))
    host.aclshmem_int32_put(values, values, 6, 0)
    host.aclshmem_int32_iput(values[1:], values, 2, 2, 3, 0)
    assert values.tolist() == [0, 0, 2, 2, 4, 4]


@pytest.mark.pes(1)
def test_a_kernel_is_held_to_the_rules_of_its_own_calls():
    window = shmem.zeros(8, np.int32)

    def attempt():
        tile = ub_tensor(np.int32, 16)
        with pytest.raises(errors.InvalidArgument, match="4294967295"):
            device.aclshmem_int32_put(window, window, 2**32, 0)
        with pytest.raises(errors.InvalidArgument, match="only put_nbi and get_nbi"):
            device.aclshmem_int32_put(window, tile, 8, 0)
        with pytest.raises(errors.Misaligned, match="32-byte"):
            device.aclshmem_int32_get_nbi(tile[1:], window, 8, 0)
        with pytest.warns(errors.KernelWarning, match="12 bytes apart"):
            device.aclshmem_int32_get_nbi(tile, window, non_contiguous_copy_param(2, 3, 4, 3), 0)
        with pytest.raises(errors.InvalidState, match=r"pyshmem\.device"):
            host.aclshmem_int32_g(window, 0)

    in_kernel(attempt)
    with pytest.raises(errors.InvalidState, match="no kernel is running"):
        device.aclshmem_int32_g(window, 0)


@pytest.mark.pes(2, check=0)
def test_a_unit_of_a_put_is_never_seen_in_part_wherever_it_lies():
    """Each put crosses the first MiB of the heap, where the stripes of the copies' latch start again."""
    words, puts, unit = 10240, 400, 128
    heap = shmem.zeros(1 << 19, np.int32, align=1 << 20)
    block = heap[(1 << 18) - words // 2 :][:words]
    tiles = np.arange(1, puts + 1, dtype=np.int32).repeat(words).reshape(puts, words)
    seen = np.empty((2, unit), np.int32)
    shmem.barrier_all()
    for tile in tiles if shmem.my_pe() == 0 else ():
        host.aclshmem_int32_put(block, tile, words, 1)
    while shmem.my_pe() == 1:
        host.aclshmem_int32_get(seen[0], block, unit, 1)
        host.aclshmem_int32_get(seen[1], block[-unit:], unit, 1)
        assert (seen == seen[:, :1]).all()
        if seen.min() == puts:
            break
    shmem.barrier_all()
