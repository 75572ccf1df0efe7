"""`pyshmem run`."""

import argparse
import os

from pyshmem.cli._job import add_job_arguments, run_job
from pyshmem.errors import InvalidArgument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-n N] [--compat] [settings] (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]"
    add_job_arguments(parser)
    parser.add_argument(
        "--compat",
        action="store_true",
        help="make asc, shmem and torch_npu importable, and map torch's npu device to the CPU",
    )
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as `python -m` does")
    parser.add_argument("-c", dest="code", nargs=argparse.REMAINDER, help="run a string, as `python -c` does")
    parser.add_argument(
        "script", metavar="SCRIPT", nargs=argparse.REMAINDER, help="the program; all that follows is passed to it"
    )


def main(options: argparse.Namespace) -> int:
    return run_job(options, ["-m", "pyshmem.compat"] * options.compat + _python_arguments(options))


def _python_arguments(options: argparse.Namespace) -> list[str]:
    rest: list[str] = options.script  # after -m or -c, argparse leaves here whatever follows a `--`
    if options.module:
        return ["-m", *options.module, *rest]
    if options.code:
        return ["-c", *options.code, *rest]
    script = rest[1:] if rest[:1] == ["--"] else rest
    if not script:
        raise InvalidArgument("there is nothing to run", fix="give a script, or -m and a module")
    if not os.path.exists(script[0]):
        is_python = script[0].startswith("python")
        raise InvalidArgument(
            f"there is no file {script[0]!r}", fix=f"leave out {script[0]!r}: the ranks run this Python" * is_python
        )
    return ["--", *script]
