import pytest

from pyshmem.base.chips import CHIPS, GIB, find_chip


@pytest.mark.parametrize(
    ("name", "generation", "cube_cores", "clock_mhz", "gib"),
    [
        ("Ascend910B4-1", "A2", 20, 1500, 32),
        ("Ascend910B2", "A2", 24, 1800, 64),
        ("Ascend910_9363", "A3", 20, 1500, 32),
        ("Ascend950PR_950z", "A5", 4, 1650, 24),
        ("ascend950dt_95a1", "A5", 36, 1800, 144),
        ("950DT", "A5", 32, 1650, 96),
        ("Ascend350_354f", "A5", 14, 1650, 56),
    ],
)
def test_each_model_has_its_own_cores_clock_and_memory(name, generation, cube_cores, clock_mhz, gib):
    chip = find_chip(name)
    assert (chip.generation, chip.cube_cores, chip.clock_mhz) == (generation, cube_cores, clock_mhz)
    assert chip.global_memory == gib * GIB


def test_the_name_that_a_chip_reports_finds_it_again():
    assert [find_chip(chip.soc_name) for chip in CHIPS.values()] == list(CHIPS.values())


@pytest.mark.parametrize(("name", "words"), [("Ascend310P3", "architecture is not modelled"), ("910B9", "^it must be")])
def test_another_name_is_refused_with_the_cause(name, words):
    with pytest.raises(ValueError, match=words):
        find_chip(name)
