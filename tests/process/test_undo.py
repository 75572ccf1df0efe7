"""Each patch works, and its undo leaves the process as it was."""

import gc
import pdb
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from pyshmem.process import blas_threads
from pyshmem.process.debugger import Debuggers
from pyshmem.process.garbage_collection import without_collection
from pyshmem.process.import_hooks import AliasFinder, add_finder
from pyshmem.process.patching import all_of, patch
from pyshmem.process.switch_interval import short_switch_interval


def test_patches_are_undone_last_first_and_new_attributes_go():
    owner = SimpleNamespace(old=0)
    undo = all_of(patch(owner, old=1, new=1), patch(owner, old=2))
    assert vars(owner) == {"old": 2, "new": 1}
    undo()
    assert vars(owner) == {"old": 0}


def test_the_exit_hooks(mpirun):
    program = """
    import sys
    from sys import exit
    from pyshmem.process.ending import process_ending

    def state():
        return sys.excepthook, sys.exit, exit, vars(SystemExit)["code"]

    before, ending = state(), process_ending()
    ending.leave = ending.after_report = lambda *_: print("a hook ran")
    assert state() != before
    ending.uninstall()
    assert state() == before
    exit(3)
    """
    job = mpirun.program(None, program)
    assert (job.returncode, job.stdout, job.stderr) == (3, "", "")


def test_mpi4pys_options_barriers_and_finalize_hook(mpirun):
    program = """
    import mpi4py
    from pyshmem.process.mpi import at_mpi_finalize, world_communicator
    from unittest.mock import Mock
    from pyshmem.process.mpi_calls import watch_mpi

    comm, told = world_communicator(), []
    assert (mpi4py.rc.initialize, mpi4py.rc.finalize) == (True, None)
    undo = watch_mpi(mpi4py.MPI, Mock(sync_of=lambda comm: lambda: told.append(comm)), bool)
    comm.Barrier()
    undo()
    comm.Barrier()
    at_mpi_finalize(lambda: told.append("kept"))
    at_mpi_finalize(lambda: told.append("undone"))()
    mpi4py.MPI.Finalize()
    assert told == [comm, "kept"]
    """
    job = mpirun.program(2, program)
    assert job.returncode == 0, job.stderr


@pytest.mark.skipif(find_spec("torch") is None, reason="torch is optional")
def test_torchs_npu_device(mpirun):
    program = """
    import sys, pytest, torch
    from pyshmem.process.torch_device import add_npu_device

    undo = add_npu_device(sys, lambda address: False)
    assert torch.npu is sys and torch.zeros(1).npu().is_npu
    undo()
    assert not any(hasattr(owner, "npu") for owner in (torch, torch.Tensor, torch.nn.Module))
    assert "torch.npu" not in sys.modules and not hasattr(torch.Tensor, "is_npu")
    with pytest.raises(RuntimeError):
        torch.zeros(1, device="npu")
    """
    job = mpirun.program(None, program)
    assert job.returncode == 0, job.stderr


def test_the_array_hooks_are_there_only_while_something_observes(mpirun):
    program = """
    import sys
    from pyshmem.memory.arrays import WatchableArray
    from pyshmem.memory.pointers import ARRAY_TYPES
    from pyshmem.session import renew_pe, this_session

    session, before = this_session(), dict(vars(WatchableArray))
    assert "pyshmem.process.array_hooks" not in sys.modules
    for stop in lambda: session.use_checker("0"), renew_pe:
        session.use_checker("1")
        assert "__getitem__" in vars(WatchableArray) and ARRAY_TYPES
        stop()
        assert vars(WatchableArray) == before and not ARRAY_TYPES
    """
    job = mpirun.program(None, program)
    assert job.returncode == 0, job.stderr


def test_the_share_of_blas_threads(monkeypatch):
    library = SimpleNamespace(num_threads=1000, set_num_threads=lambda count: setattr(library, "num_threads", count))
    monkeypatch.setattr(blas_threads, "blas_libraries", lambda: [library])
    undo = blas_threads.share_cpus(10_000)
    assert library.num_threads == 1
    undo()
    assert library.num_threads == 1000


def test_an_import_alias():
    undo = add_finder(AliasFinder({"other_name": "json"}, print), first=True)
    assert find_spec("other_name") is not None and find_spec("other_names") is None
    undo()
    assert find_spec("other_name") is None


def test_signal_handlers():
    import signal

    from pyshmem.process.signals import handle_own_signal, handle_signals

    heard, number = [], signal.SIGRTMIN + 6
    undo = handle_signals([number], lambda *_: heard.append("outer"))
    undo_own = handle_own_signal(number, lambda *_: heard.append("own"))
    for undo_next in (undo_own, undo):
        signal.raise_signal(number)
        undo_next()
    assert heard == ["own", "outer"] and signal.getsignal(number) == signal.SIG_DFL


def test_the_debugger_hook():
    before, debuggers = pdb.set_trace, Debuggers(0, 0)
    undo = debuggers.install()
    assert pdb.set_trace == debuggers.set_trace
    undo()
    assert pdb.set_trace == before


def test_the_collector_and_the_switch_interval():
    before = gc.isenabled(), sys.getswitchinterval()
    with without_collection(), short_switch_interval():
        assert not gc.isenabled() and sys.getswitchinterval() < before[1]
    assert (gc.isenabled(), sys.getswitchinterval()) == before
