"""Telling the observers what the host does to torch tensors over symmetric, device or lent memory.

A function mode sees each call of torch. If an argument lies in such memory, a dispatch mode follows the call down to
its operators, whose schemas say what is written. Both only look: torch does the work, and then it is reported.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from functools import cache, wraps
from types import FrameType
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from pyshmem.location.sites import Site, calling_site
from pyshmem.location.whereabouts import RUNNING_AGENT
from pyshmem.memory.array_regions import at_offsets, whole
from pyshmem.memory.arrays import DeviceArray
from pyshmem.memory.pointers import Pointer, Region
from pyshmem.memory.spaces import ARRAY_SPACE
from pyshmem.process.array_hooks import Touched, report_access
from pyshmem.process.patching import Undo, all_of, patch

__tracebackhide__ = True
# The watched regions that have any of the addresses from start to stop, given whether torch has allocated those.
Locate = Callable[[int, int, bool], list[Region]]

_READ_WITH_NO_OPERATOR = frozenset(["tolist", "__repr__", "__format__", "__reduce_ex__", "__deepcopy__"])
_TOUCH_NOTHING = frozenset(["__get__", "__set__", "data_ptr", "untyped_storage", "__dlpack__", "__array__", "__len__"])
_LOOK_AT_NO_ELEMENT = frozenset(["is_same_size", "is_set_to", "is_pinned", "_unsafe_view", "record_stream"])
# Operators that read only some elements of their first argument.
_PICKERS = frozenset(["index", "index_select", "gather", "take", "masked_select", "embedding"])
# Operators that write only some elements of their first argument, with the position of the values.
_PLACERS = {
    **dict.fromkeys(["index_put_", "_index_put_impl_", "masked_fill_", "masked_scatter_", "put_"], 2),
    **dict.fromkeys(["index_fill_", "index_copy_", "index_add_", "scatter_", "scatter_add_"], 3),
    **dict.fromkeys(["index_reduce_", "scatter_reduce_"], 3),
}
_LONGEST_RESULT = 4096  # elements that a poll may be looking at


def watch_tensors(locate: Locate) -> Undo:
    """On this thread, and on those that start from now on: torch keeps its modes by thread."""
    mode, start = _FunctionWatcher(locate), threading.Thread.start

    @wraps(start)
    def start_watched(thread: threading.Thread) -> None:
        def run() -> None:
            undo()
            mode.install()
            try:
                thread.run()
            finally:
                mode.remove()

        undo = patch(thread, run=run)
        start(thread)

    mode.install()
    return all_of(mode.remove, mode.stop, patch(threading.Thread, start=start_watched))


class _FunctionWatcher(TorchFunctionMode):
    def __init__(self, locate: Locate) -> None:
        self._locate, self._is_on = locate, True

    def install(self) -> None:
        """It lies below the program's modes, which may end first. torch keeps its default device below all."""
        modes = _take_modes()
        default = getattr(torch._GLOBAL_DEVICE_CONTEXT, "device_context", None)
        at = sum(mode is default for mode in modes[:1])
        _put_modes([*modes[:at], self, *modes[at:]])

    def remove(self) -> None:
        _put_modes([mode for mode in _take_modes() if mode is not self])

    def stop(self) -> None:
        self._is_on = False

    def __torch_function__(self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, getattr(func, "__name__", "")
        is_seen = self._is_on and name not in _TOUCH_NOTHING and RUNNING_AGENT.get() is None
        if not (is_seen and any(map(self._holders, _tensors((args, *kwargs.values()))))):
            return func(*args, **kwargs)
        site = _site(sys._getframe().f_back)
        # A collective reads and writes somewhere between its own messages.
        if site is None or (getattr(func, "__module__", None) or "").startswith("torch.distributed"):
            return func(*args, **kwargs)
        if name == "numpy":
            return self._watchable(args[0], func(*args, **kwargs))
        operators = _OperatorWatcher(self.regions)
        if name in _READ_WITH_NO_OPERATOR:
            result, operators.read = func(*args, **kwargs), self.regions(args[0], None)
        else:
            with operators:
                result = func(*args, **kwargs)
        call = f"torch's {name.strip('_')}"
        report_access(site, call, operators.read, operators.written, _as_numpy(result))
        return result

    def regions(self, tensor: torch.Tensor, chosen: Any) -> Touched:
        """Of all the tensor's elements, or of those at the `chosen` positions in its flat order."""
        touched: Touched = []
        for holder in self._holders(tensor):
            if (array := _array_over(tensor, holder)) is None:
                touched.append(_clipped(tensor, holder) if chosen is None and tensor.is_contiguous() else None)
            elif chosen is None:
                touched.append(whole(array))
            else:
                positions = np.unravel_index(chosen, array.shape or (1,))
                touched.append(at_offsets(array, sum(map(np.multiply, positions, array.strides or (0,)))))
        return touched

    def _holders(self, tensor: torch.Tensor) -> list[Region]:
        with torch._C.DisableTorchFunction():
            is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter) and torch._C._has_storage(tensor)
            if not is_plain or not tensor.is_cpu or torch._C._functorch.is_functorch_wrapped_tensor(tensor):
                return []
            return self._locate(*_range(tensor), tensor.untyped_storage().resizable()) if tensor.numel() else []

    def _watchable(self, tensor: torch.Tensor, array: Any) -> Any:
        """The array that `numpy()` gives, in a form whose use is seen."""
        for holder in self._holders(tensor):
            is_same = holder.allocation.space != ARRAY_SPACE and array.ctypes.data == tensor.data_ptr()
            if is_same and (over := _array_over(tensor, holder)) is not None:
                return over.view(array.dtype, DeviceArray)
        return array


class _OperatorWatcher(TorchDispatchMode):  # type: ignore[no-untyped-call]
    """Collects what the operators of one call touch."""

    def __init__(self, regions: Callable[[torch.Tensor, Any], Touched]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.read: Touched = []
        self.written: Touched = []
        self._regions = regions

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch would import its compiler, which takes seconds

    def __torch_dispatch__(self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        name, parameters = _signature(func)
        given = dict(zip(parameters, args, strict=False), **(kwargs or {}))
        for parameter, value in given.items() if parameters else ():
            for tensor in _tensors((value,)):
                touched = self._regions(tensor, None)
                if touched and args and tensor is args[0] and (name in _PICKERS or name in _PLACERS):
                    touched = self._regions(tensor, _chosen(func, name, args, kwargs or {}))
                (self.written if parameters[parameter] else self.read).extend(touched)
        return result


@cache
def _signature(operator: Any) -> tuple[str, dict[str, bool]]:
    """Its name, and whether it writes each parameter. One that touches no element is given none."""
    name = operator._schema.name.partition("::")[2]
    is_view = operator.is_view or torch.Tag.inplace_view in operator.tags
    if is_view or name in _LOOK_AT_NO_ELEMENT or name.endswith("_like") or name.startswith(("new_", "sym_")):
        return name, {}
    return name, {each.name: bool(each.alias_info and each.alias_info.is_write) for each in operator._schema.arguments}


def _chosen(operator: Any, name: str, args: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """The flat positions that an operator picks or places, found by running it on stand-ins."""
    shape, rest = args[0].shape, list(args[1:])
    if name in _PICKERS:
        named = {key: value for key, value in named.items() if key != "out"}
        return operator.overloadpacket(torch.arange(shape.numel()).view(shape), *rest, **named).numpy().ravel()
    values = args[_PLACERS[name]]
    rest[_PLACERS[name] - 1] = torch.zeros(values.shape) if isinstance(values, torch.Tensor) else 0
    if name.endswith(("add_", "reduce_")) or name == "scatter_":
        operator = torch.ops.aten.index_copy_ if name.startswith("index") else torch.ops.aten.scatter_
        rest = [rest[0], rest[1].long(), rest[2]]
    return np.flatnonzero(operator(torch.ones(shape), *rest[: _PLACERS[name]]).numpy() == 0)


def _tensors(values: Any) -> Iterator[torch.Tensor]:
    for value in values:
        if isinstance(value, torch.Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors(value)


def _range(tensor: torch.Tensor) -> tuple[int, int]:
    last = sum(stride * (extent - 1) for stride, extent in zip(tensor.stride(), tensor.shape, strict=True))
    return tensor.data_ptr(), tensor.data_ptr() + (last + 1) * tensor.element_size()


def _array_over(tensor: torch.Tensor, holder: Region) -> Any:
    """The tensor's elements as an array in the holder's allocation, unless they reach beyond it."""
    allocation, (start, stop), size = holder.allocation, _range(tensor), tensor.element_size()
    if start < allocation.address or stop > allocation.address + allocation.nbytes:
        return None
    name = str(tensor.dtype).removeprefix("torch.")
    dtype = np.dtype(name if hasattr(np, name) else f"u{size}")
    memory = Pointer(allocation, start - allocation.address, np.uint8).numpy(stop - start)
    return np.ndarray(tensor.shape, dtype, memory, 0, [stride * size for stride in tensor.stride()])


def _clipped(tensor: torch.Tensor, holder: Region) -> Region:
    allocation, (start, stop) = holder.allocation, _range(tensor)
    low, high = max(start - allocation.address, 0), min(stop - allocation.address, allocation.nbytes)
    return Pointer(allocation, low, np.uint8).region(high - low)


def _as_numpy(result: Any) -> Any:
    """A result as a poll's test would have it from NumPy."""
    if isinstance(result, bool):
        return np.bool_(result)
    if not isinstance(result, torch.Tensor):
        return result
    is_short = type(result) is torch.Tensor and result.is_cpu and result.layout == torch.strided
    return np.array(result.tolist()) if is_short and result.numel() <= _LONGEST_RESULT else None


def _site(frame: FrameType | None) -> Site | None:
    while frame is not None and _is_torchs(frame.f_globals.get("__name__", "")):
        frame = frame.f_back
    return calling_site(frame)


def _is_torchs(module: str) -> bool:
    return module.partition(".")[0] == "torch" or module == "pyshmem.process.torch_device"


def _take_modes() -> list[Any]:
    """Empty this thread's stack of function modes. The lowest comes first."""
    return [torch._C._pop_torch_function_stack() for _ in range(torch._C._len_torch_function_stack())][::-1]


def _put_modes(modes: list[Any]) -> None:
    for mode in modes:
        torch._C._push_on_torch_function_stack(mode)
