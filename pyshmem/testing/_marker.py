"""What `@pytest.mark.pes(...)` asks for."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import pytest

from pyshmem.base.settings import TABLE, read_settings
from pyshmem.errors import InvalidArgument
from pyshmem.jobs.launcher import checked_count

COUNT = "_pyshmem_pes"  # the hidden parameter that makes one test of each count
_DEFAULT_COUNT = 2

Key = tuple[str, ...]


class Requirements(NamedTuple):
    n_pes: int
    settings: dict[str, object]


def counts_of(node: pytest.Item) -> list[int]:
    """The counts of the closest marker that gives any."""
    return _counts_in(next((marker.args for marker in node.iter_markers("pes") if marker.args), [_DEFAULT_COUNT]))


def _on_parameters(item: pytest.Item) -> list[pytest.Mark]:
    """These are the closest markers, though pytest lists them after the function's."""
    return [marker for marker in getattr(getattr(item, "callspec", None), "marks", ()) if marker.name == "pes"]


def _counts_in(given: Sequence[Any]) -> list[int]:
    if len(given) == 1 and isinstance(given[0], list | tuple | range) and given[0]:
        given = list(given[0])
    return list(dict.fromkeys(map(checked_count, given)))


def count_of(item: pytest.Item) -> int:
    callspec = getattr(item, "callspec", None)
    if callspec is not None and COUNT in callspec.params:
        count = int(callspec.params[COUNT])
        if any(marker.args and _counts_in(marker.args) != [count] for marker in _on_parameters(item)):
            raise InvalidArgument(
                "a pytest.param asks for its own number of PEs, but a pes marker on the test, its class or its module "
                f"has set it to {count}",
                fix="give the counts in one place: take the marker off the test, its class and its module",
                where="",
            )
        return count
    first, *others = counts_of(item)
    if others:
        raise InvalidArgument(
            "this pes marker can have only one count, as pytest cannot parametrize the place where it stands",
            fix="put the marker on a plain test function, its class or its module",
            where="",
        )
    return first


def requirements_of(item: pytest.Item) -> Requirements:
    """A setting on a closer marker wins. The checker is on unless a marker or its variable says otherwise."""
    settings: dict[str, object] = {}
    for marker in [*_on_parameters(item), *item.iter_markers("pes")]:
        settings = {**marker.kwargs, **settings}
    if settings.get("check") is None and not os.environ.get(TABLE["check"].variable, "").strip():
        settings["check"] = True
    read_settings(settings)
    return Requirements(count_of(item), settings)


def key_of(item: pytest.Item) -> Key:
    """The same in every process. A node id is not: it depends on the command line."""
    chain = item.listchain()
    file = max(index for index, node in enumerate(chain) if isinstance(node, pytest.File))
    return (str(chain[file].path), *(node.name for node in chain[file + 1 :]))
