"""Sizes and lists of numbers, to and from the way people write them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

_UNITS = "BKMGT"
_SIZE = re.compile(r"(\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})\s*(?:([KMGT])(?:I?B)?|B)?", re.ASCII)


def parse_size(text: str) -> int:
    """Bytes from `4096`, `512M`, `1.5 GiB` and the like."""
    found = _SIZE.fullmatch(text.strip().upper())
    if not found:
        raise ValueError("it must be a number with an optional unit K, M, G or T (powers of 1024), as in 512M or 1.5G")
    whole, _, fraction = found[1].partition(".")
    return int(int(whole + fraction) * 1024 ** _UNITS.index(found[2] or "B") // 10 ** len(fraction))


def format_size(nbytes: int) -> str:
    """Exact bytes, with a rounder figure beside a large one."""
    power = min(max(nbytes.bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    return f"{nbytes} bytes" + (f" ({nbytes / 1024**power:.4g} {_UNITS[power]}iB)" if power else "")


def format_ranges(numbers: Iterable[int], most: int = 8) -> str:
    """`0-3, 5` for 0, 1, 2, 3, 5."""
    ordered = sorted(set(numbers))
    runs = [[number for _, number in run] for _, run in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0])]
    shown = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:most])
    return shown + (f", ... ({len(ordered)} in all)" if len(runs) > most else "")


def numbered(noun: str, numbers: Iterable[int]) -> str:
    """`PE 2`, or `PEs 0-3`."""
    distinct = set(numbers)
    return f"{noun}{'s' * (len(distinct) > 1)} {format_ranges(distinct)}"


def by_pe(values: Iterable[tuple[int, object]]) -> str:
    """`1 on PEs 0-2; 5 on PE 3`, from each PE and its value."""
    holders = defaultdict(list)
    for pe, value in values:
        holders[value].append(pe)
    return "; ".join(f"{value} on {numbered('PE', pes)}" for value, pes in holders.items())


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"
