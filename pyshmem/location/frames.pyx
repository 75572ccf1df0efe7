"""Finding the user's line among Python's frames."""

from cpython.ref cimport PyObject

from types import FrameType

from pyshmem.location.sites import NATIVE_STACKS, Site, is_users_file

cdef extern from "Python.h":
    ctypedef struct PyFrameObject
    PyFrameObject *PyEval_GetFrame()
    object PyFrame_GetCode "(PyObject *)PyFrame_GetCode"(PyFrameObject *frame)
    int PyFrame_GetLasti(PyFrameObject *frame)

cdef enum:
    REMEMBERED = 1024  # sites, by their instruction: Python finds a line by reading its function's table from the top

cdef object new_tuple = tuple.__new__
cdef dict NATIVE = NATIVE_STACKS
cdef dict VERDICTS = {}  # by file
cdef list CODES = [None] * REMEMBERED, SITES = [None] * REMEMBERED
cdef int[REMEMBERED] INSTRUCTIONS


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
        if NATIVE and frame in NATIVE:
            return NATIVE[frame].site()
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
    site = new_tuple(Site, (file, frame.f_lineno)) if is_users else None
    evicted = CODES[at]  # kept until all three are written, as freeing it might run Python
    CODES[at], SITES[at], INSTRUCTIONS[at] = code, site, instruction
    return site
