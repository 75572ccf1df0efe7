"""`pyshmem run`."""

import argparse
import os
import socket
from contextlib import suppress
from functools import partial
from typing import IO

from pyshmem.base.settings import Settings, read_settings
from pyshmem.cli._job import add_job_arguments, given_settings, run_job
from pyshmem.errors import Error, InvalidArgument
from pyshmem.report.reporting import begin_report, report_failure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-n N] [options] [settings] (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]"
    add_job_arguments(parser)
    parser.add_argument(
        "--compat",
        action="store_true",
        help="make asc, acl, shmem and torch_npu importable, map torch's npu and hccl to the CPU, and set RANK, "
        "WORLD_SIZE and the like as torchrun does",
    )
    parser.add_argument(
        "--launcher",
        choices=("mpi", "fork"),
        default="mpi",
        help="fork imports once and forks the PEs: much quicker for many, but the program cannot use mpi4py "
        "(default: mpi)",
    )
    parser.add_argument(
        "--seeds",
        type=int,
        metavar="N",
        help="run under N seeds, from 1 or from --seed, and stop at the first that fails",
    )
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as `python -m` does")
    parser.add_argument("-c", dest="code", nargs=argparse.REMAINDER, help="run a string, as `python -c` does")
    parser.add_argument(
        "script",
        metavar="SCRIPT",
        nargs=argparse.REMAINDER,
        help="a Python script, a C++ source or a native program. All that follows is passed to it. For C++ and "
        "native programs, {pe} and {n_pes} in those arguments become the PE's number and the number of PEs",
    )


def main(options: argparse.Namespace) -> int:
    if options.seeds is None:
        return _run(options, None)
    from pyshmem.cli._seed_search import search

    return search(options, partial(_run, options))


def _run(options: argparse.Namespace, output: IO[bytes] | None) -> int:
    settings = read_settings(given_settings(options))
    try:
        return _start(options, settings, output)
    except Error as error:  # no PE has run, and an earlier run's report must not stand for this one
        error.where = ""
        with suppress(Error):
            begin_report(settings.report)
        report_failure(error)
        raise


def _start(options: argparse.Namespace, settings: Settings, output: IO[bytes] | None) -> int:
    arguments = _python_arguments(options)
    if arguments[0] == "--" and not arguments[1].endswith(".py"):
        from pyshmem.cpp._command import python_arguments

        if native := python_arguments(arguments[1], arguments[2:], settings):
            return run_job(options, native, output=output)
    if not options.compat:
        return run_job(options, arguments, output=output)
    with socket.socket() as reserved:  # no other job is given the port, and PE 0 can still listen on it
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        address, port = reserved.getsockname()
        variables = {"MASTER_ADDR": address, "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
        return run_job(options, ["--compat", *arguments], variables, output)


def _python_arguments(options: argparse.Namespace) -> list[str]:
    rest: list[str] = options.script  # after -m or -c, argparse leaves here whatever follows a `--`
    if options.module:
        return ["-m", *options.module, *rest]
    if options.code:
        return ["-c", *options.code, *rest]
    script = rest[1:] if rest[:1] == ["--"] else rest
    if not script:
        raise InvalidArgument("there is nothing to run", fix="give a script, or -m and a module")
    script = [os.path.expanduser(script[0]), *script[1:]]
    if not os.path.exists(script[0]):
        is_python = script[0].startswith("python")
        raise InvalidArgument(
            f"there is no file {script[0]!r}", fix=f"leave out {script[0]!r}: the ranks run this Python" * is_python
        )
    return ["--", *script]
