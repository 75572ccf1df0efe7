"""The plain tables that reports are made of."""

from collections.abc import Sequence

from pyshmem.base.text import numbered
from pyshmem.trace._reading import Trace, printable

_LONGEST_CODE, _LONGEST_SOURCE = 48, 36


def table(title: str, columns: Sequence[str], rows: list[list[str]], top: int) -> str:
    """A column's heading starts with its alignment."""
    if not rows:
        return f"{title}\n  none"
    cells = [[column[1:] for column in columns], *([printable(cell) for cell in row] for row in rows[:top])]
    formats = [f"{column[0]}{max(len(row[at]) for row in cells) or ''}" for at, column in enumerate(columns)]
    lines = ["  " + "  ".join(map(format, row, formats)).rstrip() for row in cells]
    return "\n".join([title, *lines, *[f"  ... and {len(rows) - top} more (--top)"] * (len(rows) > top)])


def heading(trace: Trace) -> str:
    return f"{numbered('PE', trace.pes)}, {trace.chip}: {trace.microseconds:.3f} us of modelled time"


def share(part: float, whole: float) -> str:
    return f"{part / (whole or 1):.0%}"


def shortened(source: str) -> str:
    return source if len(source) <= _LONGEST_SOURCE else "/".join(source.split("/")[-2:])


def code(trace: Trace, source: str) -> str:
    text = trace.sources.get(source, "")
    return text if len(text) <= _LONGEST_CODE else text[: _LONGEST_CODE - 3] + "..."
