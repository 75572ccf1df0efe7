"""Computation on Vec tiles. Each call writes its first argument, over that tile's valid shape."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.base.alignment import ceil_div
from pyshmem.base.arguments import whole_number
from pyshmem.base.naming import published
from pyshmem.base.pipes import V
from pyshmem.device._values.rounding import convert
from pyshmem.device.pypto._hazards import suspect
from pyshmem.device.pypto._instructions import Matrix, run
from pyshmem.device.pypto._scalars import NUMBERS, converted, is_float
from pyshmem.device.pypto._tiles import Tile, tile_in
from pyshmem.device.pypto._types import (
    DT_FP32,
    DT_INT8,
    DT_INT16,
    DT_INT32,
    DT_INT64,
    DT_UINT8,
    FillPadMode,
    MemorySpace,
    QuantMode,
    RoundMode,
    TilePad,
    require_member,
)
from pyshmem.errors import InvalidArgument, WrongType
from pyshmem.machine.cube import widened
from pyshmem.memory.dtypes import DataType

__all__ = [
    "add", "sub", "mul", "div", "maximum", "minimum", "and_", "xor", "shl", "shr", "neg", "abs", "exp", "log", "sqrt",
    "rsqrt", "recip", "relu", "transpose", "expands", "fill_index", "fillpad", "axpy", "addc", "cast", "eq", "ne",
    "lt", "le", "gt", "ge", "select", "sum", "argmax", "argmin", "expand_sub", "expand_mul", "expand_div", "expand_max",
    "expand_min", "partadd", "partmul", "partmax", "partmin", "quant", "dequant",
]  # fmt: skip
__tracebackhide__ = True

Array = NDArray[Any]
Formula = Callable[..., Any]
_ANY, _FLOATS, _INTEGERS = "numbers", "floats", "integers"
# The casts that keep the low bits of what does not fit. All others saturate.
_WRAPPING = {"float16": ("int8", "uint8", "int16"), "float32": ("int16",), "int32": ("int16",), "int64": ("int32",)}


def _vec(call: str, tile: Any) -> Tile:
    return tile_in(tile, f"each operand of {call}", MemorySpace.Vec)


def _wide(values: Array) -> Array:
    return widened(values) if is_float(values.dtype) else values


def _require_alike(call: str, model: Tile, tile: Tile, has_same_type: bool = True) -> None:
    if has_same_type and tile.dtype is not model.dtype:
        raise WrongType(f"{call} needs one dtype, but is given {model!r} and {tile!r}", fix="convert with pl.cast")
    if tile.shape != model.shape and tile.valid_shape != model.valid_shape:
        fix = "nothing is broadcast; pl.expand_sub and the other expand calls take a row or a column"
        raise InvalidArgument(f"{call} needs one shape, but is given {model!r} and {tile!r}", fix=fix)


def _lanewise(
    call: str, formula: Formula, model: Tile, operands: tuple[Any, ...], kind: str = _ANY
) -> tuple[Formula, list[Matrix]]:
    """`formula` as a function of only the tiles among its operands, which must be like `model`, and those tiles."""
    if kind != _ANY and model.dtype.is_float() != (kind == _FLOATS):
        raise WrongType(f"{call} takes {kind}, but is given {model!r}")
    scalars, matrices = {}, []
    for at, operand in enumerate(operands):
        if isinstance(operand, NUMBERS) and at:
            scalars[at] = _wide(np.full((1, 1), converted(operand, model.dtype.dtype)))
        else:
            _require_alike(call, model, _vec(call, operand))
            matrices.append(operand.matrix(model.valid_shape))

    def compute(*arrays: Array) -> Any:
        tiles = map(_wide, arrays)
        return formula(*[scalars[at] if at in scalars else next(tiles) for at in range(len(operands))])

    return compute, matrices


def _apply(call: str, formula: Formula, out: Tile, *operands: Any, kind: str = _ANY, tmp: Tile | None = None) -> None:
    compute, sources = _lanewise(call, formula, _vec(call, out), operands, kind)
    run(call, V, compute, sources, out.matrix(), scratch=None if tmp is None else _vec(call, tmp).matrix())


def _unary(call: str, formula: Formula, kind: str = _FLOATS) -> Callable[..., None]:
    return published(lambda out, src: _apply(call, formula, out, src, kind=kind), call, f"`out = {call}(src)`.")


def _binary(call: str, formula: Formula, kind: str = _ANY) -> Callable[..., None]:
    def operate(out: Tile, lhs: Tile, rhs: Any) -> None:
        _apply(call, formula, out, lhs, rhs, kind=kind)

    return published(operate, call, f"`out = {call}(lhs, rhs)`. `rhs` may be a scalar.")


def _relu(x: Array) -> Any:
    return np.maximum(x, 0)


def _divide(a: Array, b: Array) -> Any:
    return a / b if is_float(a.dtype) else (a - np.fmod(a, b)) // b


add, sub, mul = _binary("add", np.add), _binary("sub", np.subtract), _binary("mul", np.multiply)
div = _binary("div", _divide)
and_ = _binary("and_", np.bitwise_and, _INTEGERS)
shl, shr = _binary("shl", np.left_shift, _INTEGERS), _binary("shr", np.right_shift, _INTEGERS)
neg, abs, relu = _unary("neg", np.negative, _ANY), _unary("abs", np.abs, _ANY), _unary("relu", _relu, _ANY)
exp, log, sqrt = _unary("exp", np.exp), _unary("log", np.log), _unary("sqrt", np.sqrt)
rsqrt, recip = _unary("rsqrt", lambda x: 1 / np.sqrt(x)), _unary("recip", np.reciprocal)


def xor(out: Tile, lhs: Tile, rhs: Any, tmp: Tile) -> None:
    _apply("xor", np.bitwise_xor, out, lhs, rhs, kind=_INTEGERS, tmp=tmp)


def addc(out: Tile, a: Tile, b: Tile, c: Tile) -> None:
    """`out = a + b + c`."""
    _apply("addc", lambda x, y, z: x + y + z, out, a, b, c)


def axpy(out: Tile, src: Tile, alpha: Any) -> None:
    """`out += alpha * src`."""
    _apply("axpy", lambda x, factor, y: x * factor + y, out, src, alpha, out)


def expands(out: Tile, scalar: Any) -> None:
    """Fill a tile with one value."""
    value = converted(scalar, _vec("expands", out).dtype.dtype)
    run("expands", V, lambda: np.full(out.valid_shape, value), [], out.matrix())


def fill_index(out: Tile, start: Any) -> None:
    """Fill a tile's first row with `start`, `start + 1` and so on."""
    rows, columns = _vec("fill_index", out).valid_shape
    if rows > 1:
        suspect("fill_index", f"fill_index writes only the first row of {out!r}")
    run("fill_index", V, lambda: start + np.arange(columns)[None], [], out.matrix((1, columns)))


def fillpad(out: Tile, src: Tile, *, mode: FillPadMode = FillPadMode.NORMAL) -> None:
    """Copy the valid part of `src`, and fill the rest of `out` with what its type's `pad` names."""
    require_member(FillPadMode, mode, "fillpad's mode")
    if _vec("fillpad", src).dtype is not _vec("fillpad", out).dtype or out.type.pad is TilePad.null:
        raise InvalidArgument(f"fillpad needs a destination with a pad, and the dtype of {src!r}")
    rows, columns = out.matrix(src.valid_shape).layout.shape

    def compute(values: Array) -> Array:
        padded = np.full(out.shape, out.type.pad_value())
        padded[:rows, :columns] = values
        return padded

    run("fillpad", V, compute, [src.matrix()], out.matrix(out.shape))


def transpose(out: Tile, src: Tile) -> None:
    rows, columns = _vec("transpose", src).valid_shape
    if _vec("transpose", out).dtype is not src.dtype:
        raise WrongType(f"transpose needs one dtype, but is given {out!r} and {src!r}")
    run("transpose", V, np.transpose, [src.matrix()], out.matrix((columns, rows)))


def rounded(values: Array, dtype: DataType, mode: RoundMode) -> Array:
    """A vector in another type. What does not fit saturates."""
    if dtype.name == "bool":
        return values.astype(bool)
    if dtype.name == "uint64":  # its upper half is beyond the vector unit's conversions
        lower = convert(values, DataType.of("int64"), mode).clip(0).astype(np.uint64)
        return np.where(_wide(values) >= 2.0**63, values.astype(np.uint64), lower)
    return convert(values, dtype, mode).astype(dtype.dtype)


def cast(out: Tile, src: Tile, *, mode: RoundMode = RoundMode.CAST_ROUND) -> None:
    """Convert to the type of `out`. By default, ties round away from zero."""
    require_member(RoundMode, mode, "cast's mode")
    _require_alike("cast", _vec("cast", out), _vec("cast", src), has_same_type=False)
    dtype = out.dtype
    if dtype.name in _WRAPPING.get(src.dtype.name, ()):
        dtype = DT_INT32 if src.dtype.is_float() else DT_INT64

    def compute(values: Array) -> Array:
        return rounded(_wide(values).ravel(), dtype, mode).reshape(values.shape)

    run("cast", V, compute, [src.matrix(out.valid_shape)], out.matrix())


def _bits(call: str, mask: Tile, model: Tile) -> Matrix:
    """The bytes of a mask: a row for each row of `model`, and a bit for each column, the first lowest."""
    if _vec(call, mask).dtype is not DT_UINT8:
        raise WrongType(f"{call}'s mask must be a DT_UINT8 tile, which holds a bit for each element, not {mask!r}")
    return mask.matrix((model.valid_shape[0], ceil_div(model.valid_shape[1], 8)))


def _comparison(call: str, formula: Formula) -> Callable[..., None]:
    def compare(out: Tile, lhs: Tile, rhs: Any) -> None:
        compute, sources = _lanewise(call, formula, _vec(call, lhs), (lhs, rhs))
        run(call, V, lambda *x: np.packbits(compute(*x), axis=1, bitorder="little"), sources, _bits(call, out, lhs))

    return published(compare, call, "Compare into a mask for `select`. `rhs` may be a scalar.")


eq, ne, lt = _comparison("eq", np.equal), _comparison("ne", np.not_equal), _comparison("lt", np.less)
le, gt, ge = _comparison("le", np.less_equal), _comparison("gt", np.greater), _comparison("ge", np.greater_equal)


def select(out: Tile, mask: Tile, lhs: Tile, rhs: Any, tmp: Tile) -> None:
    """`lhs` where the mask's bit is set, and elsewhere `rhs`, which may be a scalar."""
    pair, sources = _lanewise("select", lambda *both: both, _vec("select", out), (lhs, rhs))

    def compute(bits: Array, *arrays: Array) -> Any:
        return np.where(np.unpackbits(bits, axis=1, count=out.valid_shape[1], bitorder="little"), *pair(*arrays))

    _vec("select", tmp)  # the instruction does not touch it
    run("select", V, compute, [_bits("select", mask, out), *sources], out.matrix())


def _line(call: str, tile: Tile, model: Tile, dim: Any) -> Matrix:
    """The column of `tile` with an element for each row of `model`, or with `dim=1` the row for its columns."""
    rows, columns = model.valid_shape
    shape = (1, columns) if whole_number(dim, f"{call}'s dim", 0, 1) else (rows, 1)
    if shape[0] > _vec(call, tile).shape[0] or shape[1] > tile.shape[1]:
        fix = "dim=0 means a value for each row, and dim=1 one for each column: the opposite of NumPy"
        raise InvalidArgument(f"{call} with dim={dim} needs a tile of shape {list(shape)}, not {tile!r}", fix=fix)
    return tile.matrix(shape)


def _reduce(call: str, formula: Formula, out: Tile, src: Tile, tmp: Tile, dim: Any) -> None:
    target = _line(call, out, _vec(call, src), dim)
    if not (out.dtype.is_int() if call.startswith("arg") else out.dtype is src.dtype):
        raise WrongType(f"{call} of {src!r} cannot be written to {out!r}")
    if all(src.valid_shape):
        spoiled: Matrix | None = _vec(call, tmp).matrix()
        if dim and call in ("maximum", "minimum"):  # those instructions are not given it
            spoiled = None
        run(call, V, lambda x: formula(_wide(x), axis=1 - dim, keepdims=True), [src.matrix()], target, scratch=spoiled)


def _reduction(call: str, formula: Formula) -> Callable[..., None]:
    def reduce(out: Tile, src: Tile, tmp: Tile, *, dim: int = 0) -> None:
        _reduce(call, formula, out, src, tmp, dim)

    return published(reduce, call, f"The {call} of each row, or with `dim=1` of each column.")


def _extreme(call: str, ufunc: np.ufunc) -> Callable[..., None]:
    def operate(out: Tile, lhs: Tile, rhs: Any, *, dim: int | None = None) -> None:
        if dim is None:
            _apply(call, ufunc, out, lhs, rhs)
        else:
            _reduce(call, ufunc.reduce, out, lhs, rhs, dim)

    return published(operate, call, f"The {call} of two operands. With `dim`, it reduces `lhs`, and `rhs` is scratch.")


def _expansion(call: str, formula: Formula) -> Callable[..., None]:
    def expand(out: Tile, src: Tile, scalar: Tile, *, dim: int = 0) -> None:
        _require_alike(call, _vec(call, out), _vec(call, src))
        line = _line(call, scalar, out, dim)
        if scalar.dtype is not out.dtype:
            raise WrongType(f"{call} needs one dtype, but is given {out!r} and {scalar!r}")
        run(call, V, lambda a, b: formula(_wide(a), _wide(b)), [src.matrix(out.valid_shape), line], out.matrix())

    return published(expand, call, "Combine each row with its value in `scalar`, or with `dim=1` each column.")


sum, argmax, argmin = _reduction("sum", np.sum), _reduction("argmax", np.argmax), _reduction("argmin", np.argmin)
maximum, minimum = _extreme("maximum", np.maximum), _extreme("minimum", np.minimum)
expand_sub, expand_mul = _expansion("expand_sub", np.subtract), _expansion("expand_mul", np.multiply)
expand_max, expand_min = _expansion("expand_max", np.maximum), _expansion("expand_min", np.minimum)
expand_div = _expansion("expand_div", _divide)


def _partial(call: str, formula: Formula) -> Callable[..., None]:
    def combine(out: Tile, src0: Tile, src1: Tile) -> None:
        if _vec(call, src0).dtype is not _vec(call, out).dtype or _vec(call, src1).dtype is not out.dtype:
            raise WrongType(f"{call} needs one dtype, but is given {out!r}, {src0!r} and {src1!r}")
        whole, part = (src0, src1) if src0.valid_shape == out.valid_shape else (src1, src0)
        rows, columns = part.valid_shape
        fits = rows <= out.valid_shape[0] and columns <= out.valid_shape[1]
        if all(out.valid_shape) and not (fits and whole.valid_shape == out.valid_shape):
            raise InvalidArgument(
                f"{call} needs one source with the valid shape of its destination, {out.valid_shape}, and one that "
                f"is no larger, but they have {src0.valid_shape} and {src1.valid_shape}"
            )

        def compute(full: Array, corner: Array) -> Array:
            result = _wide(full).copy()
            result[:rows, :columns] = formula(result[:rows, :columns], _wide(corner))
            return result

        run(call, V, compute, [whole.matrix(), part.matrix()], out.matrix())

    return published(combine, call, "Combine two tiles where both are valid, and copy the larger one elsewhere.")


partadd, partmul = _partial("partadd", np.add), _partial("partmul", np.multiply)
partmax, partmin = _partial("partmax", np.maximum), _partial("partmin", np.minimum)


def _row_factors(call: str, model: Tile, *tiles: Any) -> list[Matrix]:
    for tile in tiles:
        require_dtype(call, tile, DT_FP32)
    return [_line(call, tile, model, 0) for tile in tiles]


def require_dtype(call: str, tile: Any, *dtypes: DataType) -> Tile:
    if _vec(call, tile).dtype not in dtypes:
        raise WrongType(f"{call} needs {' or '.join(map(str, dtypes))} in the place of {tile!r}")
    return tile  # type: ignore[no-any-return]


def quant(out: Tile, src: Tile, scale: Tile, *, mode: QuantMode = QuantMode.SYM, offset: Tile | None = None) -> None:
    """`src * scale` as int8, or with `QuantMode.ASYM` `src * scale + offset` as uint8. Each row has its own factors."""
    require_member(QuantMode, mode, "quant's mode")
    is_symmetric = mode is QuantMode.SYM
    require_dtype("quant", out, DT_INT8 if is_symmetric else DT_UINT8)
    _require_alike("quant", out, require_dtype("quant", src, DT_FP32), has_same_type=False)
    factors = _row_factors("quant", out, scale, *[offset] * (not is_symmetric))

    def compute(values: Array, scales: Array, offsets: Any = 0) -> Array:
        return rounded((values * scales + offsets).ravel(), out.dtype, RoundMode.CAST_RINT).reshape(values.shape)

    run("quant", V, compute, [src.matrix(out.valid_shape), *factors], out.matrix())


def dequant(out: Tile, src: Tile, scale: Tile, offset: Tile) -> None:
    """`out = (src - offset) * scale`, with a scale and an offset for each row."""
    require_dtype("dequant", out, DT_FP32)
    _require_alike("dequant", out, require_dtype("dequant", src, DT_INT8, DT_INT16), has_same_type=False)
    sources = [src.matrix(out.valid_shape), *_row_factors("dequant", out, scale, offset)]
    run("dequant", V, lambda values, scales, offsets: (values - offsets) * scales, sources, out.matrix())
