"""Writes docs/supported.md from the packages' own names: `python tools/supported_page.py`."""

import pkgutil
import re
import textwrap
from enum import Enum
from importlib import import_module
from inspect import ismodule
from pathlib import Path

from pyshmem import device

PAGE = Path(__file__).parent.parent / "docs" / "supported.md"
SPELLED_LIKE = {
    "pyshmem": "shmem4py",
    "pyshmem.host": "ACL and ACLSHMEM's host calls",
    "pyshmem.device": "ACLSHMEM's device calls",
    "pyshmem.device.asc": "pyasc's `asc`",
    "pyshmem.device.asc.adv": "`asc.adv`",
    "pyshmem.device.asc.lib.host": "`asc.lib.host`",
    "pyshmem.device.asc.lib.runtime": "`asc.lib.runtime`",
    "pyshmem.device.asc.runtime.config": "`asc.runtime.config`",
    "pyshmem.device.sk": "SuperKernel's C++ names",
    "pyshmem.device.blaze": "Blaze's C++ types",
    "pyshmem.device.pypto": "`pypto_pro.language`",
    "pyshmem.device.pypto.system": "`pl.system`",
    "pyshmem.device.pypto.simt": "`pl.simt`",
    "pyshmem.device.simt": "ACLSHMEM's SIMT calls",
    "pyshmem.compat.shmem": "ACLSHMEM's Python package, `shmem`",
    "pyshmem.compat.shmem.core": "`shmem.core`",
    "pyshmem.compat.torch_npu.npu": "`torch.npu`",
}
TYPED = re.compile(r"(?<=_)(half|bfloat16|float|double|char|u?int(?:8|16|32|64)?|u?long(?:long)?|size|ptrdiff)(?=_)")
INTRODUCTION = """\
# What is supported

This page lists the public names of every front end. `python tools/supported_page.py` writes it, and a test keeps it
current. A name under "Not modelled" exists, and its instruction raises `NotModelled`. Where only one form or option of
a call is not modelled, that form raises `NotModelled` too, and the front end's own page says so. Calls that differ
only in their element type are listed once, with `TYPE` in its place.
"""


def front_ends():
    """Every public package under pyshmem.device is one, whether or not the table knows it."""
    found = [f"pyshmem.device.{module.name}" for module in pkgutil.iter_modules(device.__path__)]
    return dict.fromkeys(SPELLED_LIKE) | dict.fromkeys(name for name in found if "._" not in name)


def public_names(module):
    names = getattr(module, "__all__", None) or [name for name in dir(module) if not name.startswith("_")]
    return {name for name in names if not ismodule(getattr(module, name))}


def heading_of(value):
    if any((owner.__doc__ or "").startswith("Not modelled") for owner in getattr(value, "__mro__", [value])):
        return "Not modelled"
    if isinstance(value, type):
        return "Enums" if issubclass(value, Enum) else "Classes"
    return "Calls" if callable(value) else "Constants"


def listing(label, names):
    return textwrap.fill(f"**{label}:** " + ", ".join(f"`{name}`" for name in sorted(names, key=sort_key)), 120)


def sort_key(name):
    return name.lower(), name


def paragraphs(heading, names):
    types_of = {}
    for name in names:
        found = TYPED.search(name) if heading == "Calls" else None
        types_of.setdefault(TYPED.sub("TYPE", name, 1) if found else name, {})[found and found[0]] = name
    families, single = {}, []
    for family, members in types_of.items():
        if len(members) == 1:
            single += members.values()
        else:
            families.setdefault(" ".join(sorted(members)), []).append(family)
    typed = [listing(f"{heading}, for TYPE in {types}", members) for types, members in sorted(families.items())]
    return [listing(heading, single)] * bool(single) + typed


def render():
    rows, sections = [], []
    for name in front_ends():
        module, groups = import_module(name), {}
        for member in public_names(module):
            if name != "pyshmem" or not member.startswith("aclshmem"):  # those are pyshmem.host's
                groups.setdefault(heading_of(getattr(module, member)), []).append(member)
        refused = len(groups.get("Not modelled", ()))
        link = f"[`{name}`](#{name.replace('.', '')})"
        working = sum(map(len, groups.values())) - refused
        rows.append(f"| {link} | {SPELLED_LIKE.get(name, '')} | {working} | {refused} |")
        sections.append(f"## {name}")
        for heading in ("Calls", "Classes", "Enums", "Constants", "Not modelled"):
            sections += paragraphs(heading, groups.get(heading, ()))
    table = "\n".join(["| Import | Spelled like | Names that work | Not modelled |", "|---|---|---|---|", *rows])
    return "\n\n".join([INTRODUCTION.strip(), table, *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render())
