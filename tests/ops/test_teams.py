"""Calls on a team's workspace. These tests run under the checker."""

import numpy as np
import pytest
from support import collectives, matmul
from support.moe import Exchange

import pyshmem as shmem
from pyshmem import host, ops
from pyshmem.errors import CollectiveMismatch, InvalidArgument, InvalidState, WrongType

pytestmark = pytest.mark.filterwarnings("error")


def own_team(*splits):
    """The one of these (start, stride, size) that has this PE, or an invalid team."""
    teams = [shmem.TEAM_WORLD.split_strided(*split) for split in splits]
    return next(filter(None, teams), shmem.TEAM_INVALID)


@pytest.mark.pes(3)
def test_every_call_runs_on_a_team_that_leaves_a_pe_out_and_numbers_the_rest_backwards():
    team, cache = own_team((2, -1, 2)), shmem.full((2, 2, 8), shmem.my_pe(), np.int32)
    with ops.Workspace(cores=2, team=team, staging=1 << 16) as workspace:
        if team:
            for name, algorithm in collectives.ALGORITHMS:
                collectives.Case(name, algorithm, 300, team=team).run(workspace).check()
            for name in matmul.NAMES:
                matmul.Case(name, 20, 9, 5, team=team).run(workspace, tile=matmul.SMALL_TILE).check()
            partners, blocks = [(1, ops.KV_SEND), (0, ops.KV_RECEIVE)], np.zeros(1, np.int32)
            ops.kv_shuffle(cache[0], cache[1], partners, blocks, blocks + 1, workspace=workspace)
    assert cache[:, :, 0].tolist() == [[shmem.my_pe(), [0, 2, 2][shmem.my_pe()]]] * 2


@pytest.mark.pes(4, seed=1)
def test_expert_and_tensor_parallel_groups_share_a_job():
    experts, tensors = own_team((0, 2, 2), (1, 2, 2)), own_team((0, 1, 2), (2, 1, 2))
    with ops.Workspace(2, team=experts) as across, ops.Workspace(2, team=tensors) as within:
        for algorithm in ("meeting", "low_latency"):
            Exchange(experts.translate_pe(0), [3, 1], team=experts, algorithm=algorithm).run(across).verify()
            collectives.Case("allreduce", "two_shot", 9, seed=tensors.translate_pe(0), team=tensors).run(within).check()


@pytest.mark.pes(3)
def test_teams_of_different_sizes_make_different_calls_and_may_be_given_as_handles():
    team = own_team((0, 1, 1), (1, 1, 2))
    with ops.Workspace(1, team=int(team), staging=1000) as workspace:
        for _ in range(team.n_pes()):
            collectives.Case("allgather", "ring", 200 * team.n_pes(), team=team).run(workspace).check()  # in pieces


@pytest.mark.pes(3)
def test_members_that_disagree_are_named_by_their_numbers_in_the_world():
    team = own_team((1, 1, 2))
    workspace = ops.Workspace(1, team=team)
    if team:
        with pytest.raises(CollectiveMismatch, match=r"(?s)PE 1: allgather .* of 1 .*PE 2: allgather .* of 2 "):
            collectives.Case("allgather", "push", shmem.my_pe(), team=team).run(workspace)


@pytest.mark.pes(3)
def test_mistakes_with_teams_are_refused_by_name():
    low, high = own_team((0, 1, 2)), own_team((1, 1, 2))
    with pytest.raises(CollectiveMismatch, match="PE 2 makes a workspace for the team of PEs 1, 2, but PE 1 for the"):
        ops.Workspace(team=low or high)
    with pytest.raises(CollectiveMismatch, match=r"(?s)PE 0: making a workspace with 0 bytes.*PE 2: .* 2 bytes"):
        ops.Workspace(team=low, staging=shmem.my_pe())
    with pytest.raises(WrongType, match="team must be a Team or an ACLSHMEM team handle, not 'experts'"):
        ops.Workspace(team="experts")
    with pytest.raises(InvalidState, match="team is 99, which is the handle of no team"):
        ops.Workspace(team=99)
    with ops.Workspace(1, team=low, staging=512) as workspace:
        if low:
            with pytest.raises(InvalidArgument, match="runs on the team of PEs 0, 1, but its routes are for the world"):
                Exchange(0, [1, 1, 1]).dispatch(workspace)
            with pytest.raises(InvalidArgument, match=r"(?s)too small for moe_dispatch.*staging=4192 or more"):
                Exchange(0, [1, 1], hidden=1000, team=low).dispatch(workspace)
            Exchange(0, [1, 1], team=low).run(workspace).verify()
        else:
            with pytest.raises(InvalidState, match=r"(?s)allreduce's workspace is invalid on PE 2.*if team:"):
                ops.allreduce(np.zeros(1, "f4"), np.zeros(1, "f4"), workspace=workspace)
            with pytest.raises(InvalidState, match="MoeRoutes' team is invalid on PE 2"):
                ops.MoeRoutes(1, 1, 1, team=host.ACLSHMEM_TEAM_INVALID)


@pytest.mark.pes(2)
def test_a_workspace_of_the_world_still_grows_past_what_it_reserved():
    with ops.Workspace(1, team=shmem.TEAM_WORLD, staging=64) as workspace:
        collectives.Case("allgather", "push", 1000).run(workspace).check()
