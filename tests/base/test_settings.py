from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyshmem.base.settings import TABLE, read_settings
from pyshmem.base.text import format_ranges, parse_size
from pyshmem.errors import SettingsError

MIB, GIB = 2**20, 2**30


@pytest.fixture(autouse=True)
def nothing_is_set(monkeypatch):
    for setting in TABLE.values():
        monkeypatch.delenv(setting.variable, raising=False)


@pytest.mark.parametrize(
    ("text", "nbytes"),
    [
        *((text, 512 * MIB) for text in ("512M", "512m", "512MB", "512MiB", ".5g")),
        *((text, GIB) for text in (" 1 G ", "1073741824", "", "  ")),
        ("1.5G", 1536 * MIB),
        ("2049k", 2 * MIB + 1024),
    ],
)
def test_a_heap_size_is_read_as_people_write_it(monkeypatch, text, nbytes):
    monkeypatch.setenv("SYMMETRIC_SIZE", text)
    assert read_settings().symmetric_size == nbytes


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        *((text, "a number with an optional unit") for text in ("20kk", "-1", "1,5G", "G", "1e9", "nan", "9" * 5000)),
        *((text, "more than 2M and at most 40G") for text in ("2M", "0", "41G", "1T")),
    ],
    ids=lambda value: value[:12],
)
def test_a_wrong_heap_size_names_the_variable_the_value_and_the_rule(monkeypatch, text, rule):
    monkeypatch.setenv("SYMMETRIC_SIZE", text)
    with pytest.raises(SettingsError) as caught:
        read_settings()
    assert all(part in str(caught.value) for part in ("SYMMETRIC_SIZE", repr(text), rule))


@given(st.integers(0, 10**6), st.integers(0, 999), st.integers(1, 4), st.sampled_from(["", "b", "B", "iB"]))
def test_units_are_powers_of_1024(whole, thousandths, power, suffix):
    text = f"{whole}.{thousandths:03} {'kMgT'[power - 1]}{suffix}"
    assert parse_size(text) == int((whole + Fraction(thousandths, 1000)) * 1024**power)


def test_a_keyword_overrides_its_variable(monkeypatch):
    monkeypatch.setenv("SYMMETRIC_SIZE", "nonsense")
    monkeypatch.setenv("PYSHMEM_TIMEOUT", "2.5")
    settings = read_settings({"symmetric_size": 3 * MIB, "chip": "ascend910b4"})
    assert (settings.symmetric_size, settings.chip, settings.timeout) == (3 * MIB, "910B4", 2.5)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"chip": "H100"}, "PYSHMEM_CHIP.*910B"), ({"timeout": 0}, "above 0"), ({"heap": "1G"}, "no setting 'heap'")],
)
def test_other_wrong_settings_are_named(keywords, message):
    with pytest.raises(SettingsError, match=message):
        read_settings(keywords)


def test_runs_of_numbers_are_shown_as_ranges():
    assert format_ranges([5, 0, 1, 2, 2, 9, 8]) == "0-2, 5, 8-9"
    assert format_ranges(range(0, 100, 2), most=2) == "0, 2, ... (50 in all)"
