"""The checks that every cube instruction makes of its operands."""

from collections.abc import Mapping
from operator import index
from typing import Any

from pyshmem.base.arguments import whole_number
from pyshmem.device._values.positions import GM
from pyshmem.device._values.tensors import Tensor
from pyshmem.errors import InvalidArgument, KernelError, WrongType
from pyshmem.machine.core import Core
from pyshmem.machine.local_memory import require_aligned
from pyshmem.memory.pointers import Pointer
from pyshmem.memory.spaces import ALIGNMENTS

_POSITIONS = {GM: "a GlobalTensor", "UB": "VECIN, VECOUT or VECCALC", "L1": "A1, B1 or C1", "L0A": "A2", "L0B": "B2"}
_POSITIONS |= {"L0C": "CO1", "BIAS": "C2", "SCALING": "C2PIPE2GM"}


def operand(call: str, role: str, tensor: Any, *memories: str) -> tuple[Pointer, str]:
    """A tensor's aligned address and its memory, which must be one of `memories`."""
    if not isinstance(tensor, Tensor):
        raise WrongType(f"{call}'s {role} must be a tensor, not {type(tensor).__name__}")
    pointer = tensor.pointer
    buffer = pointer.allocation
    memory = buffer.space if buffer.space in ALIGNMENTS else GM
    if memory not in memories:
        wanted = " or ".join(f"{name} ({_POSITIONS[name]})" for name in memories)
        raise InvalidArgument(f"{call}'s {role} must be in {wanted}, but it is in {memory}")
    if memory != GM and (buffer.offset + pointer.offset) % ALIGNMENTS[memory]:
        require_aligned(call, pointer)
    return pointer, memory


def require_one_type(call: str, target: Pointer, source: Pointer) -> None:
    if target.dtype is not source.dtype:
        raise WrongType(f"{call} cannot convert {source.dtype} to {target.dtype}")


def require_950(core: Core, call: str) -> None:
    if core.launch.chip.generation != "A5":
        raise KernelError(f"the {core.launch.chip.name} has no {call}", fix="simulate a 950 with PYSHMEM_CHIP=950")


def wrong_params(call: str, params: object, *kinds: type) -> WrongType:
    return WrongType(f"{call} takes {' or '.join(kind.__name__ for kind in kinds)}, not {type(params).__name__}")


def fields(params: object, **limits: int) -> list[int]:
    """The named fields of a parameter struct as plain integers, each from 0 to its limit."""
    try:
        values = [index(getattr(params, name)) for name in limits]
    except TypeError:
        return _checked_fields(params, limits)
    for value, limit in zip(values, limits.values(), strict=True):
        if not 0 <= value <= limit:
            return _checked_fields(params, limits)
    return values


def _checked_fields(params: object, limits: Mapping[str, int]) -> list[int]:
    kind = type(params).__name__
    return [whole_number(getattr(params, name), f"{kind}.{name}", 0, limit) for name, limit in limits.items()]


def unit_flag_of(params: Any) -> int:
    flag = whole_number(params.unit_flag or 0, f"{type(params).__name__}.unit_flag")
    if flag not in (0, 2, 3):
        raise InvalidArgument(f"{type(params).__name__}.unit_flag must be 0, 2 or 3, but it is {flag}")
    return flag
