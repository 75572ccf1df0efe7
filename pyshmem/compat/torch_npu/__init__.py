"""What `import torch_npu` gives under compat: the `npu` device module, and none of the vendor's operators."""

from importlib import import_module
from typing import Any

from pyshmem.compat.torch_npu import npu

__all__ = ["npu"]

import_module("torch")  # as the vendor's does, so that a missing torch is an ImportError


def __getattr__(name: str) -> Any:
    raise npu.Missing(f"torch_npu.{name} is not modelled", fix="compute it with torch's own operators, on the CPU")
