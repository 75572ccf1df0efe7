"""Printing tensors and time stamps from a kernel."""

import sys

import numpy as np

from pyshmem.base.arguments import UINT32_MAX, whole_number
from pyshmem.base.pipes import OWNER_OF
from pyshmem.device._instructions.printf import write_now
from pyshmem.device._values.shapes import ShapeInfo, get_shape_size
from pyshmem.device._values.tensors import Tensor, values_of
from pyshmem.device.asc._registers import get_system_cycle
from pyshmem.errors import InvalidArgument
from pyshmem.machine.core import running_core

__all__ = ["dump_tensor", "dump_acc_chk_point", "print_time_stamp"]
__tracebackhide__ = True


def dump_tensor(tensor: Tensor, desc: int, dump_size: int, shape_info: ShapeInfo | None = None) -> None:
    """Print the first `dump_size` elements under a heading with the number `desc`, in a shape if one is given."""
    _dump("dump_tensor", tensor, desc, dump_size, shape_info)


def dump_acc_chk_point(tensor: Tensor, index: int, count_off: int, dump_size: int) -> None:
    """As `dump_tensor`, from element `count_off`."""
    offset = whole_number(count_off, "dump_acc_chk_point's count_off", 0, UINT32_MAX)
    _dump("dump_acc_chk_point", tensor[offset:] if isinstance(tensor, Tensor) else tensor, index, dump_size, None)


def print_time_stamp(desc_id: int) -> None:
    mark, core = whole_number(desc_id, "print_time_stamp's desc_id", 0, UINT32_MAX), running_core()
    write_now(f"TimeStamp: desc_id={mark}, cycle={get_system_cycle()} ({core.pe.whereabouts()})\n")


def _dump(call: str, tensor: Tensor, desc: int, count: int, shape_info: ShapeInfo | None) -> None:
    desc, core = whole_number(desc, f"{call}'s number", 0, UINT32_MAX), running_core()
    values = values_of(call, tensor, count)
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
    write_now(f"{heading} ({core.pe.whereabouts()})\n{body}\n")
