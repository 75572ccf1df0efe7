"""Finding the running agent, and the user's line among Python's frames."""

cimport cython
from cpython.contextvars cimport get_value
from cpython.ref cimport PyObject, Py_XDECREF

from types import FrameType

from pyshmem.location.sites import NATIVE_STACKS, Site, is_users_file
from pyshmem.location.whereabouts import RUNNING_AGENT

cdef extern from "Python.h":
    ctypedef struct PyFrameObject
    PyFrameObject *PyEval_GetFrame()
    PyFrameObject *PyFrame_GetBack(PyFrameObject *frame)
    object PyFrame_GetCode "(PyObject *)PyFrame_GetCode"(PyFrameObject *frame)
    int PyFrame_GetLasti(PyFrameObject *frame)

cdef enum:
    REMEMBERED = 1024  # sites, by their instruction: Python finds a line by reading its function's table from the top

cdef object new_tuple = tuple.__new__, AGENT = RUNNING_AGENT
cdef dict NATIVE = NATIVE_STACKS
cdef dict VERDICTS = {}  # by file
cdef list CODES = [None] * REMEMBERED, SITES = [None] * REMEMBERED
cdef int[REMEMBERED] INSTRUCTIONS


cpdef object running_agent():
    """`RUNNING_AGENT.get()`, for compiled code, in which that call costs as much as a short instruction."""
    return get_value(AGENT)


cpdef object user_site(frame=None):
    """The innermost line outside pyshmem, from this frame or the caller's."""
    if frame is not None and type(frame) is not FrameType:
        raise TypeError(f"{frame!r} is not a frame")
    cdef PyFrameObject *raw = PyEval_GetFrame() if frame is None else <PyFrameObject *><PyObject *>frame
    while raw:
        frame = <object><PyObject *>raw
        site = site_of(raw)
        if site is not None:
            return site
        if NATIVE and frame in NATIVE:
            return NATIVE[frame].site()
        raw = PyFrame_GetBack(raw)
        Py_XDECREF(<PyObject *>raw)  # `frame` keeps it
    return None


@cython.boundscheck(False)
cdef inline object site_of(PyFrameObject *raw):
    """The frame's line, if it is the user's."""
    code = PyFrame_GetCode(raw)
    cdef int instruction = PyFrame_GetLasti(raw)
    cdef size_t at = (<size_t><PyObject *>code // 16 * 31 + <size_t>instruction // 2) % REMEMBERED
    if CODES[at] is code and INSTRUCTIONS[at] == instruction:
        return SITES[at]
    file = code.co_filename
    is_users = VERDICTS.get(file)
    if is_users is None:
        is_users = VERDICTS[file] = is_users_file(file)
    site = new_tuple(Site, (file, (<object><PyObject *>raw).f_lineno)) if is_users else None
    evicted = CODES[at]  # kept until all three are written, as freeing it might run Python
    CODES[at], SITES[at], INSTRUCTIONS[at] = code, site, instruction
    return site
