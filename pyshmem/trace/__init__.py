"""A timeline of what a program would do on the hardware. Its times are estimates, not calibrated on hardware."""

from pyshmem.trace._regions import Region, region
from pyshmem.trace._timeline import Span

__all__ = ["region", "Region", "Span"]
