"""The collectives' host wrappers: they check the arguments, choose the cores, and launch."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.errors import InvalidArgument, OutOfBounds, WrongType
from pyshmem.ops._workspace import Workspace, borrowed, place_in, staging_limit

from ._arguments import checked_array, chosen, distance, dtype_name, overlap
from ._kernels.allgather import allgather_pull, allgather_push, allgather_ring
from ._kernels.alltoall import alltoall_push
from ._kernels.reductions import INSTRUCTIONS, allreduce_one_shot, allreduce_two_shot, reduce_scatter_pull

__all__ = ["allgather", "alltoall", "allreduce", "reduce_scatter", "ALGORITHMS", "REDUCIBLE"]

_KERNELS = {
    "allgather": {"push": allgather_push, "pull": allgather_pull, "ring": allgather_ring},
    "alltoall": {"push": alltoall_push},
    "allreduce": {"one_shot": allreduce_one_shot, "two_shot": allreduce_two_shot},
    "reduce_scatter": {"pull": reduce_scatter_pull},
}
ALGORITHMS = {name: tuple(kernels) for name, kernels in _KERNELS.items()}
REDUCIBLE = ("float16", "bfloat16", "float32", "int16", "int32")

_BYTES_PER_CORE = 4 << 10  # of a block; with less, a core's signals cost more than it saves
_IN_PLACE = {
    "allgather": "pass this PE's own block of the target as the source",
    "reduce_scatter": "pass the source's first block, or this PE's, as the target",
}


def allgather(target: Any, source: Any, *, algorithm: str = "push", workspace: Workspace | None = None) -> None:
    """Fill `target` with every PE's `source`, in rank order. `algorithm` is "push", "pull" or "ring"."""
    call = _Collective("allgather", algorithm, target, source, workspace)
    call.require_room(call.n_pes * call.source.size, in_place=[call.me * call.source.nbytes])
    call.move(call.source.nbytes, 1 if algorithm == "pull" else call.n_pes)


def alltoall(target: Any, source: Any, *, algorithm: str = "push", workspace: Workspace | None = None) -> None:
    """Send block j of `source` on PE i to block i of `target` on PE j."""
    call = _Collective("alltoall", algorithm, target, source, workspace)
    block = call.block_size()
    call.require_room(call.source.size, in_place=[0])
    call.move(block * call.source.itemsize, call.n_pes)


def allreduce(
    target: Any, source: Any, op: str = "sum", *, algorithm: str = "one_shot", workspace: Workspace | None = None
) -> None:
    """Reduce the PEs' `source` into `target`, with the same bits on every PE. `algorithm` may also be "two_shot"."""
    call = _Collective("allreduce", algorithm, target, source, workspace)
    op = call.reduction(op)
    call.require_room(call.source.size, in_place=[0])
    call.launch(call.source.size, 1, (op,))


def reduce_scatter(
    target: Any, source: Any, op: str = "sum", *, algorithm: str = "pull", workspace: Workspace | None = None
) -> None:
    """Reduce block i of the PEs' `source` into `target` on PE i."""
    call = _Collective("reduce_scatter", algorithm, target, source, workspace)
    op, block = call.reduction(op), call.block_size()
    call.require_room(block, in_place=[0, -call.me * block * call.source.itemsize])
    call.launch(block, call.n_pes, (block, op))


class _Collective:
    """One call, from its arguments to its launches."""

    def __init__(self, name: str, algorithm: str, target: Any, source: Any, workspace: Workspace | None) -> None:
        self.workspace, (self.me, self.n_pes) = workspace, place_in(workspace, name)
        self.name, self.kernel = name, chosen(algorithm, _KERNELS[name], f"{name}'s algorithm")
        self.target: NDArray[Any] = checked_array(target, f"{name}'s target", writing=True).reshape(-1)
        self.source: NDArray[Any] = checked_array(source, f"{name}'s source").reshape(-1)
        if self.target.dtype != self.source.dtype:
            raise WrongType(
                f"{name}'s target is {self.target.dtype}, but its source is {self.source.dtype}",
                fix="give both one dtype: astype() converts values, and view() keeps bytes",
            )
        self.text = f"{name} ({algorithm}) of {self.source.size} {dtype_name(self.source.dtype)}"

    def reduction(self, op: Any) -> str:
        name = op.lower() if isinstance(op, str) else op
        chosen(name, INSTRUCTIONS, f"{self.name}'s op")
        checked_array(self.source, f"{self.name}'s source", dtypes=REDUCIBLE)
        self.text += f" with {name}"
        return str(name)

    def block_size(self) -> int:
        block, rest = divmod(self.source.size, self.n_pes)
        if rest:
            raise InvalidArgument(
                f"{self.name}'s source has {self.source.size} elements, which do not divide among {self.n_pes} PEs",
                fix="give it one equal block for each PE",
            )
        return block

    def require_room(self, count: int, in_place: list[int]) -> None:
        """The call writes `count` elements. The source may overlap them only at these distances, in bytes."""
        if self.target.size < count:
            raise OutOfBounds(f"{self.name}'s target needs {count} elements, but it has {self.target.size}")
        self.target = self.target[:count]
        if overlap(self.target, self.source) and distance(self.target, self.source) not in in_place:
            how = _IN_PLACE.get(self.name, "pass one array as both")
            raise InvalidArgument(
                f"{self.name}'s target and source overlap", fix=f"pass a copy of the source; to work in place, {how}"
            )

    def move(self, block_bytes: int, slots: int) -> None:
        self.target, self.source = self.target.view(np.uint8), self.source.view(np.uint8)
        self.launch(block_bytes, slots, (block_bytes,))

    def launch(self, block: int, slots: int, extras: tuple[Any, ...]) -> None:
        """The kernel stages `slots` blocks of `block` elements, and takes `extras` after its count."""
        size = self.source.itemsize
        with borrowed(self.workspace, self.name) as space:
            for first, count in _pieces(block, max(1, staging_limit(space) // (slots * size))):
                blocks = max(1, min(space.cores, count * size // _BYTES_PER_CORE))
                arguments = (self.target[first:], self.source[first:], count, *extras)
                space.launch(self.kernel, *arguments, call=self.text, staging=slots * count * size, blocks=blocks)


def _pieces(count: int, most: int) -> Iterator[tuple[int, int]]:
    """An empty call has one piece too, so that PEs that disagree about it find out."""
    return ((first, min(most, count - first)) for first in range(0, max(count, 1), most))
