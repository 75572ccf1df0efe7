"""`pyshmem run --seeds N`: the job under one seed after another, until it fails."""

import argparse
import shlex
import shutil
import sys
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import IO

from rich.console import Console
from rich.progress import track

from pyshmem.base.settings import TABLE, read_settings
from pyshmem.cli._job import ENDING_SIGNALS, flag_of, given_settings
from pyshmem.errors import InvalidArgument

_STOPPED = {128 + number for number in ENDING_SIGNALS}


def search(options: argparse.Namespace, run: Callable[[IO[bytes]], int]) -> int:
    """`run(output)` runs the job with the options as they stand. Only a job that fails has its output shown."""
    if options.seeds < 1:
        raise InvalidArgument(f"--seeds is {options.seeds}, but it must be at least 1")
    variable, console = TABLE["seed"].variable, Console(stderr=True)
    settings = read_settings(given_settings(options))
    given = settings.seed
    seeds = range(1, 1 + options.seeds) if given is None else range(given, given + options.seeds)
    with TemporaryFile() as output:
        for seed in track(seeds, "Seeds", console=console, transient=True, disable=not console.is_terminal):
            setattr(options, variable, str(seed))
            output.seek(0)
            output.truncate()
            if status := run(output):
                break
        if status in _STOPPED:
            print(f"pyshmem: stopped at seed {seed}. No seed before it has failed.", file=sys.stderr)
        elif status:
            output.seek(0)
            shutil.copyfileobj(output, sys.stderr.buffer)
            print(f"\npyshmem: seed {seed} fails. To replay it:\n  {_replay(options, seed)}", file=sys.stderr)
        else:
            print(f"pyshmem: seeds {seeds[0]} to {seeds[-1]} all pass.")
            if settings.check == "0":
                print("The checker was off, unless the program turned it on. Add --check: it finds what seeds miss.")
    return status


def _replay(options: argparse.Namespace, seed: int) -> str:
    words = ["pyshmem", "run", "-n", str(options.n_pes), "--seed", str(seed), *["--compat"] * options.compat]
    words += ["--launcher", options.launcher] * (options.launcher != "mpi")
    words += [f"{flag_of(name)}={value}" for name, value in given_settings(options).items() if name != "seed"]
    program = ["-m", *options.module] if options.module else ["-c", *options.code] if options.code else []
    return shlex.join([*words, *program, *options.script])
