"""`pypto_pro.runtime.tilingkey`."""

from pyshmem.device.pypto import TilingKeyField

__all__ = ["TilingKeyField"]
