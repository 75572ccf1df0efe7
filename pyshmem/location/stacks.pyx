"""Knowing a call stack again, which is much quicker than finding its lines."""

from cpython.ref cimport PyObject, Py_XDECREF

from pyshmem.location.sites import NATIVE_STACKS

cdef extern from "Python.h":
    ctypedef struct PyFrameObject
    PyFrameObject *PyEval_GetFrame()
    PyFrameObject *PyFrame_GetBack(PyFrameObject *frame)
    object PyFrame_GetCode "(PyObject *)PyFrame_GetCode"(PyFrameObject *frame)
    int PyFrame_GetLasti(PyFrameObject *frame)

cdef dict NATIVE = NATIVE_STACKS


cpdef uint64_t stack_key() except? 0:
    """A hash of the running functions and their instructions, those in C++ too.

    Whoever remembers a key must keep its functions' code, or another function could get the same address.
    """
    cdef uint64_t key = 1
    cdef PyFrameObject *frame = PyEval_GetFrame()
    while frame:
        code = PyFrame_GetCode(frame)
        key = mixed(mixed(key, <size_t><PyObject *>code), PyFrame_GetLasti(frame))
        if NATIVE and (native := NATIVE.get(<object><PyObject *>frame)) is not None:
            key = mixed(key, hash(native.returns()))
        frame = PyFrame_GetBack(frame)
        Py_XDECREF(<PyObject *>frame)  # it is running, so it stays
    return key
