import operator

import numpy as np
import pytest
from support.aclshmem import ON_DEVICE, WAITED, in_kernel, on, ring, symmetric

import pyshmem as shmem
from pyshmem import device, errors, host
from pyshmem.device import ACLSHMEM_CMP_EQ, ACLSHMEM_CMP_GE, ACLSHMEM_CMP_GT, ACLSHMEM_SIGNAL_SET, SIZE_MAX, asc

both_sides = pytest.mark.parametrize("side", ["host", "device"])
API = {"host": host, "device": device}


@both_sides
@pytest.mark.pes(1)
def test_every_wait_and_test_gives_its_result(side):
    mask, all_out = np.array([0, 1, 0, 0], np.int32), np.ones(4, np.int32)
    for name, dtype in WAITED.items():
        words, limits = symmetric(np.array([1, 9, 5, 7], dtype)), np.array([2, 2, 6, 6], dtype)

        def look(name=name, words=words, limits=limits):
            def call(family, *arguments):
                return getattr(API[side], f"aclshmem_{name}_{family}")(words, *arguments)

            def some(family, status, value):
                indices = np.full(4, 99, np.uint64)
                count = call(family, 4, indices, status, ACLSHMEM_CMP_GT, value)
                assert (indices[count:] == 99).all()
                return indices[:count].tolist()

            for cmp, holds in enumerate([operator.eq, operator.ne, operator.gt, operator.ge, operator.lt, operator.le]):
                assert [call("test", cmp, value) for value in range(3)] == [holds(1, value) for value in range(3)]
            assert call("wait", 0) is call("wait_until", ACLSHMEM_CMP_EQ, 1) is None
            assert call("wait_until_all", 4, [1, 0, 0, 0], ACLSHMEM_CMP_GE, 5) is None
            assert call("wait_until_all_vector", 4, None, ACLSHMEM_CMP_EQ, [1, 9, 5, 7]) is None
            assert call("test_all_vector", 4, None, ACLSHMEM_CMP_GT, limits) == 0
            assert call("test_all_vector", 4, [1, 0, 1, 0], ACLSHMEM_CMP_GT, limits) == 1
            assert call("test_all_vector", 0, None, ACLSHMEM_CMP_GT, None) == 1
            for verb in ("wait_until", "test"):
                assert call(f"{verb}_any", 4, mask, ACLSHMEM_CMP_GT, 4) == 2
                assert call(f"{verb}_any", 4, all_out, ACLSHMEM_CMP_GT, 4) == SIZE_MAX == 2**64 - 1
                assert call(f"{verb}_any_vector", 4, mask, ACLSHMEM_CMP_GT, limits) == 3
                assert some(f"{verb}_some", mask, 4) == [2, 3]
                assert some(f"{verb}_some", all_out, 4) == []
                assert some(f"{verb}_some_vector", None, limits) == [1, 3]
            assert call("test_any", 4, None, ACLSHMEM_CMP_GT, 9) == SIZE_MAX
            assert some("test_some", None, 9) == []

        on(side, look)
    assert mask.tolist() == [0, 1, 0, 0]


@both_sides
@pytest.mark.pes(2)
def test_wait_until_all_of_every_type_waits_for_the_peer(side):
    me, _, other = ring()
    for name, dtype in ON_DEVICE.items():
        word = shmem.zeros(1, dtype)
        if me == 0:
            in_kernel(lambda name=name, word=word: getattr(device, f"aclshmem_{name}_p")(word, 3, other))
        else:
            wait = getattr(API[side], f"aclshmem_{name}_wait_until_all")
            on(side, lambda wait=wait, word=word: wait(word, 1, None, ACLSHMEM_CMP_EQ, 3))
            assert word[0] == 3


@both_sides
@pytest.mark.pes(2, hosts=1)
def test_a_signal_wait_returns_the_word_and_may_watch_a_peers(side):
    me, _, other = ring()
    flag, seen = shmem.zeros(1, np.int32), []
    in_kernel(lambda: device.aclshmemx_signal_op(flag, 10 + me, ACLSHMEM_SIGNAL_SET, me))
    api = API[side]
    on(side, lambda: seen.append(api.aclshmem_signal_wait_until(api.aclshmem_ptr(flag, other), ACLSHMEM_CMP_GT, 0)))
    assert seen == [10 + other]


@pytest.mark.parametrize("look", ["g", "test"])
@pytest.mark.pes(1)
def test_a_core_that_spins_lets_a_later_core_run(look):
    word = shmem.zeros(1, np.int32)

    def spin():
        if asc.get_block_idx() == 1:
            return device.aclshmem_int32_p(word, 1, 0)  # pyshmem: ignore[race]
        while not (device.aclshmem_int32_g(word, 0) if look == "g" else device.aclshmem_int32_test(word, 0, 1)):
            pass

    in_kernel(spin, 2)
    assert word[0] == 1


@both_sides
@pytest.mark.pes(1)
def test_bad_waits_are_refused_at_once(side):
    api, words = API[side], shmem.zeros(4, np.int32)
    short = np.zeros(3, np.int32)
    cases = [
        (errors.InvalidArgument, "comparison", api.aclshmem_int32_wait_until, words, 6, 1),
        (errors.WrongType, "points to int32", api.aclshmem_float_wait_until, words, 0, 1),
        (errors.OutOfBounds, "needs 20 bytes", api.aclshmem_int32_wait_until_all, words, 5, None, 0, 1),
        (errors.OutOfBounds, "mask", api.aclshmem_int32_wait_until_all, words, 4, short, 0, 1),
        (errors.OutOfBounds, "values", api.aclshmem_int32_wait_until_any_vector, words, 4, None, 0, short),
        (errors.InvalidArgument, "each of its 4", api.aclshmem_int32_wait_until_any_vector, words, 4, None, 0, [1]),
        (errors.OutOfBounds, "indices", api.aclshmem_int32_wait_until_some, words, 4, np.zeros(3, int), None, 0, 1),
        (errors.WrongType, "indices", api.aclshmem_int32_wait_until_some, words, 4, short, None, 0, 1),
    ]

    def attempt():
        for error, text, call, *arguments in cases:
            with pytest.raises(error, match=text):
                call(*arguments)

    on(side, attempt)
