"""Numbers for what the steps of a tape are called: a call, its line, and the lines that called that line's function."""

cimport cython
from cpython.ref cimport PyObject, Py_XDECREF

import sysconfig

from pyshmem.location.sites import Site, is_users_file

cdef extern from "Python.h":
    ctypedef struct PyFrameObject
    PyFrameObject *PyEval_GetFrame()
    PyFrameObject *PyFrame_GetBack(PyFrameObject *frame)
    object PyFrame_GetCode "(PyObject *)PyFrame_GetCode"(PyFrameObject *frame)
    int PyFrame_GetLasti(PyFrameObject *frame)

cdef enum:
    MOST_CALLERS = 8

# What starts a host program, such as runpy or pytest, is no caller that its author could tune.
cdef tuple INSTALLED = ("<frozen", *[sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts")])


@cython.final
cdef class Labels:
    def __init__(self):
        self.numbers = {}
        self.stacks = {}  # by hash: the number, and the functions, which are kept so that none gets another's address

    cpdef int alone(self, str call, site) except -1:
        """For a stream, whose work may run on any thread."""
        return self.number(call, site, ())

    cpdef int in_kernel(self, str call, site) except -1:
        return self.with_callers(call, site, False)

    cpdef int on_host(self, str call, site) except -1:
        return self.with_callers(call, site, True)

    cdef int with_callers(self, str call, site, bint is_host) except -1:
        """Lines are slow to find, so a stack is known again by a hash of its functions and instructions."""
        if site is None:
            return self.number(call, site, ())
        cdef uint64_t key = mixed(mixed(hash(call), hash((<tuple>site)[0])), <int>(<tuple>site)[1])
        cdef PyFrameObject *top = PyEval_GetFrame()
        cdef PyFrameObject *frame = top
        while frame:
            code = PyFrame_GetCode(frame)
            key = mixed(mixed(key, <size_t><PyObject *>code), PyFrame_GetLasti(frame))
            frame = PyFrame_GetBack(frame)
            Py_XDECREF(<PyObject *>frame)  # it is running, so it stays
        cdef size_t at = key % REMEMBERED
        if self.keys[at] != key:
            known = self.stacks.get(key)
            if known is None:
                frames = stack_from(<object><PyObject *>top if top else None)
                number = self.number(call, site, callers_of(site, frames, is_host))
                known = self.stacks[key] = number, [each.f_code for each in frames]
            self.keys[at], self.recent[at] = key, known[0]
        return self.recent[at]

    cdef int number(self, str call, site, tuple callers) except -1:
        label = (call, site[0], site[1], callers) if site else (call, "", 0, ())
        return self.numbers.setdefault(label, len(self.numbers))


cdef inline uint64_t mixed(uint64_t key, uint64_t more) noexcept:
    key = (key ^ more) * 0x9E3779B97F4A7C15ULL
    return key ^ key >> 32


cdef list stack_from(frame):
    cdef list frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames


cdef tuple callers_of(site, list frames, bint is_host):
    cdef dict lines = {}  # a function that calls itself is charged once
    for frame in frames:
        file = frame.f_code.co_filename
        if is_users_file(file) and not (is_host and file.startswith(INSTALLED)):
            lines[Site(file, frame.f_lineno)] = None
    lines.pop(site, None)
    return tuple(lines)[:MOST_CALLERS]
