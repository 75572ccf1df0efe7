"""What has changed between two timelines."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from statistics import fmean

from pyshmem.timeline.format import CAVEAT, family
from pyshmem.trace._bounds import cause_of
from pyshmem.trace._edits import edited_lines
from pyshmem.trace._reading import Trace, printable
from pyshmem.trace._summary import busy_times, kernel_times
from pyshmem.trace._tables import code, heading, share, shortened, table

# A row's key, which finds it in the other timeline; the cells that name it; and some of its microseconds.
Entry = tuple[object, list[str], float]
_SAME = 0.0005  # microseconds: a file has whole nanoseconds


def comparison(before: Trace, after: Trace, top: int = 10) -> str:
    change = after.microseconds - before.microseconds
    verdict = "no change" if abs(change) < _SAME else f"{change:+.3f} us, {_relative(change, before.microseconds)}"
    notes = [f"{when}: {note}" for when, trace in (("Before", before), ("After", after)) for note in trace.notes]
    if before.version != after.version:
        notes.append("The formats differ, and so do the models: the change is not the program's alone.")
    head = [f"Before: {heading(before)}", f"After:  {heading(after)}", f"Change: {verdict}", CAVEAT, *notes]

    def compared(title: str, columns: Sequence[str], entries_of: Callable[[Trace], Iterable[Entry]]) -> str:
        rows = _changes(entries_of(before), entries_of(after))
        return table(title, [">before us", ">after us", ">change", ">", *columns], rows, top)

    edits = edited_lines(before.sources.values(), after.sources.values())
    path_lines, span_lines = partial(_path_lines, edits), partial(_span_lines, edits)
    parts = ["\n".join(map(printable, head)), compared("Kernels (mean time of a launch)", ["<kernel"], _kernels)]
    if before.path and after.path:
        parts.append(compared("Critical path by cause", ["<cause"], _causes))
        parts.append(compared("Critical path by source line, with its helpers", ["<line", "<"], path_lines))
    parts.append(compared("Pipes (mean busy time of a track)", ["<pipe"], _pipes))
    parts.append(compared("Work and waits by source line (summed over tracks)", ["<kind", "<line", "<"], span_lines))
    return "\n\n".join(parts)


def _changes(before: Iterable[Entry], after: Iterable[Entry]) -> list[list[str]]:
    """The greatest first. What has not changed is left out."""
    names: dict[object, list[str]] = {}
    times: dict[object, dict[int, float]] = defaultdict(dict)
    for side, entries in enumerate([before, after]):
        for key, cells, time in entries:
            names[key], times[key][side] = cells, times[key].get(side, 0) + time
    changes = {key: pair.get(1, 0) - pair.get(0, 0) for key, pair in times.items()}
    rows = []
    for key in sorted(changes, key=lambda key: -abs(changes[key])):
        pair, change = times[key], changes[key]
        if abs(change) >= _SAME or len(pair) == 1:
            relative = "new" if 0 not in pair else "gone" if 1 not in pair else _relative(change, pair[0])
            figures = [f"{pair[side]:.3f}" if side in pair else "-" for side in (0, 1)]
            rows.append([*figures, f"{change:+.3f}", relative, *names[key]])
    return rows


def _relative(change: float, before: float) -> str:
    return f"{'+' * (change > 0)}{share(change, before)}" if before else "new"


def _kernels(trace: Trace) -> Iterator[Entry]:
    return ((name, [name], fmean(times)) for name, times in kernel_times(trace).items())


def _causes(trace: Trace) -> Iterator[Entry]:
    return ((cause_of(part), [cause_of(part)], part.microseconds) for part in trace.path)


def _pipes(trace: Trace) -> Iterator[Entry]:
    return ((key, [" ".join(key)], fmean(times.values())) for key, times in busy_times(trace).items())


def _path_lines(edits: dict[str, str], trace: Trace) -> Iterator[Entry]:
    for part in trace.path:
        yield from _by_line(edits, trace, [part.source, *part.callers], [], part.microseconds)


def _span_lines(edits: dict[str, str], trace: Trace) -> Iterator[Entry]:
    totals: dict[tuple[str, str, tuple[str, ...]], float] = defaultdict(float)
    for span, callers in zip(trace.spans, trace.callers, strict=True):
        if span.kind in ("work", "wait", "link"):
            kind = span.kind if span.kind == "link" else f"{family(span.agent)} {span.kind}"
            totals[kind, span.source, callers] += span.end - span.start
    for (kind, source, callers), time in totals.items():
        yield from _by_line(edits, trace, [source, *callers], [kind], time)


def _by_line(edits: dict[str, str], trace: Trace, sources: list[str], cells: list[str], time: float) -> Iterator[Entry]:
    """An edit moves lines, so a line is known by its latest text. It is shown at its latest place."""
    places = {trace.sources.get(source) or source: source for source in sources}
    for text, place in places.items():
        mark = " (edited)" if text in edits else ""
        yield (*cells, edits.get(text, text)), [*cells, shortened(place) + mark, code(trace, place)], time
