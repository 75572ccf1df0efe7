"""Recording and playing the timeline."""

from pyshmem.native import folders_of

__path__ = folders_of("trace")
