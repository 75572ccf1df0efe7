"""What describes a Matmul: its operands' types and its tiling."""

from dataclasses import dataclass
from typing import Any, Self

from pyshmem.base.arguments import member
from pyshmem.device._values.enums import (
    CubeFormat,
    LayoutMode,
)
from pyshmem.device._values.positions import TPosition
from pyshmem.device._values.structs import Field, Struct
from pyshmem.memory.dtypes import DataType, int32

__all__ = ["MatmulType", "TCubeTiling", "MatmulApiStaticTiling"]


@dataclass(frozen=True)
class MatmulType:
    """Where an operand lives and how it is laid out. `layout` arranges the matrices of a batch."""

    position: TPosition
    format: CubeFormat
    dtype: DataType
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE

    def __post_init__(self) -> None:
        for name, kind in (("position", TPosition), ("format", CubeFormat), ("layout", LayoutMode)):
            object.__setattr__(self, name, member(kind, getattr(self, name), f"MatmulType's {name}"))
        object.__setattr__(self, "dtype", DataType.of(self.dtype))


_SHAPES = """used_core_num m n k_a k_b single_core_m single_core_n single_core_k base_m base_n base_k depth_a1 depth_b1
    step_m step_n is_bias trans_length iterate_order share_mode share_l1_size share_l0c_size share_ub_size"""
_BATCH_SPLIT = "batch_m batch_n single_batch_m single_batch_n"
_BUFFERS_AND_LAYOUTS = """step_k_a step_k_b depth_a_l1_cache_ub depth_b_l1_cache_ub db_l0a db_l0b db_l0c
    a_layout_info_b a_layout_info_s a_layout_info_n a_layout_info_g a_layout_info_d
    b_layout_info_b b_layout_info_s b_layout_info_n b_layout_info_g b_layout_info_d
    c_layout_info_b c_layout_info_s1 c_layout_info_n c_layout_info_g c_layout_info_s2 batch_num"""


def _int32_struct(default: int, *names: str) -> Any:
    return type("TilingFields", (Struct,), {name: Field(int32, default) for name in " ".join(names).split()})


class TCubeTiling(_int32_struct(0, _SHAPES, _BATCH_SPLIT, _BUFFERS_AND_LAYOUTS)):  # type: ignore[misc]
    """How an m x k_a by k_b x n product is cut: into a `single_core_*` part for each core, and `base_*` tiles."""

    __slots__ = ("_transposes",)  # no field of the C struct, so a tiling that travels as bytes loses it

    def __copy__(self) -> Self:
        twin: Self = super().__copy__()
        note_transposes(twin, transposes_of(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self))


def note_transposes(tiling: TCubeTiling, transposes: dict[str, bool]) -> None:
    """Remember the `is_trans` of "a" and "b" that the tiling was computed for."""
    object.__setattr__(tiling, "_transposes", transposes)


def transposes_of(tiling: object) -> dict[str, bool]:
    return getattr(tiling, "_transposes", {})


class MatmulApiStaticTiling(_int32_struct(-1, _SHAPES, _BUFFERS_AND_LAYOUTS, "mx_type_para")):  # type: ignore[misc]
    """A tiling that is fixed before the launch. -1 marks a field that is not."""
