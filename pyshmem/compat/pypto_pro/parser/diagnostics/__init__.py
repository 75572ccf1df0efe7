"""The errors of PyPTO's compiler."""

from pyshmem.base.missing import no_other_names
from pyshmem.compat.pypto_pro.parser.diagnostics._exceptions import *

__getattr__ = no_other_names(__name__)
