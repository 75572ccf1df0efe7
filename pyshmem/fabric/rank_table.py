"""Reading an HCCL rank table. Only its ranks and server names are used; its addresses are never contacted."""

import json
import os
import re
import stat
from typing import Any

from pyshmem.base.text import counted, numbered
from pyshmem.errors import SettingsError, WrongType

MAX_BYTES = 16 << 20
_VERSIONS = ("1.0", "1.2")
_KEYS_IN_USE = ("server_list", "server_id", "device", "device_id", "rank_id")


def read_servers(path: Any, n_pes: int) -> list[str]:
    """Each PE's `server_id`, from a table that must describe exactly this world."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise WrongType(f"rank_table_path must be a path, not {type(path).__name__}")
    try:
        return _servers(_load(path), n_pes)
    except OSError as error:
        cause = f"it cannot be read: {error.strerror}"
    except ValueError as error:
        cause = str(error)
    raise SettingsError(f"rank table {os.fsdecode(path)}: {cause}", where="")


def _load(path: Any) -> Any:
    if not stat.S_ISREG(os.stat(path).st_mode):  # every PE reads it, and a pipe would block or feed only one
        raise ValueError("it is not a regular file")
    with open(path, "rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError("it is larger than the limit of 16 MiB")
    # Text in a legacy encoding can only be in names and comments, so it may be read loosely.
    encoding = json.detect_encoding(content)
    text = content.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace").lstrip("\ufeff")
    if not text.strip():
        raise ValueError("it is empty")
    try:
        return json.loads(text, object_pairs_hook=_unambiguous)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for key, value in pairs:
        if merged.setdefault(key, value) != value and key in _KEYS_IN_USE:
            raise ValueError(f"one object gives {key} twice, with different values")
    return merged


def _servers(table: Any, n_pes: int) -> list[str]:
    listed = _entries(table, "server_list", "the table")
    version = table.get("version", _VERSIONS[0])
    if str(version).strip() not in (*_VERSIONS, "1"):
        raise ValueError(f"its version is {_shown(version)}, but only {' and '.join(_VERSIONS)} are known")
    servers: dict[int, str] = {}
    devices: dict[tuple[str, int], int] = {}
    for at, server in enumerate(listed):
        place = f"server_list[{at}]"
        name = _field(server, "server_id", place)
        if isinstance(name, bool) or not isinstance(name, str | int) or not str(name).strip():
            raise ValueError(f"{place}.server_id must be a name or a number, but it is {_shown(name)}")
        name = str(name).strip()
        for number, device in enumerate(_entries(server, "device", place)):
            rank, card = (_number(device, key, f"{place}.device[{number}]") for key in ("rank_id", "device_id"))
            if rank in servers:
                raise ValueError(f"rank_id {rank} is given twice, the second time at {place}.device[{number}]")
            if devices.setdefault((name, card), rank) != rank:
                raise ValueError(
                    f"ranks {devices[name, card]} and {rank} share device_id {card} of server {_shown(name)}"
                )
            servers[rank] = name
    if len(servers) != n_pes:
        raise ValueError(f"it lists {counted(len(servers), 'rank')}, but the job has {n_pes}")
    if missing := set(range(n_pes)) - servers.keys():
        beyond = servers.keys() - range(n_pes)
        raise ValueError(
            f"it lacks {numbered('rank_id', missing)}, and has {numbered('rank_id', beyond)} beyond the job"
        )
    return [servers[rank] for rank in range(n_pes)]


def _field(holder: Any, key: str, place: str) -> Any:
    if not isinstance(holder, dict):
        raise ValueError(f"{place} must be an object with {key}, but it is {_shown(holder)}")
    if key not in holder:
        raise ValueError(f"{place} has no {key}")
    return holder[key]


def _entries(holder: Any, key: str, place: str) -> list[Any]:
    entries = _field(holder, key, place)
    if not isinstance(entries, list):
        raise ValueError(f"{key} of {place} must be a list, but it is {_shown(entries)}")
    return entries


def _number(holder: Any, key: str, place: str) -> int:
    value = _field(holder, key, place)
    found = re.fullmatch(r"(\d{1,9})(\.0+)?", str(value).strip(), re.ASCII)
    if not found:
        raise ValueError(f"{place}.{key} must be a whole number, not negative, but it is {_shown(value)}")
    return int(found[1])


def _shown(value: Any) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    text = json.dumps(value)
    return text if len(text) <= 40 else text[:37] + "..."
