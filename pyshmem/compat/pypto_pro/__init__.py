"""`pypto_pro`. Its `language` is pyshmem.device.pypto."""

from pyshmem.device import pypto as language

__all__ = ["language"]
