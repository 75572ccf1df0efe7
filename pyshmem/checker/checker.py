"""The checker of one PE: when the journals are replayed, and what becomes of the findings."""

from __future__ import annotations

import pickle
import sys
import time
import warnings
import zlib
from collections.abc import Iterable
from functools import partial, reduce
from math import inf
from operator import and_
from typing import TYPE_CHECKING, Any

from pyshmem.base.events import RUNNING_AGENT, Access, Sync
from pyshmem.base.sites import user_site
from pyshmem.checker.findings import WARNINGS, Finding, describe, error_for, report
from pyshmem.checker.journal import Actor, Buffer, Word
from pyshmem.checker.recorder import Recorder
from pyshmem.checker.repeats import CleanRounds
from pyshmem.checker.replay import replay
from pyshmem.checker.sweep import Sweep
from pyshmem.errors import DataRace, Deadlock, DeadlockAfterRace, Error, KernelWarning, PeerFailed, RaceWarning
from pyshmem.fabric.signals import WordWait
from pyshmem.fabric.teams import WORLD_HANDLE, Team
from pyshmem.fabric.waits import Until
from pyshmem.native.group import COLLECTIVES
from pyshmem.native.switchboard import Switchboard

if TYPE_CHECKING:
    from pyshmem.fabric.pe import PE
    from pyshmem.machine.launch import Launch

__tracebackhide__ = True
_SHORT = 1000  # a journal of no more entries is replayed at every chance, even if it must be kept
_LONG = 2000  # with this many entries, a lone host looks at its journal, and any other packs it
_MEETINGS_PER_CHECK = 128  # of the world's meetings that are not barriers
_JOURNAL, _VERDICT = "journal", "verdict"
_PATIENCE, _PATIENCE_AFTER_FAILURE = 600.0, 2.0
_ALSO = "The checker has also found:\n"
_WITH_LINES = frozenset(["wait", "test", "free_tensor", *COLLECTIVES]) - {"barrier", "sync"}  # what a report may name
_MOST_WORDS, _MOST_WRITERS = 3, 4


class Checker:
    def __init__(self, pe: PE, setting: str) -> None:
        self.setting, self.warns = setting, setting == "warn"
        self._pe, self._recorder = pe, Recorder(pe)
        handlers = self._recorder.handlers()
        handlers |= {name: partial(self._collective, name) for name in COLLECTIVES if name not in ("barrier", "sync")}
        handlers |= {"barrier": self._barrier, "sync": self._sync}
        handlers |= dict.fromkeys(["launch_end", "launch_abandoned"], self._launch_end)
        handlers |= {name: partial(self._follow, handlers[name]) for name in ("stream_synchronise", "event_wait")}
        self._reported: set[object] = set()
        self._clean = CleanRounds()
        self._replayed = self._replayed_here = 0  # the size of the journal when it was last replayed and kept
        self._is_in_step = True  # the last checkpoint ended the journals
        self._meetings = 0
        self.switchboard = Switchboard(self._recorder, handlers, _WITH_LINES, RUNNING_AGENT, user_site, self._access)
        pe.logs[_JOURNAL] = self.snapshot
        pe.observe(self)

    def __call__(self, event: Access | Sync, /) -> None:
        site = event.site and (event.site[0], event.site[1])
        if isinstance(event, Access):
            agent, _, call, pipe, action, reads, writes, _, route, result = event
            self.switchboard.access(agent, site, call, pipe, action, reads, writes, route, result)
        else:
            self.switchboard.handle(event.agent, site, event.kind, event.subject)

    def _access(self, agent: object, *access: Any) -> None:
        self._recorder.access(agent, *access)
        if agent is None and len(self._recorder.host.entries) > _LONG:
            if self._is_alone_and_settled():
                self._look()
            else:
                self._recorder.host.pack()

    # What the fabric asks

    def check(self) -> None:
        """Collective. Report what has been found so far. It orders nothing."""
        pe, recorder = self._pe, self._recorder
        for stream in tuple(recorder.unsynchronised):
            pe.waits.block(Until(f"waits for {stream}, in check", lambda stream=stream: not stream.tasks))  # type: ignore[misc]
        if self._is_alone_and_settled():
            self._look()
        elif pe.world is None:
            self._deliver([*recorder.findings.values(), *replay(recorder.journal()).findings])
        else:
            self._checkpoint(pe.world.everyone, "check", is_ordered=False)

    def conclude(self) -> Error | None:
        """Every PE has left, or there is no world. The monitors carry the journals, as teams may be broken."""
        pe = self._pe
        peers = self._peers()
        if not peers:
            findings = [*self._recorder.findings.values(), *replay(self._recorder.journal()).findings]
        elif pe.number == 0:
            findings = []
            try:
                findings = self._gathered(_PATIENCE)[0]
            finally:
                pe.logs[_VERDICT] = lambda: pickle.dumps(findings)
                pe.gathering().dismiss(_JOURNAL, peers)
            for peer in peers:
                pe.gathering().await_dismissal(f"{_VERDICT} {peer}", _PATIENCE)
        else:
            pe.gathering().await_dismissal(_JOURNAL, _PATIENCE)
            verdict = pe.gathering().fetch(_VERDICT, [0], _PATIENCE)
            pe.gathering().dismiss(f"{_VERDICT} {pe.number}", [0])
            findings = pickle.loads(verdict[0]) if verdict else []
        races = self._sift(findings)
        self.restart()
        self._clean = CleanRounds()  # the next world may have other PEs
        return error_for(races) if races else None

    def close(self) -> None:
        self._pe.stop_observing(self)
        del self._pe.logs[_JOURNAL]

    def explain_failure(self, error: BaseException | None) -> None:
        """Add the findings so far to a failure. Without an exception, the program has exited with a bad status."""
        if isinstance(error, DataRace | Deadlock | PeerFailed):
            return
        if races := self._sift(self._gathered(_PATIENCE_AFTER_FAILURE, until=time.time())[0]):
            if error is None:
                sys.stderr.write(f"{_ALSO}{report(races)}\n")
            else:
                error.add_note(_ALSO + report(races))

    def explain_deadlock(self, error: Deadlock) -> Deadlock:
        """Add the awaited words' last writers, and the races that may be the cause."""
        findings, writers = self._gathered(_PATIENCE)
        races = self._sift(findings)
        error.args = ("\n".join([error.args[0], *writers]),)
        if not races:
            return error
        both = DeadlockAfterRace(f"{error.args[0]}\nThe likely cause:\n{report(races)}", where="")
        vars(both).update(vars(error), fix="", findings=tuple(races))
        return both

    def restart(self) -> None:
        self._recorder.restart()
        self._replayed = self._replayed_here = 0
        self._is_in_step = True
        if not self.warns:
            self._reported.clear()

    def snapshot(self) -> bytes:
        """This PE's journal as it stands, for the report of a failure. Another thread may be adding to it."""
        recorder = self._recorder
        unlogged = {id(core.entries): core for core in tuple(recorder.cores.values())}
        actors = []
        for lane, start, entries, times in recorder.journal():
            core = unlogged.pop(id(entries), None)
            actors.append(Actor(lane, start, [*entries, *(core.unlogged() if core else ())], times[:]))
        actors += [Actor(core.lane, core.record.start, core.unlogged(), []) for core in unlogged.values()]
        state = actors, list(recorder.findings.values()), set(self._reported), dict(self._awaited())
        return zlib.compress(pickle.dumps(state), 1)

    def _peers(self) -> list[int]:
        world = self._pe.world
        return [] if world is None else [pe for pe in range(world.n_pes) if pe != world.me]

    def _gathered(self, patience: float, until: float = inf) -> tuple[list[Finding], list[str]]:
        """The new findings in all journals, and the last writers of awaited words. Not collective."""
        peers = self._peers()
        snapshots = self._pe.gathering().fetch(_JOURNAL, peers, patience) if peers else {}
        snapshots[self._pe.number] = self.snapshot()
        actors, findings, reported = [], [], set()
        awaited: dict[Word, tuple[Buffer, int]] = {}
        for _, snapshot in sorted(snapshots.items()):
            its_actors, its_findings, its_reported, its_words = pickle.loads(zlib.decompress(snapshot))
            actors += its_actors
            findings += its_findings
            reported |= its_reported
            awaited |= its_words
        sweep = replay(actors, until, is_partial=len(snapshots) <= len(peers))
        return _new(findings + sweep.findings, reported), list(_last_writers(sweep, awaited))

    # Checkpoints

    def _barrier(self, writer: Any, agent: object, site: object, team: Team) -> None:
        self._recorder.on_barrier(writer, agent, site, team)
        if team.handle == WORLD_HANDLE:
            self._checkpoint(team, "the race checker")

    def _sync(self, writer: Any, agent: object, site: object, team: Team) -> None:
        self._recorder.on_sync(writer, agent, site, team)
        if team.handle == WORLD_HANDLE:
            self._checkpoint(team, "the race checker")

    def _collective(self, call: str, writer: Any, agent: object, site: Any, team: Team, *subject: Any) -> None:
        """Now and then the journals end here, between the meeting and the writing of the result."""
        self._recorder.collective(call, writer, site, team, *subject)
        if team.handle == WORLD_HANDLE and call != "broadcast":
            self._meetings += 1
            if self._meetings % _MEETINGS_PER_CHECK == 0:
                self._checkpoint(team, "the race checker")

    def _checkpoint(self, team: Team, call: str, is_ordered: bool = True) -> None:
        """A PE is idle if its journal has all that it has done, and settled if that precedes whatever it does next."""
        recorder = self._recorder
        is_known = recorder.is_device_known
        is_idle = is_known or not (recorder.launches or any(stream.tasks for stream in recorder.unsynchronised))
        journal, repeats, parcel = None, 0, None
        if is_idle and self._is_in_step:
            journal = self._journal()
            repeats = self._clean.repeated_by(journal)
            parcel = None if repeats else self._parcel(journal)
        state = is_idle, is_ordered and is_known and not recorder.host.open, recorder.size, repeats, parcel
        idle, settled, sizes, all_repeats, parcels = zip(*team.exchange(call, state), strict=True)
        self._is_in_step = is_settled = all(settled)
        size = sum(sizes)
        if not all(idle) or (is_ordered and not is_settled and _SHORT < size < 2 * self._replayed):
            return
        self._replayed, findings = size, []
        if not reduce(and_, all_repeats):
            if journal is None:
                journal = self._journal()
                repeats = self._clean.repeated_by(journal)
            if not all(parcels):
                all_repeats, parcels = zip(
                    *team.exchange(call, (repeats, parcel or self._parcel(journal))), strict=True
                )
        if not reduce(and_, all_repeats):
            findings = team.exchange(call, _judge(parcels) if team.rank == 0 else None)[0]
            if not findings:
                self._clean.add(journal, repeats, size)
        try:
            self._deliver(findings, is_the_jobs=True)
        finally:
            if is_settled:
                self.restart()

    def _journal(self) -> object:
        """A copy of all that the verdict depends on."""
        recorder = self._recorder
        actors = [(lane, start, entries[:]) for lane, start, entries, _ in recorder.journal()]
        return actors, list(recorder.findings.values()), self._reported.copy()

    def _parcel(self, journal: object) -> bytes:
        return pickle.dumps((journal, [actor.times for actor in self._recorder.actors]))

    def _launch_end(
        self, writer: Any, agent: object, site: object, launch: Launch, failure: BaseException | None = None
    ) -> None:
        self._recorder.on_launch_end(writer, agent, site, launch)
        if agent is None and failure is None:
            try:
                self._look()
            except DataRace as race:
                if launch.error is None:
                    raise
                launch.error.add_note(f"{_ALSO}{race}")

    def _follow(self, handler: Any, writer: Any, agent: object, site: object, subject: Any) -> None:
        """The host has waited for a stream. If that has failed, its error comes first."""
        handler(writer, agent, site, subject)
        stream = getattr(subject, "stream", subject)
        if agent is None and stream is not None and stream.error is None:
            self._look(at_streams=True)

    def _is_alone_and_settled(self) -> bool:
        world, recorder = self._pe.world, self._recorder
        return (world is None or world.n_pes == 1) and recorder.is_device_known and not recorder.host.open

    def _look(self, at_streams: bool = False) -> None:
        """Report what this PE can tell by itself."""
        recorder = self._recorder
        ended, recorder.ended = recorder.ended, []
        findings, is_final = list(recorder.findings.values()), self._is_alone_and_settled()
        if is_final:
            findings += replay(recorder.journal()).findings
        else:
            for launch in ended:
                findings += replay(launch.alone(), is_partial=True).findings
            if at_streams and recorder.is_device_known:
                size = recorder.size
                if not _SHORT // 10 < size < 2 * self._replayed_here:
                    self._replayed_here = size
                    findings += replay(recorder.journal(), is_partial=True).findings
        try:
            self._deliver(findings)
        finally:
            if is_final:
                self.restart()

    # Findings

    def _deliver(self, findings: list[Finding], is_the_jobs: bool = False) -> None:
        """`is_the_jobs` if every PE has these findings."""
        if findings:
            for finding in findings:
                self._recorder.findings.pop(finding.lines, None)
            if races := self._sift(findings):
                raise error_for(races)
        if is_the_jobs:
            self._recorder.findings.clear()

    def _sift(self, findings: list[Finding]) -> list[Finding]:
        """Warn of what deserves only that, and return the rest. Each pair of lines counts once."""
        races = []
        for finding in findings:
            if finding.lines not in self._reported and not finding.is_excused:
                self._reported.add(finding.lines)
                if self.warns or finding.kind in WARNINGS:
                    self._warn(finding)
                else:
                    races.append(finding)
        return races

    def _warn(self, finding: Finding) -> None:
        pe, sites = self._pe, sorted(side.site for side in finding.sides if side.site)
        is_mild = finding.kind in WARNINGS
        if pe.is_first_to_warn(f"{finding.kind if is_mild else 'race'} {sites}"):
            file, line = finding.sides[-1].site or ("?", 0)
            warnings.warn_explicit(str(finding), KernelWarning if is_mild else RaceWarning, file, line)

    def _awaited(self) -> Iterable[tuple[Word, tuple[Buffer, int]]]:
        waits = [sleeper.wait for sleeper in tuple(self._pe.waits.sleepers.values())]
        for wait in waits + [core.wait for core in tuple(self._recorder.cores)]:
            if isinstance(wait, WordWait) and (words := wait.watch.words).allocation.space != "control":
                (space, buffer), size = self._recorder.names.locate(words.allocation), words.dtype.itemsize
                for at in wait.watch.pending:
                    yield (space, buffer[2] + words.low + at * size), (buffer, words.low // size + at)


def _judge(parcels: Iterable[bytes]) -> list[Finding]:
    actors, findings, reported = [], [], set()
    for parcel in parcels:
        (its_actors, its_findings, its_reported), its_times = pickle.loads(parcel)
        actors += [Actor(*actor, times) for actor, times in zip(its_actors, its_times, strict=True)]  # type: ignore[call-arg]
        findings += its_findings
        reported |= its_reported
    return _new(findings + replay(actors).findings, reported)


def _new(findings: list[Finding], reported: set[object]) -> list[Finding]:
    return [finding for finding in findings if finding.lines not in reported and not finding.is_excused]


def _last_writers(sweep: Sweep, awaited: dict[Word, tuple[Buffer, int]]) -> Iterable[str]:
    written = [(word, writers) for word in awaited if (writers := sweep.last_writers(word))]
    for word, writers in written[:_MOST_WORDS]:
        buffer, index = awaited[word]
        yield f"The last writers of word [{index}] of {describe(buffer)}:"
        yield from map(str, writers[-_MOST_WRITERS:])
    if len(written) < len(awaited):
        yield f"Nothing has written {'the other' if written else 'the'} awaited words since the world's last barrier."
