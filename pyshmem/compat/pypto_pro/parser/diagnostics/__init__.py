"""The errors of PyPTO's compiler."""

from pyshmem.compat.pypto_pro.parser.diagnostics._exceptions import *
