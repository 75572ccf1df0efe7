"""A rank that runs tests on request: a pytest session like the owner's, which collects only what it needs."""

from __future__ import annotations

import gc
import os
import queue
import sys
import threading
import warnings
from typing import Any

import pytest

from pyshmem.errors import Error, PeerFailed
from pyshmem.fabric.job import Job
from pyshmem.fabric.status import ServiceThread, is_in_debugger
from pyshmem.jobs.channel import Channel
from pyshmem.jobs.coverage import CoverageCollector
from pyshmem.process.debugger import Debuggers
from pyshmem.process.mpi import has_finalised_mpi
from pyshmem.session import this_pe
from pyshmem.testing import _messages as messages
from pyshmem.testing._marker import Key, key_of
from pyshmem.testing._reports import Phase

# Reports, files and prompts are the owner's business. Only the options that exist are set.
_OPTIONS: dict[str, object] = {
    **dict.fromkeys(["xmlpath", "htmlpath", "report_log", "pastebin", "basetemp", "numprocesses"]),
    **dict.fromkeys(["usepdb", "trace", "cacheclear", "lf", "failedfirst", "newfirst", "stepwise"], False),
    **dict.fromkeys(["stepwise_skip", "stepwise_reset", "json_report", "distload", "pyargs", "setupshow"], False),
    "dist": "no",
    "tx": [],
    "maxfail": 0,
    "log_file": os.devnull,
}


def serve(channel: Channel) -> None:
    session_start: messages.StartSession | None = channel.receive()
    if session_start is None:
        return
    os.chdir(session_start.directory)
    if not session_start.is_capturing:
        os.dup2(channel.keyboard, 0)
    collector = CoverageCollector(session_start.coverage) if session_start.coverage else None
    try:
        worker = Worker(channel, session_start.files, collector)
    except Error as error:
        channel.send(messages.RankError(str(error)))
        return
    sys.argv = ["pytest", *session_start.arguments]
    pytest.main(session_start.arguments, plugins=[*session_start.plugins, worker])


class Worker:
    """The plugin that takes over the rank's session."""

    __name__ = "pyshmem-pes"

    def __init__(self, channel: Channel, files: list[str], collector: CoverageCollector | None) -> None:
        self._channel, self._files, self._collector = channel, files, collector
        job = Job()
        job.assemble()
        self._comm = job.comm and job.comm.Dup()  # whatever a test leaves unfinished in MPI cannot reach it
        self._debuggers = Debuggers(channel.rank, channel.keyboard, announce=lambda: channel.send(messages.Debugging()))
        self._items: dict[Key, pytest.Item] = {}
        self._collection_errors: list[str] = []
        self._requests: queue.SimpleQueue[messages.RunTest | None] = queue.SimpleQueue()
        self._warnings: list[messages.RecordedWarning] = []
        self._subtests: list[dict[str, Any]] = []
        self._has_raised = self._was_interrupted = False
        ServiceThread(target=self._listen, name="pyshmem-listener", daemon=True).start()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Any:
        self._config, self._wants_post_mortem = config, config.getoption("usepdb", False)
        vars(config.option).update({name: value for name, value in _OPTIONS.items() if name in config.option})
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        plugins = session.config.pluginmanager
        for name in ("lfplugin", "nfplugin", "stepwiseplugin"):
            if plugins.has_plugin(name):
                plugins.unregister(name=name)
        session.perform_collect(self._files)
        return True

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._items[key_of(item)] = item

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._collection_errors.append(report.longreprtext)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        plugins = session.config.pluginmanager
        if plugins.has_plugin("terminalreporter"):  # it stays registered, as assertion messages need its writer
            plugins.getplugin("terminalreporter")._tw._file = open(os.devnull, "w")  # noqa: SIM115
        self._debuggers.install()
        gc.freeze()  # what collection has loaded stays, so no test need pay for scanning it
        self._channel.send(messages.Ready())
        while (request := self._requests.get()) is not None:
            try:
                self._run(request)
            except (pytest.exit.Exception, KeyboardInterrupt) as stop:
                self._channel.send(messages.Exit(getattr(stop, "msg", repr(stop)), getattr(stop, "returncode", None)))
        return True

    def run_test(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        """The pyshmem plugin calls this from inside every plugin's `pytest_runtest_protocol` wrapper."""
        from pyshmem.testing._attempt import Attempt

        attempt = Attempt(item, self._channel.rank, self._request.tmp_path, self._tell)
        attempt.post_mortem = self._debuggers.post_mortem if self._wants_post_mortem else None
        attempt.run_in_fresh_world(nextitem, self._comm, self._request.settings)
        self._was_interrupted = attempt.was_interrupted

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage, when: str) -> None:
        if when == "runtest":
            seen, kind = warning_message, warning_message.category
            self._warnings.append(
                messages.RecordedWarning(kind.__module__, kind.__name__, str(seen.message), seen.filename, seen.lineno)
            )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """The phases are not logged here, so this is a subtest."""
        self._subtests.append(self._config.hook.pytest_report_to_serializable(config=self._config, report=report))

    def _run(self, request: messages.RunTest) -> None:
        item = self._items.get(request.test)
        if item is None:
            cause = "\n".join(self._collection_errors) or "Its name and parameters must be the same in every process."
            text = f"PE {self._channel.rank} did not find this test when it collected the file.\n{cause}"
            self._channel.send(messages.RankError(text))
            self._channel.send(messages.Done(False, [], [], {}))
            return
        self._request, self._warnings, self._subtests, self._has_raised = request, [], [], False
        if request.tmp_path is not None:
            own = request.tmp_path.with_name(f"pe{self._channel.rank}-{os.getpid()}")
            self._config._tmp_path_factory._given_basetemp = own  # type: ignore[attr-defined]
        item.session._setupstate.teardown_exact(item)  # in case another test was expected
        following = None if request.is_last else self._items.get(request.following or (), item.parent)
        threads = set(threading.enumerate())
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        has_left_things = self._has_raised and (_uses_mpi(item) or _has_new_threads(threads))
        is_tainted = has_left_things or self._was_interrupted or has_finalised_mpi()
        measured = self._collector.take() if self._collector else {}
        self._channel.send(messages.Done(not is_tainted, self._warnings, self._subtests, measured))

    def _tell(self, news: Phase | Error) -> None:
        if isinstance(news, Phase):
            self._has_raised |= bool(news.error)
            self._channel.send(news)
        else:
            self._channel.send(messages.RankError(f"{type(news).__name__}: {news}"))

    def _listen(self) -> None:
        """It must import nothing: a thread that imports while pytest does can fail, and no request would arrive."""
        while (request := self._channel.receive()) is not None:
            if isinstance(request, messages.RunTest):
                self._requests.put(request)
            elif isinstance(request, messages.CancelTest):
                if (pe := this_pe()).under_test:
                    pe.fail(PeerFailed(request.reason, where=""))
            elif isinstance(request, messages.Ping):
                pe = this_pe()
                timeout = pe.settings.timeout if pe.world else 0
                is_debugging = any(map(is_in_debugger, sys._current_frames().values()))
                self._channel.send(messages.Heartbeat(pe.progress, timeout, is_debugging))
        self._requests.put(None)


def _uses_mpi(item: pytest.Item) -> bool:
    """Whether a test that was cut short may have left messages of its own for the next to receive."""
    mpi = sys.modules.get("mpi4py.MPI")
    return mpi is not None and (
        b"mpi4py" in item.path.read_bytes()
        or any(
            getattr(module, "__dict__", {}).get("MPI") is mpi
            for name, module in tuple(sys.modules.items())
            if not name.startswith(("mpi4py", "pyshmem."))
        )
    )


def _has_new_threads(before: set[threading.Thread]) -> bool:
    return any(not isinstance(thread, ServiceThread) for thread in set(threading.enumerate()) - before)
