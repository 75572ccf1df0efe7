"""Processes that were started separately form a world by their init's arguments, or by torchrun's variables."""

import json
import os
import subprocess

import pytest

PROGRAM = """
    import os, sys
    import numpy as np
    import pyshmem as shmem
    from pyshmem import host

    me, n_pes, key, *rest = sys.argv[1:]
    me, n_pes = int(me), int(n_pes)

    def init():
        if key.startswith("tcp:"):
            attr = host.aclshmemx_init_attr_t(me, n_pes, key, 4 << 20)
            host.aclshmemx_init_attr(host.ACLSHMEMX_INIT_WITH_DEFAULT, attr)
        else:
            attr = host.aclshmemx_set_attr_uniqueid_args(me, n_pes, 4 << 20, bytes.fromhex(key))
            host.aclshmemx_init_attr(host.ACLSHMEMX_INIT_WITH_UNIQUEID, attr)

    def total(value):
        word = shmem.zeros(1, np.int32)
        for pe in range(shmem.n_pes()):
            shmem.atomic_add(word, value, pe)
        shmem.barrier_all()
        return int(word[0])

    exec(rest[0])
    assert "mpi4py.MPI" not in sys.modules
"""
WHO = "import pyshmem; print(pyshmem.my_pe(), pyshmem.n_pes())"


@pytest.fixture
def address():
    """Never contacted, and different for tests that run at the same time."""
    return f"tcp://127.0.0.1:{int.from_bytes(os.urandom(4))}"


@pytest.fixture
def shell_loop(mpirun):
    def run(places, code, **options):
        program = mpirun.write(PROGRAM)
        started = [mpirun.start(None, program, *place, code, **options) for place in places]
        return [mpirun.finish(process) for process in started]

    return run


def test_jobs_with_different_keys_never_mix_and_init_may_follow_finalize(shell_loop, address):
    from pyshmem import host

    uid = bytes(host.aclshmemx_get_uniqueid()).hex()
    code = """for _ in range(2):
        init(); print(total(me + len(key))); host.aclshmem_finalize()
    \nprint(shmem.my_pe(), shmem.n_pes())"""
    places = [(0, 2, address), (1, 3, uid), (0, 3, uid), (1, 2, address), (2, 3, uid)]
    for (me, n_pes, key), job in zip(places, shell_loop(places, code), strict=True):
        total = sum(pe + len(key) for pe in range(n_pes))
        assert (job.stdout, job.stderr, job.returncode) == (f"{total}\n{total}\n{me} {n_pes}\n", "", 0)


@pytest.mark.parametrize(
    ("places", "timeout", "words"),
    [
        ([(1, 3)], "0.2", ["PEs 0, 2 of 3 did not join by ip_port", "within 0.2 s", "several hosts with mpirun"]),
        ([(1, 2), (1, 2)], "60", ["both join as PE 1"]),
        ([(0, 2), (1, 3)], "60", ["disagree on their number"]),
    ],
    ids=["absent", "twice", "sizes"],
)
def test_a_world_that_cannot_form_says_why_on_each_standard_error(shell_loop, address, places, timeout, words):
    for job in shell_loop([(*place, address) for place in places], "init()", env={"PYSHMEM_TIMEOUT": timeout}):
        assert job.returncode == 1 and all(job.stderr.count(each) == 1 for each in ["SetupError", *words])


def test_a_latecomer_is_refused_and_the_world_goes_on(shell_loop, address):
    code = """if len(rest) == 1:
        import subprocess
        init()
        if me == 0:
            late = subprocess.run([sys.executable, *sys.argv[:4], "init()", "late"], capture_output=True, text=True)
            assert "both join as PE 0" in late.stderr
        print(total(1))"""
    assert [job.stdout for job in shell_loop([(0, 2, address), (1, 2, address)], code)] == ["2\n"] * 2


def test_the_checker_a_seed_and_the_timeline_work(shell_loop, address, tmp_path):
    code = "init(); x = shmem.zeros(4, np.int32); shmem.put(x, np.full(4, me, np.int32), 0)"
    env = {"PYSHMEM_CHECK": "1", "PYSHMEM_SEED": "3", "PYSHMEM_TRACE": "run.json"}
    jobs = shell_loop([(0, 2, address), (1, 2, address)], code, env=env)
    assert all(job.returncode == 1 and job.stderr.count("DataRace") == 1 for job in jobs)
    assert "PE 1" in json.dumps(json.loads((tmp_path / "run.json").read_text()))


def test_a_pe_that_holds_the_gil_ends_with_the_one_that_was_killed(shell_loop, address):
    code = "init(); total(1); os.kill(os.getpid(), 9) if me else sum(range(10**13))"
    survivor, _ = shell_loop([(0, 2, address), (1, 2, address)], code)
    assert survivor.returncode != 0 and "PE 1 (process" in survivor.stderr and "killed or crashed" in survivor.stderr


def test_after_finalize_the_processes_no_longer_end_together(mpirun, address):

    code = "init(); host.aclshmem_finalize(); sys.exit(3) if me else print(sys.stdin.read())"
    program = mpirun.write(PROGRAM)
    first, second = (mpirun.start(None, program, me, 2, address, code, stdin=subprocess.PIPE) for me in range(2))
    assert second.communicate(timeout=90) == ("", "") and second.returncode == 3
    assert first.communicate("alive", timeout=90) == ("alive\n", "") and first.returncode == 0


def test_rank_and_world_size_make_a_world_if_there_is_a_master_port(mpirun, address):
    env = {"WORLD_SIZE": "2", "MASTER_PORT": address.rpartition(":")[2]}
    started = [mpirun.start(None, "-c", WHO, env={**env, "RANK": str(rank)}) for rank in range(2)]
    assert [mpirun.finish(process).stdout for process in started] == ["0 2\n", "1 2\n"]


@pytest.mark.parametrize(
    ("env", "stdout", "words"),
    [
        ({"WORLD_SIZE": "4"}, "0 1\n", ""),
        ({"WORLD_SIZE": "4", "RANK": "1"}, "0 1\n", "runs as PE 0 of 1, although RANK is 1 and WORLD_SIZE is 4"),
        ({"WORLD_SIZE": "4", "RANK": "4", "MASTER_PORT": "1"}, "", "RANK is '4' and WORLD_SIZE is '4'"),
        (
            {"WORLD_SIZE": "4", "RANK": "1", "MASTER_PORT": "1", "TORCHELASTIC_RUN_ID": "a", "GROUP_WORLD_SIZE": "2"},
            "",
            "several hosts with mpirun",
        ),
    ],
    ids=["stray", "no port", "out of range", "two nodes"],
)
def test_variables_that_make_no_world(mpirun, env, stdout, words):
    job = mpirun(None, "-c", WHO, env=env)
    assert job.stdout == stdout and (words in job.stderr if words else not job.stderr)


def test_a_unique_id_from_another_host_says_to_use_mpirun(shell_loop):
    from pyshmem import host

    uid = host.aclshmemx_get_uniqueid()
    uid.internal = uid.internal[:-8] + b"0" * 8
    (job,) = shell_loop([(1, 2, bytes(uid).hex())], "init()")
    assert job.returncode == 1 and "comes from another host" in job.stderr and "mpirun" in job.stderr
