"""Argument structs: their C layout, and the trip of a launch's arguments through their bytes."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, get_args, get_origin

import numpy as np

from pyshmem.base.alignment import c_layout
from pyshmem.device._scalars import is_runtime, number, plain, scalar_type
from pyshmem.device.asc import _struct
from pyshmem.errors import Error, InvalidArgument, InvalidState, WrongType
from pyshmem.memory.dtypes import DataType, float32, int8, int32
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True

GM_ADDR = Pointer
SLOT = 4  # bytes; no argument of a launch takes fewer
_ADDRESS = np.dtype(np.uint64)
_PYTHON_TYPES = {int: int32, float: float32, bool: int8}  # as they reach a kernel

FieldType = DataType | type[Pointer] | type[_struct.Struct]


class alignas:
    """`alignas(4, asc.int16)`, `alignas(4)(asc.int16)` or `Annotated[np.int16, alignas(4)]` as a field's type."""

    def __init__(self, alignment: int, dtype: Any = None) -> None:
        if type(alignment) is not int or alignment not in (1, 2, 4, 8, 16, 32, 64):
            raise InvalidArgument(f"alignas takes a power of two up to 64 and then a type, not {alignment!r}")
        self.alignment, self.declared = alignment, dtype

    def __call__(self, dtype: Any) -> alignas:
        return alignas(self.alignment, dtype)


class Field(NamedTuple):
    name: str
    type: FieldType
    alignment: int

    @property
    def storage(self) -> np.dtype[Any]:
        return _storage(self.type)

    @property
    def type_name(self) -> str:
        return type_name(self.type)


class Layout:
    """The fields of any class that declares them in order, laid out as a C compiler would."""

    def __init__(self, struct: type) -> None:
        self.struct, self.name = struct, struct.__name__
        self.fields = [_field(self.name, *item) for item in _declarations(struct).items()]
        names, formats = [field.name for field in self.fields], [field.storage for field in self.fields]
        self.dtype = c_layout(names, formats, [field.alignment for field in self.fields])


class Struct:
    """Subclass it with one `name: type` line for each parameter of the kernel, in order.

    A type is `GM_ADDR`, a dtype, an `asc.Struct`, or `alignas(4, dtype)`. The class's `dtype` is its C layout.
    """

    dtype: ClassVar[np.dtype[Any]]

    def __init_subclass__(cls) -> None:
        layout = Layout(cls)
        if "dtype" not in (layout.dtype.names or ()):
            cls.dtype = layout.dtype

    def __setattr__(self, name: str, value: Any) -> None:
        raise InvalidState(f"a sub-function's arguments are const, so `{name}` cannot be set", fix="use a variable")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value}' for name, value in vars(self).items())})"


class Packed:
    """A launch's arguments as the bytes of a struct."""

    def __init__(self, layout: Layout, values: Sequence[Any]) -> None:
        self._layout, record = layout, np.zeros(1, layout.dtype)
        self._origins: dict[str, Pointer] = {}  # an address alone would lose its bounds and its element type
        for field, value in zip(layout.fields, values, strict=True):
            if isinstance(value, Pointer):
                self._origins[field.name], value = value, int(value)
            elif isinstance(value, _struct.Struct):
                value = np.frombuffer(bytes(value), field.storage)
            record[field.name] = 0 if value is None else value
        self._bytes = record.tobytes()

    def unpack(self) -> Any:
        """One core's view of the struct."""
        struct, record = self._layout.struct, np.frombuffer(self._bytes, self._layout.dtype)[0]
        values = {field.name: self._load(field, record[field.name]) for field in self._layout.fields}
        if issubclass(struct, tuple):
            return struct(*values.values())
        args: Any = object.__new__(struct)
        for name, value in values.items():
            object.__setattr__(args, name, value)
        return args

    def _load(self, field: Field, stored: Any) -> Any:
        if field.type is not Pointer:
            return _loaded(field.type, stored)
        origin = self._origins.get(field.name)
        if origin is None:
            return None
        return Pointer(origin.allocation, int(stored) - origin.allocation.address, origin.dtype)


def misfit(field: Field, value: Any) -> bool:
    """Whether the field would read something other than this argument."""
    wanted = field.type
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
    """What an annotation or an `asc.Field` stands for, if a struct can hold it."""
    if isinstance(declared, _struct.Field):
        return declared.dtype
    if isinstance(declared, _struct.StructField):
        return declared.struct_cls
    if isinstance(declared, type) and issubclass(declared, Pointer | _struct.Struct):
        return declared
    try:
        dtype = DataType.of(_PYTHON_TYPES[declared] if is_python_number(declared) else declared)
        scalar_type(dtype)
    except (Error, TypeError):
        return None
    return dtype


def is_python_number(declared: Any) -> bool:
    return any(declared is kind for kind in _PYTHON_TYPES)  # a dtype can equal one of them


def type_name(kind: FieldType) -> str:
    return kind.name if isinstance(kind, DataType) else "GM_ADDR" if kind is Pointer else kind.__name__


def resolved(annotation: Any, names: dict[str, Any]) -> Any:
    """Under `from __future__ import annotations` it is a string, which stays one if it names nothing known."""
    try:
        return eval(annotation, dict(names)) if isinstance(annotation, str) else annotation
    except NameError:
        return annotation


def _declarations(struct: type) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for owner in reversed(struct.__mro__):
        if owner in (Struct, _struct.Struct):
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
    return value is Pointer or isinstance(value, _struct.BaseField | alignas | DataType)


def _field(struct: str, name: str, declared: Any) -> Field:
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
    return Field(name, kind, max(alignment, getattr(kind, "_alignment", None) or _storage(kind).itemsize))


def _storage(kind: FieldType) -> np.dtype[Any]:
    if isinstance(kind, DataType):
        return kind.dtype
    return kind._layout if issubclass(kind, _struct.Struct) else _ADDRESS


def _loaded(kind: Any, stored: Any) -> Any:
    if isinstance(kind, DataType):
        return number(stored.item(), kind)
    struct = object.__new__(kind)
    vars(struct).update({name: _loaded(field_type(field), stored[name]) for name, field in kind.struct_fields.items()})
    return struct
