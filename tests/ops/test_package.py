"""What ops promises as a whole: its names, that it can be copied, and whose lines its errors name."""

import ast
import inspect
import runpy
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import ops
from pyshmem.errors import Error

PUBLIC = ("pyshmem", "pyshmem.errors", "pyshmem.host", "pyshmem.ops", "pyshmem.trace")
FOLDER = Path(ops.__file__).parent


def is_public(module):
    parts = module.split(".")
    return module in PUBLIC or (parts[:2] == ["pyshmem", "device"] and not any(part[0] == "_" for part in parts))


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from ((node.module, alias.name) for alias in node.names)


@pytest.mark.parametrize("file", sorted(FOLDER.rglob("*.py")), ids=lambda file: str(file.relative_to(FOLDER)))
def test_ops_imports_only_public_names(file):
    for module, name in imports_of(file):
        if module.split(".")[0] != "pyshmem" or module in ("pyshmem.ops._round", "pyshmem.ops._workspace"):
            continue
        if (file.name, name) != ("__init__.py", "lazy_exports"):
            assert is_public(module)
            assert name is None or is_public(f"{module}.{name}") or name in import_module(module).__all__


def test_the_public_names():
    assert set(ops.__all__) == {
        *("Workspace", "Round", "Call"),
        *("allgather", "alltoall", "allreduce", "reduce_scatter", "ALGORITHMS", "REDUCIBLE"),
        *("MoeRoutes", "moe_dispatch", "moe_combine", "kv_shuffle", "KV_SEND", "KV_RECEIVE"),
        *("matmul_allreduce", "matmul_reduce_scatter", "allgather_matmul"),
    }


@pytest.mark.pes(1)
@pytest.mark.parametrize("name", [name for name in ops.__all__ if name.islower()])
def test_every_call_takes_a_workspace_by_keyword_and_blames_its_callers_line(name):
    parameters = inspect.signature(getattr(ops, name)).parameters
    assert parameters["workspace"].kind is inspect.Parameter.KEYWORD_ONLY
    needed = ["nonsense" for parameter in parameters.values() if parameter.default is parameter.empty]
    with pytest.raises(Error, match=rf"{name}'s .*\n  on PE 0, host, at \S*test_package.py:"):
        getattr(ops, name)(*needed)


@pytest.mark.pes(2)
def test_a_copy_of_a_collectives_file_runs(tmp_path):
    copy = shutil.copy(FOLDER / "_kernels/reductions.py", tmp_path / f"mine{shmem.my_pe()}.py")
    kernel, total = runpy.run_path(str(copy))["allreduce_two_shot"], np.full(300, shmem.my_pe() + 1, np.int32)
    with ops.Workspace() as workspace:
        workspace.launch(kernel, total, total, total.size, "sum", call="mine", staging=total.nbytes)
    assert (total == 3).all()


@pytest.mark.pes(2)
def test_a_copy_of_the_folder_runs_its_own_kernels(tmp_path, monkeypatch):
    copy = shutil.copytree(FOLDER, tmp_path / f"my_ops{shmem.my_pe()}", ignore=shutil.ignore_patterns("__pycache__"))
    reductions = copy / "_kernels/reductions.py"
    reductions.write_text(reductions.read_text().replace('"sum": "add"', '"sum": "max"'))
    monkeypatch.syspath_prepend(tmp_path)
    mine, a, target = import_module(copy.name), np.full((2, 2), shmem.my_pe() + 1, np.float32), np.empty((2, 2), "f4")
    assert mine.__all__ == ops.__all__
    with ops.Workspace(cores=2) as workspace:
        mine.matmul_allreduce(target, a, a, workspace=workspace)
    assert (target == 8).all()  # the larger of 2 and 8
    routes, rows = mine.MoeRoutes(1, 1, 2), np.zeros((4, 2), np.float32)
    mine.moe_dispatch(rows, a, np.array([[0], [1]], np.int32), routes)
    assert rows[:, 0].tolist() == [1, 2, 0, 0]
