"""Printing from a kernel, and stopping it."""

import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from pyshmem.base.arguments import whole_number
from pyshmem.base.pipes import FIX, MTE2, S, V
from pyshmem.device._instructions.printf import formatted, write_now
from pyshmem.device._instructions.printf import printf as print_on_core
from pyshmem.device.pypto._hazards import suspect
from pyshmem.device.pypto._instructions import Matrix, issue, transfer
from pyshmem.device.pypto._memory import Elements, Ptr, Tensor
from pyshmem.device.pypto._scalars import THREADS, culprit, negation
from pyshmem.device.pypto._threads import kernel_core
from pyshmem.device.pypto._tiles import Tile, tile_in
from pyshmem.device.pypto._types import NZ, MemorySpace
from pyshmem.errors import InvalidArgument, KernelError, OutOfBounds, WrongType
from pyshmem.location.frames import user_site
from pyshmem.machine.core import running_core
from pyshmem.machine.layouts import c0, nd, nz

__all__ = ["printf", "pto_assert", "trap", "dump_data"]
__tracebackhide__ = True


def printf(format_str: str, *args: Any, loc: bool = False) -> None:
    """As in C. In a SIMT function, each active thread prints."""
    threads = THREADS.get()
    text = f"[{user_site()}] ".replace("%", "%%") * loc + format_str
    for lane in [0] if threads is None else np.flatnonzero(threads.mask):
        print_on_core(text, *(_plain(arg, lane) for arg in args))


def _plain(value: Any, lane: Any) -> Any:
    """One thread's value, as a Python number."""
    if isinstance(value, Ptr):
        return int(value.pointer + _plain(value.offsets, lane))
    if isinstance(value, Elements):
        return int(value.as_pointer())
    value = value[lane] if np.ndim(value) else value
    return value.item() if isinstance(value, np.generic) else value


def pto_assert(condition: Any, format_str: str | None = None, *args: Any, loc: bool = False) -> None:
    """End the kernel with an error unless the condition holds. Under PYSHMEM_LENIENT=1, warn and go on."""
    core, threads, fails = running_core(), THREADS.get(), negation(condition)
    if found := culprit(fails):
        lane = 0 if threads is None else np.flatnonzero(threads.mask & fails)[0]
        text = formatted(format_str, *(_plain(arg, lane) for arg in args)) if format_str and args else format_str
        message = f"{found[0]} fails an assertion" + (f": {text.strip()}" if text else "")
        if not core.pe.settings.lenient:
            raise KernelError(message, fix="to go on, as hardware does after it logs this, set PYSHMEM_LENIENT=1")
        suspect("assertion", message)


def trap() -> NoReturn:
    """End the kernel with an error."""
    running_core()
    who, _ = culprit(True) or ("", None)
    raise KernelError(f"{who} reaches pl.trap()")


def dump_data(
    data: Tensor | Tile,
    offsets: Sequence[Any] | None = None,
    shapes: Sequence[Any] | None = None,
    *,
    workspace: Tensor | None = None,
    loc: bool = False,
    flag: str | None = None,
) -> None:
    """Print a tensor, a Vec or Acc tile, or the part of size `shapes` at `offsets`. Acc needs a `workspace`.

    It waits for every pipe of the core, before and after.
    """
    core = kernel_core("dump_data")
    if not isinstance(data, Tensor):
        tile_in(data, "dump_data's data, unless it is a tensor,", MemorySpace.Vec, MemorySpace.Acc)
    if (workspace is not None) != (isinstance(data, Tile) and data.space is MemorySpace.Acc):
        raise InvalidArgument(f"dump_data takes a workspace for an Acc tile and for nothing else, but shows {data!r}")
    starts, sizes = _part(data, offsets, shapes)
    if isinstance(data, Tile) and core.skips("dump_data", FIX if workspace else V):
        return
    core.drain("dump_data")
    shown = _through(workspace, data) if isinstance(data, Tile) and workspace else data
    region = shown.pointer.indexed(_places(shown, starts, sizes).ravel())
    pipe = MTE2 if workspace else S  # the scalar unit prints, so it sees its own cached stores
    values = issue(core, "dump_data", pipe, np.ndarray.copy, (region,), ()).reshape(sizes)
    core.drain("dump_data")
    body = np.array2string(values.astype(str), 120, separator=" ", formatter={"all": str}, threshold=sys.maxsize)
    heading = f"[{user_site()}] " * loc + (f"{flag}: " if flag else "") + f"{data!r}, {sizes} from {starts}"
    write_now(f"{heading} ({core.pe.whereabouts()})\n{body}\n")


def _part(data: Tensor | Tile, offsets: Any, shapes: Any) -> tuple[list[int], list[int]]:
    whole = [int(size) for size in data.shape]
    if offsets is None and shapes is None:
        return [0] * len(whole), list(data.valid_shape) if isinstance(data, Tile) else whole
    if offsets is None or shapes is None or not len(offsets) == len(shapes) == len(whole):
        raise InvalidArgument(f"dump_data needs both offsets and shapes, with a number for each axis of {data!r}")
    starts, sizes = ([whole_number(each, "a place in dump_data") for each in given] for given in (offsets, shapes))
    if any(start + size > most for start, size, most in zip(starts, sizes, whole, strict=True)):
        raise OutOfBounds(f"dump_data cannot show {sizes} elements from {starts} of {data!r}")
    return starts, sizes


def _through(workspace: Any, tile: Tile) -> Tensor:
    """Hardware prints from global memory, so the whole of an Acc tile is stored there first."""
    if not isinstance(workspace, Tensor) or workspace.dtype is not tile.dtype:
        raise WrongType(f"dump_data's workspace must be a tensor of dtype {tile.dtype}, not {workspace!r}")
    staged = Tensor(workspace.pointer, tile.shape, workspace.name)
    transfer("dump_data", FIX, tile.matrix(tile.shape), Matrix(staged.pointer, nd(*tile.shape)))
    running_core().drain("dump_data")
    return staged


def _places(data: Tensor | Tile, starts: list[int], sizes: list[int]) -> Any:
    """The offset of each element of a part."""
    indices: Any = np.ix_(*(np.arange(start, start + size) for start, size in zip(starts, sizes, strict=True)))
    if isinstance(data, Tile):
        return data.places.offset(*indices)
    steps = [index * stride for index, stride in zip(indices, data.strides, strict=True)]
    if data.layout is NZ:
        steps[-2:] = [nz(data.sizes[-2], data.sizes[-1], c0(data.dtype)).offset(*indices[-2:])]
    return sum(steps)
