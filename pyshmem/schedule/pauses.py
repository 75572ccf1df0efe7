"""PEs on several hosts take no turns, so a seed slows some of them down. A pause in a loop gets ever shorter."""

import time
from collections import Counter
from random import Random

from pyshmem.location.frames import user_site

_SLOW_SECONDS = 0.02  # a slow PE's first pause on a line
_LANDING_SECONDS = 0.004  # any PE's first pause on a line that completes transfers
_CERTAIN_VISITS = 8


class Pauses:
    def __init__(self, seed: int, me: int, n_pes: int) -> None:
        self._has_peers = n_pes > 1
        self._is_slow = me in Random(f"{seed} slow").sample(range(n_pes), n_pes // 2)
        self._random = Random(f"{seed} {me} pauses")
        self._visits: Counter[object] = Counter()

    def after_wait(self) -> None:
        """A slow PE lets the fast ones get ahead."""
        if self._is_slow:
            self._pause(_SLOW_SECONDS)

    def before_landing(self) -> None:
        """Give the peers time to miss what has not arrived."""
        if self._has_peers:
            self._pause(_LANDING_SECONDS)

    def _pause(self, seconds: float) -> None:
        place = seconds, user_site()
        visits = self._visits[place] = self._visits[place] + 1
        if self._random.random() * visits < _CERTAIN_VISITS:
            time.sleep(seconds * self._random.uniform(0.5, 1) / min(visits, _CERTAIN_VISITS))
