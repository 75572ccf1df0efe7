import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyshmem.errors import SettingsError
from pyshmem.fabric.rank_table import MAX_BYTES, read_servers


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
    st.sampled_from(["1.0", "1.2", 1.2]),
)
def test_each_pe_gets_its_server_however_the_file_was_saved(path, ranks, cut, spell, encoding, newline, version):
    content = table(ranks[:cut], ranks[cut:], spell=spell, version=version, status="completed", super_pod_list=[])
    path.write_bytes(json.dumps(content, indent=2, ensure_ascii=False).replace("\n", newline).encode(encoding))
    assert read_servers(path, 6) == ["节点0" if rank in ranks[:cut] else "节点1" for rank in range(6)]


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
        (table([0, 1], version="2.0"), 'version is "2.0"'),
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
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["server_list", "server_id", "device", "device_id", "rank_id"]), inner)
    ),
)


@given(st.binary(max_size=40) | json_values.map(lambda value: json.dumps(value).encode()))
def test_no_content_gives_any_other_error(path, content):
    path.write_bytes(content)
    with pytest.raises(SettingsError):
        read_servers(path, 50)
