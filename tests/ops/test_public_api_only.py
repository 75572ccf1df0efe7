import ast
from importlib import import_module
from pathlib import Path

import pytest

from pyshmem import ops

PUBLIC = ("pyshmem", "pyshmem.errors", "pyshmem.host", "pyshmem.trace")
FOLDER = Path(ops.__file__).parent


def is_public(module):
    parts = module.split(".")
    return module in PUBLIC or (parts[:2] == ["pyshmem", "device"] and not any(part[0] == "_" for part in parts))


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)


@pytest.mark.parametrize("file", sorted(FOLDER.rglob("*.py")), ids=lambda file: str(file.relative_to(FOLDER)))
def test_ops_imports_only_public_names(file):
    for module, name in imports_of(file):
        if module.split(".")[0] != "pyshmem" or f"{module}.{name}".startswith("pyshmem.ops"):
            continue
        if (file.name, name) != ("__init__.py", "lazy_exports"):
            assert is_public(module)
            assert name is None or is_public(f"{module}.{name}") or name in import_module(module).__all__
