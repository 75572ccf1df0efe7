"""Lane-by-lane instructions and casts, modelled in plain Python."""

import math
import operator
from fractions import Fraction

import numpy as np
from ml_dtypes import finfo

from pyshmem.device import asc
from support.vector_models.trials import (
    FLOAT,
    HALF,
    Deferred,
    Form,
    dtype_of,
    instruction,
    model_of,
    stored,
)

FLOATS = [HALF, FLOAT]
NUMBERS, BITS = [*FLOATS, "int16", "int32"], ["int16", "uint16"]
PRODUCTS = [*FLOATS, (HALF, FLOAT)]


def larger(a, b):
    return math.nan if a != a or b != b else max(a, b)


def smaller(a, b):
    return -larger(-a, -b)


def divide(a, b):
    return a / b if b else a * math.copysign(math.inf, b)


def product(a, b):
    return stored(a * b, FLOAT)


def root(x):
    return math.sqrt(x) if x >= 0 else math.nan


def logarithm(x):
    return math.log(x) if x > 0 else -math.inf if x == 0 else math.nan


def exponential(x):
    return math.inf if x > 700 else math.exp(x)


def rounded(value, mode):
    """A Fraction as a whole number."""
    down, up = math.floor(value), math.ceil(value)
    inward, outward = (down, up) if value > 0 else (up, down)
    return {
        "FLOOR": down,
        "CEIL": up,
        "TRUNC": inward,
        "ODD": down if down % 2 else up,
        "ROUND": outward if abs(value - inward) >= Fraction(1, 2) else inward,
    }.get(mode, round(value))


def converted(value, dtype, mode="RINT"):
    if "int" in dtype:
        low, high = (-8, 7) if dtype == "int4" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
        return 0 if value != value else rounded(Fraction(min(max(value, low), high)), mode)
    if not math.isfinite(value):
        return value
    limits = finfo(dtype_of(dtype))
    step = Fraction(2) ** (int(limits.minexp) - limits.nmant)
    while abs(Fraction(value)) >= step * 2 ** (limits.nmant + 1):
        step *= 2 ** max(int(abs(Fraction(value)) / step).bit_length() - limits.nmant - 1, 1)
    return min(max(float(rounded(Fraction(value) / step, mode) * step), -float(limits.max)), float(limits.max))


# name: (operands, dtypes, formula). x and y are sources, s is the scalar, d the old destination, and t its dtype.
LANEWISE = {
    "add": ("xy", NUMBERS, operator.add),
    "sub": ("xy", NUMBERS, operator.sub),
    "mul": ("xy", NUMBERS, operator.mul),
    "div": ("xy", FLOATS, divide),
    "max": ("xy", NUMBERS, larger),
    "min": ("xy", NUMBERS, smaller),
    "bitwise_and": ("xy", BITS, operator.and_),
    "bitwise_or": ("xy", BITS, operator.or_),
    "add_relu": ("xyt", [*FLOATS, "int16"], lambda x, y, t: larger(stored(x + y, t), 0)),
    "sub_relu": ("xyt", [*FLOATS, "int16"], lambda x, y, t: larger(stored(x - y, t), 0)),
    "mul_add_dst": ("xyd", PRODUCTS, lambda x, y, d: stored(product(x, y) + d, FLOAT)),
    "fused_mul_add": ("xyd", FLOATS, lambda x, y, d: stored(product(d, x) + y, FLOAT)),
    "fused_mul_add_relu": ("xyd", FLOATS, lambda x, y, d: larger(stored(product(d, x) + y, FLOAT), 0)),
    "axpy": ("xsd", PRODUCTS, lambda x, s, d: stored(product(x, s) + d, FLOAT)),
    "adds": ("xs", NUMBERS, operator.add),
    "muls": ("xs", NUMBERS, operator.mul),
    "maxs": ("xs", NUMBERS, larger),
    "mins": ("xs", NUMBERS, smaller),
    "leaky_relu": ("xs", FLOATS, lambda x, s: x * s if x < 0 else x),
    "shift_left": ("xs", [*BITS, "int32", "uint32"], operator.lshift),
    "shift_right": ("xs", [*BITS, "int32", "uint32"], operator.rshift),
    "exp": ("x", FLOATS, exponential),
    "ln": ("x", FLOATS, logarithm),
    "abs": ("x", FLOATS, abs),
    "reciprocal": ("x", FLOATS, lambda x: divide(1, x)),
    "sqrt": ("x", FLOATS, root),
    "rsqrt": ("x", FLOATS, lambda x: divide(1, root(x))),
    "relu": ("x", [*FLOATS, "int32"], lambda x: larger(x, 0)),
    "bitwise_not": ("x", BITS, operator.invert),
    "add_deq_relu": ("xy", [("int32", HALF)], lambda x, y: max(converted(stored(x + y, "int32") / 4, HALF), 0)),
    "mul_cast": ("xyt", [(HALF, "int8"), (HALF, "uint8")], lambda x, y, t: converted(x * y, t)),
    **{
        name: (
            "xyt",
            [(FLOAT, HALF), (HALF, "int8"), ("int16", "int8")],
            lambda x, y, t, combine=combine: converted(larger(stored(combine(x, y), FLOAT), 0), t),
        )
        for name, combine in [("add_relu_cast", operator.add), ("sub_relu_cast", operator.sub)]
    },
}


def check_in_form(trial, name, form, strides, *arguments, **options):
    """End the call as `form` says, by position or by keyword."""
    if form.count is not None:
        ending = {"count": form.count}
    else:
        kind = asc.BinaryRepeatParams if len(strides) == 3 else asc.UnaryRepeatParams
        params = kind(*[pair[0] for pair in strides], *[pair[1] for pair in strides])
        ending = {"mask": form.mask, "repeat_times": form.repeats, "repeat_params": params}
    if trial.choice([True, False]):
        return trial.check(instruction(name), *arguments, **ending, **options)
    return trial.check(instruction(name), *arguments, *ending.values(), **options)


@model_of(*LANEWISE)
def lanewise(trial, name):
    operands, dtypes, formula = LANEWISE[name]
    dtype = trial.choice(dtypes)
    source_type, target_type = dtype if isinstance(dtype, tuple) else (dtype, dtype)
    dst, sources = trial.buffer(target_type), {role: trial.buffer(source_type) for role in "xy" if role in operands}
    form = trial.form(256 // max(dst.itemsize, sources["x"].itemsize))
    strides = {"d": trial.strides(form, dst, writing=True)} | {r: trial.strides(form, s) for r, s in sources.items()}
    scalar = trial.randint(0, 16) if "int" in source_type else trial.choice([0.1, -3, 700.5])
    for repeat, lane in form.lanes:
        values = {"s": stored(scalar, source_type), "t": target_type}
        for role, buffer in (sources | {"d": dst}).items():
            if role in operands:
                values[role] = buffer[buffer.at(repeat, lane, strides[role])]
        dst[dst.at(repeat, lane, strides["d"])] = formula(*[values[role] for role in operands])
    tolerance = (1e-3 if target_type == HALF else 1e-6) if name in ("exp", "ln", "rsqrt") else 0
    arguments = dst, *sources.values(), *[scalar] * ("s" in operands)
    options = {"tolerance": tolerance, "prepare": lambda real: asc.set_deq_scale(0.25)}
    check_in_form(trial, name, form, list(strides.values()), *arguments, **options)


R = ["RINT", "FLOOR", "CEIL", "ROUND", "TRUNC"]
CASTS = {
    **dict.fromkeys([("int4", HALF), ("int8", HALF), ("uint8", HALF), (HALF, FLOAT), ("bfloat16", FLOAT)], ("NONE",)),
    **dict.fromkeys([("int16", FLOAT), ("int32", "int16"), ("int32", "int64"), ("int64", "int32")], ("NONE",)),
    **{(FLOAT, target): R for target in [FLOAT, "bfloat16", "int16", "int32", "int64"]},
    **dict.fromkeys([(HALF, "int16"), (HALF, "int32"), ("bfloat16", "int32"), ("int64", FLOAT)], R),
    **{
        pair: [*R, "NONE"]
        for pair in [(HALF, "int4"), (HALF, "int8"), (HALF, "uint8"), ("int16", HALF), ("int32", FLOAT)]
    },
    (FLOAT, HALF): [*R, "NONE", "ODD"],
    ("int32", HALF): ["NONE"],
}
A5_CASTS = {
    **dict.fromkeys([("int8", "int32"), ("int16", "uint8"), ("uint32", "int16"), ("float8_e5m2", FLOAT)], ("NONE",)),
    **dict.fromkeys([(HALF, "bfloat16"), ("bfloat16", HALF)], R),
    (FLOAT, "float8_e4m3fn"): ["RINT"],
    ("int16", "int4"): ["NONE"],
}
HARD_FLOATS = [
    0.49999997,
    0.5 + 2**-12,
    1 + 2**-8,
    2**22 + 0.5,
    65519,
    65520,
    2**31,
    -(2**31),
    2**63,
    3.4e38,
    2**-25,
    -1e-40,
]


def check_cast(trial, source_type, target_type, mode):
    dst, src = (trial.buffer("uint8" if dtype == "int4" else dtype) for dtype in (target_type, source_type))
    if source_type == FLOAT:
        src.before[::5] = trial.rng.choice(HARD_FLOATS, src.before[::5].size)
    form = trial.form(256 // max(dst.itemsize, src.itemsize), together=1 + ("int4" in (source_type, target_type)))
    strides = [trial.strides(form, dst, writing=True), trial.strides(form, src)]
    if form.count is not None:
        strides = [
            (1, 2) if dtype == "int4" else pair for dtype, pair in zip((target_type, source_type), strides, strict=True)
        ]
    for repeat, lane in form.lanes:
        if source_type == "int4":
            value = (src[src.at(repeat, lane // 2, strides[1])] >> lane % 2 * 4 & 15 ^ 8) - 8
        else:
            value = src[src.at(repeat, lane, strides[1])]
        if source_type == target_type:
            result = rounded(Fraction(value), mode) if math.isfinite(value) else value
        else:
            result = converted(value / 4 if (source_type, target_type) == ("int32", HALF) else value, target_type, mode)
        if target_type == "int4":
            index = dst.at(repeat, lane // 2, strides[0])
            dst[index] = dst.after[index] | (result & 15) << 4 if lane % 2 else result & 15
        else:
            dst[dst.at(repeat, lane, strides[0])] = result

    def as_type(buffer, dtype):
        return Deferred(lambda real: real(buffer).reinterpret_cast(dtype))

    arguments = as_type(dst, target_type), as_type(src, source_type), asc.RoundMode[f"CAST_{mode}"]
    check_in_form(trial, "cast", form, strides, *arguments, prepare=lambda real: asc.set_deq_scale(0.25))


@model_of("cast")
def any_cast(trial, name):
    pair = trial.choice(list(CASTS))
    check_cast(trial, *pair, trial.choice(CASTS[pair]))


@model_of("cast_deq", "set_deq_scale")
def cast_deq(trial, name):
    signed, by_lane, later_half = (trial.choice([True, False]) for _ in range(3))
    target_type = "int8" if signed else "uint8"
    dst, src, table = trial.buffer(target_type), trial.buffer("int16"), trial.buffer("uint64")
    scales = [trial.choice([0.5, -0.125, 3]) for _ in range(16)]
    offsets = [trial.randint(-200, 200) for _ in range(16)]
    form = trial.form(128)
    strides = [trial.strides(form, src, writing=True), trial.strides(form, src)]
    for repeat, lane in form.lanes:
        which = lane % 16 * by_lane
        value = src[src.at(repeat, lane, strides[1])] * scales[which] + offsets[which]
        dst[dst.at(repeat, lane // 16 * 32 + 16 * later_half + lane % 16, strides[0])] = converted(value, target_type)
    if by_lane:
        for lane, (scale, offset) in enumerate(zip(scales, offsets, strict=True)):
            table.after[lane] = int(np.float32(scale).view(np.uint32)) | offset % 512 << 37 | signed << 46
            if form.lanes:
                table[lane]

    def prepare(real):
        if by_lane:
            asc.set_deq_scale(real(table), asc.VdeqInfo(scales, offsets, [signed] * 16))
        else:
            asc.set_deq_scale(scales[0], offsets[0], signed)

    check_in_form(
        trial, "cast_deq", form, strides, dst, src, is_vec_deq=by_lane, half_block=later_half, prepare=prepare
    )


RELATIONS = {
    "LT": operator.lt,
    "GT": operator.gt,
    "EQ": operator.eq,
    "LE": operator.le,
    "GE": operator.ge,
    "NE": operator.ne,
}


@model_of("compare", "compare_scalar")
def compare(trial, name):
    dtype = trial.choice([*FLOATS, "int32"])
    mode = "EQ" if dtype == "int32" else trial.choice(list(RELATIONS))
    dst, sources = trial.buffer("uint8"), [trial.buffer(dtype) for _ in range(1 + (name == "compare"))]
    width, repeats = 256 // sources[0].itemsize, trial.randint(0, 3)
    form = trial.choice([Form(width, [], width * repeats), Form(width, [], None, width, repeats)])
    strides = [trial.strides(form, source) for source in sources]
    for byte in range(repeats * width // 8):
        bits = 0
        for bit in range(8):
            values = [s[s.at(*divmod(8 * byte + bit, width), steps)] for s, steps in zip(sources, strides, strict=True)]
            bits |= RELATIONS[mode](*[*values, 0][:2]) << bit
        dst[byte] = bits
    check_in_form(trial, name, form, [(1, 8), *strides], dst, *[*sources, 0][:2], asc.CMPMODE[mode])


@model_of("select")
def select(trial, name):
    dtype, mode = trial.choice(FLOATS), trial.choice(list(asc.SelMode))
    dst, bits, src0, src1 = trial.buffer(dtype), trial.buffer("uint8"), trial.buffer(dtype), trial.buffer(dtype)
    form = trial.form(256 // dst.itemsize)
    strides = [trial.strides(form, dst, writing=True), trial.strides(form, src0), trial.strides(form, src1)]
    has_scalar = mode == asc.SelMode.VSEL_TENSOR_SCALAR_MODE
    for repeat, lane in form.lanes:
        place = lane if mode == asc.SelMode.VSEL_CMPMASK_SPR else repeat * form.width + lane
        byte = [bits[index] for index in range(place // 8 + 1)][-1]
        first = src0[src0.at(repeat, lane, strides[1])]
        second = 2.5 if has_scalar else src1[src1.at(repeat, lane, strides[2])]
        dst[dst.at(repeat, lane, strides[0])] = first if byte >> place % 8 & 1 else second
    check_in_form(trial, name, form, strides, dst, bits, src0, 2.5 if has_scalar else src1, mode)


@model_of("duplicate", "copy")
def fill_or_copy(trial, name):
    dtype = trial.choice([*NUMBERS, "bfloat16", "uint32"])
    dst, src = trial.buffer(dtype), trial.buffer(dtype)
    form = trial.form(256 // dst.itemsize)
    to, of = trial.strides(form, dst, writing=trial.choice([True, False])), trial.strides(form, src)
    for repeat, lane in form.lanes:
        dst[dst.at(repeat, lane, to)] = -7 if name == "duplicate" else src[src.at(repeat, lane, of)]
    strides = to if name == "duplicate" else [asc.CopyRepeatParams(to[0], of[0], to[1], of[1])]
    ending = [form.mask, form.repeats, *strides] if form.count is None else [form.count]
    trial.check(instruction(name), dst, -7 if name == "duplicate" else src, *ending)


def total(function):
    """`function`, with NaN outside its domain."""

    def safe(*values):
        try:
            return function(*values)
        except ValueError:
            return math.nan

    return safe


def digamma(x):
    return (math.lgamma(x + 1e-6) - math.lgamma(x - 1e-6)) / 2e-6


FUNCTIONS = {
    **{
        name: total(getattr(math, name))
        for name in ["sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"]
    },
    **{name: total(getattr(math, name)) for name in ["asinh", "acosh", "atanh", "log", "erf", "erfc", "lgamma"]},
    "ceil": math.ceil,
    "floor": math.floor,
    "trunc": math.trunc,
    "round": round,
    "digamma": digamma,
    "frac": lambda x: math.modf(x)[0],
    "sign": lambda x: (x > 0) - (x < 0),
}


@model_of(*[f"adv.{name}" for name in [*FUNCTIONS, "exp", "power", "xor", "axpy", "quant", "swiglu"]])
def advanced(trial, name):
    short = name.removeprefix("adv.")
    dtype = trial.choice({"xor": BITS, "power": [*FLOATS, "int32"]}.get(short, FLOATS))
    halves = trial.rng.integers(-6, 6, 999) + trial.rng.choice([0.5, 0.3, 0.85], 999)
    dst, x = trial.buffer("int8" if short == "quant" else dtype), trial.buffer(dtype, halves)
    y, degree = trial.buffer(dtype, trial.rng.integers(0, 9, 999)), trial.choice([0, 2, 15])
    count = trial.randint(0, 150)

    def taylor(value):
        return math.exp(math.floor(value)) * sum((value % 1) ** n / math.factorial(n) for n in range(degree + 1))

    arguments, formula = {
        "exp": ([count, degree], lambda i: taylor(x[i]) if degree else math.exp(x[i])),
        "power": ([y, count], lambda i: x[i] ** y[i]),
        "xor": ([y, count], lambda i: x[i] ^ y[i]),
        "axpy": ([1.5, count], lambda i: product(x[i], 1.5) + dst[i]),
        "swiglu": ([y, 1.5, None, count], lambda i: x[i] * y[i] / (1 + math.exp(-1.5 * y[i]))),
        "quant": ([30, 0.5, count], lambda i: converted(stored(stored(x[i] * 30, dtype) + 0.5, dtype), "int8")),
    }.get(short, ([count], lambda i: FUNCTIONS[short](x[i])))
    for index in range(count):
        dst[index] = formula(index)
    trial.check(instruction(name), dst, x, *arguments, tolerance=1e-3 if dtype == HALF else 1e-6)
