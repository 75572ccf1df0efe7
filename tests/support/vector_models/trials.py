"""A model of UB in which tests work out, one element at a time, what a vector instruction must do."""

import math
from dataclasses import dataclass

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pyshmem.device import asc
from pyshmem.events.kinds import Access
from pyshmem.events.observer import listener
from pyshmem.session import this_session

BUFFER_BYTES = 8192
HALF, FLOAT = "float16", "float32"
MODELS = {}


def model_of(*names):
    """Register `model(trial, name)` as the test of these instructions."""

    def register(model):
        MODELS.update(dict.fromkeys(names, model))
        return model

    return register


def check_model(name, examples=20):
    @settings(max_examples=examples)
    @given(st.randoms(use_true_random=True))
    def holds(random):
        with np.errstate(all="ignore"):
            MODELS[name](Trial(random), name)

    holds()


def instruction(name):
    return getattr(asc.adv, name.removeprefix("adv.")) if name.startswith("adv.") else getattr(asc, name)


def dtype_of(name):
    return asc.DataType.of(name).dtype


def stored(value, dtype):
    """A Python number as `dtype` holds it: integers wrap, and floats round."""
    dtype = dtype_of(dtype)
    if dtype.kind not in "iu":
        return float(dtype.type(value))
    low, size = int(np.iinfo(dtype).min), 1 << 8 * dtype.itemsize
    return (int(value) - low) % size + low


class Buffer:
    """Random contents, and a record of which of them the model reads and writes."""

    def __init__(self, address, values):
        self.address, self.before, self.dtype, self.itemsize = address, values, values.dtype, values.itemsize
        self.per_block = 32 // self.itemsize
        self.after, self.read, self.written = {}, set(), set()

    def _bytes(self, index):
        return range(self.address + index * self.itemsize, self.address + (index + 1) * self.itemsize)

    def __getitem__(self, index):
        self.read.update(self._bytes(index))
        return int(self.before[index]) if self.dtype.kind in "iu" else float(self.before[index])

    def __setitem__(self, index, value):
        self.written.update(self._bytes(index))
        self.after[index] = value if isinstance(value, np.generic) else stored(value, self.dtype)

    def set_bits(self, index, bits):
        self[index] = np.array(bits, f"u{self.itemsize}").view(self.dtype)[()]

    def at(self, repeat, lane, strides):
        return (repeat * strides[1] + lane // self.per_block * strides[0]) * self.per_block + lane % self.per_block

    def verify(self, actual, tolerance):
        expected = self.before.copy()
        for index, value in self.after.items():
            expected[index] = value
        differing = np.flatnonzero(actual.view(f"u{self.itemsize}") != expected.view(f"u{self.itemsize}"))
        for index in differing:
            assert index in self.after, f"element {index} must be untouched"
            got, wanted = float(actual[index]), float(expected[index])
            is_exact = isinstance(self.after[index], int | np.generic)
            is_close = math.isclose(got, wanted, rel_tol=tolerance, abs_tol=tolerance * 1e-3)
            assert not is_exact and (is_close or (got != got and wanted != wanted)), (index, got, wanted)


@dataclass
class Form:
    """A random form of a call: `lanes` are its (repeat, lane) pairs, in order."""

    width: int
    lanes: list
    count: int | None = None
    mask: object = None
    repeats: int = 0

    def lanes_of(self, repeat):
        return [lane for row, lane in self.lanes if row == repeat]


class Trial:
    def __init__(self, random):
        self.random, self.buffers = random, []
        self.choice, self.randint = random.choice, random.randint
        self.rng = np.random.default_rng(random.getrandbits(32))

    def buffer(self, dtype, values=None, specials=True):
        dtype = dtype_of(dtype)
        size = BUFFER_BYTES // dtype.itemsize
        if values is None and dtype.kind in "iu":
            values = np.frombuffer(self.rng.bytes(BUFFER_BYTES), dtype) >> self.rng.integers(
                0, 8 * dtype.itemsize, size
            ).astype(dtype)
        elif values is None:
            values = np.round(self.rng.normal(0, 4, size), self.choice([0, 3]))
            if specials:
                odd = self.rng.random(size) < 0.05
                values[odd] = self.rng.choice([0, 0.5, -2.5, 60000, -60000, 1e-6, np.inf, -np.inf, np.nan], odd.sum())
        self.buffers.append(Buffer(len(self.buffers) * BUFFER_BYTES, np.resize(np.asarray(values).astype(dtype), size)))
        return self.buffers[-1]

    def form(self, width, kinds=("count", "mask", "bits"), together=1):
        """`together` neighbouring lanes are on or off as one."""
        kind, repeats = self.choice(kinds), self.choice([0, 1, 1, 2, 3, 3])
        if kind == "count":
            count = self.choice([self.randint(0, 3 * width), 2 * width]) // together * together
            return Form(width, [divmod(index, width) for index in range(count)], count, repeats=-(-count // width))
        if kind == "mask":
            mask = self.choice([width, width // 2, self.randint(1, width // together) * together])
            active = range(mask)
        else:
            share = self.choice([0.05, 0.5])
            groups = [0, *(group for group in range(1, width // together) if self.rng.random() < share)][::-1]
            active = sorted(width - 1 - group * together - step for group in groups for step in range(together))
            bits = sum(1 << lane for lane in active)
            mask = [bits % 2**64, bits >> 64]
        return Form(width, [(repeat, lane) for repeat in range(repeats) for lane in active], None, mask, repeats)

    def strides(self, form, buffer, writing=False):
        """A block and a repeat stride. A destination's blocks never meet."""
        blocks = max(form.width // buffer.per_block, 1)
        if form.count is not None or self.random.random() < 0.25:
            return 1, blocks
        block = self.randint(int(writing), 3)
        return block, self.randint(block * blocks if writing else 0, 30)

    def check(self, call, *arguments, tolerance=0, prepare=lambda *tensors: None, **named):
        """Run the call; its results, and the bytes that it declares, must be the model's."""
        accesses, outcome = [], {}

        def body():
            tensors = {}
            for buffer in self.buffers:
                tensors[buffer] = tensor(buffer.before, buffer.address)

            def real(value):
                return tensors[value] if isinstance(value, Buffer) else value

            prepare(real)
            given = [value(real) if isinstance(value, Deferred) else real(value) for value in arguments]
            with this_session().observing(listener(accesses.append)):
                outcome["result"] = call(*given, **{name: real(value) for name, value in named.items()})
            outcome["contents"] = [tensors[buffer].pointer.numpy().copy() for buffer in self.buffers]

        on_a_core(body)
        for buffer, actual in zip(self.buffers, outcome["contents"], strict=True):
            buffer.verify(actual, tolerance)
        accesses = [event for event in accesses if isinstance(event, Access)]
        assert _bytes_of(r for a in accesses for r in a.writes) == set().union(*(b.written for b in self.buffers))
        assert _bytes_of(r for a in accesses for r in a.reads) == set().union(*(b.read for b in self.buffers))
        return outcome["result"]


class Deferred:
    """An argument that is built in the kernel, from the tensors of buffers."""

    def __init__(self, build):
        self.build = build

    def __call__(self, real):
        return self.build(real)


def _bytes_of(regions):
    found = set()
    for region in regions:
        starts = np.ravel(region.offsets()) + region.allocation.offset
        found.update((starts[:, None] + np.arange(region.dtype.itemsize)).ravel().tolist())
    return found


@asc.jit
def _kernel(body: asc.ConstExpr):
    body()


def on_a_core(body):
    _kernel[1](body)


def tensor(values, address):
    made = asc.LocalTensor(values.dtype, asc.TPosition.VECCALC, address, values.size)
    made.pointer.numpy(values.size)[:] = values
    return made


def contents(tensor):
    return tensor.pointer.numpy(tensor.get_size()).copy()
