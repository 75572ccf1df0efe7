import warnings

import numpy as np
import pytest
from support.aclshmem import ON_DEVICE, in_kernel, ring, symmetric

import pyshmem as shmem
from pyshmem import device, errors, host
from pyshmem.device import asc

INTEGERS = ["int32", "uint32", "int64", "uint64"]
# On a word that holds 12: the operands, what the word then holds, and what is returned.
OPERATIONS = {
    "add": ((10,), 22, None),
    "fetch_add": ((10,), 22, 12),
    "inc": ((), 13, None),
    "fetch_inc": ((), 13, 12),
    "set": ((10,), 10, None),
    "swap": ((10,), 10, 12),
    "compare_swap": ((12, 10), 10, 12),
    "fetch": ((), 12, 12),
}
BITWISE = {
    prefix + name: ((10,), result, old)
    for name, result in {"and": 8, "or": 14, "xor": 6}.items()
    for prefix, old in (("", None), ("fetch_", 12))
}
MORE_TYPES = {"add": ["int8", "int16", "half", "bfloat16", "float"], "set": ["float"], "swap": ["float"]}


@pytest.mark.filterwarnings("ignore::pyshmem.errors.KernelWarning")
@pytest.mark.pes(2)
def test_every_atomic_updates_only_its_word_and_returns_the_old_value():
    _, _, other = ring()
    for operation, (operands, result, old) in (OPERATIONS | BITWISE).items():
        engines = ["roce", "udma"] + ["mte"] * (operation in OPERATIONS)
        for name in INTEGERS + MORE_TYPES.get(operation, []):
            calls = [f"aclshmem_{name}_atomic_{operation}", *(f"aclshmemx_{e}_atomic_{operation}" for e in engines)]
            words, returned = symmetric(np.full((len(calls), 2), 12, ON_DEVICE[name])), []

            def update(calls=calls, words=words, operands=operands, returned=returned):
                for row, call in enumerate(calls):
                    returned.append(getattr(device, call)(words[row], *operands, other))

            in_kernel(update)
            host.aclshmem_barrier_all()
            assert (words.tolist(), returned) == ([[result, 12]] * len(calls), [old] * len(calls)), calls


@pytest.mark.filterwarnings("ignore::pyshmem.errors.KernelWarning")
@pytest.mark.pes(3)
def test_cores_of_all_pes_draw_each_ticket_once_and_lose_no_add():
    counter, total, drawn = shmem.zeros(1, np.int64), shmem.zeros(1, np.int32), shmem.zeros(600, np.int32)

    def draw():
        for _ in range(50):
            device.aclshmem_int32_atomic_add(drawn[device.aclshmem_int64_atomic_fetch_inc(counter, 0) :], 1, 0)
            device.aclshmemx_signal_op(total, 2, device.ACLSHMEM_SIGNAL_ADD, 0)
            device.aclshmem_quiet()

    in_kernel(draw, 4)
    host.aclshmem_barrier_all()
    if shmem.my_pe() == 0:
        assert (counter[0], total[0], set(drawn.tolist())) == (600, 1200, {1})


@pytest.mark.filterwarnings("ignore::pyshmem.errors.KernelWarning")
@pytest.mark.pes(1)
def test_a_core_that_spins_on_compare_swap_lets_the_holder_run():
    lock = symmetric(np.ones(1, np.int32))

    def contend():
        if asc.get_block_idx() == 1:
            return device.aclshmem_int32_atomic_set(lock, 0, 0)
        while device.aclshmem_int32_atomic_compare_swap(lock, 0, 2, 0):
            pass

    in_kernel(contend, 2)
    assert lock[0] == 2


@pytest.mark.parametrize(
    "warned",
    [
        pytest.param(["int64_atomic_add", "swap", "xor"], id="910B"),
        pytest.param([], id="950", marks=pytest.mark.pes(chip="950")),
    ],
)
@pytest.mark.pes(1)
def test_an_atomic_that_the_chip_lacks_is_done_with_one_warning(warned):
    narrow, wide = shmem.zeros(3, np.int32), shmem.zeros(1, np.int64)

    def update():
        for _ in range(3):
            device.aclshmem_int32_atomic_add(narrow, 1, 0)
            device.aclshmem_int64_atomic_add(wide, 1, 0)
            device.aclshmem_int32_atomic_swap(narrow[1:], 5, 0)
            device.aclshmem_int32_atomic_xor(narrow[2:], 1, 0)

    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        in_kernel(update)
    assert (narrow.tolist(), wide[0]) == ([3, 5, 1], 3)
    assert [word in str(warning.message) for word, warning in zip(warned, seen, strict=True)] == [True] * len(warned)


@pytest.mark.pes(1)
def test_bad_atomics_are_refused():
    block, reals = host.aclshmem_calloc(2, 4), shmem.zeros(1, np.float32)

    def attempt():
        with pytest.raises(errors.Misaligned):
            device.aclshmem_int32_atomic_add(block + 2, 1, 0)
        with pytest.raises(errors.OutOfBounds):
            device.aclshmem_int32_atomic_add(block + 8, 1, 0)
        with pytest.raises(errors.NotSymmetric):
            device.aclshmem_int32_atomic_add(np.zeros(1, np.int32), 1, 0)
        with pytest.raises(errors.WrongType, match="its pointer is to float32"):
            device.aclshmemx_roce_atomic_fetch_add(reals, 1, 0)
        with pytest.raises(errors.WrongType, match="not a value"):
            device.aclshmem_int32_atomic_add(block, 0.5, 0)

    in_kernel(attempt)
    assert not block.numpy().any()
