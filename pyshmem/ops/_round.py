"""The device side of a workspace: one core's part in one call.

A block of a workspace is a run of 64-byte lines, each with one writer, then the staging memory's two halves, and
then those of the status memory. A sender is a PE's number in the workspace's team.

    rounds     [core]               the calls that this core has finished
    flags      [sender][core]       round << 32 | step, from that core of that PE
    greetings  [parity][sender]     round << 32 | the hash of the sender's call
    texts      [sender]             the sender's call in words, sent only when the hashes differ

Rounds only grow, so no flag is ever reset. Round r + 2 may reuse the half of round r: to finish round r + 1 a PE needs
every PE's greeting for it, and a PE greets only when all its cores have left round r.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np

from pyshmem import device
from pyshmem.device import ACLSHMEM_CMP_GE, asc
from pyshmem.errors import CollectiveMismatch, InvalidArgument, InvalidState

__all__ = ["Call", "Round"]

TEXT_BYTES = 256
_LINE = 8  # int64 words
_STAGING_ALIGNMENT = 512
_STEPS = 1 << 32  # a flag's lower half
_BROKEN = -1  # in place of the round


class Call(NamedTuple):
    """What `Workspace.launch` tells a kernel. It holds no round, so a launch can be replayed."""

    text: str
    cores: int
    half_bytes: int
    status_bytes: int = 0
    pes: tuple[int, ...] = ()  # the team's members; none stands for the world


class Round:
    """`with Round(work, call) as turn:` goes round a kernel's body, on every vector core.

    `turn.me`, and every `pe` that a method takes or gives, is a number in the workspace's team. ACLSHMEM's calls take
    numbers in the world, which `turn.pes[pe]` gives.

    `turn.staging` is this call's symmetric memory, as bytes. `turn.core` counts the launch's `turn.cores` vector cores.
    The cube core of a mix 1:2 kernel may make one too, to find the staging. It reads the round of its block's first
    vector core, which must therefore wait for a flag from it before leaving.
    """

    def __init__(self, work: asc.GlobalAddress, call: Call) -> None:
        self._here = device.aclshmem_my_pe()
        self.pes = tuple(map(int, call.pes or range(device.aclshmem_n_pes())))
        self.me, self.n_pes = self.pes.index(self._here), len(self.pes)
        self._call, self._is_vector = call, asc.ascend_is_aiv()
        self.core, self.cores = int(asc.get_block_idx()), int(asc.get_block_num() * asc.get_task_ratio())
        if self.cores > call.cores:
            raise InvalidArgument(f"the launch has {self.cores} vector cores, but its workspace only {call.cores}")
        self._rounds = work.view(asc.int64)
        self._flags = self._rounds + call.cores * _LINE
        line = self.core if self._is_vector else 2 * self.core
        self.number: int = device.aclshmem_int64_g(self._rounds + line * _LINE, self._here) + 1
        if self.number == _BROKEN + 1:
            raise InvalidState("the PEs disagreed about an earlier call on this workspace", fix="make a new workspace")
        halves = work + control_bytes(call.cores, self.n_pes)
        self.staging = halves + self.number % 2 * call.half_bytes
        self.status = halves + (2 * call.half_bytes + self.number % 2 * call.status_bytes)
        self._awaits_greetings = self._is_vector and self.core == 0 and self.n_pes > 1
        self._lacks_with = self._is_vector

    def __enter__(self) -> Self:
        self._lacks_with = False
        if self._awaits_greetings:
            mine, greeting = self._greeting(self.me), self._own_greeting()
            for pe in self.others():
                device.aclshmem_int64_p(mine, greeting, self.pes[pe])
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None and self._is_vector:
            self.compare_calls()
            device.aclshmem_quiet()  # a SuperKernel's boundary drains only MTE3
            for core in range(self.core, self._call.cores, self.cores):  # also for cores that this launch leaves idle
                device.aclshmem_int64_p(self._rounds + core * _LINE, self.number, self._here)

    def others(self, start: int = 0) -> list[int]:
        """The other PEs, from the right neighbour on. With `start=core`, the cores begin on different links."""
        count = self.n_pes - 1
        return [(self.me + 1 + (int(start) + at) % count) % self.n_pes for at in range(count)]

    def share(self, count: int, grain: int = 1) -> tuple[int, int]:
        """This core's part of `count` items, as (first, length). Parts start at multiples of `grain`."""
        if count < 0 or grain < 1:
            raise InvalidArgument(f"a Round cannot share {count} items in grains of {grain}")
        return part(count, self.cores, self.core, grain)

    def signal(self, pe: int, step: int = 0) -> None:
        """Complete this core's transfers, then tell `pe` that it has reached `step`. Steps must not go down."""
        if not 0 <= pe < self.n_pes:
            raise InvalidArgument(f"a Round cannot signal PE {pe}: its workspace has PEs 0 to {self.n_pes - 1}")
        device.aclshmem_quiet()
        device.aclshmem_int64_p(self._flag(self.me, self.core), self._stamp(step), self.pes[pe])

    def wait(self, pe: int, step: int = 0, core: int | None = None) -> None:
        """Wait until `core` of `pe`, by default this core's namesake, has signalled `step` or a later one."""
        core = self.core if core is None else core
        if not (0 <= pe < self.n_pes and 0 <= core < self._call.cores):
            raise InvalidArgument(
                f"a Round cannot wait for core {core} of PE {pe}: "
                f"its workspace has cores 0 to {self._call.cores - 1} on PEs 0 to {self.n_pes - 1}"
            )
        stamp = self._stamp(step)
        self.compare_calls()
        device.aclshmem_int64_wait_until(self._flag(pe, core), ACLSHMEM_CMP_GE, stamp)

    def meet(self, step: int = 0) -> None:
        """Complete this core's transfers, and wait until its namesake on every other PE has reached `step` too."""
        if self.n_pes == 1:
            device.aclshmem_quiet()
        for pe in self.others():
            self.signal(pe, step)
        for pe in self.others():
            self.wait(pe, step)

    def compare_calls(self) -> None:
        """Core 0 waits until every PE has begun this round, and raises if one is in another call.

        Such a PE might never answer, so `wait` does this first. Call it before a poll or a wait of your own.
        """
        if self._awaits_greetings:
            self._awaits_greetings, expected = False, self._own_greeting()
            for pe in self.others():
                greeting = self._greeting(pe)
                device.aclshmem_int64_wait_until(greeting, ACLSHMEM_CMP_GE, self.number << 32)
                if device.aclshmem_int64_g(greeting, self._here) != expected:
                    device.aclshmem_int64_p(self._rounds, _BROKEN, self._here)
                    raise mismatch(self._exchange_texts(), self.pes)

    def _stamp(self, step: int) -> int:
        if self._lacks_with:
            raise InvalidState("this Round has not begun", fix="put the body under `with Round(work, call) as turn:`")
        if not 0 <= int(step) < _STEPS:
            raise InvalidArgument(f"a Round's step must be from 0 to {_STEPS - 1}, but it is {step}")
        return self.number << 32 | int(step)

    def _flag(self, pe: int, core: int) -> asc.GlobalAddress:
        return self._flags + (pe * self._call.cores + core) * _LINE

    def _greeting(self, pe: int) -> asc.GlobalAddress:
        return self._flag(self.n_pes, self.number % 2 * self.n_pes + pe)

    def _own_greeting(self) -> int:
        return self.number << 32 | crc32(self._call.text.encode())

    def _exchange_texts(self) -> Any:
        """Every PE gets here, as each differs from some other. Hardware would only trap."""
        device.aclshmem_quiet()  # the texts pass through UB
        texts = self._flag(self.n_pes, 2 * self.n_pes).view(asc.uint8)
        for pe in self.pes:
            device.aclshmem_putmem(texts + self.me * TEXT_BYTES, packed(self._call.text), TEXT_BYTES, pe)
            device.aclshmem_int64_p(self._greeting(self.me) + 1, self.number, pe)
        for pe in range(self.n_pes):
            device.aclshmem_int64_wait_until(self._greeting(pe) + 1, ACLSHMEM_CMP_GE, self.number)
        found = np.empty((self.n_pes, TEXT_BYTES), np.uint8)
        device.aclshmem_getmem(found, texts, found.size, self._here)
        return found


def part(count: int, parts: int, index: int, grain: int = 1) -> tuple[int, int]:
    """Part `index` of `count` items, as (first, length). The last parts may be short or empty."""
    count, grain = int(count), int(grain)
    length = -(-count // (int(parts) * grain)) * grain
    first = min(int(index) * length, count)
    return first, min(length, count - first)


def control_bytes(cores: int, n_pes: int) -> int:
    """Where the staging memory starts in a block."""
    return aligned((cores + n_pes * cores + 2 * n_pes) * _LINE * 8 + n_pes * TEXT_BYTES)


def aligned(nbytes: int) -> int:
    return nbytes + -nbytes % _STAGING_ALIGNMENT


def packed(text: str) -> Any:
    return np.frombuffer(bytearray(text.encode()[:TEXT_BYTES].ljust(TEXT_BYTES)), np.uint8)


def mismatch(texts: Any, pes: Sequence[int]) -> CollectiveMismatch:
    """`texts` has a row from `packed` for each of `pes`."""
    callers: dict[str, list[str]] = {}
    for pe, row in zip(pes, texts, strict=True):
        callers.setdefault(row.tobytes().decode(errors="replace").rstrip(), []).append(str(pe))
    rows = "".join(f"\n  PE{'s' * (len(pes) > 1)} {', '.join(pes)}: {text}" for text, pes in callers.items())
    return CollectiveMismatch(
        f"the PEs are in different calls on one workspace:{rows}",
        fix="make the same calls in the same order on every PE, with the same algorithm, sizes and dtype",
    )
