"""`data_copy`, which moves whole 32-byte blocks."""

from typing import Any

from pyshmem.base.arguments import UINT16_MAX, UINT32_MAX, whole_number
from pyshmem.device.asc._copy.params import DataCopyEnhancedParams, DataCopyParams
from pyshmem.device.asc._copy.routes import PLAIN_COPIES, CopyRoute, rows
from pyshmem.device.asc._tensors import BLOCK, Tensor
from pyshmem.errors import WrongType

__all__ = ["data_copy"]
__tracebackhide__ = True

MOST_BLOCKS = 4095
_BIAS_BLOCK = 64  # bytes
_PARAMS_KEYWORDS = ("repeat_params", "intri_params", "params", "slice_list1")
_FORMS = "a count, DataCopyParams, two lists of SliceInfo, Nd2NzParams, Nz2NdParamsFull or DataCopyCO12DstParams"


def data_copy(dst: Tensor, src: Tensor, count: Any = None, *more: Any, **named: Any) -> None:
    """Copy with no change of dtype. After the tensors comes one of:

    - `count`, in elements, which is rounded down to whole 32-byte blocks;
    - `repeat_params`, a DataCopyParams, perhaps with `enhanced_params`;
    - `slice_list1`, `slice_list2` and `dim_value`: the slices of `dst` and `src`;
    - `intri_params`, to change between the ND and NZ layouts or to leave L0C.
    """
    if more or named or not PLAIN_COPIES.counted(dst, src, count):
        _copy_by_form(dst, src, count, more, named)


def _copy_by_form(dst: Tensor, src: Tensor, form: Any, more: tuple[Any, ...], named: dict[str, Any]) -> None:
    for keyword in _PARAMS_KEYWORDS:
        if form is None:
            form = named.pop(keyword, None)
    if isinstance(form, list | tuple):
        from pyshmem.device.asc._copy.sliced import copy_slices

        copy_slices(dst, src, form, *more, **named)
        return
    others = [*more, *named.values()]
    if isinstance(form, DataCopyParams) and named.keys() <= {"enhanced_params"}:
        others = others[1:] if others and isinstance(others[0], DataCopyEnhancedParams) else others
    if others or not (isinstance(form, DataCopyParams) or hasattr(form, "run_copy") or hasattr(form, "__index__")):
        given = [repr(value) for value in (form, *more) if value is not None] + [f"{name}=..." for name in named]
        raise WrongType(f"data_copy takes {_FORMS}, but is given {', '.join(given) or 'none'}")
    if isinstance(form, DataCopyParams):
        _copy_blocks(CopyRoute("data_copy", dst, src), form)
    elif hasattr(form, "run_copy"):  # the params of the cube core's layouts bring their own copies
        form.run_copy(dst, src)
    else:
        _copy_count(CopyRoute("data_copy", dst, src), form)


def _copy_count(route: CopyRoute, count: int) -> None:
    count, dtype = whole_number(count, "data_copy's count", 0, UINT32_MAX), route.source.dtype
    moved = count if route.memories[1] == "BIAS" else count - count % (BLOCK // dtype.itemsize)
    if moved != count:
        route.core.pe.warn(
            "partial block",
            f"data_copy of {count} {dtype} elements copies only {moved}, as it moves whole 32-byte blocks; "
            "data_copy_pad moves any number",
        )
    if moved:
        route.issue(route.source.region(moved), route.target.region(moved))


def _copy_blocks(route: CopyRoute, params: DataCopyParams) -> None:
    count = whole_number(params.block_count, "DataCopyParams.block_count", 0, MOST_BLOCKS)
    units = whole_number(params.block_len, "DataCopyParams.block_len", 0, UINT16_MAX)
    source_gap = whole_number(params.src_stride, "DataCopyParams.src_stride", 0, UINT16_MAX)
    target_gap = whole_number(params.dst_stride, "DataCopyParams.dst_stride", 0, UINT16_MAX)
    if count and units:
        source, target = route.source, route.target
        unit = _BIAS_BLOCK if route.memories[1] == "BIAS" else BLOCK
        length = units * unit // source.dtype.itemsize
        if count == 1 or source_gap == target_gap == 0:
            route.issue(source.region(count * length), target.region(count * length))
        else:
            route.issue(
                rows(source, count, length, units * unit + source_gap * BLOCK),
                rows(target, count, length, length * target.dtype.itemsize + target_gap * unit),
            )
