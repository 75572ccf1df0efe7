"""Fixes are worded in Ascend C. This gives a PyPTO Pro program the same calls in its own spelling."""

import re

_PYPTO = {
    r"HardEvent\.([A-Z0-9]+)_([A-Z0-9]+)": (
        "the flags are pl.system.sync_src and sync_dst, with set_pipe=pl.PipeType.{0}, wait_pipe=pl.PipeType.{1} and "
        "one event_id, and the queue is a tile group with mutex_ids"
    ),
    r"pipe_barrier\(PIPE_(\w+)\)": "the barrier is pl.system.bar_{lower}()",
    r"cross_core_set_flag": "the flags are pl.system.set_cross_core and wait_cross_core",
    r"data_cache_clean_and_invalid": "the flush is pl.system.dcci",
}


def in_pypto(fix: str) -> list[str]:
    """A line for each kind of call that the fix names."""
    return [
        f"In PyPTO Pro, {words.format(*found.groups(), lower=''.join(found.groups()).lower())}."
        for pattern, words in _PYPTO.items()
        if (found := re.search(pattern, fix))
    ]
