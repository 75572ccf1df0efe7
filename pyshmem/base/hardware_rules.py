"""The one table of what runs here but would fail on an NPU. `python tools/hardware_page.py` makes its page."""

from typing import NamedTuple


class Rule(NamedTuple):
    what: str  # the program's part, then what hardware makes of it
    fix: str
    source: str  # a repository of the vendor's, then its files


SECTIONS: dict[str, dict[str, Rule]] = {
    "State that outlives a launch": {
        "atomic-left-on": Rule(
            "A kernel ends with the atomic mode on. The mode is a register of the core, so the plain stores of a "
            "later kernel may accumulate.",
            "call set_atomic_none() after the last accumulating copy",
            "asc-devkit: SetAtomicAdd.md",
        ),
    },
}
RULES = {name: rule for section in SECTIONS.values() for name, rule in section.items()}
