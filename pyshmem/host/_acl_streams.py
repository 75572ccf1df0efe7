"""The ACL runtime: streams and events. `None` is the default stream, whose work is done when its call returns."""

from typing import Any

from pyshmem.base.agents import require_host
from pyshmem.errors import InvalidArgument, InvalidState
from pyshmem.fabric.waits import Until
from pyshmem.host._acl_device import ACL_ERROR_INVALID_PARAM, ACL_SUCCESS
from pyshmem.machine.scheduler import Agent
from pyshmem.machine.streams import Mark, Stream, checked_stream
from pyshmem.session import this_npu, this_pe

__all__ = [
    "ACL_EVENT_RECORDED_STATUS_NOT_READY",
    "ACL_EVENT_RECORDED_STATUS_COMPLETE",
    "aclrtCreateStream",
    "aclrtDestroyStream",
    "aclrtSynchronizeStream",
    "aclrtCreateEvent",
    "aclrtDestroyEvent",
    "aclrtRecordEvent",
    "aclrtResetEvent",
    "aclrtQueryEventStatus",
    "aclrtSynchronizeEvent",
    "aclrtStreamWaitEvent",
    "aclrtEventElapsedTime",
]

ACL_EVENT_RECORDED_STATUS_NOT_READY, ACL_EVENT_RECORDED_STATUS_COMPLETE = range(2)


class Event:
    """A wait for it is a wait for its latest recording. Before the first, there is nothing to wait for."""

    def __init__(self) -> None:
        self.mark: Mark | None = None
        self.is_destroyed = False
        self.null_work = 0  # how much work the null stream had been given, if it was last recorded there


def aclrtCreateStream() -> Stream:
    return this_npu().streams.create()


def aclrtDestroyStream(stream: Stream) -> int:
    """Wait for the stream's work, then destroy it."""
    require_host("aclrtDestroyStream")
    created = checked_stream(stream, "aclrtDestroyStream")
    if created is None:
        raise InvalidArgument("the default stream (None) cannot be destroyed", code=ACL_ERROR_INVALID_PARAM)
    created.streams.destroy(created)
    return ACL_SUCCESS


def aclrtSynchronizeStream(stream: Stream | None = None) -> int:
    """Wait for the stream's work. A kernel's failure is raised here, with its traceback."""
    require_host("aclrtSynchronizeStream")
    if created := checked_stream(stream, "aclrtSynchronizeStream"):
        created.synchronise()
    else:
        this_npu().streams.interrupt(None)
        this_npu().null_stream.clear()
    return ACL_SUCCESS


def aclrtCreateEvent() -> Event:
    return Event()


def aclrtDestroyEvent(event: Event) -> int:
    _checked_event(event).is_destroyed = True
    return ACL_SUCCESS


def aclrtRecordEvent(event: Event, stream: Stream | None = None) -> int:
    _checked_event(event)
    if created := checked_stream(stream, "aclrtRecordEvent"):
        event.mark, event.null_work = created.mark(), 0
    else:
        event.mark, event.null_work = Mark(None), this_npu().null_stream.added
        this_npu().streams.run_on_default(event.mark.reach)
    return ACL_SUCCESS


def aclrtResetEvent(event: Event, stream: Stream | None = None) -> int:
    checked_stream(stream, "aclrtResetEvent")
    _checked_event(event).mark = None
    return ACL_SUCCESS


def aclrtQueryEventStatus(event: Event) -> int:
    mark = _awaited(event)
    if mark is not None and not mark.reached.is_set():
        this_pe().waits.polled_in_vain()
        return ACL_EVENT_RECORDED_STATUS_NOT_READY
    if mark is not None:
        mark.follow()
    return ACL_EVENT_RECORDED_STATUS_COMPLETE


def aclrtSynchronizeEvent(event: Event) -> int:
    """Wait for the work before the event's recording. A failure on its stream is raised here."""
    require_host("aclrtSynchronizeEvent")
    mark = _awaited(event)
    if mark is not None and mark.stream is not None:
        mark.stream.streams.block_until(mark.reached, f"waits for an event of {mark.stream}")
        mark.follow()
        if not mark.seconds:  # the stream skipped the recording, as it had failed
            mark.stream.raise_failure()
    return ACL_SUCCESS


def aclrtStreamWaitEvent(stream: Stream | None, event: Event) -> int:
    """Make the stream's later work wait for the event."""
    created, mark = checked_stream(stream, "aclrtStreamWaitEvent"), _awaited(event)
    if created is None:
        return aclrtSynchronizeEvent(event)

    def wait(runner: Agent) -> None:
        assert mark is not None
        runner.wait_for(Until(f"waits for an event of {mark.stream}", mark.reached.is_set))
        mark.follow()
        if not mark.seconds and mark.stream is not None and mark.stream.error is not None:
            raise mark.stream.error  # the work that this stream depends on was not done

    if mark is not None:
        created.submit(wait)
    return ACL_SUCCESS


def aclrtEventElapsedTime(start: Event, end: Event) -> float:
    """Milliseconds of this machine's clock between two completed events. It says nothing about an NPU."""
    first, last = _checked_event(start).mark, _checked_event(end).mark
    if not (first and last and first.seconds and last.seconds):
        message = "aclrtEventElapsedTime needs two events that are recorded and complete"
        raise InvalidState(message, fix="call aclrtSynchronizeEvent first", code=ACL_ERROR_INVALID_PARAM)
    return (last.seconds - first.seconds) * 1000


def _awaited(event: Event) -> Mark | None:
    """Its latest recording. If that was on the null stream, the program has now waited for the work before it."""
    if _checked_event(event).mark is not None and event.null_work:
        this_npu().null_stream.clear_first(event.null_work)
    return event.mark


def _checked_event(event: Any) -> Event:
    if not isinstance(event, Event) or event.is_destroyed:
        found = "a destroyed one" if isinstance(event, Event) else repr(event)
        raise InvalidArgument(f"this needs an event from aclrtCreateEvent, not {found}", code=ACL_ERROR_INVALID_PARAM)
    return event
