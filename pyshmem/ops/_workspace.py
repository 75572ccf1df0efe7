"""The host side of a workspace: the symmetric memory that calls share."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import numpy as np

import pyshmem as shmem
from pyshmem import host
from pyshmem.device import asc, sk
from pyshmem.device.asc.lib.runtime import DeviceInfoType, DeviceModuleType, device_info
from pyshmem.errors import Deadlock, InvalidState, WrongType
from pyshmem.ops._round import TEXT_BYTES, Call, Round, aligned, control_bytes, mismatch, packed

from ._arguments import whole_number

__all__ = ["Workspace"]

_LEAST_HALF_BYTES = 64 << 10


class Workspace:
    """The flags and staging memory that calls share, as MPI's calls share a communicator.

    Every PE makes the same calls on it, in the same order. They use up to `cores` vector cores. With a `stream`, they
    only queue their kernels.
    """

    def __init__(self, cores: int = 8, stream: Any = None) -> None:
        most = device_info(DeviceModuleType.RT_MODULE_TYPE_VECTOR_CORE, DeviceInfoType.INFO_TYPE_CORE_NUM)
        self.cores, self.stream = whole_number(cores, "a workspace's vector cores", 1, most), stream
        self._blocks: list[Any] = []  # held, queued or replayed launches may still use the outgrown ones
        self._half_bytes = 0
        self._is_closed = False

    def __enter__(self) -> Self:
        self._require_open()
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        """After an exception the other PEs may never come, so the memory stays until finalize."""
        if kind is None:
            self.close()
        self._is_closed = True

    def launch(self, kernel: Any, *args: Any, call: str, staging: int = 0, blocks: int | None = None) -> None:
        """Launch `kernel(*args, work, call)` with `staging` bytes for its `Round`, on `cores` blocks by default.

        `call` says in words what the PEs must agree on, such as "allgather of 100 float16". They must also agree on
        `staging`: if it is more than the workspace has, all PEs meet to allocate.
        """
        self._require_open()
        if not hasattr(kernel, "__getitem__") or not callable(kernel):
            raise WrongType(
                f"a workspace launches a kernel, not a {type(kernel).__name__}",
                fix="decorate it with @asc.jit, and pass it without [blocks]: launch has blocks= for that",
            )
        if not isinstance(call, str):
            raise WrongType(f"a launch's call must be a string, not {call!r}", fix="say what the PEs must agree on")
        launch = kernel[self.cores if blocks is None else blocks, self.stream]
        self._reserve(whole_number(staging, "a launch's staging"), call)
        launch(*args, self._blocks[-1], Call(call, self.cores, self._half_bytes))

    def close(self) -> None:
        """Collective. Wait for the stream, and free the memory."""
        if not self._is_closed:
            self._is_closed = True
            host.aclrtSynchronizeStream(self.stream)
            while self._blocks:
                shmem.free(self._blocks.pop())

    def _reserve(self, nbytes: int, call: str) -> None:
        if self._blocks and nbytes <= self._half_bytes:
            return
        if self._blocks and not sk.is_capturing(self.stream):
            _greet[1, self.stream](self._blocks[-1], Call(call, self.cores, self._half_bytes))
        _require_agreement(f"{call}, on {self.cores} cores")
        half_bytes = aligned(max(nbytes, 2 * self._half_bytes, _LEAST_HALF_BYTES))
        block = shmem.zeros(control_bytes(self.cores, shmem.n_pes()) + 2 * half_bytes, np.uint8, align=512)
        self._blocks.append(block)
        self._half_bytes = half_bytes

    def _require_open(self) -> None:
        if self._is_closed:
            raise InvalidState("this workspace is closed", fix="make the call inside its with block, or make another")


def borrowed(workspace: Workspace | None, call: str) -> AbstractContextManager[Workspace]:
    """The caller's workspace, which stays open, or else one for this call alone."""
    if workspace is None:
        return Workspace()
    if not isinstance(workspace, Workspace):
        raise WrongType(f"{call}'s workspace must be an ops.Workspace or None, not {type(workspace).__name__}")
    return nullcontext(workspace)


@asc.jit
def _greet(work: asc.GlobalAddress, call: Call) -> None:
    """An empty round before growing, to meet any PE whose smaller call has gone straight to its kernel."""
    with Round(work, call):
        pass


def _require_agreement(text: str) -> None:
    texts = np.empty((shmem.n_pes(), TEXT_BYTES), np.uint8)
    try:
        shmem.allgather(texts, packed(text))
    except Deadlock as error:
        error.add_note(f"PE {shmem.my_pe()} waits for every PE to grow a workspace for the same call: {text}")
        raise
    if (texts != texts[0]).any():
        raise mismatch(texts)
