"""lint-imports reads only .py files. Compiled modules and their stubs must not close a circle either."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pyshmem

PACKAGE = Path(pyshmem.__file__).parent
IMPORT = re.compile(r"^\s*from (pyshmem[\w.]*) c?import (\w+|\*|\()", re.MULTILINE)


def test_the_modules_can_be_put_in_an_order():
    paths = [path for path in PACKAGE.rglob("*.p*") if path.suffix in (".py", ".pyi", ".pyx", ".pxd")]
    names = {path: ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts) for path in paths}
    modules, imports = {name.removesuffix(".__init__") for name in names.values()}, defaultdict(set)
    for path, name in names.items():
        for module, first in IMPORT.findall(path.read_text("utf-8")):
            imports[name.removesuffix(".__init__")].add(
                f"{module}.{first}" if f"{module}.{first}" in modules else module
            )
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("pyshmem.memory.pointers") < order.index("pyshmem.events.door")
