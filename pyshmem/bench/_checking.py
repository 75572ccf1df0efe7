"""What is checked before a sweep, so that none runs in vain."""

import argparse

from pyshmem.bench._baseline import Baseline
from pyshmem.bench._options import check_outputs, plan


def check(options: argparse.Namespace, n_pes: int) -> None:
    """Raise InvalidArgument for what the PEs would refuse, without starting them."""
    checked_baseline(options, n_pes)


def checked_baseline(options: argparse.Namespace, n_pes: int) -> Baseline | None:
    steps = plan(options, n_pes)
    check_outputs(options)
    return None if options.baseline is None else Baseline(options, n_pes, steps)
