"""Reading a timeline's file, which may be anything."""

import json
import os
import stat
from typing import Any, NamedTuple, TypeVar

from pyshmem.base.settings import MAX_TRACE_BYTES
from pyshmem.base.text import format_size
from pyshmem.errors import InvalidArgument
from pyshmem.timeline.format import FORMAT, KINDS, VERSION, LinkTraffic, Span

_Value = TypeVar("_Value")
_LARGEST = 1 << 63
Point = tuple[int, str, str, float]  # a PE, an agent, a pipe and a time


class Trace(NamedTuple):
    chip: str
    pes: list[int]
    microseconds: float
    notes: list[str]
    tracks: list[tuple[int, str, str]]  # PE, agent and pipe, in the order to show them
    spans: list[Span]
    arrows: list[tuple[Point, Point]]
    links: list[LinkTraffic]
    sources: dict[str, str]  # the text of each file:line


def read(path: str) -> Trace:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("it is not a regular file")
        if status.st_size > 2 * MAX_TRACE_BYTES:
            raise ValueError(f"it holds {format_size(status.st_size)}, which is more than any timeline")
        with open(path, "rb") as file:
            return parse(file.read())
    except OSError as error:
        raise InvalidArgument(f"cannot read {path!r}: {error.strerror}") from None
    except ValueError as error:
        raise InvalidArgument(
            f"cannot read {path!r}: {error}", fix="write a timeline with `pyshmem run --trace FILE` or PYSHMEM_TRACE"
        ) from None


def parse(content: bytes) -> Trace:
    """Raises ValueError with the cause."""
    if not content.strip():
        raise ValueError("it is empty")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() in content[:64]:
            raise ValueError(f"it is a pyshmem timeline, but truncated or damaged: {error}") from None
        raise ValueError("it is not valid JSON, so it is not a pyshmem timeline") from None
    about = document.get("otherData") if isinstance(document, dict) else None
    if not isinstance(about, dict) or about.get("format") != FORMAT:
        raise ValueError("it is JSON, but not a pyshmem timeline")
    if about.get("version") != VERSION:
        raise ValueError(
            f"it has format version {about.get('version')!r:.20}, and this pyshmem reads version {VERSION}"
        )
    try:
        return _trace(about, _a(list, document["traceEvents"]))
    except KeyError as error:
        raise ValueError(f"it is a damaged pyshmem timeline: {error!s:.40} is missing") from None
    except TypeError as error:
        raise ValueError(f"it is a damaged pyshmem timeline: {error}") from None


def printable(text: str) -> str:
    """The user's text, with nothing in it that a terminal would obey."""
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _trace(about: dict[str, Any], events: list[Any]) -> Trace:
    tracks: dict[int, tuple[int, str, str]] = {}
    for event in events:
        if _a(dict, event)["ph"] == "M" and event["name"] == "thread_name":
            name = _a(str, _a(dict, event["args"])["name"])
            agent, _, pipe = name.rpartition(" / ") if " / " in name else (name, "", "S")
            tracks[_a(int, event["tid"])] = _a(int, event["pid"]), agent, pipe
    spans, tails, arrows = [], {}, []
    for event in events:
        phase = event["ph"]
        if phase not in ("X", "s", "f"):
            continue
        track, start = tracks[event["tid"]], _time(event["ts"])
        if phase == "X":
            args, kind, end = _a(dict, event["args"]), event["cat"], start + _time(event["dur"])
            if kind not in KINDS:
                raise TypeError(f"{kind!r:.40} is not a kind of span")
            size = _a(int, args.get("bytes", args.get("macs", 0)))
            spans.append(Span(*track, kind, _a(str, event["name"]), start, end, _a(str, args["source"]), size))
        elif phase == "s":
            tails[event["id"]] = *track, start
        else:
            arrows.append((tails[event["id"]], (*track, start)))
    links = [_traffic(_a(dict, link)) for link in _a(list, about["links"])]
    return Trace(
        _a(str, about["chip"]),
        [_a(int, pe) for pe in _a(list, about["pes"])],
        _time(about["microseconds"]),
        [_a(str, note) for note in _a(list, about["notes"])],
        [tracks[tid] for tid in sorted(tracks)],
        spans,
        arrows,
        links,
        {source: _a(str, text) for source, text in _a(dict, about["sources"]).items()},
    )


def _traffic(link: dict[str, Any]) -> LinkTraffic:
    source, target, nbytes = (_a(int, link[field]) for field in LinkTraffic._fields[:3])
    return LinkTraffic(source, target, nbytes, bool(link["between_servers"]))


def _a(kind: type[_Value], value: Any) -> _Value:
    if not isinstance(value, kind) or (isinstance(value, int) and not 0 <= value < _LARGEST):
        raise TypeError(f"{value!r:.40} stands where a {'count' if kind is int else kind.__name__} belongs")
    return value


def _time(value: Any) -> float:
    if not isinstance(value, int | float) or not 0 <= value < _LARGEST:
        raise TypeError(f"{value!r:.40} stands where a time belongs")
    return float(value)
