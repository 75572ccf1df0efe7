"""The checker of one PE: when the journals are replayed, and what becomes of the findings."""

from __future__ import annotations

import pickle
import sys
import time
from collections.abc import Iterable
from copy import copy
from math import inf

from pyshmem.checker.archive import Chunk, copied, packed, unpacked, with_flags_only
from pyshmem.checker.findings import (
    FLAG_OVERFLOW,
    WARNINGS,
    Finding,
    Side,
    describe,
    error_for,
    report,
    without_consequences,
)
from pyshmem.checker.host_witness import HostWitness
from pyshmem.checker.journal import Actor, BufferInfo, Word
from pyshmem.checker.recorder import RaceRecorder
from pyshmem.checker.repeats import REMEMBERED, CleanRounds
from pyshmem.checker.replay import replay
from pyshmem.checker.sweep import Sweep
from pyshmem.errors import DataRace, Deadlock, DeadlockAfterRace, Error, KernelWarning, PeerFailed, RaceWarning
from pyshmem.events.terms import Meeting
from pyshmem.fabric.hang_report import Row, format_table
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pe import PE
from pyshmem.fabric.teams import WORLD_HANDLE, Team
from pyshmem.machine.launch import Launch
from pyshmem.process.garbage_collection import without_collection
from pyshmem.report.reporting import give_warning, report_races

__tracebackhide__ = True
_SHORT = 1000  # a journal of no more entries is replayed at every chance, even if it must be kept
_MEETINGS_PER_CHECK = 128  # of the world's meetings that are not barriers
_IDLE, _SETTLED = 1 << REMEMBERED, 2 << REMEMBERED  # beside the bits of the rounds that a PE repeats
_JOURNAL, _VERDICT = "journal", "verdict"
_PATIENCE, _PATIENCE_AFTER_FAILURE = 600.0, 2.0
_ALSO = "The checker has also found:\n"
_MOST_WORDS = 3


class Checker:
    def __init__(self, pe: PE, setting: str) -> None:
        self.setting, self.warns = setting, setting == "warn"
        self._pe, self.recorder = pe, RaceRecorder(pe, self)
        self.witness = HostWitness(self.recorder)
        self._reported: set[object] = set()
        self._clean = CleanRounds()
        self._replayed = self._replayed_here = 0  # the size of the journal when it was last replayed and kept
        self._meetings = 0
        pe.logs[_JOURNAL] = self.snapshot

    # What the session asks

    def check(self) -> None:
        """Collective. Report what has been found so far. It orders nothing."""
        pe, recorder = self._pe, self.recorder
        if pe.device is not None:
            pe.device.await_streams("check")
        self.witness.look()
        if self._is_alone_and_settled():
            self._look()
        elif pe.world is None:
            self._deliver([*recorder.findings.unreported.values(), *replay(recorder.journal()).findings])
        else:
            self._checkpoint(pe.world.everyone, "check", is_ordered=False)

    def conclude(self) -> Error | None:
        """Every PE has left, or there is no world. The monitors carry the journals, as teams may be broken."""
        pe = self._pe
        peers = self._peers()
        if not peers:
            findings = [*self.recorder.findings.unreported.values(), *replay(self.recorder.journal()).findings]
        elif pe.number == 0:
            findings = []
            try:
                findings = self._gathered(_PATIENCE)[0]
            finally:
                pe.logs[_VERDICT] = lambda: pickle.dumps(findings)
                pe.log_exchange().dismiss(_JOURNAL, peers)
            for peer in peers:
                pe.log_exchange().await_dismissal(f"{_VERDICT} {peer}", _PATIENCE)
        else:
            pe.log_exchange().await_dismissal(_JOURNAL, _PATIENCE)
            verdict = pe.log_exchange().fetch(_VERDICT, [0], _PATIENCE)
            pe.log_exchange().dismiss(f"{_VERDICT} {pe.number}", [0])
            findings = pickle.loads(verdict[0]) if verdict else []
        races = self._sift(findings)
        self.restart()
        self._clean = CleanRounds()  # the next world may have other PEs
        self.recorder.names.forget_heaps()
        return error_for(races) if races else None

    def close(self) -> None:
        del self._pe.logs[_JOURNAL]

    def explain_failure(self, error: BaseException | None) -> None:
        """Add the findings so far to a failure. Without an exception, the program has exited with a bad status."""
        if isinstance(error, DataRace | Deadlock | PeerFailed):
            return
        if races := self._sift(self._gathered(_PATIENCE_AFTER_FAILURE, until=time.time())[0]):
            report_races(races)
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
        both = DeadlockAfterRace(f"{error.args[0]}\nThese races may be the cause:\n{report(races)}", where="")
        vars(both).update(vars(error), fix="", findings=tuple(races))
        return both

    def restart(self) -> None:
        self.recorder.restart()
        self._replayed = self._replayed_here = 0
        if not self.warns:
            self._reported.clear()

    def snapshot(self) -> bytes:
        """This PE's journal as it stands, for the report of a failure. Another thread may be adding to it."""
        recorder = self.recorder
        with recorder.names.archive.lock:
            chunks, actors = recorder.names.archive.chunks[:], list(map(copied, recorder.actors[:]))
        actors += [Actor(core.lane, core.start_key, core.unlogged(), [], []) for core in tuple(recorder.cores.values())]
        chunks.append(packed(actors))
        state = chunks, list(recorder.findings.unreported.values()), set(self._reported), dict(self._awaited())
        return pickle.dumps(state)

    def _peers(self) -> list[int]:
        world = self._pe.world
        return [] if world is None else [pe for pe in range(world.n_pes) if pe != world.me]

    @without_collection()
    def _gathered(self, patience: float, until: float = inf) -> tuple[list[Finding], list[str]]:
        """The new findings in all journals, and the last writers of awaited words. Not collective."""
        peers = self._peers()
        snapshots = self._pe.log_exchange().fetch(_JOURNAL, peers, patience) if peers else {}
        snapshots[self._pe.number] = self.snapshot()
        actors, findings, reported = [], [], set()
        awaited: dict[Word, tuple[BufferInfo, int]] = {}
        for _, snapshot in sorted(snapshots.items()):
            chunks, its_findings, its_reported, its_words = pickle.loads(snapshot)
            actors += unpacked(chunks)
            findings += its_findings
            reported |= its_reported
            awaited |= its_words
        sweep = replay(actors, until, is_partial=len(snapshots) <= len(peers))
        return _new(findings + sweep.findings, reported), list(_last_writers(sweep, awaited))

    # Checkpoints

    def journal_is_long(self) -> None:
        if self._is_alone_and_settled():
            self._look()

    def launch_has_ended(self, launch: Launch) -> None:
        try:
            self._look()
        except DataRace as race:
            if launch.error is None:
                raise
            launch.error.add_note(f"{_ALSO}{race}")

    def stream_is_followed(self) -> None:
        """If a stream has failed, its error comes first."""
        if self._pe.device is None or not self._pe.device.has_failure():
            self._look(at_streams=True)

    def hosts_have_met(self, meeting: Meeting) -> None:
        """Every meeting of the world with no data is a checkpoint. So is one in many of those in which all give."""
        if meeting.name != WORLD_HANDLE or (meeting.exchange and meeting.exchange.givers < meeting.size):
            return
        self._meetings += meeting.exchange is not None
        if meeting.exchange is None or self._meetings % _MEETINGS_PER_CHECK == 0:
            self._checkpoint(self._pe.require_world(meeting.call).everyone, "the race checker")

    def _checkpoint(self, team: Team, call: str, is_ordered: bool = True) -> None:
        """A PE is idle if its journal has all that it has done, and settled if that precedes whatever it does next."""
        recorder = self.recorder
        is_known = recorder.device.is_known
        bits = _SETTLED if is_ordered and is_known and not recorder.host.open else 0
        if is_known or not (recorder.device.launches or (self._pe.device and self._pe.device.is_busy())):
            bits |= _IDLE | self._clean.repeated_by(self._evidence(), self._contents())
        agreed = team.agree(call, bits)
        if not agreed & _IDLE:
            return
        findings = [] if agreed % _IDLE else self._replay(team, call, may_wait=is_ordered and not agreed & _SETTLED)
        if findings is None:
            return
        try:
            self._deliver(findings, is_the_jobs=True)
        finally:
            if agreed & _SETTLED:
                self.restart()

    @without_collection()
    def _replay(self, team: Team, call: str, may_wait: bool) -> list[Finding] | None:
        """The findings in all journals. None if they are long and `may_wait` until they have doubled."""
        recorder = self.recorder
        if may_wait and _SHORT < sum(team.exchange(call, recorder.size())) < 2 * self._replayed:
            return None
        evidence, contents = (list(map(copy, parts)) for parts in (self._evidence(), self._contents()))
        archive = recorder.names.archive
        sizes, awaited = zip(*team.exchange(call, (recorder.size(), archive.awaited(recorder.actors))), strict=True)
        chunks, self._replayed = [*archive.chunks, packed(recorder.actors)], sum(sizes)
        findings, uses_contents = self._verdict(team, call, with_flags_only(chunks, awaited))
        if not findings:
            self._clean.add(evidence, contents if uses_contents else None, self._replayed)
        elif any(finding.kind == "WAW" and not finding.has_same_bytes for finding in findings):
            return self._verdict(team, call, chunks)[0]  # the bytes of the long writes may show that they agree
        return findings

    def _verdict(self, team: Team, call: str, chunks: list[Chunk]) -> tuple[list[Finding], bool]:
        journal = pickle.dumps((chunks, list(self.recorder.findings.unreported.values()), self._reported))
        journals = team.exchange(call, journal)
        verdict: tuple[list[Finding], bool] = team.exchange(call, _judge(journals) if team.rank == 0 else None)[0]
        return verdict

    def _contents(self) -> list[object]:
        older = [(chunk.short_writes, chunk.long_writes) for chunk in self.recorder.names.archive.chunks]
        return [*older, *[actor.contents for actor in self.recorder.actors]]

    def _evidence(self) -> list[object]:
        """All that this PE adds to a verdict, uncopied."""
        recorder = self.recorder
        evidence: list[object] = [recorder.findings.unreported, self._reported]
        evidence += [(chunk.entries, chunk.position) for chunk in recorder.names.archive.chunks]
        for actor in recorder.actors:
            evidence += actor.lane, actor.start, actor.entries
        return evidence

    def _is_alone_and_settled(self) -> bool:
        world, recorder = self._pe.world, self.recorder
        return (world is None or world.n_pes == 1) and recorder.device.is_known and not recorder.host.open

    def _look(self, at_streams: bool = False) -> None:
        """Report what this PE can tell by itself."""
        recorder = self.recorder
        is_final = self._is_alone_and_settled()
        if not (is_final or at_streams or recorder.ended or recorder.findings.unreported):
            return
        findings = self._own_findings(is_final, at_streams)
        try:
            self._deliver(findings)
        finally:
            if is_final:
                self.restart()

    @without_collection()
    def _own_findings(self, is_final: bool, at_streams: bool) -> list[Finding]:
        recorder = self.recorder
        findings, ended, recorder.ended = list(recorder.findings.unreported.values()), recorder.ended, []
        if is_final:
            return findings + replay(recorder.journal()).findings
        for launch in ended:
            findings += replay(recorder.journal_of(launch), is_partial=True).findings
        if at_streams and recorder.device.is_known:
            size = recorder.size()
            if not _SHORT // 10 < size < 2 * self._replayed_here:
                self._replayed_here = size
                findings += replay(recorder.journal(), is_partial=True).findings
        return findings

    # Findings

    def _deliver(self, findings: list[Finding], is_the_jobs: bool = False) -> None:
        """`is_the_jobs` if every PE has these findings."""
        if findings:
            for finding in findings:
                self.recorder.findings.unreported.pop(finding.lines, None)
            if races := self._sift(findings):
                raise error_for(races)
        if is_the_jobs:
            self.recorder.findings.unreported.clear()

    def _sift(self, findings: list[Finding]) -> list[Finding]:
        """Warn of what deserves only that, and return the rest. Each pair of lines counts once."""
        races = []
        for finding in without_consequences(findings):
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
        if finding.kind == FLAG_OVERFLOW:
            warn_hardware(pe, "flag-count", str(finding).partition("\n")[0], finding.first.site)
        elif pe.is_first_to_warn(f"{finding.kind if is_mild else 'race'} {sites}"):
            give_warning(finding.rule, str(finding), KernelWarning if is_mild else RaceWarning, finding.sites)

    def _awaited(self) -> Iterable[tuple[Word, tuple[BufferInfo, int]]]:
        waits = [sleeper.wait for sleeper in tuple(self._pe.waits.sleepers.values())]
        for wait in waits + [core.wait for core in tuple(self.recorder.cores)]:
            for allocation, offset, size in wait.awaited_words() if wait else ():
                if allocation.space != "control":
                    space, buffer = self.recorder.names.locate(allocation)
                    yield (space, buffer.offset + offset), (buffer, offset // size)


def _judge(journals: Iterable[bytes]) -> tuple[list[Finding], bool]:
    """The new findings, and whether the bytes of any write have counted."""
    actors, findings, reported = [], [], set()
    for chunks, its_findings, its_reported in map(pickle.loads, journals):
        actors += unpacked(chunks)
        findings += its_findings
        reported |= its_reported
    sweep = replay(actors)
    return _new(findings + sweep.findings, reported), sweep.uses_contents


def _new(findings: list[Finding], reported: set[object]) -> list[Finding]:
    return [finding for finding in findings if finding.lines not in reported and not finding.is_excused]


def _last_writers(sweep: Sweep, awaited: dict[Word, tuple[BufferInfo, int]]) -> Iterable[str]:
    written = [(word, writers) for word in awaited if (writers := sweep.last_writers(word))]
    unlike: dict[object, tuple[Word, list[Side]]] = {}
    for word, writers in written:
        unlike.setdefault(frozenset(writer.site for writer in writers), (word, writers))
    shown = list(unlike.values())[:_MOST_WORDS]
    for word, writers in shown:
        buffer, index = awaited[word]
        yield f"The last writers of word [{index}] of {describe(buffer)}:"
        yield format_table(map(_row_of, writers))
    if len(shown) == len(unlike) < len(written):
        yield f"The same lines wrote {len(written) - len(shown)} more of the awaited words."
    if len(written) < len(awaited):
        yield f"Nothing has written {'the other' if written else 'the'} awaited words since the world's last barrier."


def _row_of(writer: Side) -> Row:
    kind, _, number = writer.agent.rpartition(" ")
    row = Row(writer.pe, writer.agent, None, writer.site, f"{writer.call} writes")
    return row._replace(agent=kind, number=int(number)) if number.isdecimal() else row
