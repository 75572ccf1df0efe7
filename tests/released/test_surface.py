"""Every name, parameter, flag, setting and pytest option of the last release still exists."""

import os
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import pytest

import pyshmem as shmem
from pyshmem import host
from pyshmem.errors import SettingsError

HERE = Path(__file__).parent
RELEASED = (HERE / "surface.txt").read_text().splitlines()
SETTINGS = [line.split()[1:3] for line in RELEASED if line.startswith("setting ")]
# In the release these took anything, and only raised NotModelled. So no call of them worked.
ONCE_NOT_MODELLED = {
    f"pyshmem.device.pypto:{name}"
    for name in [
        "dequant",
        "dump_data",
        "gather",
        "gatherb",
        "gathermask",
        "histogram",
        "mrgsort",
        "mrgsort2",
        "partadd",
        "partmax",
        "partmin",
        "partmul",
        "quant",
        "reset_mask",
        "scatter",
        "set_mask_count",
        "set_mask_norm",
        "set_vec_mask",
        "sort32",
        "ssbuf_load",
        "ssbuf_store",
    ]
} | {"pyshmem.device.asc:load_data_with_sparse", "pyshmem.device.asc:mmad_with_sparse"}


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    command = [sys.executable, HERE.parents[1] / "tools" / "public_surface.py"]
    return subprocess.check_output(command, cwd=tmp_path_factory.mktemp("surface"), text=True).splitlines()


def signatures(lines):
    return {name: parameters for kind, name, *parameters in map(str.split, lines) if kind == "name"}


def takes_the_same_calls(old, new):
    """Each old parameter keeps its name, its place and its default, and each new one is optional."""

    def kept(word):
        return word if word in old else word.partition("=")[0]  # it may have gained a default

    def positional(words):
        return list(takewhile(lambda word: not word.startswith("*"), words))

    if old == ["?"]:
        return True
    now = list(map(kept, new))
    required = {word for word in new if "=" not in word and not word.startswith("*")}
    in_place = positional(now) if "*args" in old else positional(now)[: len(positional(old))]
    return in_place == positional(old) and set(old) - {"*"} <= set(now) and required <= set(old)


def test_every_name_exists(current):
    assert sorted(signatures(RELEASED).keys() - signatures(current).keys()) == []


def test_every_function_takes_the_calls_that_it_took(current):
    now = signatures(current)
    if now["pyshmem:SymmetricArray"] == ["?"]:  # it is ndarray's, which older NumPy does not show
        del now["pyshmem:SymmetricArray"]
    changed = {
        name: (old, now[name])
        for name, old in signatures(RELEASED).items()
        if name in now and name not in ONCE_NOT_MODELLED and not takes_the_same_calls(old, now[name])
    }
    assert changed == {}


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("a b=1 * c=2", True),
        ("a=0 b=1 c=2 d=3", True),
        ("x b=1 * c=2", False),
        ("a d=0 b=1 * c=2", False),
        ("a b=5 * c=2", False),
        ("a b * c=2", False),
        ("a * b=1 c=2", False),
        ("a b=1", False),
        ("a b=1 * c=2 d", False),
        ("?", False),
    ],
)
def test_only_a_change_that_breaks_a_call_is_noticed(new, expected):
    assert takes_the_same_calls(["a", "b=1", "*", "c=2"], new.split()) == expected


@pytest.mark.parametrize("kind", ["flag", "setting", "pytest"])
def test_every_option_exists_with_its_default(current, kind):
    released = {line for line in RELEASED if line.startswith(kind)}
    assert released and sorted(released - set(current)) == []


@pytest.mark.parametrize(("keyword", "variable"), SETTINGS)
def test_a_setting_is_read_from_its_keyword_and_its_variable(keyword, variable, monkeypatch):
    with pytest.raises(SettingsError, match=rf"{keyword} \({variable}\) is 'wrong.py'"):
        shmem.launch(int, 1, **{keyword: "wrong.py"})
    monkeypatch.setenv(variable, "wrong.py")
    with pytest.raises(SettingsError, match=f"{variable} is 'wrong.py'"):
        shmem.launch(int, 1)


@pytest.mark.pes(1)
@pytest.mark.parametrize(("level", "lines"), [("ERROR", 1), ("FATAL", 0)])
def test_aclshmems_log_level_is_read_from_its_variable(level, lines, monkeypatch):
    logged = []
    monkeypatch.setenv("SHMEM_LOG_LEVEL", level)
    shmem.init()
    host.aclshmemx_set_extern_logger(lambda level, message: logged.append(message))
    assert host.aclshmem_malloc(1 << 39) is None
    assert len(logged) == lines


def test_the_marker_takes_every_form_of_count_and_every_setting(mpirun):
    given = {"symmetric_size": "16M", "chip": "950", "timeout": 90, "hosts": 1, "check": "warn", "seed": 3}
    given |= {"trace": os.fspath(mpirun.folder / "run.json"), "trace_limit": "1M", "overrun": "warn"}
    assert sorted(given) == sorted(keyword for keyword, _ in SETTINGS)
    source = f"""
        import pytest

        @pytest.mark.pes
        def test_bare(): pass

        @pytest.mark.pes(1, 2)
        def test_several(): pass

        @pytest.mark.pes([1, 2])
        def test_list(): pass

        @pytest.mark.pes(range(1, 2), **{given})
        def test_settings(): pass
    """
    job = mpirun(None, "-m", "pytest", "-rp", "--strict-markers", mpirun.write(source, "test_forms.py"))
    passed = [line.partition("::test_")[2] for line in job.stdout.splitlines() if line.startswith("PASSED")]
    expected = ["bare[2pes]", "several[1pes]", "several[2pes]", "list[1pes]", "list[2pes]", "settings[1pes]"]
    assert passed == expected, job.stdout


def test_the_compat_command_runs_a_script_a_module_or_a_string(mpirun):
    source = "import sys, pypto; print(sys.argv[1:])"
    mpirun.write(source)
    for form in (["program.py"], ["--", "program.py"], ["-m", "program"], ["-c", source]):
        assert mpirun(None, "-m", "pyshmem.compat", *form, "-x").stdout == "['-x']\n"
