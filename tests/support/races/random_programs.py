"""Random programs, each as source text and as the oracle's steps. A wait is written only once it can be met."""

import re
from collections import Counter, defaultdict
from typing import ClassVar

from support.races.oracle import Step


class Program:
    def __init__(self, random, agents):
        self.random, self.agents = random, range(agents)
        self.lines, self.steps = self.HEAD.splitlines(), []
        self.latest = {agent: self.step([]) for agent in self.agents}  # in the agent's program order
        for move in random.choices(list(self.MOVES.elements()), k=random.randint(10, 50)):
            getattr(self, move)(random.choice(self.agents))

    def step(self, needs, **details):
        self.steps.append(Step(list(needs), line=len(self.lines), **details))
        return self.steps[-1]

    def say(self, agent, statement, needs=(), **details):
        """Append a statement, which the agent gets past only after `needs`."""
        self.lines.append(f"    if me == {agent}: {statement}")
        self.latest[agent] = self.step([self.latest[agent], *needs], **details)
        return self.latest[agent]

    def without(self, lines):
        """The source text, with the accesses of these lines left out. Signals stay."""

        def harmless(text):
            return re.sub(r"(SIGNAL_ADD), \d+", r"\1, 0", text) if "put_signal" in text else "    pass"

        return "\n".join(harmless(text) if number in lines else text for number, text in enumerate(self.lines, 1))

    def meet(self, members, statement, needs=()):
        arrivals = [self.latest[member] for member in members]
        for member in members:
            self.say(member, statement, [*arrivals, *needs])


class Hosts(Program):
    """PEs that use the NumPy API, by OpenSHMEM's rules."""

    HEAD = """\
import numpy as np, pyshmem as shmem
def main():
    me, contexts = shmem.my_pe(), [shmem.CTX_DEFAULT, shmem.Ctx.create()]
    data, counters, ends = shmem.zeros(16, np.int32), shmem.zeros(2, np.int32), shmem.TEAM_WORLD.split_strided(0, 2, 2)
    fresh = lambda: np.zeros(4, np.int32)
    def poll(counter, least):
        while counters[counter] < least:
            pass
"""
    MOVES: ClassVar = Counter(
        load=3, store=2, put=3, get=3, atomic=2, put_signal=4, notify=4, wait=8, quiet=3, fence=3, sync=1
    )

    def __init__(self, random):
        self.issued = defaultdict(list)  # by PE and context
        self.deliveries, self.fenced = defaultdict(list), defaultdict(list)  # by PE, context and target
        self.additions = defaultdict(list)  # by target and counter
        super().__init__(random, 3)

    def span(self, pe, strides=(1,)):
        start, count, stride = self.random.randrange(7), self.random.randint(2, 4), self.random.choice(strides)
        return start, count, stride, {(pe, start + index * stride) for index in range(count)}

    def route(self):
        return self.random.choice([0, 0, 0, 1]), self.random.choice(self.agents)

    def deliver(self, me, context, pe, after=(), **details):
        landing = self.step([self.latest[me], *self.fenced[me, context, pe], *after], **details)
        self.issued[me, context].append(landing)
        self.deliveries[me, context, pe].append(landing)
        return landing

    def load(self, me):
        start, count, stride, places = self.span(me, (1, 2, 3))
        self.say(me, f"data[{start}::{stride}][:{count}].sum()", reads=places)

    def store(self, me):
        start, count, stride, places = self.span(me, (1, 2, 3))
        self.say(me, f"data[{start}:{start + count * stride}:{stride}] = 1", writes=places)

    def put(self, me):
        context, pe = self.route()
        start, count, stride, places = self.span(pe, (1, 2, 3))
        self.say(me, f"shmem.iput(data[{start}:], fresh(), {pe}, {stride}, 1, {count}, contexts[{context}])")
        self.deliver(me, context, pe, writes=places)

    def get(self, me):
        context, pe = self.route()
        start, count, _, places = self.span(pe)
        arguments = f"(fresh(), data[{start}:], {pe}, {count}, contexts[{context}])"
        if self.random.random() < 0.5:
            self.say(me, f"shmem.get{arguments}", reads=places)
        else:
            self.issued[me, context].append(self.step([self.say(me, f"shmem.get_nbi{arguments}")], reads=places))

    def atomic(self, me):
        (context, pe), index = self.route(), self.random.randrange(8)
        self.say(me, f"shmem.atomic_inc(data[{index}:{index + 1}], {pe}, contexts[{context}])")
        self.deliver(me, context, pe, writes={(pe, index)}, is_atomic=True)

    def put_signal(self, me):
        (context, pe), counter, amount = self.route(), self.random.randrange(2), self.random.randint(1, 2)
        start, count, _, places = self.span(pe)
        signal = f"counters[{counter}:{counter + 1}], {amount}, shmem.SIGNAL_ADD"
        self.say(me, f"shmem.put_signal(data[{start}:], fresh(), {pe}, {signal}, {count}, contexts[{context}])")
        payload = self.deliver(me, context, pe, writes=places)
        self.additions[pe, counter].append((self.deliver(me, context, pe, [payload]), amount))

    def notify(self, me):
        (context, pe), counter = self.route(), self.random.randrange(2)
        self.say(me, f"shmem.atomic_inc(counters[{counter}:{counter + 1}], {pe}, contexts[{context}])")
        self.additions[pe, counter].append((self.deliver(me, context, pe), 1))

    def wait(self, me):
        counter = self.random.randrange(2)
        additions = self.additions[me, counter]  # later ones join this list, and may meet the wait as well
        least = sum(amount for _, amount in additions) - self.random.choice([0, 0, 0, 1])
        if least > 0:
            waits = f"shmem.wait_until(counters[{counter}:{counter + 1}], '>=', {least})", f"poll({counter}, {least})"
            self.say(me, self.random.choice(waits), enough=(additions, least))

    def quiet(self, me):
        context, _ = self.route()
        self.say(me, f"contexts[{context}].quiet()", self.issued[me, context])

    def fence(self, me):
        context, _ = self.route()
        self.say(me, f"contexts[{context}].fence()")
        for pe in self.agents:
            self.fenced[me, context, pe] = list(self.deliveries[me, context, pe])

    def sync(self, _):
        self.meet(*self.random.choice([(self.agents, "shmem.sync_all()"), ([0, 2], "ends.sync()")]))


class Cores(Program):
    """Two vector cores of a 910B, without auto-sync, which copy and compute on blocks of eight words."""

    HEAD = """\
import numpy as np
from support.races.pairs import asc, drain, filled, launch
def main():
    launch(np.zeros(8 * 16, np.int32), blocks=2, auto_sync=False)(kernel)
def kernel(gm):
    me, ub = asc.get_block_idx(), filled()
"""
    MOVES: ClassVar = Counter(
        copy_in=3, copy_out=3, compute=3, load=1, set_flag=8, wait_flag=10, barrier=3, drain=1, sync=1
    )
    PIPES = ("MTE2", "V", "MTE3", "S")

    def __init__(self, random):
        self.issued, self.gates = defaultdict(list), defaultdict(list)  # by core and pipe
        self.raised = {}  # by core, pipes and id
        super().__init__(random, 2)
        for core, *_ in list(self.raised):
            self.wait_flag(core)

    def blocks(self, memory, among):
        start = self.random.randrange(among - 1)
        return start * 8, {(memory, start), (memory, start + 1)}

    def instruction(self, me, pipe, statement, after=(), **details):
        step = self.step([self.say(me, statement), *self.gates[me, pipe], *after], **details)
        self.issued[me, pipe].append(step)
        return step

    def everything_of(self, me):
        return [step for pipe in self.PIPES for step in self.issued[me, pipe]]

    def copy_in(self, me):
        (to, writes), (start, reads) = self.blocks(me, 8), self.blocks("gm", 8)
        self.instruction(me, "MTE2", f"asc.data_copy(ub[{to}:], gm[{start}:], 16)", reads=reads, writes=writes)

    def copy_out(self, me):
        (to, writes), (start, reads) = self.blocks("gm", 8), self.blocks(me, 8)
        self.instruction(me, "MTE3", f"asc.data_copy(gm[{to}:], ub[{start}:], 16)", reads=reads, writes=writes)

    def compute(self, me):
        (to, writes), (start, reads) = self.blocks(me, 8), self.blocks(me, 8)
        if to == start or not reads & writes:
            self.instruction(me, "V", f"asc.adds(ub[{to}:], ub[{start}:], 1, 16)", reads=reads, writes=writes)

    def load(self, me):
        block = self.random.randrange(8)
        self.instruction(me, "S", f"ub.get_value({block * 8})", self.issued[me, "S"], reads={(me, block)})

    def set_flag(self, me):
        source = self.random.choice(self.PIPES)
        target = self.random.choice([pipe for pipe in self.PIPES if pipe != source])
        key = me, source, target, self.random.randrange(2)
        if key not in self.raised:
            statement = f"asc.set_flag(asc.HardEvent.{source}_{target}, {key[3]})"
            self.raised[key] = self.instruction(me, source, statement, self.issued[me, source])

    def wait_flag(self, me):
        if keys := [key for key in self.raised if key[0] == me]:
            _, source, target, event_id = key = self.random.choice(keys)
            statement, raising = f"asc.wait_flag(asc.HardEvent.{source}_{target}, {event_id})", self.raised.pop(key)
            if target == "S":
                self.say(me, statement, [raising])
            else:
                self.gates[me, target].append(self.instruction(me, target, statement, [raising]))

    def barrier(self, me):
        pipe = self.random.choice(self.PIPES[:-1])
        self.gates[me, pipe].append(self.instruction(me, pipe, f"drain({pipe!r})", self.issued[me, pipe]))

    def drain(self, me):
        self.say(me, "drain()", self.everything_of(me))

    def sync(self, _):
        self.meet(self.agents, "asc.sync_all()", self.everything_of(0) + self.everything_of(1))


class Polls(Program):
    """A vector core on each of three PEs. They send messages of two units with data_copy, and poll them by hand."""

    HEAD = """\
import numpy as np, pyshmem as shmem
from support.races.corpus.polls import fetch, on
from support.races.pairs import asc, dcci, device, drain, filled, launch, tiles, ub
def main():
    launch(shmem.zeros(8 * 4, np.int32), shmem.zeros(16 * 64, np.int32))(kernel)
def by_copy(unit):
    while fetch(tiles(1)[0], unit).get_value(7) != 1:
        pass
def by_dcci(unit):
    while True:
        drain(), dcci(unit)
        if unit.get_value(0) > 0:
            break
def by_g(unit):
    drain()
    while not device.aclshmem_int32_g(unit, device.aclshmem_my_pe()):
        pass
def kernel(data, mail):
    me, ones, fresh = device.aclshmem_my_pe(), filled(), (ub(asc.int32, 8, 32 * at) for at in range(64))
"""
    MOVES: ClassVar = Counter(store=3, load=3, send=5, poll=8, peek=2, barrier=5, drain=2)

    def __init__(self, random):
        self.issued, self.gates = defaultdict(list), defaultdict(list)  # by PE and pipe
        self.units = defaultdict(list)  # by receiver: the offset and the landing of each
        super().__init__(random, 3)

    def instruction(self, me, pipe, after=(), **details):
        step = self.step([self.latest[me], *self.gates[me, pipe], *after], **details)
        self.issued[me, pipe].append(step)
        return step

    def everything_of(self, me):
        return self.issued[me, "MTE2"] + self.issued[me, "MTE3"]

    def block(self, me):
        """A race within one core would be raised on its PE alone, so a core drains before it uses a block again."""
        pe, block = self.random.choice(self.agents), self.random.randrange(4)
        if any((pe, "data", block) in step.reads | step.writes for step in self.everything_of(me)):
            self.drain(me)
        return pe, block

    def store(self, me):
        pe, block = self.block(me)
        self.say(me, f"asc.data_copy(on(data[{8 * block}:], {pe}), ones, 8)")
        self.instruction(me, "MTE3", writes={(pe, "data", block)})

    def load(self, me):
        pe, block = self.block(me)
        self.say(me, f"asc.data_copy(next(fresh), on(data[{8 * block}:], {pe}), 8)")
        self.instruction(me, "MTE2", reads={(pe, "data", block)})

    def send(self, me):
        pe = self.random.choice([pe for pe in self.agents if pe != me])
        start = 8 * len(self.units[pe])
        self.say(me, f"asc.data_copy(on(mail[{start}:], {pe}), ones, 16)")
        self.units[pe] += [(at, self.instruction(me, "MTE3", writes={(pe, at)})) for at in (start, start + 8)]

    def poll(self, me):
        if self.units[me]:
            (at, landing), way = self.random.choice(self.units[me][-4:]), self.random.choice(["copy", "dcci", "g"])
            self.say(me, f"by_{way}(mail[{at}:])", [landing, *self.everything_of(me)])

    def peek(self, me):
        if self.units[me]:
            at, _ = self.random.choice(self.units[me])
            self.say(me, f"asc.data_copy(next(fresh), mail[{at}:], 8)")
            self.instruction(me, "MTE2", reads={(me, at)})

    def barrier(self, me):
        self.say(me, "drain('MTE3')")
        self.gates[me, "MTE3"].append(self.instruction(me, "MTE3", self.issued[me, "MTE3"]))

    def drain(self, me):
        self.say(me, "drain()", self.everything_of(me))
