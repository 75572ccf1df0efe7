"""A slow judge of races, with no clocks.

A program is a set of steps, each of which can happen once certain others have. Step A precedes step B if B can never
happen while A is held back. Steps only ever enable each other, so one greedy run with A held back decides that.
"""

from dataclasses import dataclass, field
from itertools import combinations


@dataclass(eq=False)
class Step:
    needs: list
    enough: tuple = ((), 0)  # (step, amount) pairs, and the sum of amounts that must have happened
    line: int = 0
    reads: set = field(default_factory=set)  # of places, which may be anything hashable
    writes: set = field(default_factory=set)
    is_atomic: bool = False

    def can_follow(self, done):
        amounts, least = self.enough
        return done.issuperset(self.needs) and sum(amount for step, amount in amounts if step in done) >= least

    def conflicts_with(self, other):
        overlap = self.writes & (other.reads | other.writes) or other.writes & self.reads
        return bool(overlap) and not (self.is_atomic and other.is_atomic)


def possible_without(steps, held):
    done, count = set(), -1
    while len(done) > count:
        count = len(done)
        for step in steps:
            if step is not held and step not in done and step.can_follow(done):
                done.add(step)
    return done


def racing_lines(steps):
    assert len(possible_without(steps, None)) == len(steps), "the program cannot finish"
    accesses = [step for step in steps if step.reads or step.writes]
    without = {step: possible_without(steps, step) for step in accesses}
    return {
        frozenset([a.line, b.line])
        for a, b in combinations(accesses, 2)
        if a.conflicts_with(b) and a in without[b] and b in without[a]
    }
