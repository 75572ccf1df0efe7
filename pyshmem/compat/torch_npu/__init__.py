"""What `import torch_npu` gives under compat: the `npu` device module, and none of the vendor's operators."""

from typing import Any

from pyshmem.compat.torch_npu import npu

__all__ = ["npu"]


def __getattr__(name: str) -> Any:
    raise npu.Missing(f"torch_npu.{name} is not modelled", fix="compute it with torch's own operators, on the CPU")
