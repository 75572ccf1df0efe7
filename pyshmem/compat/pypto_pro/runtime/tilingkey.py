"""`pypto_pro.runtime.tilingkey`."""

from pyshmem.base.missing import no_other_names
from pyshmem.device.pypto import TilingKeyField

__all__ = ["TilingKeyField"]
__getattr__ = no_other_names(__name__)
