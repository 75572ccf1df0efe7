"""Ascend C, spelled as in pyasc."""

from typing import TYPE_CHECKING

from pyshmem.base.lazy import lazy_exports

if TYPE_CHECKING:
    from pyshmem.device.asc._copies import *
    from pyshmem.device.asc._enums import *
    from pyshmem.device.asc._jit import *
    from pyshmem.device.asc._language import *
    from pyshmem.device.asc._namespaces import *
    from pyshmem.device.asc._option_groups import *
    from pyshmem.device.asc._pipe import *
    from pyshmem.device.asc._positions import *
    from pyshmem.device.asc._scalars import *
    from pyshmem.device.asc._shapes import *
    from pyshmem.device.asc._struct import *
    from pyshmem.device.asc._sync import *
    from pyshmem.device.asc._system import *
    from pyshmem.device.asc._tensors import *
    from pyshmem.device.asc._types import *
    from pyshmem.device.asc._vector import *
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        [
            "._jit",
            "._positions",
            "._system",
            "._tensors",
            "._pipe",
            "._types",
            "._sync",
            "._copies",
            "._scalars",
            "._language",
            "._enums",
            "._shapes",
            "._vector",
            "._struct",
            "._option_groups",
            "._namespaces",
        ],
    )
