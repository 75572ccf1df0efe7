"""`python -m pyshmem.compat (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]`: Python, with compat enabled first."""

import sys

from pyshmem.compat import enable
from pyshmem.process.program import ARGUMENTS, run_program

if __name__ == "__main__":
    __tracebackhide__ = True
    enable()
    if not run_program(sys.argv[1:]):
        sys.exit(f"usage: python -m pyshmem.compat {ARGUMENTS}; SCRIPT must exist")
