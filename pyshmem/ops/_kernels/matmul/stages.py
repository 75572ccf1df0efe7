"""Two buffers in global memory, which a block's cube core and its vector cores hand to each other."""

from collections.abc import Iterator, Sequence

from pyshmem.device import asc

STAGES = 2
_FULL, _FREE = 0, STAGES  # the first cross-core flag of each kind; a stage adds its number
_WITHIN_BLOCK = 2  # the mode in which a cube core signals both vector cores, and waits for both


class Stages:
    """One side loops over `filled(steps)` and the other over `drained(steps)`, so the first runs up to a step ahead."""

    def __init__(self, memory: asc.GlobalAddress, elements_each: int) -> None:
        self._buffers = [memory + stage * elements_each for stage in range(STAGES)]
        self._last_pipe = asc.PipeID.PIPE_FIX if asc.ascend_is_aic() else asc.PipeID.PIPE_MTE3

    def filled(self, steps: Sequence[int]) -> Iterator[tuple[int, asc.GlobalAddress]]:
        """Each step, with a free buffer. The other side gets the buffer when the loop's body ends."""
        for count, step in enumerate(steps):
            stage = count % STAGES
            if count >= STAGES:
                asc.cross_core_wait_flag(_FREE + stage, _WITHIN_BLOCK)
            yield step, self._buffers[stage]
            asc.cross_core_set_flag(_FULL + stage, _WITHIN_BLOCK, self._last_pipe)
        for stage in range(min(len(steps), STAGES)):  # a flag that is left up would reach the next fused kernel
            asc.cross_core_wait_flag(_FREE + stage, _WITHIN_BLOCK)

    def drained(self, steps: Sequence[int]) -> Iterator[tuple[int, asc.GlobalAddress]]:
        """Each step, with its full buffer. The other side gets the buffer back when the loop's body ends."""
        for count, step in enumerate(steps):
            stage = count % STAGES
            asc.cross_core_wait_flag(_FULL + stage, _WITHIN_BLOCK)
            yield step, self._buffers[stage]
            asc.cross_core_set_flag(_FREE + stage, _WITHIN_BLOCK, self._last_pipe)
