"""Each published time beside the model's."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import not_modelled
import published
from harness import mpis, output_of
from split import half_of_sample, half_of_shape

HERE = Path(__file__).resolve().parent
MARGIN = 1.1  # by which one version must beat another


class Point(NamedTuple):
    group: str  # a sample, or a table of eight PEs
    case: str  # in a table, the kind of time
    chip: str
    half: str
    measured: float
    modelled: float
    shape: published.Shape | None = None

    @property
    def ratio(self) -> float:
        return self.modelled / self.measured

    @property
    def factor(self) -> float:
        return max(self.ratio, 1 / self.ratio)

    @property
    def lack(self) -> str | None:
        """What the model would need for it."""
        return not_modelled.CASES.get((self.group, self.case))


class Ranking(NamedTuple):
    """Two versions of one job, of which the vendor shows the first to be clearly faster."""

    faster: Point
    slower: Point

    @property
    def agrees(self) -> bool:
        return self.faster.modelled < self.slower.modelled

    @property
    def lack(self) -> str | None:
        return self.faster.lack or self.slower.lack


def on_one_chip(asc_devkit: Path, pto_isa: Path, halves: list[str]) -> Iterator[Point]:
    known = published.one_chip(asc_devkit) | published.pto_matmuls(pto_isa)
    times = {key: time for key, time in known.items() if half_of_sample(key[0]) in halves}
    for chip in sorted({chip for _, _, chip in times}):
        cases = [key[:2] for key in times if key[2] == chip]
        os.environ["PYSHMEM_CHIP"] = chip
        modelled = json.loads(output_of([sys.executable, str(HERE / "one_chip.py"), json.dumps(cases)]))
        for (sample, case), time in zip(cases, modelled, strict=True):
            yield Point(sample, case, chip, half_of_sample(sample), times[sample, case, chip], time)


def on_eight_pes(catccos: Path, halves: list[str], every: int) -> Iterator[Point]:
    """Of each half's shapes, sorted by size, it takes one in `every`."""
    rows, transposed = list(published.eight_pes(catccos)), published.transposed_shapes(catccos)
    known = sorted({shape for _, _, shape, _ in rows})
    shapes = [shape for half in halves for shape in [each for each in known if half_of_shape(*each) == half][::every]]
    for chip in published.CHIPS_OF_TABLES.values() if shapes else ():
        os.environ["PYSHMEM_CHIP"] = chip
        jobs = json.dumps([(*shape, shape in transposed) for shape in shapes])
        modelled = dict(zip(shapes, mpis()[0].result(8, HERE / "eight_pes.py", jobs), strict=True))
        for table, its_chip, shape, times in rows:
            if its_chip == chip and shape in modelled:
                for kind, time in times.items():
                    yield Point(table, kind, chip, half_of_shape(*shape), time, modelled[shape][kind], shape)


def rankings(points: list[Point]) -> Iterator[Ranking]:
    jobs = defaultdict(dict)
    for point in points:
        jobs[point.group, point.chip, point.shape][point.case] = point
    for (group, _, shape), cases in jobs.items():
        if set(published.TWO_LAUNCHES.get(group, published.KINDS[1:])) <= cases.keys():
            first, second = map(cases.pop, published.TWO_LAUNCHES.get(group, published.KINDS[1:]))
            measured, modelled = first.measured + second.measured, first.modelled + second.modelled
            cases["unfused"] = first._replace(case="unfused", measured=measured, modelled=modelled)
        for one, other in permutations(cases.values(), 2):
            is_same_job = shape is not None or published.are_versions(group, one.case, other.case)
            if is_same_job and one.measured * MARGIN < other.measured:
                yield Ranking(one, other)
