"""A value that a wait or an atomic returns proves more, but only if the program looks at it."""

import dis
import sys

from pyshmem.location.sites import is_users_file

_SKIPPED = frozenset(dis.opmap[name] for name in ("CACHE", "NOP", "PRECALL", "CALL", "CALL_KW") if name in dis.opmap)
_DISCARD = dis.opmap["POP_TOP"]


def is_result_used() -> bool:
    """Whether the user's code does anything with the value of the call that it is in."""
    frame = sys._getframe(1)
    while frame.f_back is not None and not is_users_file(frame.f_code.co_filename):
        frame = frame.f_back
    code, at = frame.f_code.co_code, frame.f_lasti + 2
    while at < len(code) and code[at] in _SKIPPED:
        at += 2
    return at >= len(code) or code[at] != _DISCARD
