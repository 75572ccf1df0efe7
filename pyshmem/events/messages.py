"""What the program's own messages order, whichever library carries them.

A wrapper of that library calls these on the host. A message orders the hosts, and completes no transfer.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from pyshmem.events.door import Door
from pyshmem.events.kinds import Acquire, Release
from pyshmem.events.terms import Reach


class Message(NamedTuple):
    """The key that its sender releases."""

    channel: object
    sender: int
    number: int


class Messages:
    """One PE's count of them, which lasts as long as its world.

    A `channel` is a picklable value that is the same on all PEs that use it, and within which messages keep their
    order. Start it with the library's name. Every number of a rank here is that of its PE.
    """

    def __init__(self, door: Door, me: int) -> None:
        self._door, self._me = door, me
        self._counts: Counter[Hashable] = Counter()

    def send(self, channel: Hashable, receiver: int) -> Message:
        """Call it before the message can leave."""
        return self.give(Message((channel, receiver), self._me, self._next(("to", channel, receiver))))

    def expect(self, channel: Hashable, sender: int, takes: bool = True) -> Message:
        """The next message from a sender, for `receive`. Unless this `takes` it, it stays the next."""
        series = "from", channel, sender
        return Message((channel, self._me), sender, self._next(series) if takes else self._counts[series] + 1)

    def cancel(self, channel: Hashable, sender: int) -> None:
        """One message fewer is expected."""
        self._counts["from", channel, sender] -= 1

    def enter(self, channel: Hashable, givers: Iterable[int]) -> list[Message]:
        """Every member calls it before a collective. `givers` are those whose data this member gets."""
        number = self._next(("collective", channel))
        self.give(Message((channel, None), self._me, number))
        return [Message((channel, None), giver, number) for giver in givers if giver != self._me]

    def give(self, message: Message) -> Message:
        self._door.tell(Release(message, Reach.MESSAGE))
        return message

    def receive(self, call: str, messages: Iterable[Message]) -> None:
        """Call it once the program knows that these have arrived."""
        for message in messages:
            self._door.tell(Acquire(call, message, Reach.MESSAGE))

    def _next(self, series: Hashable) -> int:
        number = self._counts[series] = self._counts[series] + 1
        return number
