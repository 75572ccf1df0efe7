"""Writes docs/hardware-rules.md from the table of rules: `python tools/hardware_page.py`."""

from pathlib import Path

from pyshmem.base.hardware_rules import SECTIONS

PAGE = Path(__file__).parent.parent / "docs" / "hardware-rules.md"
INTRODUCTION = """\
# Hardware rules

Some programs give the right answer here, but would fail on an NPU. pyshmem runs such a program, and gives a
`pyshmem.errors.HardwareWarning` once for each line. The warning names its rule in brackets, and says how to fix it.

- `PYSHMEM_STRICT=1` turns these warnings into errors. So do `pyshmem run --strict` and the keyword `strict=True`. The
  error is a `HardwareError`, which is both a `KernelError` and a `HardwareWarning`.
- The comment `# pyshmem: ignore[name]` on the reported line excuses it from that rule. Separate several names with
  commas. In C++, start the comment with `//`.

The rules come from reading the vendor's documents and source, and have not been tried on an NPU. Each source starts
with the name of the vendor's repository. `python tools/hardware_page.py` writes this page, and a test keeps it current.
"""


def render():
    parts = [INTRODUCTION.strip()]
    for heading, rules in SECTIONS.items():
        rows = [
            f"| `{name}` | {rule.what} | {rule.fix[0].upper()}{rule.fix[1:]}. | {rule.source} |"
            for name, rule in rules.items()
        ]
        parts += [f"## {heading}", "\n".join(["| Rule | What happens | Fix | Source |", "|---|---|---|---|", *rows])]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render())
