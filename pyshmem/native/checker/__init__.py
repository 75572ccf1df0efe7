"""The race checker's work for each instruction and event."""

from pyshmem.native import folders_of

__path__ = folders_of("checker")
