"""The model's error at each published point."""

from pathlib import Path

from matplotlib.figure import Figure
from points import Point
from published import KINDS

_COLOURS = {"fitted": "#8a8f98", "held out": "#1f6fd0", "fresh": "#d9730d"}


def draw(points: list[Point], path: Path) -> None:
    figure = Figure(figsize=(11, 6.4), dpi=90, layout="constrained")
    panels = {"One chip (the band is 1.3 times)": ([point for point in points if not point.shape], (1 / 1.3, 1.3))}
    for kind in KINDS:
        of_kind = [point for point in points if point.shape and point.case == kind]
        panels[f"Eight PEs, {kind} (the band is 25%)"] = of_kind, (0.75, 1.25)
    for axes, (title, (own, band)) in zip(figure.subplots(2, 2, sharey=True).flat, panels.items(), strict=True):
        axes.axhspan(*band, color="#e8f1e4")
        axes.axhline(1, color="black", linewidth=0.6)
        for half, colour in _COLOURS.items():
            for lacks, marker, label in ((False, "o", half), (True, "x", f"{half}, not modelled")):
                shown = [point for point in own if point.half == half and bool(point.lack) == lacks]
                times, ratios = [point.measured for point in shown], [point.ratio for point in shown]
                if shown:
                    axes.scatter(times, ratios, 6 if shown[0].shape else 22, colour, marker=marker, label=label)
        axes.set(title=title, xscale="log", yscale="log", xlabel="measured (µs)", ylabel="modelled / measured")
        axes.set_yticks(ticks := [0.125, 0.25, 0.5, 1, 2, 4], map(str, ticks))
        axes.tick_params("y", which="minor", left=False, labelleft=False)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(path)
