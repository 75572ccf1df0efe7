"""Argument structs: their fields, and which arguments of a launch those can hold."""

from __future__ import annotations

import inspect
from typing import Annotated, Any, get_args, get_origin

import numpy as np

from pyshmem.device._values.scalars import is_runtime, plain, scalar_type
from pyshmem.device._values.structs import BaseField, Field, Struct, StructField
from pyshmem.errors import Error, InvalidArgument, InvalidState, WrongType
from pyshmem.memory.dtypes import DataType, float32, int8, int32
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True

GM_ADDR = Pointer
SLOT = 4  # bytes; no argument of a launch takes fewer
_WIDEST_ALIGNMENT = 64
_PYTHON_TYPES = {int: int32, float: float32, bool: int8}  # as they reach a kernel

FieldType = DataType | type[Pointer] | type[Struct]


class alignas:
    """`alignas(4, asc.int16)`, `alignas(4)(asc.int16)` or `Annotated[np.int16, alignas(4)]` as a field's type."""

    def __init__(self, alignment: int, dtype: Any = None) -> None:
        if type(alignment) is not int or alignment not in (1, 2, 4, 8, 16, 32, 64):
            raise InvalidArgument(f"alignas takes a power of two up to 64 and then a type, not {alignment!r}")
        self.alignment, self.declared = alignment, dtype

    def __call__(self, dtype: Any) -> alignas:
        return alignas(self.alignment, dtype)


class AddressField(BaseField):
    """A `GM_ADDR`. It holds the pointer itself, as an address alone would lose its bounds and its element type."""

    layout, alignment = np.dtype(np.uint64), 8

    def convert(self, value: Any, role: str) -> Any:
        return value


class ArgumentStruct(Struct):
    """Subclass it with one `name: type` line for each parameter of the kernel, in order.

    A type is `GM_ADDR`, a dtype, an `asc.Struct`, or `alignas(4, dtype)`. The class's `dtype` is its C layout.
    """

    def __init_subclass__(cls) -> None:
        cls._lay_out(fields_of(cls), _WIDEST_ALIGNMENT)

    def __setattr__(self, name: str, value: Any) -> None:
        raise InvalidState(f"a sub-function's arguments are const, so `{name}` cannot be set", fix="use a variable")


def fields_of(struct: type) -> dict[str, BaseField]:
    """The fields of any class that declares them in order."""
    return {name: _field(struct.__name__, name, declared) for name, declared in _declarations(struct).items()}


def filled(struct: type, fields: dict[str, BaseField], arguments: list[Any]) -> Any:
    """One core's copy of a launch's arguments, with the fields' types."""
    values = {name: field.convert(value, name) for (name, field), value in zip(fields.items(), arguments, strict=True)}
    if issubclass(struct, tuple):
        return struct(*values.values())
    args: Any = object.__new__(struct)
    for name, value in values.items():
        object.__setattr__(args, name, value)
    return args


def misfit(field: BaseField, value: Any) -> bool:
    """Whether the field would read something other than this argument."""
    wanted: Any = field_type(field)
    if wanted is Pointer:
        return not isinstance(value, Pointer | None)
    if not isinstance(wanted, DataType):
        return not isinstance(value, wanted)
    if not isinstance(value, int | float) or isinstance(value, float) != wanted.is_float():
        return True
    # A Python number has no C type of its own: it reaches a launch as one of these, and takes the parameter's.
    if is_runtime(value) and (given := value.dtype) not in _PYTHON_TYPES.values():  # type: ignore[union-attr]
        return given is not wanted
    return wanted.is_int() and not np.iinfo(wanted.dtype).min <= plain(value) <= np.iinfo(wanted.dtype).max


def field_type(declared: Any) -> FieldType | None:
    """What an annotation or a field stands for, if a struct can hold it."""
    if isinstance(declared, Field):
        return declared.dtype
    if isinstance(declared, StructField):
        return declared.struct_cls
    if isinstance(declared, AddressField):
        return Pointer
    if isinstance(declared, type) and issubclass(declared, Pointer | Struct):
        return None if issubclass(declared, ArgumentStruct) else declared
    try:
        dtype = DataType.of(_PYTHON_TYPES[declared] if is_python_number(declared) else declared)
        scalar_type(dtype)
    except (Error, TypeError):
        return None
    return dtype


def is_python_number(declared: Any) -> bool:
    return any(declared is kind for kind in _PYTHON_TYPES)  # a dtype can equal one of them


def type_name(declared: Any) -> str:
    kind = field_type(declared) or declared
    return kind.name if isinstance(kind, DataType) else "GM_ADDR" if kind is Pointer else str(kind.__name__)


def resolved(annotation: Any, names: dict[str, Any]) -> Any:
    """Under `from __future__ import annotations` it is a string, which stays one if it names nothing known."""
    try:
        return eval(annotation, dict(names)) if isinstance(annotation, str) else annotation
    except NameError:
        return annotation


def _declarations(struct: type) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for owner in reversed(struct.__mro__):
        if owner in (Struct, ArgumentStruct):
            continue
        notes, names = inspect.get_annotations(owner), getattr(inspect.getmodule(owner), "__dict__", {})
        found |= {name: resolved(note, names) for name, note in notes.items()}
        for name, value in vars(owner).items():
            if name not in notes and name != "dtype" and _is_declaration(value):
                if notes:
                    raise WrongType(
                        f"struct {owner.__name__} mixes `name: type` and `name = type`, so its order is lost",
                        fix=f"write `{name}: ...`",
                    )
                found[name] = value
    return found


def _is_declaration(value: Any) -> bool:
    return value is Pointer or isinstance(value, BaseField | alignas | DataType)


def _field(struct: str, name: str, declared: Any) -> BaseField:
    alignment = 1
    if get_origin(declared) is Annotated:
        declared, *notes = get_args(declared)
        alignment = max((note.alignment for note in notes if isinstance(note, alignas)), default=1)
    if isinstance(declared, alignas):
        declared, alignment = declared.declared, declared.alignment
    kind = field_type(declared)
    if kind is None:
        raise WrongType(
            f"SuperKernel rule 3: field `{name}` of {struct} is declared as {declared!r}, which has no C layout",
            fix="use sk.GM_ADDR, a dtype such as asc.uint32, sk.alignas(4, dtype) or an asc.Struct",
        )
    field: BaseField
    if isinstance(kind, DataType):
        field = Field(kind)
    else:
        field = StructField(kind) if issubclass(kind, Struct) else AddressField(None, None)
    field.alignment = max(alignment, field.alignment)
    return field
