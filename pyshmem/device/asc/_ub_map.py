"""A core's map of UB, for a debugger."""

from pyshmem.base.text import format_size
from pyshmem.calls.config import config_of
from pyshmem.device._caller import core_caller
from pyshmem.device._values.display import SUSPECT, UNWRITTEN, states_of
from pyshmem.device.asc._pipe import queue_states
from pyshmem.machine.core import running_core
from pyshmem.memory.allocations import Allocation
from pyshmem.memory.dtypes import float32
from pyshmem.memory.pointers import Pointer


def ub_map() -> str:
    core = running_core()
    if core.physical.is_cube:
        return f"{core.pe.whereabouts()} has no UB"
    memory, queued = core.physical.memory("UB"), queue_states()
    rows = [
        (start, stop, _named(buffer), ", ".join(filter(None, [queued.get(buffer), _contents(buffer)])))
        for (start, stop), buffer in memory.buffers.items()
        if not buffer.name.startswith("ACLSHMEM")
    ]
    if core.pe.world is not None:
        chosen = {"MTE": config_of(core.pe.world).ub["MTE"][:2]}
        used = core_caller().buffers.items()
        chosen |= {engine: (region.allocation.offset + region.low, region.nbytes) for engine, region in used}
        for engine, (start, nbytes) in chosen.items():
            meets = any(row[0] < start + nbytes and start < row[1] for row in rows)
            state = "a transfer through it overwrites the buffers that it overlaps" * meets
            rows.append((start, start + nbytes, f"ACLSHMEM's {engine} staging", state))
    width = max((len(row[2]) for row in rows), default=0)
    lines = [f"UB of {core.pe.whereabouts()}, in kernel {core.launch.name}: {format_size(memory.capacity)}"]
    lines += [
        f"  {start:>6} to {stop:>6}  {name:<{width}}  {state}".rstrip() for start, stop, name, state in sorted(rows)
    ]
    return "\n".join(lines if rows else [*lines, "  no buffers"])


def _named(buffer: Allocation) -> str:
    return f"{buffer.name}{buffer.site.label}, {buffer.site}" if buffer.site else buffer.name


def _contents(buffer: Allocation) -> str:
    states = states_of(Pointer(buffer, 0, float32).region(buffer.nbytes // 4))
    if states.size and (states == UNWRITTEN).all():
        return "unwritten"
    counts = {"unwritten": 4 * (states == UNWRITTEN).sum(), "suspect": 4 * (states == SUSPECT).sum()}
    return ", ".join(f"{nbytes} bytes {words}" for words, nbytes in counts.items() if nbytes) or "written"
