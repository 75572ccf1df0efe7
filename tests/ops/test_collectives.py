import re
from itertools import product

import ml_dtypes
import numpy as np
import pytest
from support.collectives import ALGORITHMS, DTYPES, UFUNCS, Case, run_mixed_calls

import pyshmem as shmem
from pyshmem import host, ops, trace
from pyshmem.device import sk
from pyshmem.errors import CollectiveMismatch, InvalidArgument, OutOfBounds, UseAfterFree, WrongType

pytestmark = pytest.mark.filterwarnings("error")

RAGGED = 3 * 1024 + 37  # float32 for three cores, of which the last has a short share


def test_the_cases_cover_every_algorithm():
    assert [(name, algorithm) for name, names in ops.ALGORITHMS.items() for algorithm in names] == ALGORITHMS
    assert [np.dtype(dtype).name for dtype in DTYPES] == list(ops.REDUCIBLE)


@pytest.mark.pes(1, 2, 3, 4, 5, 8)
def test_every_algorithm_agrees_with_numpy():
    with ops.Workspace(cores=3) as workspace:
        for (name, algorithm), (count, in_place) in product(ALGORITHMS, [(0, False), (1, True), (RAGGED, False)]):
            Case(name, algorithm, count, seed=count, in_place=in_place).run(workspace).check()


@pytest.mark.parametrize(
    "place",
    [
        pytest.param("910B", marks=pytest.mark.pes(3, chip="910B")),
        pytest.param("950", marks=pytest.mark.pes(3, chip="950")),
    ],
)
def test_every_reduction_of_every_dtype_has_the_bits_of_rank_order(place):
    reducing = ALGORITHMS[4:]
    with ops.Workspace(cores=1) as workspace:
        for at, (dtype, op) in enumerate(product(DTYPES, UFUNCS)):
            Case(*reducing[at % 3], 301, dtype, op, at).run(workspace).check()
        for dtype, (name, algorithm) in product([np.float16, np.int32], reducing):
            Case(name, algorithm, 7 * 8192 + 5, dtype).run(workspace).check()  # several tiles on one core


@pytest.mark.pes(2)
@pytest.mark.parametrize("dtype", DTYPES[:3])
def test_overflow_and_nan(dtype):
    largest = ml_dtypes.finfo(dtype).max
    beyond = largest if dtype is np.float16 else np.inf  # the cast from float32 saturates
    source = np.array([largest, -largest, [np.nan, 1][shmem.my_pe()], [np.inf, -np.inf][shmem.my_pe()]], dtype)
    ops.allreduce(source, source)
    np.testing.assert_array_equal(source.astype(np.float32), [beyond, -beyond, np.nan, np.nan])


@pytest.mark.pes(3)
def test_in_place_on_several_cores():
    with ops.Workspace(cores=3) as workspace:
        for (name, algorithm), make in product(ALGORITHMS, [np.array, shmem.array]):
            Case(name, algorithm, RAGGED, seed=make is np.array, in_place=True, make=make).run(workspace).check()


@pytest.mark.pes(2)
def test_moves_take_any_dtype():
    with ops.Workspace() as workspace:
        for (name, algorithm), dtype in product(ALGORITHMS[:4], ["u1", "c16", "S3", "i1,>f8", "M8[s]"]):
            Case(name, algorithm, 5, dtype).run(workspace).check()


@pytest.mark.pes(2)
def test_tensors_and_pointers_serve_as_arrays():
    torch = pytest.importorskip("torch")

    def tensor(array):
        return torch.from_numpy(array.view(np.int16).copy()).view(torch.bfloat16).reshape(2, -1)

    def pointer(array):
        memory = host.aclrtMalloc(array.nbytes, host.ACL_MEM_MALLOC_HUGE_FIRST).view(array.dtype)
        memory.numpy()[:] = array
        return memory

    for (name, algorithm), make in product(ALGORITHMS, [tensor, pointer]):
        Case(name, algorithm, 6, ml_dtypes.bfloat16, make=make).run().check()


@pytest.mark.pes(2)
def test_a_longer_target_keeps_its_rest():
    target = np.full(5, -1, np.int32)
    ops.allgather(target, np.full(2, shmem.my_pe(), np.int32))
    assert target.tolist() == [0, 0, 1, 1, -1]


@pytest.mark.pes(3)
def test_a_call_that_outgrows_the_staging_limit_goes_in_pieces(monkeypatch):
    monkeypatch.setattr("pyshmem.ops._workspace.MOST_STAGING", 1000)
    with ops.Workspace() as workspace:
        for (name, algorithm), in_place in product(ALGORITHMS, [False, True]):
            Case(name, algorithm, 301, in_place=in_place).run(workspace).check()


@pytest.mark.pes(3, 5)
def test_a_hundred_calls_need_no_barrier_between_them():
    stream = host.aclrtCreateStream() if shmem.n_pes() == 3 else None
    run_mixed_calls(100, seed=1, sizes=[0, 1, 17, 100, 700, 2100], cores=2, stream=stream)


@pytest.mark.pes(3)
def test_twenty_hostile_schedules_change_nothing():
    for seed in range(1, 21):
        shmem.init(seed=seed, check=True, chip=["910B", "950"][seed % 2])
        run_mixed_calls(len(ALGORITHMS), seed, sizes=[5, 2100], cores=2)
        shmem.finalize()


@pytest.mark.pes(4, hosts=2, chip="A3")  # the kernels use MTE, which on an A2 reaches no other host
def test_across_hosts():
    run_mixed_calls(2 * len(ALGORITHMS), seed=2, sizes=[0, 5, 2100], cores=2)


@pytest.mark.pes(3)
@pytest.mark.parametrize("verify", [False, True])
def test_calls_fuse_and_replay_with_new_data(verify):
    stream, count = host.aclrtCreateStream(), 2100
    cases = [Case(name, algorithm, count) for name, algorithm in ALGORITHMS]  # an odd number, so the halves swap
    with ops.Workspace(2, stream) as workspace:
        with sk.scope("all", stream, verify=verify) as fused:
            for case in cases:
                case.run(workspace)
        assert [len(group.kernels) for group in fused.groups] == [len(cases)] and not fused.cuts
        for seed in (1, 2):
            host.aclrtSynchronizeStream(stream)
            for case, (name, algorithm) in zip(cases, ALGORITHMS, strict=True):
                case.check()
                fresh = Case(name, algorithm, count, seed=seed)
                case.source[:], case.expected = fresh.source, fresh.expected
            fused.replay()
    for case in cases:
        case.check()


@pytest.mark.pes(4, check=False)
def test_the_model_ranks_the_algorithms_as_their_traffic_does():
    def microseconds(name, algorithm, count):
        case = Case(name, algorithm, count).run(workspace)
        with trace.region() as timed:
            case.run(workspace)
        return timed.microseconds

    with ops.Workspace() as workspace:
        assert microseconds("allreduce", "one_shot", 8) < microseconds("allreduce", "two_shot", 8)
        assert microseconds("allreduce", "one_shot", 1 << 18) > microseconds("allreduce", "two_shot", 1 << 18)
        assert microseconds("allgather", "push", 1 << 16) < microseconds("allgather", "ring", 1 << 16)


def ones(count, dtype=np.float32):
    return np.ones(count, dtype)


@pytest.mark.pes(3)
@pytest.mark.parametrize("is_first_call", [True, False])
def test_pes_that_disagree_are_told_what_each_called(is_first_call):
    usual = "PEs 0, 1: allreduce (one_shot) of 6 float32 with sum"
    for odd_call, words in [
        (lambda w: ops.allreduce(ones(7), ones(7), workspace=w), "allreduce (one_shot) of 7 float32 with sum"),
        (lambda w: ops.allreduce(ones(0), ones(0), workspace=w), "of 0 float32"),
        (lambda w: ops.allreduce(ones(9000), ones(9000), workspace=w), "of 9000 float32"),
        (lambda w: ops.allreduce(ones(10**5), ones(10**5), workspace=w), "of 100000 float32"),
        (lambda w: ops.allreduce(ones(6, "i4"), ones(6, "i4"), workspace=w), "of 6 int32"),
        (lambda w: ops.allreduce(ones(6), ones(6), "max", workspace=w), "with max"),
        (lambda w: ops.allreduce(ones(6), ones(6), algorithm="two_shot", workspace=w), "(two_shot)"),
        (lambda w: ops.allgather(ones(18), ones(6), algorithm="ring", workspace=w), "allgather (ring)"),
    ]:
        workspace = ops.Workspace()
        if not is_first_call:
            ops.allreduce(ones(1), ones(1), workspace=workspace)
        with pytest.raises(CollectiveMismatch, match=f"{re.escape(usual)}.*\n  PE 2: .*{re.escape(words)}"):
            odd_call(workspace) if shmem.my_pe() == 2 else ops.allreduce(ones(6), ones(6), workspace=workspace)


@pytest.mark.pes(2)
def test_bad_arguments_are_refused_before_anything_is_written():
    array, freed, frozen = np.arange(8, dtype=np.float32), shmem.zeros(4, np.float32), ones(4)
    shmem.free(freed)
    frozen.flags.writeable = False
    for call, error, words in [
        (
            lambda: ops.allgather(array, ones(4), algorithm="tree"),
            InvalidArgument,
            "'push', 'pull' or 'ring', not 'tree'",
        ),
        (lambda: ops.allgather(array, ones(5)), OutOfBounds, "target needs 10 elements, but it has 8"),
        (lambda: ops.allgather(array, array[1:5]), InvalidArgument, "this PE's own block"),
        (lambda: ops.allgather(array, ones(4, "i4")), WrongType, "target is float32, but its source is int32"),
        (lambda: ops.allgather(array, [1.0] * 4), WrongType, "allgather's source must be a pointer"),
        (lambda: ops.allgather(array, None), InvalidArgument, "allgather's source is NULL"),
        (lambda: ops.allgather(array, freed), UseAfterFree, "was freed"),
        (lambda: ops.allgather(ones(2, object), ones(1, object)), WrongType, "not a dtype that device memory can hold"),
        (lambda: ops.allgather(array, ones(8)[::2]), InvalidArgument, "source is not contiguous"),
        (lambda: ops.allgather(array, ones((2, 2)).T), InvalidArgument, "source is in Fortran order"),
        (lambda: ops.allgather(array, ones(4), workspace=8), WrongType, "must be an ops.Workspace or None, not int"),
        (lambda: ops.alltoall(array, ones(7)), InvalidArgument, "7 elements, which do not divide among 2 PEs"),
        (lambda: ops.alltoall(array[2:], array[:6]), InvalidArgument, "overlap"),
        (lambda: ops.allreduce(frozen, ones(4)), InvalidArgument, "target is read-only"),
        (lambda: ops.allreduce(array, array, "avg"), InvalidArgument, "'sum', 'prod', 'min' or 'max', not 'avg'"),
        (lambda: ops.allreduce(ones(2, "f8"), ones(2, "f8")), WrongType, "int16 or int32, but it is float64"),
        (lambda: ops.reduce_scatter(array[1:5], array), InvalidArgument, "the source's first block"),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert array.tolist() == list(range(8))
