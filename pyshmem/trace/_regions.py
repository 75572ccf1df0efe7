"""The modelled time of a part of a program."""

from typing import Self

from pyshmem.base.files import Path, write_atomically
from pyshmem.errors import InvalidState
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.session import this_npu, this_pe, this_session
from pyshmem.timeline.format import Span
from pyshmem.timeline.model import play
from pyshmem.timeline.recorder import Recorder
from pyshmem.timeline.result import Timeline
from pyshmem.timeline.steps import unpacked
from pyshmem.timeline.writing import encode
from pyshmem.trace._reading import parse
from pyshmem.trace._summary import summary

__all__ = ["region", "Region"]
__tracebackhide__ = True
_ROOM_PER_FILE_BYTE = 8  # a region may be read without being saved, so it records more than a file holds


class Region:
    """What `region()` gives. It can be read once its block has ended."""

    def __init__(self, collective: bool) -> None:
        self._is_collective = collective
        self._recorder: Recorder | None = None
        self._timeline: Timeline | None = None

    def __enter__(self) -> Self:
        if RUNNING_AGENT.get() is not None:
            raise InvalidState(
                "a region is a part of the host program, but a kernel opens one", fix="put it around the launch"
            )
        if self._recorder is not None:
            raise InvalidState("this region is open already", fix="call trace.region() for each block")
        pe = this_pe()
        this_npu().synchronise()
        self._recorder, self._timeline = Recorder(pe, _ROOM_PER_FILE_BYTE * pe.settings.trace_limit), None
        this_session().observe(self._recorder, sees_arrays=False)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        pe, recorder, self._recorder = this_pe(), self._recorder, None
        assert recorder is not None
        try:
            if kind is not None:
                return
            this_npu().synchronise()
        finally:
            this_session().stop_observing(recorder)
        logs = [recorder.log()]
        if self._is_collective and pe.world is not None and pe.world.n_pes > 1:
            logs = list(map(unpacked, pe.world.everyone.exchange("the end of a trace.region", recorder.packed())))
        if any(log.is_cut for log in logs):
            raise InvalidState(
                "this region has too many steps to record", fix="model a smaller part, or raise PYSHMEM_TRACE_LIMIT"
            )
        self._timeline = play(logs)

    @property
    def microseconds(self) -> float:
        """From the start of the block until the last PE has finished its work."""
        return self._ended().microseconds

    @property
    def spans(self) -> list[Span]:
        """Everything that took time, on every PE, in the order of their starts."""
        return self._ended().spans

    def save(self, path: Path) -> None:
        """Write the region as a Chrome trace. One PE is enough, as all hold the same."""
        write_atomically(path, encode(self._ended(), this_pe().settings.trace_limit)[0])

    def __str__(self) -> str:
        """What `pyshmem trace` would print."""
        if self._timeline is None:
            return "a region that has not ended"
        return summary(parse(b"".join(encode(self._timeline, this_pe().settings.trace_limit)[0])))

    def _ended(self) -> Timeline:
        if self._timeline is None:
            raise InvalidState("a region has no time until its block has ended", fix="read it after the `with` block")
        return self._timeline


def region(*, collective: bool = True) -> Region:
    """Model the work of a `with` block, from time 0 on every PE. Both of its ends wait for this PE's streams.

    Every PE of the world must run the block, and gets the same figures. Without `collective`, it models this PE
    alone, as if the others never kept it waiting.
    """
    return Region(collective)
