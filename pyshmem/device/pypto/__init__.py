"""PyPTO Pro, spelled like `pypto_pro.language`: `import pyshmem.device.pypto as pl`."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.device.pypto import simt as simt
    from pyshmem.device.pypto import system as system
    from pyshmem.device.pypto._arithmetic import *
    from pyshmem.device.pypto._compound import *
    from pyshmem.device.pypto._debugging import *
    from pyshmem.device.pypto._indexed import *
    from pyshmem.device.pypto._jit import *
    from pyshmem.device.pypto._keys import *
    from pyshmem.device.pypto._language import *
    from pyshmem.device.pypto._loads import *
    from pyshmem.device.pypto._matmul import *
    from pyshmem.device.pypto._memory import *
    from pyshmem.device.pypto._moves import *
    from pyshmem.device.pypto._sorting import *
    from pyshmem.device.pypto._structs import *
    from pyshmem.device.pypto._tiles import *
    from pyshmem.device.pypto._types import *
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        [
            "._types", "._memory", "._tiles", "._jit", "._language", "._loads", "._arithmetic", "._moves", "._matmul",
            "._keys", "._structs", "._debugging", "._compound", "._indexed", "._sorting", "._unmodelled",
        ],
        is_vendors=True,
    )  # fmt: skip
