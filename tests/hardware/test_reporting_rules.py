"""How a broken rule is reported, and that the table, the page and the tests agree."""

import linecache
from pathlib import Path

import pytest
from support.hardware import breaks
from support.small_kernels import run

from pyshmem.base.hardware_rules import RULES, SECTIONS
from pyshmem.base.settings import read_settings
from pyshmem.device import asc
from pyshmem.errors import HardwareWarning, KernelError, KernelWarning, SettingsError
from pyshmem.location.excuses import is_excused
from pyshmem.location.sites import Site
from pyshmem.session import this_pe
from tools.hardware_page import PAGE, render


def test_the_page_of_rules_is_current():
    assert PAGE.read_text() == render(), "run `python tools/hardware_page.py`"


def test_each_rule_has_one_row_and_a_test():
    assert len(RULES) == sum(map(len, SECTIONS.values()))
    tests = "".join(path.read_text() for path in Path(__file__).parents[1].rglob("test_*.py"))
    assert [name for name in RULES if f'"{name}"' not in tests and f"[{name}" not in tests] == []


def test_a_warning_comes_once_for_a_line_with_its_rule_and_fix():
    def leaves_it_on():
        asc.set_atomic_add(asc.float32)

    with breaks("atomic-left-on") as seen:
        run(leaves_it_on, blocks=4)
        run(leaves_it_on)
    (warning,) = seen
    assert issubclass(warning.category, KernelWarning) and "\nFix: call set_atomic_none()" in str(warning.message)
    assert "set_atomic_add" in linecache.getline(warning.filename, warning.lineno)


def test_strict_raises_every_time_unless_the_line_is_excused(monkeypatch):
    def leaves_it_on():
        asc.set_atomic_add(asc.float32)

    def excused():
        asc.set_atomic_add(asc.float32)  # pyshmem: ignore[race, atomic-left-on]

    monkeypatch.setattr(this_pe(), "_settings", read_settings({"strict": True}))
    for kind in (KernelError, HardwareWarning):
        with pytest.raises(kind, match=r"\[atomic-left-on\]\n  on PE 0, .*test_reporting_rules.py:\d+\nFix: "):
            run(leaves_it_on)
    with breaks():
        run(excused)


@pytest.mark.parametrize(
    ("line", "excuses"),
    [
        ("f();  // pyshmem: ignore[atomic-left-on]", True),
        ("f()  # noqa  # pyshmem:ignore[ a,atomic-left-on ]", True),
        ("f()  # pyshmem: ignore[atomic]", False),
        ("f()  # pyshmem: ignore[atomic-left-on-too]", False),
        ("f()  # pyshmem: ignore", False),
        ("f(\r\n    g(1),\r\n)  # pyshmem: ignore[atomic-left-on]", True),
        ("f(1)\r\ng()  # pyshmem: ignore[atomic-left-on]", False),
    ],
)
def test_an_excuse_names_its_rule(tmp_path, line, excuses):
    (tmp_path / "kernel").write_bytes(f"{line}\r\n".encode())
    assert is_excused("atomic-left-on", Site(str(tmp_path / "kernel"), 1)) == excuses


def test_an_excuse_in_a_cpp_block_does_not_reach_the_line_that_opens_it(tmp_path):
    (tmp_path / "kernel.cpp").write_text("if (f()) {\n    g({1,\n       2});  // pyshmem: ignore[race]\n}\n")
    assert [is_excused("race", Site(str(tmp_path / "kernel.cpp"), line)) for line in (1, 2)] == [False, True]


def test_strict_is_0_or_1():
    assert [read_settings({"strict": value}).strict for value in (0, "1", False, "True")] == [False, True] * 2
    with pytest.raises(SettingsError, match=r"PYSHMEM_STRICT.* must be 0 or 1"):
        read_settings({"strict": "warn"})
