import ml_dtypes
import numpy as np
import pytest

import pyshmem as shmem
from pyshmem.errors import CollectiveMismatch, InvalidArgument, InvalidState, OutOfBounds, UseAfterFree, WrongType

pytestmark = pytest.mark.pes(3)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_a_sum_has_the_same_bits_on_every_pe_at_every_size_in_any_memory(dtype):
    me = shmem.my_pe()
    inputs = (np.random.default_rng(0).normal(size=(3, 90_000)) * [[1], [100], [0.01]]).astype(dtype)
    wide = inputs.astype(np.float32)
    expected = ((wide[0] + wide[1]) + wide[2]).astype(dtype)
    for make in (shmem.array, np.array):
        source, target = make(inputs[me]), make(inputs[0])
        for count in (3, 300, 6000, 90_000):
            shmem.allreduce(target[:count], source[:count])
            assert target[:count].tobytes() == expected[:count].tobytes()
            shmem.reduce_scatter(target[: count // 3], source[:count])
            assert target[: count // 3].tobytes() == np.split(expected[:count], 3)[me].tobytes()


def test_openshmems_reductions_leave_the_rest_of_a_longer_target():
    source, target = shmem.full(1, [6, 3, 10][shmem.my_pe()], np.uint8), shmem.full(2, 99, np.uint8)
    for op, value in {"and": 2, "or": 15, "xor": 15, "max": 10, "min": 3, "sum": 19, "prod": 180}.items():
        getattr(shmem, f"{op}_reduce")(target, source)
        assert target.tolist() == [value, 99]
        target[0] = 0
        shmem.reduce(target, source, shmem.OP(op))
        assert target.tolist() == [value, 99]


def test_records_can_be_moved_but_not_reduced():
    record = np.dtype([("pe", "i2"), ("name", "S3")])
    everyone = np.zeros(3, record)
    shmem.fcollect(everyone, np.array([(shmem.my_pe(), b"abc")], record))
    assert everyone.tolist() == [(0, b"abc"), (1, b"abc"), (2, b"abc")]
    with pytest.raises(WrongType, match="cannot reduce"):
        shmem.allreduce(everyone, everyone)


def test_bad_buffers_are_refused_before_any_byte_moves():
    target, source = shmem.full(12, 7, np.float32), np.ones(12, np.float32)
    frozen, freed = target.view(), shmem.zeros(12, np.float32)
    frozen.flags.writeable = False
    shmem.free(freed)
    for error, words, call in [
        (OutOfBounds, "target is too short.* 144 bytes", lambda: shmem.allgather(target, source)),
        (OutOfBounds, "target is too short", lambda: shmem.allreduce(target[:11], source)),
        (OutOfBounds, "target is too short", lambda: shmem.broadcast(target[:11], source, 0)),
        (OutOfBounds, "target is too short", lambda: shmem.alltoall(target[:9], source)),
        (OutOfBounds, "target is too short", lambda: shmem.alltoalls(target, source, tst=2)),
        (OutOfBounds, "target is too short", lambda: shmem.reduce_scatter(target[:3], source)),
        (OutOfBounds, "source is too short", lambda: shmem.alltoall(target, source[:6], size=3)),
        (InvalidArgument, "do not divide among 3 PEs", lambda: shmem.alltoall(target, source[:10])),
        (InvalidArgument, "must not be negative", lambda: shmem.allreduce(target, source, size=-1)),
        (InvalidArgument, "root must be from 0 to 2", lambda: shmem.broadcast(target, source, -1)),
        (InvalidArgument, "root must be from 0 to 2", lambda: shmem.broadcast(target, source, 3)),
        (InvalidArgument, "one of 'sum', .*not 'mean'", lambda: shmem.allreduce(target, source, "mean")),
        (WrongType, "cannot reduce float32 with 'xor'", lambda: shmem.allreduce(target, source, "xor")),
        (WrongType, "is float32, but .* is int32", lambda: shmem.allreduce(target, source.view(np.int32))),
        (WrongType, "not list", lambda: shmem.allreduce(target, [1.0])),
        (WrongType, "must be a Team", lambda: shmem.allreduce(target, source, team="world")),
        (InvalidState, "invalid team", lambda: shmem.allreduce(target, source, team=shmem.TEAM_INVALID)),
        (InvalidArgument, "read-only", lambda: shmem.allreduce(frozen, source)),
        (InvalidArgument, "not contiguous", lambda: shmem.allreduce(target[::2], source[:6])),
        (InvalidArgument, "overlap", lambda: shmem.allreduce(target[1:], target[:-1])),
        (InvalidArgument, "overlap(?s:.*)own block", lambda: shmem.allgather(target, target[1:5])),
        (InvalidArgument, "overlap", lambda: shmem.reduce_scatter(target[1:5], target)),
        (InvalidArgument, "overlap", lambda: shmem.collect(target, target[1:5])),
        (UseAfterFree, "was freed at", lambda: shmem.allreduce(target, freed)),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert (target == 7).all()


def test_collect_fails_on_every_pe_if_one_target_is_short():
    me = shmem.my_pe()
    target = np.zeros(5 if me == 1 else 6)
    with pytest.raises(OutOfBounds, match="PE 1"):
        shmem.collect(target, np.ones(me + 1))
    assert not target.any()


def test_different_counts_are_reported_on_every_pe():
    data = np.ones(5 if shmem.my_pe() == 2 else 4)
    with pytest.raises(CollectiveMismatch, match=r"(?s)PEs 0-1: allreduce of 4 float64.*PE 2: allreduce of 5"):
        shmem.allreduce(data, data)
    assert (data == 1).all()
