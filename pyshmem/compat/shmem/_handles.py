"""From the ints of the `shmem` package to pointers and streams."""

import ctypes
from typing import Any

import numpy as np

from pyshmem.base.arguments import whole_number
from pyshmem.errors import InvalidArgument, UseAfterFree
from pyshmem.fabric.world import World
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.pointers import Pointer
from pyshmem.memory.spaces import ARRAY_SPACE
from pyshmem.session import this_npu, this_pe

_FREED_KEPT = 8


def pointer(address: Any) -> Any:
    """What an int points to. Anything else is left for the call to judge."""
    if not isinstance(address, int | np.integer):
        return address
    address, world = whole_number(address, "an address"), this_pe().world
    if not address:
        return None
    return (world and _symmetric(world, address)) or _remembered(address) or _ordinary(address)


def remember(block: Pointer) -> int:
    """The address of a block of ACL's, which `pointer` will then know with its bounds."""
    blocks = this_pe().extras.setdefault(remember, [])
    for old in [each for each in blocks if each.allocation.freed][:-_FREED_KEPT]:
        blocks.remove(old)
    blocks.append(block)
    return int(block)


def is_ordinary(found: Any) -> bool:
    return isinstance(found, Pointer) and found.allocation.space == ARRAY_SPACE


def address_of(found: Pointer | None) -> int:
    return 0 if found is None else int(found)


def stream(handle: Any) -> Any:
    """The stream behind an int, or behind an object that has one as torch_npu's streams do."""
    handle = getattr(handle, "npu_stream", handle)
    if type(handle) is not int:
        return handle
    return next((known for known in this_npu().streams.all if known.number == handle), handle)


def _symmetric(world: World, address: int) -> Pointer | None:
    for heap in world.heaps:
        if place := heap.as_own(address):
            own, pe = place
            if (found := heap.find(own)) is None:
                raise UseAfterFree(f"address {address:#x} is in the {heap.space}, but in no block that is live")
            return found.on(pe)
    return None


def _remembered(address: int) -> Pointer | None:
    """A freed block stays here for a while, so that its address is not used again and a late access is refused."""
    blocks: list[Pointer] = this_pe().extras.get(remember, [])
    block = next((each for each in reversed(blocks) if 0 <= address - int(each) < each.allocation.nbytes), None)
    return None if block is None else block + (address - int(block))


def _ordinary(address: int) -> Pointer:
    """Memory such as a tensor's `data_ptr()`. Its size is unknown, so its bounds are those of its mapping."""
    stop, is_writable = address, True
    with open("/proc/self/maps", "rb") as maps:
        for span, access, *_ in map(bytes.split, maps):
            low, high = (int(bound, 16) for bound in span.split(b"-"))
            if low <= stop < high and access.startswith(b"rw" if stop > address else b"r"):
                stop, is_writable = high, is_writable and access.startswith(b"rw")
    if stop == address:
        raise InvalidArgument(f"address {address:#x} is not in this process's memory")
    memory = np.frombuffer(memoryview((ctypes.c_uint8 * (stop - address)).from_address(address)), np.uint8)
    memory.flags.writeable = is_writable
    return Pointer(Allocation(memory, ARRAY_SPACE, f"ordinary memory at {address:#x}"), 0, np.uint8)
