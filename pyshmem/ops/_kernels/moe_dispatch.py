"""The kernel that takes tokens to their experts. Expert e lives on PE e // experts_per_pe.

Each core of each PE is a sender, with a share of that PE's tokens. It leaves three things in every PE's staging memory:

    counts  [core][pe][local expert]   how many of its choices fall on each expert there, and then their sum
    notes   [pe][core][choice]         (source PE, token, slot, local expert) for each of those choices
    tokens  [pe][token]                the tokens themselves: each crosses a link once, however many experts want it

When all have done so, each core adds up all senders' counts, which tells it where each row belongs, and unpacks what
its namesakes sent. To learn that they have, either all cores meet, or the kernel `polls`: each sender ends with a
status block for every core of every PE.

The compiler's `auto_sync` orders `get_value` and `set_value` in UB with the other pipes.
"""

from typing import NamedTuple, cast

from pyshmem import device
from pyshmem.device import asc, sk
from pyshmem.errors import InvalidArgument
from pyshmem.ops import Call, Round

from .status import StatusReader, StatusWriter
from .tiles import fetch, global_tensor, pieces, relay_queue, scratch, store

SOURCE, TOKEN, SLOT, EXPERT = range(4)  # the fields of a note
ORIGIN = 3  # the first three are the origin of a row
NOTE = 8  # int32 words: one block of UB, so that a copy can start at any note
MOST_PES, MOST_EXPERTS, MOST_TOP_K = 2000, 4096, 256  # a core keeps its counters, and one token's notes, in UB
NOTES_PER_TILE = MOST_TOP_K
COUNTS_PER_TILE = 512  # or those of one PE, if they are more
ONE_ORIGIN = asc.DataCopyExtParams(1, 4 * ORIGIN)
Choice = tuple[int, int, int]  # token, slot, local expert


class MoeShape(NamedTuple):
    """What all PEs agree on."""

    experts_per_pe: int
    top_k: int
    max_tokens: int
    hidden: int


class Inbox(NamedTuple):
    """The layout of the staging memory, in int32 words."""

    counts_per_sender: int
    notes_per_sender: int
    notes_at: int
    tokens_at: int

    @classmethod
    def of(cls, shape: MoeShape, n_pes: int, cores: int) -> "Inbox":
        counts = (shape.experts_per_pe + NOTE) // NOTE * NOTE
        notes = (shape.max_tokens + cores - 1) // cores * shape.top_k * NOTE
        return cls(counts, notes, n_pes * cores * counts, n_pes * cores * (counts + notes))


@sk.bind
@asc.jit
def moe_dispatch_kernel(
    rows: asc.GlobalAddress,
    origins: asc.GlobalAddress,
    offsets: asc.GlobalAddress,
    x: asc.GlobalAddress,
    expert_ids: asc.GlobalAddress,
    tokens: int,
    capacity: int,
    sizes: asc.ConstExpr[MoeShape],
    polls: asc.ConstExpr[bool],
    work: asc.GlobalAddress,
    call: Call,
) -> None:
    with Round(work, call) as turn:
        pipe = asc.TPipe()
        op = Dispatch(pipe, turn, cast(MoeShape, sizes), x.dtype)
        op.send(global_tensor(x), global_tensor(expert_ids), tokens)
        if polls:
            exchange_status(pipe, turn)
        else:
            meet_all_cores(turn)
        arrivals = op.count_arrivals()
        op.place_experts(global_tensor(offsets), capacity)
        for pe in range(turn.n_pes):
            op.unpack(global_tensor(rows), global_tensor(origins), pe, arrivals[pe])


def meet_all_cores(turn: Round) -> None:
    """Complete this core's puts, and wait for those of every core of every PE.

    Each core hears from its namesakes, and tells its neighbours so. Unlike `sync_all`, that also works in a SuperKernel
    with more cores than this kernel has.
    """
    turn.meet()
    turn.signal(turn.me)
    for core in range(turn.cores):
        turn.wait(turn.me, core=core)


def exchange_status(pipe: asc.TPipe, turn: Round) -> None:
    """The same in one hop, through blocks that are laid out as [sender][receiving core]."""
    writer = StatusWriter(pipe, turn)
    writer.fence()
    for pe in [*turn.others(turn.core), turn.me]:
        writer.send(pe, (turn.me * turn.cores + turn.core) * turn.cores, turn.cores)
    StatusReader(pipe, turn).take(turn.core, turn.n_pes * turn.cores, step=turn.cores)


class Dispatch:
    """One core's part."""

    def __init__(self, pipe: asc.TPipe, turn: Round, shape: MoeShape, dtype: asc.DataType) -> None:
        self.turn, self.shape, self.pieces = turn, shape, pieces(shape.hidden, dtype)
        inbox, words = Inbox.of(shape, turn.n_pes, turn.cores), turn.staging.view(asc.int32)
        self.width, self.notes_per_sender = inbox.counts_per_sender, inbox.notes_per_sender
        self.counts, self.notes = global_tensor(words), global_tensor(words + inbox.notes_at)
        self.tokens = global_tensor((words + inbox.tokens_at).view(dtype))

        self.row_queue, self.note_queue = relay_queue(pipe), relay_queue(pipe, NOTES_PER_TILE * NOTE * 4)
        self.count_queue = asc.TQue(asc.TPosition.VECIN, 1)
        self.tile_words = min(max(COUNTS_PER_TILE // self.width, 1), turn.n_pes) * self.width
        pipe.init_buffer(self.count_queue, 1, self.tile_words * 4)
        self.new_notes = scratch(pipe, asc.int32, NOTES_PER_TILE * NOTE)
        self.notes_sent = [0] * turn.n_pes
        self.sent = scratch(pipe, asc.int32, turn.n_pes * self.width)  # [target PE][local expert]
        self.next_row = scratch(pipe, asc.int32, turn.n_pes * self.width)  # [source PE][local expert]
        self.received = scratch(pipe, asc.int32, self.tile_words)  # likewise, for the PEs of one tile
        self.totals, self.starts = scratch(pipe, asc.int32, self.width), scratch(pipe, asc.int32, self.width)

    def send(self, x: asc.GlobalTensor, expert_ids: asc.GlobalTensor, tokens: int) -> None:
        turn, sender = self.turn, self.turn.me * self.turn.cores + self.turn.core
        asc.duplicate(self.sent, 0, turn.n_pes * self.width)
        asc.duplicate(self.new_notes, turn.me, NOTES_PER_TILE * NOTE)  # their source
        (first, length), at_once = turn.share(tokens), NOTES_PER_TILE // self.shape.top_k
        for start in range(first, first + length, at_once):
            choices: list[list[Choice]] = [[] for _ in turn.pes]
            for token in range(start, min(start + at_once, first + length)):
                self.send_token(x, token, self.route(expert_ids, token, choices))
            self.send_notes(self.notes[sender * self.notes_per_sender :], choices)
        inbox = self.counts[(turn.core * turn.n_pes + turn.me) * self.width :]
        for pe in range(turn.n_pes):
            counts = self.sent[pe * self.width :]
            counts.set_value(self.shape.experts_per_pe, self.notes_sent[pe])
            device.aclshmem_int32_put_nbi(inbox, counts, self.width, turn.pes[pe])

    def route(self, expert_ids: asc.GlobalTensor, token: int, choices: list[list[Choice]]) -> set[int]:
        """File a token's choices under their PEs, and return those PEs."""
        n_pes, top_k, experts_per_pe, targets = self.turn.n_pes, self.shape.top_k, self.shape.experts_per_pe, set()
        for slot in range(top_k):
            expert = int(expert_ids.get_value(token * top_k + slot))
            if not 0 <= expert < n_pes * experts_per_pe:  # hardware would trap
                raise InvalidArgument(
                    f"moe_dispatch's expert_ids[{token}, {slot}] is {expert}, but {n_pes} PEs with "
                    f"experts_per_pe={experts_per_pe} have experts 0 to {n_pes * experts_per_pe - 1}"
                )
            pe, local = divmod(expert, experts_per_pe)
            choices[pe].append((token, slot, local))
            targets.add(pe)
        return targets

    def send_token(self, x: asc.GlobalTensor, token: int, targets: set[int]) -> None:
        turn, hidden = self.turn, self.shape.hidden
        for start, count, _, params in self.pieces:
            staged = self.tokens[(turn.me * self.shape.max_tokens + token) * hidden + start :]
            tile = fetch(self.row_queue, x[token * hidden + start :], count)
            for pe in targets:
                device.aclshmem_putmem_nbi(staged, tile, params.block_len, turn.pes[pe])
            self.row_queue.free_tensor(tile)

    def send_notes(self, inbox: asc.GlobalTensor, choices: list[list[Choice]]) -> None:
        """Count the choices, and note them with one put for each PE."""
        notes, at = self.new_notes, 0
        for pe, its_choices in enumerate(choices):
            if not its_choices:
                continue
            place, its_notes = inbox[self.notes_sent[pe] * NOTE :], notes[at:]
            for token, slot, local in its_choices:
                notes.set_value(at + TOKEN, token)
                notes.set_value(at + SLOT, slot)
                notes.set_value(at + EXPERT, local)
                increment(self.sent, pe * self.width + local)
                at += NOTE
            device.aclshmem_int32_put_nbi(place, its_notes, len(its_choices) * NOTE, self.turn.pes[pe])
            self.notes_sent[pe] += len(its_choices)

    def count_arrivals(self) -> list[int]:
        """Add up every sender's counts. Returns the number of notes from each PE's namesake core."""
        words, arrivals = self.turn.n_pes * self.width, []
        for first in range(0, words, self.tile_words):
            arrivals += self.count_tile(first, min(self.tile_words, words - first))
        return arrivals

    def count_tile(self, first: int, words: int) -> list[int]:
        turn, width, arrivals = self.turn, self.width, []
        asc.duplicate(self.received, 0, words)
        for core in range(turn.cores):
            counts = fetch(self.count_queue, self.counts[core * turn.n_pes * width + first :], words)
            if core == turn.core:  # within an expert, its rows follow those of the earlier cores of the same PE
                asc.data_copy(self.next_row[first:], self.received, words)
                arrivals = [counts.get_value(at + self.shape.experts_per_pe) for at in range(0, words, width)]
            asc.add(self.received, self.received, counts, words)
            self.count_queue.free_tensor(counts)
        if first == 0:
            asc.data_copy(self.totals, self.received, width)
        for at in range(0 if first else width, words, width):  # and those of the earlier PEs
            next_row = self.next_row[first + at :]
            asc.add(next_row, next_row, self.totals, width)
            asc.add(self.totals, self.totals, self.received[at:], width)
        return arrivals

    def place_experts(self, offsets: asc.GlobalTensor, capacity: int) -> None:
        """Each expert's rows follow those of the expert before."""
        experts, total = self.shape.experts_per_pe, 0
        for expert in range(experts):
            self.starts.set_value(expert, total)
            total += self.totals.get_value(expert)
        self.starts.set_value(experts, total)
        if total > capacity:  # hardware would trap
            raise InvalidArgument(
                f"moe_dispatch brings {total} rows to PE {self.turn.pes[self.turn.me]}, "
                f"but its rows array has room for {capacity}",
                fix="give it more rows; routes.most_rows are enough for any routing",
            )
        if self.turn.core == 0:
            store(offsets, self.starts, experts + 1)
        for pe in range(self.turn.n_pes):
            next_row = self.next_row[pe * self.width :]
            asc.add(next_row, next_row, self.starts, experts)

    def unpack(self, rows: asc.GlobalTensor, origins: asc.GlobalTensor, pe: int, arrivals: int) -> None:
        """Give a row to each choice that this core's namesake on `pe` sent."""
        inbox = self.notes[(pe * self.turn.cores + self.turn.core) * self.notes_per_sender :]
        for first in range(0, arrivals, NOTES_PER_TILE):
            batch = min(NOTES_PER_TILE, arrivals - first)
            notes = fetch(self.note_queue, inbox[first * NOTE :], batch * NOTE)
            rows_of: dict[int, list[int]] = {}  # by token
            for at in range(0, batch * NOTE, NOTE):
                row = increment(self.next_row, pe * self.width + notes.get_value(at + EXPERT))
                rows_of.setdefault(int(notes.get_value(at + TOKEN)), []).append(row)
                asc.data_copy_pad(origins[row * ORIGIN :], notes[at:], ONE_ORIGIN)
            self.note_queue.free_tensor(notes)
            for token, its_rows in rows_of.items():
                self.copy_token(rows, its_rows, pe * self.shape.max_tokens + token)

    def copy_token(self, rows: asc.GlobalTensor, its_rows: list[int], place: int) -> None:
        hidden = self.shape.hidden
        for start, count, _, params in self.pieces:
            tile = fetch(self.row_queue, self.tokens[place * hidden + start :], count)
            for row in its_rows:
                asc.data_copy_pad(rows[row * hidden + start :], tile, params)
            self.row_queue.free_tensor(tile)


def increment(counters: asc.LocalTensor, index: int) -> int:
    """Add 1 to a counter, and return what it held."""
    held = int(counters.get_value(index))
    counters.set_value(index, held + 1)
    return held
