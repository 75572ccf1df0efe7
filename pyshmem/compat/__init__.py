"""Running programs that were written for the vendor's packages. Nothing is patched until `enable()` is called."""

import sys

from pyshmem.process.import_hooks import AliasFinder, add_finder

__all__ = ["enable", "is_enabled"]

_ALIASES = {"pypto_pro.language.parser": "pyshmem.compat.pypto_pro.parser"}
_ALIASES |= {"asc": "pyshmem.device.asc", "pypto_pro.language": "pyshmem.device.pypto"}
_ALIASES |= {name: f"pyshmem.compat.{name}" for name in ("acl", "shmem", "shmem4py", "torch_npu", "pypto", "pypto_pro")}


def enable() -> None:
    """Make the vendor's modules importable, and map torch's npu and hccl to the CPU. Spawned children get that too."""
    if not is_enabled():
        from pyshmem.process.spawning import call_in_spawned_children

        call_in_spawned_children(enable)
        add_finder(AliasFinder(_ALIASES, _adapt_torch), first=True)
        if "torch" in sys.modules:
            _adapt_torch()


def is_enabled() -> bool:
    return any(isinstance(finder, AliasFinder) for finder in sys.meta_path)


def _adapt_torch() -> None:
    from pyshmem.compat.torch_npu import npu
    from pyshmem.fabric.heap import find_symmetric
    from pyshmem.process.torch_backends import add_hccl_backend
    from pyshmem.process.torch_device import add_npu_device

    add_npu_device(npu, find_symmetric)
    add_hccl_backend()
