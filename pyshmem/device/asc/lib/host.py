"""Matmul tilings, computed on the host. The calls are pyasc's and the algorithm is ours.

Setters return 0. `get_tiling` returns 0, or warns and returns -1 if no tiling meets the requests.
"""

from dataclasses import dataclass
from enum import IntEnum
from math import prod
from typing import Any

from pyshmem.base.alignment import ceil_div
from pyshmem.base.arguments import INT32_MAX, member, whole_number
from pyshmem.base.chips import Chip, find_chip
from pyshmem.base.missing import no_other_names
from pyshmem.device._values.enums import ScheduleType
from pyshmem.device.asc._cube.unmodelled import not_modelled
from pyshmem.device.asc.adv._matmul.tiling import Sizes, Wish, buffering, choose_parts, choose_tiles
from pyshmem.device.asc.adv._matmul.types import TCubeTiling, note_transposes
from pyshmem.errors import InvalidArgument, InvalidState, NotModelled, WrongType
from pyshmem.session import this_npu, this_pe

__all__ = [
    "TPosition",
    "CubeFormat",
    "DataType",
    "DequantType",
    "MatrixMadType",
    "MatrixTraverse",
    "ScheduleType",
    "MatmulConfigParams",
    "TCubeTiling",
    "PlatformAscendC",
    "PlatformAscendCManager",
    "get_ascendc_platform",
    "MatmulApiTiling",
    "MultiCoreMatmulTiling",
    "BatchMatmulTiling",
]
__getattr__ = no_other_names(__name__)

_MOST_CORES = 1024


class TPosition(IntEnum):
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC = range(12)
    LCM, SPM, SHM, TSCM, MAX = 11, 12, 12, 13, 14


class CubeFormat(IntEnum):
    ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR = range(8)
    ROW_MAJOR, COLUMN_MAJOR = 0, 8


class DataType(IntEnum):
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8 = range(5)
    DT_INT16, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64, DT_DOUBLE, DT_BOOL, DT_STRING = range(6, 14)
    DT_COMPLEX64, DT_COMPLEX128, DT_QINT8, DT_QINT16, DT_QINT32, DT_QUINT8, DT_QUINT16 = range(16, 23)
    DT_STRING_REF, DT_DUAL, DT_VARIANT, DT_BF16, DT_UNDEFINED, DT_INT4, DT_UINT1, DT_INT2 = range(24, 32)
    DT_BFLOAT16, DT_MAX = 33, 34


class DequantType(IntEnum):
    SCALAR, TENSOR = 0, 1


class MatrixMadType(IntEnum):
    NORMAL, HF32, MXMODE = range(3)


class MatrixTraverse(IntEnum):
    NOSET, FIRSTM, FIRSTN = range(3)


_ITEMSIZES = {DataType.DT_FLOAT: 4, DataType.DT_INT32: 4, DataType.DT_INT8: 1, DataType.DT_UINT8: 1}
_ITEMSIZES |= dict.fromkeys([DataType.DT_FLOAT16, DataType.DT_BF16, DataType.DT_BFLOAT16], 2)
_IN_UB = (TPosition.VECIN, TPosition.VECOUT, TPosition.VECCALC)


@dataclass
class MatmulConfigParams:
    mm_config_type: int = 1
    enable_l1_cache_ub: bool = False
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    traverse: MatrixTraverse = MatrixTraverse.NOSET
    en_vec_nd2nz: bool = False


@dataclass(frozen=True)
class PlatformAscendC:
    chip: Chip


class PlatformAscendCManager:
    @staticmethod
    def get_instance(soc_version: str | None = None) -> PlatformAscendC:
        try:
            return PlatformAscendC(this_npu().chip() if soc_version is None else find_chip(soc_version))
        except ValueError as error:
            raise InvalidArgument(f"there is no chip {soc_version!r}: {error}") from None


def get_ascendc_platform() -> PlatformAscendC:
    """The chip that kernels run on."""
    return PlatformAscendCManager.get_instance()


def _sizes(call: str, *sizes: int, least: int = 1) -> list[int]:
    """Sizes as plain integers. Where -1 is allowed it leaves the choice open, and becomes 0."""
    return [max(whole_number(size, f"a size for {call}", least, INT32_MAX), 0) for size in sizes]


def _wished(wishes: list[Wish], call: str, **requests: tuple[int, int, int]) -> int:
    for name, sizes in requests.items():
        for axis, size in enumerate(_sizes(call, *sizes, least=-1)):
            wishes[axis] = wishes[axis]._replace(**{name: size})
    return 0


class MatmulApiTiling:
    """The tiling of a product on one core."""

    def __init__(self, platform: PlatformAscendC | None = None) -> None:
        if not isinstance(platform, PlatformAscendC | None):
            raise WrongType(f"{type(self).__name__} takes get_ascendc_platform(), not {type(platform).__name__}")
        self._chip = (platform or get_ascendc_platform()).chip
        self._cores = 1
        self._itemsizes = {"a": 2, "b": 2, "c": 4}
        self._c_in_ub = False
        self._transposes: dict[str, bool] = {}
        self._shape: list[int] = []
        self._org_shape: list[int] = []
        self._room = dict(self._chip.memories)
        self._part_wishes, self._tile_wishes = [Wish()] * 3, [Wish()] * 3
        self._splits_k = False
        self._fields: dict[str, int] = {}  # those that go into the tiling as they are
        self._chosen: tuple[Sizes, Sizes, Sizes] | None = None  # the whole shape, a core's part, and a tile

    def set_a_type(self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False) -> int:
        self._transposes["a"] = bool(is_trans)
        return self._set_type("a", pos, type, data_type)

    def set_b_type(self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False) -> int:
        self._transposes["b"] = bool(is_trans)
        return self._set_type("b", pos, type, data_type)

    def set_c_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        self._c_in_ub = pos in _IN_UB
        return self._set_type("c", pos, type, data_type)

    def set_bias_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        return self._set_type("bias", pos, type, data_type)

    def set_shape(self, m: int, n: int, k: int) -> int:
        """The product to compute."""
        self._shape = _sizes("set_shape", m, n, k, least=-1)
        return 0

    def set_org_shape(
        self,
        org_m_in: int,
        org_n_in: int,
        org_k_in: int | None = None,
        org_kb_in: int | None = None,
        *,
        org_ka_in: int | None = None,
    ) -> int:
        """The whole matrices, which give the pitches."""
        k: Any = org_ka_in if org_k_in is None else org_k_in
        self._org_shape = _sizes("set_org_shape", org_m_in, org_n_in, k, k if org_kb_in is None else org_kb_in)
        return 0

    def enable_bias(self, is_bias_in: bool = False) -> int:
        self._fields["is_bias"] = bool(is_bias_in)
        return 0

    set_bias = enable_bias

    def set_traverse(self, traverse: MatrixTraverse) -> int:
        self._fields["iterate_order"] = member(MatrixTraverse, traverse, "the traverse") is MatrixTraverse.FIRSTN
        return 0

    def set_fix_split(self, base_m_in: int = -1, base_n_in: int = -1, base_k_in: int = -1) -> int:
        """Fix the sizes of a tile. One that is larger than a core's part shrinks to it."""
        return _wished(self._tile_wishes, "set_fix_split", fixed=(base_m_in, base_n_in, base_k_in))

    def set_split_range(
        self,
        max_base_m: int = -1,
        max_base_n: int = -1,
        max_base_k: int = -1,
        min_base_m: int = -1,
        min_base_n: int = -1,
        min_base_k: int = -1,
    ) -> int:
        most, least = (max_base_m, max_base_n, max_base_k), (min_base_m, min_base_n, min_base_k)
        return _wished(self._tile_wishes, "set_split_range", most=most, least=least)

    def set_buffer_space(self, l1_size: int = -1, l0_c_size: int = -1, ub_size: int = -1, bt_size: int = -1) -> int:
        """The bytes that the Matmul may use. -1 stands for the whole memory."""
        for name, size in {"L1": l1_size, "L0C": l0_c_size, "UB": ub_size, "BIAS": bt_size}.items():
            whole = self._chip.memories[name]
            size = whole_number(size, f"set_buffer_space's size for {name}", -1, whole)
            self._room[name] = whole if size < 0 else size
        return 0

    def set_a_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layout("a", b=b, s=s, n=n, g=g, d=d)

    def set_b_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layout("b", b=b, s=s, n=n, g=g, d=d)

    def set_c_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layout("c", b=b, s1=s, n=n, g=g, s2=d)

    def set_batch_num(self, batch: int) -> int:
        """The most matrices in one `iterate_batch`. The matrices of a batch are not cut between cores."""
        (self._fields["batch_num"],) = _sizes("set_batch_num", batch)
        return 0

    def set_batch_info_for_normal(self, batch_a: int, batch_b: int, m: int, n: int, k: int) -> int:
        self.set_a_layout(batch_a, m, 1, 1, k)
        self.set_b_layout(batch_b, k, 1, 1, n)
        self.set_c_layout(max(batch_a, batch_b), m, 1, 1, n)
        return self.set_batch_num(max(batch_a, batch_b))

    def set_matmul_config_params(self, *args: Any, **keywords: Any) -> None:
        """Takes a MatmulConfigParams, or its fields. Only `traverse` bears on our tilings."""
        params = keywords.get("config_params", args[0] if args else None)
        if not isinstance(params, MatmulConfigParams):
            params = MatmulConfigParams(*args, **{name.removesuffix("_in"): it for name, it in keywords.items()})
        if params.traverse != MatrixTraverse.NOSET:
            self.set_traverse(params.traverse)

    def set_dequant_type(self, dequant_type: DequantType) -> int:
        """Quantisation words take no room from our tiles."""
        member(DequantType, dequant_type, "the dequant type")
        return 0

    def set_double_buffer(
        self, a: bool, b: bool, c: bool, bias: bool, trans_nd2nz: bool = True, trans_nz2nd: bool = True
    ) -> int:
        """A hint that our tilings do not need: they double-buffer whatever fits."""
        return 0

    def set_mad_type(self, mad_type: MatrixMadType) -> int:
        if member(MatrixMadType, mad_type, "the mad type") is MatrixMadType.MXMODE:
            raise NotModelled("tilings for MatrixMadType.MXMODE are not modelled")
        return 0

    def set_sparse(self, is_sparse_in: bool = False) -> int:
        if is_sparse_in:
            raise not_modelled("set_sparse", "sparse Matmul")
        return 0

    def get_tiling(self, tiling: TCubeTiling) -> int:
        """Fill `tiling`."""
        if not isinstance(tiling, TCubeTiling):
            raise WrongType(f"get_tiling fills an asc.adv.TCubeTiling, not {type(tiling).__name__}")
        org = self._org_shape or self._shape + self._shape[2:]
        if not org or not all(org):
            raise InvalidState("get_tiling does not know the matrices' sizes", fix="call set_shape and set_org_shape")
        m, n, k = (size or whole for size, whole in zip(self._shape or org[:3], org, strict=False))
        part = choose_parts((m, n, k), self._cores, self._wishes_for_parts((m, n, k)))
        if part is None:
            return self._fail(
                f"{m} x {n} x {k} cannot be split among {self._cores} cores with the single-core sizes that were "
                "asked for"
            )
        itemsize, has_bias = self._itemsizes["a"], self._fields.get("is_bias")
        room = {name: size for name, size in self._room.items() if name != "BIAS" or has_bias}
        tile = choose_tiles(part, itemsize, self._tile_wishes, room, self._itemsizes["c"] * self._c_in_ub)
        if tile is None:
            return self._fail("no tile of the sizes asked for fits the core's memories")
        self._chosen = (m, n, k), part, tile
        names = ["m", "n", "k_a", "k_b"] + [f"{kind}_{axis}" for kind in ("single_core", "base") for axis in "mnk"]
        chosen = TCubeTiling(
            used_core_num=prod(map(ceil_div, (m, n, k), part)),
            share_l1_size=room["L1"],
            share_l0c_size=room["L0C"],
            **dict(zip(names, (*org, *part, *tile), strict=True)),
            **buffering(tile, itemsize, self._chip),
            **self._fields,
        )
        for name in TCubeTiling.struct_fields:
            setattr(tiling, name, getattr(chosen, name))
        note_transposes(tiling, dict(self._transposes))
        return 0

    def get_base_m(self) -> int:
        return self._result[2][0]

    def get_base_n(self) -> int:
        return self._result[2][1]

    def get_base_k(self) -> int:
        return self._result[2][2]

    def get_core_num(self) -> tuple[int, int, int]:
        """The cores in use, and the parts along M and along N."""
        counts = list(map(ceil_div, *self._result[:2]))
        return prod(counts), counts[0], counts[1]

    @property
    def _result(self) -> tuple[Sizes, Sizes, Sizes]:
        if self._chosen is None:
            raise InvalidState("there is no tiling yet", fix="call get_tiling first, and check that it returns 0")
        return self._chosen

    def _wishes_for_parts(self, shape: Sizes) -> list[Wish]:
        splits = [not self._fields.get("batch_num")] * 2 + [self._splits_k]
        return [
            wish._replace(multiple=wish.multiple or tile.fixed) if may_split or wish.fixed else Wish(fixed=size)
            for size, wish, tile, may_split in zip(shape, self._part_wishes, self._tile_wishes, splits, strict=True)
        ]

    def _fail(self, reason: str) -> int:
        self._chosen = None
        this_pe().warn("matmul tiling", f"get_tiling returns -1: {reason}")
        return -1

    def _set_type(self, role: str, pos: TPosition, format: CubeFormat, data_type: DataType) -> int:
        for kind, value in ((TPosition, pos), (CubeFormat, format), (DataType, data_type)):
            if not isinstance(value, IntEnum) or type(value).__name__ != kind.__name__:
                raise WrongType(f"set_{role}_type needs a host.{kind.__name__}, not {value!r}")
        if data_type is DataType.DT_INT4:
            raise NotModelled("int4 matrices are not modelled")
        if data_type not in _ITEMSIZES:
            raise WrongType(f"a Matmul cannot take {data_type.name}")
        self._itemsizes[role] = _ITEMSIZES[data_type]
        return 0

    def _set_layout(self, role: str, **axes: int) -> int:
        names = [f"{role}_layout_info_{axis}" for axis in axes]
        self._fields.update(zip(names, _sizes(f"set_{role}_layout", *axes.values()), strict=True))
        return 0


class BatchMatmulTiling(MatmulApiTiling):
    """The tiling of a batch of products. Each core takes whole matrices."""


class MultiCoreMatmulTiling(MatmulApiTiling):
    """The tiling of a product that is cut between cores."""

    def __init__(self, platform: PlatformAscendC | None = None) -> None:
        super().__init__(platform)
        self._cores = self._chip.cube_cores

    def set_dim(self, dim: int) -> int:
        """The most cores to use. In a mix kernel, those are vector cores."""
        self._cores = whole_number(dim, "set_dim's number of cores", 1, _MOST_CORES)
        return 0

    def set_single_shape(self, single_m_in: int = -1, single_n_in: int = -1, single_k_in: int = -1) -> int:
        return _wished(self._part_wishes, "set_single_shape", fixed=(single_m_in, single_n_in, single_k_in))

    def set_single_range(
        self, max_m: int = -1, max_n: int = -1, max_k: int = -1, min_m: int = -1, min_n: int = -1, min_k: int = -1
    ) -> int:
        return _wished(self._part_wishes, "set_single_range", most=(max_m, max_n, max_k), least=(min_m, min_n, min_k))

    def set_align_split(self, align_m: int, align_n: int, align_k: int) -> int:
        return _wished(self._part_wishes, "set_align_split", multiple=(align_m, align_n, align_k))

    def enable_multi_core_split_k(self, flag: bool) -> None:
        """Allow parts along K. The kernel must then add its results to a zeroed C, with `en_atomic=1`."""
        self._splits_k = bool(flag)

    def get_single_shape(self) -> tuple[int, int, int]:
        return self._result[1]
