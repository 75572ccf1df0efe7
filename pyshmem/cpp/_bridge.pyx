# distutils: extra_compile_args = -O2 -fno-strict-aliasing
# cython: cdivision = True, boundscheck = False, wraparound = False
"""Where compiled C++ meets Python: a call's tagged values become the objects that a Python program would pass."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.long cimport PyLong_AsLong
from cpython.object cimport PyObject_Call
from cpython.ref cimport Py_DECREF, Py_INCREF, PyObject
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport int16_t, int32_t, int64_t, uint64_t
from libc.stdio cimport fflush, stdout
from libc.string cimport memcmp, memcpy

from pyshmem.device._values.tensors cimport GlobalTensor, LocalTensor, Tensor
from pyshmem.memory.allocations cimport Allocation, DataType
from pyshmem.memory.pointers cimport Pointer

import numpy as np

from pyshmem.cpp import _accesses, _addresses, _entries, _stacks
from pyshmem.cpp._abi import DTYPES
from pyshmem.device._values.positions import TPosition
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.memory.spaces import ALIGNMENTS

cdef extern from "_guard.h":
    ctypedef struct pyshmem_value:
        int16_t kind, dtype
        int32_t position
        int64_t a, b, c, shape
    ctypedef struct guard_t:
        void *owner
        int is_kernel, is_unsettled, status, signal, depth, calls_to_follow
        uint64_t state
        void *fault
        void **returns
    enum:
        PYSHMEM_NONE, PYSHMEM_SIGNED, PYSHMEM_UNSIGNED, PYSHMEM_BOOL, PYSHMEM_REAL, PYSHMEM_TEXT, PYSHMEM_BYTES
        PYSHMEM_ARRAY, PYSHMEM_POINTER, PYSHMEM_GLOBAL, PYSHMEM_LOCAL, PYSHMEM_MEMBER, PYSHMEM_DTYPE, PYSHMEM_OBJECT
        PYSHMEM_OPERAND, FAILED, CRASHED, EXITED
    ctypedef void (*work_t)(const void *) noexcept nogil
    int run_guarded(guard_t *guard, work_t work, const void *argument) nogil
    void c_catch_crashes "catch_crashes"()

cdef extern from "Python.h":
    object PyObject_Vectorcall(object function, PyObject **arguments, size_t count, PyObject *names)

cdef extern from "unistd.h":
    char **environ

cdef enum:
    REMEMBERED = 1024  # names, by the address of their text, which lasts because no library is ever unloaded
    RECENT = 8  # allocations that a kernel has used
    KEPT = 31  # tensors and handles of a kernel, each in the place that its address gives
    MOST_ON_THE_STACK = 16  # arguments
    CALLS_PER_PAUSE = 1024
    FOLLOWED_CALLS = 100_000  # after the poll finder has last asked for a core's state
    INDEX_BITS = 28  # of a handle; the rest says whose it is

cdef list TYPES = [None] * len(DTYPES), POSITIONS = list(TPosition), ENTRIES = [None] * REMEMBERED
cdef const char *NAMES[REMEMBERED]
cdef dict BY_ADDRESS = {}, TEXTS = {}, LOCAL_MEMORIES = ALIGNMENTS
cdef list HOSTS_OBJECTS = [None]
cdef int64_t serial = 0
cdef unsigned int calls = 0


@cython.final
cdef class Entry:
    """What a name stands for. `keywords` names the last arguments."""

    cdef object on_host, in_kernel
    cdef tuple keywords
    cdef dict members
    cdef str name


@cython.final
cdef class KeptTensor:
    """A kernel passes the same few tensors again and again, so each is made only once."""

    cdef pyshmem_value given
    cdef Tensor tensor
    cdef Pointer start  # a call that works in place may point the tensor elsewhere


cdef inline Entry entry_named(const char *name):
    cdef size_t at = <size_t>name % REMEMBERED
    if NAMES[at] != name:
        ENTRIES[at], NAMES[at] = new_entry(name), name
    return <Entry>ENTRIES[at]


cdef Entry new_entry(const char *name):
    cdef Entry entry = BY_ADDRESS.get(<size_t>name)
    if entry is None:
        entry = BY_ADDRESS[<size_t>name] = Entry()
        entry.name, *keywords = name.decode().split()
        entry.keywords = tuple(keywords)
    return entry


cdef inline DataType dtype_at(int number):
    if TYPES[number] is None:
        TYPES[number] = DataType.of(DTYPES[number])
    return <DataType>TYPES[number]


cdef inline Pointer point(Allocation allocation, Py_ssize_t offset, DataType dtype):
    cdef Pointer pointer = Pointer.__new__(Pointer)
    pointer.allocation, pointer.offset, pointer.dtype = allocation, offset, dtype
    return pointer


@cython.final
cdef class NativeStack:
    """One run of C++ code: a core's kernel, a program's `main`, or a host call. It knows where that code has got to."""

    cdef guard_t guard
    cdef int64_t serial
    cdef list objects, operands, recent, tensors
    cdef PyObject *kept[KEPT]  # some of `handles`
    cdef int64_t kept_handles[KEPT]
    cdef dict handles
    cdef set states
    cdef object error, unsettled
    cdef readonly tuple arguments  # of the launch

    def __init__(self, tuple arguments=()):
        self.guard.owner, self.arguments = <void *>self, arguments
        self.objects, self.operands, self.recent, self.handles = HOSTS_OBJECTS, [], [], {}

    def returns(self):
        """The return addresses at the latest call, the innermost first."""
        return tuple([<size_t>self.guard.returns[at] for at in range(self.guard.depth)])

    def site(self):
        return _stacks.site_at(self.returns())

    def sites(self):
        return _stacks.sites_at(self.returns())

    def places(self):
        return _stacks.places_at(self.returns())

    def follow_states(self):
        """Returns whether `state` can be asked."""
        self.states = set()
        return bool(self.guard.is_kernel)

    def state(self):
        """It repeats only if the core is as it was, and has been in no new state since: a clock's value makes one."""
        if not self.guard.calls_to_follow:
            self.states.add(object())
        self.guard.calls_to_follow = FOLLOWED_CALLS
        return self.guard.state, len(self.states)

    def run_kernel(self, size_t function, bytes packed):
        global serial
        serial += 1
        self.serial, self.objects, self.guard.is_kernel = serial, [None], True
        self.tensors = [None] * KEPT
        self.recent = [one.allocation for one in self.arguments if not one.allocation.freed and one.allocation.address]
        outcome = run_guarded(&self.guard, <work_t>function, <const char *>packed)
        fflush(stdout)
        self.conclude(outcome)

    def run_main(self, size_t main, size_t finish, list arguments):
        """Returns the exit status."""
        cdef Program program
        cdef int outcome
        pointers = np.array([*[<size_t><char *>word for word in arguments], 0], np.uintp)
        program = Program(<main_t>main, len(arguments), <char **><size_t>pointers.ctypes.data, &self.guard.status)
        with nogil:
            outcome = run_guarded(&self.guard, call_main, &program)
            if outcome != CRASHED:
                outcome = run_guarded(&self.guard, <work_t>finish, NULL)
            fflush(NULL)
        if outcome == CRASHED:
            self.conclude(outcome)
        return self.guard.status

    cdef conclude(self, int outcome):
        if outcome == FAILED:
            error, self.error = self.error, None
            raise error
        if outcome == CRASHED:
            raise _stacks.crash(self.guard.signal, <size_t>self.guard.fault)
        if outcome == EXITED:
            raise InvalidState("a kernel calls exit", fix="return from the kernel, or call AscendC::Trap()")

    # From C++ to Python

    cdef tuple values(self, const pyshmem_value *given, int count):
        values = PyTuple_New(count)
        for at in range(count):
            value = self.value(&given[at])
            Py_INCREF(value)
            PyTuple_SET_ITEM(values, at, value)
        return values

    cdef inline object value(self, const pyshmem_value *given):
        cdef int kind = given.kind
        if kind == PYSHMEM_LOCAL:
            return self.kept_tensor(given) if self.tensors and given.a and not given.shape else self.local_tensor(given)
        if kind == PYSHMEM_OBJECT:
            return self.held(given.a)
        if kind == PYSHMEM_SIGNED:
            return given.a
        if kind == PYSHMEM_UNSIGNED:
            return <uint64_t>given.a
        if kind == PYSHMEM_GLOBAL:
            return self.global_tensor(given)
        if kind == PYSHMEM_DTYPE:
            return dtype_at(given.dtype)
        return self.rarer_value(given)

    cdef object rarer_value(self, const pyshmem_value *given):
        cdef int kind = given.kind
        cdef Entry entry
        if kind == PYSHMEM_MEMBER:
            entry = entry_named(<const char *>given.a)
            if entry.members is None:
                entry.members = {member.value: member for member in _entries.find(entry.name, True)}
            return entry.members.get(given.b, given.b)
        if kind == PYSHMEM_BOOL:
            return given.a != 0
        if kind == PYSHMEM_REAL:
            return (<const double *>&given.a)[0]
        if kind == PYSHMEM_OPERAND:
            return (<object>self.operands)[given.a] if self.guard.is_kernel else self.held(given.a)
        if kind == PYSHMEM_NONE or not given.a:
            return None
        if kind == PYSHMEM_POINTER:
            return self.pointer(given.a, given.a, dtype_at(given.dtype))
        if kind == PYSHMEM_TEXT:
            return (<const char *>given.a).decode("utf-8", "surrogateescape")
        if kind == PYSHMEM_BYTES:
            return (<const char *>given.a)[:given.b]
        dtype = dtype_at(given.dtype)
        return np.frombuffer((<const char *>given.a)[:given.b * dtype.itemsize], dtype.dtype).tolist()

    cdef inline object held(self, int64_t handle):
        cdef int64_t index = handle & (1 << INDEX_BITS) - 1
        if handle and (handle >> INDEX_BITS != self.serial or index >= len(self.objects)):
            raise self.not_held(handle)
        return self.objects[index]

    cdef object not_held(self, int64_t handle):
        if self.guard.is_kernel:
            return InvalidState("this object was made by another core or launch, or has been overwritten",
                                fix="make pipes, queues and local tensors inside the kernel, and not static")
        return InvalidArgument(f"{handle:#x} is no stream, event or context", fix="create it before it is used")

    cdef Pointer pointer(self, size_t address, size_t origin, DataType dtype):
        """`origin` decides which allocation is meant."""
        cdef Allocation allocation
        cdef Pointer found
        for allocation in self.recent:
            if origin - <size_t>allocation.data < <size_t>allocation.nbytes:
                return point(allocation, address - <size_t>allocation.data, dtype)
        found = _addresses.pointer_at(origin, self.arguments)
        if found.allocation.space not in LOCAL_MEMORIES and 0 <= found.offset < found.allocation.nbytes:
            self.recent = [found.allocation, *self.recent[:RECENT - 1]]
        return point(found.allocation, found.offset + <Py_ssize_t>(address - origin), dtype)

    cdef object global_tensor(self, const pyshmem_value *given):
        cdef Tensor tensor = GlobalTensor.__new__(GlobalTensor)
        if given.b:
            tensor._start, tensor.position = self.pointer(given.a, given.b, dtype_at(given.dtype)), POSITIONS[0]
            if given.c > 0:
                tensor.size = given.c
            if given.shape:
                tensor.shape_info = self.held(given.shape)
        return tensor

    cdef inline Tensor kept_tensor(self, const pyshmem_value *given):
        cdef size_t at = <size_t>given.b // 32 % KEPT
        cdef KeptTensor kept = <KeptTensor>self.tensors[at]
        if kept is None:
            kept = self.tensors[at] = KeptTensor()
        if memcmp(&kept.given, given, sizeof(pyshmem_value)) or kept.tensor._start is not kept.start:
            kept.tensor = self.local_tensor(given)
            kept.given, kept.start = given[0], kept.tensor._start
        return kept.tensor

    cdef object local_tensor(self, const pyshmem_value *given):
        cdef Tensor tensor = LocalTensor.__new__(LocalTensor)
        cdef DataType dtype = dtype_at(given.dtype)
        cdef Allocation buffer
        if not 0 < given.position < len(POSITIONS):
            tensor.declared_dtype = dtype
            return tensor
        tensor.position = POSITIONS[given.position]
        if given.a:
            buffer = <Allocation?>self.held(given.a)
            tensor._start = point(buffer, given.b - buffer.offset, dtype)
        else:
            tensor._start = (<Pointer?>_addresses.local_pointer(tensor.position, given.b)).view(dtype)
        if given.c > 0:
            tensor.size = given.c // dtype.itemsize
        if given.shape:
            tensor.shape_info = self.held(given.shape)
        return tensor

    cdef object call(self, Entry entry, function, const pyshmem_value *given, int count):
        cdef int positional = count - len(entry.keywords)
        cdef int made = 0
        cdef PyObject *arguments[MOST_ON_THE_STACK]
        if positional == count <= MOST_ON_THE_STACK:
            try:
                while made < count:
                    value = self.value(&given[made])
                    Py_INCREF(value)
                    arguments[made] = <PyObject *>value
                    made += 1
                return PyObject_Vectorcall(function, arguments, count, NULL)
            finally:
                for made in range(made):
                    Py_DECREF(<object>arguments[made])
        named = dict(zip(entry.keywords, self.values(given + positional, count - positional)))
        return PyObject_Call(function, self.values(given, positional), named)

    # From Python to C++

    cdef int64_t handle_of(self, kept) except -1:
        cdef size_t address = <size_t><PyObject *>kept, at = address // 16 % KEPT
        if self.kept[at] != <PyObject *>kept:
            if address not in self.handles:
                self.handles[address] = self.serial << INDEX_BITS | len(self.objects)
                self.objects.append(kept)
            self.kept[at], self.kept_handles[at] = <PyObject *>kept, self.handles[address]
        return self.kept_handles[at]

    cdef give(self, result, pyshmem_value *wanted):
        """The caller has set the kind that it wants."""
        cdef int kind = wanted.kind
        cdef Tensor tensor
        cdef Pointer start
        if kind == PYSHMEM_OPERAND and self.guard.is_kernel:
            wanted.a = len(self.operands)
            self.operands.append(result)
            return
        if self.operands:
            self.operands = []
        if kind == PYSHMEM_NONE or result is None:
            return
        if kind == PYSHMEM_LOCAL:
            tensor = <Tensor?>result
            start = tensor._start
            wanted.a, wanted.b = self.handle_of(start.allocation), start.allocation.offset + start.offset
            wanted.c = start.allocation.nbytes - start.offset
            if tensor.size:
                wanted.c = <int64_t>tensor.size * start.dtype.itemsize
            wanted.position = PyLong_AsLong(tensor.position)
        elif kind == PYSHMEM_SIGNED:
            wanted.a = <uint64_t>(int(result) & 0xFFFF_FFFF_FFFF_FFFF)
        elif kind == PYSHMEM_REAL:
            (<double *>&wanted.a)[0] = result
        elif kind == PYSHMEM_POINTER:
            wanted.a = _addresses.address_of(result, not self.guard.is_kernel)
        elif kind == PYSHMEM_TEXT:
            data = TEXTS.setdefault(result, result.encode())
            wanted.a = <size_t><const char *>data
        elif kind == PYSHMEM_BYTES:
            data = bytes(result)[:wanted.b]
            memcpy(<void *>wanted.a, <const char *>data, len(data))
        elif kind == PYSHMEM_ARRAY:
            for at, number in zip(range(wanted.b), result):
                (<int64_t *>wanted.a)[<int>at] = number
        else:
            wanted.a = self.handle_of(result)

    def call_from_host(self, size_t name, size_t given, int count, size_t wanted):
        cdef Entry entry = entry_named(<const char *>name)
        if entry.on_host is None:
            entry.on_host = _entries.find(entry.name, False)
        self.give(self.call(entry, entry.on_host, <const pyshmem_value *>given, count), <pyshmem_value *>wanted)


ctypedef int (*main_t)(int, char **, char **) noexcept nogil

cdef struct Program:
    main_t main
    int count
    char **arguments
    int *status


cdef void call_main(const void *given) noexcept nogil:
    cdef const Program *program = <const Program *>given
    program.status[0] = program.main(program.count, program.arguments, environ)


cdef int pause() except -1:
    """Compiled code keeps the GIL, so now and then it runs some Python, which lets other threads and signals in."""
    _stacks.pause()
    return PyErr_CheckSignals()


cdef int kernel_call "kernel_call"(
    void *owner, const char *name, const pyshmem_value *given, int count, pyshmem_value *wanted
) noexcept:
    global calls
    cdef NativeStack stack = <NativeStack>owner
    cdef Entry entry
    try:
        calls += 1
        if calls % CALLS_PER_PAUSE == 0:
            pause()
        if stack.guard.calls_to_follow:
            stack.states.add(stack.guard.state)
        entry = entry_named(name)
        if entry.in_kernel is None:
            entry.in_kernel = _entries.find(entry.name, True)
        stack.give(stack.call(entry, entry.in_kernel, given, count), wanted)
    except BaseException as error:
        stack.error = error
        return True


cdef int kernel_access "kernel_access"(void *owner, size_t address, size_t size, int is_store) noexcept:
    cdef NativeStack stack = <NativeStack>owner
    cdef Pointer start
    try:
        try:
            start = stack.pointer(address, address, dtype_at(0))
        except InvalidArgument:
            if _stacks.is_static(address):
                return False
            raise
        stack.unsettled = _accesses.begin(start, address, size, is_store)
        stack.guard.is_unsettled = stack.unsettled is not None
    except BaseException as error:
        stack.error = error
        return True


cdef int kernel_settle "kernel_settle"(void *owner) noexcept:
    cdef NativeStack stack = <NativeStack>owner
    settle, stack.unsettled, stack.guard.is_unsettled = stack.unsettled, None, False
    try:
        settle()
    except BaseException as error:
        stack.error = error
        return True


cdef int kernel_tick "kernel_tick"(void *owner) noexcept:
    try:
        pause()
    except BaseException as error:
        (<NativeStack>owner).error = error
        return True


cdef int host_call "host_call"(
    const char *name, const pyshmem_value *given, int count, pyshmem_value *wanted, int has_status, void **returns,
    int depth
) noexcept with gil:
    cdef NativeStack stack = NativeStack()
    memcpy(stack.guard.returns, returns, depth * sizeof(void *))
    stack.guard.depth = depth
    return _stacks.call_from_host(stack, has_status, <size_t>name, <size_t>given, count, <size_t>wanted)


def catch_crashes():
    """From now on, a crash in C++ that pyshmem runs is an error."""
    c_catch_crashes()
