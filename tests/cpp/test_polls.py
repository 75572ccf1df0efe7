"""The poll finder reads C++ loops as it reads Python's."""

from functools import cache

import numpy as np
import pytest
from support.checking import checker  # noqa: F401

from pyshmem import cpp, trace
from pyshmem.errors import DataRace, Deadlock
from pyshmem.fabric import monitor

WAITS = ["copy", "dcci", "raw pointer", "macro and helpers", "reference", "sum", "lambda"]
TOO_EARLY, STALE, WALK, DECLARED, CLOCK, COUNT, MET_BY_ZERO = range(7, 14)
NOBODY = -1
_load = cache(lambda path, level: cpp.load(path, flags=[level]))


@pytest.fixture(params=["-O0", "-O2"])
def hand_over(request, sources):
    def run(how, sender=0, is_ordered=True):
        flags, payload = np.zeros((2, 32), np.int32)
        kernel = _load(sources / "polls.cpp", request.param).hand_over
        kernel[1 if sender == NOBODY else 2](flags, payload, how, sender, is_ordered)
        return payload[16]

    return run


@pytest.mark.parametrize("sender", [0, 1], ids=["at once", "after spinning"])
@pytest.mark.parametrize("how", range(len(WAITS)), ids=WAITS)
def test_a_poll_orders_the_payload_only_if_that_was_complete(hand_over, checker, line_of, how, sender):  # noqa: F811
    assert hand_over(how, sender) == 7
    checker.check()
    with pytest.raises(DataRace, match=line_of("payload")):
        hand_over(how, sender, is_ordered=False)
        checker.check()


def test_a_poll_follows_only_the_write_that_its_condition_needs(hand_over, checker, line_of):  # noqa: F811
    with pytest.raises(DataRace, match=line_of("payload")):
        assert hand_over(TOO_EARLY) == 7
        checker.check()


def test_a_poll_that_the_first_zero_ends_is_named(hand_over, checker):  # noqa: F811
    with pytest.raises(DataRace, match=r"polls.cpp:\d+ is already met by 0"):
        hand_over(MET_BY_ZERO, sender=1)
        checker.check()


def test_a_poll_without_dcci_is_reported(hand_over, checker, line_of):  # noqa: F811
    with pytest.raises(DataRace, match=line_of("stale")):
        hand_over(STALE)
        checker.check()


def test_a_walk_is_a_poll_only_with_the_comment_that_the_report_suggests(hand_over, checker):  # noqa: F811
    hand_over(DECLARED)
    checker.check()
    with pytest.raises(DataRace, match="`// pyshmem: poll`"):
        hand_over(WALK)
        checker.check()


def test_the_timeline_counts_one_turn(hand_over):
    times = set()
    for sender in (0, 1):
        with trace.region() as timed:
            hand_over(0, sender)
        times.add(timed.microseconds)
    assert len(times) == 1


@pytest.fixture
def hurry(monkeypatch):
    monkeypatch.setattr(monitor, "_IDLE_SECONDS", 0.02)


@pytest.mark.pes(1)
@pytest.mark.parametrize("how", range(len(WAITS)), ids=WAITS)
def test_a_poll_that_nobody_answers_is_a_deadlock(hand_over, hurry, how):
    with pytest.raises(Deadlock, match=r"(?s)polls with (GetValue|a load).*polls\.cpp:\d+"):
        hand_over(how, NOBODY)


@pytest.mark.pes(1)
@pytest.mark.parametrize("how", [CLOCK, COUNT], ids=["clock", "count"])
def test_a_poll_that_gives_up_is_no_deadlock(hand_over, hurry, how):
    assert hand_over(how, NOBODY) == 0


@pytest.mark.parametrize("how", [0, 2], ids=["copy", "raw pointer"])
@pytest.mark.pes(1, seed=1)
def test_a_poll_ends_under_a_seed(hand_over, how):
    assert [hand_over(how, sender) for sender in (0, 1)] == [7, 7]
