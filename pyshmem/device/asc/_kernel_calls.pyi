from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pyshmem.machine.npu import Npu

if TYPE_CHECKING:
    from pyshmem.device.asc._jit import Kernel
    from pyshmem.machine.streams import Stream

def define_kernel_calls(find_npu: Callable[[], Npu]) -> None: ...

class PerCore: ...

class Binder:
    positional: tuple[str, ...]
    names: tuple[str, ...]
    constants: dict[str, str]

class Launcher:
    def __init__(self, kernel: Kernel, blocks: int, stream: Stream | None, bound: tuple[object, ...]) -> None: ...
    def __call__(self, /, *args: Any, **keywords: Any) -> None: ...
