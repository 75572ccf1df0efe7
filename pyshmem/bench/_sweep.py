"""Timing and verifying. Every PE runs all of this, and gets the same figures."""

import argparse
import os
from collections.abc import Callable
from dataclasses import asdict
from math import ceil
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

import pyshmem as shmem
from pyshmem.bench._data import Data, count_wrong, poison
from pyshmem.bench._kernels import DeviceKernel, OnDevice
from pyshmem.bench._libraries import Library, Loop, Mpi4py, Pyshmem
from pyshmem.bench._operators import Operator
from pyshmem.bench._options import OPERATOR, Step
from pyshmem.bench._results import Measurement, RunInfo, Speed, Timing, bus_factor
from pyshmem.session import joined_world
from pyshmem.timeline.format import MODEL

_RUN_SECONDS = 0.02  # long beside a time slice's skew between PEs, and short enough for a sweep to take seconds
_PROBE_SECONDS = 0.002


class SizeSweep:
    def __init__(self, options: argparse.Namespace, steps: list[Step]) -> None:
        self._options, self._collective = options, options.collective
        self._me, self._n_pes = shmem.my_pe(), shmem.n_pes()
        self._arrivals = shmem.zeros(1, np.int64)
        needs = (options.collective, max(8, *(step.size for step in steps)), options.root)
        self._ours: Library | Operator
        if options.collective == OPERATOR:
            self._ours = Operator(options)
        else:
            self._ours = Pyshmem(*needs) if options.kernel is None else DeviceKernel(options, needs[1])
        self._kernel = self._ours if isinstance(self._ours, OnDevice) else None
        self._mpi = Mpi4py(*needs) if options.compare else None

    def describe(self) -> RunInfo:
        options, world = self._options, joined_world()
        allowed = world.everyone.exchange("bench", os.sched_getaffinity(0))
        cpus = set().union(*(allowed[pe] for pe in world.hosts[0]))
        return RunInfo(
            self._collective,
            self._n_pes,
            len(world.hosts),
            len(cpus),
            options.root,
            options.warmup_iters,
            options.iters,
            options.repeats,
            shmem.__version__,
            self._mpi.name if self._mpi else None,
            self._kernel.describe() if self._kernel else None,
            MODEL,
        )

    def measure(self, step: Step) -> Measurement:
        if not isinstance(self._ours, Operator):
            libraries = filter(None, [self._ours, self._mpi])
            return self._time(step, [timer for library in libraries if (timer := self._prepare(library, step))])
        with self._ours.set_up(step) as instance:
            # Later calls could hide a first one that reads its data too early, as they find the same data there.
            timer = _Timer(self._ours.settle, instance.loop, lambda: max(wrong_at_first, instance.count_wrong()))
            timer.time(1)
            wrong_at_first = instance.count_wrong()
            return self._time(step._replace(size=_over_pes(instance.nbytes, "max"), dtype=instance.dtype), [timer])

    def close(self) -> None:
        if self._kernel is not None:
            self._kernel.close()
        if self._mpi is not None:
            self._mpi.close()

    def _time(self, step: Step, timers: "list[_Timer]") -> Measurement:
        """The libraries take turns, so that a busy spell of the machine slows both."""
        options = self._options
        for timer in timers:
            timer.time(options.warmup_iters)
            timer.iters = options.iters or timer.calibrate()
        for _ in range(options.repeats):
            for timer in timers:
                timer.runs.append(timer.time(timer.iters))
        ours, *theirs = (self._summarise(timer, step) for timer in timers)
        mpi = theirs[0] if theirs else None
        modelled = self._kernel and self._kernel.modelled_seconds(timers[0].loop)
        estimate = self._speed(step, modelled) if modelled else None
        return Measurement(
            **asdict(ours),
            size=step.size,
            count=step.count,
            type=step.dtype,
            op=step.op,
            mpi=mpi,
            npu_estimate=estimate,
        )

    def _prepare(self, library: Library, step: Step) -> "_Timer | None":
        if self._collective == "barrier":
            barrier = library.loop(step, library.target, library.source)
            return barrier and _Timer(library.settle, barrier, lambda: self._verify_barrier(library, barrier))
        collective, root, data = self._collective, self._options.root, Data(step, self._n_pes)
        block = step.count * data.dtype.itemsize
        source = library.source[: block if collective == "allgather" else step.size].view(data.dtype)
        target = library.target[: block if collective == "reduce_scatter" else step.size].view(data.dtype)
        loop = library.loop(step, target, source)
        if loop is None:
            return None
        source[:] = data.source(self._me, source.size)
        expected = data.expected(collective, step.count, self._me, root)

        def reset() -> None:
            poison(target, expected)
            if collective == "broadcast" and self._me == root:
                target[:] = source
            library.settle()

        def verify() -> int:
            """What the timed calls left, and then what one more call makes of a poisoned target."""
            left = count_wrong(target, expected)
            reset()
            _Timer(library.settle, loop, int).time(1)
            return max(left, count_wrong(target, expected))

        reset()
        return _Timer(library.settle, loop, verify)

    def _verify_barrier(self, library: Library, barrier: Loop) -> int:
        """1 if this PE gets through before every PE has arrived."""
        self._arrivals[0] = 0
        shmem.barrier_all()
        shmem.atomic_fetch_inc(self._arrivals, 0)
        barrier(1)
        arrived = shmem.atomic_fetch(self._arrivals, 0)
        library.settle()
        return int(arrived != self._n_pes)

    def _summarise(self, timer: "_Timer", step: Step) -> Timing:
        seconds = median(timer.runs) / timer.iters / (2 if self._collective == "signal" else 1)
        return Timing(**asdict(self._speed(step, seconds)), wrong=_over_pes(timer.verify(), "sum"), iters=timer.iters)

    def _speed(self, step: Step, seconds: float) -> Speed:
        algbw = step.size / seconds / 1e9
        return Speed(seconds * 1e6, algbw, algbw * bus_factor(self._collective, self._n_pes))


class _Timer:
    """One library's call at one size."""

    def __init__(self, settle: Callable[[], None], loop: Loop, verify: Callable[[], int]) -> None:
        self._settle, self.loop, self.verify = settle, loop, verify
        self.iters = 1
        self.runs: list[float] = []

    def time(self, calls: int) -> float:
        """The seconds that the slowest PE takes."""
        shmem.barrier_all()
        self._settle()
        began = perf_counter()
        self.loop(calls)
        seconds = perf_counter() - began
        self._settle()
        shmem.barrier_all()
        return float(_over_pes(seconds, "max"))

    def calibrate(self) -> int:
        """How many calls make a run. A probe that ran long is repeated, as one preemption can explain it."""
        calls = 1
        while (seconds := self.time(calls)) < _PROBE_SECONDS or (seconds := self.time(calls)) < _PROBE_SECONDS:
            calls *= 8
        return ceil(calls * _RUN_SECONDS / seconds)


def _over_pes(value: float, op: str) -> Any:
    array = np.array([value])
    shmem.allreduce(array, array, op)
    return array.item()
