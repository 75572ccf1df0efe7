"""A picture of a timeline."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from io import BytesIO

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pyshmem.errors import InvalidArgument
from pyshmem.timeline.format import Span, family
from pyshmem.trace._reading import Trace, printable

Track = tuple[int, str, str]
_COLOURS = {
    "launch": "#f2d7a0",
    "kernel": "#b9a6d9",
    "transfer": "#3f83c4",
    "link": "#b5397d",
    "compute": "#3a9c5b",
    "scalar": "#e08a2e",
    "wait": "#dcdcdc",
    "never ends": "#d64545",
}
_MOST_TRACKS, _MOST_ARROWS, _WIDTH = 64, 200, 11
_FINEST = 4000  # spans narrower than this share of the width are merged


def picture(
    trace: Trace, file_format: str, between: tuple[float, float] | None = None, only: Sequence[str] = ()
) -> bytes:
    """Without `between`, it shows the time from the first launch to the end of the last kernel.

    With `only`, it shows the tracks whose names hold one of those phrases.
    """
    start, end = between or _kernels_time(trace)
    spans = [span for span in trace.spans if span.end >= start and span.start < end]
    busy = {span[:3] for span in spans}
    tracks = _chosen([track for track in _named(trace.tracks, only) if track in busy])
    rows = {track: row for row, track in enumerate(tracks)}
    spans = [span._replace(start=max(span.start, start), end=min(span.end, end)) for span in spans if span[:3] in rows]
    figure = Figure(figsize=(_WIDTH, 1.5 + 0.21 * len(tracks)), dpi=100, layout="constrained")
    axes = figure.subplots()
    used = _draw_spans(axes, spans, rows, end - start)
    arrows = [arrow for arrow in trace.arrows if all(at[:3] in rows and start <= at[3] <= end for at in arrow)]
    for tail, head in arrows[:_MOST_ARROWS]:
        looks = {"arrowstyle": "-|>", "color": "#333333", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", (head[3], rows[head[:3]]), (tail[3], rows[tail[:3]]), arrowprops=looks, size=7)
    for row in range(1, len(tracks)):
        if tracks[row][0] != tracks[row - 1][0]:
            axes.axhline(row - 0.5, color="#888888", linewidth=0.6)
    axes.set_yticks(range(len(tracks)), list(map(_name, tracks)), fontsize=8, parse_math=False)
    axes.set(
        xlim=(start, end + (end - start) / 200), ylim=(max(len(tracks), 1) - 0.5, -0.5), xlabel="modelled time (µs)"
    )
    axes.tick_params(axis="y", length=0)
    lines = [f"{trace.chip}, {trace.microseconds:.1f} µs in all. {trace.caveat}", *trace.notes]
    if len(tracks) < len(busy) or len(arrows) > _MOST_ARROWS:
        shown = min(len(arrows), _MOST_ARROWS)
        lines.append(f"{len(tracks)} of {len(busy)} tracks and {shown} arrows are drawn.")
    axes.set_title("\n".join(printable(line)[:150] for line in lines[:4]), fontsize=9, loc="left", parse_math=False)
    if used:
        legend = [Patch(color=colour, label=name) for name, colour in _COLOURS.items() if name in used]
        figure.legend(handles=legend, loc="outside lower center", ncols=len(legend), frameon=False, fontsize=8)
    content = BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        figure.savefig(content, format=file_format)
    return content.getvalue()


def _kernels_time(trace: Trace) -> tuple[float, float]:
    has_kernels = any(span.kind == "launch" for span in trace.spans)
    spans = [
        span
        for span in trace.spans
        if not has_kernels or span.kind in ("launch", "kernel", "stuck") or _is_core(span.agent)
    ]
    start = min((span.start for span in spans), default=0)
    return start, max([start + 0.001, *(span.end for span in spans)])


def _is_core(agent: str) -> bool:
    return " core " in agent


def _named(tracks: list[Track], phrases: Sequence[str]) -> list[Track]:
    def holds(track: Track, phrase: str) -> bool:
        """In whole words, so that core 1 is not core 10."""
        return f" {' '.join(phrase.split())} " in f" {' '.join(_name(track).split())} "

    for phrase in phrases:
        if not any(holds(track, phrase) for track in tracks):
            raise InvalidArgument(
                f"no track's name holds {phrase!r}", fix="give whole words of a name such as 'PE 0 vector core 1 MTE2'"
            )
    return [track for track in tracks if not phrases or any(holds(track, phrase) for phrase in phrases)]


def _chosen(tracks: list[Track]) -> list[Track]:
    """If there are too many tracks, the first cores of each kind stand for the rest, and then the first PEs."""
    places: dict[tuple[int, str], dict[str, int]] = defaultdict(dict)
    ranks = []
    for pe, agent, _ in tracks:
        alike = places[pe, family(agent)]
        ranks.append(alike.setdefault(agent, len(alike)))
    most = sorted(ranks)[_MOST_TRACKS] if len(ranks) > _MOST_TRACKS else len(ranks)
    return [track for track, rank in zip(tracks, ranks, strict=True) if rank < max(most, 1)][:_MOST_TRACKS]


def _draw_spans(axes: Axes, spans: list[Span], rows: dict[Track, int], length: float) -> set[str]:
    """Returns the colours used."""
    bars: dict[tuple[str, int], list[list[float]]] = defaultdict(list)
    for span in spans:
        row, width = rows[span[:3]], span.end - span.start
        run = bars[_colour(span), row]
        if run and span.end - run[-1][1] < length / _FINEST:
            run[-1][1] = max(run[-1][1], span.end)
        else:
            run.append([span.start, span.end])
        name = "launch" if span.kind == "launch" else printable(span.name)
        if width > length * (len(name) + 1) / (16 * _WIDTH):
            colour = "black" if span.kind in ("wait", "launch", "kernel") else "white"
            axes.text(
                span.start + width / 2, row, name, ha="center", va="center", size=7, color=colour, parse_math=False
            )
    for (name, row), run in bars.items():
        boxes = [[(left, row - 0.4), (right, row - 0.4), (right, row + 0.4), (left, row + 0.4)] for left, right in run]
        # A white edge parts neighbours, but would hide a narrow span.
        edges = ["white" if right - left > length / 200 else _COLOURS[name] for left, right in run]
        layer = 1 if name == "wait" else 2
        axes.add_collection(
            PolyCollection(boxes, facecolors=_COLOURS[name], edgecolors=edges, linewidths=0.5, zorder=layer)
        )
    return {name for name, _ in bars}


def _colour(span: Span) -> str:
    if span.kind != "work":
        return "never ends" if span.kind == "stuck" else span.kind
    return {"S": "scalar", "V": "compute", "M": "compute", "Matmul": "compute"}.get(span.pipe, "transfer")


def _name(track: Track) -> str:
    pe, agent, pipe = track
    return printable(f"PE {pe}  {agent}" + ("" if pipe == "S" and not _is_core(agent) else f"  {pipe}"))[:48]
