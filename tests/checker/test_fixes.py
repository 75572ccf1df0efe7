"""A report leads with the fix that mends the program."""

import pytest
from support.races.pairs import N, count_up, filled, flag, launch, private, signal, tiles, wait, words
from support.small_kernels import ub

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import asc
from pyshmem.errors import DataRace, Deadlock

pytestmark = pytest.mark.pes(1, check=1)


def add_two_rows(*flags):
    """The sum replaces only a part of what was loaded, so the load stays a writer of that buffer."""
    result = private(value=0)

    @launch(private(2 * N, 3), result)
    def _(rows, result):
        tile = ub(asc.int32, 2 * N, 0)
        asc.data_copy(tile, rows, 2 * N)
        if "MTE2_V" in flags:
            flag("MTE2_V")
        asc.add(tile, tile, tile[N:], N)
        if "V_MTE3" in flags:
            flag("V_MTE3")
        asc.data_copy(result, tile, N)

    return result


@pytest.mark.parametrize("missing", [["MTE2_V"], ["V_MTE3"], ["MTE2_V", "V_MTE3"]], ids="+".join)
def test_only_the_missing_flags_are_asked_for(missing):
    with pytest.raises(DataRace) as caught:
        add_two_rows(*{"MTE2_V", "V_MTE3"}.difference(missing))
    assert [finding.fix.partition("HardEvent.")[2].split()[0] for finding in caught.value.findings] == missing
    assert (add_two_rows("MTE2_V", "V_MTE3") == 6).all()


def test_a_race_is_kept_if_the_one_that_explains_it_is_excused():
    with pytest.raises(DataRace, match="MTE2_MTE3"):

        @launch(private(2 * N), private())
        def _(rows, result):
            tile = ub(asc.int32, 2 * N, 0)
            asc.data_copy(tile, rows, 2 * N)
            asc.duplicate(tile, 1, N)  # pyshmem: ignore[race]
            asc.data_copy(result, tile, N)


def test_a_cores_own_use_of_an_unfinished_put_asks_for_a_quiet():
    with pytest.raises(DataRace, match=r"Fix: aclshmem_int32_put_nbi may still be running .*: call aclshmem_quiet\(\)"):

        @launch(words())
        def _(inbox):
            device.aclshmem_int32_put_nbi(inbox, filled(), N, 0)
            asc.data_copy(tiles(1)[0], inbox, N)


@pytest.mark.pes(1, 2)
def test_one_line_that_writes_the_same_bytes_twice_points_to_the_offset():
    who, blocks = ("core", 2) if shmem.n_pes() == 1 else ("PE", 1)
    with pytest.raises(DataRace, match=f"Fix: if each {who} should write a part of its own, check the offset"):

        @launch(words(), blocks=blocks)
        def _(inbox):
            device.aclshmem_int32_put_nbi(inbox, filled(), N, 0)

        shmem.check()


@pytest.mark.pes(3)
@pytest.mark.parametrize("update", [signal, count_up])
def test_a_deadlock_lists_like_writers_once(update):
    with pytest.raises(Deadlock) as caught:

        @launch(words())
        def _(arrived):
            for pe in range(3):
                update(arrived, pe)
            wait(arrived, 4)

    writers = str(caught.value).partition("The last writers")[2]
    assert writers.count("aclshmemx_signal_op writes") == 1
    assert "PEs 0-2, vector core 0: aclshmemx_signal_op writes" in writers
    assert "The same lines wrote 2 more of the awaited words." in writers


def test_a_load_with_its_operands_swapped_is_told_their_order():
    with pytest.raises(DataRace, match="the destination comes first"):
        launch(private())(lambda source: asc.data_copy(source, tiles(1)[0], N))
