"""A chart of time and bus bandwidth against size."""

from io import BytesIO
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyshmem.bench._report import counted
from pyshmem.bench._results import Row, Setting, Timing


def chart(setting: Setting, rows: list[Row], file_format: str) -> bytes:
    figure = Figure(figsize=(11, 4.4), dpi=110, layout="constrained")
    figure.suptitle(f"{setting.collective} on {counted(setting.n_pes, 'PE')} (CPU times)")
    if any(row.size for row in rows):
        _draw_lines(figure, setting, [row for row in rows if row.size])
    else:
        _draw_bars(figure.subplots(), setting, rows[0])
    picture = BytesIO()
    figure.savefig(picture, format=file_format)
    return picture.getvalue()


def _draw_lines(figure: Figure, setting: Setting, rows: list[Row]) -> None:
    times, bandwidths = figure.subplots(1, 2)
    series = [list(group) for _, group in groupby(rows, lambda row: (row.op, row.type))]
    for number, group in enumerate(series):
        sizes, kind = [row.size for row in group], " ".join(filter(None, [group[0].type, group[0].op]))
        sides: list[tuple[str | None, list[Timing], str]] = [("pyshmem", list(group), "o-")]
        sides.append((setting.mpi, [row.mpi for row in group if row.mpi], "s--"))
        for side, (name, timings, style) in enumerate(sides):
            if timings:
                looks = {"color": f"C{number if len(series) > 1 else side}", "markersize": 4}
                times.plot(sizes, [timing.time_us for timing in timings], style, label=f"{name}, {kind}", **looks)
                bandwidths.plot(sizes, [timing.busbw for timing in timings], style, **looks)
    for axes, label in ((times, "time (µs)"), (bandwidths, "bus bandwidth (GB/s)")):
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(lambda size, _: _short_size(size))
        axes.set(xlabel="size (bytes)", ylabel=label)
        axes.grid(alpha=0.3)
    times.set_yscale("log")
    bandwidths.set_ylim(bottom=0)
    columns = min(len(times.lines), 4)
    figure.legend(loc="outside lower center", ncols=columns, frameon=False, fontsize="small")
    figure.set_figheight(4.2 + 0.2 * len(times.lines) / columns)


def _draw_bars(axes: Axes, setting: Setting, row: Row) -> None:
    times = {"pyshmem": row.time_us} | ({str(setting.mpi): row.mpi.time_us} if row.mpi else {})
    axes.bar_label(axes.barh(list(times), list(times.values()), 0.5, color=["C0", "C1"]), fmt="%.3g", padding=4)
    axes.set_xlabel("time (µs)")
    axes.invert_yaxis()


def _short_size(size: float) -> str:
    power = min(max(int(size).bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:g}{' KMGT'[power]}".strip()
