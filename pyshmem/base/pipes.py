"""The pipes of a core, and the kinds of core and kernel."""

from enum import Enum, IntEnum


class PipeID(IntEnum):
    PIPE_S = 0
    PIPE_V = 1
    PIPE_M = 2
    PIPE_MTE1 = 3
    PIPE_MTE2 = 4
    PIPE_MTE3 = 5
    PIPE_ALL = 6
    PIPE_MTE4 = 7
    PIPE_MTE5 = 8
    PIPE_V2 = 9
    PIPE_FIX = 10

    @property
    def label(self) -> str:
        return self.name.removeprefix("PIPE_")


S, V, M, FIX, ALL = PipeID.PIPE_S, PipeID.PIPE_V, PipeID.PIPE_M, PipeID.PIPE_FIX, PipeID.PIPE_ALL
MTE1, MTE2, MTE3 = PipeID.PIPE_MTE1, PipeID.PIPE_MTE2, PipeID.PIPE_MTE3

VECTOR, CUBE = "vector core", "cube core"
PIPES_OF = {VECTOR: frozenset([S, V, MTE2, MTE3]), CUBE: frozenset([S, M, MTE1, MTE2, MTE3, FIX])}
OWNER_OF = {"UB": VECTOR} | dict.fromkeys(["L1", "L0A", "L0B", "L0C", "BIAS"], CUBE)  # by local memory
OWNER_OF |= dict.fromkeys(["SCALING", "L0A_MX", "L0B_MX", "SSBUF"], CUBE)


class KernelType(Enum):
    AIV_ONLY = 0
    AIC_ONLY = 1
    MIX_AIV_HARD_SYNC = 2
    MIX_AIC_HARD_SYNC = 3
    MIX_AIV_1_0 = 4
    MIX_AIC_1_0 = 5
    MIX_AIC_1_1 = 6
    MIX_AIC_1_2 = 7

    __hash__ = object.__hash__  # every launch looks its type up, and Enum's own hash runs in Python


# The cube and vector cores of one block.
CORES_PER_BLOCK = {
    KernelType.AIV_ONLY: (0, 1),
    KernelType.MIX_AIV_HARD_SYNC: (0, 1),
    KernelType.MIX_AIV_1_0: (0, 1),
    KernelType.AIC_ONLY: (1, 0),
    KernelType.MIX_AIC_HARD_SYNC: (1, 0),
    KernelType.MIX_AIC_1_0: (1, 0),
    KernelType.MIX_AIC_1_1: (1, 1),
    KernelType.MIX_AIC_1_2: (1, 2),
}
