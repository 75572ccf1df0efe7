"""The parts of `asc.language` that pyasc also shows at its top level."""

from pyshmem.device.asc.language import basic, core, fwk

__all__ = ["core", "basic", "fwk"]
