"""A compiled kernel: packing a launch's arguments, and running it on the cores."""

import ctypes
import operator
import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from pyshmem.base.chips import DEFAULT_950, DEFAULT_CHIP
from pyshmem.base.pipes import KernelType
from pyshmem.base.text import counted
from pyshmem.cpp import _addresses
from pyshmem.cpp._abi import CPP_TYPES, DTYPES, KernelEntry, Kind, Parameter
from pyshmem.cpp._bridge import NativeStack, catch_crashes
from pyshmem.cpp._stacks import run_on
from pyshmem.device._jit.kernels import blocks_and_stream
from pyshmem.device._jit.parameters import runtime_argument
from pyshmem.errors import InvalidArgument, InvalidState, WrongType
from pyshmem.machine.fusion.members import BINDING, SCHEDMODE, Binding, Mask, Split
from pyshmem.machine.launch import Launch
from pyshmem.machine.unawaited import names_null_stream
from pyshmem.memory.dtypes import DataType, uint8
from pyshmem.memory.pointers import Pointer
from pyshmem.session import this_npu

__tracebackhide__ = True


class _Body:
    """A function with one launch's arguments, of which each core gets its own copy."""

    def __init__(self, function: int, packed: bytes, pointers: tuple[Pointer, ...]) -> None:
        self._function, self._packed, self._pointers = function, packed, pointers

    def __call__(self) -> None:
        stack = NativeStack(self._pointers)
        run_on(stack, stack.run_kernel, self._function, self._packed)

    def running(self, function: int) -> "_Body":
        return _Body(function, self._packed, self._pointers)


class CppKernel:
    """`kernel[blocks](...)` or `kernel[blocks, stream](...)` launches it."""

    def __init__(self, record: KernelEntry) -> None:
        self._record, self._type = record, KernelType(record.type)
        self.__name__: str = record.name.decode()
        names = record.parameter_names.decode().split()
        if len(names) != record.count:  # one of them is a pack
            names = [f"#{at + 1}" for at in range(record.count)]
        self._parameters: dict[str, Parameter] = {name: record.parameters[at] for at, name in enumerate(names)}
        self.source: tuple[Callable[..., CppKernel], tuple[Any, ...]] | None = None  # how another process gets it
        if record.split_count:
            setattr(self, BINDING, _Bound(record, names))
        if record.schedmode:
            setattr(self, SCHEDMODE, record.schedmode)

    def __repr__(self) -> str:
        return f"<C++ kernel {self.__name__}({', '.join(self._parameters)})>"

    def __reduce__(self) -> tuple[Any, ...]:
        assert self.source is not None
        own = {name: value for name, value in vars(self).items() if name in (BINDING, SCHEDMODE)}
        return *self.source, {name: value for name, value in own.items() if not isinstance(value, _Bound)}

    def __call__(self, *args: Any, **keywords: Any) -> None:
        name = self.__name__
        raise InvalidState(f"{name} is a C++ kernel, so Python cannot call it", fix=f"launch it: {name}[blocks](...)")

    def __getitem__(self, shape: Any) -> Callable[..., None]:
        blocks_and_stream(shape)
        return partial(self._launch, shape)

    def launch_packed(self, shape: tuple[int, Any], packed: bytes) -> None:
        """For a C++ host, which has packed the arguments itself."""
        pointers = [pointer for each in self._parameters.values() for pointer in _pointers_in(packed, each)]
        self._start(shape, packed, pointers)

    def _launch(self, shape: Any, /, *args: Any, **keywords: Any) -> None:
        given = dict(zip(self._parameters, args, strict=False), **keywords)
        if len(args) + len(keywords) != len(self._parameters) or given.keys() != self._parameters.keys():
            shown = [*(type(value).__name__ for value in args), *(f"{name}=" for name in keywords)]
            raise WrongType(
                f"the launch does not fit kernel {self.__name__}({', '.join(self._parameters)}), which takes "
                f"{counted(len(self._parameters), 'argument')}. It gives ({', '.join(shown)})"
            )
        packed, pointers = bytearray(self._record.size), []
        for name, parameter in self._parameters.items():
            value, place = given[name], slice(parameter.offset, parameter.offset + parameter.size)
            if parameter.kind == Kind.POINTER and value is not None:
                pointers.append(_pointer(value, name, parameter))
                struct.pack_into("N", packed, parameter.offset, _addresses.address_of(pointers[-1], False))
            elif parameter.kind == Kind.BYTES:
                packed[place] = _struct(value, name, parameter.size)
                pointers += _pointers_in(packed, parameter)
            elif parameter.kind != Kind.POINTER:
                packed[place] = _number(value, name, parameter)
        self._start(shape, bytes(packed), pointers)

    def _start(self, shape: Any, packed: bytes, pointers: list[Pointer]) -> None:
        record, (blocks, stream) = self._record, blocks_and_stream(shape)
        catch_crashes()
        body, chip = _Body(record.run, packed, tuple(pointers)), DEFAULT_950 if record.arch >= 3000 else DEFAULT_CHIP
        this_npu().launch(
            self.__name__, body, self._type, blocks, stream, chip, bool(record.auto_sync), False, False, pointers, self
        )
        if stream is None:
            this_npu().after_default_launch(self.__name__, pointers, names_null_stream(shape))


@cache
def kernel_at(address: int) -> CppKernel:
    return CppKernel(KernelEntry.from_address(address))


class _Bound(Binding):
    """What SK_BIND has said."""

    is_by_hand = True

    def __init__(self, record: KernelEntry, names: list[str]) -> None:
        super().__init__(Mask(record.mask))
        self._record, self._names = record, names

    def splits(self, launch: Launch, keywords: tuple[str, ...]) -> Sequence[Split]:
        record, body = self._record, launch.body
        if record.misfit:
            raise InvalidArgument(
                f"SuperKernel rule 3: the struct of the sub-function of {launch.name} does not hold "
                f"`{self._names[record.misfit - 1]}` where the launch puts it",
                fix="give the struct one field for each parameter of the kernel, with its type, in the same order, "
                "and with alignas(4) if it is under 4 bytes",
            )
        assert isinstance(body, _Body)
        return [body.running(function) for function in record.splits[: record.split_count]]


def _pointers_in(packed: bytes | bytearray, parameter: Parameter) -> list[Pointer]:
    """Any aligned word of a struct may be a pointer."""
    if parameter.kind not in (Kind.POINTER, Kind.BYTES) or parameter.offset % 8:
        return []
    words = struct.unpack_from(f"{parameter.size // 8}N", packed, parameter.offset)
    return [pointer for word in words if word >> 32 and (pointer := _addresses.find(word))]


def _pointer(value: Any, name: str, parameter: Parameter) -> Pointer:
    try:
        pointer = value.as_pointer() if hasattr(value, "as_pointer") else runtime_argument(value, name)
    except WrongType:
        pointer = None
    if not isinstance(pointer, Pointer):
        raise WrongType(f"argument `{name}` is a pointer, so it takes an array, a tensor or a pointer, not {value!r}")
    wanted = DTYPES[parameter.dtype]
    if parameter.dtype and pointer.dtype is not uint8 and pointer.dtype is not DataType.of(wanted):
        raise WrongType(
            f"argument `{name}` points to {CPP_TYPES[wanted]}, but it is given {pointer.dtype}",
            fix=f"convert the values with astype, or keep the bytes with view(np.{wanted})",
        )
    return pointer


def _struct(value: Any, name: str, size: int) -> bytes:
    is_record = isinstance(value, np.ndarray | np.void)
    if not (is_record or isinstance(value, bytes | bytearray | ctypes.Structure) or hasattr(value, "__bytes__")):
        raise WrongType(
            f"argument `{name}` is a struct, but it is given {value!r}",
            fix="pass an asc.Struct, a ctypes.Structure, a NumPy record or bytes",
        )
    data: bytes = value.tobytes() if is_record else bytes(value)
    if len(data) != size:
        raise WrongType(
            f"argument `{name}` is a struct of {size} bytes, but it is given {len(data)}",
            fix="give it the same fields as in C++, with the same types and padding",
        )
    return data


def _number(value: Any, name: str, parameter: Parameter) -> bytes:
    dtype, is_real = DataType.of(DTYPES[parameter.dtype]), parameter.kind == Kind.REAL
    kind = "bool" if parameter.kind == Kind.BOOL else CPP_TYPES[dtype.name]
    try:
        if is_real:
            return np.array(value.__float__(), dtype.dtype).tobytes()
        whole = int(value) if isinstance(value, np.bool_) else operator.index(value)
        return (bool(whole) if kind == "bool" else whole).to_bytes(dtype.itemsize, "little", signed=dtype.is_signed())
    except (TypeError, AttributeError):
        raise WrongType(f"argument `{name}` has the type {kind}, but it is given {value!r}") from None
    except OverflowError:
        raise InvalidArgument(f"argument `{name}` has the type {kind}, which cannot hold {value}") from None
