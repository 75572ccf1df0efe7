"""The forms of data_copy that change a matrix's layout."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from pyshmem.base.alignment import ceil_div
from pyshmem.base.arguments import UINT12_MAX, UINT16_MAX
from pyshmem.base.pipes import MTE2, MTE3
from pyshmem.device._instructions.atomic_mode import AtomicMode
from pyshmem.device._instructions.cube_operands import fields, operand, require_one_type
from pyshmem.device._values.positions import GM
from pyshmem.device._values.tensors import Tensor
from pyshmem.errors import InvalidArgument, Misaligned, NotModelled
from pyshmem.machine.core import running_core
from pyshmem.machine.layouts import LINE_BYTES, LINES, as_lines, c0

__all__ = ["Nd2NzParams", "Nz2NdParamsFull"]
__tracebackhide__ = True


@dataclass(slots=True)
class Nd2NzParams:
    """`nd_num` row-major matrices of `n_value` rows and `d_value` columns, with a row every `src_d_value` elements.

    Element (r, c) lands in 32-byte block `c // C0 * dst_nz_c0_stride + r * dst_nz_n_stride`, and zeros fill a row's
    last block. The matrix strides count elements.
    """

    nd_num: int
    n_value: int
    d_value: int
    src_nd_matrix_stride: int
    src_d_value: int
    dst_nz_c0_stride: int
    dst_nz_n_stride: int
    dst_nz_matrix_stride: int

    def run_copy(self, dst: Tensor, src: Tensor) -> None:
        call = "data_copy with Nd2NzParams"
        source, origin = operand(call, "src", src, GM, "UB")
        if origin != GM:
            raise NotModelled(f"{call} from UB is not modelled", fix="pass the matrix through global memory")
        target, _ = operand(call, "dst", dst, "L1", "UB")
        require_one_type(call, target, source)
        count, rows, columns, src_step, pitch, strip_step, row_step, dst_step = fields(
            self,
            nd_num=UINT12_MAX,
            n_value=16384,
            d_value=UINT16_MAX,
            src_nd_matrix_stride=UINT16_MAX,
            src_d_value=UINT16_MAX,
            dst_nz_c0_stride=16384,
            dst_nz_n_stride=16384,
            dst_nz_matrix_stride=UINT16_MAX,
        )
        line, size = c0(source.dtype), source.dtype.itemsize
        if count > 1 and dst_step % line:
            raise Misaligned(f"Nd2NzParams.dst_nz_matrix_stride must be a multiple of {line}, but it is {dst_step}")
        if count and rows and columns:
            reads = source.strided((count, rows, columns), (src_step * size, pitch * size, size))
            writes = target.strided(
                (count, rows, ceil_div(columns, line), line),
                (dst_step * size, row_step * LINE_BYTES, strip_step * LINE_BYTES, size),
            )
            running_core().issue("data_copy", MTE2, _cut_into_lines, (reads,), (writes,))


def _cut_into_lines(matrices: NDArray[Any], lines: NDArray[Any]) -> None:
    count, rows, _, line = lines.shape
    whole, rest = divmod(matrices.shape[2], line)
    as_lines(lines[:, :, :whole])[...] = as_lines(matrices[:, :, : whole * line].reshape(count, rows, whole, line))
    if rest:
        lines[:, :, whole, :rest] = matrices[:, :, whole * line :]
        lines[:, :, whole, rest:] = 0


@dataclass(slots=True)
class Nz2NdParamsFull:
    """`nd_num` matrices of `n_value` rows and `d_value` columns, in UB as strips of 16 columns, go out row-major.

    `src_n_stride` counts rows between strips, `src_nd_matrix_stride` 256 elements, and the other two elements.
    """

    nd_num: int
    n_value: int
    d_value: int
    src_nd_matrix_stride: int
    src_n_stride: int
    dst_d_stride: int
    dst_nd_matrix_stride: int

    def run_copy(self, dst: Tensor, src: Tensor) -> None:
        call, core = "data_copy with Nz2NdParamsFull", running_core()
        source, _ = operand(call, "src", src, "UB")
        target, _ = operand(call, "dst", dst, GM)
        require_one_type(call, target, source)
        count, rows, columns, src_step, strip_step, pitch, dst_step = fields(
            self,
            nd_num=UINT12_MAX,
            n_value=8192,
            d_value=8192,
            src_nd_matrix_stride=512,
            src_n_stride=4096,
            dst_d_stride=UINT16_MAX,
            dst_nd_matrix_stride=UINT16_MAX,
        )
        if columns % LINES:
            raise InvalidArgument(f"Nz2NdParamsFull.d_value must be a multiple of {LINES}, but it is {columns}")
        if count and rows and columns:
            shape, size = (count, rows, columns // LINES, LINES), source.dtype.itemsize
            line = LINES * size
            reads = source.strided(shape, (src_step * LINES * line, line, strip_step * line, size))
            writes = target.strided(shape, (dst_step * size, pitch * size, line, size))
            core.issue("data_copy", MTE3, core.state(AtomicMode).store_action(call, target.dtype), (reads,), (writes,))
