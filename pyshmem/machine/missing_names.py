"""What to write instead, when a kernel asks one of pyshmem's objects for an attribute that it lacks."""

import sys
from difflib import get_close_matches
from enum import EnumType
from types import ModuleType

from pyshmem.memory.pointers import Pointer

_KERNEL_MODULES = ("pyshmem.device", "pyshmem.device.asc", "pyshmem.device.asc.adv")


def add_fix(error: AttributeError) -> None:
    if error.name and (fix := _fix_for(error.obj, error.name)):
        error.add_note(f"Fix: {fix}")


def _fix_for(owner: object, name: str) -> str:
    if isinstance(owner, Pointer):
        return (
            "an array reaches a kernel as a pointer: pass its sizes as arguments, and reach its elements through "
            "t = asc.GlobalTensor(); t.set_global_buffer(address)"
        )
    if isinstance(owner, EnumType):
        return f"{owner.__name__} has {', '.join(owner.__members__)}"
    is_module = isinstance(owner, ModuleType)
    if (vars(owner)["__name__"] if is_module else type(owner).__module__).partition(".")[0] != "pyshmem":
        return ""
    for home in _KERNEL_MODULES if is_module else ():
        if hasattr(sys.modules.get(home), name):
            return f"{name} is in {home}"
    spellings = {_plain(known): known for known in dir(owner) if not known.startswith("_")}
    closest = [_plain(name)] if _plain(name) in spellings else get_close_matches(_plain(name), spellings)
    return f"try {' or '.join(spellings[plain] for plain in closest)}" if closest else ""


def _plain(name: str) -> str:
    """The same for C++'s DataCopy and Python's data_copy."""
    return name.replace("_", "").lower()
