import numpy as np
import pytest
from support.aclshmem import ring
from support.small_kernels import observed

import pyshmem as shmem
from pyshmem.errors import InvalidArgument, InvalidState, NotSymmetric, OutOfBounds, UseAfterFree, WrongType
from pyshmem.events.kinds import Access, Complete, Fence

pytestmark = pytest.mark.pes(3)


@pytest.mark.parametrize("suffix", ["", "_nbi"])
def test_put_and_get_move_an_array_or_its_first_elements(suffix):
    me, left, right = ring()
    for size, moved in [(None, 4), (2, 2), (0, 0)]:
        inbox, fetched = shmem.full(6, -1), np.full(6, -2)
        getattr(shmem, "put" + suffix)(inbox[1:], np.full(4, me), right, size)
        shmem.barrier_all()
        assert inbox.tolist() == [-1] + [left] * moved + [-1] * (5 - moved)
        getattr(shmem, "get" + suffix)(fetched, inbox[1:5], right, size)
        shmem.quiet()
        assert fetched.tolist() == [me] * moved + [-2] * (6 - moved)


def test_strided_calls_move_as_many_elements_as_both_arrays_have():
    me, left, right = ring()
    inbox, fetched = shmem.zeros(7, int), np.zeros(5, int)
    shmem.iput(inbox, 100 * me + np.arange(20), right, tst=3, sst=2)
    shmem.barrier_all()
    assert inbox.tolist() == [100 * left, 0, 0, 100 * left + 2, 0, 0, 100 * left + 4]
    shmem.iget(fetched, inbox, right, tst=2, sst=3, size=2)
    assert fetched.tolist() == [100 * me, 0, 100 * me + 2, 0, 0]


def test_a_pe_may_put_an_array_onto_itself_or_between_its_own_elements():
    data = shmem.array([1, 0, 2, 0])
    shmem.put(data, data, shmem.my_pe())
    shmem.quiet()
    shmem.iput(data[1:], data, shmem.my_pe(), 2, 2)
    shmem.quiet()
    assert data.tolist() == [1, 1, 2, 2]


def test_a_window_that_is_too_small_is_named_with_its_line_and_the_sender():
    window = shmem.zeros(100, np.int32)
    with pytest.raises(OutOfBounds) as caught:
        shmem.put(window[60:], np.ones(90, np.int32), 0)
    for part in (
        "`window`",
        "allocated at",
        "test_transfers.py:",
        f"PE {shmem.my_pe()} needs 360",
        "byte 600",
        "size=",
    ):
        assert part in str(caught.value)
    shmem.barrier_all()
    assert not window.any()


@pytest.mark.pes(hosts=1)
def test_bad_transfers_are_refused_before_any_byte_moves():
    me, _, right = ring()
    inbox, freed, data, signal = shmem.zeros(4), shmem.zeros(4), np.ones(4), shmem.new_signal()
    shmem.free(freed)
    frozen, gone = inbox.view(), shmem.Ctx.create()
    frozen.flags.writeable = False
    gone.destroy()
    words = inbox.view(np.int64)
    for error, text, call in [
        (NotSymmetric, "ordinary array", lambda: shmem.put(data, inbox, right)),
        (NotSymmetric, "ordinary array", lambda: shmem.put(inbox.copy(), data, right)),
        (NotSymmetric, "ordinary array", lambda: shmem.get(inbox, data, right)),
        (NotSymmetric, "translated twice", lambda: shmem.put(shmem.ptr(inbox, right), data, right)),
        (InvalidArgument, "from 0 to 2, but it is -1", lambda: shmem.put(inbox, data, -1)),
        (InvalidArgument, "from 0 to 2, but it is 3", lambda: shmem.get(data, inbox, 3)),
        (WrongType, "must be an integer", lambda: shmem.put(inbox, data, 1.0)),
        (InvalidArgument, "must not be negative", lambda: shmem.put(inbox, data, right, -1)),
        (InvalidArgument, "must be from 0", lambda: shmem.put(inbox, data, right, 2**64)),
        (OutOfBounds, "too short", lambda: shmem.put(inbox, data, right, 2**63)),
        (OutOfBounds, "source is too short", lambda: shmem.put(inbox, data[:2], right, 3)),
        (OutOfBounds, "target is too short", lambda: shmem.get(data[:3], inbox, right)),
        (OutOfBounds, "target is too short", lambda: shmem.iput(inbox, data, right, tst=2, size=3)),
        (InvalidArgument, "tst must be from 1", lambda: shmem.iput(inbox, data, right, tst=0)),
        (UseAfterFree, "was freed at", lambda: shmem.put(freed, data, right)),
        (UseAfterFree, "was freed at", lambda: shmem.put(inbox, freed, right)),
        (WrongType, "is float64, but .* is int64", lambda: shmem.put(inbox, np.ones(4, int), right)),
        (InvalidArgument, "read-only", lambda: shmem.put(frozen, data, right)),
        (InvalidArgument, "not contiguous", lambda: shmem.put(inbox, data[::-1], right)),
        (InvalidArgument, "overlap", lambda: shmem.put(inbox[1:], inbox[:3], me)),
        (InvalidState, "destroyed", lambda: shmem.put(inbox, data, right, ctx=gone)),
        (WrongType, "must be a Ctx", lambda: shmem.quiet(0)),
        (InvalidArgument, "sigop", lambda: shmem.put_signal(inbox, data, right, signal, 1, 5)),
        (InvalidArgument, "does not fit", lambda: shmem.put_signal(inbox, data, right, signal, 2**64, 0)),
        (NotSymmetric, "signal must be symmetric", lambda: shmem.put_signal(inbox, data, right, signal + 0, 1, 0)),
        (InvalidArgument, "inside its target", lambda: shmem.put_signal(inbox, data, right, words[3:], 1, 0)),
        (OutOfBounds, "too short", lambda: shmem.put_signal(inbox[1:], data, right, signal, 1, 0)),
    ]:
        with pytest.raises(error, match=text):
            call()
    shmem.barrier_all()
    assert not inbox.any() and not signal.any() and data.all()


@pytest.mark.parametrize("call", ["put_signal", "put_signal_nbi"])
@pytest.mark.parametrize("value", [7, 2**63])
def test_a_signal_announces_its_payload_even_an_empty_one(call, value):
    me, left, right = ring()
    inbox, signal, data = shmem.zeros(3), shmem.new_signal(), np.full(3, me + 0.5)
    getattr(shmem, call)(inbox, data, right, signal, value, shmem.SIGNAL_SET)
    assert shmem.signal_wait_until(signal, shmem.CMP_NE, 0) == value
    assert inbox.tolist() == [left + 0.5] * 3
    shmem.barrier_all()
    getattr(shmem, call)(inbox, data, right, signal, 5, shmem.SIGNAL_ADD, size=0)
    getattr(shmem, call)(inbox, data[:0], right, signal, 3, shmem.SIGNAL_ADD)
    shmem.barrier_all()
    assert shmem.signal_fetch(signal) == value + 8
    shmem.del_signal(signal)


def test_observers_learn_each_transfers_context_and_what_orders_it():
    inbox, ctx = shmem.zeros(1), shmem.Ctx.create()
    with observed() as events:
        shmem.put_nbi(inbox, np.ones(1), shmem.my_pe(), ctx=ctx)
        shmem.fence(ctx)
        ctx.quiet()
        shmem.get(np.ones(1), inbox, shmem.my_pe())
        shmem.quiet()
    context, names = events[0].route.context, {Fence: "fence", Complete: "quiet"}
    seen = [
        (e.call, e.route.blocking, e.route.context) if isinstance(e, Access) else (names[type(e)], e.context)
        for e in events
    ]
    assert context is not None
    assert seen == [
        ("put_nbi", False, context),
        ("fence", context),
        ("quiet", context),
        ("get", True, None),
        ("quiet", None),
    ]


def test_a_transpose_is_refused_rather_than_silently_undone():
    square, values = shmem.zeros((2, 2)), np.arange(4.0).reshape(2, 2)
    with pytest.raises(InvalidArgument, match="not contiguous in the same order"):
        shmem.put(square, values.T, shmem.my_pe())
    assert not square.any()
    shmem.put(square.T, values.T, shmem.my_pe())
    shmem.quiet()
    assert square.tolist() == values.tolist()


@pytest.mark.parametrize("start", [0, 37])
def test_a_put_that_passes_the_cache_moves_exactly_its_bytes(start):
    me, left, right = ring()
    pattern = np.resize(np.arange(251, dtype=np.uint8), 13 * 2**20 + 5)
    inbox = shmem.zeros(pattern.size + 128, np.uint8)
    shmem.put(inbox[start:], pattern ^ me, right)
    shmem.barrier_all()
    assert np.array_equal(inbox, np.pad(pattern ^ left, (start, 128 - start)))
