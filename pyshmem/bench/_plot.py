"""A chart of time and bus bandwidth against size."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyshmem.base.text import counted
from pyshmem.bench._results import Measurement, RunInfo, Speed


def chart(info: RunInfo, rows: list[Measurement], file_format: str) -> bytes:
    figure = Figure(figsize=(11, 4.4), dpi=110, layout="constrained")
    kernel = f", kernel {info.kernel.name}," if info.kernel else ""
    title = f"{info.collective}{kernel} on {counted(info.n_pes, 'PE')}"
    figure.suptitle(title if info.kernel and any(row.size for row in rows) else f"{title} (CPU times)")
    if any(row.size for row in rows):
        _draw_lines(figure, info, [row for row in rows if row.size])
    else:
        _draw_bars(figure.subplots(), info, rows[0])
    picture = BytesIO()
    figure.savefig(picture, format=file_format)
    return picture.getvalue()


def _draw_lines(figure: Figure, info: RunInfo, rows: list[Measurement]) -> None:
    """A kernel's estimates get axes of their own, under the CPU's: the two cannot be compared."""
    panels = figure.subplots(2 if info.kernel else 1, 2, squeeze=False, sharex=True)
    series = [list(group) for _, group in groupby(rows, lambda row: (row.op, row.type))]
    for number, group in enumerate(series):
        kind = " ".join(filter(None, [group[0].type, group[0].op]))
        colours = [f"C{number}"] * 2 if len(series) > 1 else ["C0", "C1"]
        _draw_line(panels[0], {row.size: row for row in group}, "o-", colours[0], f"pyshmem, {kind}")
        mpi = {row.size: row.mpi for row in group if row.mpi}
        _draw_line(panels[0], mpi, "s--", colours[1], f"{info.mpi}, {kind}")
        _draw_line(panels[-1], {row.size: row.npu_estimate for row in group if row.npu_estimate}, "o:", colours[0])
    for times, bandwidths in panels:
        for axes, label in ((times, "time (µs)"), (bandwidths, "bus bandwidth (GB/s)")):
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter(lambda size, _: _short_size(size))
            axes.set(xlabel="size (bytes)", ylabel=label)
            axes.tick_params(labelbottom=True)
            axes.grid(alpha=0.3)
        times.set_yscale("log")
        bandwidths.set_ylim(bottom=0)
    if info.kernel:
        titles = "CPU, measured", f"NPU ({info.kernel.chip}), estimated"
        for pair, title in zip(panels, titles, strict=True):
            for axes in pair:
                axes.set_title(title, fontsize="medium")
    lines = len(panels[0, 0].lines)
    figure.legend(loc="outside lower center", ncols=min(lines, 4), frameon=False, fontsize="small")
    figure.set_figheight(1.0 + 3.2 * len(panels) + 0.2 * lines / min(lines, 4))


def _draw_line(pair: Sequence[Axes], speeds: Mapping[int, Speed], style: str, colour: str, label: str = "") -> None:
    if speeds:
        sizes, (times, bandwidths) = list(speeds), pair
        times.plot(sizes, [speed.time_us for speed in speeds.values()], style, color=colour, markersize=4, label=label)
        bandwidths.plot(sizes, [speed.busbw for speed in speeds.values()], style, color=colour, markersize=4)


def _draw_bars(axes: Axes, info: RunInfo, row: Measurement) -> None:
    times = {"pyshmem": row.time_us} | ({str(info.mpi): row.mpi.time_us} if row.mpi else {})
    axes.bar_label(axes.barh(list(times), list(times.values()), 0.5, color=["C0", "C1"]), fmt="%.3g", padding=4)
    axes.set_xlabel("time (µs)")
    axes.invert_yaxis()


def _short_size(size: float) -> str:
    power = min(max(int(size).bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:g}{' KMGT'[power]}".strip()
