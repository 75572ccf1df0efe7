"""What observers hear of the host's own use of symmetric and device arrays."""

import copy
import pickle
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import pyshmem
from pyshmem import host
from pyshmem.events.kinds import Access
from pyshmem.events.observer import listener
from pyshmem.session import renew_pe, this_pe, this_session

ALL, NONE = list(range(12)), []
EVEN = np.arange(12) % 2 == 0


@pytest.fixture(scope="module")
def events():
    heard = []
    renew_pe()
    this_session().observe(listener(lambda event: heard.append(event) if isinstance(event, Access) else None))
    yield heard
    renew_pe()


def elements(regions):
    """The int32 elements of the allocation that some regions cover."""
    touched = [region.offsets().reshape(-1, 1) + np.arange(region.dtype.itemsize) for region in regions]
    return sorted({int(byte) // 4 for some in touched for byte in some.flat})


def touched(events):
    return tuple(elements([r for event in events for r in getattr(event, side)]) for side in ("reads", "writes"))


@pytest.fixture(params=["symmetric", "device"])
def a(request, events):
    array = pyshmem.zeros(12, np.int32) if request.param == "symmetric" else host.aclrtMalloc(48).view(np.int32).numpy()
    array[:] = ALL
    events.clear()
    return array


CASES = [
    ("r = a[3]", [3], NONE),
    ("r = a[np.int64(-1)]", [11], NONE),
    ("r = a.reshape(3, 4)[1, 2]", [6], NONE),
    ("r = a[[1, 7]]", [1, 7], NONE),
    ("r = a[EVEN]", ALL[::2], NONE),
    ("a[2:9:3] = 1", NONE, [2, 5, 8]),
    ("a[::-5] = 1", NONE, [1, 6, 11]),
    ("a.reshape(3, 4)[:, 1] = 1", NONE, [1, 5, 9]),
    ("a.reshape(3, 4).T[[0, 3], 1:] = 1", NONE, [4, 7, 8, 11]),
    ("a[:2] = a[4:6]", [4, 5], [0, 1]),
    ("a[5] += 1", [5], [5]),
    ("a[5:7] *= 2", [5, 6], [5, 6]),
    ("a.view('i4, i4')['f1'] = 0", NONE, ALL[1::2]),
    ("r = a[:3] + a[9:]", [0, 1, 2, 9, 10, 11], NONE),
    ("r = np.add(a[:2], 1, out=a[2:4])", [0, 1], [2, 3]),
    ("r = np.add(a, 1, out=a, where=EVEN)", ALL[::2], ALL[::2]),
    ("r = np.divmod(a[:2], 2, out=(a[2:4], None))", [0, 1], [2, 3]),
    ("np.add.at(a, [4, 4], 1)", [4], [4]),
    ("r = a.sum(where=EVEN)", ALL[::2], NONE),
    ("r = a[:2] @ a[2:4]", [0, 1, 2, 3], NONE),
    ("r = np.broadcast_to(a[:2], (3, 2), subok=True) + 1", [0, 1], NONE),
    ("r = next(iter(a))", [0], NONE),
    ("r = a.item(7)", [7], NONE),
    ("r = a.take([2, 3], out=a[:2])", [2, 3], [0, 1]),
    ("r = np.take(a, [2, 3])", [2, 3], NONE),
    ("r = np.compress(EVEN, a)", ALL[::2], NONE),
    ("r = np.clip(a[:2], 0, 1, a[2:4])", [0, 1], [2, 3]),
    ("r = np.concatenate([a[:1], a[5:6]])", [0, 5], NONE),
    ("r = a.reshape(3, 4)[:, :2].ravel()", [0, 1, 4, 5, 8, 9], NONE),
    ("r = bool(a[1:2]), int(a[2, ...])", [1, 2], NONE),
    ("a[:4].fill(7)", NONE, [0, 1, 2, 3]),
    ("a[:2].sort()", [0, 1], [0, 1]),
    ("a.put([3], 9)", NONE, [3]),
    ("np.put(a, [3], v=9)", NONE, [3]),
    ("np.putmask(a, EVEN, 0)", NONE, ALL[::2]),
    ("np.fill_diagonal(a.reshape(3, 4), 0)", NONE, [0, 5, 10]),
    ("np.copyto(a, 0, where=EVEN)", NONE, ALL[::2]),
    ("r = np.zeros(12); np.copyto(r, a)", ALL, NONE),
    ("np.testing.assert_array_equal(a, range(12))", ALL, NONE),
    ("repr(a)", ALL, NONE),
    *[(f"r = a.{name}()", ALL, NONE) for name in ("tolist", "copy", "sum", "mean", "tobytes", "argmax", "any", "std")],
    *[(f"r = {name}(a)", ALL, NONE) for name in ("list", "str", "np.sum", "np.sort", "np.unique", "np.linalg.norm")],
    *[(f"r = {text}", ALL, NONE) for text in ("a.astype(float)", "np.array_equal(a, a)", "3 in a", "f'{a}'")],
    *[(f"r = {text}", ALL, NONE) for text in ("copy.deepcopy(a)", "pickle.loads(pickle.dumps(a))")],
    *[(f"r = {view}", NONE, NONE) for view in ("a[2:5]", "a.reshape(3, 4).T", "a.ravel()", "np.split(a, 2)")],
    *[(f"r = {text}", NONE, NONE) for text in ("a.astype('i4', copy=False)", "np.zeros_like(a) + 1", "np.shape(a)")],
    ("a[3:3] = 1", NONE, NONE),
]


@pytest.mark.parametrize(("statement", "reads", "writes"), CASES, ids=[case[0] for case in CASES])
def test_a_statement_touches_exactly_its_elements_and_acts_as_on_any_array(a, events, statement, reads, writes):
    code = compile(statement, "program.py", "exec")
    ours, numpys = ({"np": np, "copy": copy, "pickle": pickle, "EVEN": EVEN, "r": None} for _ in range(2))
    exec(code, ours := ours | {"a": a})
    assert touched(events) == (reads, writes)
    assert {event.site for event in events} <= {("program.py", 1)}
    exec(code, numpys := numpys | {"a": np.arange(12, dtype=np.int32)})
    np.testing.assert_equal((ours["r"], a), (numpys["r"], numpys["a"]))


@pytest.fixture(scope="module")
def block(events):
    return pyshmem.zeros((3, 2, 4, 2, 3), np.int32)


@given(st.data())
def test_any_index_names_the_elements_that_numpy_gives(block, events, data):
    first = data.draw(npst.basic_indices(block.shape, allow_newaxis=True, min_dims=1))
    numbers = np.arange(block.size).reshape(block.shape)[first]
    keys = npst.basic_indices(numbers.shape)
    key = data.draw(keys | npst.integer_array_indices(numbers.shape) if numbers.size else keys)
    events.clear()
    block[first][key] = 1
    assert touched(events) == ([], sorted(set(np.ravel(numbers[key]).tolist())))


def test_an_in_place_operator_keeps_the_array(a):
    same = a
    same += 1
    assert same is a


def test_a_refused_assignment_is_no_access(a, events):
    with pytest.raises(ValueError, match="broadcast"):
        a[:2] = [1, 2, 3]
    assert not events


def test_the_librarys_own_use_of_arrays_is_silent(events):
    events.clear()
    source, target = pyshmem.full(4, 7), pyshmem.array([1, 2, 3, 4])
    pyshmem.put(target, source, 0)
    assert [event.call for event in events] == ["put"]


def test_with_no_observer_no_python_runs_and_an_older_array_is_watched_once_there_is_one(events):
    observer = this_pe().door.observers[0]
    renew_pe()
    pyshmem.init(check=0)
    array, calls = pyshmem.zeros(4), []
    sys.setprofile(lambda frame, event, arg: calls.append(event))
    array[0] = array[1]
    sys.setprofile(None)
    assert "call" not in calls
    assert type(host.aclrtMalloc(8).numpy()) is np.ndarray
    this_session().observe(observer)
    events.clear()
    array[0] = 1
    assert [event.call for event in events] == ["assignment"]
