"""A launch of an Ascend C kernel, from `kernel[blocks](...)` to the body that each core runs."""

cimport cython

from pyshmem.memory.pointers cimport Pointer
from pyshmem.machine.npu cimport Npu

import sys
from copy import copy

from pyshmem.errors import InvalidArgument, KernelError
from pyshmem.memory.allocations import DataType
from pyshmem.device._scalars import runtime

__tracebackhide__ = True

cdef tuple CANNOT_HOLD_CODE = (int, float, str, DataType)
cdef dict MODULES = sys.modules
cdef object this_npu = None


def define_kernel_calls(find_npu):
    global this_npu
    this_npu = find_npu


class PerCore:
    """An argument that is copied at the launch, and again for each core."""

@cython.final
cdef class Body:
    """A kernel's device code with one launch's arguments. `code_holders` are those that may hold device code."""

    cdef object name, function
    cdef tuple values
    cdef dict named
    cdef list code_holders
    cdef bint has_per_core

    def __call__(self):
        values, named = self.values, self.named
        if self.has_per_core:
            values = tuple([copy(value) if isinstance(value, PerCore) else value for value in values])
            named = {name: copy(value) if isinstance(value, PerCore) else value for name, value in named.items()}
        if (self.function(*values, **named) if named else self.function(*values)) is not None:
            raise KernelError(f"kernel {self.name} returns a value", fix="write results to global memory")


cdef class Binder:
    """A subclass gives `_check_signature`, `_check_constant`, and `_runtime_value` for all but pointers and ints."""

    cdef public tuple positional, names
    cdef public dict constants

    cdef Body bind(self, tuple bound, tuple args, dict keywords):
        cdef Body body = Body.__new__(Body)
        cdef tuple names = self.positional
        cdef list values = list(bound + args)
        cdef Py_ssize_t at, given = len(values)
        if keywords or not given == len(names) == len(self.names):
            self._check_signature(values, keywords)
            names = (*names[:given], *[f"*{at}" for at in range(len(names), given)], *keywords)
            values += keywords.values()
        body.code_holders = list(bound)
        for at in range(len(bound), len(values)):
            name, value = names[at], values[at]
            if self.constants and name in self.constants:
                self._check_constant(value, name)
                if not isinstance(value, CANNOT_HOLD_CODE):
                    body.code_holders.append(value)
            elif type(value) is Pointer:
                pass
            elif type(value) is int:
                values[at] = as_int32(value, name)
            elif isinstance(value, PerCore):
                values[at], body.has_per_core = copy(value), True
            else:
                values[at] = self._runtime_value(value, name)
        body.values = tuple(values[:given] if keywords else values)
        body.named = dict(zip(keywords, values[given:])) if keywords else keywords
        return body


cdef object as_int32(value, name):
    converted = runtime(value)
    if converted is value:
        raise InvalidArgument(
            f"argument `{name}` is {value}, but a Python int reaches a kernel as an int32",
            fix="pass np.int64(...) or np.uint64(...), or annotate the parameter with asc.ConstExpr",
        )
    return converted


@cython.final
cdef class Launcher:
    """What `kernel[blocks]` gives. `bound` holds the object, if the kernel is a method."""

    cdef object kernel, blocks, stream
    cdef tuple bound

    def __init__(self, kernel, blocks, stream, tuple bound not None):
        self.kernel, self.blocks, self.stream, self.bound = kernel, blocks, stream, bound

    def __call__(self, /, *args, **keywords):
        kernel = self.kernel
        if "asc" in MODULES and kernel._launched_on_copies(self, self.stream, args, keywords):
            return
        overrides = kernel._take_options(keywords) if keywords else None
        cdef Body body = (<Binder?>kernel._parameters).bind(self.bound, args, keywords)
        if kernel.device_code is None:
            kernel.prepare()
        body.name, body.function = kernel.__name__, kernel.device_code
        kernel_type, chip, auto_sync, insert_sync, matmul_cube_only = (
            kernel._plan(overrides or {}, body.code_holders) if overrides or body.code_holders else kernel._usual_plan
        )
        arguments = body.values + tuple(body.named.values()) if body.named else body.values
        (<Npu?>this_npu()).launch(body.name, body, kernel_type, self.blocks, self.stream, chip,
                                  auto_sync, insert_sync, matmul_cube_only, arguments, kernel, body.named)
