"""The race checker and the seeded schedule agree: what the one finds clean, the other cannot break."""

from random import Random

import pytest
from support.relays.families import FAMILIES
from support.relays.programs import listing, relay, weakened
from support.relays.runner import Runner

pytestmark = pytest.mark.filterwarnings("ignore::pyshmem.errors.KernelWarning")
SEEDS_PER_PROGRAM, ATTEMPTS = 3, 10


def with_its_pes(name):
    family = FAMILIES[name]
    return pytest.param(family, id=name, marks=pytest.mark.pes(family.agents[-1].pe + 1, chip="950", check=False))


@pytest.mark.parametrize("family", [with_its_pes(name) for name in FAMILIES])
def test_a_clean_program_gives_the_models_result_under_every_seed(family):
    runner, covered = Runner(family), set()
    for name in family.names:
        random = Random(name)
        steps = next(filter(runner.is_clean, (relay(family, name, random) for _ in range(ATTEMPTS))), None)
        assert steps, f"no program with {name} is clean"
        steps = weakened(steps, name, random, runner.is_clean)
        covered |= {step.name for step in steps}
        for seed in random.sample(range(1000), SEEDS_PER_PROGRAM):
            assert runner.is_right(steps, seed), f"seed {seed} breaks this clean program:\n{listing(steps)}"
    assert covered >= set(family.names)
    assert runner.verdicts[False] > 0.15 * runner.verdicts.total()
