# cython: binding=True
"""Runtime scalars: ints and floats with a C type, whose operators are C's in a kernel's own code.

Everywhere else (on the host, and inside pyshmem, NumPy or the standard library) they are plain numbers. So no
library has to convert its arguments before computing with them. A call gives its result a C type with
`number(value, dtype)`, or faster with `scalar_type(dtype)(value)`, as in `runtime_int32(core.index)`.
"""

cimport cython
from cpython.contextvars cimport get_value
from cpython.dict cimport PyDict_GetItem
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_AsUnsignedLongLongMask, PyLong_Check
from cpython.object cimport PyObject, PyObject_RichCompare
from libc.math cimport fmod, isfinite, isnan, trunc
from libc.stdint cimport int64_t, uint64_t

from pyshmem.memory.allocations cimport DataType, data_type

import operator
import sys

import numpy as np

from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.session import this_pe, this_session

__all__ = ["number"]

cdef extern from "Python.h":
    """
    static PyObject *new_number(PyObject *type, PyObject *arguments) {
        return ((PyTypeObject *)type)->tp_new((PyTypeObject *)type, arguments, NULL);
    }
    """
    ctypedef struct PyType_Slot:
        int slot
        void *pfunc
    ctypedef struct PyType_Spec:
        const char *name
        int basicsize, itemsize
        unsigned int flags
        PyType_Slot *slots
    enum:
        Py_TPFLAGS_DEFAULT, Py_tp_richcompare, Py_tp_hash, Py_nb_add, Py_nb_subtract, Py_nb_multiply, Py_nb_true_divide
        Py_nb_floor_divide, Py_nb_remainder, Py_nb_lshift, Py_nb_rshift, Py_nb_and, Py_nb_or, Py_nb_xor
        Py_nb_negative, Py_nb_positive, Py_nb_invert
    object PyType_FromSpecWithBases(PyType_Spec *, object)
    PyObject *PyEval_GetGlobals()
    object new_number(object, tuple)

cdef enum:
    SMALL = 1025

cdef enum Operator:
    ADD, SUB, MUL, TRUEDIV, FLOORDIV, MOD, LSHIFT, RSHIFT, AND, OR, XOR, CEILDIV

cdef tuple PYTHONS = (
    operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod, operator.lshift,
    operator.rshift, operator.and_, operator.or_, operator.xor,
)
cdef frozenset LIBRARIES = sys.stdlib_module_names | {"pyshmem", "numpy", "ml_dtypes", "torch", "_pytest"}
cdef dict IS_USERS = {}  # by module name
cdef dict BY_TYPE = {}
cdef dict BY_DTYPE = {}
cdef object running_agent = RUNNING_AGENT
cdef object last_kernel_globals = None


cpdef bint is_users(module_name):
    """Whether a module is the user's own, or one of those that are written as a user would."""
    known = IS_USERS.get(module_name)
    if known is None:
        parts = str(module_name).split(".")
        known = parts[0] not in LIBRARIES or parts[:2] in (["pyshmem", "examples"], ["pyshmem", "ops"])
        IS_USERS[module_name] = known
    return known


cdef bint in_kernel_code() except -1:
    global last_kernel_globals
    cdef PyObject *names = PyEval_GetGlobals()
    if names == NULL or get_value(running_agent) is None:
        return False
    if names == <PyObject *>last_kernel_globals:
        return True
    cdef PyObject *name = PyDict_GetItem(<object>names, "__name__")
    if name != NULL and not is_users(<object>name):
        return False
    last_kernel_globals = <object>names
    return True


@cython.final
cdef class ScalarType:
    """Calling it converts a number as a C cast does."""

    cdef readonly DataType dtype
    cdef readonly object python_type
    cdef bytes name  # the Python type points into it
    cdef bint is_float, is_signed
    cdef int spare_bits
    cdef list small  # the integers below SMALL, each made once

    def __call__(self, value):
        return self.convert(value)

    cdef object convert(self, value):
        if type(value) is self.python_type:
            return value
        if not PyLong_Check(value) and not PyFloat_Check(value):
            if not isinstance(value, np.generic) or not isinstance(value.item(), (int, float)):
                raise WrongType(f"a {self.dtype} scalar must be a number, not {value!r}")
            value = value.item()
        if self.is_float:
            return self.from_double(value)
        if not PyLong_Check(value) and isnan(value):
            tell_trap(f"{self.dtype}(nan)", (value,), 0)
        return self.from_bits(bits_of(value))

    cdef inline uint64_t wrapped(self, uint64_t bits) noexcept:
        bits <<= self.spare_bits
        return <uint64_t>(<int64_t>bits >> self.spare_bits) if self.is_signed else bits >> self.spare_bits

    cdef object from_bits(self, uint64_t bits):
        bits = self.wrapped(bits)
        if bits < SMALL:
            if self.small[bits] is None:
                self.small[bits] = new_number(self.python_type, (bits,))
            return self.small[bits]
        if self.is_signed:
            return new_number(self.python_type, (<int64_t>bits,))
        return new_number(self.python_type, (bits,))

    cdef double rounded(self, double value) except? -1:
        if self.dtype.itemsize < 4:
            with np.errstate(all="ignore"):
                return float(np.array(value, self.dtype.dtype))
        return value if self.dtype.itemsize == 8 else <double><float>value

    cdef object from_double(self, double value):
        return new_number(self.python_type, (self.rounded(value),))


cdef uint64_t bits_of(value) except? 12345:
    if not PyLong_Check(value) and PyFloat_Check(value):  # the first test is the quicker
        value = int(value) if isfinite(PyFloat_AS_DOUBLE(value)) else 0
    return PyLong_AsUnsignedLongLongMask(value)


cdef inline ScalarType type_of(value):
    if type(value) is int:
        return None
    if type(value) is INT32.python_type:
        return INT32
    cdef PyObject *found = PyDict_GetItem(BY_TYPE, type(value))
    return None if found == NULL else <ScalarType>found


cpdef object plain(value):
    """A runtime scalar as an exact int or float; anything else as it is."""
    cdef ScalarType kind = type_of(value)
    return value if kind is None else PyFloat_AS_DOUBLE(value) if kind.is_float else operator.index(value)


cdef object combine(Operator op, left, right):
    if not (PyLong_Check(left) or PyFloat_Check(left)) or not (PyLong_Check(right) or PyFloat_Check(right)):
        return NotImplemented
    if not in_kernel_code():
        return PYTHONS[<int>op](plain(left), plain(right))
    cdef ScalarType kind = type_of(left)
    if kind is None:
        kind = type_of(right)
    if kind.is_float:
        return combine_floats(op, kind, kind.rounded(left), kind.rounded(right))
    if not PyLong_Check(right):
        check_fraction(right, kind)
        if op == TRUEDIV:
            check_quotient(left, right, kind)
    return combine_integers(op, kind, kind.wrapped(bits_of(left)), kind.wrapped(bits_of(right)))


cdef int check_fraction(double value, ScalarType kind) except -1:
    if trunc(value) != value:
        this_pe().warn(
            "lost fraction",
            f"{value} is cut to a whole number, because the leftmost runtime operand sets the type, and it is "
            f"{kind.dtype}; to keep the fraction, write x.cast(asc.float32) first",
        )
    return 0


cdef int check_quotient(double dividend, double divisor, ScalarType kind) except -1:
    """Whoever writes `1.0 / n` wants a fraction, though the 1.0 itself loses none."""
    return check_fraction(dividend / divisor, kind) if divisor else 0


@cython.cdivision(True)
cdef object combine_floats(Operator op, ScalarType kind, double a, double b):
    if op > MOD:
        return NotImplemented
    result = kind.from_double(
        a + b if op == ADD else a - b if op == SUB else a * b if op == MUL else fmod(a, b) if op == MOD else a / b
    )
    if not isfinite(PyFloat_AS_DOUBLE(result)):
        tell_trap(f"{kind.dtype} {a:g} {'+-*//%'[<int>op]} {b:g}", (a, b), plain(result))
    return result


cdef tell_trap(str expression, tuple operands, result):
    trap = this_session().inspection.trap
    if trap is not None and get_value(running_agent) is not None:
        trap.judge_scalar(expression, operands, result)


@cython.cdivision(True)
cdef object combine_integers(Operator op, ScalarType kind, uint64_t a, uint64_t b):
    cdef uint64_t quotient, rest
    cdef bint is_negative = kind.is_signed and <int64_t>a < 0
    if op <= MUL:
        return kind.from_bits(a + b if op == ADD else a - b if op == SUB else a * b)
    if AND <= op <= XOR:
        return kind.from_bits(a & b if op == AND else a | b if op == OR else a ^ b)
    if op == LSHIFT or op == RSHIFT:
        if kind.is_signed and <int64_t>b < 0:
            raise InvalidArgument(f"a shift count must not be negative, but it is {<int64_t>b}")
        if op == RSHIFT and is_negative:
            return kind.from_bits(~(~a >> min(b, 63)))
        return kind.from_bits(0 if b > 63 else a << b if op == LSHIFT else a >> b)
    if b == 0:
        raise ZeroDivisionError(f"{kind.dtype} division by zero")
    if not kind.is_signed:
        quotient = a // b
    elif <int64_t>b == -1:  # the least int64 over -1 would trap
        quotient = 0 - a
    else:
        quotient = <uint64_t>(<int64_t>a // <int64_t>b)
    rest = a - quotient * b
    if op == CEILDIV and rest != 0 and is_negative == (kind.is_signed and <int64_t>b < 0):
        quotient += 1
    return kind.from_bits(rest if op == MOD else quotient)


cdef object add(a, b): return combine(ADD, a, b)
cdef object subtract(a, b): return combine(SUB, a, b)
cdef object multiply(a, b): return combine(MUL, a, b)
cdef object true_divide(a, b): return combine(TRUEDIV, a, b)
cdef object floor_divide(a, b): return combine(FLOORDIV, a, b)
cdef object remainder(a, b): return combine(MOD, a, b)
cdef object shift_left(a, b): return combine(LSHIFT, a, b)
cdef object shift_right(a, b): return combine(RSHIFT, a, b)
cdef object bit_and(a, b): return combine(AND, a, b)
cdef object bit_or(a, b): return combine(OR, a, b)
cdef object bit_xor(a, b): return combine(XOR, a, b)
cdef object negative(a): return combine(MUL, a, -1)
cdef object positive(a): return a
cdef object invert(a): return combine(XOR, a, -1)
cdef Py_hash_t hash_float(a) except -1: return hash(plain(a))


cdef object compare_floats(a, b, int op):
    """`x == 0.1` holds for a float32 that was given 0.1."""
    if not (PyLong_Check(b) or PyFloat_Check(b)):
        return NotImplemented
    return PyObject_RichCompare(plain(a), type_of(a).rounded(b) if in_kernel_code() else plain(b), op)


def cast(self, dtype):
    """The value in another type, as a C cast gives."""
    return scalar_type(dtype).convert(self)


def ceildiv(self, other):
    """The quotient, rounded up."""
    cdef ScalarType kind = type_of(self)
    if kind.is_float:
        raise WrongType(f"ceildiv is for integers, but this is a {kind.dtype}")
    return combine_integers(CEILDIV, kind, bits_of(self), bits_of(kind.convert(other)))


def reduce(self, protocol):
    return type(plain(self)), (plain(self),)


cdef ScalarType define(DataType dtype):
    cdef ScalarType kind = ScalarType()
    kind.dtype, kind.name = dtype, f"pyshmem.device.asc.{dtype.name}".encode()
    kind.is_float, kind.is_signed = dtype.is_float(), dtype.is_signed()
    kind.spare_bits, kind.small = 64 - 8 * dtype.itemsize, [None] * SMALL
    if dtype.itemsize > 8 or not dtype.is_numeric():
        raise WrongType(f"a core has no scalars of type {dtype}")
    cdef int[16] numbers = [
        Py_tp_richcompare, Py_tp_hash, Py_nb_add, Py_nb_subtract, Py_nb_multiply, Py_nb_true_divide,
        Py_nb_floor_divide, Py_nb_remainder, Py_nb_negative, Py_nb_positive,
        Py_nb_lshift, Py_nb_rshift, Py_nb_and, Py_nb_or, Py_nb_xor, Py_nb_invert,
    ]
    cdef (void *)[16] functions = [
        <void *>compare_floats, <void *>hash_float, <void *>add, <void *>subtract, <void *>multiply,
        <void *>true_divide, <void *>floor_divide, <void *>remainder, <void *>negative, <void *>positive,
        <void *>shift_left, <void *>shift_right, <void *>bit_and, <void *>bit_or, <void *>bit_xor, <void *>invert,
    ]
    cdef PyType_Slot[17] slots
    cdef int at, first = 0 if kind.is_float else 2, stop = 10 if kind.is_float else 16
    for at in range(first, stop):
        slots[at] = PyType_Slot(numbers[at], functions[at])
    slots[stop] = PyType_Slot(0, NULL)
    cdef PyType_Spec spec = PyType_Spec(kind.name, 0, 0, Py_TPFLAGS_DEFAULT, &slots[first])
    made = kind.python_type = PyType_FromSpecWithBases(&spec, (float,) if kind.is_float else (int,))
    made.dtype, made.cast, made.ceildiv, made.__reduce_ex__ = dtype, cast, ceildiv, reduce
    BY_TYPE[made] = kind
    return BY_DTYPE.setdefault(dtype, kind)


cpdef ScalarType scalar_type(dtype):
    known = BY_DTYPE.get(dtype) if type(dtype) is DataType else None
    if known is None:
        dtype = data_type(dtype)
        known = BY_DTYPE.get(dtype) or define(dtype)
    return known


cdef ScalarType INT8 = scalar_type("int8"), INT32 = scalar_type("int32"), INT64 = scalar_type("int64")
cdef ScalarType FLOAT32 = scalar_type("float32")
runtime_int32 = INT32


cpdef object number(value, dtype):
    """`value` as a runtime scalar of that type."""
    return (INT32 if dtype is INT32.dtype else scalar_type(dtype)).convert(value)


def is_runtime(value):
    return type_of(value) is not None


cpdef object runtime(value):
    """A literal as the runtime scalar that it becomes when it is passed on; anything else as it is."""
    if type(value) is int:
        return INT32.convert(value) if -0x80000000 <= value <= 0x7FFFFFFF else value
    return FLOAT32.convert(value) if type(value) is float else value


def runtime_receiver(value):
    """As `runtime`, for the `x` of `x.cast(...)`, which may be the result of a comparison."""
    return INT8.convert(value) if type(value) is bool else runtime(value)


def float_first(function, left, right):
    """`0.5 * i`. Python asks the float first, so the runtime integer never gets to set the type."""
    cdef ScalarType kind = type_of(right)
    if type(left) is float and kind is not None and not kind.is_float:
        check_fraction(left, kind)
        if function is operator.truediv:
            check_quotient(left, right, kind)
        left = kind.convert(left)
    return function(left, right)


@cython.final
cdef class Range:
    """`range` in a kernel: its loop variable is a runtime int32."""

    cdef object numbers

    def __init__(self, *bounds):
        self.numbers = range(*bounds)

    def __iter__(self):
        return count_through(self.numbers)

    def __reversed__(self):
        return count_through(self.numbers[::-1])

    def __len__(self):
        return len(self.numbers)

    def __getitem__(self, at):
        return self.numbers[at]

    def __contains__(self, value):
        return plain(value) in self.numbers

    def __eq__(self, other):
        return self.numbers == ((<Range>other).numbers if type(other) is Range else other)

    def __hash__(self):
        return hash(self.numbers)

    def __getattr__(self, name):
        return getattr(self.numbers, name)

    def __repr__(self):
        return repr(self.numbers)


@cython.final
cdef class Counter:
    cdef int64_t value, stop, step

    def __iter__(self):
        return self

    def __next__(self):
        if (self.value >= self.stop) if self.step > 0 else (self.value <= self.stop):
            raise StopIteration
        self.value += self.step
        return INT32.from_bits(<uint64_t>(self.value - self.step))


cdef object count_through(numbers):
    start, stop, step = numbers.start, numbers.stop, numbers.step
    if min(start, stop, step) < -0x80000000 or max(start, stop, step) > 0x80000000:
        return map(INT64, numbers)
    cdef Counter counter = Counter.__new__(Counter)
    counter.value, counter.stop, counter.step = start, stop, step
    return counter
