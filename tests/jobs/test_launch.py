import os
import signal
import threading
import time
import traceback

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem.errors import Crashed, Deadlock, InvalidArgument, SettingsError, WrongType
from pyshmem.jobs.pickling import PickledError


def fill(count):
    array = shmem.zeros(count, np.int32)
    array[:] = shmem.my_pe()
    print("filled", shmem.my_pe())
    return array


def test_each_pes_result_comes_back_in_order_and_symmetric_arrays_become_plain(capsys):
    results = shmem.launch(fill, 3, (4 << 20,), symmetric_size="16M")
    assert [(type(array), array.size, set(array[::999])) for array in results] == [
        (np.ndarray, 4 << 20, {pe}) for pe in range(3)
    ]
    assert sorted(capsys.readouterr().out.splitlines()) == ["filled 0", "filled 1", "filled 2"]


def test_the_first_failure_is_raised_with_its_traceback_while_the_others_sleep():
    def work():
        if shmem.my_pe() == 1:
            raise KeyError("on one PE")
        time.sleep(1000)

    with pytest.raises(KeyError, match="on one PE") as caught:
        shmem.launch(work, n_pes=2)
    shown = "".join(traceback.format_exception(caught.value))
    assert 'raise KeyError("on one PE")' in shown
    assert "PE 1 of 2" in shown


def test_a_hang_is_raised_as_a_deadlock():
    with pytest.raises(Deadlock, match="PE 0, host: has left"):
        shmem.launch(lambda: shmem.my_pe() and shmem.barrier_all(), 2)


def test_a_crash_names_the_pe_and_the_signal():
    with pytest.raises(Crashed, match=r"PE 1 crashed.*SIGKILL"):
        shmem.launch(lambda: os.kill(os.getpid(), signal.SIGKILL) if shmem.my_pe() else shmem.barrier_all(), 2)


def test_a_script_needs_no_main_guard_and_a_notebook_cell_can_hold_a_kernel(mpirun):
    source = '''
        import linecache

        CELL = """
        import numpy as np
        import pyshmem as shmem
        from pyshmem.device import asc

        @asc.jit
        def halve(out: asc.GlobalAddress, n: int):
            out.numpy(1)[0] = n // 2

        def work():
            out = np.zeros(1, np.int32)
            halve[1](out, 10 * shmem.my_pe())
            return int(out[0])

        print(shmem.launch(work, 2))
        shmem.launch(lambda: 1 / 0, 1)
        """
        linecache.cache["<cell>"] = (len(CELL), None, CELL.splitlines(True), "<cell>")
        exec(compile(CELL, "<cell>", "exec"))
    '''
    run = mpirun.program(None, source)
    assert run.stdout == "[0, 5]\n", run.stderr
    assert "in <lambda>\n    shmem.launch(lambda: 1 / 0, 1)" in run.stderr


def test_a_module_that_launches_when_imported_does_not_launch_for_ever(mpirun):
    mpirun.write("import pyshmem\ndef work(): return 7\nprint(pyshmem.launch(work, 1))", "eager.py")
    assert mpirun.program(None, "import eager").stdout == "[7]\n"


class Particular(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


class Wordy(Exception):
    def __init__(self, thing):
        super().__init__(f"no {thing}")


class Locked(OSError):
    def __init__(self, text):
        super().__init__(text)
        self.lock = threading.Lock()


@pytest.mark.parametrize("error", [Particular(1, 2), Wordy("luck"), Locked("held"), KeyError("k")], ids=repr)
def test_an_error_keeps_its_class_and_words_though_pickle_would_lose_them(error):
    rebuilt = PickledError.of(error).rebuild(0, 1)
    assert (type(rebuilt), str(rebuilt)) == (type(error), str(error))


@pytest.mark.parametrize(
    ("arguments", "settings", "error", "words"),
    [
        ((3,), {}, WrongType, "needs a function"),
        ((print, 0), {}, InvalidArgument, "from 1 to"),
        ((print, 2.0), {}, WrongType, "must be an integer"),
        ((print, 2, "text"), {}, WrongType, r"args=\(value,\)"),
        ((print, 2, [threading.Lock()]), {}, WrongType, "cannot be sent"),
        ((print, 2), {"chip": "abacus"}, SettingsError, "abacus"),
    ],
)
def test_bad_arguments_are_refused(arguments, settings, error, words):
    with pytest.raises(error, match=words):
        shmem.launch(*arguments, **settings)
