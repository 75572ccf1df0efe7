"""The replay's shared trees, against clocks that are plain dictionaries."""

from functools import reduce
from operator import or_

from hypothesis import given
from hypothesis import strategies as st

from pyshmem.checker.views import first_view, least_enough

LANES = [lane * 7919 - 40 for lane in range(300)]  # enough for three levels
clocks = st.dictionaries(st.sampled_from(LANES[:3]) | st.sampled_from(LANES), st.integers(1, 5), max_size=12)


def views_of(*clocks):
    """The first is made while there are few lanes, so its tree is lower than the others."""
    nothing = first_view()
    first = nothing.raised(clocks[0])
    nothing.raised(dict.fromkeys(LANES, 1))
    return nothing, first, *map(nothing.raised, clocks[1:])


@given(clocks, clocks)
def test_views_join_and_meet_lane_by_lane(one, other):
    nothing, first, second = views_of(one, other)
    either = {lane: max(one.get(lane, 0), other.get(lane, 0)) for lane in one | other}
    assert dict(first.joined(second).beyond(nothing)) == dict(first.raised(other).beyond(nothing)) == either
    assert dict(first.met(second).beyond(nothing)) == {lane: min(one[lane], other[lane]) for lane in one.keys() & other}
    assert (first.joined(second) is first) == first.has(other) == (second.met(first) is second) == (either == one)
    assert dict(first.beyond(nothing)) == one
    for stamp in other.items():
        assert first.knows(None, (stamp,)) == first.reaches(first.marks((stamp,))) == (one.get(stamp[0], 0) >= stamp[1])


@given(st.lists(st.tuples(clocks, st.integers(0, 40), st.booleans()), max_size=40))
def test_a_view_is_the_same_however_often_and_by_whichever_way_it_is_reached(steps):
    """Equal parts are one node and merges are remembered, in tables that grow on the way."""
    nothing = first_view()
    made = [(nothing, {})]
    for own, other, is_join in steps:
        (view, known), (second, its) = made[-1], made[other % len(made)]
        known = known | {lane: max(count, known.get(lane, 0)) for lane, count in own.items()}
        choose, view = max if is_join else min, view.raised(own)
        merged = {lane: count for lane in known | its if (count := choose(known.get(lane, 0), its.get(lane, 0)))}
        made += [(view, known), (view.joined(second) if is_join else view.met(second), merged)]
    for view, known in made:
        assert dict(view.beyond(nothing)) == known
        assert view.joined(nothing.raised(known)) is view.met(nothing.raised(known)) is view


@given(st.lists(st.tuples(clocks, st.integers(1, 7)), min_size=1, max_size=14), st.integers(1, 40), st.booleans())
def test_a_lane_is_known_as_far_as_every_sufficient_choice_of_updates_knows_it(updates, needed, as_bits):
    known, amounts = map(list, zip(*updates, strict=True))
    total = (lambda some: reduce(or_, some, 0)) if as_bits else sum
    needed = min(needed, total(amounts))

    def least(lane):
        return next(
            count
            for count in range(6)
            if total(amount for clock, amount in updates if clock.get(lane, 0) <= count) >= needed
        )

    nothing, *views = views_of(*known)
    found = least_enough(views, amounts, needed, needed.__le__ if as_bits else None)
    assert dict(found.beyond(nothing)) == {lane: least(lane) for lane in set().union(*known) if least(lane)}
