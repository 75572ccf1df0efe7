"""The `pes` marker in use. These pass under plain pytest, and under `mpirun -n 3 pytest`."""

import os
import unittest

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import host
from pyshmem.device import asc
from pyshmem.errors import Deadlock, KernelError, OutOfMemory
from pyshmem.session import this_pe

pytestmark = pytest.mark.pes(2)


@pytest.mark.pes(1, 2, 3)
def test_the_body_runs_once_for_each_count_on_ranks_that_are_separate_processes(request):
    count = int(request.node.callspec.id.removesuffix("pes"))
    pids = shmem.zeros(count, np.int64)
    for pe in range(count):
        shmem.put(pids[shmem.my_pe() :][:1], np.array([os.getpid()]), pe)
    shmem.barrier_all()
    assert shmem.n_pes() == len(set(pids.tolist()) - {0}) == count


@pytest.mark.pes(symmetric_size="4M")
@pytest.mark.parametrize("turn", [1, 2])
def test_each_test_gets_a_clean_heap_of_the_size_on_its_marker(turn):
    everything = host.aclshmem_malloc(4 << 20).numpy(4 << 20)
    assert not everything.any()
    everything[:] = turn
    with pytest.raises(OutOfMemory):
        shmem.zeros(1)


def test_tmp_path_is_shared_but_the_factory_makes_private_folders(tmp_path, tmp_path_factory):
    (tmp_path / str(shmem.my_pe())).write_text(str(tmp_path_factory.mktemp("own")))
    shmem.barrier_all()
    assert len({path.read_text() for path in tmp_path.iterdir()}) == 2


@pytest.fixture
def numbered():
    array = shmem.zeros(1, np.int32)
    array[0] = shmem.my_pe() + 10
    shmem.barrier_all()
    yield array
    shmem.free(array)


def test_a_fixture_can_allocate_and_free_symmetric_memory(numbered):
    other, seen = 1 - shmem.my_pe(), np.zeros(1, np.int32)
    shmem.get(seen, numbered, other)
    assert seen[0] == other + 10


def test_capture_fixtures_see_only_their_own_pe(capfd):
    print("I am", shmem.my_pe())
    assert capfd.readouterr().out == f"I am {shmem.my_pe()}\n"


def test_a_body_can_finalize_and_init_again_with_other_settings():
    shmem.finalize()
    shmem.init(symmetric_size="3M")
    assert shmem.n_pes() == 2
    with pytest.raises(OutOfMemory):
        shmem.zeros(4 << 20, np.uint8)
    shmem.finalize()


def test_a_body_can_expect_a_deadlock():
    flag = shmem.zeros(1, np.int32)
    with pytest.raises(Deadlock):
        host.aclshmem_signal_wait_until(flag, host.ACLSHMEM_CMP_EQ, 1)


@pytest.mark.xfail(raises=KernelError, strict=True)
def test_a_failure_on_a_stream_counts_though_nobody_waits_for_it():
    @asc.jit
    def broken():
        raise KernelError("broken")

    broken[1, host.aclrtCreateStream()]()


@pytest.mark.pes(3)
class TestAClassWithTheMarker:
    def test_its_methods_run_on_its_count(self):
        assert shmem.n_pes() == 3


class TestUnittest(unittest.TestCase):
    def test_its_methods_run_on_the_modules_count(self):
        self.assertEqual(shmem.n_pes(), 2)


@pytest.mark.parametrize("seed", [pytest.param("7", marks=pytest.mark.pes(seed=7))])
@pytest.mark.pes(seed=3)
def test_a_parameters_setting_is_the_closest(seed):
    assert this_pe().settings.seed == int(seed)
