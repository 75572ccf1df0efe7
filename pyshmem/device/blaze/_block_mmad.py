"""BlockMmad: one tile's loop over K, with its buffers and flags."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from pyshmem.base.alignment import round_up
from pyshmem.base.arguments import UINT12_MAX, true_or_false, whole_number
from pyshmem.base.pipes import FIX
from pyshmem.device._instructions.atomic_mode import AtomicMode, set_atomic_add
from pyshmem.device._instructions.mmad import set_hf32_mode
from pyshmem.device._values.positions import PIPES_OF_EVENT, HardEvent
from pyshmem.device.blaze import _copies as copies
from pyshmem.device.blaze._buffers import Buffers
from pyshmem.device.blaze._copies import copy
from pyshmem.device.blaze._fixpipe import DUAL_DST_SPLIT_M, FixpipeParams
from pyshmem.device.blaze._mmad import FINAL_ACCUMULATION, NON_FINAL_ACCUMULATION, MmadParams, mmad
from pyshmem.device.blaze._policies import (
    MatmulMultiBlockBasicSplitK,
    MatmulMultiBlockPolicy,
    checked_policy,
    has_relu,
    resident_operand,
)
from pyshmem.device.blaze._shapes import BlockShape, ProblemShape, checked
from pyshmem.device.blaze._templates import Template, name_of
from pyshmem.device.blaze._tensors import (
    FrameLayout,
    LayoutPattern,
    MemPtr,
    Tensor,
    checked_pattern,
    local_tensor,
)
from pyshmem.errors import InvalidArgument, InvalidState, WrongType
from pyshmem.fabric.pointers import as_pointer
from pyshmem.machine.core import running_core
from pyshmem.machine.cube import sum_type
from pyshmem.machine.layouts import LINES, c0
from pyshmem.memory.dtypes import DataType, uint64

__all__ = ["BlockMmad"]
__tracebackhide__ = True

_ND, _DN, _NZ, _ZN = LayoutPattern
_L1_FREE, _L1_FULL = HardEvent.MTE1_MTE2, HardEvent.MTE2_MTE1
_L0_FREE, _L0_FULL = HardEvent.M_MTE1, HardEvent.MTE1_M
_MOST_STAGES = 4
_RESIDENT_ID = _MOST_STAGES  # the event id after those of the stages
_SPLIT_K = 1024
_SPECIALISATIONS: dict[type, type] = {}  # by policy


class _Current:
    """The BlockMmad that has a core's buffers and flags."""

    owner: BlockMmad | None = None


class BlockMmad(Template):
    """`BlockMmad[Policy, AType, LayoutA, BType, LayoutB, CType, LayoutC, BiasType, LayoutBias]` multiplies one tile.

    `class Mine(BlockMmad, policy=MyPolicy)` is chosen for that policy and its subclasses. It may replace any of
    `load_a`, `load_b` and `store_c`, or `__call__` as a whole.
    """

    PARAMETERS = (
        *("DispatchPolicy", "AType", "LayoutA", "BType", "LayoutB"),
        *("CType", "LayoutC", "BiasType", "LayoutBias"),
    )
    DispatchPolicy: ClassVar[Any]
    AType: ClassVar[DataType]
    BType: ClassVar[DataType]
    CType: ClassVar[DataType]
    BiasType: ClassVar[DataType | None] = None
    LayoutA: ClassVar[LayoutPattern]
    LayoutB: ClassVar[LayoutPattern]
    LayoutC: ClassVar[LayoutPattern]
    LayoutBias: ClassVar[LayoutPattern] = _ND
    _sizes: Buffers | None = None  # from init until destroy

    @dataclass
    class Params:
        """The operands. A size of 0 is taken from the kernel's other Params."""

        a_gm_addr: Any = None
        b_gm_addr: Any = None
        c_gm_addr: Any = None
        bias_gm_addr: Any = None
        group_list_gm_addr: Any = None
        workspace_gm_addr: Any = None
        m_l1: int = 0
        n_l1: int = 0
        k_l1: int = 0
        m_l0: int = 0
        n_l0: int = 0
        k_l0: int = 0
        l1_stages: int = 0
        l0c_stages: int = 0
        scale_gm_addr: Any = None  # a uint64 word for each column, with a float32's bits
        scale: float | None = None  # or one for them all

        def __post_init__(self) -> None:
            for name in (field.name for field in fields(self) if field.name.endswith("_gm_addr")):
                if getattr(self, name) is not None:
                    setattr(self, name, as_pointer(getattr(self, name), name))

    @dataclass
    class L1Params:
        """L1 has `l1_buf_num` stages, 2 by default, of `k_l1` terms. The split-K policy sums `split_k` at a time."""

        k_l1: int = 0
        l1_buf_num: int = 0
        split_k: int = 0

    def __init_subclass__(cls, policy: Any = None, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if policy is not None:
            _SPECIALISATIONS[checked_policy(policy)] = cls

    @classmethod
    def _specialise(cls, values: dict[str, Any]) -> type:
        for name, value in values.items():
            if name.startswith("Layout"):
                checked_pattern(value, f"BlockMmad's {name}")
            elif name.endswith("Type") and (value is not None or name != "BiasType"):
                values[name] = DataType.of(value)
        policy = values["DispatchPolicy"] = checked_policy(values.get("DispatchPolicy"))
        if cls is not BlockMmad:
            return cls
        for ancestor in policy.__mro__:
            if ancestor in _SPECIALISATIONS:
                return _SPECIALISATIONS[ancestor]
        raise WrongType(
            f"no BlockMmad is specialised for policy {policy.__name__}; there are ones for "
            f"{', '.join(map(name_of, _SPECIALISATIONS))} and their subclasses",
            fix=f"define `class MyMmad(blaze.BlockMmad, policy={policy.__name__})`, or derive the policy from those",
        )

    def __init__(self, *misplaced: Any) -> None:
        self._require_arguments(*misplaced)

    def init(
        self,
        problem_shape: Any,
        base_shape: Any,
        l1_params: L1Params | None = None,
        enable_l0c_ping_pong: bool = False,
        *,
        has_scales: bool = False,
        is_hf32: bool = False,
    ) -> None:
        """Lay the buffers out for tiles of (base_m, base_n, base_k), and mark them all free.

        The bias has room if there is a BiasType, and a row of scales if `has_scales`.
        """
        core, l1_params = running_core(), l1_params or self.L1Params()
        self.sum_type = sum_type(type(self).__name__, core.launch.chip, self.AType, self.BType)
        base_m, base_n, base_k, _ = checked(BlockShape, base_shape, "the base shape", 1)
        k_l1 = whole_number(l1_params.k_l1 or base_k, "k_l1", 1)
        if base_k % (step := max(LINES, c0(self.AType))) or k_l1 % base_k:
            raise InvalidArgument(
                f"for {self.AType}, base_k must be a multiple of {step} and k_l1 a multiple of base_k, "
                f"but they are {base_k} and {k_l1}"
            )
        sizes = Buffers(
            *(self.AType, base_m, base_n, base_k, k_l1, checked(ProblemShape, problem_shape, "the problem shape").k),
            resident=resident_operand(self.DispatchPolicy),
            l1_stages=whole_number(l1_params.l1_buf_num or 2, "the number of L1 stages", 1, _MOST_STAGES),
            l0c_stages=1 + true_or_false(enable_l0c_ping_pong, "enable_l0c_ping_pong"),
            bias_bytes=self.BiasType.itemsize if self.BiasType else 0,
            has_scales=true_or_false(has_scales, "has_scales"),
        )
        sizes.require_fit(core.launch.chip)
        is_hf32 = true_or_false(is_hf32, "is_hf32")
        whole_number(base_k, "base_k", 1, UINT12_MAX)

        current = core.state(_Current)
        if current.owner is not None:  # C++ would have left its scope
            current.owner.destroy()
        current.owner, self._sizes, self._offsets = self, sizes, sizes.offsets()
        self.l1_params, self._is_hf32, self._flags = l1_params, is_hf32, core.flags
        self._tensors: dict[tuple[object, ...], Tensor] = {}
        self._in_l1: object = None  # which part of the fully loaded operand
        self._l1_turn = self._l0_turn = self._l0c_turn = 0
        if is_hf32:
            set_hf32_mode(True)
        for event, buffer in self._free_flags(sizes):
            self.set_flag(event, buffer)
        core.at_end.append(self.destroy)

    def destroy(self) -> None:
        """Consume the flags of the free buffers. The kernel's end does this too, as does leaving a `with` block."""
        sizes, self._sizes = self._sizes, None
        if sizes is not None:
            for event, buffer in self._free_flags(sizes):
                self.wait_flag(event, buffer)
            if self._is_hf32:
                set_hf32_mode(False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.destroy()

    def __call__(
        self, a: Tensor, b: Tensor, *rest: Any, bias: Any = None, scale: Any = None, add: bool = False
    ) -> None:
        """`mmad(a, b, c, shape)` or `mmad(a, b, bias, c, shape)`, on a tile's slices. `c` is in GM or in UB.

        `scale` is a number, or the tile's slice of the uint64 words. With `add`, the product is added to `c`.
        """
        if len(rest) not in (2, 3) or (len(rest) == 3 and bias is not None):
            raise WrongType("a BlockMmad is called with (a, b, c, shape) or (a, b, bias, c, shape)")
        bias, c, shape = rest if len(rest) == 3 else (bias, *rest)
        sizes, shape = self._sizes, checked(BlockShape, shape, "the tile's shape")
        if sizes is None:
            raise InvalidState(f"{type(self).__name__} is called before init, or after it was destroyed")
        if not all(isinstance(tensor, Tensor) for tensor in (a, b, c)):
            raise WrongType("a BlockMmad's a, b and c must be blaze tensors", fix="use make_tensor and slice")
        if shape.m > sizes.base_m or shape.n > sizes.base_n or shape.k > sizes.k:
            raise InvalidArgument(
                f"a tile of {shape.m} x {shape.n} x {shape.k} is larger than the {sizes.base_m} x {sizes.base_n} x "
                f"{sizes.k} that init has made room for"
            )
        if bias is not None and not sizes.bias_bytes:
            raise InvalidArgument("there is a bias, but the BlockMmad has no BiasType", fix="give it one after LayoutC")
        if isinstance(scale, Tensor) and not sizes.has_scales:
            raise InvalidArgument(
                "there is a scale for each column, but init has reserved no memory for scales",
                fix="give init has_scales=True",
            )
        if true_or_false(add, "a BlockMmad's add"):
            self._require_addable(c)
        if all(shape):
            self._tile(sizes, a, b, c, shape, bias, scale, add)

    def load_a(self, a_l1: Tensor, a: Tensor, k_first: int) -> None:
        """Fill `a_l1` with the tile's A, from column `k_first`. The L1 flags around this call are on MTE2."""
        copy(copies.CopyGM2L1, a_l1, a.slice((0, k_first), a_l1.shape))

    def load_b(self, b_l1: Tensor, b: Tensor, k_first: int) -> None:
        """Fill `b_l1` with the tile's B, from row `k_first`."""
        copy(copies.CopyGM2L1, b_l1, b.slice((k_first, 0), b_l1.shape))

    def store_c(self, c: Tensor, c_l0: Tensor, params: FixpipeParams) -> None:
        """Carry the finished sums out. In UB, each vector core gets half of the rows."""
        if c.memory == "UB":
            params.dual_dst_ctl = DUAL_DST_SPLIT_M
        copy(copies.CopyL0C2UB if c.memory == "UB" else copies.CopyL0C2GM, c, c_l0, params)

    def set_flag(self, event: HardEvent, event_id: int) -> None:
        """Every flag goes through this and `wait_flag`, with the buffer's number as its id."""
        self._flags.set(PIPES_OF_EVENT[event], event_id)

    def wait_flag(self, event: HardEvent, event_id: int) -> None:
        self._flags.wait(PIPES_OF_EVENT[event], event_id)

    def _tile(
        self, sizes: Buffers, a: Tensor, b: Tensor, c: Tensor, shape: BlockShape, bias: Any, scale: Any, add: bool
    ) -> None:
        m, n, k, _ = shape
        stage, self._l0c_turn = self._l0c_turn, (self._l0c_turn + 1) % sizes.l0c_stages
        width = c.shape[1] if c.memory == "UB" and n < c.shape[1] <= round_up(n, LINES) else n  # rows of whole blocks
        c_l0 = self._buffer("L0C", "C", stage, self.sum_type, _NZ, m, width)
        resident = self._load_resident(sizes.resident, a, b, shape) if sizes.resident else None
        for k_first in range(0, k, sizes.k_l1):
            terms = min(sizes.k_l1, k - k_first)
            stage, self._l1_turn = self._l1_turn, (self._l1_turn + 1) % sizes.l1_stages
            self.wait_flag(_L1_FREE, stage)
            if resident and sizes.resident == "A":
                a_l1 = resident.slice((0, k_first), (m, terms))
            else:
                self.load_a(a_l1 := self._in_stage("A", stage, m, terms), a, k_first)
            if resident and sizes.resident == "B":
                b_l1 = resident.slice((k_first, 0), (terms, n))
            else:
                self.load_b(b_l1 := self._in_stage("B", stage, terms, n), b, k_first)
            bias_l1 = None
            if bias is not None and self.BiasType and not k_first:
                copy(copies.CopyGM2L1, bias_l1 := self._buffer("L1", "bias", stage, self.BiasType, _ND, 1, n), bias)
            self.set_flag(_L1_FULL, stage)
            self.wait_flag(_L1_FULL, stage)
            self._multiply(sizes.base_k, c_l0, a_l1, b_l1, bias_l1, not k_first, k_first + terms == k)
            self.set_flag(_L1_FREE, stage)
        self._store(c, c_l0, scale, add)

    def _multiply(
        self, base_k: int, c_l0: Tensor, a_l1: Tensor, b_l1: Tensor, bias_l1: Tensor | None, opens: bool, closes: bool
    ) -> None:
        """The steps through one stage of L1, which may open the tile's sums and may close them."""
        (m, terms), n = a_l1.shape, b_l1.shape[1]
        for first in range(0, terms, base_k):
            k = min(base_k, terms - first)
            half, self._l0_turn = self._l0_turn, 1 - self._l0_turn
            a_l0 = self._buffer("L0A", "A", half, self.AType, _NZ, m, k)
            b_l0 = self._buffer("L0B", "B", half, self.BType, _ZN, k, n)
            self.wait_flag(_L0_FREE, half)
            copy(copies.CopyL12L0A, a_l0, a_l1.slice((0, first), (m, k)))
            copy(copies.CopyL12L0B, b_l0, b_l1.slice((first, 0), (k, n)))
            table = None
            if bias_l1 is not None and not first:
                copy(copies.CopyL12BT, table := self._buffer("BIAS", "bias", half, self.sum_type, _ND, 1, n), bias_l1)
            self.set_flag(_L0_FULL, half)
            self.wait_flag(_L0_FULL, half)
            unit_flag = FINAL_ACCUMULATION if closes and first + k == terms else NON_FINAL_ACCUMULATION
            mmad(c_l0, a_l0, b_l0, MmadParams(m, n, k, unit_flag, opens and not first), table)
            self.set_flag(_L0_FREE, half)

    def _load_resident(self, name: str, a: Tensor, b: Tensor, shape: BlockShape) -> Tensor:
        """The fully loaded operand, which stays in L1 until a tile needs another part of it."""
        source, load, size = (
            (a, self.load_a, (shape.m, shape.k)) if name == "A" else (b, self.load_b, (shape.k, shape.n))
        )
        resident, wanted = self._in_stage(name, 0, *size), (source.pointer, source.window.layout, size)
        if wanted != self._in_l1:
            self._in_l1 = wanted
            self._hand_over(_L1_FREE, _RESIDENT_ID)
            load(resident, source, 0)
            self._hand_over(_L1_FULL, _RESIDENT_ID)
        return resident

    def _store(self, c: Tensor, c_l0: Tensor, scale: Any, add: bool) -> None:
        core = running_core()
        if isinstance(scale, Tensor):
            words = self._buffer("L1", "scales", 0, uint64, _ND, 1, c_l0.shape[1])
            self._hand_over(HardEvent.FIX_MTE2, 0)
            copy(copies.CopyGM2L1, words.slice((0, 0), scale.shape), scale)
            self._hand_over(HardEvent.MTE2_FIX, 0)
            scale = words
        mode = core.state(AtomicMode)
        before = mode.action, mode.dtype
        if add:
            core.pipe_barrier(FIX)  # the first chunk was stored, not added
            set_atomic_add(c.dtype)
        self.store_c(c, c_l0, FixpipeParams(FINAL_ACCUMULATION, has_relu(self.DispatchPolicy), scale))
        mode.action, mode.dtype = before

    def _require_addable(self, c: Tensor) -> None:
        if has_relu(self.DispatchPolicy) or c.memory != "GM" or c.dtype.itemsize < self.sum_type.itemsize:
            raise WrongType(
                f"partial sums along K are added in C, so it must be {self.sum_type} in GM, with no relu; it is {c}"
            )

    def _hand_over(self, event: HardEvent, event_id: int) -> None:
        self.set_flag(event, event_id)
        self.wait_flag(event, event_id)

    def _in_stage(self, name: str, stage: int, rows: int, columns: int) -> Tensor:
        dtype, pattern = (self.AType, self.LayoutA) if name == "A" else (self.BType, self.LayoutB)
        return self._buffer("L1", name, stage, dtype, _ZN if pattern in (_DN, _ZN) else _NZ, rows, columns)

    def _buffer(
        self, memory: str, name: str, stage: int, dtype: DataType, pattern: LayoutPattern, rows: int, columns: int
    ) -> Tensor:
        key = memory, name, stage, rows, columns
        tensor = self._tensors.get(key)
        if tensor is None:
            place = MemPtr(memory, self._offsets[memory, name, stage], dtype, f"BlockMmad's {name} buffer {stage}")
            tensor = self._tensors[key] = local_tensor(place, FrameLayout(pattern, rows, columns))
        return tensor

    @staticmethod
    def _free_flags(sizes: Buffers) -> list[tuple[HardEvent, int]]:
        return [*((_L1_FREE, stage) for stage in range(sizes.l1_stages)), (_L0_FREE, 0), (_L0_FREE, 1)]


class BlockMmadSplitK(BlockMmad, policy=MatmulMultiBlockBasicSplitK):
    """Sums each chunk of K apart, which loses less of a long float32 sum."""

    def _tile(
        self, sizes: Buffers, a: Tensor, b: Tensor, c: Tensor, shape: BlockShape, bias: Any, scale: Any, add: bool
    ) -> None:
        self._require_addable(c)
        length = whole_number(self.l1_params.split_k or _SPLIT_K, "split_k", 1)
        for first in range(0, shape.k, length):
            m, n, k, _ = chunk = shape._replace(k=min(length, shape.k - first))
            operands = a.slice((0, first), (m, k)), b.slice((first, 0), (k, n)), c
            super()._tile(sizes, *operands, chunk, None if first else bias, scale, add or first > 0)


_SPECIALISATIONS[MatmulMultiBlockPolicy] = BlockMmad
