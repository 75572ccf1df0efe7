"""Every instruction gives its model's results, leaves other bytes alone, and declares exactly the bytes it touches."""

from random import Random

import numpy as np
import pytest
from support.vector_models import across_lanes, lanewise, registers  # noqa: F401  (importing registers the models)
from support.vector_models.trials import MODELS, Trial, check_model

from pyshmem.device import asc


def test_no_instruction_lacks_a_model():
    def calls(package, *homes):
        functions = {name: getattr(package, name) for name in package.__all__ if name.islower()}
        return {
            name for name, call in functions.items() if any(home in getattr(call, "__module__", "") for home in homes)
        }

    advanced = {f"adv.{name}" for name in calls(asc.adv, "._math", "._layers", "._records")}
    assert calls(asc, "._vector.") | advanced == MODELS.keys()


@pytest.mark.filterwarnings("ignore:.*older chips")
@pytest.mark.parametrize("name", MODELS)
def test_the_instruction_matches_its_model(name, request):
    if name in ("interleave", "de_interleave", "scatter"):
        request.getfixturevalue("on_950")
    check_model(name, examples=4 if name.removeprefix("adv.") in lanewise.FUNCTIONS else 15)


def check_casts(pair, modes):
    for seed, mode in enumerate(2 * list(modes)):
        with np.errstate(all="ignore"):
            lanewise.check_cast(Trial(Random(seed)), *pair, mode)


@pytest.mark.parametrize("pair", lanewise.CASTS, ids=">".join)
def test_every_cast_rounds_and_saturates_in_every_mode(pair):
    check_casts(pair, lanewise.CASTS[pair])


@pytest.mark.parametrize("pair", lanewise.A5_CASTS, ids=">".join)
def test_the_950_has_more_casts(pair, on_950):
    check_casts(pair, lanewise.A5_CASTS[pair])
