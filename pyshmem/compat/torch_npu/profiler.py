"""`torch_npu.profiler`, which can be imported but not used."""

from typing import Any

from pyshmem.base.missing import MissingName


def __getattr__(name: str) -> Any:
    raise MissingName(f"torch_npu.profiler.{name} is not modelled", fix="set PYSHMEM_TRACE for a modelled timeline")
