"""What PyPTO's compiler takes for a constant, and where its code differs from what a kernel seems to say."""

import numpy as np
import pytest
from support.hardware import breaks, twins
from support.tiles import Space, numbers, operands, result_of, staged, tile

from pyshmem.device import pypto as pl
from pyshmem.errors import OutOfBounds

pytestmark = pytest.mark.filterwarnings("error")
I32, F16, F32 = pl.DT_INT32, pl.DT_FP16, pl.DT_FP32
HALF = 1 / np.sqrt(4)
both_modes = pytest.mark.parametrize("mode", ["simd", "simt"])


def under_a_constant_if(one):
    n = 1
    if pl.constexpr(HALF > 0):
        n = 2
    return n


def annotated(one):
    n: pl.DT_INT32 = 2
    return n


def typed(one):
    return -pl.const(-5, I32) // 2


def from_numpy(one):
    return HALF * 4


def before_a_loop(one):
    n = 2
    first = n
    for _ in pl.range(2):
        n += 1
    return first


def inside_a_branch(one):
    n = 1
    if one > 0:
        n = 2
        inner = n
    return inner


def in_a_comprehension(one):
    return sum([2**i for i in range(4) if 0 < i < 2])


def after_a_branch(one):
    n = 1
    if not one - 1 and True:
        n = 2
    return n


def after_a_membership_test(one):
    n = 1
    if one in pl.range(-1, 2):
        n = 2
    return n


def after_a_loop(one):
    n = 1
    while n < 2:
        n = 2
    return n


def in_a_later_turn(one):
    n = 1
    for _ in pl.range(2):
        last = n
        n = 2
    return last


def picked(one):
    return 2 if one > 0 else 3


CONSTANTS = [under_a_constant_if, annotated, typed, from_numpy, before_a_loop, inside_a_branch, in_a_comprehension]
RUNTIME_VALUES = [after_a_branch, after_a_membership_test, after_a_loop, in_a_later_turn, picked]


@both_modes
@pytest.mark.parametrize("two", CONSTANTS + RUNTIME_VALUES)
def test_only_a_constant_folds_as_in_python_and_may_be_used_in_a_power_or_in_constexpr(two, mode):
    def quotient(one):
        return -7 // two(one)

    def power(one):
        return two(one) ** 3

    def condition(one):
        return 5 if pl.constexpr(two(one) == 2) else 6

    assert result_of(quotient, mode) == (-4 if two in CONSTANTS else -3)
    for function, expected in (power, 8), (condition, 5):
        with breaks(*() if two in CONSTANTS else ["pypto-refused"]):
            assert result_of(function, mode) == expected


@twins("pypto-refused")
def test_constexpr_must_be_the_whole_condition(fixed):
    def function(one):
        if fixed:
            return 1 if pl.constexpr(not False) else 0
        return 1 if not pl.constexpr(False) else 0

    assert result_of(function) == 1


@twins("pypto-refused")
def test_a_function_may_assert_only_if_python_can_run_it(fixed):
    def doubled(n):
        assert n > 0
        return 2 * n

    def function(one):
        return doubled(1 if fixed else one)

    assert result_of(function) == 2


def with_sums(step, shape=(32, 32)):
    """`step(c, acc, words)` is given 16 times the identity in Acc, and the words of a scale of 0.5."""

    @pl.jit
    def kernel(a, words, c):
        with pl.section_cube():
            acc = tile((32, 32), F32, 4, Space.Acc)
            pl.matmul(acc, *operands(a, a, 0))
            step(c, acc, words)
        with pl.section_vector():
            pass

    kernel(4 * np.eye(32, dtype=np.float32), np.full(32, 0x3F000000), c := np.zeros(shape, np.float16))
    return c


@pytest.mark.parametrize("two", [*CONSTANTS, lambda one: pl.const(2.0, F16), lambda one: np.float64(2)])
def test_a_constant_scale_is_the_factor_itself(two):
    def step(c, acc, words):
        pl.store(c, acc, [0, 0], scale=two(pl.get_block_num()))

    assert (with_sums(step) == 32 * np.eye(32)).all()


def test_an_integer_scale_at_a_run_time_index_holds_the_bits_of_a_float():
    def step(c, acc, words):
        pl.store(c, acc, [0, 0], scale=[0, 0x40000000][pl.get_block_num()])

    assert (with_sums(step) == 32 * np.eye(32)).all()


@twins("pypto-ignored")
def test_a_store_with_a_scaling_tile_gets_its_order_only_from_another_access(fixed):
    def step(c, acc, words):
        pl.store(c, acc, [0, 0, 0], scale=staged(words, (1, 32), 5, Space.Scaling), order=[0, 2])
        if fixed:
            pl.store(c, acc, [0, 1, 0], order=[0, 2])

    assert (with_sums(step, (32, 2, 32))[:, 0] == 8 * np.eye(32)).all()


@pytest.mark.parametrize(
    ("mistake", "twin"),
    [
        (
            lambda acc: pl.move(tile((16, 32), F16, 7), acc, acc_to_vec_mode=pl.AccToVecMode.DualModeSplitM, scale=0.5),
            lambda acc: pl.move(tile((32, 32), F16, 7), acc, acc_to_vec_mode=pl.AccToVecMode.SingleModeVec1, scale=0.5),
        ),
        (
            lambda acc: pl.move(tile((32, 32), F16, 7, Space.Mat), acc),
            lambda acc: pl.move(tile((64, 32), F16, 7, Space.Mat), acc, [0, 0]),
        ),
        (
            lambda acc: pl.move(tile((32, 32), F32, 7), acc, phase=pl.STPhase.Unspecified),
            lambda acc: pl.move(tile((32, 32), F32, 7), acc),
        ),
    ],
)
def test_the_compiler_refuses_some_moves_from_acc(mistake, twin):
    with breaks("pypto-refused"):
        with_sums(lambda c, acc, words: mistake(acc))
    with breaks():
        with_sums(lambda c, acc, words: twin(acc))


@pytest.mark.parametrize("kind", ["kernel", "threads"])
@pytest.mark.parametrize(
    ("bounds", "is_obeyed"),
    [
        ((3, -1, -1), True),
        ((3, -1, -2), True),
        ((-3, -1, 1), True),
        ((3, 0, -1), False),
        ((4, -1, -2), False),
        ((2, 4, -1), False),
        ((-1, 2, 1), False),
        ((0, -2, 1), False),
    ],
)
def test_a_range_counts_with_unsigned_numbers_on_hardware(bounds, is_obeyed, kind):
    start, stop, step = bounds

    @pl.jit(mode="simt" if kind == "threads" else "simd")
    def kernel(out: pl.Ptr[I32]):
        total = 0
        for i in pl.range(start + (0 * pl.simt.thread_idx().x if kind == "threads" else 0), stop, step):
            total = total * 10 + i + 5
        out[pl.simt.thread_idx().x if kind == "threads" else 0] = total

    with breaks(*() if is_obeyed else ["pypto-ignored"]):
        (kernel[1, 2] if kind == "threads" else kernel)(out := np.zeros(2, np.int32))
    assert out[0] == int("0" + "".join(str(i + 5) for i in range(*bounds)))


@twins("pypto-ignored")
def test_the_layout_dn_does_not_matter_for_a_batch_of_rows(fixed):
    shape = [4, 1 if fixed else 2, 8]

    @pl.jit
    def kernel(x: pl.Tensor[shape, F32, pl.DN]):
        x[2, 0, 0] = 1

    kernel(x := np.zeros(shape, np.float32))
    assert x[2, 0, 0] == 1


@both_modes
@pytest.mark.parametrize("is_array", [False, True])
@twins("narrowed-integer")
def test_a_field_of_a_struct_loses_high_bits(is_array, mode, fixed):
    def function(one):
        record, value = pl.struct("S", n=one, many=[one, one]), one + (4 if fixed else 2**32 + 4)
        if is_array:
            record.many[1] = value
            return record.many[1]
        record.n = value
        return record.n

    assert result_of(function, mode) == 5


@twins("narrowed-integer")
def test_only_the_threads_that_assign_to_a_field_can_narrow_it(fixed):
    @pl.jit(mode="simt")
    def kernel(out: pl.Ptr[pl.DT_INT64], one: I32):
        t = pl.simt.thread_idx().x
        record = pl.struct("S", n=one)
        if t < (1 if fixed else 2):
            record.n = t * 2**32 + 5
        out[t] = record.n

    kernel[1, 3](out := np.zeros(3, np.int64), 1)
    assert out.tolist() == [5, 1 if fixed else 5, 1]


def in_range(n):
    assert 0 < n <= 128
    return 2 * n


def from_a_dict(n):
    return first_of({"n": n})


def first_of(options):
    return 2 * options["n"] if 0 < options["n"] < 9 else 0


def require_positive(n):
    assert n > 0


def through_another(n):
    require_positive(n)
    return 2 * n


@pytest.mark.parametrize("helper", [in_range, through_another, from_a_dict])
@twins("pypto-refused")
def test_nothing_is_refused_in_a_call_that_is_left_to_python(helper, fixed):
    def function(one):
        return helper(1 if fixed else one)

    assert result_of(function) == 2


@both_modes
@twins("pypto-ignored")
def test_the_variable_of_a_loop_is_unsigned_in_a_condition(mode, fixed):
    def function(one):
        count = 0
        for i in pl.range(4):
            before = i - one
            if before >= 0 and before < 4:
                count += 10
            if fixed:
                count += 1 if i >= one else 0
            elif before >= 0:
                count += 1
        return count

    assert result_of(function, mode) == 33


@twins("pypto-ignored")
def test_a_membership_test_needs_a_rising_range(fixed):
    def function(one):
        return 1 if one in (pl.range(4) if fixed else pl.range(3, -1, -1)) else 0

    assert result_of(function) == 1


def test_an_annotation_leaves_the_type_as_it_is():
    def wide(one):
        n: pl.DT_INT32 = one * 2**20
        return n * n

    def narrow(one):
        n: pl.DT_INT64 = one * pl.const(2**16, I32)
        return n * n

    def half(one):
        n: pl.DT_FP16 = one * 2049.0
        return n

    with breaks():
        assert (result_of(wide), result_of(narrow)) == (2**40, 0)
    with breaks("pypto-ignored"):
        assert result_of(half) == 2049


@pytest.mark.parametrize("use", ["sum", "store", "tile"])
@pytest.mark.parametrize(("small", "is_kept"), [(1e-8, False), (2**-16, False), (1e-6, True), (2**-10, True)])
def test_a_float_constant_keeps_six_decimals_but_an_argument_keeps_all(use, small, is_kept):
    @pl.jit
    def kernel(out, zero: F32, given: F32):
        value = given if pl.constexpr(is_argument) else pl.const(small / 1024, F32) * 1024
        if use == "tile":
            row = tile((1, 8), F32, 0)
            pl.expands(row, value)
            pl.store(out, row, [0, 0])
        else:
            out[0, 0] = zero + value if use == "sum" else value

    for is_argument in False, True:
        with breaks(*() if is_kept or is_argument else ["pypto-ignored"]):
            kernel(out := np.zeros((1, 8), np.float32), 0.0, small)
        assert out[0, 0] == np.float32(small)


@twins("pypto-ignored")
def test_the_cores_of_one_kind_share_the_strides_of_a_tensor(fixed):
    @pl.jit
    def kernel(x, y):
        row, block = tile((1, 8), F32, 0), pl.get_block_idx()
        pl.load(row, x, [1, 0, 0], order=[0, 2] if block == 0 else [1, 2])
        pl.store(y, row, [block, 0])

    kernel[2](x := numbers((8, 1 if fixed else 2, 8), F32), y := np.zeros((2, 8), np.float32))
    assert (y == x[1, 0]).all()


@pytest.mark.parametrize("kind", ["tensor", "tile"])
@twins("pypto-ignored")
def test_a_single_element_draws_a_warning_only_if_hardware_finds_another(kind, fixed):
    @pl.jit
    def kernel(x):
        place = pl.make_tensor(x, [8, 4], [8, 1]) if kind == "tensor" else tile((8, 8), F32, 0, layout=pl.DN)
        place[0 if fixed else 1, 0] = 2.0
        x[7, 7] = place[0 if fixed else 1, 0]

    kernel(x := np.zeros((8, 8), np.float32))
    assert x[7, 7] == 2


@pytest.mark.parametrize("is_counting", [False, True])
@twins("mask-left-on")
def test_a_kernel_must_restore_the_mask(is_counting, fixed):
    @pl.jit
    def kernel():
        if is_counting:
            pl.set_mask_count()
        pl.set_vec_mask(0, 10)
        if fixed:
            pl.set_mask_norm()
            pl.reset_mask()

    kernel()


NUMBERS, ROWS, PAIRS = [3, -7], [[1, 3], [1, -7]], [(1, 3), (1, -7)]


def flat(index):
    return NUMBERS[index]


def nested(index):
    return ROWS[index][1]


def unpacked(index):
    _, second = PAIRS[index]
    return second


@both_modes
@pytest.mark.parametrize("read", [flat, nested, unpacked])
def test_an_item_at_a_run_time_index_is_a_run_time_value(read, mode):
    def function(one):
        return read(one if index is None else index) // 2

    index = None
    assert result_of(function, mode) == -3
    index = 1
    assert result_of(function, mode) == -4


@pytest.mark.parametrize(
    ("rule", "table", "expected"), [("pypto-refused", [2, 3], 9), ("pypto-ignored", [0, 2**-16], 1)]
)
@pytest.mark.parametrize("fixed", [False, True])
def test_an_item_at_a_run_time_index_is_checked_as_a_run_time_value(rule, table, expected, fixed):
    def function(one):
        item = table[1 if fixed else one]
        return item**2 if rule == "pypto-refused" else item * 65536

    with breaks(*() if fixed else [rule]):
        assert result_of(function) == expected


def test_an_inner_list_at_a_run_time_index_can_still_be_changed():
    def function(one):
        rows = [[0], [0]]
        rows[one][0] += 2
        row = rows[one]
        row[0] += 3
        return rows[1][0]

    assert result_of(function) == 5


def test_an_item_stays_a_constant_in_a_call_that_is_left_to_python():
    def first_below(limit):
        assert limit <= 0
        for index in range(2):
            if NUMBERS[index] < limit:
                return NUMBERS[index]

    def function(one):
        return first_below(0) // 2

    assert result_of(function) == -4


@both_modes
@twins("pypto-refused")
def test_a_builtin_may_be_given_a_chained_comparison_of_constants(mode, fixed):
    def function(one):
        size = 4 if fixed else one
        return int(0 < size <= 8)

    assert result_of(function, mode) == 1


@twins("pypto-ignored")
def test_a_view_of_a_dn_tile_starts_by_its_layout_and_goes_on_as_nd(fixed):
    @pl.jit
    def kernel(x):
        view, row = tile((8, 8), F32, 0, layout=pl.DN)[0:8, 1:8], 0 if fixed else 1
        view[row, 0] = 2.0
        x[0, 0] = view[row, 0]

    kernel(x := np.zeros((1, 8), np.float32))
    assert x[0, 0] == 2


@twins("pypto-ignored")
def test_a_scaling_tile_makes_move_drop_an_offset_of_zero_that_selects_a_part(fixed):
    @pl.jit
    def kernel(a, words):
        with pl.section_cube():
            acc, target = tile((32, 32), F32, 4, Space.Acc), tile((32 if fixed else 16, 32), F16, 7)
            pl.matmul(acc, *operands(a, a, 0))
            pl.move(target, acc, [0, 0], scale=staged(words, (1, 32), 5, Space.Scaling))
        with pl.section_vector():
            pass

    kernel(np.eye(32, dtype=np.float32), np.full(32, 0x3F000000))


def test_in_for_a_value_that_differs_between_threads():
    @pl.jit(mode="simt")
    def kernel(out: pl.Ptr[I32]):
        t = pl.simt.thread_idx().x
        if t in (1, 2):
            out[t] += 1
        if t not in pl.range(2, 4):
            out[t] += 10

    kernel[1, 4](out := np.zeros(4, np.int32))
    assert out.tolist() == [10, 11, 1, 0]


@twins("pypto-ignored")
def test_an_annotation_does_not_make_a_loops_variable_signed(fixed):
    @pl.jit
    def kernel(out: pl.Ptr[I32], back: I32):
        for i in pl.range(2):
            j: pl.DT_INT64 = i - back
            if j >= 0:
                out[i] = 1

    kernel(np.zeros(2, np.int32), 0 if fixed else 1)


@twins("pypto-ignored")
def test_dcci_obeys_the_strides_that_an_element_ignores(fixed):
    @pl.jit
    def kernel(x: pl.Ptr[F32]):
        view = pl.make_tensor(x, [8, 16], [32, 1])
        if fixed:
            pl.system.dcci(view, [1, 0], cache_line=pl.CacheLine.SINGLE_CACHE_LINE)
        else:
            view[1, 0] = 1.0

    kernel(np.zeros(256, np.float32))


@twins("pypto-ignored")
def test_an_offset_into_an_nz_tensor(fixed):
    @pl.jit
    def kernel(x: pl.Tensor[[32, 32], F16, pl.NZ], row: I32):
        with pl.section_cube():
            pl.load(tile([16, 16], F16, 0, Space.Mat, layout=pl.NZ), x, [row, 0])

    kernel(np.zeros((32, 32), np.float16), 0 if fixed else 16)


@pytest.mark.parametrize("is_column", [False, True])
@twins("pypto-ignored")
def test_a_step_within_a_burst(is_column, fixed):
    @pl.jit
    def kernel(x: pl.Ptr[F32], step: I32):
        with pl.section_vector():
            if pl.constexpr(is_column):
                pl.load(tile([8, 1], F32, 0), pl.make_tensor(x, [8, 1], [step, 1]), [0, 0])
            else:
                pl.load(tile([1, 8], F32, 0), pl.make_tensor(x, [8, 8], [64, step]), [0, 0])

    kernel(np.zeros(512, np.float32), 1 if fixed else 2)


def test_a_float_in_a_range_is_compared_with_its_ends():
    assert result_of(lambda one: one * 2.5 in pl.range(4)) == 1


def test_load_tile_of_mx_scales_counts_in_tiles():
    @pl.jit
    def kernel(scales: pl.Tensor[[128, 2, 2], pl.DT_FP8E8M0], row: I32):
        with pl.section_cube():
            pl.load_tile(tile((64, 4), pl.DT_FP8E8M0, 0, Space.Mat, layout=pl.ZZ), scales, [row, 0, 0], order=[0, 1])

    kernel(np.zeros((128, 2, 2), np.uint8), 1)
    with pytest.raises(OutOfBounds, match=r"128:192"):
        kernel(np.zeros((128, 2, 2), np.uint8), 2)


@pytest.mark.parametrize("mode", ["simd", "simt"])
@twins("pypto-ignored")
def test_a_loop_keeps_the_first_type_of_its_sum(mode, fixed):
    start = 0.0 if fixed else 0

    def total(one):
        result = start
        for _ in pl.range(4 * one):
            result += one * 0.5
        return result

    assert result_of(total, mode) == 2


def test_a_variable_that_each_turn_starts_afresh_may_change_its_type():
    def last(one):
        half = turns = 0
        while turns < 2:
            half = one * 0.25
            half = half * 2
            turns += one
        return turns

    with breaks():
        assert result_of(last) == 2


@twins("pypto-ignored")
def test_a_tiny_constant_loses_digits_only_if_it_is_used_after_its_branch(fixed):
    def scaled(one):
        if one > 0:
            scale = 2**-16
            inside = scale * 2**16
        else:
            scale = 2**-15
            inside = scale * 2**15
        return inside if fixed else one * 2**16 * scale

    assert result_of(scaled) == 1


@twins("pypto-ignored")
def test_load_tile_into_a_view_counts_whole_tiles_on_hardware(fixed):
    @pl.jit
    def kernel(x: pl.Tensor[[64, 8], F32], first: pl.Ptr[F32]):
        with pl.section_vector():
            whole = tile((16, 8), F32, 0)
            if fixed:
                pl.load(whole[0:8, :], x, [8, 0])
            else:
                pl.load_tile(whole[0:8, :], x, [1, 0])
            first[0] = whole[0, 0]

    kernel(np.arange(512, dtype=np.float32).reshape(64, 8), first := np.zeros(1, np.float32))
    assert first[0] == 8 * 8


@twins("pypto-ignored")
def test_a_column_from_a_tensor_of_one_axis_is_contiguous(fixed):
    @pl.jit
    def kernel(x: pl.Ptr[F32]):
        with pl.section_vector():
            pl.load(tile((8, 1), F32, 0), pl.make_tensor(x, [8], [1 if fixed else 2]), [0], order=[0])

    kernel(np.zeros(16, np.float32))


@twins("pypto-ignored")
def test_a_sum_that_is_assigned_by_unpacking_keeps_its_first_type(fixed):
    start = 0.0 if fixed else 0

    def mean(one):
        total, count = start, 0
        for _ in pl.range(4 * one):
            total, count = total + one * 0.5, count + 1
        return total / count

    assert result_of(mean) == 0.5


@twins("pypto-ignored")
def test_hardware_does_not_round_a_quotient_of_floats(fixed):
    seven_or_six = 6.0 if fixed else 7.0

    def half(one):
        return one * seven_or_six // 2.0

    assert result_of(half) == 3


@pytest.mark.parametrize("is_typed", [False, True])
@twins("pypto-ignored")
def test_hardware_shifts_a_small_constant_in_32_bits(is_typed, fixed):
    count = 30 if fixed else 40

    def bit(one):
        return (pl.const(1, pl.DT_INT64) if is_typed else 1) << one * count

    assert result_of(bit) == 2**count


@twins("pypto-ignored")
def test_load_tile_from_one_axis_counts_in_the_tiles_height(fixed):
    @pl.jit
    def kernel(x: pl.Tensor[[32], F32]):
        with pl.section_vector():
            (pl.load if fixed else pl.load_tile)(tile((1, 8), F32, 0), x, [2], order=[0])

    kernel(np.zeros(32, np.float32))


@twins("pypto-refused")
def test_a_wide_dn_tile_needs_a_descending_order(fixed):
    @pl.jit
    def kernel(x: pl.Tensor[[8, 8], F32]):
        with pl.section_vector():
            pl.load(tile((8, 8), F32, 0, layout=pl.DN), x, [0, 0], order=[1, 0] if fixed else [0, 1])

    kernel(np.zeros((8, 8), np.float32))


def test_a_square_tile_scales_the_offset_of_one_axis_as_on_hardware():
    @pl.jit
    def kernel(x: pl.Tensor[[32], F32], first: pl.Ptr[F32]):
        with pl.section_vector():
            square = tile((8, 8), F32, 0)
            pl.set_validshape(square, [1, 8])
            pl.load_tile(square, x, [2], order=[0])
            first[0] = square[0, 0]

    kernel(np.arange(32, dtype=np.float32), first := np.zeros(1, np.float32))
    assert first[0] == 16
