"""The comment `pyshmem: ignore[name, ...]`, which excuses a line from rules."""

import re

from pyshmem.location.languages import is_cpp, source_line
from pyshmem.location.sites import Site

_EXCUSE = re.compile(r"(?:#|//|/\*).*?\bpyshmem:\s*ignore\[([^\]]*)\]")
_LONGEST_CALL = 20  # lines


def is_excused(rule: str, site: Site) -> bool:
    """The comment may stand on any line of a call that goes on for several."""
    # In C++, a brace opens a block, whose lines are statements of their own.
    comment, opening, closing = ("//", "([", ")]") if is_cpp(site.file) else ("#", "([{", ")]}")
    depth = 0
    for number in range(site.line, site.line + _LONGEST_CALL):
        text = source_line(site.file, number)
        if (found := _EXCUSE.search(text)) and rule in re.split(r"[\s,]+", found[1]):
            return True
        code = text.partition(comment)[0]
        depth += sum(map(code.count, opening)) - sum(map(code.count, closing))
        if depth <= 0:
            break
    return False
