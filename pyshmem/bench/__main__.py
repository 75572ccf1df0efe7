"""`mpirun -n 8 python -m pyshmem.bench COLLECTIVE`: what each rank runs."""

import argparse
import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import partial

import pyshmem as shmem
from pyshmem import bench
from pyshmem.base.files import write_atomically
from pyshmem.bench._checking import checked_baseline
from pyshmem.bench._options import plan
from pyshmem.bench._report import Progress, Table
from pyshmem.bench._results import Measurement, RunInfo, as_json
from pyshmem.bench._sweep import SizeSweep
from pyshmem.errors import Error, InvalidArgument, OutOfMemory
from pyshmem.fabric.bootstrap import together
from pyshmem.process.mpi import launcher
from pyshmem.session import joined_world

_WRONG_RESULTS, _BAD_USAGE, _TOO_SLOW = 1, 2, 3


def main(arguments: list[str] | None = None) -> int:
    """The exit status. Only PE 0 prints or fails, so that no launcher ends it before it has printed."""
    options = _parse(arguments)
    world = joined_world()
    prints = world.me == 0
    try:
        if options.pes not in (None, world.n_pes):
            raise InvalidArgument(
                f"-n asks for {options.pes} PEs, but this job has {world.n_pes}",
                fix=f"let `pyshmem bench -n {options.pes}` start the PEs; the number of iterations is --iters",
            )
        steps = plan(options, world.n_pes)
        exchange = partial(world.everyone.exchange, "bench")
        baseline = together(exchange, lambda: checked_baseline(options, world.n_pes) if prints else None)[0]
        sweep = SizeSweep(options, steps)
    except (InvalidArgument, OutOfMemory) as error:
        shmem.finalize()
        return _refuse(error) if prints else 0
    progress, rows = Progress(len(steps), prints), []
    for done, step in enumerate(steps):
        progress.show(done, f"{options.collective} of " + (f"{step.size} bytes" if step.size else f"size {step.count}"))
        rows.append(sweep.measure(step))
        if not done:  # only now is a kernel's chip known
            table = Table(info := sweep.describe(), baseline)
            progress.print(table.header())
        progress.print(table.lines(rows[-1]))
    progress.print(table.footer(rows))
    sweep.close()
    shmem.finalize()
    if not prints:
        return 0
    try:
        _save(options, info, rows)
    except Error as error:
        return _refuse(error)
    if any(row.all_wrong for row in rows):
        return _WRONG_RESULTS
    return _TOO_SLOW if baseline and baseline.too_slow(rows) else 0


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m pyshmem.bench", description=bench.__doc__)
    bench.add_arguments(parser)
    parser.add_argument(
        "-n", dest="pes", type=int, metavar="PES", help="the number of PEs that mpirun must have started"
    )
    started_by = launcher()
    if started_by is None or started_by.rank == 0:
        return parser.parse_args(arguments)
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        try:
            return parser.parse_args(arguments)
        except SystemExit:
            raise SystemExit(0) from None


def _save(options: argparse.Namespace, info: RunInfo, rows: list[Measurement]) -> None:
    if options.json is not None:
        write_atomically(options.json, [as_json(info, rows)])
    if options.plot is not None:
        from pyshmem.bench._plot import chart

        write_atomically(options.plot, [chart(info, rows, options.plot.suffix[1:].lower())])


def _refuse(error: Error) -> int:
    error.where = ""
    if isinstance(error, OutOfMemory):
        error.fix = "lower -e, or set SYMMETRIC_SIZE to more than twice it: there is a source and a target"
    print(f"pyshmem bench: {error}", file=sys.stderr)
    return _BAD_USAGE


if __name__ == "__main__":
    sys.exit(main())
