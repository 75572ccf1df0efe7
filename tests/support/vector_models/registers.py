"""The calls that set a register or count bytes, modelled through the instructions that they steer."""

from pyshmem.device import asc
from support.vector_models.trials import FLOAT, HALF, model_of, on_a_core


@model_of("set_vector_mask", "reset_mask", "set_mask_count", "set_mask_norm")
def mask_register(trial, name):
    dtype = trial.choice([HALF, FLOAT])
    dst, src = trial.buffer(dtype), trial.buffer(dtype)
    width, is_counting = 256 // dst.itemsize, name == "set_mask_count"
    form = trial.form(width, ("count",) if is_counting else ("mask", "bits"))
    strides = [trial.strides(form, dst, writing=True), trial.strides(form, src)]
    lanes = [divmod(index, width) for index in range(form.repeats * width)] if name == "reset_mask" else form.lanes
    for repeat, lane in lanes:
        dst[dst.at(repeat, lane, strides[0])] = abs(src[src.at(repeat, lane, strides[1])])

    def set_register(_):
        if name in ("set_mask_count", "set_mask_norm"):
            asc.set_mask_count()
            asc.set_vector_mask(form.count or 0, dtype=dtype, mode=asc.MaskMode.COUNTER)
        if name == "set_mask_norm":
            asc.set_mask_norm()
        if not is_counting:
            words = form.mask[::-1] if isinstance(form.mask, list) else [form.mask]
            asc.set_vector_mask(*words, dtype=dtype, mode=asc.MaskMode.NORMAL)
        if name == "reset_mask":
            asc.reset_mask()

    params = asc.UnaryRepeatParams(strides[0][0], strides[1][0], strides[0][1], strides[1][1])
    repeats = 1 if is_counting else form.repeats
    trial.check(asc.abs, dst, src, asc.MASK_PLACEHOLDER, repeats, params, is_set_mask=False, prepare=set_register)


@model_of("get_cmp_mask")
def comparison_out_of_its_register(trial, name):
    dst, left, right = trial.buffer("uint8"), trial.buffer(HALF), trial.buffer(HALF)
    for byte in range(16):
        dst[byte] = sum((left[8 * byte + bit] < right[8 * byte + bit]) << bit for bit in range(8))

    def compare_and_store(dst, left, right):
        asc.compare(left, right, asc.CMPMODE.LT, 128, asc.BinaryRepeatParams())
        asc.get_cmp_mask(dst)

    trial.check(compare_and_store, dst, left, right)


@model_of("set_cmp_mask")
def bits_through_the_compare_register(trial, name):
    dst, src, start = trial.buffer("uint8"), trial.buffer("uint8"), 16 * trial.randint(0, 9)
    for byte in range(16):
        dst[byte] = src[start + byte]

    def load_and_store(dst, src):
        asc.set_cmp_mask(src[start:])
        asc.get_cmp_mask(dst)

    trial.check(load_and_store, dst, src)


@model_of("get_sort_len", "get_sort_offset")
def elements_in_eight_byte_records(trial, name):
    records, (dtype, per_record) = trial.randint(0, 8160), trial.choice([(asc.half, 4), (asc.float32, 2)])
    sizes = []
    on_a_core(lambda: sizes.append(getattr(asc, name)(records, dtype)))
    assert sizes == [records * per_record]
