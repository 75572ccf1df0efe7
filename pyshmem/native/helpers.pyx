# cython: binding=False
"""Helpers of nearly every call, for which a Python frame would cost more than the work."""

from cpython.contextvars cimport get_value
from cpython.ref cimport PyObject

from contextvars import ContextVar
from enum import IntEnum
from operator import index
from types import FrameType

from pyshmem.errors import InvalidArgument, WrongType

cdef extern from "Python.h":
    ctypedef struct PyFrameObject
    PyFrameObject *PyEval_GetFrame()
    object PyFrame_GetCode "(PyObject *)PyFrame_GetCode"(PyFrameObject *frame)
    int PyFrame_GetLasti(PyFrameObject *frame)

cdef enum:
    REMEMBERED = 1024  # sites, by their instruction: Python finds a line by reading its function's table from the top

RUNNING_AGENT = ContextVar("running_agent", default=None)  # a core or a stream; None on the host

cdef object AGENT = RUNNING_AGENT
cdef object UINT32_MAX = 0xFFFF_FFFF, UINT64_MAX = 0xFFFF_FFFF_FFFF_FFFF
cdef object new_tuple = tuple.__new__
cdef object site_type = None, is_users_file = None
cdef dict VERDICTS = {}  # by file
cdef list CODES = [None] * REMEMBERED, SITES = [None] * REMEMBERED
cdef int[REMEMBERED] INSTRUCTIONS


cdef object running_agent():
    return get_value(AGENT)


cpdef object whole_number(value, what, low=0, high=UINT64_MAX, code=None):
    """`value` as an int, if it is an integer from `low` to `high`. `what` names it in the error."""
    try:
        number = value if type(value) is int else index(value)
    except TypeError:
        raise WrongType(f"{what} must be an integer, not {value!r}", code=code) from None
    if not low <= number <= high:
        rule = "must not be negative" if number < low == 0 and high >= UINT32_MAX else f"must be from {low} to {high}"
        raise InvalidArgument(f"{what} {rule}, but it is {number}", code=code)
    return number


cpdef object member(kind, value, what):
    """`value` as a member of an enum of `asc`, if it is one, or the number of one. `what` names it in the error."""
    if type(value) is kind:
        return value
    if not isinstance(value, IntEnum) or type(value).__name__ == kind.__name__:
        try:
            return kind(value)
        except ValueError:
            pass
    raise InvalidArgument(f"{what} must be a member of asc.{kind.__name__}, not {value!r}")


def define_sites(file_and_line, judge):
    """Give `user_site` the tuple type that it returns, and what tells whether a file is the user's."""
    global site_type, is_users_file
    site_type, is_users_file = file_and_line, judge


cpdef object user_site(frame=None):
    """The innermost line outside pyshmem, from this frame or the caller's."""
    if frame is None:
        if not PyEval_GetFrame():
            return None
        frame = <object><PyObject *>PyEval_GetFrame()
    elif type(frame) is not FrameType:
        raise TypeError(f"{frame!r} is not a frame")
    while frame is not None:
        site = site_of(frame)
        if site is not None:
            return site
        frame = frame.f_back
    return None


cdef object site_of(frame):
    """The frame's line, if it is the user's."""
    cdef PyFrameObject *raw = <PyFrameObject *><PyObject *>frame
    code = PyFrame_GetCode(raw)
    cdef int instruction = PyFrame_GetLasti(raw)
    cdef size_t at = (<size_t><PyObject *>code // 16 * 31 + <size_t>instruction // 2) % REMEMBERED
    if CODES[at] is code and INSTRUCTIONS[at] == instruction:
        return SITES[at]
    file = code.co_filename
    is_users = VERDICTS.get(file)
    if is_users is None:
        is_users = VERDICTS[file] = is_users_file(file)
    site = new_tuple(site_type, (file, frame.f_lineno)) if is_users else None
    evicted = CODES[at]  # kept until all three are written, as freeing it might run Python
    CODES[at], SITES[at], INSTRUCTIONS[at] = code, site, instruction
    return site
