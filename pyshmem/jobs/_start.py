"""The script that `pyshmem run` starts: `_start.py (rank | fork N) [--compat] PROGRAM...`.

It is a script and not a module, so that no frame of runpy's shows in the program's tracebacks.
"""

import os
import sys

if __name__ == "__main__":
    __tracebackhide__ = True
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.dirname(sys.path[0]))
    if sys.argv[1] == "fork":
        from pyshmem.jobs.forking import run_forked

        run_forked(int(sys.argv[2]), sys.argv[3:])
    else:
        from pyshmem.jobs.rank import run_rank

        run_rank(sys.argv[2:])
