"""Which lines of a program are edited forms of the lines of its earlier version."""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import product

_CALLED = re.compile(r"([\w.:]+)[(\[<]")
_ALIKE = 0.5  # the least share of text that an edit keeps
_MOST_LINES, _MOST_CHARACTERS = 20, 200  # that are compared for one call, as each pair of lines takes time


def edited_lines(before: Iterable[str], after: Iterable[str]) -> dict[str, str]:
    """The new text of each edited line, by its old text and by its new one.

    A line that has gone is paired with the most similar new line that makes the same call.
    """
    old, new = set(before) - {""}, set(after) - {""}
    gone, added = _by_call(old - new), _by_call(new - old)
    pairs = [pair for call in gone for pair in product(gone[call][:_MOST_LINES], added[call][:_MOST_LINES])]
    edits: dict[str, str] = {}
    for likeness, was, now in sorted(((_likeness(*pair), *pair) for pair in pairs), reverse=True):
        if likeness >= _ALIKE and was not in edits and now not in edits:
            edits[was] = edits[now] = now
    return edits


def _by_call(lines: set[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for line in sorted(lines):
        called = _CALLED.search(line[:_MOST_CHARACTERS])
        groups[called[1] if called else ""].append(line)
    return groups


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:_MOST_CHARACTERS], other[:_MOST_CHARACTERS], autojunk=False).ratio()
