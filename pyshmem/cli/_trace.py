"""`pyshmem trace`."""

import argparse

from pyshmem.base.files import plot_format, resolved, write_atomically
from pyshmem.errors import InvalidArgument
from pyshmem.trace._comparison import comparison
from pyshmem.trace._reading import read
from pyshmem.trace._summary import summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the timeline")
    parser.add_argument("after", nargs="?", metavar="AFTER", help="a later timeline: show what has changed since FILE")
    parser.add_argument("--plot", metavar="PICTURE", help="also draw it, as .png, .svg or .pdf")
    parser.add_argument(
        "--between",
        type=float,
        nargs=2,
        metavar=("START", "END"),
        help="the microseconds to draw (default: from the first launch to the end of the last kernel)",
    )
    parser.add_argument(
        "--tracks", nargs="+", metavar="WORDS", help="draw only the tracks with these in their names, as in 'PE 0' link"
    )
    parser.add_argument("--top", type=int, default=12, metavar="N", help="the most rows in a table (default: 12)")


def main(options: argparse.Namespace) -> int:
    if options.top < 1:
        raise InvalidArgument(f"--top must be at least 1, not {options.top}")
    if options.between and not 0 <= options.between[0] < options.between[1] < 1e15:
        raise InvalidArgument("--between needs two times in microseconds, from 0 up, and the earlier first")
    for choice in ("between", "tracks"):
        if getattr(options, choice) and options.plot is None:
            raise InvalidArgument(f"--{choice} chooses what --plot draws, but there is no --plot")
    if options.after is not None:
        if options.plot is not None:
            raise InvalidArgument("--plot draws one timeline, but two are given", fix="draw each by itself")
        print(comparison(read(options.file), read(options.after), options.top))
        return 0
    file_format = None if options.plot is None else plot_format(options.plot)
    if file_format and resolved(options.plot) == resolved(options.file):
        raise InvalidArgument("--plot names the timeline itself")
    trace = read(options.file)
    if file_format:  # first, as a reader such as `head` may end the command while it prints
        from pyshmem.trace._plot import picture

        write_atomically(options.plot, [picture(trace, file_format, options.between, options.tracks or ())])
    print(summary(trace, options.top))
    return 0
