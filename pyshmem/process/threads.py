"""The library's own threads."""

import threading


class ServiceThread(threading.Thread):
    """A thread of the library that never runs the program's code, so it cannot release a wait by itself."""
