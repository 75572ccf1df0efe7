"""Changing another library's attributes in a way that can be undone."""

import gc
from collections.abc import Callable
from functools import cache

Undo = Callable[[], object]
_ABSENT = object()


def patch(owner: object, /, **values: object) -> Undo:
    """Set attributes of a module, a class or an instance."""
    present = vars(owner)
    before = {name: present.get(name, _ABSENT) for name in values}
    _assign(owner, values)
    return lambda: _assign(owner, before)


def all_of(*undos: Undo) -> Undo:
    return lambda: [undo() for undo in reversed(undos)]


def _assign(owner: object, values: dict[str, object]) -> None:
    try:
        for name, value in values.items():
            delattr(owner, name) if value is _ABSENT else setattr(owner, name, value)
    except TypeError:  # a type that is written in C refuses, but its own attributes can be replaced in its dict
        (attributes,) = gc.get_referents(vars(owner))
        attributes.update(values)
        _type_modified()(owner)


@cache
def _type_modified() -> Callable[[object], None]:
    import ctypes

    return ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))
