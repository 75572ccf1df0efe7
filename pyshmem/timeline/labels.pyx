"""Numbers for what the steps of a tape are called: a call, its line, and the lines that led to that one."""

cimport cython
from cpython.ref cimport PyObject

from pyshmem.location.stacks cimport mixed, stack_key

import sysconfig

from pyshmem.location.sites import NATIVE_STACKS, Site, is_users_file

cdef extern from "Python.h":
    void *PyEval_GetFrame()

cdef enum:
    MOST_CALLERS = 8  # in a kernel, and as many on the host
    ON_HOST = -1

# What starts a host program, such as runpy or pytest, is no caller that its author could tune.
cdef tuple INSTALLED = ("<frozen", *[sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts")])


@cython.final
cdef class Labels:
    def __init__(self):
        self.numbers, self.listed = {}, []
        self.stacks = {}  # by key: the number, and the code of the functions

    cpdef int alone(self, str call, site) except -1:
        """For a stream, whose work may run on any thread."""
        return self.number(call, site, ())

    cpdef int on_host(self, str call, site) except -1:
        return self.in_kernel(call, site, ON_HOST)

    cpdef int in_kernel(self, str call, site, int launch) except -1:
        """`launch` is the label of the kernel's launch, whose lines are the outermost callers."""
        if site is None:
            return self.number(call, site, ())
        cdef uint64_t key = mixed(mixed(stack_key(), launch), hash(call))
        key = mixed(mixed(key, hash((<tuple>site)[0])), <int>(<tuple>site)[1])
        cdef size_t at = key % REMEMBERED
        if self.keys[at] != key:
            known = self.stacks.get(key)
            if known is None:
                frames = running_frames()
                lines = users_lines(frames, launch == ON_HOST)[:MOST_CALLERS + 1]
                if launch != ON_HOST and (launched := self.listed[launch])[1]:
                    lines += [Site(launched[1], launched[2]), *launched[3]]
                callers = tuple([line for line in dict.fromkeys(lines) if line != site])
                known = self.stacks[key] = self.number(call, site, callers), [each.f_code for each in frames]
            self.keys[at], self.recent[at] = key, known[0]
        return self.recent[at]

    cdef int number(self, str call, site, tuple callers) except -1:
        label = (call, site[0], site[1], callers) if site else (call, "", 0, ())
        number = self.numbers.setdefault(label, len(self.listed))
        if number == len(self.listed):
            self.listed.append(label)
        return number


cdef list running_frames():
    cdef list frames = []
    frame = <object><PyObject *>PyEval_GetFrame() if PyEval_GetFrame() else None
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames


cdef list users_lines(list frames, bint is_host):
    """The innermost first. A function that calls itself is charged once."""
    cdef list lines = []
    for frame in frames:
        file = frame.f_code.co_filename
        if frame in NATIVE_STACKS:
            lines += NATIVE_STACKS[frame].sites()
        elif is_users_file(file) and not (is_host and file.startswith(INSTALLED)):
            lines.append(Site(file, frame.f_lineno))
    return list(dict.fromkeys(lines))
