"""Reading a timeline's file, which may be anything."""

import json
from typing import Any, NamedTuple, TypeVar

from pyshmem.base.files import read_whole
from pyshmem.base.settings import MAX_TRACE_BYTES
from pyshmem.errors import InvalidArgument
from pyshmem.timeline.format import BOUNDS, FORMAT, KINDS, VERSION, KernelLoad, LinkTraffic, PathPart, Span

_Value = TypeVar("_Value")
_LARGEST = 1 << 63
Point = tuple[int, str, str, float]  # a PE, an agent, a pipe and a time


class Trace(NamedTuple):
    version: int
    caveat: str
    chip: str
    pes: list[int]
    microseconds: float
    notes: list[str]
    tracks: list[tuple[int, str, str]]  # PE, agent and pipe, in the order to show them
    spans: list[Span]
    callers: list[tuple[str, ...]]  # of each span
    arrows: list[tuple[Point, Point]]
    links: list[LinkTraffic]
    sources: dict[str, str]  # the text of each file:line
    path: list[PathPart]  # format 1 has neither this nor the next
    kernels: list[KernelLoad]


def read(path: str) -> Trace:
    try:
        return parse(read_whole(path, 2 * MAX_TRACE_BYTES, "timeline"))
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
    if about.get("version") not in range(1, VERSION + 1):
        raise ValueError(
            f"it has format version {about.get('version')!r:.20}, and this pyshmem reads versions 1 to {VERSION}"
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
    spans, callers, tails, arrows = [], [], {}, []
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
            callers.append(tuple(_all(str, args["callers"])) if "callers" in args else ())
        elif phase == "s":
            tails[event["id"]] = *track, start
        else:
            arrows.append((tails[event["id"]], (*track, start)))
    links = [_traffic(_a(dict, link)) for link in _a(list, about["links"])]
    has_findings = about["version"] > 1
    return Trace(
        int(about["version"]),
        _a(str, about["caveat"]),
        _a(str, about["chip"]),
        _all(int, about["pes"]),
        _time(about["microseconds"]),
        _all(str, about["notes"]),
        [tracks[tid] for tid in sorted(tracks)],
        spans,
        callers,
        arrows,
        links,
        {source: _a(str, text) for source, text in _a(dict, about["sources"]).items()},
        list(map(_path_part, _all(dict, about["critical_path"]))) if has_findings else [],
        list(map(_kernel_load, _all(dict, about["kernels"]))) if has_findings else [],
    )


def _path_part(part: dict[str, Any]) -> PathPart:
    if part["bound"] not in BOUNDS:
        raise TypeError(f"{part['bound']!r:.40} is not a known kind of bottleneck")
    agent, pipe, name, source = (_a(str, part[field]) for field in ("agent", "pipe", "name", "source"))
    lists = _all(str, part["callers"]), _all(int, part["pes"])
    return PathPart(_time(part["microseconds"]), part["bound"], agent, pipe, name, source, *lists)


def _kernel_load(load: dict[str, Any]) -> KernelLoad:
    times = (_time(load[field]) for field in KernelLoad._fields[2:])
    return KernelLoad(_a(str, load["name"]), _a(int, load["launches"]), *times)


def _traffic(link: dict[str, Any]) -> LinkTraffic:
    source, target, nbytes = (_a(int, link[field]) for field in LinkTraffic._fields[:3])
    return LinkTraffic(source, target, nbytes, bool(link["between_servers"]))


def _a(kind: type[_Value], value: Any) -> _Value:
    if not isinstance(value, kind) or (isinstance(value, int) and not 0 <= value < _LARGEST):
        raise TypeError(f"{value!r:.40} is not a valid {'count' if kind is int else kind.__name__}")
    return value


def _all(kind: type[_Value], values: Any) -> list[_Value]:
    return [_a(kind, value) for value in _a(list, values)]


def _time(value: Any) -> float:
    if not isinstance(value, int | float) or not 0 <= value < _LARGEST:
        raise TypeError(f"{value!r:.40} is not a valid time")
    return float(value)
