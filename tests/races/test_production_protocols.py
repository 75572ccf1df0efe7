"""The protocols of production kernels are clean, and are reported without any one fence, clear or wait.

The suite removes every clear and wait, and one fence in four. `--corpus-runs 2` removes each of the fences.
"""

import re
import runpy
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest
from support.races import production
from support.races.mutants import removable_calls, without

from pyshmem.errors import DataRace, KernelWarning, RaceWarning

pytestmark = pytest.mark.filterwarnings("error")

FOLDER = Path(production.__path__[0])
PROTOCOLS = ["summed_status", "status_per_row", "flags_in_blocks", "counted_barrier"]
CHIPS = {"flags_in_blocks": {"chip": "910_9382"}}
SYNCHRONISING = re.compile(r"^(flag|drain|dcci|sync_all|(wait_for|clear|meet)_\w+)$")
CALLS = {
    f"{protocol}.{name}": call
    for protocol in PROTOCOLS
    for name, call in removable_calls(FOLDER / f"{protocol}.py", SYNCHRONISING).items()
}
REDUNDANT = {  # the production kernels have them too
    "summed_status.send_status.drain": "the sync_all after it drains every pipe itself",
    "status_per_row.wait_for_rows.flag": "S_MTE2: the loop has branched on the sum, so its load is over",
    "status_per_row.clear_status.flag": "S_V: the loop has ended on the sum, so its load is over",
}


def case(name, pes=2, check=1, **settings):
    marker = pytest.mark.pes(pes, check=check, **CHIPS.get(name.partition(".")[0], {}), **settings)
    return pytest.param(name, id="-".join([name, f"{pes}pes", *map(str, settings.values())]), marks=marker)


def run(protocol):
    import_module(f"{production.__name__}.{protocol}").main()


def warnings_without(name, tmp_path_factory):
    """The kinds that any PE gives. Races only warn, so that no PE is left to wait for one that has failed."""
    from mpi4py import MPI

    file = f"{name.partition('.')[0]}.py"
    path = tmp_path_factory.mktemp("mutant") / file
    path.write_text(without(CALLS[name], (FOLDER / file).read_text()))
    with warnings.catch_warnings(record=True) as caught, suppress(AssertionError):  # a wrong answer is no report
        warnings.simplefilter("always", KernelWarning)
        runpy.run_path(str(path))["main"]()
    return MPI.COMM_WORLD.allreduce([warning.category for warning in caught])


@pytest.mark.parametrize("protocol", [case(name, 3) for name in PROTOCOLS])
def test_the_protocol_is_clean(protocol):
    run(protocol)


@pytest.mark.parametrize("protocol", [case(name, seed=1) for name in PROTOCOLS])
def test_the_protocol_is_clean_under_a_seed(protocol):
    run(protocol)


def pytest_generate_tests(metafunc):
    if "needed" in metafunc.fixturenames:
        needed = [name for name in CALLS if name not in REDUNDANT]
        if metafunc.config.getoption("--corpus-runs", 1) == 1:
            fences = [name for name in needed if not re.search(r"\.(wait_for|clear|meet)_[^.]+$", name)]
            needed = [name for name in needed if name not in fences] + fences[::4]
        metafunc.parametrize("needed", [case(name, check="warn") for name in needed])


def test_a_missing_fence_clear_or_wait_is_reported(needed, tmp_path_factory):
    assert RaceWarning in warnings_without(needed, tmp_path_factory)


@pytest.mark.parametrize("call", [case(name, check="warn") for name in REDUNDANT])
def test_a_redundant_call_is_not_missed(call, tmp_path_factory):
    assert not warnings_without(call, tmp_path_factory)


@pytest.mark.pes(2, check=1, chip="910B1")
def test_a_flag_for_512_bytes_is_reported_on_a_chip_that_lands_32_at_a_time():
    with pytest.raises(DataRace, match="without_flags"):
        run("flags_in_blocks")
