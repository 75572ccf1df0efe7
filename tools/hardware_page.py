"""Writes the first part of docs/hardware-rules.md from the table of rules: `python tools/hardware_page.py`."""

from pathlib import Path

from pyshmem.base.hardware_rules import SECTIONS

PAGE = Path(__file__).parent.parent / "docs" / "hardware-rules.md"
DIFFERENCES = "## Differences from hardware"
INTRODUCTION = """\
# Hardware rules

Some programs give the right answer here, but would fail on an NPU. pyshmem runs such a program, and gives a
`pyshmem.errors.HardwareWarning` once for each line. The warning names its rule in brackets, and says how to fix it.

- The rules hold for Python and C++ alike. A warning about C++ shows the C++ line, and the C++ names of the calls.
- `PYSHMEM_STRICT=1` turns these warnings into errors. So do `pyshmem run --strict` and the keyword `strict=True`. The
  error is a `HardwareError`, which is both a `KernelError` and a `HardwareWarning`.
- The comment `# pyshmem: ignore[name]` on the reported line turns that rule off for the line. Separate several names
  with commas. If a call takes several lines, the comment may stand on any of them. In C++, start the comment with `//`.

The rules come from reading the vendor's documents and source, and have not been tried on an NPU. Each source starts
with the name of the vendor's repository. `python tools/hardware_page.py` writes the rules from one table.

The rules follow these commits of the vendor's repositories. Later versions may behave differently.

| Repository | Commit | Date |
|---|---|---|
| shmem | `643bfb7` | 2026-07-24 |
| asc-devkit | `0da921b` | 2026-07-23 |
| pypto | `883e7df` | 2026-08-22 |
| pto-isa | `dd3cb0f` | 2026-08-22 |
| runtime | `681ef76` | 2026-08-22 |

The [last section](#differences-from-hardware) lists the other ways in which pyshmem differs from an NPU.
"""
FRESH_MEMORY = """\
## Fresh memory

Fresh global memory reads as zero here, so a missing clear does not change a result. There are two ways to find one.

With `PYSHMEM_CHECK=1`, the rule `fresh-memory` names the allocation when the program does one of these:

- It adds to a word that nothing has written, with an atomic, a signal ADD or an atomic store of any instruction.
- It waits on a flag that had no value before its sender set it. Hardware could pass that wait at once. If another
  PE gives the flag a starting value that is not zero, that value counts only after the next barrier of all PEs. A
  team's barrier or another flag does not make it count, and neither does anything if the write comes more than 252
  barriers after the allocation.
- It loads or computes on a range of which no part was written. A range that is partly written gives no warning,
  because kernels load whole tiles and ignore the tail. A copy from one global buffer to another gives none either.

With both `PYSHMEM_STRICT=1` and `PYSHMEM_SEED`, every byte of fresh memory is `0xFF`, which reads as NaN or -1. That
also shows the uses that the rule does not report. `zeros` and `aclshmem_calloc` always give zeros.

The checker does not see writes through a `memoryview` or MPI. So the rule does not cover memory from
`pyshmem.alloc` or from the `shmem` package. If you clear other memory in one of those ways, the warning is a false
alarm. Put `# pyshmem: ignore[fresh-memory]` on its line. Memory is followed in words of 4 bytes, so a write to one
byte counts for its whole word.
"""


def render():
    parts = [INTRODUCTION.strip()]
    for heading, rules in SECTIONS.items():
        rows = [
            f"| `{name}` | {rule.what} | {rule.fix[0].upper()}{rule.fix[1:]}. | {rule.source} |"
            for name, rule in rules.items()
        ]
        parts += [f"## {heading}", "\n".join(["| Rule | What happens | Fix | Source |", "|---|---|---|---|", *rows])]
    written_by_hand = PAGE.read_text().partition(f"\n{DIFFERENCES}\n")[2]
    return "\n\n".join([*parts, FRESH_MEMORY.strip(), DIFFERENCES]) + "\n" + written_by_hand


if __name__ == "__main__":
    PAGE.write_text(render())
