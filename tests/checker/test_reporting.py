"""When findings are raised, on which PEs, and what else they travel with."""

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import host
from pyshmem.device import asc
from pyshmem.errors import DataRace, Deadlock, InvalidState, RaceWarning, SettingsError

ONES = np.ones(8, np.int32)


@asc.jit
def fill(out, stride, fails=False):
    target, tile = asc.GlobalTensor(), asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 8)
    target.set_global_buffer(out + asc.get_block_idx() * stride)
    asc.duplicate(tile, 1, 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(target, tile, 8)
    if fails and asc.get_block_idx():
        raise ZeroDivisionError


def both_put(inbox):
    shmem.put(inbox, ONES, 0)


@pytest.mark.pes(2)
@pytest.mark.parametrize("ending", ["barrier_all", "sync_all", "check", "finalize"])
def test_every_pe_gets_the_finding_by_default(ending):
    inbox = shmem.zeros(8, np.int32)
    with pytest.raises(DataRace) as caught:
        both_put(inbox)
        getattr(shmem, ending)()
    (finding,) = caught.value.findings
    assert (finding.kind, finding.start, finding.stop) == ("WAW", 0, 32)
    assert {side.pe for side in finding.sides} == {0, 1}
    assert finding.first.site.text == "shmem.put(inbox, ONES, 0)"
    assert "`inbox`" in finding.buffer


@pytest.mark.pes(2, hosts=2)
def test_pes_on_two_hosts_get_it_too():
    inbox = shmem.zeros(8, np.int32)
    with pytest.raises(DataRace):
        both_put(inbox)
        shmem.finalize()


@pytest.mark.pes(2)
def test_check_orders_nothing():
    inbox = shmem.zeros(8, np.int32)
    if shmem.my_pe() == 0:
        inbox[:] = 1
    shmem.check()
    if shmem.my_pe() == 1:
        shmem.get(np.empty(8, np.int32), inbox, 0)
    with pytest.raises(DataRace):
        shmem.check()


@pytest.mark.pes(2)
def test_a_launch_raises_what_it_does_wrong_by_itself():
    out = np.zeros(16, np.int32)
    fill[2](out, 8)
    if shmem.my_pe() == 1:
        with pytest.raises(DataRace, match="vector core 1, pipe MTE3"):
            fill[2](out, 4)


@pytest.mark.pes(2)
def test_a_streams_race_with_its_host_is_raised_when_it_is_synchronised():
    out, stream = shmem.zeros(8, np.int32), host.aclrtCreateStream()
    fill[1, stream](out, 0)
    out.sum()
    with pytest.raises(DataRace, match="aclrtSynchronizeStream"):
        host.aclrtSynchronizeStream(stream)


@pytest.mark.pes(1)
def test_a_kernel_that_fails_keeps_its_error_and_gains_the_findings():
    with pytest.raises(ZeroDivisionError) as caught:
        fill[2](np.zeros(8, np.int32), 0, True)
    assert "data race (WAW" in "".join(caught.value.__notes__)


@pytest.mark.pes(2)
def test_a_deadlock_names_the_last_writers_and_the_race_behind_it():
    flag = shmem.zeros(1, np.int32)
    with pytest.raises(Deadlock) as caught:
        if shmem.my_pe() == 0:
            shmem.atomic_set(flag, 1, 1)
        else:
            flag[0] = 0
        shmem.wait_until(flag, "==", 2)
    assert isinstance(caught.value, DataRace)
    writers = str(caught.value).partition("last writers of word [0] of symmetric buffer `flag` on PE 1")[2]
    assert "flag[0] = 0" in writers and "atomic_set" in writers


@pytest.mark.pes(2, check="warn")
def test_warn_reports_a_pair_of_lines_once_and_goes_on():
    inbox = shmem.zeros(8, np.int32)
    with pytest.warns(RaceWarning, match="data race") as warned:
        for _ in range(3):
            both_put(inbox)
            shmem.barrier_all()
    assert len(warned) == 1


@pytest.mark.pes(2)
def test_a_round_that_was_clean_does_not_excuse_a_later_one():
    inbox = shmem.zeros(8, np.int32)
    for _ in range(3):
        shmem.put(inbox, ONES, 1 - shmem.my_pe())
        shmem.barrier_all()
    for _ in range(2):
        with pytest.raises(DataRace):
            both_put(inbox)
            shmem.barrier_all()


@pytest.mark.pes(2)
def test_a_comment_excuses_a_deliberate_race():
    inbox = shmem.zeros(8, np.int32)
    shmem.put(
        inbox,
        ONES,
        0,
    )  # pyshmem: ignore[race]
    shmem.barrier_all()
    assert inbox.sum() == (8 if shmem.my_pe() == 0 else 0)


@pytest.mark.pes(2, check=False)
def test_with_the_checker_off_nothing_is_found_and_check_says_so():
    both_put(shmem.zeros(8, np.int32))
    shmem.barrier_all()
    with pytest.raises(InvalidState, match="PYSHMEM_CHECK"):
        shmem.check()


def test_the_setting_refuses_other_words():
    with pytest.raises(SettingsError, match="0, 1 or warn"):
        shmem.launch(print, 1, check="maybe")


RACY = """
import numpy as np
import pyshmem as shmem
inbox = shmem.zeros(8, np.int32)
shmem.put(inbox, np.ones(8, np.int32), 0)
"""
FAILS = "from mpi4py import MPI\nMPI.COMM_WORLD.bcast(0, 1)\nassert shmem.my_pe()"


@pytest.mark.parametrize("ending", ["", FAILS], ids=["ends", "fails"])
def test_a_script_is_reported_once_however_it_ends(mpirun, ending):
    done = mpirun.program(2, RACY + ending, env={"PYSHMEM_CHECK": "1"})
    assert done.returncode and done.stderr.count("data race") == 1
    assert ("AssertionError" in done.stderr) == bool(ending)


@pytest.mark.pes(2)
def test_a_race_is_remembered_through_a_long_loop_with_no_barrier():
    inbox, counter = shmem.zeros(8, np.int32), shmem.zeros(1, np.int32)
    both_put(inbox)
    for _ in range(1500):
        shmem.atomic_inc(counter, 0)
    with pytest.raises(DataRace, match="put writes") as caught:
        shmem.barrier_all()
    assert len(caught.value.findings) == 1
