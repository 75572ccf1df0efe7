"""Dispatch policies. A policy chooses the BlockMmad, and its ScheduleType then chooses the GemmUniversal."""

from enum import IntEnum
from functools import cache
from typing import Any, ClassVar

from pyshmem.base.arguments import whole_number
from pyshmem.device.blaze._templates import Template, name_of
from pyshmem.errors import NotModelled, WrongType

__all__ = [
    "NONE_FULL_LOAD_MODE",
    "NO_FULL_LOAD_MODE",
    "A_FULL_LOAD_MODE",
    "B_FULL_LOAD_MODE",
    "FusedOpType",
    "QuantMode",
    "KernelMmadMultiBlockBasic",
    "KernelMmadMultiBlockAFullLoad",
    "KernelMmadMultiBlockBFullLoad",
    "KernelMultiBlockStreamK",
    "KernelMmadWithScaleFixpipeQuant",
    "KernelMmadWithScaleMix",
    "DispatchPolicy",
    "MatmulMultiBlockPolicy",
    "MatmulMultiBlockBasic",
    "MatmulMultiBlockBasicSplitK",
    "MatmulMultiBlockAFullLoad",
    "MatmulMultiBlockBFullLoad",
    "MatmulMultiBlockWithStreamK",
    "MatmulWithScaleFixpipeQuant",
    "MatmulWithScaleMix",
    "MatmulWithScaleMx",
    "MatmulWithWeightQuantMx",
    "GroupedMatmulWithScaleMx",
]
__tracebackhide__ = True

NONE_FULL_LOAD_MODE, A_FULL_LOAD_MODE, B_FULL_LOAD_MODE = 0, 1, 2
NO_FULL_LOAD_MODE = NONE_FULL_LOAD_MODE


class FusedOpType(IntEnum):
    OP_TYPE_EMPTY = 0
    OP_TYPE_ADD = 1
    OP_TYPE_MUL = 2
    OP_TYPE_RELU = 5


class QuantMode(IntEnum):
    DEFAULT = 0
    PERTENSOR_MODE = 1
    PERCHANNEL_MODE = 2
    PERTOKEN_MODE = 4
    MX_PERGROUP_MODE = 8
    PERBLOCK_MODE = 16
    PERGROUP_MODE = 32


class KernelMmadMultiBlockBasic:
    """Each cube core writes its own tiles."""


class KernelMmadMultiBlockAFullLoad:
    """The same, with A kept in L1."""


class KernelMmadMultiBlockBFullLoad:
    """The same, with B kept in L1."""


class KernelMultiBlockStreamK:
    """Cube cores share the last tiles along K, and vector cores add their parts."""


class KernelMmadWithScaleFixpipeQuant:
    """Each cube core scales its own tiles as it writes them."""


class KernelMmadWithScaleMix:
    """Vector cores scale the tiles."""


class DispatchPolicy(Template):
    """A subclass names its `ScheduleType`. `Policy[full_load_mode, fused_op_type]` is a subclass with those."""

    PARAMETERS = ("full_load_mode", "fused_op_type")
    ScheduleType: ClassVar[type]
    full_load_mode: ClassVar[int] = NONE_FULL_LOAD_MODE
    fused_op_type: ClassVar[int] = FusedOpType.OP_TYPE_EMPTY

    def __class_getitem__(cls, arguments: Any) -> Any:
        given = arguments if isinstance(arguments, tuple) else (arguments,)
        policy: Any = cls
        return _variant(policy, tuple(whole_number(value, f"an argument of {cls.__name__}") for value in given))

    @classmethod
    def _specialise(cls, values: dict[str, Any]) -> type:
        whole_number(values.get("full_load_mode", 0), f"{cls.__name__}'s full_load_mode", 0, B_FULL_LOAD_MODE)
        return cls


@cache
def _variant(policy: Any, arguments: tuple[int, ...]) -> Any:
    """`Policy[0]` must be one class wherever it is written, as a BlockMmad may be bound to it."""
    return super(DispatchPolicy, policy).__class_getitem__(arguments)


class MatmulMultiBlockPolicy(DispatchPolicy):
    """The base of the policies that the stock BlockMmad serves."""

    ScheduleType: ClassVar[type] = KernelMmadMultiBlockBasic


class MatmulMultiBlockBasic(MatmulMultiBlockPolicy):
    """Both operands stream through L1."""


class MatmulMultiBlockBasicSplitK(MatmulMultiBlockPolicy):
    """A core sums each chunk of K apart, and adds it to C."""


class MatmulMultiBlockAFullLoad(MatmulMultiBlockPolicy):
    ScheduleType = KernelMmadMultiBlockAFullLoad
    full_load_mode = A_FULL_LOAD_MODE


class MatmulMultiBlockBFullLoad(MatmulMultiBlockPolicy):
    ScheduleType = KernelMmadMultiBlockBFullLoad
    full_load_mode = B_FULL_LOAD_MODE


class MatmulMultiBlockWithStreamK(MatmulMultiBlockPolicy):
    ScheduleType = KernelMultiBlockStreamK


class MatmulWithScaleFixpipeQuant(MatmulMultiBlockPolicy):
    ScheduleType = KernelMmadWithScaleFixpipeQuant


class MatmulWithScaleMix(MatmulMultiBlockPolicy):
    ScheduleType = KernelMmadWithScaleMix


class _Microscaled(DispatchPolicy):
    """Not modelled: the MX formats, with a scale for every 32 elements of K."""


class MatmulWithScaleMx(_Microscaled):
    pass


class MatmulWithWeightQuantMx(_Microscaled):
    pass


class GroupedMatmulWithScaleMx(_Microscaled):
    pass


def checked_policy(policy: Any) -> Any:
    """A policy's class. It need not inherit from DispatchPolicy."""
    kind = type(policy) if isinstance(policy, DispatchPolicy) else policy
    if isinstance(kind, type) and issubclass(kind, _Microscaled):
        raise NotModelled(f"{kind.__name__} is not modelled, like all MX formats", fix="use int8 with scales")
    if not isinstance(kind, type) or not isinstance(getattr(kind, "ScheduleType", None), type):
        raise WrongType(
            f"a dispatch policy is a class with a ScheduleType, and {name_of(policy)} is not one",
            fix="subclass blaze.DispatchPolicy, and set ScheduleType to an empty class",
        )
    resident_operand(kind)
    if (fused := getattr(kind, "fused_op_type", 0)) not in (FusedOpType.OP_TYPE_EMPTY, FusedOpType.OP_TYPE_RELU):
        raise NotModelled(
            f"{kind.__name__} has fused_op_type {fused}, but only OP_TYPE_RELU is modelled",
            fix="add or multiply in the epilogue of a MatmulKernelFused",
        )
    return kind


def has_relu(policy: type) -> bool:
    return getattr(policy, "fused_op_type", None) == FusedOpType.OP_TYPE_RELU


def resident_operand(policy: type) -> str:
    """Which operand stays in L1: "A", "B" or "". The most derived class with one of the mode's spellings decides."""
    names = ("full_load_mode", "FULL_LOAD_MODE", "fullLoadMode")
    modes = (vars(owner)[name] for owner in policy.__mro__ for name in names if name in vars(owner))
    return ("", "A", "B")[whole_number(next(modes, 0), f"{policy.__name__}'s full_load_mode", 0, B_FULL_LOAD_MODE)]
