"""The command line, and the measurements that it asks for. Nothing here starts MPI."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations
from math import inf
from pathlib import Path
from typing import NamedTuple

from pyshmem import ops
from pyshmem.base.files import obstacle, plot_format, resolved
from pyshmem.base.text import format_size, parse_size
from pyshmem.errors import InvalidArgument

WITH_KERNELS = ("allgather", "allreduce", "reduce_scatter", "alltoall", "broadcast")
PAIRED = ("put", "get", "signal")  # between two PEs
OPERATOR = "operator"  # any call of the user's
COLLECTIVES = (*WITH_KERNELS, "barrier", *PAIRED)
REDUCING = ("allreduce", "reduce_scatter")
BLOCKED = ("allgather", "reduce_scatter", "alltoall")  # the buffer has one block for each PE
DEFAULT_DTYPE = "float32"
OPS = ("sum", "prod", "min", "max")
ITEM_BYTES = {"int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "int32": 4, "uint32": 4, "int64": 8, "uint64": 8}
ITEM_BYTES |= {"float16": 2, "bfloat16": 2, "float32": 4, "float64": 8}

_OTHER_SPELLINGS = {"half": "float16", "float": "float32", "double": "float64"}
_OTHER_SPELLINGS |= {"fp16": "float16", "bf16": "bfloat16", "fp32": "float32", "fp64": "float64"}
_OTHER_SPELLINGS |= dict.fromkeys(("pingpong", "signalpingpong"), "signal")
_SMALLEST, _LARGEST = 8, 16 << 20
_MOST_CALLS = 10**9


class Step(NamedTuple):
    """One row to measure. `count` is the elements of one block, and `size` the bytes of the whole buffer.

    For an operator, `count` is the size that it is set up with, and only it knows its bytes.
    """

    size: int
    count: int  # type: ignore[assignment]
    dtype: str
    op: str | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add every argument but `-n`, which belongs to whatever starts the PEs."""
    add = parser.add_argument
    add(
        "collective",
        nargs="?",
        default="allreduce",
        type=_one_of(*COLLECTIVES, OPERATOR),
        metavar="COLLECTIVE",
        help=f"{', '.join(COLLECTIVES)} (a ping-pong), or {OPERATOR} (any other, from --kernel); default: allreduce",
    )
    add("-b", "--minbytes", type=_size, metavar="SIZE", help="the first size, as in 8, 4K or 1M (default: 8)")
    add("-e", "--maxbytes", type=_size, metavar="SIZE", help="the last size (default: 16M)")
    add("-f", "--stepfactor", type=_number(1), default=2, metavar="N", help="the factor between sizes (default: 2)")
    add(
        "-d",
        "--datatype",
        type=_one_of(*ITEM_BYTES, "all"),
        default=DEFAULT_DTYPE,
        metavar="TYPE",
        help=f"{', '.join(ITEM_BYTES)}, half, float, double, fp16, bf16 or all (default: float32)",
    )
    add("-o", "--op", type=_one_of(*OPS, "all"), default="sum", help=f"{', '.join(OPS)} or all (default: sum)")
    add("-r", "--root", type=_number(0), default=0, metavar="PE", help="the root of a broadcast (default: 0)")
    add("-w", "--warmup_iters", "--warmup", type=_number(0), default=5, metavar="N", help="untimed calls (default: 5)")
    add("--iters", type=_number(1), metavar="N", help="calls in each timed run (default: as many as take 20 ms)")
    add("--repeats", type=_number(1), default=5, metavar="N", help="timed runs; the median counts (default: 5)")
    add(
        "--kernel",
        metavar="NAME",
        help="time a device kernel, and estimate its NPU time: an algorithm of pyshmem.ops (push, pull, ring, "
        "one_shot, two_shot), your own module:function, or the module:Class of an operator",
    )
    add("--cores", type=_number(1), metavar="N", help="the vector cores of --kernel's workspace (default: 8)")
    add("--compare", type=_one_of("mpi"), metavar="mpi", help="time mpi4py too, in the same run")
    add("--baseline", type=Path, metavar="FILE", help="compare with a result that --json has saved")
    add(
        "--max-slowdown",
        type=_percent,
        metavar="PERCENT",
        help="exit with 3 if a modelled time is more than this above the baseline's",
    )
    add("--json", type=Path, metavar="FILE", help="save the result as JSON")
    add("--plot", type=Path, metavar="FILE", help="save a chart, as .png, .svg or .pdf")


def plan(options: argparse.Namespace, n_pes: int) -> list[Step]:
    """The rows. As in nccl-tests, a size is rounded down to whole elements for every PE."""
    collective = options.collective
    if options.root >= n_pes:
        raise InvalidArgument(f"-r must be a PE, from 0 to {n_pes - 1}, but it is {options.root}")
    if collective == "signal" and n_pes < 2:
        raise InvalidArgument("a ping-pong needs two PEs", fix="run `pyshmem bench signal -n 2`")
    if options.max_slowdown is not None and None in (options.baseline, options.kernel):
        raise InvalidArgument(
            "--max-slowdown judges modelled times against stored ones, so it needs --kernel and --baseline"
        )
    dtypes = _dtypes(options)
    if collective == OPERATOR:
        return _operator_steps(options, dtypes)
    if collective == "barrier":
        return [Step(0, 0, "none", None)]
    steps = []
    reductions = (None,) if collective not in REDUCING else OPS if options.op == "all" else (options.op,)
    for op in reductions:
        for dtype in dtypes:
            unit = ITEM_BYTES[dtype] * (n_pes if collective in BLOCKED else 1)
            steps += [Step(size // unit * unit, size // unit, dtype, op) for size in _sizes(options, unit)]
    return steps


def check_outputs(options: argparse.Namespace) -> None:
    """Find out before a long sweep that its result could not be saved."""
    if options.json is not None and (cause := obstacle(options.json)):
        raise InvalidArgument(f"--json cannot write {str(options.json)!r}: {cause}")
    if options.plot is not None:
        plot_format(options.plot)
    files = {name: resolved(path) for name in ("baseline", "json", "plot") if (path := getattr(options, name))}
    for one, other in combinations(files, 2):
        if files[one] == files[other]:
            raise InvalidArgument(f"--{one} and --{other} name the same file")


def algorithm_of(options: argparse.Namespace) -> str | None:
    """The algorithm of pyshmem.ops that --kernel names. None if it names a function of the user's."""
    collective, name = options.collective, options.kernel
    if collective not in (*WITH_KERNELS, OPERATOR):
        raise InvalidArgument(f"--kernel is for {', '.join(WITH_KERNELS)} and {OPERATOR}, not for {collective}")
    if ":" in name or collective == OPERATOR:
        return None
    algorithms = ops.ALGORITHMS.get(collective, ())
    for algorithm in algorithms:
        if _bare(algorithm) == _bare(name):
            return algorithm
    raise InvalidArgument(
        f"pyshmem.ops has no {collective} kernel named {name!r}",
        fix=f"give {', '.join(algorithms)}{', or ' * bool(algorithms)}your own as module:function",
    )


def _operator_steps(options: argparse.Namespace, dtypes: list[str]) -> list[Step]:
    """Its sizes are in a unit of its own, such as tokens, so there is no default range."""
    if ":" not in (options.kernel or ""):
        raise InvalidArgument(
            "an operator must be a class of your own", fix="add --kernel module:Class or file.py:Class"
        )
    if options.compare:
        raise InvalidArgument("--compare times MPI's version of a collective, but MPI has none of your operator")
    if options.op != "sum" or options.root:
        raise InvalidArgument("-o and -r cannot be used with an operator", fix="choose those in its class")
    given = [size for size in (options.minbytes, options.maxbytes) if size is not None]
    sizes = list(_sizes(options, 1)) if len(given) == 2 else given or [0]
    return [Step(0, size, dtype, None) for dtype in dtypes for size in sizes]


def _dtypes(options: argparse.Namespace) -> list[str]:
    """With -d all, those that the call takes."""
    asked = list(ITEM_BYTES) if options.datatype == "all" else [options.datatype]
    if options.kernel is None and options.cores is not None:
        raise InvalidArgument("--cores needs --kernel: the host's collectives use no cores")
    if options.kernel is None or algorithm_of(options) is None or options.collective not in REDUCING:
        return asked
    if taken := [dtype for dtype in asked if dtype in ops.REDUCIBLE]:
        return taken
    raise InvalidArgument(f"the kernels of pyshmem.ops reduce {', '.join(ops.REDUCIBLE)}, not {options.datatype}")


def _bare(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _sizes(options: argparse.Namespace, unit: int) -> Iterator[int]:
    size, last = options.minbytes, options.maxbytes
    if last is None:
        last = max(_LARGEST, size or 0)
    if size is None:
        size = min(max(_SMALLEST, unit), last)
    if size > last:
        raise InvalidArgument(f"-b is {format_size(size)}, which is more than -e, {format_size(last)}")
    if options.stepfactor == 1 and size < last:
        raise InvalidArgument("-f must be at least 2, unless -b equals -e")
    while size <= last:
        yield size
        size = max(size * options.stepfactor, size + 1) if size else unit


def _size(text: str) -> int:
    try:
        return parse_size(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size: {error}") from None


def _percent(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (percent := float(text.removesuffix("%"))) < inf:
            return percent
    raise argparse.ArgumentTypeError(f"{text!r} is not a percentage from 0 up, such as 5")


def _number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and len(text) <= 10 and least <= int(text) <= _MOST_CALLS):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} to {_MOST_CALLS}")
        return int(text)

    return parse


def _one_of(*names: str) -> Callable[[str], str]:
    """Case, hyphens and underscores do not matter, so nccl-tests' all_reduce is allreduce."""
    spellings = {_bare(name): name for name in names}
    spellings |= {other: name for other, name in _OTHER_SPELLINGS.items() if name in names}

    def parse(text: str) -> str:
        name = spellings.get(_bare(text))
        if name is None:
            raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(names)}")
        return name

    return parse
