"""On random programs, the checker finds the races that the oracle does, and no others."""

import runpy
from itertools import count
from random import Random

import pytest
from support.races.oracle import Step, racing_lines
from support.races.random_programs import Cores, Hosts, Polls

import pyshmem as shmem
from pyshmem.errors import DataRace


def reported_lines(source, path):
    path.write_text(source)
    try:
        runpy.run_path(str(path))["main"]()
        shmem.check()
    except DataRace as error:
        return {frozenset(side.site.line for side in finding.sides) for finding in error.findings}
    return set()


@pytest.mark.parametrize(
    "kind",
    [pytest.param(kind, marks=pytest.mark.pes(pes, check=1)) for kind, pes in [(Hosts, 3), (Cores, 1), (Polls, 3)]],
)
def test_the_checker_agrees_with_the_oracle(kind, program_number, tmp_path):
    program, paths = kind(Random(program_number)), (tmp_path / f"{shmem.my_pe()}_{n}.py" for n in count())
    listing = "\n".join(f"{number:3} {line}" for number, line in enumerate(program.lines, 1))
    races = racing_lines(program.steps)

    reported = reported_lines(program.without(()), next(paths))
    assert reported <= races, listing

    # A later write to the same bytes may hide an access. With the other races gone, this one must show.
    for hidden in sorted(races - reported, key=sorted):
        others = {max(race - hidden) for race in races - {hidden}}
        assert reported_lines(program.without(others), next(paths)) == {hidden}, listing

    assert reported_lines(program.without({max(race) for race in races}), next(paths)) == set(), listing


@pytest.mark.parametrize(("least", "expected"), [(1, {frozenset([1, 3])}), (2, set())])
def test_the_oracle_lets_a_wait_follow_only_the_updates_that_it_needs(least, expected):
    write, other = Step([], line=1, writes={"x"}), Step([], line=2)
    read = Step([], enough=([(write, 1), (other, 1)], least), line=3, reads={"x"})
    assert racing_lines([write, other, read]) == expected
