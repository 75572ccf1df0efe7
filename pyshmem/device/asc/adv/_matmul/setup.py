"""The half of Matmul that is told what to multiply, and computes any rectangle of the product."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import ceil_div
from pyshmem.base.arguments import INT32_MAX, member, true_or_false, whole_number
from pyshmem.base.pipes import ALL, CUBE, MTE2, M, S
from pyshmem.device._instructions.cube_operands import operand
from pyshmem.device._values.enums import MatmulPolicy
from pyshmem.device._values.positions import GM
from pyshmem.device._values.tensors import Tensor
from pyshmem.device.asc._cube.unmodelled import not_modelled
from pyshmem.device.asc.adv._matmul.config import MatmulConfig
from pyshmem.device.asc.adv._matmul.operands import Held, Matrix, Recipe, load, memory_of, read, stored, typed_operand
from pyshmem.device.asc.adv._matmul.plan import Plan, Tile, plan_for
from pyshmem.device.asc.adv._matmul.types import MatmulType, TCubeTiling
from pyshmem.device.asc.adv._matmul.waits import Waits
from pyshmem.errors import InvalidArgument, InvalidState, KernelError, NotModelled, WrongType
from pyshmem.events.routes import Engine, Route
from pyshmem.fabric.hardware_warnings import warn_hardware
from pyshmem.fabric.pointers import as_pointer
from pyshmem.machine.core import running_core
from pyshmem.machine.cube import Hf32, converted, product, sum_type
from pyshmem.machine.layouts import c0, nd
from pyshmem.memory.dtypes import DataType, float16, float32, int32, uint64
from pyshmem.memory.pointers import Pointer

__tracebackhide__ = True

_MOST_SLICES, _SHORTEST_SLICE = 8, 256  # of K
_ON_THE_CUBE_CORE = Route(Engine.CUBE, is_checked=False)
# For each type of sum, the types of C, and whether they need quantisation words.
_RESULTS = {
    float32: {"float32": False, "float16": False, "bfloat16": False, "int8": True, "uint8": True},
    int32: {"int32": False, "float16": True, "int8": True, "uint8": True},
}


class _Input(NamedTuple):
    source: Pointer | float
    transposed: bool


class Batch(NamedTuple):
    """Which matrices of A, B and the bias a product takes, and the strides that override their layouts'."""

    a: int = 0
    b: int = 0
    bias: int = 0
    stride_a: int = 0
    stride_b: int = 0


class MatmulSetup:
    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | None = None,
        matmul_policy: MatmulPolicy | None = MatmulPolicy.MatmulPolicy,
    ) -> None:
        for role, kind in (("a", a), ("b", b), ("c", c), ("bias", bias or c)):
            if not isinstance(kind, MatmulType):
                raise WrongType(f"Matmul's {role} must be a MatmulType, not {type(kind).__name__}")
        config = MatmulConfig() if matmul_config is None else matmul_config
        if not isinstance(config, MatmulConfig):
            raise WrongType(f"Matmul's matmul_config must be a MatmulConfig, not {type(config).__name__}")
        _require_modelled(config, member(MatmulPolicy, matmul_policy or 0, "Matmul's matmul_policy"))
        self._core, self._config, self._types = running_core(), config, {"a": a, "b": b, "c": c}
        self._bias_type = bias
        self._sums = sum_type("Matmul", self._core.launch.chip, a.dtype, b.dtype)
        if c.dtype.name not in _RESULTS[self._sums]:
            raise WrongType(f"a Matmul of {a.dtype} gives {', '.join(_RESULTS[self._sums])}, but its c is {c.dtype}")
        self._registered = self._is_barred = False
        self._is_idle = self._core.kind != CUBE and self._core.launch.matmul_cube_only  # its calls are left out
        self._current_plan: Plan | None = None
        self._inputs: dict[str, _Input] = {}
        self._bias: Pointer | None = None
        self._factors: Pointer | int | None = None
        self._workspace: Pointer | None = None
        self._hf32: Hf32 | None = None
        self._waits = Waits(self._core, is_served=self._core.kind != CUBE and not self._is_idle)
        self._restart()

    def _restart(self) -> None:
        """The next iteration starts from the first tile."""

    def init(self, tiling: TCubeTiling) -> None:
        """Take a tiling, if register_matmul was given none, or another one."""
        self._current_plan = plan_for(tiling, self._config, self._core.launch.chip, self._types["a"].dtype.itemsize)
        self._restart()

    def set_tensor_a(self, tensor: Any = None, transpose: bool = False, *, scalar: float | None = None) -> None:
        """The left matrix, from the first element of this core's part. A number stands for a matrix full of it."""
        self._set_input("a", tensor if scalar is None else scalar, transpose)

    def set_tensor_b(self, tensor: Any = None, transpose: bool = False, *, scalar: float | None = None) -> None:
        """The right matrix, as in `set_tensor_a`."""
        self._set_input("b", tensor if scalar is None else scalar, transpose)

    def set_bias(self, tensor: Tensor) -> None:
        """A row that is added to every row of the product."""
        memories = (memory_of(self._bias_type),) if self._bias_type else (GM, "UB", "L1")
        bias, _ = operand("set_bias", "tensor", tensor, *memories)
        allowed = (int32,) if self._sums is int32 else dict.fromkeys([float32, float16, self._types["a"].dtype])
        if bias.dtype not in allowed:
            raise WrongType(f"this Matmul's bias must be {' or '.join(map(str, allowed))}, but it is {bias.dtype}")
        if self._bias_type:
            typed_operand("set_bias", tensor, self._bias_type)
        if not self._plan.has_bias:
            message = "set_bias is called, but the tiling's is_bias is 0, so hardware sets no buffer aside for the bias"
            warn_hardware(self._core.pe, "matmul-setup", message)
        self._bias = bias

    def disable_bias(self) -> None:
        self._bias = None

    def set_tail(self, tail_m: int = -1, tail_n: int = -1, tail_k: int = -1) -> None:
        """Resize this core's part. -1 keeps a size."""
        self._resize("set_tail", tail_m, tail_n, tail_k)

    def set_single_shape(self, single_m: int, single_n: int, single_k: int) -> None:
        self._resize("set_single_shape", single_m, single_n, single_k)

    def set_org_shape(
        self, org_m: int, org_n: int, org_ka: int, org_kb: int | None = None, org_kc: int | None = None
    ) -> None:
        """The sizes of the whole matrices, which are their pitches. `org_kc` is C's, if that is not `org_n`."""
        plan, sizes = self._plan, (org_m, org_n, org_ka, org_ka if org_kb is None else org_kb, org_kc or 0)
        plan.org_m, plan.org_n, plan.org_ka, plan.org_kb, plan.org_kc = (
            whole_number(size, "a size for set_org_shape", 0, INT32_MAX) for size in sizes
        )

    def set_batch_num(self, batch_a: int, batch_b: int) -> None:
        """The matrices of A and of B, for the form of `iterate_batch` that is not told."""
        self._plan.batches = whole_number(batch_a, "batch_a", 1), whole_number(batch_b, "batch_b", 1)

    def set_quant_scalar(self, quant_scalar: int) -> None:
        """One quantisation word for all of C: the bits of a float32 scale, and from bit 37 an offset."""
        self._factors = whole_number(quant_scalar, "set_quant_scalar's word (the bits of a float32)")

    def set_quant_vector(self, quant_vector: Tensor) -> None:
        """A quantisation word for each column of this core's part."""
        words, _ = operand("set_quant_vector", "quant_vector", quant_vector, GM, "L1")
        if words.dtype.name not in ("uint64", "int64"):
            raise WrongType(f"set_quant_vector takes uint64 words, not {words.dtype}")
        self._factors = words.view(uint64)

    def set_hf32(self, enable_hf32: bool = False, trans_mode: int = 0) -> None:
        """Round float32 operands to HF32, with ties to even (0) or away from zero (1)."""
        ties_away = bool(whole_number(trans_mode, "set_hf32's trans_mode", 0, 1))
        self._hf32 = Hf32.of(self._core.launch.chip, ties_away) if enable_hf32 else None

    def set_workspace(self, addr: Any, size: int | None = None) -> None:
        """Global memory for the results of the asynchronous calls and of `iterate_n_batch`."""
        self._workspace = as_pointer(addr, "set_workspace's addr").view(self._types["c"].dtype)

    def set_self_define_data(self, data_ptr: Any) -> None:
        """Data for C++ callbacks. A Python kernel can register none, so nothing reads it."""

    def set_user_def_info(self, tiling_ptr: Any) -> None:
        """As `set_self_define_data`."""

    def set_sparse_index(self, index_global: Tensor) -> None:
        raise not_modelled("set_sparse_index", "sparse Matmul")

    @property
    def _plan(self) -> Plan:
        if not self._registered:
            raise InvalidState("this Matmul is not registered", fix="call register_matmul(pipe, workspace, it, tiling)")
        if self._is_barred:
            raise KernelError(
                "a SuperKernel runs this mix 1:1 kernel as 1:2, where only a block's first vector core may use Matmul",
                fix="guard its calls with get_sub_block_idx() == 0, and divide get_block_idx() by get_task_ratio()",
            )
        if self._current_plan is None:
            raise InvalidState("this Matmul has no tiling", fix="pass one to register_matmul, or call init(tiling)")
        return self._current_plan

    def _resize(self, call: str, *sizes: int) -> None:
        plan = self._plan
        given = [whole_number(size, f"{call}'s {axis}", -1, INT32_MAX) for axis, size in zip("mnk", sizes, strict=True)]
        plan.m, plan.n, plan.k = (
            old if new < 0 else new for old, new in zip((plan.m, plan.n, plan.k), given, strict=True)
        )
        self._restart()

    def _set_input(self, role: str, tensor: Any, transpose: bool) -> None:
        call, kind = f"set_tensor_{role}", self._types[role]
        transpose = true_or_false(transpose, f"{call}'s transpose")
        is_number = isinstance(tensor, int | float | np.number)
        if not is_number:
            self._check_transpose(call, role, transpose)
        self._inputs[role] = _Input(float(tensor) if is_number else typed_operand(call, tensor, kind), transpose)
        self._restart()

    def _check_transpose(self, call: str, role: str, transpose: bool) -> None:
        kind, plan = self._types[role], self._current_plan
        if transpose and not kind.is_trans:
            message = f"{call} transposes, but its MatmulType lacks is_trans=True, which hardware needs"
        elif kind.dtype.name in ("float16", "bfloat16"):
            return
        elif kind.is_trans and not transpose:
            message = (
                f"{call} does not transpose, but its MatmulType has is_trans=True; for {kind.dtype} they must agree"
            )
        elif plan is not None and plan.transposes.get(role, transpose) != transpose:
            message = (
                f"{call} has transpose={transpose}, but the tiling's set_{role}_type had is_trans={not transpose}; "
                f"for {kind.dtype} they must agree"
            )
        else:
            return
        warn_hardware(self._core.pe, "matmul-setup", message)

    def _input(self, call: str, role: str, window: Tile, index: int, stride: int) -> NDArray[Any]:
        source = self._source(call, role, window, index, stride)
        if not isinstance(source, Matrix):
            return source
        values = load(self._core, call, source)
        return values.T if self._inputs[role][1] else values

    def _input_recipe(self, call: str, role: str, window: Tile, index: int, stride: int) -> Recipe:
        recipe = Recipe.of(self._source(call, role, window, index, stride))
        return recipe.then(np.transpose) if recipe.operands and self._inputs[role][1] else recipe

    def _source(self, call: str, role: str, window: Tile, index: int, stride: int) -> Matrix | NDArray[Any]:
        """Where a window of an operand lies, or its values if the operand is a number."""
        if role not in self._inputs:
            raise InvalidState(f"{call} has no matrix {role.upper()}", fix=f"call set_tensor_{role} first")
        plan, kind, (source, transposed) = self._plan, self._types[role], self._inputs[role]
        if not isinstance(source, Pointer):
            return np.full((window.rows, window.columns), source, kind.dtype.dtype)
        if memory_of(kind) == GM:
            rows, columns = (plan.org_m, plan.org_ka) if role == "a" else (plan.org_kb, plan.org_n)
        else:  # local memory holds only this core's part
            rows, columns = (plan.m, plan.k) if role == "a" else (plan.k, plan.n)
        shape = (columns, rows) if transposed else (rows, columns)
        matrix = stored(source, kind, shape, c0(kind.dtype), index, stride, plan.heads[role])
        if transposed:  # reading it as it lies is much faster
            return matrix.window(window.column, window.row, window.columns, window.rows)
        return matrix.window(*window)

    def _operands(self, call: str, tile: Tile, batch: Batch) -> tuple[NDArray[Any], NDArray[Any]]:
        """A cube core multiplies one slice of K while it loads the next. Only observers can tell."""
        core, k, lefts, rights = self._core, self._plan.k, [], []
        is_sliced = core.kind == CUBE and core.door.is_watched
        length = max(ceil_div(k, _MOST_SLICES), _SHORTEST_SLICE) if is_sliced else k or 1
        typed = (as_pointer(np.empty(0, self._types["a"].dtype.dtype), call).region(0),)  # it sets the cube's rate
        core.pipe_barrier(ALL)
        for first in range(0, k or 1, length):
            terms = min(length, k - first)
            lefts.append(self._input(call, "a", Tile(tile.row, first, tile.rows, terms), batch.a, batch.stride_a))
            rights.append(
                self._input(call, "b", Tile(first, tile.column, terms, tile.columns), batch.b, batch.stride_b)
            )
            if core.kind == CUBE:
                core.release("operands", MTE2)
                core.acquire("operands", "operands", M)
                core.issue(call, M, len, typed, (), tile.rows * tile.columns * terms)
        core.pipe_barrier(ALL)
        if core.kind != CUBE:
            core.issue("Matmul", S, len, typed, (), tile.rows * tile.columns * k, _ON_THE_CUBE_CORE)
        return (lefts[0], rights[0]) if len(lefts) == 1 else (np.hstack(lefts), np.vstack(rights))

    def _multiply(self, call: str, tile: Tile, batch: Batch, earlier: NDArray[Any] | None = None) -> Held:
        """A rectangle of the product, on top of the earlier sums or else of the bias."""
        plan = self._plan
        a, b = self._operands(call, tile, batch)
        sums: NDArray[Any] = product(a, b, self._hf32)
        start: Matrix | NDArray[Any] | None = earlier
        if earlier is not None:
            sums += earlier
        elif self._bias is not None:
            start = _row(self._bias + batch.bias * plan.org_n, tile)
            sums += read(self._core, call, start).astype(sums.dtype)
        if not self._core.door.inspectors:
            return Held(sums, None)
        left = self._input_recipe(call, "a", Tile(tile.row, 0, tile.rows, plan.k), batch.a, batch.stride_a)
        right = self._input_recipe(call, "b", Tile(0, tile.column, plan.k, tile.columns), batch.b, batch.stride_b)
        recipe = left.join(right, partial(product, hf32=self._hf32))
        return Held(sums, recipe if start is None else recipe.join(Recipe.of(start), _plus))

    def _result(self, call: str, sums: Held, tile: Tile) -> Held:
        """Sums in the type of C."""
        dtype: DataType = self._types["c"].dtype
        if _RESULTS[self._sums][dtype.name] != (self._factors is not None):
            needs = "has no quantisation word" if self._factors is None else "cannot use a quantisation word"
            fix = "call set_quant_scalar or set_quant_vector" if self._factors is None else "do not set one"
            raise InvalidArgument(f"{call} {needs} to turn {self._sums} sums into {dtype}", fix=fix)
        factors: NDArray[Any] | None
        if isinstance(self._factors, Pointer):
            factors = read(self._core, call, _row(self._factors, tile))
        else:
            factors = None if self._factors is None else np.array([self._factors], np.uint64)
        convert = partial(converted, dtype=dtype, factors=factors)
        return Held(convert(sums.values), sums.recipe and sums.recipe.then(convert))


def _row(pointer: Pointer, tile: Tile) -> Matrix:
    return Matrix(pointer + tile.column, nd(1, tile.columns))


def _plus(sums: NDArray[Any], start: NDArray[Any]) -> NDArray[Any]:
    return sums + start.astype(sums.dtype)  # type: ignore[no-any-return]


def _require_modelled(config: MatmulConfig, policy: MatmulPolicy) -> None:
    """Refuse the options that would change the results."""
    options = {
        "is_partial_output": config.is_partial_output,
        "intra_block_part_sum": config.intra_block_part_sum,
        "enable_mix_dual_master": config.enable_mix_dual_master,
        policy.name: policy in (MatmulPolicy.TrianUpperMatmulPolicy, MatmulPolicy.TrianLowerMatmulPolicy),
    }
    for name, chosen in options.items():
        if chosen:
            raise NotModelled(f"a Matmul with {name} is not modelled")
