"""The table and the progress line."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean, geometric_mean

from pyshmem.base.text import counted
from pyshmem.bench._baseline import Baseline, TimeChange
from pyshmem.bench._options import OPERATOR
from pyshmem.bench._results import Measurement, RunInfo
from pyshmem.process.mpi import launcher
from pyshmem.process.process_tree import ancestors

_COLUMNS = [("size", "(B)", 12), ("count", "(elements)", 12), ("type", "", 9), ("time", "(us)", 12)]
_COLUMNS += [("algbw", "(GB/s)", 10), ("busbw", "(GB/s)", 10), ("#wrong", "", 7)]
_NPU_COLUMNS = [("npu_time", "(us, est.)", 12), ("npu_busbw", "(GB/s, est.)", 13)]
_MPI_COLUMNS = [("mpi_time", "(us)", 12), ("mpi_busbw", "(GB/s)", 10), ("mpi_#wrong", "", 11), ("speedup", "", 8)]
_OLD_COLUMNS = [("old_time", "(us)", 12), ("change", "(%)", 8)]
_OLD_NPU_COLUMNS = [("old_npu_time", "(us, est.)", 13), ("npu_change", "(%)", 11)]
_MEANINGS = {
    OPERATOR: "size is the operator's own nbytes, the most of any PE. count is the size that it was set up with.",
    "put": "PE 0 puts to PE {last}, with a quiet after each put.",
    "get": "PE 0 gets from PE {last}.",
    "signal": "PE 0 and PE {last} take turns with put_signal; the time is half a round trip.",
    "broadcast": "The root is PE {root}.",
}
_LAUNCHERS = ("mpirun", "mpiexec", "prterun", "orterun", "srun")
_ERASE_LAST_LINE = "\x1b[1A\x1b[2K"
_BAR_CELLS = 20


class Table:
    """Every line but a measurement starts with `#`."""

    def __init__(self, info: RunInfo, baseline: Baseline | None = None) -> None:
        self._info, self._baseline = info, baseline
        self._columns = _COLUMNS + (_NPU_COLUMNS if info.kernel else []) + (_MPI_COLUMNS if info.mpi else [])
        if baseline:
            self._columns += _OLD_COLUMNS + (_OLD_NPU_COLUMNS if info.kernel else [])
        self._op: str | None = None

    def header(self) -> list[str]:
        info = self._info
        calls = "about 20 ms" if info.iters is None else counted(info.iters, "call")
        notes = [
            f"pyshmem {info.pyshmem}: {info.collective} on {counted(info.n_pes, 'PE')}, "
            f"{counted(info.hosts, 'host')}, {counted(info.cpus, 'CPU')}{' on the first' * (info.hosts > 1)}",
            *_what_is_timed(info),
            f"A time is the slowest PE's: the median of {counted(info.repeats, 'run')} of {calls}, "
            f"after {counted(info.warmup_iters, 'warm-up call')}.",
            _MEANINGS.get(info.collective, "").format(last=info.n_pes - 1, root=info.root),
            info.mpi and f"MPI is {info.mpi}, through mpi4py; speedup is its time over pyshmem's.",
        ]
        if self._baseline:
            notes.append(f"The old times are those of {self._baseline.path!r}. A change above 0 is a slowdown.")
            notes += self._baseline.differences(info)
        titles = ["#" + self._aligned([column[part] for column in self._columns])[1:] for part in (0, 1)]
        return [*(f"# {note}" for note in notes if note), "#", *titles]

    def lines(self, row: Measurement) -> list[str]:
        cells = [row.size, row.count, row.type, f"{row.time_us:.3f}", f"{row.algbw:.4f}", f"{row.busbw:.4f}", row.wrong]
        if row.npu_estimate:
            cells += [f"{row.npu_estimate.time_us:.2f}", f"{row.npu_estimate.busbw:.3f}"]
        elif self._info.kernel:
            cells += ["-"] * len(_NPU_COLUMNS)
        if row.mpi:
            cells += [f"{row.mpi.time_us:.3f}", f"{row.mpi.busbw:.4f}", row.mpi.wrong, f"{row.speedup:.2f}"]
        elif self._info.mpi:
            cells += ["-"] * len(_MPI_COLUMNS)
        for change in self._changes(row):
            cells += [f"{change.before:.3f}", f"{change.percent:+.1f}"] if change else ["-", "-"]
        is_new_op, self._op = row.op != self._op, row.op
        return [f"# op: {row.op}"] * is_new_op + [self._aligned(cells)]

    def footer(self, rows: list[Measurement]) -> list[str]:
        wrong, speedups = sum(row.all_wrong for row in rows), [row.speedup for row in rows if row.speedup]
        lines = [f"# Wrong elements    : {wrong} {'FAILED' if wrong else 'OK'}"]
        of_the_cpu = " on the CPU" if self._info.kernel else ""
        lines.append(f"# Avg bus bandwidth : {fmean(row.busbw for row in rows):.4f} GB/s{of_the_cpu}")
        if self._info.kernel and not all(row.npu_estimate for row in rows):
            lines.append("# A row has no estimate if the call did nothing, or too much for PYSHMEM_TRACE_LIMIT.")
        if speedups:
            lines.append(
                f"# Speedup over MPI  : {geometric_mean(speedups):.2f} geometric mean, {min(speedups):.2f} least"
            )
        if self._info.mpi and len(speedups) < len(rows):
            lines.append("# Standard MPI cannot reduce float16 or bfloat16.")
        return lines + self._against_baseline(rows)

    def _changes(self, row: Measurement) -> Sequence[TimeChange | None]:
        return self._baseline.changes(row)[: 2 if self._info.kernel else 1] if self._baseline else ()

    def _against_baseline(self, rows: list[Measurement]) -> list[str]:
        lines = []
        for title, changes in zip(
            ["CPU time change", "NPU time change"], zip(*map(self._changes, rows), strict=True), strict=False
        ):
            if percents := [change.percent for change in changes if change]:
                mean = geometric_mean(100 + percent for percent in percents) - 100
                over = f"over {len(percents)} of {counted(len(rows), 'row')}"
                lines.append(
                    f"# {title:18}: {round(mean, 1) or 0:+.1f}% geometric mean, {max(percents):+.1f}% worst, {over}"
                )
        if self._baseline and (verdict := self._baseline.verdict(rows)):
            lines.append(f"# Modelled slowdown : {verdict}")
        return lines

    def _aligned(self, cells: Sequence[object]) -> str:
        return " ".join(f"{cell:>{width}}" for cell, (_, _, width) in zip(cells, self._columns, strict=True)).rstrip()


def _what_is_timed(info: RunInfo) -> list[str]:
    kernel = info.kernel
    if kernel is None:
        return ["These are CPU times, of this machine's memory and network. They say nothing about NPUs."]
    return [
        f"Kernel {kernel.name}, with a workspace of {counted(kernel.cores, 'vector core')} on the {kernel.chip}.",
        "time, algbw and busbw are CPU times, of the simulation. They say nothing about NPUs.",
        "npu_time and npu_busbw are modelled for one call. They are estimates, not measurements.",
    ]


class Progress:
    """Prints the table with a progress line under it, if a terminal is watching. No thread disturbs the timing."""

    def __init__(self, total: int, prints: bool) -> None:
        self._total, self._prints, self._is_shown = total, prints, False
        # mpirun forwards the two streams separately, so on one terminal only a single stream stays in order.
        watched = [stream for number, stream in ((1, sys.stdout), (2, sys.stderr)) if prints and _is_terminal(number)]
        self._terminal = watched[0] if watched and os.environ.get("TERM") != "dumb" else None

    def show(self, done: int, doing: str) -> None:
        if self._terminal is not None:
            bar = "=" * (_BAR_CELLS * done // self._total)
            # A whole line, as Open MPI holds back a partial one.
            print(f"# [{bar:{_BAR_CELLS}}] {done + 1}/{self._total} {doing}", file=self._terminal, flush=True)
            self._is_shown = True

    def print(self, lines: list[str]) -> None:
        if self._is_shown:
            print(_ERASE_LAST_LINE, end="", file=self._terminal, flush=True)
            self._is_shown = False
        if self._prints:
            print("\n".join(lines), flush=True)


def _is_terminal(descriptor: int) -> bool:
    """A rank's own streams are pipes or pseudo-terminals, wherever they end up, so look at the launcher's."""
    if launcher() is None:
        return os.isatty(descriptor)
    with suppress(OSError):
        for process, name in ancestors():
            if process > 1 and name.startswith(_LAUNCHERS):
                return os.readlink(f"/proc/{process}/fd/{descriptor}").startswith(("/dev/pts/", "/dev/tty"))
    return False
