"""Reductions, gathers, transposes, sorts and layers, modelled in plain Python."""

import itertools
import math

import numpy as np

from pyshmem.device import asc
from support.vector_models.trials import FLOAT, HALF, Deferred, instruction, model_of, stored

FLOATS, MOVABLE = [HALF, FLOAT], [HALF, FLOAT, "int16", "uint32", "bfloat16"]
MASKS = ("mask", "bits")


def added(a, b, dtype):
    exact = a + b
    return stored(min(max(exact, -65504), 65504) if dtype == HALF and math.isfinite(exact) else exact, dtype)


def tree_sum(values, dtype):
    while len(values) > 1:
        values = [added(a, b, dtype) for a, b in itertools.zip_longest(values[::2], values[1::2], fillvalue=0)]
    return values[0]


def best(name, values):
    """The key and value of the first NaN, or else of the first extreme."""
    nans = [item for item in values.items() if item[1] != item[1]]
    return nans[0] if nans else (max if name.endswith("max") else min)(values.items(), key=lambda item: item[1])


def reduced(name, values, lanes, dtype):
    return tree_sum([values.get(lane, 0) for lane in lanes], dtype) if "sum" in name else best(name, values)[1]


def scores(trial, dtype):
    values = trial.choice([None, None, trial.rng.choice([60000, -30000, 100], 999), [-np.inf], [np.inf]])
    return trial.buffer(dtype, values, specials=trial.choice([True, False]))


@model_of(*[f"{scope}_reduce_{what}" for scope in ("block", "whole") for what in ("sum", "max", "min")])
@model_of("pair_reduce_sum", "repeat_reduce_sum")
def by_groups(trial, name):
    dtype, scope = trial.choice(FLOATS), name.split("_")[0]
    dst, src = trial.buffer(dtype), scores(trial, dtype)
    form, order = trial.form(256 // dst.itemsize, MASKS), trial.choice(list(asc.ReduceOrder))
    strides, stride = trial.strides(form, src), trial.randint(0, 3)
    size = {"block": src.per_block, "pair": 2}.get(scope, form.width)
    has_order = scope == "whole" and "sum" not in name
    for repeat, group in itertools.product(range(form.repeats), range(form.width // size)):
        values = {lane: src[src.at(repeat, lane, strides)] for lane in form.lanes_of(repeat) if lane // size == group}
        if has_order:
            index, value = best(name, values)
            fields = {
                "VALUE_INDEX": "vi",
                "INDEX_VALUE": "iv",
                "ONLY_VALUE": "v",
                "ONLY_INDEX": "i0"[: 4 // dst.itemsize],
            }
            fields = fields[order.name.removeprefix("ORDER_")]
            for place, field in enumerate(fields, repeat * stride * len(fields)):
                if field == "v":
                    dst[place] = value
                else:
                    dst.set_bits(place, index if field == "i" else 0)
        elif values:
            lanes = range(group * size, (group + 1) * size)
            dst[repeat * stride * form.width // size + group] = reduced(name, values, lanes, dtype)
    arguments = {
        "whole": [form.mask, form.repeats, stride, *strides, *[order] * has_order],
        "repeat": [form.repeats, form.mask, 0, strides[0], stride, strides[1]],
    }.get(scope, [form.repeats, form.mask, stride, *strides])
    trial.check(instruction(name), dst, src, *arguments)


@model_of("reduce_sum", "reduce_max", "reduce_min")
def everything(trial, name):
    dtype = trial.choice(FLOATS)
    dst, src, scratch = trial.buffer(dtype), scores(trial, dtype), trial.buffer(dtype)
    form, with_index = trial.form(256 // dst.itemsize), name != "reduce_sum" and trial.choice([True, False])
    strides = 1, trial.strides(form, src)[1]
    values = {place: src[src.at(*place, strides)] for place in form.lanes}
    if values and name == "reduce_sum":
        sums = [tree_sum([values.get((r, n), 0) for n in range(form.width)], dtype) for r in range(form.repeats)]
        in_turn = [*itertools.accumulate(sums, lambda a, b: added(a, b, dtype))][-1]
        dst[0] = tree_sum(sums, dtype) if form.count is None else in_turn
    elif values:
        place, dst[0] = best(name, values)
        if with_index:
            dst.set_bits(1, src.at(*place, strides))
    ending = [form.mask, form.repeats, strides[1]] if form.count is None else [form.count]
    trial.check(instruction(name), dst, src, scratch, *ending, *[True] * with_index)


@model_of("get_reduce_repeat_sum_spr")
def sum_out_of_its_register(trial, name):
    dtype, count = trial.choice(FLOATS), trial.randint(1, 200)
    dst, src, scratch = trial.buffer(dtype), trial.buffer(dtype, trial.rng.integers(-9, 10, 200)), trial.buffer(dtype)
    dst[0] = total = sum(src[index] for index in range(count))  # exact in any order

    def add_and_ask(*tensors):
        asc.reduce_sum(*tensors, count)
        return asc.get_reduce_repeat_sum_spr(asc.DataType.of(dtype))

    assert trial.check(add_and_ask, dst, src, scratch) == total


@model_of("create_vec_index")
def counting(trial, name):
    dst, first = trial.buffer(trial.choice([*FLOATS, "int16", "int32"])), trial.randint(-1000, 1000)
    form = trial.form(256 // dst.itemsize)
    strides = trial.strides(form, dst, writing=True)
    for repeat, lane in form.lanes:
        dst[dst.at(repeat, lane, strides)] = first + repeat * form.width + lane
    ending = [form.mask, form.repeats, *strides] if form.count is None else [form.count]
    trial.check(asc.create_vec_index, dst, first, *ending)


@model_of("interleave")
def interleave(trial, name):
    dtype, count = trial.choice([*MOVABLE, "int8", "int64"]), 2 * trial.randint(0, 150)
    targets, sources = ([trial.buffer(dtype) for _ in range(2)] for _ in range(2))
    for place in range(2 * count):
        targets[place // count][place % count] = sources[place % 2][place // 2]
    trial.check(asc.interleave, *targets, *sources, count)


@model_of("de_interleave")
def de_interleave(trial, name):
    dtype, count = trial.choice([*MOVABLE, "int8", "int64"]), 2 * trial.randint(0, 150)
    targets, sources = ([trial.buffer(dtype) for _ in range(many)] for many in (2, trial.randint(1, 2)))
    for place in range(len(sources) * count):
        targets[place % 2][place // 2] = sources[place // count][place % count]
    trial.check(asc.de_interleave, *targets, *sources, count)


@model_of("gather", "scatter")
def gather_or_scatter(trial, name):
    dtype = trial.choice(MOVABLE)
    dst, src = trial.buffer(dtype), trial.buffer(dtype)
    offsets, base = trial.buffer("uint32", trial.rng.permutation(1000) * dst.itemsize), trial.randint(0, 9)
    form = trial.form(256 // dst.itemsize)
    strides = 1, trial.strides(form, dst, writing=True)[1]
    for repeat, lane in form.lanes:
        near, far = dst.at(repeat, lane, strides), base + offsets[repeat * form.width + lane] // dst.itemsize
        dst[near if name == "gather" else far] = src[far if name == "gather" else near]
    ending = [form.mask, form.repeats, strides[1]] if form.count is None else [form.count]
    trial.check(instruction(name), dst, src, offsets, base * dst.itemsize, *ending)


@model_of("brcb", "gatherb")
def blockwise(trial, name):
    dtype = trial.choice(MOVABLE)
    dst, src, offsets = trial.buffer(dtype), trial.buffer(dtype), trial.buffer("uint32", trial.rng.permutation(99) * 32)
    form = trial.form(256 // dst.itemsize, MASKS)
    strides = trial.strides(form, dst, writing=True)
    for repeat, lane in itertools.product(range(form.repeats), range(form.width)):
        block, within = divmod(repeat * form.width + lane, dst.per_block)
        dst[dst.at(repeat, lane, strides)] = src[block if name == "brcb" else offsets[block] // src.itemsize + within]
    if name == "brcb":
        trial.check(asc.brcb, dst, src, form.repeats, asc.BrcbRepeatParams(*strides))
    else:
        trial.check(asc.gatherb, dst, src, offsets, form.repeats, asc.GatherRepeatParams(*strides))


@model_of("gather_mask", "get_gather_mask_remain_count")
def gather_mask(trial, name):
    dtype, pattern, counting = trial.choice(MOVABLE), trial.randint(-3, 7), trial.choice([True, False])
    dst, src = trial.buffer(dtype), trial.buffer(dtype)
    bits = trial.buffer("uint8")
    width, repeats, kept = trial.randint(1, 200) if counting else 256 // src.itemsize, trial.randint(1, 3), 0
    strides, bits_stride = (trial.randint(0, 2), trial.randint(0, 20)), trial.randint(0, 2)
    for repeat, lane in itertools.product(range(repeats), range(width)):
        if pattern <= 0:
            is_kept = bits[32 * repeat * bits_stride + lane // 8] >> lane % 8 & 1
        else:
            is_kept = pattern == 7 or (lane % 2 == pattern - 1 if pattern < 3 else lane % 4 == pattern - 3)
        if is_kept:
            dst[kept], kept = src[src.at(repeat, lane, strides)], kept + 1

    def call(*arguments):
        return asc.gather_mask(*arguments), asc.get_gather_mask_remain_count()

    given = pattern if pattern > 0 else Deferred(lambda real: real(bits).reinterpret_cast(f"uint{8 * src.itemsize}"))
    params = asc.GatherMaskParams(strides[0], repeats, strides[1], bits_stride)
    assert trial.check(call, dst, src, given, counting, width * counting, params) == (kept, kept)


@model_of("bilinear_interpolation")
def bilinear_interpolation(trial, name):
    dst, src, weights, scratch = trial.buffer(HALF), trial.buffer(HALF), trial.buffer(HALF), trial.buffer("uint8")
    offsets = trial.buffer("uint32", trial.rng.permutation(99) * 32)
    form, terms, by_block = trial.form(128, MASKS), trial.randint(1, 3), trial.choice([True, False])
    block_stride = trial.randint(1, 2)
    for block in range(8 * terms * form.repeats):
        offsets[block]
    for row, lane in form.lanes:
        total = 0
        for repeat in range(row * terms, (row + 1) * terms):
            block = 8 * repeat + lane // 16
            product = src[offsets[block] // 2 + lane % 16] * weights[block if by_block else repeat]
            total = stored(total + stored(product, HALF), HALF)
        dst[row * 272 + dst.at(0, lane, (block_stride, 0))] = total
    arguments = form.mask, terms, by_block, block_stride, 272, form.repeats, scratch
    trial.check(asc.bilinear_interpolation, dst, src, offsets, weights, *arguments)


@model_of("transpose")
def transpose(trial, name):
    kind = trial.choice(["plain", "ND2ND_B16", "NCHW2NHWC", "NHWC2NCHW"])
    dtype = trial.choice([HALF, "int16"] + [FLOAT, "uint8"] * ("C" in kind))
    dst, src, scratch = trial.buffer(dtype), trial.buffer(dtype), trial.buffer("uint8")
    n, c, h, w = (trial.randint(1, 2), trial.randint(1, 5), 4, 8) if "C" in kind else (1, 1, 16, 16)
    for image, channel, y, x in itertools.product(*map(range, (n, c, h, w))):
        planar, packed = ((image * c + channel) * h + y) * w + x, ((image * h + y) * w + x) * c + channel
        to, of = {"NCHW2NHWC": (packed, planar), "NHWC2NCHW": (planar, packed)}.get(kind, (16 * x + y, 16 * y + x))
        dst[to] = src[of]
    ending = (
        [] if kind == "plain" else [scratch, asc.TransposeParamsExt(n, c, h, w, asc.TransposeType[f"TRANSPOSE_{kind}"])]
    )
    trial.check(asc.transpose, dst, src, *ending)


@model_of("trans_data_to_5hd")
def trans_data_to_5hd(trial, name):
    dtype, spelling = trial.choice([HALF, FLOAT, "int8"]), trial.choice(["tensors", "addresses", "table"])
    dst, src, tables = trial.buffer(dtype), trial.buffer(dtype), [trial.buffer("uint64") for _ in range(2)]
    to, of = (trial.rng.permutation(16).tolist() for _ in range(2))
    params = asc.TransDataTo5HDParams(
        trial.choice([0, 1]), trial.choice([0, 1]), trial.randint(0, 3), 16, trial.randint(0, 20)
    )
    length = min(src.per_block, 16)
    for repeat in [1] if params.repeat_times == 1 else range(params.repeat_times):
        for row, column in itertools.product(range(16), range(length)):
            block, within = divmod(16 * column + row, length)
            read = (of[row] + repeat * params.src_rep_stride) * src.per_block + column
            written = (to[block] + repeat * 16) * dst.per_block + within
            upper = 16 * (dtype == "int8")
            dst[written + upper * params.dst_high_half] = src[read + upper * params.src_high_half]

    def listed(buffer, blocks, table):
        def build(real):
            tensors = [real(buffer)[block * buffer.per_block] for block in blocks]
            if spelling != "table":
                return tensors if spelling == "tensors" else [tensor.get_phy_addr() for tensor in tensors]
            for index, tensor in enumerate(tensors):
                real(table).set_value(index, tensor.get_phy_addr())
                table[index]
                table.after[index] = buffer.address + 32 * blocks[index]
            return real(table)

        return Deferred(build)

    trial.check(asc.trans_data_to_5hd, listed(dst, to, tables[0]), listed(src, of, tables[1]), params)


@model_of("sort32", "sort")
def sort(trial, name):
    dtype, repeats, fully = trial.choice(FLOATS), trial.randint(0, 3), name == "sort" and trial.choice([True, False])
    dst, src, indices = trial.buffer("uint32"), trial.buffer(dtype, specials=False), trial.buffer("uint32")
    order = sorted(range(32 * repeats), key=lambda index: (0 if fully else index // 32, -src[index]))
    for place, index in enumerate(order):
        dst[2 * place], dst[2 * place + 1] = int(src.before.view(f"u{src.itemsize}")[index]), indices[index]
    ending = [trial.buffer(dtype), repeats, fully] if name == "sort" else [repeats]
    trial.check(instruction(name), Deferred(lambda real: real(dst).reinterpret_cast(dtype)), src, indices, *ending)


@model_of("mrg_sort", "mrg_sort4", "get_mrg_sort_result")
def merge(trial, name):
    dtype, used, suspends = trial.choice(FLOATS), trial.randint(2, 4), trial.choice([True, False])
    dst, queues = trial.buffer(dtype), [trial.buffer(dtype, specials=False) for _ in range(4)]
    size, score = (8, 4) if name == "mrg_sort4" else (8 // dst.itemsize, 0)
    repeats = trial.randint(1, 2) if used == 4 and not suspends else 1
    lengths = [trial.randint(1, 12) for _ in range(4)] if repeats == 1 else [8] * 4
    for start in range(0, repeats * 32 * size, 32 * size):
        records = []
        for queue, length in zip(queues[:used], lengths, strict=False):
            if trial.choice([True, True, False]):
                queue.before[start + score :: size][:length][::-1].sort()
            records.append([[queue[start + n * size + field] for field in range(size)] for n in range(length)])
        place = start
        while (all if suspends else any)(records):
            for value in max(filter(None, records), key=lambda left: left[0][score]).pop(0):
                dst[place], place = value, place + 1

    def call(dst, *tensors):
        sources, info = asc.MrgSortSrcList(dtype, *tensors), asc.MrgSort4Info(lengths, suspends, 2**used - 1, repeats)
        if name == "get_mrg_sort_result":
            asc.mrg_sort(dst, sources, lengths, [0] * 4, 2**used - 1, repeats, suspends)
        else:
            instruction(name)(dst, sources, info)
        return asc.get_mrg_sort_result()

    taken = [length - len(left) for length, left in zip(lengths, records, strict=False)]
    assert trial.check(call, dst, *queues[:used]) == (*taken, 0, 0)[:4]


@model_of("proposal_concat", "proposal_extract", "rp_sort16")
def proposals(trial, name):
    dtype, repeats, field = trial.choice(FLOATS), trial.randint(0, 3), trial.randint(0, 5)
    dst, src = trial.buffer(dtype), trial.buffer(dtype, specials=False)
    for place in range(16 * repeats):
        if name == "proposal_concat":
            dst[8 * place + field] = src[place]
        elif name == "proposal_extract":
            dst[place] = src[8 * place + field]
        else:
            taken = sorted(range(16 * repeats), key=lambda index: (index // 16, -src[8 * index + 4]))[place]
            for part in range(8):
                dst[8 * place + part] = src[8 * taken + part]
    trial.check(instruction(name), dst, src, repeats, *[field] * (name != "rp_sort16"))


@model_of("adv.concat")
def concat(trial, name):
    dtype = trial.choice(FLOATS)
    dst, src, scratch = (trial.buffer(dtype) for _ in range(3))
    repeats = trial.randint(1, 4)
    for index in range(16 * repeats):
        dst[index] = src[index]
    trial.check(asc.adv.concat, dst, src, scratch, repeats, prepare=lambda real: real(src).set_size(16 * repeats))


@model_of("adv.extract")
def extract(trial, name):
    dtype, repeats = trial.choice(FLOATS), trial.randint(0, 3)
    values, indices, records = trial.buffer(dtype), trial.buffer("uint32"), trial.buffer("uint32")
    for index in range(32 * repeats):
        values.set_bits(index, records[2 * index] % 256**values.itemsize)
        indices[index] = records[2 * index + 1]
    trial.check(asc.adv.extract, values, indices, Deferred(lambda real: real(records).reinterpret_cast(dtype)), repeats)


@model_of("adv.softmax", "adv.rmsnorm")
def rowwise(trial, name):
    dtype, rows, pitch = trial.choice(FLOATS), trial.randint(1, 4), 16 * trial.randint(1, 3)
    dst, src, gamma = (trial.buffer(dtype, specials=False) for _ in range(3))
    sums, maxima = (trial.buffer(trial.choice([dtype, FLOAT])) for _ in range(2))
    length = trial.choice([pitch, trial.randint(1, pitch)])
    for row in range(rows):
        values = [src[row * pitch + column] for column in range(length)]
        powers = [math.exp(value - max(values)) for value in values]
        for column, value in enumerate(values):
            if name == "adv.softmax":
                dst[row * pitch + column] = powers[column] / sum(powers)
            else:
                dst[row * pitch + column] = (
                    value / math.sqrt(sum(v * v for v in values) / length + 0.25) * gamma[column]
                )
        for buffer, value in [(sums, sum(powers)), (maxima, max(values))] if name == "adv.softmax" else []:
            for column in range(buffer.per_block):
                buffer[row * buffer.per_block + column] = value

    def prepare(real):
        if length != pitch:
            real(src).set_shape_info(asc.ShapeInfo([1, rows, pitch], [1, rows, length]))

    if name == "adv.softmax":
        arguments = sums, maxima, src, asc.adv.SoftmaxTiling(src_m=rows, src_k=pitch)
    else:
        arguments = (
            src,
            gamma,
            0.25,
            asc.adv.RmsNormTiling(b_length=1, s_length=rows, h_length=pitch, original_h_length=length),
        )
    trial.check(instruction(name), dst, *arguments, tolerance=1e-3 if dtype == HALF else 1e-5, prepare=prepare)
