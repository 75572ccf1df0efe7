import json
import os
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyshmem.errors import SettingsError
from pyshmem.fabric.rank_table import _KEYS_IN_USE, MAX_BYTES, read_servers


def table(*servers, spell=str, **extra):
    """A rank table. Each server is a list of ranks."""
    listed = [
        {
            "server_id": f"节点{at}",
            "device": [{"device_id": spell(i), "rank_id": spell(r)} for i, r in enumerate(ranks)],
        }
        for at, ranks in enumerate(servers)
    ]
    return {"version": "1.0", "server_list": listed, **extra}


def grouped(*servers, spell=str):
    """Each server in a group of its own, after a group that has no devices."""
    listed = [{"server_id": "director"}, *table(*servers, spell=spell)["server_list"]]
    return {"version": "1.2", "server_group_list": [{"server_list": [server]} for server in listed]}


def by_rank(*servers, spell=int):
    def levels(at):
        return [{"net_layer": 1, "net_instance_id": "cluster"}, {"net_layer": 0, "net_instance_id": f"节点{at}"}]

    listed = [
        {"rank_id": spell(r), "local_id": spell(i), "device_id": spell(i), "level_list": levels(at)}
        for at, ranks in enumerate(servers)
        for i, r in enumerate(ranks)
    ]
    return {"version": "2.0", "rank_list": listed}


def by_instance(*servers, spell=str):
    listed = [
        {"rank_id": spell(r), "server_id": f"节点{at}", "devices": [{"device_id": spell(i)}]}
        for at, ranks in enumerate(servers)
        for i, r in enumerate(ranks)
    ]
    return {"group_list": [{"instance_list": listed}]}


def one_device(**device):
    return {"server_list": [{"server_id": "a", "device": [device]}]}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "rank table.json"


@given(
    st.permutations(range(6)),
    st.integers(1, 5),
    st.sampled_from([str, int]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([table, partial(table, version=1.2, super_pod_list=[]), grouped, by_rank, by_instance]),
)
def test_each_pe_gets_its_server_however_the_file_was_saved(path, ranks, cut, spell, encoding, newline, form):
    content = form(ranks[:cut], ranks[cut:], spell=spell) | {"status": "completed"}
    path.write_bytes(json.dumps(content, indent=2, ensure_ascii=False).replace("\n", newline).encode(encoding))
    assert read_servers(path, 6) == ["节点0" if rank in ranks[:cut] else "节点1" for rank in range(6)]


def test_instances_without_ranks_are_numbered_by_server_and_then_by_device(path):
    pods = [("b", [3, 0]), ("a", [1]), ("b", [2])]
    listed = [{"server_id": name, "devices": [{"device_id": card} for card in cards]} for name, cards in pods]
    path.write_text(json.dumps({"group_list": [{"instance_list": listed[:1]}, {"instance_list": listed[1:]}]}))
    assert read_servers(path, 4) == ["a", "b", "b", "b"]


def test_processes_with_ports_of_their_own_may_share_a_card(path):
    devices = [{"device_id": 0, "rank_id": rank, "device_port": 16666 + rank} for rank in range(2)]
    path.write_text(json.dumps({"server_list": [{"server_id": "a", "device": devices}]}))
    assert read_servers(path, 2) == ["a", "a"]


def test_servers_named_in_a_legacy_encoding_stay_distinct(path):
    path.write_bytes(json.dumps(table([0], [1]), ensure_ascii=False).encode("gbk"))
    assert len(set(read_servers(path, 2))) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ('{\n"server_list": [,]}', "not valid JSON.* line 2"),
        ("[" * 100_000, "nested too deeply"),
        ('{"server_list": [], "server_list": [1]}', "server_list twice"),
        ([], "must be an object"),
        ({}, "has no server_list"),
        ({"server_list": {}}, "must be a list"),
        ({"server_list": [{"device": []}]}, r"server_list\[0\] has no server_id"),
        (one_device(rank_id=0), r"device\[0\] has no device_id"),
        *((one_device(device_id=0, rank_id=bad), "rank_id must be a whole") for bad in ("x", -1, 0.5, True, None, [])),
        (table([0, 1], version="3.0"), 'version is "3.0"'),
        (grouped([0], [0]), r"twice, the second time at server_group_list\[2\].server_list\[0\].device\[0\]"),
        ({"rank_list": [{"rank_id": 0, "local_id": 0, "level_list": []}]}, r"rank_list\[0\].level_list is empty"),
        ({"group_list": [{"instance_list": [{"devices": [{}]}]}]}, r"instance_list\[0\] has no server_id"),
        (table([0, 1, 2]), "lists 3 ranks, but the job has 2"),
        (table([0], [0]), "rank_id 0 is given twice"),
        (table([0, 5]), "lacks rank_id 1, and has rank_id 5"),
        ({"server_list": table([0])["server_list"] + table([1])["server_list"]}, "share device_id 0"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_table_gets_its_path_and_the_cause(path, content, cause):
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(SettingsError, match=f"rank table.json: .*{cause}"):
        read_servers(path, 2)


def test_what_is_no_readable_file_of_a_sane_size_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    for name, cause in [
        ("none", "No such file"),
        (".", "not a regular"),
        ("pipe", "not a regular"),
        ("huge", "16 MiB"),
    ]:
        with pytest.raises(SettingsError, match=cause):
            read_servers(tmp_path / name, 1)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS_IN_USE), inner),
)


@given(st.binary(max_size=40) | json_values.map(lambda value: json.dumps(value).encode()))
def test_no_content_gives_any_other_error(path, content):
    path.write_bytes(content)
    with pytest.raises(SettingsError):
        read_servers(path, 50)
