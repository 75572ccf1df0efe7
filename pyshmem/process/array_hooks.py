"""Methods that tell the observers what the host does to symmetric and device arrays.

Each lets NumPy do the work, then reports it if the user's code made the call. What NumPy calls meanwhile has been
called from here, so it stays silent, as does the rest of pyshmem.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from pyshmem.events.contents import LONGEST_SYMMETRIC
from pyshmem.events.door import Door, new_access
from pyshmem.events.routes import UNTIMED
from pyshmem.location.sites import Site, calling_site
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.memory.access import already_done
from pyshmem.memory.array_regions import at_offsets, masked, offsets_of, plain, selected, start_of, whole
from pyshmem.memory.arrays import DeviceArray, WatchableArray
from pyshmem.memory.pointers import ARRAY_TYPES, Region
from pyshmem.memory.spaces import DEVICE_SPACE, HOST_SPACE
from pyshmem.process.patching import Undo, all_of, patch

__tracebackhide__ = True
Touched = list[Region | None]
Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
Stored = tuple[Any, Any]  # the element that was there, if one is replaced, and the value

# The methods that do not go through a ufunc, or do more than that. A function of the same name acts alike.
_METHODS = """
    argmax argmin argpartition argsort astype byteswap choose compress copy cumprod cumsum dot dump dumps fill flatten
    item nonzero partition put ravel repeat reshape round searchsorted sort take tobytes tofile tolist trace
    __bool__ __complex__ __copy__ __deepcopy__ __float__ __format__ __index__ __int__ __reduce__ __reduce_ex__ __str__
"""
_LOOK_AT_NO_ELEMENT = {
    *(np.shape, np.ndim, np.size, np.result_type, np.can_cast, np.common_type, np.iscomplexobj, np.isrealobj),
    *(np.empty_like, np.zeros_like, np.ones_like, np.full_like, np.shares_memory, np.may_share_memory),
    *(np.diag_indices_from, np.tril_indices_from, np.triu_indices_from, np.lib.stride_tricks.sliding_window_view),
}
# Calls that read only some elements of one argument: its position and name.
_PICKERS: dict[object, tuple[int, str]] = {
    **dict.fromkeys([np.ndarray.item, np.ndarray.take, np.ndarray.compress, np.take], (0, "a")),
    np.take_along_axis: (0, "arr"),
    np.compress: (1, "a"),
    np.extract: (1, "arr"),
}
# Calls that write only some elements of their first argument: its name, and the position and name of the values.
_PLACERS: dict[object, tuple[str, int, str]] = {
    np.ndarray.put: ("a", 2, "values"),
    np.put: ("a", 2, "v"),
    np.putmask: ("a", 2, "values"),
    np.place: ("arr", 2, "vals"),
    np.put_along_axis: ("arr", 2, "values"),
    np.fill_diagonal: ("a", 1, "val"),
}


_door: Door


def watch_arrays(door: Door) -> Undo:
    """Put the hooks in the place of NumPy's methods, on arrays old and new. Undone, the arrays run at full speed."""
    global _door
    _door = door
    ARRAY_TYPES.update(dict.fromkeys([DEVICE_SPACE, HOST_SPACE], DeviceArray))
    return all_of(patch(WatchableArray, **_HOOKS), ARRAY_TYPES.clear)


def _site() -> Site | None:
    """The line that called the calling hook, if that is to be reported."""
    return calling_site(sys._getframe(1).f_back) if RUNNING_AGENT.get() is None else None


def report_access(
    site: Site, call: str, read: Touched, written: Touched, result: Any = None, stored: Stored = (None, None)
) -> None:
    reads, writes = tuple(filter(None, read)), tuple(filter(None, written))
    if reads or writes:
        event = new_access(call, None, already_done, reads, writes, 0, UNTIMED)
        event.site, event.result = site, result
        if len(writes) == 1 and _door.keeps_bytes:
            event.old_bytes, event.new_bytes = _bytes_stored(writes[0], *stored)
        _door.tell_done(event)


def _bytes_stored(target: Region, old: Any, value: Any) -> tuple[bytes | None, bytes | None]:
    """A number is not read back, as it may be a flag that its reader has cleared already."""
    if target.high - target.low > LONGEST_SYMMETRIC or not (target.dense and target.reachable(False)):
        return None, None
    if not isinstance(value, int | float | np.generic):
        return None, target.span()
    new = np.full(target.count, value, target.dtype.dtype).tobytes()
    return old.tobytes() if isinstance(old, np.generic) else None, new


def _arrays(values: Iterable[Any]) -> Iterator[WatchableArray]:
    for value in values:
        if isinstance(value, WatchableArray):
            yield value
        elif isinstance(value, list | tuple):
            yield from _arrays(value)


def _whole_arrays(*values: Any) -> Touched:
    touched: Touched = []
    for value in values:
        if isinstance(value, WatchableArray):
            touched.append(whole(value))
        elif isinstance(value, (list, tuple)):
            touched += map(whole, _arrays(value))
    return touched


def _is_view(result: Any) -> bool:
    if isinstance(result, list | tuple) and result:  # as from np.split
        result = result[0]
    return _is_in_allocation(result)


def _is_in_allocation(value: Any) -> bool:
    return isinstance(value, np.ndarray) and start_of(value) is not None


def _getitem(self: Any, key: Any) -> Any:
    result = np.ndarray.__getitem__(self, key)
    if not _is_in_allocation(result) and (site := _site()):
        report_access(site, "indexing", [selected(self, key), *_whole_arrays(key)], [], result)
    return result


def _setitem(self: Any, key: Any, value: Any) -> None:
    site = _site()
    # The key may be a view of the very elements that change.
    before = np.array(key) if site and isinstance(key, np.ndarray) else key
    is_element = site and self.ndim == 1 and type(key) is int and 0 <= key < len(self)
    old = np.ndarray.__getitem__(self, key) if is_element else None
    witness = _door.witness if site else None
    try:
        if witness is not None:
            witness.before_store()
        np.ndarray.__setitem__(self, key, value)
        if site:
            report_access(site, "assignment", _whole_arrays(key, value), [selected(self, before)], stored=(old, value))
    finally:
        if witness is not None:
            witness.after_write()


def _array_ufunc(self: Any, ufunc: np.ufunc, method: str, *inputs: Any, **named: Any) -> Any:
    outs, mask = named.get("out", ()), named.get("where", True)
    site = _site()
    kept = mask if mask is True else np.array(mask)  # it may be an output too
    bare = {name: _bare(value) for name, value in named.items()}
    result = getattr(ufunc, method)(*map(_bare, inputs), **bare)
    if site:
        call = f"np.{ufunc.__name__}" + ("" if method == "__call__" else f".{method}")
        if method == "at":
            changed = [selected(array, inputs[1]) for array in _arrays(inputs[:1])]
            report_access(site, call, changed + _whole_arrays(inputs[1:]), changed)
        elif mask is True or method == "outer":
            report_access(site, call, _whole_arrays(inputs, mask), _whole_arrays(outs), result)
        else:
            written = [masked(out, kept if method == "__call__" else True) for out in _arrays(outs)]
            report_access(site, call, [masked(array, kept) for array in _arrays(inputs)] + _whole_arrays(mask), written)
    if len(outs) > 1:
        return tuple(made if out is None else out for out, made in zip(outs, result, strict=True))
    return outs[0] if outs else result


def _bare(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_bare, value))
    return plain(value) if isinstance(value, WatchableArray) else value


def _array_function(self: Any, function: Any, types: Any, args: Arguments, named: Keywords) -> Any:
    result = np.ndarray.__array_function__(self, function, types, args, named)
    if function not in _LOOK_AT_NO_ELEMENT and result is not NotImplemented and (site := _site()):
        report_access(site, f"np.{function.__name__}", *_touched(function, args, named, result), result)
    return result


def _method(name: str) -> Callable[..., Any]:
    method = getattr(np.ndarray, name)
    call = f"{name.strip('_')}()"

    def hook(*args: Any, **named: Any) -> Any:
        result = method(*args, **named)
        if site := _site():
            report_access(
                site, call, *_touched(method, args, named, result), result, (None, args[-1] if name == "fill" else None)
            )
        return result

    hook.__name__, hook.__doc__ = name, method.__doc__
    return hook


def _repr(self: Any) -> str:
    if site := _site():
        report_access(site, "repr()", [whole(self)], [])
    return np.ndarray.__repr__(plain(self) if type(self) is DeviceArray else self)


def _touched(function: Any, args: Arguments, named: Keywords, result: Any) -> tuple[Touched, Touched]:
    """What a function or a method has read and written."""
    if function is np.ndarray.fill:
        return _whole_arrays(*args[1:]), [whole(args[0])]
    given: dict[Any, Any] = {**dict(enumerate(args)), **named}

    def key_of(position: int, name: str) -> int | str:
        return position if position in given else name

    def again(changes: dict[Any, Any]) -> Any:
        changed = given | changes
        return function(*[changed.pop(at) for at in range(len(args))], **changed)

    if function is np.copyto:
        target, source, mask = given[key_of(0, "dst")], given[key_of(1, "src")], given.get(key_of(3, "where"), True)
        read = [masked(source, mask)] if isinstance(source, WatchableArray) else _whole_arrays(source)
        return read + _whole_arrays(mask), [masked(array, mask) for array in _arrays([target])]
    if function in _PLACERS:
        name, *values = _PLACERS[function]
        first = key_of(0, name)
        target, marks = given[first], np.zeros(np.shape(given[first]), bool)
        again({first: marks, key_of(*values): True})  # type: ignore[arg-type]
        del given[first]
        return _whole_arrays(*given.values()), [masked(array, marks) for array in _arrays([target])]
    if _works_in_place(function, args, result):
        return _whole_arrays(args), [whole(args[0])]
    # An `out` passed by position is known by being the result.
    outs = [at for at in range(1, len(args)) if args[at] is result and isinstance(result, np.ndarray)]
    out = "out" if named.get("out") is not None else next(iter(outs), None)
    if out is None and _is_view(result):
        return [], []
    read, written = [], _whole_arrays(given[out]) if out else []
    source = key_of(*_PICKERS[function]) if function in _PICKERS else None
    if source is not None and isinstance(array := given[source], WatchableArray):
        read = [at_offsets(array, again({source: offsets_of(array)} | ({out: None} if out else {})))]
    return read + _whole_arrays([value for key, value in given.items() if key not in (source, out)]), written


def _works_in_place(function: Any, args: Arguments, result: Any) -> bool:
    if function in (np.ndarray.byteswap, np.nan_to_num):
        return bool(args) and result is args[0]
    return function in (np.ndarray.sort, np.ndarray.partition)


_HOOKS: dict[str, Callable[..., Any]] = {
    "__getitem__": _getitem,
    "__setitem__": _setitem,
    "__array_ufunc__": _array_ufunc,
    "__array_function__": _array_function,
    "__repr__": _repr,
    **{name: _method(name) for name in _METHODS.split()},
}
