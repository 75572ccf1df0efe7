"""Time a collective or a transfer over a range of sizes, in the manner of nccl-tests."""

from pyshmem.bench._options import add_arguments, check

__all__ = ["add_arguments", "check"]
