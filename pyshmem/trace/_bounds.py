"""What bounds a run: its critical path, and how near its kernels come to the chip's limits."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from pyshmem.base.text import numbered
from pyshmem.timeline.format import PathPart
from pyshmem.trace._advice import advice
from pyshmem.trace._reading import Trace
from pyshmem.trace._tables import code, share, shortened, table

_LIMITS = {"memory": "global memory", "l2": "L2", "link": "link", "cube": "cube", "vector": "vector"}


def cause_of(part: PathPart) -> str:
    return f"{part.agent} {part.pipe}" if part.bound == "pipe" else part.bound


def time_of(parts: Iterable[PathPart]) -> float:
    return sum(part.microseconds for part in parts)


def causes(trace: Trace) -> str:
    rows = [
        [*_figures(trace, parts), cause, advice(trace, parts[0], time_of(parts))]
        for cause, parts in _grouped(trace.path, lambda part: [cause_of(part)])
    ]
    return table("Critical path by cause", [">us", ">share", "<cause", "<what may help"], rows, len(rows))


def lines(trace: Trace, top: int) -> str:
    rows = []
    for source, parts in _grouped(trace.path, lambda part: [part.source]):
        pes = numbered("PE", {pe for part in parts for pe in part.pes})
        call = _grouped(parts, lambda part: [part.name])[0][0]
        rows.append([*_figures(trace, parts), _main_cause(parts), pes, call, shortened(source), code(trace, source)])
    return table("Critical path by source line", [">us", ">share", "<mostly", "<on", "<in", "<line", "<"], rows, top)


def callers(trace: Trace, top: int) -> str:
    rows = [
        [*_figures(trace, parts), _main_cause(parts), shortened(source), code(trace, source)]
        for source, parts in _grouped(trace.path, lambda part: part.callers)
    ]
    title = "Critical path by calling line (with the helpers and kernels that it calls)"
    return table(title, [">us", ">share", "<mostly", "<line", "<"], rows, top) if rows else ""


def limits(trace: Trace, top: int) -> str:
    rows = []
    for load in sorted(trace.kernels, key=lambda load: -load.microseconds):
        times = {name: getattr(load, field) for field, name in _LIMITS.items()}
        nearest = max(times, key=times.__getitem__)
        shares = [share(time, load.microseconds) for time in times.values()]
        best = times[nearest] / (load.launches or 1)
        rows.append([load.name, *shares, f"{best:.3f}", nearest if best else ""])
    columns = ["<kernel", *(f">{name}" for name in _LIMITS.values()), ">at best us", "<set by"]
    return table("Use of the chip's limits (the busiest link; all cores of a kind)", columns, rows, top) if rows else ""


def _grouped(path: list[PathPart], keys_of: Callable[[PathPart], list[str]]) -> list[tuple[str, list[PathPart]]]:
    """The longest group first."""
    groups = defaultdict(list)
    for part in path:
        for key in keys_of(part):
            groups[key].append(part)
    return sorted(groups.items(), key=lambda group: -time_of(group[1]))


def _main_cause(parts: list[PathPart]) -> str:
    return _grouped(parts, lambda part: [cause_of(part)])[0][0]


def _figures(trace: Trace, parts: list[PathPart]) -> list[str]:
    return [f"{time_of(parts):.3f}", share(time_of(parts), trace.microseconds)]
