"""Running Python on several ranks in the foreground, for the commands that do."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO

from pyshmem.base.settings import TABLE, read_settings
from pyshmem.jobs.endings import Leftovers, die_with_parent
from pyshmem.jobs.launcher import START, Command, checked_count, fresh_environment, ranks_command
from pyshmem.process.mpi import KEYBOARD
from pyshmem.process.signals import call_every, handle_signals
from pyshmem.report.reporting import begin_report, report_status

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_PASSED_ON = (*ENDING_SIGNALS, signal.SIGUSR1, signal.SIGUSR2)
_LOOK_SECONDS = 1.0
_SWITCHES = {"check": ("0", "1", "warn"), "strict": ("0", "1"), "lenient": ("0", "1"), "history": ("0", "1")}
# The launcher would swallow what is typed for a debugger on another PE, so PE 0 opens standard input by itself.
_OPEN_STDIN = f'if [ "${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}" = 0 ]; then exec <"${KEYBOARD}"; else exec </dev/null; fi; '


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "-np", "--n-pes", type=int, default=8, metavar="N", help="the number of PEs (default: 8)")
    group = parser.add_argument_group("settings", "Each flag overrides its environment variable.")
    for name, setting in TABLE.items():
        default = f"; default {setting.default}" if setting.default else ""
        meaning = f"{setting.meaning} ({setting.variable}{default})".replace("%", "%%")
        if name in _SWITCHES:  # a value of its own would swallow the script
            group.add_argument(f"--{name}", dest=setting.variable, action="store_const", const="1", help=meaning)
            for mode in _SWITCHES[name]:
                group.add_argument(
                    f"--{name}={mode}", dest=setting.variable, action="store_const", const=mode, help=argparse.SUPPRESS
                )
        else:
            group.add_argument(flag_of(name), dest=setting.variable, metavar="VALUE", help=meaning)


def flag_of(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def given_settings(options: argparse.Namespace) -> dict[str, str]:
    return {name: value for name, setting in TABLE.items() if (value := getattr(options, setting.variable))}


def run_job(
    options: argparse.Namespace,
    python_arguments: Sequence[str],
    variables: Mapping[str, str] | None = None,
    output: IO[bytes] | None = None,
) -> int:
    """Returns the job's exit status. `variables` are for those that the environment lacks.

    With an `output`, all that the job prints goes there, and it reads no input.
    """
    flags = given_settings(options)
    begin_report(read_settings(flags).report)
    flags.pop("report", None)  # its variable now holds the whole path
    n_pes, keyboard = checked_count(options.n_pes), f"/proc/{os.getpid()}/fd/0"
    is_shared = output is None and _can_reopen(keyboard)
    if is_forked := getattr(options, "launcher", "mpi") == "fork":
        command = Command([sys.executable, START, "fork", str(n_pes), *python_arguments], fresh_environment())
    else:
        # As one word, since a launcher takes a `:` among the arguments for the start of a second program.
        script = _OPEN_STDIN * is_shared + shlex.join(["exec", sys.executable, START, "rank", *python_arguments])
        command = ranks_command(n_pes, ["/bin/sh", "-c", script])
    environment = {
        "PYTHONBREAKPOINT": "pyshmem.process.debugger.set_trace",
        **(variables or {}),
        **command.environment,
        KEYBOARD: keyboard if is_shared else "",
        **{TABLE[name].variable: value for name, value in flags.items()},
    }
    leftovers = Leftovers()
    # In a session of its own, the ranks may read the terminal, and each signal reaches the launcher only once.
    launcher = subprocess.Popen(
        command.arguments,
        env=environment,
        stdin=subprocess.DEVNULL if output or (is_shared and not is_forked) else None,
        stdout=output,
        stderr=output,
        start_new_session=True,
        preexec_fn=lambda: die_with_parent(signal.SIGTERM),
    )
    status = _wait(launcher, leftovers)
    if status and not is_forked:
        leftovers.remove_files()
    report_status(status)
    return status


def _wait(launcher: subprocess.Popen[bytes], leftovers: Leftovers) -> int:
    endings: list[int] = []

    def forward_signal(number: int, frame: object) -> None:
        if number in ENDING_SIGNALS:
            endings.append(number)
        # Launchers clean up after these two, but die of the other endings.
        launcher.send_signal(signal.SIGTERM if number in (signal.SIGHUP, signal.SIGQUIT) else number)

    wanted = [number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN]  # as under nohup
    stop_forwarding = handle_signals(wanted, forward_signal)
    stop_looking = call_every(_LOOK_SECONDS, lambda: leftovers.look(launcher.pid))
    try:
        status = launcher.wait()
    finally:
        stop_looking()
        leftovers.end_processes()
        stop_forwarding()
    if endings:  # a launcher may call that a success
        return 128 + endings[0]
    return status if status >= 0 else 128 - status


def _can_reopen(path: str) -> bool:
    """A socket cannot be opened again, nor can another user's terminal; a named pipe might block."""
    with suppress(OSError):
        if os.isatty(0) or os.path.isfile(path) or os.readlink(path).startswith(("pipe:", os.devnull)):
            os.close(os.open(path, os.O_RDONLY | os.O_NOCTTY))
            return True
    return False
