"""Telling the author about a kernel that runs here, but that PyPTO would refuse or compile to something else."""

from pyshmem.errors import HardwareError, OutOfBounds, WrongType
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.location.sites import Site
from pyshmem.memory.overrun import GOES_ON
from pyshmem.session import this_pe

__tracebackhide__ = True


class RefusedKernel(HardwareError, WrongType):
    """The strict form of `pypto-refused`. Code that expects one of the compiler's errors catches it."""


def refused(what: str, remark: str = "") -> None:
    message = f"{what} runs here, but PyPTO's own compiler refuses it{remark}"
    warn_hardware(this_pe(), "pypto-refused", message, strictly=RefusedKernel)


def ignored(what: str, instead: str, site: Site | None = None) -> None:
    warn_hardware(this_pe(), "pypto-ignored", f"{what} takes effect here, but PyPTO's own compiler {instead}", site)


def ignored_here_too(what: str) -> None:
    warn_hardware(this_pe(), "pypto-ignored", f"{what} has no effect, here or in PyPTO's own compiler")


def suspect(kind: str, message: str) -> None:
    """Something that does here what it does on hardware, but that is seldom meant."""
    this_pe().warn(kind, message)


def overrun(error: OutOfBounds) -> None:
    """An access passes the edge of a tensor. Hardware checks nothing, so the overrun setting decides."""
    this_pe().on_overrun(error, GOES_ON)
