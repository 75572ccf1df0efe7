"""pyasc's `asc.lib`: what a host program needs around its launches."""

from pyshmem.base.lazy import lazy_exports

__getattr__, __dir__ = lazy_exports(__name__, [], is_vendors=True)
