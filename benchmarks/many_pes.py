"""The allgather example on the 384 PEs of a supernode, with the fork launcher: its time and its memory."""

import re
import sys
from pathlib import Path

from harness import Scoreboard, compile_package, output_of, seconds

PES = 384
RUN = [sys.executable, "-m", "pyshmem", "run", "--launcher", "fork", "-n", str(PES)]


def print_memory() -> None:
    """On the PEs, as the example reports. A page that several processes share counts once, and page tables count."""
    import pyshmem as shmem
    from pyshmem.examples import allgather

    def report(lines: list[str], correct: bool) -> bool:
        total = shmem.zeros(1, "int64")
        figures = Path("/proc/self/smaps_rollup").read_text() + Path("/proc/self/status").read_text()
        shmem.atomic_add(total, sum(map(int, re.findall(r"^(?:Pss|VmPTE):\s+(\d+)", figures, re.MULTILINE))), 0)
        shmem.barrier_all()
        if shmem.my_pe() == 0:
            print(total[0] * 1024 / 1e6)
        return correct

    allgather.report, sys.argv[1:] = report, []
    sys.exit(allgather.main())


def main() -> None:
    compile_package()
    board = Scoreboard()
    took = seconds(lambda: output_of([*RUN, "-m", "pyshmem.examples.allgather"]))
    megabytes = float(output_of([*RUN, __file__, "--ranks"]))
    memory = f"{megabytes:.0f} MB in all, {megabytes / PES:.1f} MB for each PE"
    board.at_most(f"seconds for the allgather command on {PES} forked PEs", took, 15, memory)
    board.finish()


if __name__ == "__main__":
    print_memory() if "--ranks" in sys.argv else main()
