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

Fresh global memory reads as zero here, so a missing clear seldom changes a result. Only a symmetric block that takes
the place of a freed one keeps old data. There are two ways to find a missing clear.

With both `PYSHMEM_STRICT=1` and `PYSHMEM_SEED`, every byte of fresh memory is `0xFF`, which reads as NaN or -1. That
also shows the uses that the rule below does not report. `zeros` and `aclshmem_calloc` always give zeros.

With `PYSHMEM_CHECK=1`, the rule `fresh-memory` follows the device memory that is allocated while the checker is on, but
not that of `pyshmem.alloc` or the `shmem` package. It follows words of 4 bytes, so a write to one byte counts for its
word. Through `aclshmemx_get_heap_base`, a use is checked only if it lies within one block. These uses are reported:

| Use | It is reported if |
|---|---|
| A signal ADD, a store in atomic mode, or any atomic except `set` | One of its words was never written. |
| A load, a copy to the host, a computation, or a PE's part in a reduction | None of its words was written. |
| A wait, a test, or a loop that the checker knows to be a poll | The flag has no starting value. |

A read of a partly written range is not reported, because kernels load whole tiles and ignore the tail. Nor is a copy
from one global buffer to another, and its target counts as written. So does the target of a collective.

A write gives a flag its starting value at once, except for these writes of a value that is not zero:

- Another PE's put, store or SET, and a SET that is queued on a stream, count only after the next barrier, sync or
  collective of all PEs. They never count if more than 252 of those have passed since the allocation.
- A core's store of at most 64 bytes to unwritten memory of its own PE does not count for a wait by someone else that
  ends on the store's first word. It counts once that core has passed a barrier of cores, such as `sync_all`, once the
  word is written again, or once any launch of the PE has ended. A cross-core flag does not make it count.

So the rule can miss a flag that one core sets for another core of its PE: in a later word of a store, in a longer
store, or in a kernel on another stream. It can also miss a flag that a core sets in its own PE's memory, and that
another PE waits on or polls.

The checker [does not see some writes](races.md#what-is-not-seen), such as those through `np.asarray`, `flat`, a
`memoryview`, ctypes or MPI. After such a write, a warning is a false alarm, so put `# pyshmem: ignore[fresh-memory]` on
its line. To avoid some of those, the rule may skip a read or an atomic that finds a value other than 0 or `0xFF` bytes.
So it may also miss a read of a freed block's old data.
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
