"""Asking the checker about a relay, and running it under a seed. Every method is collective."""

from collections import Counter

import numpy as np
from support.relays import vocabulary
from support.relays.programs import MOST_GAPS, SIZE, initial, listing, modelled

import pyshmem as shmem
from pyshmem import host
from pyshmem.errors import DataRace
from pyshmem.session import this_session


class Runner:
    def __init__(self, family):
        from mpi4py import MPI  # importing it starts MPI, which only the PEs may do

        self.verdicts = Counter()
        self._family, self._comm, self._initial = family, MPI.COMM_WORLD, initial(shmem.my_pe())
        self._slots, self._words = shmem.array(self._initial), shmem.zeros((MOST_GAPS, SIZE), np.int32)
        self._private = np.zeros((MOST_GAPS, SIZE), np.int32)
        self._names = vars(vocabulary) | {
            "g": list(self._slots),
            "words": list(self._words),
            "private": self._private,
            "streams": {unit: host.aclrtCreateStream() for unit in ("s0", "s1")},
            "event": host.aclrtCreateEvent(),
            "ctx": shmem.Ctx.create(),
            "team": shmem.TEAM_WORLD.split_strided(0, 1, shmem.n_pes()),
            "lock": shmem.new_lock(),
            "guard": shmem.Lock(),
            "comm": self._comm,
        }

    def is_clean(self, steps):
        verdict = not any(self._comm.allgather(self._run(steps, "1", None)))
        self.verdicts[verdict] += 1
        return verdict

    def is_right(self, steps, seed):
        self._run(steps, "0", seed)
        expected = modelled(steps, shmem.n_pes())[shmem.my_pe()]
        return all(self._comm.allgather(np.array_equal(self._slots, expected)))

    def _run(self, steps, check, seed):
        """Returns whether the checker has found a race."""
        self._slots[:], self._words[:], self._private[:] = self._initial, 0, 0
        shmem.barrier_all()
        session, has_race = this_session(), False
        session.use_checker(check)
        session.use_seed(seed)
        try:
            for part in (lambda: self._family.launch(steps, self._names), *_ENDING):
                try:
                    part()
                except DataRace:
                    has_race = True
        except Exception as error:
            error.add_note(f"under seed {seed}, in:\n{listing(steps)}")
            raise
        finally:
            session.use_seed(None)
            session.use_checker("0")
        return has_race


_ENDING = host.aclrtSynchronizeDevice, shmem.barrier_all
