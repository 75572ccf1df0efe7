"""SuperKernel rule 6: a fused run must leave the same bytes as the kernels' own launches do."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.pipes import S
from pyshmem.errors import InvalidArgument, KernelError
from pyshmem.events.kinds import Access, Event
from pyshmem.events.observer import listener
from pyshmem.events.routes import Engine
from pyshmem.fabric.pe import PE
from pyshmem.fabric.pointers import as_pointer, is_torch_tensor
from pyshmem.machine.core import Core
from pyshmem.machine.fusion.members import renewed
from pyshmem.machine.fusion.plan import FusedGroup
from pyshmem.machine.fusion.walk import SuperLaunch
from pyshmem.machine.launch import Launch
from pyshmem.machine.npu import Npu
from pyshmem.machine.streams import Stream
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer, Region, copy, is_local
from pyshmem.session import this_session

__tracebackhide__ = True
_CALL = "a SuperKernel's verify"
_DEEPEST = 4  # levels of parameter objects that are searched for pointers


class _Buffer(NamedTuple):
    """All of the allocation that an argument points into."""

    pointer: Pointer
    kernel: str

    @property
    def region(self) -> Region:
        allocation = self.pointer.allocation
        return Pointer(allocation, 0, uint8).region(allocation.nbytes)

    def holds(self, other: Allocation) -> bool:
        """A symmetric buffer stands for its twins, which the other PEs look after."""
        own = self.pointer.allocation
        if other.window is not None:
            return other.window is own.window and other.offset == own.offset
        return own.address <= other.address <= own.address + own.nbytes - other.nbytes

    def read(self, pe: PE) -> NDArray[np.uint8]:
        return pe.door.access(_CALL, np.ndarray.copy, (self.region,), ())  # type: ignore[no-any-return]

    def write(self, pe: PE, contents: NDArray[np.uint8]) -> None:
        pe.door.access(_CALL, lambda target: copy(contents, target), (), (self.region,))


def verify_group(npu: Npu, group: FusedGroup, stream: Stream | None) -> None:
    """Run it unfused, put the memory back, and run it fused. It is collective if an argument is symmetric."""
    pe, buffers = npu.pe, _buffers_of(group)
    world = pe.world if any(buffer.pointer.allocation.window is not None for buffer in buffers) else None

    def meet() -> None:
        if world is not None:
            world.everyone.barrier()

    def contents() -> list[NDArray[np.uint8]]:
        if stream is not None:
            stream.synchronise()
        meet()  # the other PEs' kernels write here too
        found = [buffer.read(pe) for buffer in buffers]
        meet()
        return found

    start = contents()
    launches = [renewed(member.launch) for member in group.members]
    with this_session().observing(listener(partial(_warn_of_other_writes, launches, buffers))):
        for launch in launches:
            npu.submit(launch, stream)
        unfused = contents()
    for buffer, before, after in zip(buffers, start, unfused, strict=True):
        if not np.array_equal(before, after):
            buffer.write(pe, before)
    meet()
    npu.submit(SuperLaunch(group), stream)
    for buffer, expected, found in zip(buffers, unfused, contents(), strict=True):
        if not np.array_equal(expected, found):
            raise _difference(group, buffer, expected, found)


def _warn_of_other_writes(launches: list[Launch], buffers: list[_Buffer], event: Event) -> None:
    core = event.agent
    if isinstance(event, Access) and event.pipe is not None and isinstance(core, Core) and core.launch in launches:
        workspace = core.launch.workspace  # each launch has a new one
        if event.route.fetches and event.pipe is S and event.route.engine is Engine.MTE and event.reads:
            return  # the target of a scalar get stands for a register
        for written in (region.allocation for region in event.writes):
            is_private = is_local(written) or (workspace is not None and written is workspace.allocation)
            if not is_private and not any(buffer.holds(written) for buffer in buffers):
                core.pe.warn(
                    "verify",
                    f"{core.launch.name} writes {written}, which no argument points into, so verify neither compares "
                    "it nor puts it back between the two runs; pass it to the kernel",
                )


def _buffers_of(group: FusedGroup) -> list[_Buffer]:
    """In the order of their first use."""
    buffers: dict[tuple[int, int], _Buffer] = {}
    for member in group.members:
        for pointer in _pointers_in(member.launch.arguments, _DEEPEST):
            allocation = pointer.allocation
            if allocation.writable and allocation.nbytes and not allocation.is_peers:
                buffers.setdefault((allocation.address, allocation.nbytes), _Buffer(pointer, member.launch.name))
    return list(buffers.values())


def _pointers_in(value: Any, depth: int, name: str = "constant") -> Iterator[Pointer]:
    if isinstance(value, Pointer):
        yield value
    elif isinstance(value, np.ndarray) or is_torch_tensor(value):
        with suppress(InvalidArgument):  # no kernel can point into it
            yield as_pointer(value, f"argument `{name}`")
    elif depth and isinstance(value, list | tuple):
        for part in value:
            yield from _pointers_in(part, depth - 1, name)
    elif depth and not isinstance(value, type | ModuleType):
        for field, part in getattr(value, "__dict__", {}).items():
            yield from _pointers_in(part, depth - 1, field)


def _difference(
    group: FusedGroup, buffer: _Buffer, expected: NDArray[np.uint8], found: NDArray[np.uint8]
) -> KernelError:
    dtype = buffer.pointer.dtype if expected.size % buffer.pointer.dtype.itemsize == 0 else uint8
    wrong = np.flatnonzero((expected != found).reshape(-1, dtype.itemsize).any(axis=1))
    fused, unfused = (contents.view(dtype.dtype)[wrong[0]] for contents in (found, expected))
    return KernelError(
        f"SuperKernel rule 6: {group.name} gives other results fused than unfused. The first buffer that differs is "
        f"{buffer.pointer.allocation}, first passed to {buffer.kernel}: its {dtype} element {wrong[0]} is {fused} "
        f"fused and {unfused} unfused, and {wrong.size} of {expected.size // dtype.itemsize} differ",
        fix="give each sub-function the same logic as its kernel, or derive it with sk.bind(kernel)",
    )
