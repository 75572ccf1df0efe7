"""`--kernel`: a device kernel as the call under test, from pyshmem.ops or from the user's own module."""

import argparse
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pyshmem as shmem
from pyshmem import host, ops, trace
from pyshmem.bench._importing import imported, keywords
from pyshmem.bench._libraries import Loop
from pyshmem.bench._options import REDUCING, Step, algorithm_of
from pyshmem.bench._results import KernelInfo
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.events.kinds import Event, Fork
from pyshmem.events.observer import listener
from pyshmem.fabric.bootstrap import together
from pyshmem.session import joined_world, this_npu, this_pe, this_session

_SIGNATURE = "write `def {}(target, source)`, which launches the kernel; it may also take workspace, op and root"


class OnDevice(ABC):
    """A call that launches kernels, and so has a modelled time."""

    def __init__(self, options: argparse.Namespace) -> None:
        if this_pe().settings.trace is not None:
            raise InvalidArgument(
                "--kernel takes its CPU times with tracing off, but the trace setting is on",
                fix="leave out --trace and PYSHMEM_TRACE; the NPU time is modelled without them",
            )
        self._options = options
        self._name: str = algorithm_of(options) or options.kernel
        self._chips: set[str] = set()
        self._workspace = ops.Workspace() if options.cores is None else ops.Workspace(options.cores)
        together(partial(joined_world().everyone.exchange, "bench"), self._find)

    def describe(self) -> KernelInfo:
        """A kernel may imply its chip, so ask after a call has been modelled."""
        return KernelInfo(self._name, self._workspace.cores, ", ".join(sorted(self._chips)) or this_npu().chip().name)

    def settle(self) -> None:  # noqa: B027
        """A loop has waited for its kernels."""

    def modelled_seconds(self, loop: Loop) -> float | None:
        """Of one call. None if it has too many steps to record."""
        has_run = False
        try:
            with this_session().observing(listener(self._note_chip)), trace.region() as timed:
                loop(1)
                has_run = True
        except InvalidState:
            if not has_run:
                raise
            return None
        return timed.microseconds / 1e6

    def close(self) -> None:
        self._workspace.close()

    def _note_chip(self, event: Event) -> None:
        if isinstance(event, Fork):
            self._chips.add(event.launch.chip.name)

    @abstractmethod
    def _find(self) -> None:
        """Get what --kernel names, and make sure that it can be called."""


class DeviceKernel(OnDevice):
    """A collective."""

    def __init__(self, options: argparse.Namespace, nbytes: int) -> None:
        super().__init__(options)
        self.source, self.target = shmem.empty(nbytes, np.uint8), shmem.empty(nbytes, np.uint8)

    def loop(self, step: Step, target: NDArray[Any], source: NDArray[Any]) -> Loop:
        offered = {"workspace": self._workspace, "op": step.op, "root": self._options.root}
        source = target if self._options.collective == "broadcast" else source
        return launching(partial(self._function, target, source, **{name: offered[name] for name in self._keywords}))

    def _find(self) -> None:
        options, algorithm = self._options, algorithm_of(self._options)
        if algorithm is None:
            self._function = _host_function(options.kernel)
        else:
            self._function = partial(getattr(ops, options.collective), algorithm=algorithm)
        is_needed = {"workspace": options.cores is not None}
        if options.collective in REDUCING:
            is_needed["op"] = options.op != "sum"
        if options.collective == "broadcast":
            is_needed["root"] = options.root != 0
        fix = _SIGNATURE.format(self._name.rpartition(":")[2])
        self._keywords = keywords(self._function, self._name, 2, is_needed, fix)


def launching(call: Callable[[], object]) -> Loop:
    def loop(calls: int) -> None:
        for _ in range(calls):
            call()
        host.aclrtSynchronizeDevice()

    return loop


def _host_function(spelling: str) -> Callable[..., object]:
    function = imported(spelling, "functions", inspect.isfunction)
    if inspect.isclass(function) and hasattr(function, "run"):
        raise InvalidArgument(
            f"{spelling} is the class of an operator, not the function of a collective",
            fix=f"run `pyshmem bench operator --kernel {spelling}`",
        )
    if hasattr(function, "__getitem__") or not callable(function):
        found = "a kernel" if callable(function) else f"of type {type(function).__name__}"
        raise InvalidArgument(
            f"--kernel needs a host function, but {spelling} is {found}", fix=_SIGNATURE.format("run")
        )
    return function  # type: ignore[no-any-return]
