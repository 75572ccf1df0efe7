"""torch's npu device, on the CPU.

An npu tensor is a CPU tensor whose storage is remembered here, or is symmetric. Moving a tensor to or from the npu
copies it, as on hardware, so a kernel that works in place leaves the host's original alone.
"""

import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakSet

import torch
from torch.overrides import TorchFunctionMode

from pyshmem.process.patching import Undo, all_of, patch

__tracebackhide__ = True

_on_npu: WeakSet[Any] = WeakSet()  # storages


def add_npu_device(npu: object, is_symmetric: Callable[[int], object]) -> Undo:
    """`npu` becomes the module `torch.npu`. `is_symmetric` takes an address."""
    mode: Any = _NpuOnCpu(is_symmetric)
    sys.modules["torch.npu"] = npu  # type: ignore[assignment]
    return all_of(
        lambda: sys.modules.pop("torch.npu"),
        patch(torch, npu=npu),
        patch(torch.Tensor, npu=lambda self, device=None, non_blocking=False: self.to("npu")),
        patch(torch.Tensor, is_npu=property(mode.is_on_npu)),
        patch(torch.nn.Module, npu=lambda self, device=None: self.to("npu")),
        partial(mode.__enter__().__exit__, None, None, None),
    )


def bytes_on_npu() -> int:
    return sum(storage.nbytes() for storage in _on_npu)


class _NpuOnCpu(TorchFunctionMode):
    def __init__(self, is_symmetric: Callable[[int], object]) -> None:
        self._is_symmetric = is_symmetric

    def is_on_npu(self, tensor: torch.Tensor) -> bool:
        if not _has_storage(tensor):
            return False
        return tensor.untyped_storage() in _on_npu or bool(tensor.is_cpu and self._is_symmetric(tensor.data_ptr()))

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is torch.device:
            return _NPU if _names_npu(args[0] if args else kwargs.get("type")) else func(*args, **kwargs)
        is_positional = func in _TAKE_A_DEVICE and any(map(_is_device, args))
        device = next(filter(_is_device, args)) if is_positional else kwargs.get("device")
        if func is torch.Tensor.cpu:
            device = "cpu"
        to_npu = _names_npu(device)
        if to_npu:
            args = tuple("cpu" if value is device else value for value in args)
            kwargs = kwargs if is_positional else kwargs | {"device": "cpu"}
        result = func(*args, **kwargs)
        if not isinstance(result, torch.Tensor):
            return result
        source = args[0] if args and isinstance(args[0], torch.Tensor) else None
        from_npu = source is not None and self.is_on_npu(source)
        if device is None:
            to_npu = from_npu
        elif result is source and to_npu != from_npu:
            result = result.clone()
        if to_npu and _has_storage(result):
            _on_npu.add(result.untyped_storage())
        return result


_TAKE_A_DEVICE = (torch.Tensor.to, torch._C._nn._parse_to)
_NPU = torch.device("cpu")  # what torch.device("npu") gives; it is told from other CPU devices by identity


def _is_device(value: object) -> bool:
    return isinstance(value, str | torch.device)


def _names_npu(device: object) -> bool:
    return device is _NPU or (isinstance(device, str) and re.fullmatch(r"npu(:\d+)?", device) is not None)


def _has_storage(tensor: torch.Tensor) -> bool:
    return bool(torch._C._has_storage(tensor))
