import pytest

import pyshmem as shmem
from pyshmem.session import this_pe


@pytest.mark.parametrize("_", [pytest.param(hosts, marks=pytest.mark.pes(3, hosts=hosts)) for hosts in (1, 2)])
def test_logs_larger_than_an_inbox_arrive_whole(_):
    def log_of(pe):
        return bytes(range(pe, 251)) * 70_000 * pe

    me = shmem.my_pe()
    this_pe().logs["example"] = lambda: log_of(me)
    shmem.barrier_all()
    if me == 0:
        fetched = this_pe().log_exchange().fetch("example", [1, 2], patience=30)
        assert [fetched[pe] == log_of(pe) for pe in (1, 2)] == [True, True]
    shmem.barrier_all()
