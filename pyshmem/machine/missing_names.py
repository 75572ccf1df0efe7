"""What to write instead, when a kernel asks one of pyshmem's objects for an attribute that it lacks."""

from enum import EnumType
from types import ModuleType

from pyshmem.base.missing import likely_meant
from pyshmem.memory.pointers import Pointer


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
    return likely_meant(owner, name)
