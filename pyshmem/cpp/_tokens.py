"""The tokens of the user's part of a preprocessed file."""

import json
import os
import re
from bisect import bisect_right
from collections.abc import Iterator

from pyshmem.cpp._abi import INCLUDE

_MARKER = re.compile(r'^# (\d+) ("(?:[^"\\\n]|\\.)*")[ \d]*$', re.MULTILINE)
_LIBRARY = re.compile(rf'"({re.escape(bytes(INCLUDE).decode("latin-1"))}|/usr/(include|lib)/|.*/c\+\+/\d|<[bc])')
_TOKEN = re.compile(
    r"""^\#.*                                             # a pragma
    | (?:u8|[uUL])?R"(?P<fence>[^(\s]*)\((?s:.*?)\)(?P=fence)"
    | "(?:[^"\\\n]|\\.)*" | \.?\d(?:[\w.]|'\w|(?<=[eEpP])[-+])* | '(?:[^'\\\n]|\\.)*'
    | [A-Za-z_$\\\x80-\xff][\w$\\\x80-\xff]* | <<< | :: | -> | \.\.\. | <<=? | [<>=!]= | \S""",
    re.VERBOSE | re.MULTILINE | re.ASCII,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


def is_name(token: str) -> bool:
    return token[:1].isalpha() or token[:1] in ("_", "$", "\\")


def _unquoted(file: str) -> str:
    return os.path.abspath(os.fsdecode(re.sub(r"\\(.)", r"\1", file[1:-1]).encode("latin-1")))


class Tokens(list[str]):
    """It also collects edits. A `>` is always a token by itself, as it may close template arguments."""

    def __init__(self, text: str) -> None:
        self._text, self._markers = text, list(_MARKER.finditer(text))
        self._starts: list[int] = []
        self._edits: dict[int, str] = {}
        self._ends = [*[marker.start() for marker in self._markers[1:]], len(text)]  # of what follows each marker
        for marker, end in zip(self._markers, self._ends, strict=False):
            if not _LIBRARY.match(marker[2]):
                for token in _TOKEN.finditer(text, marker.end(), end):
                    if token[0][0] != "#":
                        self.append(token[0])
                        self._starts.append(token.start())

    def at(self, index: int) -> str:
        return self[index] if 0 <= index < len(self) else ""

    def closer(self, opener: int) -> int:
        """The index of the bracket that closes this one, or the number of tokens. Only `<` counts angle brackets."""
        is_angle, index = self[opener] == "<", opener + 1
        while index < len(self) and self[index] != _CLOSERS[self[opener]]:
            if is_angle and self[index] in (";", ")", "}"):  # it was a comparison
                return opener
            index = (self.closer(index) if self[index] in "([{" or (is_angle and self[index] == "<") else index) + 1
        return min(index, len(self))

    def pieces(self, start: int, stop: int) -> Iterator[range]:
        """The parts of a list of declarations between its commas."""
        first = index = start
        while index < stop:
            if self[index] == ",":
                yield range(first, index)
                first = index + 1
            index = (self.closer(index) if self[index] in _CLOSERS else index) + 1
        if first < stop:
            yield range(first, stop)

    def edited(self, indices: range) -> str:
        """Those tokens on one line, as they are after the edits so far."""
        parts, before = [], 0
        for index in indices:
            parts.append(" " * (self._starts[index] != before) + self._edits.get(index, self[index]))
            before = self._starts[index] + len(self[index])
        return "".join(parts).strip()

    def replace(self, index: int, text: str) -> None:
        """Shorter text is padded, so that the compiler's errors keep their columns."""
        self._edits[index] = text.ljust(len(self[index]))

    def marker(self, index: int) -> str:
        """The line that tells the compiler to go on as if at this token."""
        start = self._starts[index]
        marker = self._markers[bisect_right(self._markers, start, key=re.Match.start) - 1]
        return f"\n# {int(marker[1]) + self._text.count(chr(10), marker.end(), start) - 1} {marker[2]}\n"

    def outline(self) -> str:
        """As JSON, the file, the number and the code of each line, without its strings and what has been erased."""
        rows: dict[tuple[int, int], list[str]] = {}
        number = line = done = -1
        for index, start in enumerate(self._starts):
            while number < 0 or start >= self._ends[number]:
                number += 1
                line, done = int(self._markers[number][1]) - 1, self._markers[number].end()
            line += self._text.count("\n", done, start)
            is_apart = not (index and start == done + len(self[index - 1]))
            if self._edits.get(index, "kept").strip():
                text = "0" if self[index][-1] in "\"'" else self[index]
                rows.setdefault((number, line), []).append(" " * is_apart + text)
            done = start
        files = {number: _unquoted(self._markers[number][2]) for number, _ in rows}
        return json.dumps([[files[number], line, "".join(texts)] for (number, line), texts in rows.items()])

    def result(self) -> str:
        parts, done = [], 0
        for index, text in sorted(self._edits.items()):
            parts += [self._text[done : self._starts[index]], text]
            done = self._starts[index] + len(self[index])
        return "".join([*parts, self._text[done:]])
