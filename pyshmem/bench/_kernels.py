"""`--kernel`: a device kernel as the call under test, from pyshmem.ops or from the user's own module."""

import argparse
import inspect
import os
import runpy
import sys
import traceback
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pyshmem as shmem
from pyshmem import host, ops, trace
from pyshmem.bench._libraries import Loop
from pyshmem.bench._options import REDUCING, Step, algorithm_of
from pyshmem.bench._results import KernelInfo
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.events.kinds import Event, Fork
from pyshmem.events.observer import listener
from pyshmem.fabric.bootstrap import together
from pyshmem.location.sites import is_users_file
from pyshmem.session import joined_world, this_npu, this_pe, this_session

_SIGNATURE = "write `def {}(target, source)`, which launches the kernel; it may also take workspace, op and root"


class DeviceKernel:
    def __init__(self, options: argparse.Namespace, nbytes: int) -> None:
        if this_pe().settings.trace is not None:
            raise InvalidArgument(
                "--kernel takes its CPU times with tracing off, but the trace setting is on",
                fix="leave out --trace and PYSHMEM_TRACE; the NPU time is modelled without them",
            )
        self._options, algorithm = options, algorithm_of(options)
        self._name: str = algorithm or options.kernel
        self._chips: set[str] = set()
        self._workspace = ops.Workspace() if options.cores is None else ops.Workspace(options.cores)
        together(partial(joined_world().everyone.exchange, "bench"), partial(self._find, algorithm))
        self.source, self.target = shmem.empty(nbytes, np.uint8), shmem.empty(nbytes, np.uint8)

    def describe(self) -> KernelInfo:
        """A kernel may imply its chip, so ask after a call has been modelled."""
        return KernelInfo(self._name, self._workspace.cores, ", ".join(sorted(self._chips)) or this_npu().chip().name)

    def loop(self, step: Step, target: NDArray[Any], source: NDArray[Any]) -> Loop:
        offered = {"workspace": self._workspace, "op": step.op, "root": self._options.root}
        source = target if self._options.collective == "broadcast" else source
        call = partial(self._function, target, source, **{name: offered[name] for name in self._keywords})

        def loop(calls: int) -> None:
            for _ in range(calls):
                call()
            host.aclrtSynchronizeDevice()

        return loop

    def settle(self) -> None:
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

    def _find(self, algorithm: str | None) -> None:
        options = self._options
        if algorithm is None:
            self._function = _imported(options.kernel)
        else:
            self._function = partial(getattr(ops, options.collective), algorithm=algorithm)
        is_needed = {"workspace": options.cores is not None}
        if options.collective in REDUCING:
            is_needed["op"] = options.op != "sum"
        if options.collective == "broadcast":
            is_needed["root"] = options.root != 0
        self._keywords = _keywords(self._function, self._name, is_needed)


def _imported(spelling: str) -> Callable[..., object]:
    place, _, name = spelling.rpartition(":")
    if not place or not name.isidentifier():
        raise InvalidArgument(f"--kernel {spelling} is neither module:function nor file.py:function")
    is_file = place.endswith(".py")
    folder = os.path.abspath(os.path.dirname(place) if is_file else "")
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        names = runpy.run_path(place) if is_file else vars(import_module(place))
    except (Exception, SystemExit) as error:
        raise InvalidArgument(f"--kernel cannot import {place}: {_cause(error)}") from None
    function = names.get(name) if is_file else getattr(sys.modules[place], name, None)
    if function is None:
        own = [
            key for key, value in names.items() if inspect.isfunction(value) and value.__module__ == names["__name__"]
        ]
        raise InvalidArgument(f"{place} has no {name!r}; its functions are: {', '.join(own) or 'none'}")
    if hasattr(function, "__getitem__") or not callable(function):
        found = "a kernel" if callable(function) else f"of type {type(function).__name__}"
        raise InvalidArgument(
            f"--kernel needs a host function, but {spelling} is {found}", fix=_SIGNATURE.format("run")
        )
    return function  # type: ignore[no-any-return]


def _cause(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if is_users_file(frame.filename) and frame.name == "<module>"]
    where = f", at {os.path.relpath(own[-1].filename)}:{own[-1].lineno}" if own else ""
    return f"{type(error).__name__}: {error}{where}"


def _keywords(function: Callable[..., object], name: str, is_needed: dict[str, bool]) -> list[str]:
    """Those on offer that the function takes. One is needed if the options would otherwise be ignored."""
    fix = _SIGNATURE.format(name.rpartition(":")[2])
    try:
        signature = inspect.signature(function)
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())
        taken = [key for key, needed in is_needed.items() if needed or takes_any or key in signature.parameters]
        signature.bind(None, None, **dict.fromkeys(taken))
    except (TypeError, ValueError) as error:
        raise InvalidArgument(f"--kernel cannot call {name}: {error}", fix=fix) from None
    return taken
