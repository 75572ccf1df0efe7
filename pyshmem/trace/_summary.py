"""A timeline in a few tables."""

from collections import Counter, defaultdict

from pyshmem.base.text import numbered
from pyshmem.timeline.format import Span, family
from pyshmem.trace import _bounds
from pyshmem.trace._reading import Trace, printable
from pyshmem.trace._tables import code, heading, shortened, table


def summary(trace: Trace, top: int = 10) -> str:
    parts = ["\n".join(map(printable, [heading(trace), trace.caveat, *trace.notes])), _kernels(trace, top)]
    if trace.path:
        parts += [_bounds.limits(trace, top), _bounds.causes(trace)]
        parts += [_bounds.lines(trace, top), _bounds.callers(trace, top)]
    parts += [_pipes(trace), _waits(trace, top), _links(trace, top), _overlap(trace, top), _stuck(trace, top)]
    return "\n\n".join(filter(None, parts))


def kernel_times(trace: Trace) -> dict[str, list[float]]:
    times = defaultdict(list)
    for span in trace.spans:
        if span.kind == "kernel":
            times[span.name].append(span.end - span.start)
    return times


def busy_times(trace: Trace) -> dict[tuple[str, str], dict[tuple[int, str], float]]:
    """By kind of agent and pipe, and then by PE and agent."""
    busy: dict[tuple[str, str], dict[tuple[int, str], float]] = defaultdict(lambda: defaultdict(float))
    for span in trace.spans:
        if span.kind == "work":
            busy[family(span.agent), span.pipe][span.pe, span.agent] += span.end - span.start
    return busy


def _kernels(trace: Trace, top: int) -> str:
    rows = [
        [name, str(len(each)), f"{sum(each) / len(each):.3f}", f"{max(each):.3f}"]
        for name, each in sorted(kernel_times(trace).items(), key=lambda item: -sum(item[1]))
    ]
    return table("Kernels", ["<kernel", ">launches", ">mean us", ">longest us"], rows, top) if rows else ""


def _pipes(trace: Trace) -> str:
    """Like pipes share a row. Use is measured against the time in which their PE runs a kernel."""
    busy, kernels = busy_times(trace), defaultdict(list)
    counts = Counter((family(span.agent), span.pipe) for span in trace.spans if span.kind == "work")
    for span in trace.spans:
        if span.kind == "kernel":
            kernels[span.pe].append(span)
    running = defaultdict(float, {pe: _covered(spans) for pe, spans in kernels.items()})
    rows = []
    for key in dict.fromkeys((family(agent), pipe) for _, agent, pipe in trace.tracks):
        if key in busy:
            is_core = key[0].endswith("core")
            uses = [time / (is_core * running[pe] or trace.microseconds or 1) for (pe, _), time in busy[key].items()]
            figures = f"{sum(busy[key].values()) / len(uses):.3f}", f"{sum(uses) / len(uses):.0%}", f"{max(uses):.0%}"
            rows.append([" ".join(key), str(len(uses)), str(counts[key]), *figures])
    columns = ["<pipe", ">tracks", ">instructions", ">mean busy us", ">mean use", ">highest use"]
    return table("Pipe use (a core's, of the time in kernels)", columns, rows, len(rows))


def _waits(trace: Trace, top: int) -> str:
    times, in_helpers = defaultdict(list), defaultdict(list)
    for span, callers in zip(trace.spans, trace.callers, strict=True):
        if span.kind == "wait":
            times[span.source, span.name].append(span.end - span.start)
            for source in callers:
                in_helpers[source, ""].append(span.end - span.start)
    tables = [_waiting(trace, "by source line (summed over tracks)", "in", times, top)]
    if in_helpers:
        tables.append(
            _waiting(trace, "by calling line (with the helpers and kernels that it calls)", "", in_helpers, top)
        )
    return "\n\n".join(tables)


def _waiting(trace: Trace, title: str, within: str, times: dict[tuple[str, str], list[float]], top: int) -> str:
    rows = [
        [f"{sum(each):.3f}", str(len(each)), f"{max(each):.3f}", name, shortened(source), code(trace, source)]
        for (source, name), each in sorted(times.items(), key=lambda item: -sum(item[1]))
    ]
    columns = [">total us", ">waits", ">longest us", f"<{within}", "<line", "<"]
    return table(f"Waiting time {title}", columns, rows, top)


def _links(trace: Trace, top: int) -> str:
    rows = [
        [f"PE {link.source} -> PE {link.target}", str(link.bytes), "between servers" if link.between_servers else ""]
        for link in sorted(trace.links, key=lambda link: -link.bytes)
    ]
    title = f"Bytes per link ({sum(link.bytes for link in trace.links)} in all)"
    return table(title, ["<link", ">bytes", "<"], rows, top)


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
    return table("Overlap (time with any cube core, or any link, at work)", columns, rows, top) if rows else ""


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
            pes[family(span.agent), span.name, span.source].append(span.pe)
    rows = [[numbered("PE", each), *key, code(trace, key[2])] for key, each in pes.items()]
    return table("Waits that never ended", ["<PEs", "<agent", "<doing", "<line", "<"], rows, top) if rows else ""
