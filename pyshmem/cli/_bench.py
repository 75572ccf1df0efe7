"""`pyshmem bench`: `python -m pyshmem.bench` on ranks of its own."""

import argparse

from pyshmem import bench
from pyshmem.cli._job import add_job_arguments, run_job
from pyshmem.jobs.launcher import checked_count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    bench.add_arguments(parser)
    add_job_arguments(parser)


def main(options: argparse.Namespace) -> int:
    bench.check(options, checked_count(options.n_pes))
    ours = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    add_job_arguments(ours)
    _, theirs = ours.parse_known_args(options.arguments)
    return run_job(options, ["-m", "pyshmem.bench", *theirs])
