"""C++ has only addresses. This finds the allocation that each one means, so that its bounds can be checked."""

import ctypes
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pyshmem.cpp._abi import LOWEST_ADDRESS
from pyshmem.device._values.addresses import AddressedTypes
from pyshmem.device._values.positions import TPosition, memory_at
from pyshmem.errors import InvalidArgument, OutOfBounds
from pyshmem.fabric.pointers import as_pointer
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.machine.core import Core, running_core
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.dtypes import uint8
from pyshmem.memory.pointers import Pointer
from pyshmem.memory.spaces import ARRAY_SPACE
from pyshmem.session import this_pe

__tracebackhide__ = True
_FAR_PE_AT = 48  # a PE on another host has no mapping, so its number stands in an address's unused bits
_NEAR = 1 << 16  # an address that is this close to an allocation, or as close as that is long, has overrun it
_MOST_FREED, _LARGEST_FREED = 16, 16 << 20  # kept, so that a use after free can be named
_GIVEN: dict[Allocation, None] = {}  # to the host
_FREED: deque[Allocation] = deque(maxlen=_MOST_FREED)


class _WholeMemories(dict[str, Allocation]):
    """A core's memories, for a kernel that makes up its own addresses in them."""

    has_made_up_an_address = False

    def __missing__(self, name: str) -> Allocation:
        whole = self[name] = running_core().physical.memory(name).whole()
        return whole


def address_of(given: Any, is_for_host: bool) -> int:
    pointer = as_pointer(given, "a result")
    allocation = pointer.allocation
    if is_for_host and not allocation.is_peers:
        _GIVEN[allocation] = None
    if allocation.address or allocation.window is None:
        return int(pointer)
    return (allocation.pe + 1) << _FAR_PE_AT | int(pointer.on(allocation.window.me))


def note_freed(pointer: Pointer) -> None:
    _GIVEN.pop(pointer.allocation, None)
    if pointer.allocation.window is not None or pointer.allocation.nbytes <= _LARGEST_FREED:
        _FREED.appendleft(pointer.allocation)


def pointer_at(address: int, arguments: Sequence[Any]) -> Pointer:
    """An address just outside an allocation gives a pointer that is out of its bounds, as in Python."""
    core = RUNNING_AGENT.get()
    if core is not None and (found := _in_ub(core, address)):
        return found
    found = find(address, arguments) or find(address, arguments, is_near_enough=True)
    if found is None:
        raise (InvalidArgument if core is None else OutOfBounds)(
            f"address {address:#x} is in no device memory",
            fix="take memory from aclrtMalloc or aclshmem_malloc: an NPU cannot reach host memory, nor copy a kernel's "
            "local variables. If the address does come from one of those calls, check the offset",
        )
    return found


def find(address: int, arguments: Sequence[Any] = (), is_near_enough: bool = False) -> Pointer | None:
    """In global memory."""
    own, pe = _as_own(address)
    heaps = world.heaps if (world := this_pe().world) else []
    found = None
    for allocation in _allocations(arguments, lambda: [heap.find(own) for heap in heaps]):
        offset, size = own - allocation.address, allocation.nbytes
        if 0 <= offset < size:
            found = Pointer(allocation, offset, uint8)
            break
        is_near = is_near_enough and _gap(offset, size) <= max(size, _NEAR) and not allocation.freed
        if is_near and (found is None or _gap(offset, size) < _gap(found.offset, found.allocation.nbytes)):
            found = Pointer(allocation, offset, uint8)
    return found.on(pe) if found and pe is not None and found.allocation.window else found


def _gap(offset: int, size: int) -> int:
    """Overruns are more common than underruns."""
    return -4 * offset if offset < 0 else offset - size


def _allocations(arguments: Sequence[Any], blocks: Any) -> Iterator[Allocation]:
    """The likeliest first. What is freed comes last, as its bytes may have been given out again."""
    passed = [value.allocation for value in arguments if isinstance(value, Pointer) and not value.allocation.is_peers]
    yield from (allocation for allocation in passed if not allocation.freed)
    yield from (block.allocation for block in blocks() if block)
    yield from tuple(this_pe().device_allocations)
    yield from (allocation for allocation in tuple(_GIVEN) if not allocation.freed)
    yield from passed
    yield from tuple(_FREED)


def _as_own(address: int) -> tuple[int, int | None]:
    """For an address in another PE's heap: the same place in this PE's, and that PE."""
    world = this_pe().world
    if world is None:
        return address, None
    if 0 < address >> _FAR_PE_AT <= world.n_pes:
        return address % (1 << _FAR_PE_AT), (address >> _FAR_PE_AT) - 1
    for heap in world.heaps:
        if (place := heap.as_own(address)) and place[1] != world.me:
            return place
    return address, None


def host_pointer(address: int, nbytes: int, role: str) -> Pointer | None:
    """For a call that also takes the program's own memory, whose size nobody knows."""
    found = find(address)
    if not address or (found and not (found.allocation.freed and found.allocation.space == ARRAY_SPACE)):
        return found
    memory = np.frombuffer(memoryview((ctypes.c_char * min(nbytes, 1 << 46)).from_address(address)), np.uint8)
    return Pointer(Allocation(memory, ARRAY_SPACE, f"the program's own memory, {role}"), 0, uint8)


# A core's own memories


def ub_address(offset: int) -> int:
    """What a cast of an integer to a `__ubuf__` pointer gives."""
    core = running_core()
    wholes = core.state(_WholeMemories)
    wholes.has_made_up_an_address |= _addressed(core, "UB", offset) is None
    return wholes["UB"].address + offset


def local_pointer(position: TPosition, address: int) -> Pointer:
    """For a tensor whose address the kernel has set by itself: an offset, or what a `__ubuf__` pointer holds."""
    core, memory = running_core(), memory_at(position)
    whole = core.state(_WholeMemories)[memory]
    return Pointer(whole, address if address < LOWEST_ADDRESS else address - whole.address, uint8)


def _in_ub(core: Core, address: int) -> Pointer | None:
    wholes = core.state(_WholeMemories)
    if address >= LOWEST_ADDRESS and not ("UB" in wholes and -_NEAR < address - wholes["UB"].address < _NEAR << 2):
        return None
    offset = address if address < LOWEST_ADDRESS else address - wholes["UB"].address
    if not 0 <= offset < wholes["UB"].nbytes and address >= LOWEST_ADDRESS and find(address, core.launch.arguments):
        return None
    buffer = _addressed(core, "UB", offset)
    if buffer is None and not wholes.has_made_up_an_address:  # so it has run out of a tensor
        taken = [one for one in core.state(AddressedTypes) if one.space == "UB"]
        buffer = min(taken, key=lambda one: _gap(offset - one.offset, one.nbytes), default=None)
    buffer = buffer or wholes["UB"]
    return Pointer(buffer, offset - buffer.offset, uint8)


def _addressed(core: Core, memory: str, offset: int) -> Allocation | None:
    """The latest buffer there whose address the kernel has asked for."""
    for buffer in reversed(core.state(AddressedTypes)):
        if buffer.space == memory and 0 <= offset - buffer.offset < buffer.nbytes:
            return buffer
    return None
