"""The modelled time of a kernel that is too large to compute here.

The cores issue their instructions, and the timeline records them, but no data moves. A kernel that is `scale` times
too small is played on a chip whose L2, launch and barriers are that much smaller too, and its time is multiplied back.
"""

from collections.abc import Callable
from typing import Any

from pyshmem.base.chips import CHIPS
from pyshmem.events.observer import METHODS
from pyshmem.session import this_npu, this_pe
from pyshmem.timeline.costs import CONSTANTS, Costs
from pyshmem.timeline.model import play
from pyshmem.timeline.recorder import Recorder
from pyshmem.timeline.steps import unpacked

_SCALED = ("L2 size", "launch", "core barrier", "team barrier")


class _HoldingAll:
    """A schedule that never runs what it holds back."""

    next_up = staticmethod(list)  # every core in turn

    def __init__(self) -> None:
        vars(self).update(dict.fromkeys(METHODS.values(), id))

    def holds(self, event: Any) -> bool:
        return bool(event.pipe and event.route.is_timed)  # the scalar pipe, number 0, needs its values


def microseconds(launch: Callable[[], object], scale: float) -> float:
    """Every PE calls this, and PE 0 gets the figure."""
    pe = this_pe()
    this_npu()
    recorder = Recorder(pe, 1 << 40)
    pe.seek_hangs = bool  # a search, which a slow second starts, would take the recorder off the door
    pe.door.attach([recorder], _HoldingAll())
    try:
        launch()
    finally:
        pe.door.attach([], None)
    logs = [recorder.log()]
    if pe.world is not None:
        others = pe.world.everyone.exchange("calibration", recorder.packed() if pe.number else b"")
        if pe.number:
            return 0
        logs += map(unpacked, others[1:])
    constants = dict(CONSTANTS)
    for name in _SCALED:
        a2, a3, a5 = (value / scale for value in CONSTANTS[name][:3])
        constants[name] = CONSTANTS[name]._replace(A2=a2, A3=a3, A5=a5)
    return play(logs, costs=lambda chip: Costs(CHIPS[chip], constants)).microseconds * scale
