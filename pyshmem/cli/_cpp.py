"""`pyshmem c++`."""

import argparse

from pyshmem.cpp._command import build


def main(options: argparse.Namespace) -> int:
    return build(options.arguments)
