"""A timeline as a Chrome trace, with one event to a line."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.pipes import FIX, MTE1, MTE2, MTE3, M, S, V
from pyshmem.base.text import numbered
from pyshmem.location.sites import Site
from pyshmem.timeline.format import CAVEAT, FORMAT, ROW_KINDS, VERSION, LinkTraffic, span_name
from pyshmem.timeline.playback import LINK, WORK
from pyshmem.timeline.result import END, KIND, LABEL, LANE, PICOSECONDS, SIZE, START, TRACK, Timeline, Track, source_of
from pyshmem.timeline.steps import LANE_NAMES
from pyshmem.timeline.tape import MATMUL_LANE, fill_in

Numbers = NDArray[np.int64]
_LANES = 16
_LANE_ORDER = list(dict.fromkeys([S, MTE2, MTE1, M, V, FIX, MTE3, *LANE_NAMES]))  # as data flows
_FIRST_THREAD = 100_000  # Perfetto takes a thread with the id of a process for that process's main thread
_NUMBER_BYTES = 48  # at most, for the four numbers of an event
_ENTRY_BYTES = 100  # at most, for a link or a name
_ARROW = (
    b',\n{"ph":"s","name":"signal","cat":"signal","id":\1,"pid":\1,"tid":\1,"ts":\2}'
    b',\n{"ph":"f","bp":"e","name":"signal","cat":"signal","id":\1,"pid":\1,"tid":\1,"ts":\2}'
)


def encode(timeline: Timeline, limit: int, notes: Sequence[str] = ()) -> tuple[Iterator[bytes], list[str]]:
    """The parts of the file, and notes on what was cut: past `limit` bytes, the latest events are left out."""
    rows, tracks = np.asfortranarray(timeline.rows.array()), list(timeline.tracks)
    pes = np.array([track.pe for track in tracks], np.int64)
    threads, names = _threads(tracks, rows)
    tids = threads[rows[:, TRACK] * _LANES + rows[:, LANE]]
    choices, templates = _templates(timeline, rows, pes)
    findings = _findings(timeline)
    start, end = _nanoseconds(rows[:, START]), _nanoseconds(rows[:, END])
    events = np.stack([choices, tids, start, end - start, rows[:, SIZE]], axis=1)
    # Nested spans must come outermost first, and the order must not show how the model happened to play them.
    events = events.take(np.lexsort((-end, start * len(threads) + tids)), axis=0)
    arrows = _arrows(timeline, pes, threads)

    weights = np.array([len(template) + _NUMBER_BYTES for template in templates], np.int64)[events[:, 0]]
    weights += np.diff(np.searchsorted(arrows[:, -1], events[:, 2], "right"), prepend=0) * (
        len(_ARROW) + 2 * _NUMBER_BYTES
    )
    room = (
        limit
        - sum(map(len, names))
        - len(json.dumps(findings))
        - _ENTRY_BYTES * (len(timeline.links) + 20 + 2 * len(tracks))
    )
    kept = int(np.searchsorted(np.cumsum(weights), room, "right"))
    cuts = []
    if timeline.cut_pes:
        cuts.append(
            f"Truncated: recording stopped early on {numbered('PE', timeline.cut_pes)}, at PYSHMEM_TRACE_LIMIT."
        )
    if kept < len(events):
        arrows = arrows[arrows[:, -1] < events[kept, 2]]
        cuts.append(
            f"Truncated at {events[kept, 2] / 1000:.3f} us, as PYSHMEM_TRACE_LIMIT caps the file at {limit} bytes: "
            f"the last {len(events) - kept} of {len(events)} spans are left out."
        )
    notes = [*notes, *cuts]
    about = {
        "format": FORMAT,
        "version": VERSION,
        "caveat": CAVEAT,
        "notes": notes,
        "chip": ", ".join(timeline.chips),
        "pes": sorted(timeline.labels),
        "microseconds": timeline.microseconds,
        "links": [LinkTraffic(*pair[:2], nbytes, pair[2])._asdict() for pair, nbytes in sorted(timeline.links.items())],
        **findings,
    }
    head = f'{{"otherData":{json.dumps(about)},\n"displayTimeUnit":"ns",\n"traceEvents":[\n'
    processes = [line for pe in sorted(timeline.labels) for line in _naming("process", pe, 0, f"PE {pe}", pe)]
    banners = [{"ph": "i", "s": "g", "name": note, "ts": 0, "pid": min(timeline.labels), "tid": 0} for note in notes]
    head += ",\n".join(processes + names + list(map(json.dumps, banners)))
    return chain([head.encode()], fill_in(templates, events[:kept]), fill_in([_ARROW], arrows), [b"\n]}\n"]), cuts


def _findings(timeline: Timeline) -> dict[str, object]:
    """What holds for the whole run, even if the file has no room for all its spans."""
    labels = {label for labels in timeline.labels.values() for label in labels}
    sites = {site for _, file, line, callers in labels if file for site in (Site(file, line), *callers)}
    return {
        "critical_path": [part._asdict() for part in timeline.critical_path()],
        "kernels": [load._asdict() for load in timeline.kernels()],
        "sources": dict(sorted((str(site), site.text) for site in sites)),
    }


def _nanoseconds(picoseconds: Numbers) -> Numbers:
    return (picoseconds + 500) // (PICOSECONDS // 1000)


def _threads(tracks: list[Track], rows: Numbers) -> tuple[Numbers, list[str]]:
    """The thread id of each track's lanes, and the events that name them."""
    used = [
        divmod(key, _LANES) for key in np.flatnonzero(np.bincount(rows[:, TRACK] * _LANES + rows[:, LANE])).tolist()
    ]

    def rank(pair: tuple[int, int]) -> tuple[object, ...]:
        pe, name, number = tracks[pair[0]]
        return pe, number >= 0, len(name) * (number < 0), name, number, _LANE_ORDER.index(pair[1])

    threads, names = np.zeros(len(tracks) * _LANES, np.int64), []
    for tid, (at, lane) in enumerate(sorted(used, key=rank), _FIRST_THREAD):
        track = tracks[at]
        threads[at * _LANES + lane] = tid
        name = track.agent if track.number < 0 and lane == S else f"{track.agent} / {LANE_NAMES[lane]}"
        names += _naming("thread", track.pe, tid, name, tid)
    return threads, names


def _naming(what: str, pid: int, tid: int, name: str, position: int) -> list[str]:
    head = f'{{"ph":"M","pid":{pid},"tid":{tid},"name":"{what}'
    return [
        f'{head}_name","args":{{"name":{json.dumps(name)}}}}}',
        f'{head}_sort_index","args":{{"sort_index":{position}}}}}',
    ]


def _templates(timeline: Timeline, rows: Numbers, pes: Numbers) -> tuple[Numbers, list[bytes]]:
    """For each row, which template it fills in; and the templates."""
    shape = max(timeline.labels) + 1, max(map(len, timeline.labels.values())) + 1, len(ROW_KINDS), 2
    multiplies = (rows[:, LANE] == M) | (rows[:, LANE] == MATMUL_LANE)
    keys = np.ravel_multi_index((pes[rows[:, TRACK]], rows[:, LABEL], rows[:, KIND], multiplies), shape)
    is_used = np.bincount(keys) > 0
    templates = []
    for pe, label, kind, is_product in np.transpose(np.unravel_index(np.flatnonzero(is_used), shape)).tolist():
        call, _, _, callers = called = timeline.labels[pe][label]
        name, source = json.dumps(span_name(call, kind)), source_of(called)
        reached = f',"callers":{json.dumps(list(map(str, callers)))}' if callers else ""
        size = f',"{"macs" if is_product else "bytes"}":\1' if kind in (WORK, LINK) else ""
        # JSON has escaped the bytes that mark the numbers' places, should the user's text hold them.
        templates.append(
            f',\n{{"ph":"X","name":{name},"cat":"{ROW_KINDS[kind]}","pid":{pe},"tid":\1,"ts":\2,"dur":\2,'
            f'"args":{{"source":{json.dumps(source)}{reached}{size}}}}}'.encode()
        )
    return (np.cumsum(is_used) - 1)[keys], templates


def _arrows(timeline: Timeline, pes: Numbers, threads: Numbers) -> Numbers:
    """Rows for the arrows' template, in the order of their heads. A head lies just inside its wait."""
    track, lane, start, waiting_track, waiting_lane, end = timeline.arrows.array().T
    tail = pes[track], threads[track * _LANES + lane], _nanoseconds(start)
    head = pes[waiting_track], threads[waiting_track * _LANES + waiting_lane], np.maximum(_nanoseconds(end) - 1, 0)
    order, ids = np.lexsort((*tail, *head)), np.arange(1, len(end) + 1)
    return np.stack([ids * 0, ids, *(each[order] for each in tail), ids, *(each[order] for each in head)], axis=1)
