from typing import Any

from pyshmem.timeline.tape import Tape

class Words:
    def __init__(self, tapes: list[Tape], waits: list[Any]) -> None: ...
