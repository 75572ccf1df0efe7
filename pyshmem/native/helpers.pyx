"""Helpers of nearly every call, for which a Python frame would cost more than the work."""

cimport cython
from cpython.contextvars cimport get_value
from cpython.object cimport PyObject

from operator import index

from pyshmem.errors import InvalidArgument, WrongType

cdef extern from "Python.h":
    PyObject *PyEval_GetFrame "(PyObject *)PyEval_GetFrame"()

cdef object UINT32_MAX = 2**32 - 1
cdef object new_tuple = tuple.__new__


def whole_number(value, what, low=0, high=2**64 - 1, code=None):
    """`value` as an int, if it is an integer from `low` to `high`. `what` names it in the error."""
    try:
        number = value if type(value) is int else index(value)
    except TypeError:
        raise WrongType(f"{what} must be an integer, not {value!r}", code=code) from None
    if not low <= number <= high:
        rule = "must not be negative" if number < low == 0 and high >= UINT32_MAX else f"must be from {low} to {high}"
        raise InvalidArgument(f"{what} {rule}, but it is {number}", code=code)
    return number


@cython.final
cdef class Sites:
    """Finds the user's line. `site_type` is a tuple of a file and a line."""

    cdef object site_type, is_users_file
    cdef dict verdicts  # by file

    def __init__(self, site_type, is_users_file):
        self.site_type, self.is_users_file, self.verdicts = site_type, is_users_file, {}

    def innermost(self, frame=None):
        """The innermost line outside pyshmem, from this frame or the caller's."""
        if frame is None and PyEval_GetFrame():
            frame = <object>PyEval_GetFrame()
        while frame is not None:
            file = frame.f_code.co_filename
            is_users = self.verdicts.get(file)
            if is_users is None:
                is_users = self.verdicts[file] = self.is_users_file(file)
            if is_users:
                return new_tuple(self.site_type, (file, frame.f_lineno))
            frame = frame.f_back
        return None


@cython.final
cdef class Agents:
    """Finds the running agent, which must be of one kind. Otherwise `refuse()` raises."""

    cdef object variable, kind, refuse

    def __init__(self, variable, kind, refuse):
        self.variable, self.kind, self.refuse = variable, kind, refuse

    def running(self):
        agent = get_value(self.variable)
        return agent if type(agent) is self.kind else self.refuse()
