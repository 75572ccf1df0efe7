"""Running a relay on this PE, in each front end. Each takes the steps, and the names that their lines use."""

from functools import cache

from support.relays.programs import SIZE, TILES, Agent
from support.relays.vocabulary import TILE, TILES_AT
from support.small_kernels import ub

import pyshmem as shmem
from pyshmem.device import asc, sk
from pyshmem.device import pypto as pl
from pyshmem.errors import DataRace


@cache
def _compiled(text):
    """Each text is a file of its own, as the checker tells accesses apart by their lines."""
    return compile(text, f"relay: {text}", "exec")


def _options(steps):
    return {key: value for step in steps for key, value in step.options}


def _core_body(steps, names, make_tile, stage=0):
    def body():
        me = Agent(shmem.my_pe(), f"v{asc.get_block_idx()}" if asc.ascend_is_aiv() else "cube", stage)
        tiles = [make_tile(TILES_AT + 4 * SIZE * (TILES * stage + at)) for at in range(TILES)]
        mine = names | {"u": tiles}
        for step in steps:
            for agents, text in step.lines:
                if me in agents:
                    exec(_compiled(text), mine)

    return body


def _tensor(address):
    return ub(asc.int32, SIZE, address)


def ascend_c(steps, names):
    options = {"auto_sync": False} | _options(steps)
    asc.jit(_core_body(steps, names, _tensor), kernel_type=asc.KernelType.MIX_AIC_1_2, **options)[1]()


def vector_cores(steps, names):
    asc.jit(_core_body(steps, names, _tensor), kernel_type=asc.KernelType.AIV_ONLY, auto_sync=False)[2]()


_bodies = []


@pl.jit
def _both_sections():
    with pl.section_cube():
        exec(_compiled("body()"), {"body": _bodies[0]})
    with pl.section_vector():
        exec(_compiled("body()"), {"body": _bodies[0]})


def pypto(steps, names):
    """The body is called through `exec`, so that PyPTO takes it as it is and does not rewrite it for each program."""
    _bodies[:] = [_core_body(steps, names, lambda address: pl.make_tile(TILE, addr=address))]
    _both_sections()


def superkernel(steps, names):
    options = _options(steps)
    with sk.scope("relay", debug_sync_all=options.get("debug_sync_all", False)):
        for stage, mask in enumerate(["first_mask", "second_mask"]):
            kernel = asc.jit(
                _core_body(steps, names, _tensor, stage),
                kernel_type=asc.KernelType.AIV_ONLY,
                auto_sync=False,
                insert_sync=bool(stage) and "insert_sync" in options,
            )
            sk.bind(kernel, mask=options.get(mask, 0))
            kernel[2]()


def hosts(steps, names):
    """The host runs its streams' lines too. After a race it goes on, as the other PE may be waiting for it."""
    race = None
    for step in steps:
        for agents, text in step.lines:
            for agent in agents:
                if agent.pe == shmem.my_pe():
                    names["stream"] = names["streams"].get(agent.unit)
                    try:
                        exec(_compiled(text), names)
                    except DataRace as error:
                        race = error
    if race:
        raise race
