"""The one table of settings. It feeds the environment, `init` keywords, command-line flags and the docs."""

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pyshmem.base.chips import find_chip
from pyshmem.base.text import parse_size
from pyshmem.errors import SettingsError

MAX_HEAP_BYTES = 40 << 30
MAX_TRACE_BYTES = 1 << 30


def _heap_size(text: str) -> int:
    nbytes = parse_size(text)
    if not 2 << 20 < nbytes <= MAX_HEAP_BYTES:
        raise ValueError("it must be more than 2M and at most 40G")
    return nbytes


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not seconds > 0:
        raise ValueError("it must be a number of seconds above 0, or inf")
    return seconds


def _host_count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) > 0):
        raise ValueError("it must be a whole number above 0")
    return int(text)


def _pe_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise ValueError("it must be the number of a PE")
    return int(text)


def _check(text: str) -> str:
    mode = {"0": "0", "false": "0", "1": "1", "true": "1", "warn": "warn"}.get(text.lower())
    if mode is None:
        raise ValueError("it must be 0, 1 or warn")
    return mode


def _switch(text: str) -> bool:
    if text.lower() not in ("0", "false", "1", "true"):
        raise ValueError("it must be 0 or 1")
    return text.lower() in ("1", "true")


def _overrun(text: str) -> str:
    if text.lower() not in ("error", "warn"):
        raise ValueError("it must be error or warn")
    return text.lower()


def _seed(text: str) -> int:
    digits = text.removeprefix("-")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 40):
        raise ValueError("it must be an integer of at most 40 digits")
    return int(text)


def _trace_file(text: str) -> str:
    if text in ("0", "1") or text.endswith(".py") or "\0" in text:
        raise ValueError("it must name the file to write, such as run.json")
    return _writable(text)


def _report_file(text: str) -> str:
    if not text.lower().endswith((".sarif", ".json")) or "\0" in text:
        raise ValueError("it must name a .sarif or .json file to write, such as findings.sarif")
    return _writable(text)


def _writable(text: str) -> str:
    from pyshmem.base.files import obstacle

    if cause := obstacle(text):
        raise ValueError(f"it cannot be written: {cause}")
    return text


def _trace_limit(text: str) -> int:
    nbytes = parse_size(text)
    if not 64 << 10 <= nbytes <= MAX_TRACE_BYTES:
        raise ValueError("it must be from 64K to 1G")
    return nbytes


def _trap(text: str) -> str | None:
    kinds = {kind.strip() for kind in text.lower().split(",")}
    if kinds != {"0"} and not kinds <= {"nan", "inf", "overflow"}:
        raise ValueError("it must be 0, or one or more of nan, inf and overflow with commas between them")
    return None if kinds == {"0"} else ",".join(sorted(kinds))


def _history_limit(text: str) -> int:
    nbytes = parse_size(text)
    if not 64 << 10 <= nbytes <= MAX_HEAP_BYTES:
        raise ValueError("it must be from 64K to 40G")
    return nbytes


class Setting(NamedTuple):
    variable: str
    parse: Callable[[str], Any]  # raises ValueError with the rule
    default: str
    meaning: str


TABLE = {
    "symmetric_size": Setting("SYMMETRIC_SIZE", _heap_size, "1G", "Bytes of symmetric heap on each PE."),
    "chip": Setting("PYSHMEM_CHIP", lambda text: find_chip(text).name, "", "The chip to simulate; 910B if unset."),
    "timeout": Setting("PYSHMEM_TIMEOUT", _seconds, "60", "Seconds without progress before the waits are shown."),
    "hosts": Setting("PYSHMEM_HOSTS", _host_count, "1", "Split the PEs into this many simulated hosts."),
    "check": Setting("PYSHMEM_CHECK", _check, "0", "The ordering checker: 1 ends the job at a finding, warn goes on."),
    "seed": Setting("PYSHMEM_SEED", _seed, "", "Seeds a hostile schedule, which the same seed replays exactly."),
    "trace": Setting("PYSHMEM_TRACE", _trace_file, "", "Write the job's modelled timeline to this file."),
    "trace_limit": Setting("PYSHMEM_TRACE_LIMIT", _trace_limit, "32M", "The largest size of that file."),
    "report": Setting("PYSHMEM_REPORT", _report_file, "", "Write every error and warning to this SARIF file."),
    "overrun": Setting("PYSHMEM_OVERRUN", _overrun, "error", "For overruns that hardware forgives: error or warn."),
    "strict": Setting("PYSHMEM_STRICT", _switch, "0", "1 makes an error of what runs here but would fail on an NPU."),
    "lenient": Setting("PYSHMEM_LENIENT", _switch, "0", "1 only warns of a failed pto_assert and of a flag left up."),
    "trap": Setting("PYSHMEM_TRAP", _trap, "", "Stop at the instruction that makes any of these: nan,inf,overflow."),
    "history": Setting("PYSHMEM_HISTORY", _switch, "0", "1 records how each element was made, for pyshmem.origin."),
    "history_limit": Setting("PYSHMEM_HISTORY_LIMIT", _history_limit, "64M", "The memory of that record on each PE."),
    "cxx": Setting("PYSHMEM_CXX", str, "", "The compiler for C++ kernels; g++, or else clang++, if unset."),
    "gdb": Setting("PYSHMEM_GDB", _pe_number, "", "Attach gdb to this PE when it has loaded its C++ code."),
}


class Settings(NamedTuple):
    symmetric_size: int
    chip: str | None
    timeout: float
    hosts: int
    check: str
    seed: int | None
    trace: str | None
    trace_limit: int
    report: str | None
    overrun: str
    strict: bool
    lenient: bool
    trap: str | None
    history: bool
    history_limit: int
    cxx: str | None
    gdb: int | None


def read_settings(keywords: Mapping[str, object] | None = None) -> Settings:
    """Each setting comes from its keyword, else its variable, else its default. None and empty text are unset."""
    keywords = keywords or {}
    for name in keywords:
        if name not in TABLE:
            raise SettingsError(f"there is no setting {name!r}; the settings are {', '.join(TABLE)}", where="")
    settings = Settings(**{name: read_setting(name, keywords.get(name)) for name in TABLE})
    if settings.trace and settings.report:
        from pyshmem.base.files import resolved

        if resolved(settings.trace) == resolved(settings.report):
            raise SettingsError(f"the trace and the report settings name the same file, {settings.trace!r}", where="")
    return settings


def read_setting(name: str, given: object = None) -> Any:
    setting = TABLE[name]
    source = f"{name} ({setting.variable})"
    if given is None or not str(given).strip():
        source, given = setting.variable, os.environ.get(setting.variable, "")
    text = str(given).strip() or setting.default
    try:
        return setting.parse(text) if text else None
    except ValueError as rule:
        raise SettingsError(f"{source} is {given!r}, but {rule}", where="") from None
