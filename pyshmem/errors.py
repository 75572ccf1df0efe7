"""Every error and warning that pyshmem raises."""

from typing import Any

from pyshmem.location.languages import spelled_for
from pyshmem.location.whereabouts import whereabouts

__all__ = [
    "Error",
    "InvalidArgument",
    "WrongType",
    "InvalidState",
    "OutOfBounds",
    "NotSymmetric",
    "UseAfterFree",
    "Misaligned",
    "OutOfMemory",
    "KernelError",
    "ValueTrap",
    "NotModelled",
    "SettingsError",
    "SetupError",
    "CompileError",
    "CollectiveMismatch",
    "Deadlock",
    "DataRace",
    "UnwrittenData",
    "FreedTensor",
    "DeadlockAfterRace",
    "Timeout",
    "PeerFailed",
    "Crashed",
    "KernelWarning",
    "RaceWarning",
    "HardwareWarning",
    "HardwareError",
]


class Error(Exception):
    """A failed call. `code` is the status that C returns, `fix` the usual repair, `where` the PE, core and line."""

    code: int = -4

    def __init__(self, message: str, *, fix: str = "", code: int | None = None, where: str | None = None) -> None:
        self.where = whereabouts() if where is None else where
        super().__init__(spelled_for(self.where or message, message))
        self.fix = spelled_for(self.where or message, fix)
        if code is not None:
            self.code = code

    def __str__(self) -> str:
        return "\n".join(
            filter(None, [self.args[0], self.where and f"  on {self.where}", self.fix and f"Fix: {self.fix}"])
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Exception.__new__, (type(self),), {"args": self.args, **self.__dict__}


class InvalidArgument(Error, ValueError):
    """An argument is outside what the call accepts."""

    code = -1


class WrongType(InvalidArgument, TypeError):
    """An argument has the wrong Python type or dtype."""


class InvalidState(Error, RuntimeError):
    """The call came at the wrong time: before init, twice, or outside a kernel."""

    code = -5


class OutOfBounds(InvalidArgument):
    """An access leaves its allocation."""


class NotSymmetric(InvalidArgument):
    """The remote side of a transfer is not in this PE's symmetric heap."""


class UseAfterFree(InvalidArgument):
    """The buffer was freed, or belongs to a world that was finalised."""


class Misaligned(InvalidArgument):
    """An address lacks the alignment that the hardware needs."""


class OutOfMemory(Error, MemoryError):
    """A heap or a core's local memory has no room for an allocation."""

    code = -8


class KernelError(Error):
    """A kernel broke a rule of the hardware."""

    code = 507015


class ValueTrap(KernelError, FloatingPointError):
    """An instruction makes a NaN or an infinity, or saturates, and PYSHMEM_TRAP asks to stop at that."""


class NotModelled(Error, NotImplementedError):
    """The hardware can do this, but pyshmem cannot."""

    code = -100


class SettingsError(Error, ValueError):
    """A setting or a rank table is wrong, or the PEs disagree about one."""

    code = -2


class SetupError(Error):
    """The installation, MPI or the operating system does not allow the job to start."""

    code = -6


class CompileError(Error):
    """C++ source does not compile or link. The message holds what the compiler said."""


class CollectiveMismatch(Error):
    """The members of a team are in different collective calls, or gave different arguments."""

    code = -1


class Deadlock(Error):
    """Every agent waits, and nothing can release any of them."""

    code = -7
    waits: tuple[Any, ...] = ()  # the rows of its table


class DataRace(Error):
    """The checker has found accesses that nothing orders. `findings` has a `Finding` for each pair of lines."""

    findings: tuple[Any, ...] = ()


class UnwrittenData(DataRace):
    """The checker has found a copy to global memory of UB that nothing had written."""


class FreedTensor(DataRace, UseAfterFree):
    """The checker has found a use of a queue's tensor after `free_tensor`."""


class DeadlockAfterRace(Deadlock, DataRace):
    """A deadlock in a run that also has races. Whether a racy program hangs is chance, so this is both."""


class Timeout(Error):
    """A test made no progress for PYSHMEM_TIMEOUT seconds."""

    code = -7


class PeerFailed(Error):
    """Another PE failed, so this PE's wait was given up."""


class Crashed(Error):
    """A C++ program has crashed, or a rank that `pyshmem.launch` started has ended with no result or exception."""


class KernelWarning(UserWarning):
    """Something that the hardware accepts, but that is probably a mistake."""


class RaceWarning(KernelWarning):
    """A finding of the checker, under PYSHMEM_CHECK=warn."""


class HardwareWarning(KernelWarning):
    """Something that runs here, but would fail on an NPU."""


class HardwareError(KernelError, HardwareWarning):
    """A `HardwareWarning` under PYSHMEM_STRICT=1."""
