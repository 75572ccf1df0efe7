"""Tracebacks without the library's own frames."""

from types import TracebackType

from pyshmem.errors import Error
from pyshmem.location.sites import is_users_file


def trimmed(error: BaseException) -> TracebackType | None:
    """The user's frames. The library's last frames stay if it did not mean to raise, as they then show its bug."""
    entries = []
    entry = error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    kept: TracebackType | None = None
    in_bug = isinstance(error, Exception) and not isinstance(error, Error)
    for entry in reversed(entries):
        is_users = is_users_file(entry.tb_frame.f_code.co_filename)
        in_bug &= not is_users
        if entry.tb_frame.f_globals.get("__name__") == "runpy":  # it only starts the program
            continue
        if is_users or (in_bug and "__tracebackhide__" not in entry.tb_frame.f_locals):
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return kept
