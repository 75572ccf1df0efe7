"""Names that exist, so that programs import, and raise NotModelled when they are used."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from pyshmem.base.missing import Refusals, refusal

__tracebackhide__ = True

_REGISTERS = """Vf MaskPattern MergeMode ReduceMode CompareMode DuplicatePos CastLayout VFRoundMode SaturateMode BinType
    HistType SqueezeMode PackPart MaskWidth LoadDist StoreDist DataCopyMode MemBarMode IndexOrder"""
_COMPILER = "function inline program kernel KernelDef parse loads parse_program loads_program MemRef Scalar"
_INSTRUCTIONS = """get_spr rem rems ors xors subc addsc subsc sel sels cmp cmps reshape full
    ub_copy store_fp move_fp fillpad_inplace fillpad_expand matmul_bias gemv gemv_acc gemv_bias row_prod col_prod
    row_reduce col_reduce row_expand col_expand row_expand_add col_expand_add row_expand_expdif col_expand_expdif
    row_expand_binop col_expand_binop"""


@dataclass(frozen=True)
class _PipelineConfig:
    preload: int = 2
    sync_only: bool = False


class _Pipeline(SimpleNamespace):
    """Not modelled: a kernel with `pipeline=` can be defined, but not launched."""


_NAMES: dict[str, Any] = {
    "pipeline": _Pipeline(PipelineConfig=_PipelineConfig, stage=lambda function: function),
    "FunctionType": Refusals("pl.FunctionType"),
    **{name: Refusals(f"pl.{name}", 'use tile calls, or mode="simt"') for name in _REGISTERS.split()},
    **{name: refusal(f"pl.{name}", "use pl.jit, and call plain functions from it") for name in _COMPILER.split()},
    **{name: refusal(f"pl.{name}", "use other tile calls, or a SIMT function") for name in _INSTRUCTIONS.split()},
}
globals().update(_NAMES)
__all__ = [*_NAMES]
