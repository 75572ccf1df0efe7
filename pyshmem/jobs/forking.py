"""`pyshmem run --launcher fork`: import once, fork the PEs, and stay behind as their coordinator."""

import gc
import os
import selectors
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NoReturn

from pyshmem.base.text import numbered
from pyshmem.errors import SetupError
from pyshmem.jobs.endings import describe_end, die_with_parent
from pyshmem.jobs.preloading import preload, reseed
from pyshmem.jobs.rank import COMPAT, run_rank
from pyshmem.process.coordinator import Coordinator, Gathering, JobMember, Refusal
from pyshmem.process.ending import process_ending
from pyshmem.process.import_hooks import add_finder
from pyshmem.process.leavers import words_for_leavers
from pyshmem.process.membership import listen
from pyshmem.process.places import JobPlace, assign_place, random_key
from pyshmem.process.shared_modules import spare_loaded_modules

_HANDLED = (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)
_TERM_SECONDS = 1.0  # for the PEs' own handlers of SIGTERM


class _NoMpi(SetupError, ImportError):
    """With this launcher, every PE would be rank 0 of an MPI job of its own."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> None:
        if name == "mpi4py.MPI":
            raise cls("this program uses mpi4py, but MPI did not start it", fix="leave out --launcher fork")


def run_forked(n_pes: int, arguments: list[str]) -> None:
    """It returns only in a PE, when the program has ended there."""
    __tracebackhide__ = True
    gc.disable()
    preload(arguments[arguments[0] == COMPAT :])
    process_ending()  # its hooks touch every module, so each PE would copy their pages
    spare_loaded_modules()
    gc.freeze()  # a collection in a PE would copy every page that it shares with the others
    gc.enable()
    place = JobPlace(0, n_pes, random_key(), "pyshmem run")
    listener, claim = listen(place.key), _one_claim()
    assert listener is not None
    pes: dict[int, int] = {}
    unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, _HANDLED)
    for rank in range(n_pes):
        try:
            pid = os.fork()
        except OSError as error:
            sys.exit(f"pyshmem run: cannot start PE {rank}: {error.strerror}\nFix: lower -n, or raise `ulimit -u`")
        if not pid:
            listener.close()
            _become_pe(place._replace(rank=rank), claim)
            signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
            return run_rank(arguments)
        pes[pid] = rank
    _Parent(listener, pes, claim).run()


def _one_claim() -> Callable[[], bool]:
    """A call that returns True once among all processes."""
    source, sink = os.pipe()
    os.write(sink, b"!")
    os.close(sink)
    return lambda: bool(os.read(source, 1))


def _become_pe(place: JobPlace, claim: Callable[[], bool]) -> None:
    die_with_parent(signal.SIGKILL)
    if place.rank:
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
    reseed()
    assign_place(place)
    add_finder(_NoMpi, first=True)
    ending = process_ending()
    ending.rank, ending.has_peers, ending.launchers_claim = place.rank, place.size > 1, claim


class _Parent(Coordinator):
    """It sees how each PE ends, so it needs no time limit for init."""

    def __init__(self, listener: socket.socket, pes: dict[int, int], claim: Callable[[], bool]) -> None:
        super().__init__(listener)
        self._pes, self._claim = pes, claim  # by process id
        self._ended: set[int] = set()
        self._unfinished: set[int] = set()  # PEs that have gone without leaving their world
        self._signal_status = 0

    def run(self) -> NoReturn:
        source, sink = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(sink, warn_on_full_buffer=False)
        self.selector.register(source, selectors.EVENT_READ, partial(self._read_signals, source))
        for number in _HANDLED:
            signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _HANDLED)
        while self._pes:
            self.serve()
            if (lost := self._unfinished & self._ended) and not self._signal_status:
                self._finish(1, f"{numbered('PE', lost)} exited without finalize, as by os._exit")
            if self._ended and self.gathering.values:
                self.refuse(self.gathering, Refusal(*words_for_leavers(self._ended), is_deadlock=True))
        self._finish(0)

    def lose(self, member: JobMember) -> None:
        self._unfinished.add(member.rank)

    def note_absence(self, gathering: Gathering, place: JobPlace) -> None:
        """`give_up` does that."""

    def give_up(self, gathering: Gathering, rounds: int, place: JobPlace) -> None:
        if not gathering.rounds and gathering.values:
            absent = numbered("PE", gathering.absent())
            print(f"pyshmem: init has waited {place.patience:g} s for {absent}. The job goes on.", file=sys.stderr)

    def _read_signals(self, source: int) -> None:
        for number in set(os.read(source, 1 << 16)) - {signal.SIGCHLD}:
            self._signal_all(number)
            if number == signal.SIGTERM:
                self._signal_status = 128 + number
                self.after(_TERM_SECONDS, partial(self._finish, 0))
        while self._pes and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            rank, status = self._pes.pop(ended[0]), os.waitstatus_to_exitcode(ended[1])
            self._ended.add(rank)
            if status and not self._signal_status:
                is_alone = status > 0 and self._ended == {0} and not self._pes  # and so has said why itself
                self._finish(status, "" if is_alone else describe_end(rank, status))

    def _finish(self, status: int, cause: str = "") -> NoReturn:
        if cause and not self._signal_status and self._claim():
            print(f"pyshmem: {cause}, which ends the job", file=sys.stderr, flush=True)
        self._signal_all(signal.SIGKILL)
        for pid in self._pes:
            os.waitpid(pid, 0)
        os._exit(self._signal_status or (status if status >= 0 else 128 - status))

    def _signal_all(self, number: int) -> None:
        for pid in self._pes:
            with suppress(ProcessLookupError):
                os.kill(pid, number)
