"""`python -m pyshmem.cpp PROGRAM [ARGUMENT ...]`: one rank of a native program."""

import ctypes
import os
import signal
import sys

from pyshmem.cpp._command import is_built_by_us
from pyshmem.process.ending import process_ending
from pyshmem.process.mpi import rank_and_size

_LINE_BUFFERED = 1


def main(program: str, *given: str) -> int:
    pe, n_pes = rank_and_size()
    arguments = [program, *(word.replace("{pe}", str(pe)).replace("{n_pes}", str(n_pes)) for word in given)]
    for number in (signal.SIGINT, signal.SIGPIPE):  # Python would see them only at the program's next call
        if number == signal.SIGPIPE or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    if not is_built_by_us(program):
        os.execv(program, arguments)

    from pyshmem.cpp._bridge import NativeStack, catch_crashes
    from pyshmem.cpp._library import open_module
    from pyshmem.cpp._stacks import run_on

    process_ending()
    c = ctypes.CDLL(None)
    c.setvbuf(ctypes.c_void_p.in_dll(c, "stdout"), None, _LINE_BUFFERED, 0)  # another PE may end the job at any time
    module, stack = open_module(os.path.abspath(program)), NativeStack()
    catch_crashes()
    return run_on(stack, stack.run_main, module.main, module.finish, list(map(os.fsencode, arguments)))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
