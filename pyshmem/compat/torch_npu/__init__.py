"""What `import torch_npu` gives under compat: the `npu` device module, and of the vendor's operators only one."""

from typing import Any

from pyshmem.base.missing import MissingName
from pyshmem.compat.torch_npu import npu, profiler
from pyshmem.errors import InvalidArgument, NotModelled, WrongType

__all__ = ["npu", "profiler", "npu_trans_quant_param"]


def npu_trans_quant_param(scale: Any, offset: Any = None, round_mode: int = 0) -> Any:
    """Pack float32 scales, and offsets, into the int64 words that quantise a result on its way out of L0C."""
    import torch

    if any(each is not None and getattr(each, "dtype", None) != torch.float32 for each in (scale, offset)):
        raise WrongType("npu_trans_quant_param takes float32 tensors")
    if round_mode == 1:
        raise NotModelled("npu_trans_quant_param's round_mode=1 is not modelled", fix="use 0, which drops the low bits")
    if round_mode != 0:
        raise InvalidArgument(f"npu_trans_quant_param's round_mode is 0 or 1, not {round_mode!r}")
    words = scale.contiguous().view(torch.int32).long() & 0xFFFFE000 | 1 << 46
    return words if offset is None else words | (offset.round().clamp(-256, 255).long() & 0x1FF) << 37


def __getattr__(name: str) -> Any:
    raise MissingName(f"torch_npu.{name} is not modelled", fix="compute it with torch's own operators, on the CPU")
