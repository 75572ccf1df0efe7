"""`--baseline`: a stored result, and how the rows of this run differ from its own."""

import argparse
import json
from operator import index
from typing import Any, NamedTuple

from pyshmem.base.files import read_whole
from pyshmem.base.text import counted
from pyshmem.bench._options import Step
from pyshmem.bench._results import FORMAT_VERSION, Measurement, RunInfo, Speed
from pyshmem.errors import InvalidArgument

_MOST_BYTES = 64 << 20
_Key = tuple[int, str, str | None]  # a row's count, type and op


class TimeChange(NamedTuple):
    before: float  # microseconds
    percent: float


class _Times(NamedTuple):
    cpu: float
    npu: float | None


class Baseline:
    def __init__(self, options: argparse.Namespace, n_pes: int, steps: list[Step]) -> None:
        self.path, self._limit = str(options.baseline), options.max_slowdown
        try:
            self._load(json.loads(read_whole(self.path, _MOST_BYTES, "result")))
        except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
            raise self._unreadable(f"it is not valid JSON: {error}") from None
        except (KeyError, TypeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise self._unreadable(f"it is not a result of pyshmem bench, or it is damaged: {cause}") from None
        except ValueError as error:
            raise self._unreadable(str(error)) from None
        if self._run != (options.collective, n_pes):
            stored, asked = (
                f"{name!r:.40} on {counted(pes, 'PE')}" for name, pes in (self._run, (options.collective, n_pes))
            )
            raise InvalidArgument(f"the baseline {self.path!r} is of {stored}, but this run is of {asked}")
        keys = {(step.count, dtype, step.op) for step in steps for dtype in (step.dtype, "none")}
        shared = [times for key, times in self._rows.items() if key in keys]
        if not shared:
            raise InvalidArgument(
                f"the baseline {self.path!r} has none of this run's rows",
                fix="give the same -b, -e, -f, -d and -o as in the baseline's run",
            )
        if self._limit is not None and not any(times.npu for times in shared):
            raise InvalidArgument(
                f"--max-slowdown judges modelled times, but the baseline {self.path!r} has none",
                fix="store one from a run with --kernel",
            )

    def changes(self, row: Measurement) -> tuple[TimeChange | None, TimeChange | None]:
        """Of the CPU's time, and of the modelled time."""
        stored = self._stored(row)
        if stored is None:
            return None, None
        return _change(stored.cpu, row), _change(stored.npu, row.npu_estimate)

    def differences(self, info: RunInfo) -> list[str]:
        """What else than the program could explain a change."""
        if self._kernel is None or info.kernel is None:
            return []
        now = {"kernel": info.kernel.name, "cores": info.kernel.cores, "chip": info.kernel.chip, "hosts": info.hosts}
        others = [f"{name} {then!r:.60}" for name, then in self._kernel.items() if then != now[name]]
        notes = [f"The baseline had {', '.join(others)}."] * bool(others)
        if self._model != info.model:
            notes.append("The baseline's estimates come from another version of the cost model. Store a new baseline.")
        return notes

    def too_slow(self, rows: list[Measurement]) -> list[Measurement]:
        """A row that has lost its estimate is one of them, as nothing shows that it is fast enough."""
        if self._limit is None:
            return []
        judged = [(row, self.changes(row)[1]) for row in rows if (stored := self._stored(row)) and stored.npu]
        return [row for row, change in judged if change is None or change.percent > self._limit]

    def verdict(self, rows: list[Measurement]) -> str | None:
        if self._limit is None:
            return None
        if slow := self.too_slow(rows):
            return f"over {self._limit:g}% in {counted(len(slow), 'row')}, first at size {slow[0].size} FAILED"
        return f"at most {self._limit:g}% OK"

    def _stored(self, row: Measurement) -> _Times | None:
        return self._rows.get((row.count, row.type, row.op))

    def _load(self, document: Any) -> None:
        if document["version"] != FORMAT_VERSION:
            raise ValueError(
                f"it has format version {document['version']!r:.20}, and this pyshmem reads version {FORMAT_VERSION}"
            )
        self._run, self._model = (str(document["collective"]), index(document["n_pes"])), document.get("model", 1)
        kernel = document["kernel"]
        self._kernel = kernel and {
            "kernel": kernel["name"],
            "cores": kernel["cores"],
            "chip": kernel["chip"],
            "hosts": document["hosts"],
        }
        self._rows: dict[_Key, _Times] = {
            (row["count"], row["type"], row["op"]): _Times(
                _time(row), _time(npu) if (npu := row["npu_estimate"]) else None
            )
            for row in document["results"]
        }

    def _unreadable(self, cause: str) -> InvalidArgument:
        return InvalidArgument(
            f"--baseline cannot read {self.path!r}: {cause}", fix="store a result with `pyshmem bench --json FILE`"
        )


def _time(figures: Any) -> float:
    time = figures["time_us"]
    if not isinstance(time, int | float) or not 0 < time < 1e300:
        raise TypeError(f"{time!r:.40} is not a valid time")
    return time


def _change(before: float | None, now: Speed | None) -> TimeChange | None:
    return TimeChange(before, 100 * (now.time_us / before - 1)) if before and now else None
