"""Reading an HCCL rank table. Only its ranks and server names are used; its addresses are never contacted."""

import json
import os
import re
import stat
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pyshmem.base.text import counted, numbered
from pyshmem.errors import SettingsError, WrongType

MAX_BYTES = 16 << 20
_VERSIONS = ("1.0", "1.2", "2.0")
_KEYS_IN_USE = (
    "server_list", "server_group_list", "group_list", "rank_list", "instance_list", "level_list", "device", "devices",
    "server_id", "net_layer", "net_instance_id", "device_id", "local_id", "rank_id",
)  # fmt: skip


class _Device(NamedTuple):
    rank: int
    server: str
    card: int
    port: str  # processes may share a card, each with a port of its own
    place: str  # where the table lists it


def read_servers(path: Any, n_pes: int) -> list[str]:
    """Each PE's `server_id`, from a table that must describe exactly this world."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise WrongType(f"rank_table_path must be a path, not {type(path).__name__}")
    try:
        return _servers(_load(os.path.expanduser(path)), n_pes)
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
        rest = _shown(text[error.pos :].partition("\n")[0].strip())
        raise ValueError(
            f"it is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}, at the text {rest}. "
            "JSON has no comments, and no comma after a last item"
        ) from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for key, value in pairs:
        if merged.setdefault(key, value) != value and key in _KEYS_IN_USE:
            raise ValueError(f"one object gives {key} twice, with different values")
    return merged


def _servers(table: Any, n_pes: int) -> list[str]:
    if not isinstance(table, dict):
        raise ValueError(f"the table must be an object, but it is {_shown(table)}")
    version = table.get("version", _VERSIONS[0])
    if str(version).strip() not in (*_VERSIONS, "1", "2"):
        raise ValueError(f"its version is {_shown(version)}, but only {', '.join(_VERSIONS)} are known")
    form = next((key for key in _FORMS if key in table), None)
    if form is None:
        raise ValueError(f"it has no {' and no '.join(_FORMS)}")
    servers: dict[int, str] = {}
    owners: dict[tuple[str, int, str], int] = {}
    for rank, server, card, port, place in _FORMS[form](table):
        if rank in servers:
            raise ValueError(f"rank_id {rank} is given twice, the second time at {place}")
        if (owner := owners.setdefault((server, card, port), rank)) != rank:
            raise ValueError(f"ranks {owner} and {rank} share device_id {card} of server {_shown(server)}")
        servers[rank] = server
    if len(servers) != n_pes:
        raise ValueError(f"it lists {counted(len(servers), 'rank')}, but the job has {n_pes}")
    if missing := set(range(n_pes)) - servers.keys():
        beyond = servers.keys() - range(n_pes)
        raise ValueError(
            f"it lacks {numbered('rank_id', missing)}, and has {numbered('rank_id', beyond)} beyond the job"
        )
    return [servers[rank] for rank in range(n_pes)]


def _by_server(holder: Any, holder_place: str = "") -> Iterator[_Device]:
    """Versions 1.0 and 1.2. In a group, a server that only directs the others has no devices."""
    for server, place in _entries(holder, "server_list", holder_place):
        name = _name(server, "server_id", place)
        if "device" in server or not holder_place:
            for device, at in _entries(server, "device", place):
                yield _Device(_number(device, "rank_id", at), name, _number(device, "device_id", at), _port(device), at)


def _by_server_group(table: Any) -> Iterator[_Device]:
    for group, place in _entries(table, "server_group_list"):
        yield from _by_server(group, place)


def _by_rank(table: Any) -> Iterator[_Device]:
    """Version 2.0 names no servers. The ranks of one instance of the lowest network layer stand for one."""
    for rank, place in _entries(table, "rank_list"):
        levels = {
            _number(level, "net_layer", at): _name(level, "net_instance_id", at)
            for level, at in _entries(rank, "level_list", place)
        }
        if not levels:
            raise ValueError(f"{place}.level_list is empty")
        card = _number(rank, "local_id", place)
        yield _Device(_number(rank, "rank_id", place), levels[min(levels)], card, _port(rank), place)


def _by_instance(table: Any) -> Iterator[_Device]:
    """The oldest form. Where it gives no `rank_id`, HCCL numbers the devices by server name, and then by id."""
    instances = [
        each for group, place in _entries(table, "group_list") for each in _entries(group, "instance_list", place)
    ]
    found = sorted(
        (_name(instance, "server_id", place), _number(device, "device_id", at), index, _port(device), at)
        for index, (instance, place) in enumerate(instances)
        for device, at in _entries(instance, "devices", place)
    )
    has_ranks = any("rank_id" in instance for instance, _ in instances)
    for rank, (server, card, index, port, at) in enumerate(found):
        instance, place = instances[index]
        yield _Device(_number(instance, "rank_id", place) if has_ranks else rank, server, card, port, at)


_FORMS: dict[str, Callable[[Any], Iterator[_Device]]] = {
    "server_list": _by_server,
    "server_group_list": _by_server_group,
    "rank_list": _by_rank,
    "group_list": _by_instance,
}


def _field(holder: Any, key: str, place: str) -> Any:
    if not isinstance(holder, dict):
        raise ValueError(f"{place} must be an object with {key}, but it is {_shown(holder)}")
    if key not in holder:
        raise ValueError(f"{place} has no {key}")
    return holder[key]


def _entries(holder: Any, key: str, place: str = "") -> list[tuple[Any, str]]:
    """The items of a list, each with its place."""
    entries, path = _field(holder, key, place), f"{place}.{key}".lstrip(".")
    if not isinstance(entries, list):
        raise ValueError(f"{path} must be a list, but it is {_shown(entries)}")
    return [(entry, f"{path}[{at}]") for at, entry in enumerate(entries)]


def _name(holder: Any, key: str, place: str) -> str:
    name = _field(holder, key, place)
    if isinstance(name, bool) or not isinstance(name, str | int) or not str(name).strip():
        raise ValueError(f"{place}.{key} must be a name or a number, but it is {_shown(name)}")
    return str(name).strip()


def _port(device: dict[str, Any]) -> str:
    return str(device.get("device_port", "")).strip()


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
