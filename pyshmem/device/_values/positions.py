"""The enums that nearly every kernel names: positions, memories and events."""

from enum import IntEnum

from pyshmem.base.arguments import member
from pyshmem.base.pipes import KernelType, PipeID
from pyshmem.errors import InvalidArgument
from pyshmem.machine.flags import PipePair

__all__ = ["KernelType", "PipeID", "TPosition", "QuePosition", "Hardware", "HardEvent"]


class TPosition(IntEnum):
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, MAX = range(13)
    C2PIPE2GM = 13


QuePosition = TPosition


class Hardware(IntEnum):
    GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX = range(9)


class HardEvent(IntEnum):
    MTE2_MTE1, MTE1_MTE2, MTE1_M, M_MTE1, MTE2_V, V_MTE2, MTE3_V, V_MTE3, M_V, V_M, V_V = range(11)
    MTE3_MTE1, MTE1_MTE3, MTE1_V, MTE2_M, M_MTE2, V_MTE1, M_FIX, FIX_M, MTE3_MTE2, MTE2_MTE3 = range(11, 21)
    S_V, V_S, S_MTE2, MTE2_S, S_MTE3, MTE3_S, MTE2_FIX, FIX_MTE2, FIX_S, M_S = range(21, 31)
    FIX_MTE3, MTE1_FIX, FIX_MTE1, FIX_FIX = range(31, 35)


def _pipes(event: HardEvent) -> PipePair:
    source, target = event.name.split("_")
    return PipeID[f"PIPE_{source}"], PipeID[f"PIPE_{target}"]


PIPES_OF_EVENT = {event: _pipes(event) for event in HardEvent}
GM = "GM"  # global memory, among the names of the local ones
MEMORY_AT = {
    **dict.fromkeys([TPosition.VECIN, TPosition.VECOUT, TPosition.VECCALC], "UB"),
    **dict.fromkeys([TPosition.A1, TPosition.B1, TPosition.C1], "L1"),
    TPosition.A2: "L0A",
    TPosition.B2: "L0B",
    TPosition.CO1: "L0C",
    TPosition.C2: "BIAS",
    TPosition.C2PIPE2GM: "SCALING",
}


class _Memories(dict[TPosition, str]):
    def __missing__(self, position: TPosition) -> str:
        raise InvalidArgument(f"{position!r} is not a position in local memory")


memory_at = _Memories(MEMORY_AT).__getitem__


def pipes_of(event: HardEvent, call: str) -> PipePair:
    return PIPES_OF_EVENT[event if type(event) is HardEvent else member(HardEvent, event, f"{call}'s event")]
