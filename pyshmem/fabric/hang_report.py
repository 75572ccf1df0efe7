"""Wording a table of waits, so that thousands of waiters fit on a screen."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pyshmem.base.text import numbered
from pyshmem.errors import Deadlock
from pyshmem.location.sites import Site

_MOST_GROUPS, _MOST_DETAILS = 10, 3


class Row(NamedTuple):
    """What one agent is doing. Rows that differ only in `pe`, `number` and `detail` are shown as one."""

    pe: int
    agent: str  # "host", "vector core", "stream", ...
    number: int | range | None  # a range stands for a row for each
    site: Site | None
    doing: str
    detail: str = ""


def deadlock(rows: Iterable[Row], summary: str, fix: str) -> Deadlock:
    waits = tuple(rows)
    error = Deadlock(f"deadlock: {summary}\n{format_table(waits)}", fix=fix, where="")
    error.waits = waits
    return error


def while_handling(error: BaseException | None) -> str:
    """An error that has led a PE into a `finally` block is the likely cause of whatever goes wrong there."""
    if error is None:
        return ""
    from traceback import format_exception_only

    return f"while it handles {format_exception_only(error)[0].splitlines()[0][:200]}"


def format_table(rows: Iterable[Row]) -> str:
    groups = defaultdict(list)
    for row in rows:
        groups[row.agent, row.site, row.doing].append(row)
    lines = []
    for group in _most_telling(list(groups.values())):
        first = group[0]
        lines.append(f"  {_who(group)}: {first.doing}" + (f", at {first.site}" if first.site else ""))
        if first.site and first.site.text:
            lines.append(f"      {first.site.text}")
        lines.extend(_details(group))
    if len(groups) > _MOST_GROUPS:
        lines.append(f"  ... and {len(groups) - _MOST_GROUPS} more groups")
    return "\n".join(lines)


def _most_telling(groups: list[list[Row]]) -> list[list[Row]]:
    """If some must go, the first of each line stays: groups on one line mostly differ by a count or a team."""
    seen: dict[object, int] = defaultdict(int)
    ranked = []
    for at, group in enumerate(groups):
        line = group[0].agent, group[0].site or group[0].doing
        ranked.append((seen[line], at))
        seen[line] += 1
    return [groups[at] for at in sorted(at for _, at in sorted(ranked)[:_MOST_GROUPS])]


def _who(rows: list[Row]) -> str:
    numbers: dict[int, set[int]] = defaultdict(set)
    for row in rows:
        numbers[row.pe].update((row.number,) if isinstance(row.number, int) else row.number or ())
    pes_with = defaultdict(list)
    for pe, agents in numbers.items():
        pes_with[frozenset(agents)].append(pe)
    kind = rows[0].agent
    if len(pes_with) > _MOST_DETAILS:
        return f"{numbered('PE', numbers)}, {sum(map(len, numbers.values()))} {kind}s in all"
    return "; ".join(
        f"{numbered('PE', pes)}, {numbered(kind, agents) if agents else kind}" for agents, pes in pes_with.items()
    )


def _details(group: list[Row]) -> list[str]:
    sharing = defaultdict(list)
    for row in group:
        sharing[row.detail].append(row)
    if len(sharing) == 1:
        return [f"    {group[0].detail}"] if group[0].detail else []
    lines = [f"    {_who(rows)}: {detail}" for detail, rows in list(sharing.items())[:_MOST_DETAILS] if detail]
    if len(sharing) > _MOST_DETAILS:
        lines.append(f"    ... and {len(sharing) - _MOST_DETAILS} more like these")
    return lines
