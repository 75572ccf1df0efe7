"""Structs with C layout, such as the tiling that a host hands to its kernel."""

from __future__ import annotations

from typing import Any, ClassVar, Self

import numpy as np

from pyshmem.base.alignment import c_layout
from pyshmem.base.arguments import whole_number
from pyshmem.device._values.scalars import scalar_type
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pointers import as_pointer
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.memory.dtypes import DataType
from pyshmem.memory.pointers import Pointer
from pyshmem.session import this_pe

__all__ = ["Struct", "Field", "StructField"]
__tracebackhide__ = True


def warn_if_narrowed(value: Any, layout: np.dtype[Any], role: str) -> None:
    """A kernel assigns `value` to a field of that layout."""
    if layout.kind in "iu" and isinstance(value, int | np.integer):
        number, span = int(value), 1 << 8 * layout.itemsize
        if not -span // 2 <= number < span:  # a change of sign alone keeps every bit
            kept = np.uint64(number % span).astype(layout)
            warn_hardware(this_pe(), "narrowed-integer", f"{role} ({layout}) is given {number}, and keeps {kept}")


class BaseField:
    """A member of a struct. `name` is its spelling in C++; a default of None means that it has none."""

    layout: np.dtype[Any]
    alignment: int

    def __init__(self, default: Any, name: str | None) -> None:
        self.default, self.name = default, name

    def convert(self, value: Any, role: str) -> Any:
        raise NotImplementedError

    def blank(self) -> Any:
        return 0


class Field(BaseField):
    """A number. A kernel reads it as a runtime scalar of `dtype`. `enum` names its type in C++, and has no effect."""

    def __init__(self, dtype: Any, default: Any = None, name: str | None = None, enum: str | None = None) -> None:
        super().__init__(default, name)
        self.dtype = DataType.of(dtype)
        self.layout, self.alignment = self.dtype.dtype, self.dtype.itemsize
        scalar_type(self.dtype)  # refuses what no core can hold

    def convert(self, value: Any, role: str) -> Any:
        if self.layout.kind in "iu" and RUNNING_AGENT.get() is None:  # a kernel's assignment is a C cast
            limits = np.iinfo(self.layout)
            value = whole_number(value, f"{role} ({self.dtype})", limits.min, limits.max)
        elif not isinstance(value, int | float | np.generic):
            raise WrongType(f"{role} must be a number, not {value!r}")
        else:
            warn_if_narrowed(value, self.layout, role)
        return scalar_type(self.dtype)(value)


class StructField(BaseField):
    """A struct inside a struct. Assigning to it copies."""

    def __init__(self, struct_cls: type[Struct], default: Any = None, name: str | None = None) -> None:
        if not (isinstance(struct_cls, type) and issubclass(struct_cls, Struct)):
            raise WrongType(f"StructField takes a subclass of Struct, not {struct_cls!r}")
        has_defaults = all(field.default is not None for field in struct_cls.struct_fields.values())
        super().__init__(struct_cls() if default is None and has_defaults else default, name)
        self.struct_cls, self.layout, self.alignment = struct_cls, struct_cls._layout, struct_cls._alignment

    def convert(self, value: Any, role: str) -> Any:
        if not isinstance(value, self.struct_cls):
            raise WrongType(f"{role} must be a {self.struct_cls.__name__}, not {type(value).__name__}")
        return value.__copy__()

    def blank(self) -> Any:
        return self.struct_cls()


class Struct:
    """Subclass it with `name = Field(dtype, default)` lines, and construct it by keyword.

    As a kernel's argument, it is copied at the launch, and each core gets a copy of its own.
    """

    struct_fields: ClassVar[dict[str, BaseField]] = {}
    dtype: ClassVar[np.dtype[Any]]  # lets NumPy and host.sizeof take the struct as a type
    _layout: ClassVar[np.dtype[Any]]
    _alignment: ClassVar[int]
    _nested: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls, pack: int = 8, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if pack not in (1, 2, 4, 8, 16):
            raise InvalidArgument(f"a struct's pack must be 1, 2, 4, 8 or 16, not {pack!r}")
        own = {name: field for name, field in vars(cls).items() if isinstance(field, BaseField)}
        cls._lay_out(cls.struct_fields | own, pack)

    @classmethod
    def _lay_out(cls, fields: dict[str, BaseField], pack: int) -> None:
        alignments = [min(field.alignment, pack) for field in fields.values()]
        cls._layout = c_layout(list(fields), [field.layout for field in fields.values()], alignments)
        cls._alignment, cls.struct_fields = max(alignments, default=1), fields
        if "dtype" not in fields:
            cls.dtype = cls._layout
        cls._nested = tuple(name for name, field in fields.items() if isinstance(field, StructField))

    def __init__(self, **fields: Any) -> None:
        if not self.struct_fields:
            raise InvalidArgument(
                f"struct {type(self).__name__} has no fields", fix="add `name = Field(dtype, default)`"
            )
        for name, field in self.struct_fields.items():
            value = fields.pop(name, field.default)
            if value is None and RUNNING_AGENT.get() is None:
                raise InvalidArgument(f"{type(self).__name__} needs a value for `{name}`, which has no default")
            setattr(self, name, field.blank() if value is None else value)
        for name in fields:
            raise self._no_field(name)

    def __setattr__(self, name: str, value: Any) -> None:
        field = self.struct_fields.get(name)
        if field is None:
            raise self._no_field(name)
        vars(self)[name] = field.convert(value, f"{type(self).__name__}.{name}")

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{type(self).__name__} has no field `{name}`", name=name, obj=self)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        values = vars(twin)
        values.update(vars(self))
        for name in self._nested:
            values[name] = values[name].__copy__()
        return twin

    def __setstate__(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            setattr(self, name, value)

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if type(other) is type(self) else NotImplemented

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value}' for name, value in vars(self).items())})"

    def __bytes__(self) -> bytes:
        record = np.zeros(1, self._layout)
        self._fill(record)
        return record.tobytes()

    def pack(self) -> bytes:
        """The bytes that a C compiler would lay out."""
        return bytes(self)

    def as_pointer(self) -> Pointer:
        """A read-only copy of those bytes, so that a struct can be the source of a transfer."""
        return as_pointer(bytes(self), f"a copy of a {type(self).__name__}")

    def _fill(self, record: Any) -> None:
        for name, value in vars(self).items():
            if name in self._nested:
                value._fill(record[name])
            else:
                record[name] = value

    def _no_field(self, name: str) -> InvalidArgument:
        known = ", ".join(self.struct_fields)
        return InvalidArgument(f"{type(self).__name__} has no field `{name}`; its fields are {known}")
