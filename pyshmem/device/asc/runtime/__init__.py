"""pyasc's `asc.runtime`: the choice of platform."""

from pyshmem.base.lazy import lazy_exports

__getattr__, __dir__ = lazy_exports(__name__, [], is_vendors=True)
