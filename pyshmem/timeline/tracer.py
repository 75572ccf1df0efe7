"""The `trace` setting: recording a whole job, and writing its one file however the job ends."""

import os
import sys

from pyshmem.base.files import resolved, write_atomically
from pyshmem.base.settings import Settings
from pyshmem.base.text import numbered
from pyshmem.errors import Deadlock, Error, SetupError
from pyshmem.fabric.pe import PE
from pyshmem.process.garbage_collection import without_collection
from pyshmem.timeline.recorder import Recorder
from pyshmem.timeline.steps import Log, unpacked

_NAME = "trace"
_PATIENCE, _PATIENCE_AFTER_FAILURE = 300, 10  # seconds


class Tracer:
    def __init__(self, pe: PE, settings: Settings) -> None:
        assert settings.trace is not None
        self.setting, self._path, self._limit = settings.trace, resolved(settings.trace), settings.trace_limit
        # The PEs share the file, but some may have more to say than others.
        self._room = 4 * self._limit // max(pe.world.n_pes if pe.world else 1, 4)
        self._pe, self.recorder = pe, Recorder(pe, self._room)
        self._others: list[Log] = []  # as of the end of the last world
        self._written: int | None = None  # how far the recording had got by then
        self.failure: Error | None = None  # of the last write; the session raises it when the program ends
        pe.logs[_NAME] = self.recorder.packed

    @without_collection()
    def world_ends(self) -> None:
        """Every PE has left. The first writes the file."""
        exchange = self._pe.log_exchange()
        if self._pe.number == 0:
            try:
                notes = self._fetch(_PATIENCE)
            finally:
                exchange.dismiss(_NAME, self._peers())
            self._write(self._path, notes)
        else:
            exchange.await_dismissal(_NAME, _PATIENCE)
        self._written = self._position

    def job_fails(self, error: BaseException | None) -> None:
        """This PE is the one that ends the job, so it writes the file."""
        cause = "A PE exited with a failure" if error is None else f"{type(error).__name__} was raised"
        notes = [f"{cause}, and the timeline stops there."]
        if self._pe.world is None:
            self._write_alone(notes, error)
        else:
            self._write(self._path, notes + self._fetch(_PATIENCE_AFTER_FAILURE), error)
            self._written = self._position
        if self.failure is not None and self.failure is not error:
            sys.stderr.write(f"pyshmem: {self.failure}\n")

    def close(self) -> None:
        del self._pe.logs[_NAME]
        self._write_alone([])

    @property
    def _position(self) -> int:
        return self._room - self.recorder.quota.left

    def _peers(self) -> list[int]:
        return [pe for pe in range(self._pe.require_world(_NAME).n_pes) if pe != self._pe.number]

    def _fetch(self, patience: float) -> list[str]:
        """Returns a note, if a log is missing."""
        logs = self._pe.log_exchange().fetch(_NAME, self._peers(), patience)
        self._others = list(map(unpacked, logs.values()))
        silent = set(self._peers()) - logs.keys()
        return [f"{numbered('PE', silent)} did not answer, and the timeline lacks their part."] if silent else []

    def _write_alone(self, notes: list[str], error: BaseException | None = None) -> None:
        """What was done outside a world. Ranks that never form one are as good as separate jobs."""
        position = self._position
        if position != self._written and self._pe.number == 0:
            self._write(self._path, notes, error)
        elif position and self._written is None:
            stem, suffix = os.path.splitext(self._path)
            self._write(f"{stem}.pe{self._pe.number}{suffix}", notes, error)
        self._written = position

    def _write(self, path: str, notes: list[str], error: BaseException | None = None) -> None:
        from pyshmem.timeline.model import play
        from pyshmem.timeline.writing import encode

        # Cores may still run after a failure, and the model needs tapes that hold still.
        own = unpacked(self.recorder.packed()) if notes else self.recorder.log()
        timeline = play([own, *self._others], error.waits if isinstance(error, Deadlock) else ())
        parts, cuts = encode(timeline, self._limit, notes)
        try:
            write_atomically(path, parts)
        except Error as failure:
            self.failure = SetupError(f"the timeline is lost: {failure.args[0]}", where="")
            return
        self.failure = None
        sys.stderr.writelines(f"pyshmem: the timeline {path}: {cut}\n" for cut in cuts)
