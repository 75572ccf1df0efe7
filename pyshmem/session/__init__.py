"""The one place that builds a PE and attaches its observers, and the way to this process's PE."""

from pyshmem.session.current import initialise, joined_world, renew_pe, this_npu, this_pe, this_session

__all__ = ["initialise", "joined_world", "renew_pe", "this_npu", "this_pe", "this_session"]
