"""Random relays: programs in which data goes from slot to slot, with synchronisation between the moves.

A program is one list of steps for all agents, and each agent runs its own lines. No wait comes before the line that
it waits for, so whatever order a run is forced into, the list has it too. A program with no race therefore has one
result: that of doing its moves one after another, which `modelled` does in NumPy.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

SIZE = 256  # words in a slot: one 16 x 16 matrix
MOST_GAPS, SHARED_SLOTS, TILES = 12, 3, 2
CONSTANT = SHARED_SLOTS  # a slot that nothing writes. Each gap has the two after it for a signal's payload
SLOTS = CONSTANT + 1 + 2 * MOST_GAPS
_MOST_OPENINGS = 20_000


class Agent(NamedTuple):
    pe: int
    unit: str  # "v0", "v1", "cube", "host", "s0" or "s1"
    stage: int = 0  # which kernel of a SuperKernel

    def __str__(self):
        return f"PE {self.pe} {self.unit}" + " of the second kernel" * self.stage


class Slot(NamedTuple):
    pe: int
    number: int
    owner: Agent | None = None  # of a tile in UB

    def __str__(self):
        return f"{'u' if self.owner else 'g'}[{self.number}]"


def copies(target, source):
    target[:] = source


class Move(NamedTuple):
    """A way to move data. An operand is "near" (on the agent's PE), "far" (on any PE), "ub", or "" for none."""

    text: str
    target: str
    source: str
    pipe: str = "S"
    late: str = ""  # the engine or the context, if a seed can hold it back
    effect: Callable = copies
    units: str = "v"  # the first letters of those that can make it


class Placed(NamedTuple):
    move: Move
    agent: Agent
    target: Slot
    source: Slot | None
    pe: int  # of the far operand


class Gap(NamedTuple):
    """What a primitive has to order."""

    earlier: Placed
    later: Placed
    number: int

    giver = property(lambda self: self.earlier.agent)
    taker = property(lambda self: self.later.agent)
    first = property(lambda self: self.earlier.move.pipe)
    second = property(lambda self: self.later.move.pipe)
    late = property(lambda self: self.earlier.move.late)


class Primitive(NamedTuple):
    lines: list[tuple[str, str]]  # each with the role of those who run it
    fits: Callable[[Gap], object]
    options: tuple = ()  # of the launch, as pairs
    has_payload: bool = False


class Step(NamedTuple):
    name: str
    lines: list[tuple[list[Agent], str]]
    effects: tuple = ()  # each a function, a target and a source
    options: tuple = ()
    is_move: bool = False


class Family(NamedTuple):
    """The programs of one front end."""

    agents: list[Agent]
    moves: dict[str, Move]
    completions: dict[str, Primitive]  # within the giver
    handovers: dict[str, Primitive]  # from the giver to another agent
    settle: str  # completes all that an agent has begun
    launch: Callable

    @property
    def names(self):
        return [*self.moves, *self.completions, *self.handovers]


ROLES = {
    "giver": lambda agent, gap: agent == gap.giver,
    "taker": lambda agent, gap: agent == gap.taker,
    "all": lambda agent, gap: agent.stage == gap.giver.stage,
    "next": lambda agent, gap: agent.stage == gap.taker.stage,
    "vectors": lambda agent, gap: agent.stage == gap.giver.stage and agent.unit[0] == "v",
    "cube": lambda agent, gap: agent.unit == "cube",
    "hosts": lambda agent, gap: agent.unit == "host",
    "each PE's giver": lambda agent, gap: agent.unit == gap.giver.unit,
}


def initial(pe):
    """As float32 these words are a little over 2, so a product with the identity copies them."""
    return (0x40000000 + 8 * (np.arange(SLOTS * SIZE) + pe * SLOTS * SIZE)).astype(np.int32).reshape(SLOTS, SIZE)


def modelled(steps, n_pes):
    """The slots of each PE at the end."""
    memory = np.stack([initial(pe) for pe in range(n_pes)])
    tiles = {}

    def view(slot):
        return tiles.setdefault(slot, np.zeros(SIZE, np.int32)) if slot.owner else memory[slot.pe, slot.number]

    for step in steps:
        for effect, target, source in step.effects:
            effect(view(target), source and view(source))
    return memory


def listing(steps):
    rows = [f"{'; '.join(map(str, agents))}: {text}" for step in steps for agents, text in step.lines]
    return "\n".join([*rows, *(f"{key}={value}" for step in steps for key, value in step.options)])


def relay(family, featured, random):
    """A program with more synchronisation than it needs. `featured` is beside a late transfer."""
    moves = _opening(family, featured, random)
    earlier, later = moves[-2:]
    _extend(family, moves, random.randint(0, 2), random)
    _store_tiles(family, moves, earlier, random)
    steps = [_move_step(family, moves[0])]
    for number, pair in enumerate(pairwise(moves)):
        gap = Gap(*pair, number)
        wanted = featured if gap.later is later else None
        steps += _primitive_step(family, family.completions, wanted, gap, random)
        steps.append(Step("settle", [([gap.giver], family.settle)]))
        if gap.giver != gap.taker:
            steps += _primitive_step(family, family.handovers, wanted, gap, random)
        steps.append(_move_step(family, gap.later))
    return steps


def weakened(steps, kept, random, is_clean):
    """Drop and misplace primitives one at a time, and keep each change that `is_clean` accepts.

    What is left needs nearly all its primitives, so one that the schedule ignores gives a wrong result.
    """
    droppable = [step for step in steps if not step.is_move and step.name != kept]
    for step in sorted(droppable, key=lambda step: step.name != "settle"):
        if is_clean(fewer := [other for other in steps if other is not step]):
            steps = fewer
    if borders := [at for at in range(len(steps) - 1) if steps[at].is_move != steps[at + 1].is_move]:
        at = random.choice(borders)
        swapped = [*steps[:at], steps[at + 1], steps[at], *steps[at + 2 :]]
        if is_clean(swapped):
            steps = swapped
    return steps


def _features(family, name, gap):
    """Whether the gap shows `name` at work: the later move goes wrong if it overtakes the earlier one."""
    earlier, later = gap.earlier, gap.later
    overwrites = earlier.target == later.target and gap.first == gap.second == "MTE2"  # two loads clash only so
    if not (earlier.target == later.source or earlier.source == later.target or overwrites):
        return False
    if name in family.moves:
        return True
    if name in family.handovers:
        return gap.giver != gap.taker and family.handovers[name].fits(gap)
    return family.completions[name].fits(gap)


def _opening(family, featured, random):
    """Moves whose last two have `featured` among or between them."""
    kinds = list(family.moves.values())
    late = [move for move in kinds if move.late]
    earlier, later = late, kinds
    if move := family.moves.get(featured):
        earlier, later = ([move], kinds) if move.late else (late, [move])
    for _ in range(_MOST_OPENINGS):
        moves = []
        _extend(family, moves, random.randint(0, 2), random)
        if first := _placed(family, random.choice(earlier), moves, random):
            for kind in random.sample(later, len(later)):
                second = _placed(family, kind, [*moves, first], random)
                if second and _features(family, featured, Gap(first, second, 0)):
                    return [*moves, first, second]
    raise AssertionError(f"no two moves have a use for {featured}")


def _extend(family, moves, count, random):
    kinds, wanted = list(family.moves.values()), len(moves) + count
    late = [move for move in kinds if move.late]
    while len(moves) < wanted:
        if placed := _placed(family, random.choice(random.choice([kinds, late])), moves, random):
            moves.append(placed)


def _store_tiles(family, moves, featured, random):
    """Only global memory is compared, so each tile that no move reads goes there, but never just after `featured`."""
    stores = [move for move in family.moves.values() if (move.target, move.source) == ("near", "ub")]
    for tile in dict.fromkeys(each.target for each in moves if each.target.owner):
        store = Placed(stores[0], tile.owner, Slot(tile.pe, random.randrange(SHARED_SLOTS)), tile, tile.pe)
        last = max(at for at, each in enumerate(moves) if each.agent.stage == tile.owner.stage)
        if moves[last] is not featured and not any(each.source == tile for each in moves):
            moves.insert(last + 1, store)
    return moves


def _placed(family, move, moves, random):
    """Most moves read what an earlier one wrote. The others overwrite its operands, or have nothing to do with it."""
    agents = [agent for agent in family.agents if agent.unit[0] in move.units]
    agent = moves[-1].agent if moves and random.random() < 0.4 else random.choice(agents)
    if agent not in agents or (moves and agent.stage < moves[-1].agent.stage):
        return None
    pe = random.choice(family.agents).pe

    def slots(space):
        if space == "ub":
            return [Slot(agent.pe, number, agent) for number in range(TILES)]
        return [Slot(pe if space == "far" else agent.pe, number) for number in range(SHARED_SLOTS)] if space else [None]

    targets = slots(move.target)
    sources = [slot for slot in slots(move.source) if move.source != "ub" or slot in [each.target for each in moves]]
    if moves:
        earlier, chance = random.choice([moves[-1], *moves[-2:]]), random.random()
        if chance < 0.6:
            sources = [slot for slot in sources if slot == earlier.target]
        elif chance < 0.9:
            targets = [slot for slot in targets if slot in (earlier.source, earlier.target)]
    pairs = [(target, source) for target in targets for source in sources if target != source]
    return Placed(move, agent, *random.choice(pairs), pe) if pairs else None


def _move_step(family, placed):
    move, agent, target, source, pe = placed
    name = next(name for name, other in family.moves.items() if other is move)
    text = move.text.format(dst=target, src=source, pe=pe)
    return Step(name, [([agent], text)], ((move.effect, target, source),), is_move=True)


def _primitive_step(family, table, wanted, gap, random):
    names = [wanted] if wanted in table else [name for name, primitive in table.items() if primitive.fits(gap)]
    if not names:
        return []
    primitive = table[name := random.choice(names)]
    inbox, seen = (Slot(gap.taker.pe, CONSTANT + 1 + 2 * gap.number + at) for at in range(2))
    fields = {"gap": gap, "n": gap.number, "word": f"words[{gap.number}]", "to": gap.taker.pe, "inbox": inbox}
    fields |= {"first": gap.first, "second": gap.second, "seen": seen, "constant": Slot(gap.giver.pe, CONSTANT)}
    lines = [
        ([agent for agent in family.agents if ROLES[role](agent, gap)], text.format(**fields))
        for role, text in primitive.lines
    ]
    effects = ((copies, inbox, fields["constant"]), (copies, seen, inbox)) if primitive.has_payload else ()
    return [Step(name, lines, effects, primitive.options)]
