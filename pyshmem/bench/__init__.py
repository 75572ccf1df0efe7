"""Time a collective, a transfer or your own operator over a range of sizes, in the manner of nccl-tests."""

from pyshmem.bench._checking import check
from pyshmem.bench._options import add_arguments

__all__ = ["add_arguments", "check"]
