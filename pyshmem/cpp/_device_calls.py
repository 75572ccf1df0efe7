"""What a C++ kernel asks for, where Python's call has another shape or none is needed."""

import ctypes
from collections.abc import Callable
from typing import Any, NoReturn

from pyshmem import device
from pyshmem.base.pipes import VECTOR, PipeID
from pyshmem.cpp._addresses import pointer_at
from pyshmem.cpp._addresses import ub_address as ub_address
from pyshmem.device import asc, sk
from pyshmem.device._debugging import print_ub_map as print_ub_map
from pyshmem.device._instructions.early_start import SkInitState
from pyshmem.device._values.positions import HardEvent
from pyshmem.device._values.shapes import MOST_DIMS, ShapeInfo
from pyshmem.device._values.tensors import LocalTensor
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, NotModelled
from pyshmem.events.kinds import Flush
from pyshmem.machine.core import running_core
from pyshmem.machine.cross_core import cross_core_of
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True


class _Pipes(dict[Any, tuple[int, Callable[[], object]]]):
    """For each TPipe of a core: the address of its C++ object, and its destructor."""


def failed_assert(condition: str, message: str = "") -> NoReturn:
    text = f"kernel {running_core().launch.name} fails the assertion `{condition}`"
    raise KernelError(f"{text}: {message.strip()}" if message else text)


def not_modelled(what: str) -> NoReturn:
    raise NotModelled(f"{what} is not modelled")


def init_in_pool(pool: Any, holder: Any, count: int, nbytes: int) -> None:
    pool.init_buffer(holder, *([nbytes] if isinstance(holder, asc.TBuf) else [count, nbytes]))


def listed(*items: Any) -> list[Any]:
    return list(items)


def appended(items: list[Any], item: Any) -> list[Any]:
    return [*items, item]


def printf(form: str, *values: Any) -> None:
    ctypes.CDLL(None).fflush(None)
    asc.printf(form, *values)


def show(tensor: Any) -> None:
    print(tensor, flush=True)


def block() -> int:
    """Unlike GetBlockIdx, it is the same on all cores of a block."""
    return running_core().block


def set_flag(source: PipeID, target: PipeID, event_id: int) -> None:
    asc.set_flag(_event(source, target), event_id)


def wait_flag(source: PipeID, target: PipeID, event_id: int) -> None:
    asc.wait_flag(_event(source, target), event_id)


def _event(source: PipeID, target: PipeID) -> HardEvent:
    name = f"{PipeID(source).label}_{PipeID(target).label}"
    if name not in HardEvent.__members__:
        raise InvalidArgument(f"no flag leads from {PipeID(source).name} to {PipeID(target).name}")
    return HardEvent[name]


def new_pipe(address: int) -> Any:
    core, pipe = running_core(), asc.TPipe()
    core.state(_Pipes)[pipe] = address, core.at_end[-1]
    return pipe


def pipe_address() -> int:
    return running_core().state(_Pipes)[asc.get_tpipe_ptr()][0]


def end_pipe(pipe: Any) -> None:
    """C++ runs the destructor at the end of the scope, which may come before the kernel's."""
    running_core().state(_Pipes)[pipe][1]()


def deque_in_place(queue: Any, tensor: LocalTensor) -> LocalTensor:
    queue.deque(tensor=tensor)
    return tensor


def concat(dst: LocalTensor, src: LocalTensor, scratch: LocalTensor, repeats: int) -> LocalTensor:
    """It may point `dst` elsewhere."""
    asc.adv.concat(dst, src, scratch, repeats)
    return dst


def system_arguments(mask: int) -> tuple[int, int, int]:
    given = sk.SkSystemArgs(mask & (sk.Mask.EARLY_START_WAIT | sk.Mask.EARLY_START_SET))
    return given.skBlockIdx, given.skNumBlocks, given.skTaskSyncCfg


def sk_init() -> None:
    running_core().state(SkInitState).is_done = True


def on_pe(address: int, pe: int) -> Pointer | None:
    return device.aclshmem_ptr(pointer_at(address, running_core().launch.arguments), pe)


def core_barrier() -> None:
    """The library's own, among a PE's vector cores. It is made of scalar flags, so it waits for no pipe."""
    core = running_core()
    if core.kind == VECTOR:
        cross_core_of(core).barrier(core, "aclshmemi_barrier_core_soft", (VECTOR,), completes=False)


def instance() -> int:
    return device.aclshmemx_instance_ctx_get().id


def launch(*_: object) -> NoReturn:
    raise InvalidState("a kernel cannot launch a kernel", fix="call a device function, without <<<...>>>")


def shape_of(shape: ShapeInfo | None) -> list[int]:
    """The format, and then each of the two shapes as its length and its dimensions."""
    shape = shape or ShapeInfo()
    padded = [[len(dims), *dims, *[0] * (MOST_DIMS - len(dims))] for dims in (shape.dims, shape.original_dims)]
    return [shape.data_format, *padded[0], *padded[1]]


def flush_lines(start: Pointer | None, nbytes: int) -> None:
    """A dcci of each line of a range, or of the whole cache."""
    core = running_core()
    if start is None:
        return core.tell(Flush(None))
    first = start.view(asc.uint8)
    if first.allocation.space != "UB":
        for offset in sorted({*range(0, nbytes, 64), max(nbytes - 1, 0)}):
            core.tell(Flush((first + offset).region(1)))
