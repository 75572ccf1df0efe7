"""A timeline in a few tables."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pyshmem.base.text import numbered
from pyshmem.timeline.format import CAVEAT, Span
from pyshmem.trace._reading import Trace, printable

_LONGEST_CODE, _LONGEST_SOURCE = 48, 36


def summary(trace: Trace, top: int = 10) -> str:
    heading = f"{numbered('PE', trace.pes)}, {trace.chip}: {trace.microseconds:.3f} us of modelled time"
    parts = ["\n".join(map(printable, [heading, CAVEAT, *trace.notes]))]
    parts += [_kernels(trace, top), _pipes(trace), _waits(trace, top), _links(trace, top)]
    parts += [_overlap(trace, top), _stuck(trace, top)]
    return "\n\n".join(filter(None, parts))


def _kernels(trace: Trace, top: int) -> str:
    times = defaultdict(list)
    for span in trace.spans:
        if span.kind == "kernel":
            times[span.name].append(span.end - span.start)
    rows = [
        [name, str(len(each)), f"{sum(each) / len(each):.3f}", f"{max(each):.3f}"]
        for name, each in sorted(times.items(), key=lambda item: -sum(item[1]))
    ]
    return _table("Kernels", ["<kernel", ">launches", ">mean us", ">longest us"], rows, top) if rows else ""


def _pipes(trace: Trace) -> str:
    """Like pipes share a row. Use is measured against the time in which their PE runs a kernel."""
    busy: dict[tuple[str, str], Counter[tuple[int, str]]] = defaultdict(Counter)
    counts: Counter[tuple[str, str]] = Counter()
    kernels = defaultdict(list)
    for span in trace.spans:
        if span.kind == "work":
            key = _family(span.agent), span.pipe
            busy[key][span.pe, span.agent] += span.end - span.start  # type: ignore[assignment]
            counts[key] += 1
        elif span.kind == "kernel":
            kernels[span.pe].append(span)
    running = defaultdict(float, {pe: _covered(spans) for pe, spans in kernels.items()})
    rows = []
    for key in dict.fromkeys((_family(agent), pipe) for _, agent, pipe in trace.tracks):
        if key in busy:
            is_core = key[0].endswith("core")
            uses = [time / (is_core * running[pe] or trace.microseconds or 1) for (pe, _), time in busy[key].items()]
            figures = f"{sum(busy[key].values()) / len(uses):.3f}", f"{sum(uses) / len(uses):.0%}", f"{max(uses):.0%}"
            rows.append([" ".join(key), str(len(uses)), str(counts[key]), *figures])
    columns = ["<pipe", ">tracks", ">instructions", ">mean busy us", ">mean use", ">highest use"]
    return _table("Pipe use (a core's, of the time in kernels)", columns, rows, len(rows))


def _waits(trace: Trace, top: int) -> str:
    times = defaultdict(list)
    for span in trace.spans:
        if span.kind == "wait":
            times[span.source, span.name].append(span.end - span.start)
    rows = [
        [f"{sum(each):.3f}", str(len(each)), f"{max(each):.3f}", name, _shortened(source), _code(trace, source)]
        for (source, name), each in sorted(times.items(), key=lambda item: -sum(item[1]))
    ]
    columns = [">total us", ">waits", ">longest us", "<in", "<line", "<"]
    return _table("Waiting time by source line (summed over tracks)", columns, rows, top)


def _links(trace: Trace, top: int) -> str:
    rows = [
        [f"PE {link.source} -> PE {link.target}", str(link.bytes), "between servers" if link.between_servers else ""]
        for link in sorted(trace.links, key=lambda link: -link.bytes)
    ]
    title = f"Bytes per link ({sum(link.bytes for link in trace.links)} in all)"
    return _table(title, ["<link", ">bytes", "<"], rows, top)


def _overlap(trace: Trace, top: int) -> str:
    """How much of each PE's communication its matrix products hide."""
    cubes, links = defaultdict(list), defaultdict(list)
    for span in trace.spans:
        if span.kind == "link":
            links[span.pe].append(span)
        elif span.kind == "work" and (span.agent.startswith("cube") or span.pipe == "Matmul"):
            cubes[span.pe].append(span)
    rows = []
    for pe in sorted(cubes.keys() & links.keys()):
        cube, link = _covered(cubes[pe]), _covered(links[pe])
        both = max(cube + link - _covered(cubes[pe] + links[pe]), 0)
        rows.append([f"PE {pe}", f"{cube:.3f}", f"{link:.3f}", f"{both:.3f}", f"{both / (min(cube, link) or 1):.0%}"])
    columns = ["<PE", ">cube us", ">link us", ">both us", ">of the shorter"]
    return _table("Overlap (time with any cube core, or any link, at work)", columns, rows, top) if rows else ""


def _covered(spans: list[Span]) -> float:
    """The time in which at least one of them lasts."""
    total = reached = 0.0
    for start, end in sorted((span.start, span.end) for span in spans):
        if end > reached:
            total, reached = total + end - max(start, reached), end
    return total


def _stuck(trace: Trace, top: int) -> str:
    pes = defaultdict(list)
    for span in trace.spans:
        if span.kind == "stuck":
            pes[_family(span.agent), span.name, span.source].append(span.pe)
    rows = [[numbered("PE", each), *key, _code(trace, key[2])] for key, each in pes.items()]
    return _table("Waits that never ended", ["<PEs", "<agent", "<doing", "<line", "<"], rows, top) if rows else ""


def _family(agent: str) -> str:
    return agent.rstrip("0123456789 ")


def _shortened(source: str) -> str:
    return source if len(source) <= _LONGEST_SOURCE else "/".join(source.split("/")[-2:])


def _code(trace: Trace, source: str) -> str:
    text = trace.sources.get(source, "")
    return text if len(text) <= _LONGEST_CODE else text[: _LONGEST_CODE - 3] + "..."


def _table(title: str, columns: Sequence[str], rows: list[list[str]], top: int) -> str:
    """A column's heading starts with its alignment."""
    if not rows:
        return f"{title}\n  none"
    cells = [[column[1:] for column in columns], *([printable(cell) for cell in row] for row in rows[:top])]
    formats = [f"{column[0]}{max(len(row[at]) for row in cells) or ''}" for at, column in enumerate(columns)]
    lines = ["  " + "  ".join(map(format, row, formats)).rstrip() for row in cells]
    return "\n".join([title, *lines, *[f"  ... and {len(rows) - top} more (--top)"] * (len(rows) > top)])
