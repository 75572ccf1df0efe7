"""`blaze.matmul`: the launcher, for arrays."""

import sys
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.arguments import true_or_false
from pyshmem.device.blaze import _policies as policies
from pyshmem.device.blaze._block_mmad import BlockMmad
from pyshmem.device.blaze._epilogues import BlockEpilogueDequant, BlockEpilogueEmpty
from pyshmem.device.blaze._fixpipe import require_result_type
from pyshmem.device.blaze._gemm_universal import STREAM_K_SLOT_BYTES, GemmUniversal
from pyshmem.device.blaze._schedulers import BlockSchedulerMatmulBasic, BlockSchedulerStreamK
from pyshmem.device.blaze._shapes import ProblemShape
from pyshmem.device.blaze._tensors import DNExtLayoutPtn, LayoutPattern, NDExtLayoutPtn
from pyshmem.device.blaze._tiling import implied_chip, make_tiling
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.fabric.pointers import as_array, as_pointer, is_torch_tensor
from pyshmem.machine.cube import sum_type
from pyshmem.memory.dtypes import DataType, float16, float32, int32

__all__ = ["matmul"]
__tracebackhide__ = True


def matmul(
    a: Any,
    b: Any,
    bias: Any = None,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    scale: Any = None,
    per_token_scale: Any = None,
    out_dtype: Any = None,
    policy: Any = None,
    cores: int | None = None,
    base_m: int | None = None,
    base_n: int | None = None,
    base_k: int | None = None,
    k_l1: int | None = None,
) -> Any:
    """`(a @ b + bias) * scale * per_token_scale[:, None]`, on the cube cores. Both may be 3-D, with one batch size.

    `scale` is a number or one for each column. The result has the operands' type; for int8 it is int32, or float16 if
    scaled. Tile sizes that are not given are chosen by `make_tiling`.
    """
    left, right = _matrix(a, "a", transpose_a), _matrix(b, "b", transpose_b)
    if left.shape[:-2] != right.shape[:-2] or left.shape[-1] != right.shape[-2]:
        raise InvalidArgument(
            f"matmul cannot multiply shapes {left.shape} and {right.shape}",
            fix="give (m, k) and (k, n), or (batch, m, k) and (batch, k, n)",
        )
    *batch, m, k = left.shape
    n, dtype = right.shape[-1], DataType.of(left.dtype)
    sums = sum_type("matmul", implied_chip(), dtype, DataType.of(right.dtype))
    is_scaled = scale is not None or per_token_scale is not None
    policy = _policy(policy, scale is not None, per_token_scale is not None)
    result_type = _result_type(out_dtype, dtype, sums, policy, is_scaled)
    bias = None if bias is None else _bias(bias, n, sums)
    c = np.empty((*batch, m, n), result_type.dtype)
    if not c.size:
        return _like(a, c)
    if not k:  # the cube cannot sum no terms
        left, right, k = np.zeros((*batch, m, 1), left.dtype), np.zeros((*batch, 1, n), left.dtype), 1

    (left, layout_a), (right, layout_b) = _stored(left), _stored(right)
    operands = BlockMmad.Params(left, right, c, bias)
    epilogue: Any = BlockEpilogueEmpty
    epilogue_params = None
    if policy.ScheduleType is policies.KernelMmadWithScaleMix:
        epilogue = BlockEpilogueDequant.of(sums, result_type)
        scales = _factors(scale, "scale", (n,)), _factors(per_token_scale, "per_token_scale", (*batch, m))
        epilogue_params = epilogue.Params(*(as_pointer(array, "matmul's scales and result") for array in (c, *scales)))
    elif scale is not None and not np.ndim(scale):
        operands.scale = float(_factors(scale, "scale", (1,))[0])
    elif scale is not None:
        operands.scale_gm_addr = as_pointer(_factors(scale, "scale", (n,)).view(np.uint32).astype(np.uint64), "scale")

    problem, bias_type = ProblemShape(m, n, k, *batch), None if bias is None else bias.dtype
    sizes = {"cores": cores, "base_m": base_m, "base_n": base_n, "base_k": base_k, "k_l1": k_l1}
    has_scales = operands.scale_gm_addr is not None
    tiling = make_tiling(problem, dtype, policy, bias_type=bias_type, has_scales=has_scales, **sizes)
    operands.l0c_stages = tiling.db_l0c
    scheduler: Any = BlockSchedulerMatmulBasic
    if policy.ScheduleType is policies.KernelMultiBlockStreamK:
        scheduler = BlockSchedulerStreamK
        workspace = np.empty(tiling.used_core_num * STREAM_K_SLOT_BYTES, np.uint8)
        operands.workspace_gm_addr = as_pointer(workspace, "the workspace")
    shared = {field.name for field in fields(scheduler.Params)} & vars(tiling).keys()
    sch_params = scheduler.Params(**{name: getattr(tiling, name) for name in shared})

    block_mmad = BlockMmad.of(policy, dtype, layout_a, dtype, layout_b, result_type, NDExtLayoutPtn, bias_type)
    kernel = GemmUniversal.of(ProblemShape, block_mmad, epilogue, scheduler)()
    kernel[tiling.used_core_num](kernel.Params(problem, operands, epilogue_params, sch_params))
    return _like(a, c)


def _like(model: Any, result: NDArray[Any]) -> Any:
    """A torch tensor for a torch tensor."""
    if not is_torch_tensor(model):
        return result
    torch = sys.modules["torch"]
    return torch.from_numpy(result.view(f"i{result.itemsize}")).view(getattr(torch, result.dtype.name))


def _matrix(value: Any, name: str, is_transposed: bool) -> NDArray[Any]:
    if not isinstance(value, np.ndarray) and not is_torch_tensor(value):
        raise WrongType(f"matmul's {name} must be an array or a torch tensor, not {type(value).__name__}")
    array = as_array(value, f"matmul's {name}")
    if array.ndim not in (2, 3):
        raise InvalidArgument(f"matmul's {name} must have 2 or 3 dimensions, but its shape is {array.shape}")
    return array.mT if true_or_false(is_transposed, f"matmul's transpose_{name}") else array


def _stored(matrix: NDArray[Any]) -> tuple[NDArray[Any], LayoutPattern]:
    """Contiguous memory, and its layout. A transposed array is used where it lies."""
    if not matrix.flags.c_contiguous and matrix.mT.flags.c_contiguous:
        return matrix.mT, DNExtLayoutPtn
    return np.ascontiguousarray(matrix), NDExtLayoutPtn


def _policy(policy: Any, has_scale: bool, has_token_scale: bool) -> Any:
    if policy is None:
        by_fixpipe = policies.MatmulWithScaleFixpipeQuant if has_scale else policies.MatmulMultiBlockBasic
        return policies.MatmulWithScaleMix if has_token_scale else by_fixpipe
    policy = policies.checked_policy(policy)
    if has_token_scale and policy.ScheduleType is not policies.KernelMmadWithScaleMix:
        raise InvalidArgument(f"{policy.__name__} takes no per_token_scale", fix="use MatmulWithScaleMix")
    return policy


def _result_type(asked: Any, dtype: DataType, sums: DataType, policy: Any, is_scaled: bool) -> DataType:
    by_vector_cores = policy.ScheduleType is policies.KernelMmadWithScaleMix
    if asked is not None:
        result = DataType.of(asked)
    elif issubclass(policy, policies.MatmulMultiBlockBasicSplitK):
        result = float32 if is_scaled else sums
    elif dtype.itemsize == 1:
        result = float16 if is_scaled or by_vector_cores else sums
    else:
        result = dtype
    if by_vector_cores and result.name not in ("float32", "float16", "bfloat16"):
        raise WrongType(f"{policy.__name__} gives float32, float16 or bfloat16, not {result}")
    require_result_type("matmul", sums, result, is_scaled or by_vector_cores)
    return result


def _bias(value: Any, n: int, sums: DataType) -> NDArray[Any]:
    bias = as_array(value, "matmul's bias")
    if bias.shape not in ((n,), (1, n)):
        raise InvalidArgument(f"matmul's bias must have shape ({n},), but it has {bias.shape}")
    allowed = ("int32",) if sums is int32 else ("float32", "float16", "bfloat16")
    if bias.dtype.name not in allowed:
        raise WrongType(f"matmul sums in {sums}, so its bias must be {' or '.join(allowed)}, not {bias.dtype}")
    return np.ascontiguousarray(bias)


def _factors(value: Any, name: str, shape: tuple[int, ...]) -> NDArray[np.float32]:
    factors = as_array(1 if value is None else value, f"matmul's {name}")
    if not np.can_cast(factors.dtype, np.float32, "same_kind"):
        raise WrongType(f"matmul's {name} must hold real numbers, not {factors.dtype}")
    try:
        return np.broadcast_to(factors, (1, *shape)).astype(np.float32, order="C").ravel()
    except ValueError:
        raise InvalidArgument(f"matmul's {name} must have shape {shape}, but it has {factors.shape}") from None
