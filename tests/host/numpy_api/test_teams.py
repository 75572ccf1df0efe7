import numpy as np
import pytest

import pyshmem as shmem
from pyshmem.errors import CollectiveMismatch, InvalidArgument, InvalidState, WrongType

pytestmark = pytest.mark.pes(3)


def test_a_split_numbers_its_members_and_leaves_the_others_out():
    me = shmem.my_pe()
    with shmem.TEAM_WORLD.split_strided(stride=2, num_contexts=4) as evens:
        assert bool(evens) == (me != 1)
        if evens:
            assert (evens.my_pe(), evens.n_pes(), evens.get_config()) == (me // 2, 2, {"num_contexts": 4})
            assert (evens.translate_pe(), evens.translate_pe(1), shmem.TEAM_WORLD.translate_pe(2, evens)) == (me, 2, 1)
            with pytest.raises(RuntimeError, match="PE 1 of the world is not in team"):
                shmem.TEAM_WORLD.translate_pe(1, evens)
            with evens.split_strided(1) as last:
                assert (last and last.translate_pe(0)) == (2 if me == 2 else shmem.TEAM_INVALID)
            total = np.array([me + 1])
            shmem.allreduce(total, total, team=int(evens))
            assert total[0] == 4
            with pytest.raises(InvalidArgument, match="root must be from 0 to 1"):
                shmem.broadcast(total, total, 2, team=evens)
    assert evens == shmem.TEAM_INVALID


def test_a_teams_context_numbers_pes_as_the_team_does():
    me, inbox = shmem.my_pe(), shmem.zeros(2, int)
    backwards = shmem.TEAM_WORLD.split_strided(2, -1)
    with backwards.create_ctx(shmem.CTX_PRIVATE) as ctx:
        assert ctx.get_team() == backwards
        shmem.put(inbox, np.array([me]), me, ctx=ctx)
        shmem.atomic_inc(inbox[1:], 0, ctx)
    shmem.barrier_all()
    assert inbox.tolist() == [2 - me, 3 if me == 2 else 0]


@pytest.mark.pes(hosts=1)
def test_the_predefined_handles_outlive_destroy():
    for handle in (shmem.TEAM_WORLD, shmem.TEAM_SHARED, shmem.CTX_DEFAULT):
        alias = type(handle)(handle)
        assert alias == handle
        alias.destroy()
        handle.destroy()
        assert handle and not alias
    shmem.sync(shmem.TEAM_SHARED)
    assert shmem.TEAM_SHARED.n_pes() == 3
    assert shmem.CTX_DEFAULT.get_team() == shmem.TEAM_WORLD != shmem.TEAM_SHARED


def test_bad_teams_are_refused():
    world = shmem.TEAM_WORLD
    team = world.split_strided()
    alias = shmem.Team(team)
    team.destroy()
    world.split_strided()  # takes the destroyed team's number
    for error, text, call in [
        (InvalidState, "destroyed", alias.sync),
        (InvalidArgument, "start must be from 0 to 2", lambda: world.split_strided(-1)),
        (InvalidArgument, "with stride 2, must be from 1 to 2", lambda: world.split_strided(0, 2, 3)),
        (InvalidArgument, "stride must not be 0", lambda: world.split_strided(0, 0, 2)),
        (InvalidArgument, "no setting 'contexts'", lambda: world.split_strided(contexts=1)),
        (WrongType, "copies another Team", lambda: shmem.Team(0)),
        (CollectiveMismatch, r"size=1\)(?s:.*)size=3", lambda: world.split_strided(size=shmem.my_pe() + 1)),
    ]:
        with pytest.raises(error, match=text):
            call()
