"""`pypto_pro.runtime`."""

from pyshmem.device.pypto import jit

__all__ = ["jit"]
