"""`pypto_pro.runtime`."""

from pyshmem.base.missing import no_other_names
from pyshmem.device.pypto import jit

__all__ = ["jit"]
__getattr__ = no_other_names(__name__)
