"""Which copies a chip can make, on which pipe, and how one is issued."""

from typing import Any

from pyshmem.base.pipes import MTE1, MTE2, MTE3, OWNER_OF, VECTOR, V
from pyshmem.calls._copies import PlainCopies
from pyshmem.device.asc._atomics import AtomicMode
from pyshmem.device.asc._positions import GM
from pyshmem.device.asc._tensors import BLOCK, Tensor
from pyshmem.errors import InvalidArgument, NotModelled, WrongType
from pyshmem.machine.core import running_core
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.access import Action
from pyshmem.memory.pointers import Pointer, Region, copy

__tracebackhide__ = True

PLAIN_COPIES = PlainCopies(MTE2, MTE3, AtomicMode)
_EVERY_CHIP = {(GM, "UB"): MTE2, ("UB", GM): MTE3, ("UB", "UB"): V, (GM, "L1"): MTE2, ("L1", "BIAS"): MTE1}
_BEFORE_A5 = _EVERY_CHIP | {("L1", GM): MTE3}
_A5 = _EVERY_CHIP | {("UB", "L1"): MTE3, ("L1", "UB"): MTE1}
_ADVICE = {
    (GM, GM): "copy to a LocalTensor, and from there",
    **{(source, target): "use load_data" for source in (GM, "L1") for target in ("L0A", "L0B")},
    **{("L0C", target): "use fixpipe" for target in (GM, "L1", "UB")},
}


class CopyRoute:
    """The two ends of a copy, once they are known to be aligned, of one dtype, and joined by a pipe."""

    __slots__ = ("call", "core", "memories", "pipe", "source", "target")

    def __init__(self, call: str, dst: Any, src: Any) -> None:
        self.call, self.core = call, running_core()
        (self.source, origin), (self.target, destination) = _end(call, "src", src), _end(call, "dst", dst)
        self.memories = origin, destination
        chip = self.core.launch.chip
        pipe = (_A5 if chip.generation == "A5" else _BEFORE_A5).get(self.memories)
        if pipe is None:
            if self.memories == ("UB", "L1"):
                raise NotModelled(
                    f"{call} from UB to L1 on the {chip.name}, which relays it through a Matmul object's workspace",
                    fix="copy to global memory, and from there to L1 on the cube core",
                )
            raise InvalidArgument(
                f"{call} has no route from {origin} to {destination} on the {chip.name}",
                fix=_ADVICE.get(self.memories, "go through global memory"),
            )
        self.pipe = pipe
        types = self.source.dtype, self.target.dtype
        widens_bias = destination == "BIAS" and types[0].name in ("float16", "bfloat16") and types[1].name == "float32"
        if types[0] is not types[1] and not widens_bias:
            raise WrongType(
                f"{call} cannot convert {types[0]} to {types[1]}, "
                f"from {self.source.allocation} to {self.target.allocation}",
                fix="give both one dtype. To convert values, use astype on the host or cast in UB; "
                "to keep the bytes, use a pointer's view(dtype) or a local tensor's reinterpret_cast",
            )
        if GM not in self.memories and OWNER_OF[origin] == self.core.kind != OWNER_OF[destination]:
            self.target = self.core.in_neighbour(self.target)

    def issue(self, source: Region, target: Region, action: Action = copy) -> None:
        core = self.core
        if self.memories[1] == GM and (core.kind == VECTOR) == (self.memories[0] == "UB"):
            action = core.state(AtomicMode).store_action(self.call, target.dtype)
        core.issue(self.call, self.pipe, action, (source,), (target,))


def rows(start: Pointer, count: int, length: int, pitch: int) -> Region:
    """`count` rows of `length` elements, `pitch` bytes from start to start."""
    return start.strided((count, length), (pitch, start.dtype.itemsize))


def _end(call: str, role: str, tensor: Any) -> tuple[Pointer, str]:
    if not isinstance(tensor, Tensor):
        fix = "wrap it: t = asc.GlobalTensor(); t.set_global_buffer(address)" if isinstance(tensor, Pointer) else ""
        raise WrongType(f"{call}'s {role} must be a tensor, not {type(tensor).__name__}", fix=fix)
    pointer = tensor.pointer
    if BLOCK % pointer.dtype.itemsize:
        raise WrongType(f"{call} cannot move {pointer.dtype}, as a 32-byte block does not hold whole elements of it")
    if pointer.allocation.space not in OWNER_OF:
        return pointer, GM
    require_aligned(call, pointer)
    return pointer, pointer.allocation.space
