"""Printing from a kernel. Output goes to `sys.stdout` at once, each call's in one piece."""

import re
import sys
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.files import write_atomically
from pyshmem.base.pipes import ALL, OWNER_OF, S
from pyshmem.device.asc._registers import get_system_cycle
from pyshmem.device.asc._shapes import ShapeInfo, get_shape_size
from pyshmem.device.asc._tensors import BLOCK, LocalTensor, Tensor
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.machine.core import running_core

__all__ = ["printf", "dump_tensor", "dump_acc_chk_point", "print_time_stamp"]
__tracebackhide__ = True

_CONVERSION = re.compile(r"%([-+ #0]*\d{0,3}(?:\.\d{0,3})?)(hh|h|ll|l|z|j|t)?(.|$)", re.DOTALL)


def printf(desc: str, *params: Any) -> None:
    """As in C, with `%d %i %u %x %o %c %f %e %g %s %p`. A backslash and an n, as pyasc hands them to C, end a line."""
    running_core()
    if not isinstance(desc, str):
        raise WrongType(f"printf's format must be a string, not {desc!r}")
    wanted = sum(found[3] != "%" for found in _CONVERSION.finditer(desc))
    if wanted != len(params):
        raise InvalidArgument(f"printf's format {desc!r} takes {wanted} values, but is given {len(params)}")
    values = iter(params)
    text = desc.replace("\\n", "\n")
    _write(_CONVERSION.sub(lambda found: "%" if found[3] == "%" else _converted(found, next(values)), text))


def dump_tensor(tensor: Tensor, desc: int, dump_size: int, shape_info: ShapeInfo | None = None) -> None:
    """Print the first `dump_size` elements under a heading with the number `desc`, in a shape if one is given."""
    _dump("dump_tensor", tensor, desc, dump_size, shape_info)


def dump_acc_chk_point(tensor: Tensor, index: int, count_off: int, dump_size: int) -> None:
    """As `dump_tensor`, from element `count_off`."""
    offset = whole_number(count_off, "dump_acc_chk_point's count_off", 0, UINT32_MAX)
    _dump("dump_acc_chk_point", tensor[offset:] if isinstance(tensor, Tensor) else tensor, index, dump_size, None)


def print_time_stamp(desc_id: int) -> None:
    mark, core = whole_number(desc_id, "print_time_stamp's desc_id", 0, UINT32_MAX), running_core()
    _write(f"TimeStamp: desc_id={mark}, cycle={get_system_cycle()} ({core.pe.whereabouts()})\n")


def print_blocks(tensor: LocalTensor, count: int) -> None:
    values, width = _values("print", tensor, count), BLOCK // tensor.dtype.itemsize
    _write("".join(f"{at:04}: {' '.join(map(str, values[at : at + width]))}\n" for at in range(0, values.size, width)))


def write_file(tensor: LocalTensor, path: str) -> None:
    write_atomically(path, [_values("to_file", tensor, tensor.get_size()).tobytes()])


def _converted(found: re.Match[str], value: Any) -> str:
    style, size, kind = found.groups()
    try:
        if kind == "p":
            return hex(int(value))
        if kind and kind in "uxXo":
            is_wide = size in ("l", "ll", "z", "j", "t") or index(value) < -(2**31)
            value = index(value) % 2 ** (64 if is_wide else 32) if value < 0 else index(value)
        elif kind and kind in "di":
            value = index(value)
        elif not kind or kind not in "cfFeEgGs":
            raise InvalidArgument(f"printf has no conversion {found[0]!r}", fix="write %% for a percent sign")
        return f"%{style}{kind}" % (value,)
    except (TypeError, OverflowError):
        raise WrongType(f"printf's {found[0]} cannot print {value!r}") from None


def _dump(call: str, tensor: Tensor, desc: int, count: int, shape_info: ShapeInfo | None) -> None:
    desc, core = whole_number(desc, f"{call}'s number", 0, UINT32_MAX), running_core()
    values = _values(call, tensor, count)
    space = tensor.pointer.allocation.space
    if core.launch.is_mix and OWNER_OF.get(space, core.kind) != core.kind:
        return
    cells = np.array([str(value) for value in values], object)
    if shape_info is not None and (size := get_shape_size(shape_info)):
        if size > max(4 * cells.size, 4096):
            raise InvalidArgument(f"{call} is given {cells.size} elements to show in the shape {shape_info.dims}")
        cells = np.concatenate([cells[:size], ["-"] * (size - cells.size)]).reshape(shape_info.dims)
    body = np.array2string(cells, 120, separator=", ", formatter={"all": str}, threshold=sys.maxsize)
    place = space if space in OWNER_OF else "GM"
    heading = f"DumpTensor: desc={desc}, data_type={tensor.dtype}, position={place}, dump_size={values.size}"
    _write(f"{heading} ({core.pe.whereabouts()})\n{body}\n")


def _values(call: str, tensor: Tensor, count: int) -> NDArray[Any]:
    if not isinstance(tensor, Tensor):
        raise WrongType(f"{call} takes a tensor, not {tensor!r}")
    core, region = running_core(), tensor.pointer.region(whole_number(count, f"{call}'s size", 0, UINT32_MAX))
    core.pipe_barrier(ALL)  # as the hardware's dump does
    values: NDArray[Any] = core.issue(call, S, np.ndarray.copy, (region,), ())
    return values


def _write(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()
