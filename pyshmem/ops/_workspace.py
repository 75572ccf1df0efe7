"""The host side of a workspace: the symmetric memory that calls share."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import numpy as np

import pyshmem as shmem
from pyshmem import host
from pyshmem.device import asc, sk
from pyshmem.device.asc.lib.runtime import DeviceInfoType, DeviceModuleType, device_info
from pyshmem.errors import Deadlock, InvalidArgument, InvalidState, WrongType
from pyshmem.ops._round import TEXT_BYTES, Call, Round, aligned, control_bytes, mismatch, packed

from ._arguments import whole_number
from ._teams import Members, is_world, members_of, require_member, require_same_teams

__all__ = ["Workspace"]

MOST_STAGING = 16 << 20  # bytes that a collective stages in one launch, and that a team's workspace has by default
_LEAST_HALF_BYTES = 64 << 10
_STAGING_PER_STATUS = 8  # in a workspace that cannot grow


class Workspace:
    """The flags and staging memory that calls share, as MPI's calls share a communicator.

    Every PE makes the same calls on it, in the same order. They use up to `cores` vector cores. With a `stream`, they
    only queue their kernels.

    With a `team`, the calls run on its members alone. Only the whole world can allocate, so every PE of the world makes
    and closes the workspace, each with its own team or an invalid one. It has `staging` bytes, and never grows.
    """

    def __init__(self, cores: int = 8, stream: Any = None, *, team: Any = None, staging: int | None = None) -> None:
        most = device_info(DeviceModuleType.RT_MODULE_TYPE_VECTOR_CORE, DeviceInfoType.INFO_TYPE_CORE_NUM)
        self.cores, self.stream = whole_number(cores, "a workspace's vector cores", 1, most), stream
        self._blocks: list[Any] = []  # held, queued or replayed launches may still use the outgrown ones
        self._half_bytes = self._status_bytes = 0
        self._is_closed = False
        self._members = None if is_world(team) else members_of(team, "a workspace's team")
        if self._members is not None or staging is not None:
            self._reserve_at_once(MOST_STAGING if staging is None else whole_number(staging, "a workspace's staging"))

    def __enter__(self) -> Self:
        self._require_open()
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        """After an exception the other PEs may never come, so the memory stays until finalize."""
        if kind is None:
            self.close()
        self._is_closed = True

    def launch(
        self, kernel: Any, *args: Any, call: str, staging: int = 0, status: int = 0, blocks: int | None = None
    ) -> None:
        """Launch `kernel(*args, work, call)` on `blocks`, or on `cores`. Its `Round` gets `staging` and `status` bytes.

        `call` says in words what the PEs must agree on, such as "allgather of 100 float16". They must also agree on
        the bytes: if those are more than the workspace has, all PEs meet to allocate.
        """
        self._require_open()
        if not hasattr(kernel, "__getitem__") or not callable(kernel):
            raise WrongType(
                f"a workspace launches a kernel, not a {type(kernel).__name__}",
                fix="decorate it with @asc.jit, and pass it without [blocks]: launch has blocks= for that",
            )
        if not isinstance(call, str):
            raise WrongType(f"a launch's call must be a string, not {call!r}", fix="say what the PEs must agree on")
        members_for(self, "launch")
        launch = self._launcher(kernel, self.cores if blocks is None else blocks)
        self._reserve(whole_number(staging, "a launch's staging"), whole_number(status, "a launch's status"), call)
        launch(*args, self._blocks[-1], self._call(call))

    def close(self) -> None:
        """Collective over the world. Wait for the stream, and free the memory."""
        if not self._is_closed:
            self._is_closed = True
            host.aclrtSynchronizeStream(self.stream)
            while self._blocks:
                shmem.free(self._blocks.pop())

    def _call(self, text: str) -> Call:
        return Call(text, self.cores, self._half_bytes, self._status_bytes, self._members or ())

    def _reserve_at_once(self, staging: int) -> None:
        _require_agreement(f"making a workspace with {staging} bytes of staging, on {self.cores} cores")
        require_same_teams(members_of(None, "") if self._members is None else self._members)
        self._allocate(staging, staging // _STAGING_PER_STATUS)

    def _reserve(self, staging: int, status: int, call: str) -> None:
        if self._blocks and staging <= self._half_bytes and status <= self._status_bytes:
            return
        if self._members is not None:
            raise InvalidArgument(
                f"this workspace is too small for {call}, and a team's workspace cannot grow",
                fix=f"make it with staging={max(staging, status * _STAGING_PER_STATUS)} or more, on every PE",
            )
        if self._blocks and not sk.is_capturing(self.stream):
            self._launcher(_greet, 1)(self._blocks[-1], self._call(call))
        _require_agreement(f"{call}, on {self.cores} cores")
        self._allocate(_grown(self._half_bytes, max(staging, _LEAST_HALF_BYTES)), _grown(self._status_bytes, status))

    def _allocate(self, staging: int, status: int) -> None:
        """Teams may differ in size, so the block has room for the flags of the world."""
        staging, status = aligned(staging), aligned(status)
        nbytes = control_bytes(self.cores, shmem.n_pes()) + 2 * (staging + status)
        self._blocks.append(shmem.zeros(nbytes, np.uint8, align=512))
        self._half_bytes, self._status_bytes = staging, status

    def _launcher(self, kernel: Any, blocks: int) -> Any:
        """Without a stream the launch blocks, which one on the null stream would not do on hardware."""
        return kernel[blocks] if self.stream is None else kernel[blocks, self.stream]

    def _require_open(self) -> None:
        if self._is_closed:
            raise InvalidState("this workspace is closed", fix="make the call inside its with block, or make another")


def members_for(workspace: Workspace | None, call: str) -> Members:
    """The PEs that a call on this workspace runs on."""
    if workspace is not None and not isinstance(workspace, Workspace):
        raise WrongType(f"{call}'s workspace must be an ops.Workspace or None, not {type(workspace).__name__}")
    if workspace is None or workspace._members is None:
        return members_of(None, call)
    return require_member(workspace._members, f"the team of {call}'s workspace")


def place_in(workspace: Workspace | None, call: str) -> tuple[int, int]:
    """This PE's number among those of a call, and how many they are."""
    members = members_for(workspace, call)
    return members.index(shmem.my_pe()), len(members)


def staging_limit(workspace: Workspace) -> int:
    """A call that can take several launches stages no more than this in each."""
    return MOST_STAGING if workspace._members is None else min(MOST_STAGING, workspace._half_bytes)


def borrowed(workspace: Workspace | None, call: str) -> AbstractContextManager[Workspace]:
    """The caller's workspace, which stays open, or else one for this call alone."""
    members_for(workspace, call)
    return Workspace() if workspace is None else nullcontext(workspace)


def _grown(has: int, needs: int) -> int:
    return has if needs <= has else max(needs, 2 * has)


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
        raise mismatch(texts, range(len(texts)))
