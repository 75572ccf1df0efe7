"""Writes docs/api.md from the packages' own names and docstrings: `python tools/api_page.py`."""

import inspect
import pkgutil
import re
import textwrap
from enum import Enum
from importlib import import_module
from pathlib import Path

from pyshmem import device

PAGE = Path(__file__).parent.parent / "docs" / "api.md"
MODULES = {
    "pyshmem": "The NumPy API, spelled like shmem4py",
    "pyshmem.errors": "Errors and warnings",
    "pyshmem.cpp": "Loading C++ kernels",
    "pyshmem.compat": "The vendor's module names",
    "pyshmem.ops": "Ready kernels",
    "pyshmem.trace": "Modelled time",
    "pyshmem.host": "ACL, and ACLSHMEM's host calls",
    "pyshmem.device": "ACLSHMEM's device calls",
    "pyshmem.device.asc": "Ascend C, spelled like pyasc's `asc`",
    "pyshmem.device.asc.adv": "`asc.adv`",
    "pyshmem.device.asc.lib.host": "`asc.lib.host`",
    "pyshmem.device.asc.lib.runtime": "`asc.lib.runtime`",
    "pyshmem.device.asc.runtime.config": "`asc.runtime.config`",
    "pyshmem.device.sk": "SuperKernel",
    "pyshmem.device.blaze": "Blaze",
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
# API reference

This page lists every public name, with its parameters and its docstring. `python tools/api_page.py` writes it, and a
test keeps it current.

- Calls that differ only in their element type are listed once, with `TYPE` in its place.
- A name under "Not modelled" exists, but raises `NotModelled` when it is used. If only one form or option of a call is
  not modelled, the front end's own page says so.
- `...` stands for a default that is an object.
"""


def modules():
    """Every public package under pyshmem.device is listed, whether or not the table knows it."""
    found = [f"pyshmem.device.{module.name}" for module in pkgutil.iter_modules(device.__path__)]
    return dict.fromkeys(MODULES) | dict.fromkeys(name for name in found if "._" not in name)


def heading_of(value):
    if any((owner.__doc__ or "").startswith("Not modelled") for owner in getattr(value, "__mro__", [value])):
        return "Not modelled"
    if isinstance(value, type):
        return "Enums" if issubclass(value, Enum) else "Classes"
    return "Calls" if callable(value) else "Constants"


def wrapped(text, first="", rest=""):
    """A line never breaks inside a name in backticks."""
    text = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\0"), text)
    options = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.fill(text, 120, initial_indent=first, subsequent_indent=rest, **options).replace("\0", " ")


def listed(names):
    return ", ".join(f"`{name}`" for name in sorted(names, key=lambda name: (name.lower(), name)))


class Shown(str):
    __repr__ = str.__str__


def parameters(value):
    try:
        found = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return ""

    def plain(each):
        is_plain = each.default is each.empty or type(each.default) in (int, float, bool, str, type(None))
        return each.replace(annotation=each.empty, default=each.default if is_plain else Shown("..."))

    return str(inspect.Signature([plain(each) for each in found if each.name != "self"]))


def description(value):
    """The docstring as one paragraph. What Python writes for a dataclass or a named tuple with none is left out."""
    text = inspect.cleandoc(value.__doc__ or "")
    if text.startswith(f"{getattr(value, '__name__', '')}("):
        return ""
    text = re.sub(r"(?<=[^.:;\n])\n\n", ". ", text)  # a formula has no full stop
    parts = re.split(r"(`[^`]*`)", " ".join(re.sub(r"(?m)^- ", "", text).split()))
    return "".join(part if part.startswith("`") else re.sub(r"([*<\[])", r"\\\1", part) for part in parts)


def bullet(names, value, indent=""):
    first, *others = sorted(names)
    also = f" The same holds for {listed(others)}." if others else ""
    text = description(value)
    text += "." * bool(text and also and not text.endswith("."))
    return wrapped(f"`{first}{parameters(value)}`{':' * bool(text or also)} {text}{also}", f"{indent}- ", f"{indent}  ")


def calls(members):
    types_of, bullets = {}, {}
    for name in sorted(members):
        found = TYPED.search(name)
        types_of.setdefault(TYPED.sub("TYPE", name, 1), {})[found and found[0]] = name
    for family, typed in types_of.items():
        types = listed(typed) if len(typed) > 1 else ""
        for name in list(typed.values())[: 1 if types else None]:
            value, shown = members[name], family if types else name
            key = description(value) or name, parameters(value)
            bullets.setdefault(types, {}).setdefault(key, ([], value))[0].append(shown)
    for types, groups in sorted(bullets.items()):
        yield from [wrapped(f"For `TYPE` in {types}:")] * bool(types)
        yield "\n".join(bullet(*group) for group in groups.values())


def classes(members):
    lines = []
    for name, value in sorted(members.items()):
        lines.append(bullet([name], value))
        for attribute, method in sorted(vars(value).items()):
            if not attribute.startswith("_") and inspect.isroutine(method) and description(getattr(value, attribute)):
                lines.append(bullet([f".{attribute}"], getattr(value, attribute), "    "))
    return ["\n".join(lines)]


def enums(members):
    lines = [wrapped(f"`{name}`: {listed(value.__members__)}", "- ", "  ") for name, value in sorted(members.items())]
    return ["\n".join(lines)]


def names_only(members):
    return [wrapped(listed(members))]


SECTIONS = {"Calls": calls, "Classes": classes, "Enums": enums, "Constants": names_only, "Not modelled": names_only}


def render():
    rows, sections = [], []
    for name in modules():
        module, groups = import_module(name), {}
        for member in module.__all__:
            value = getattr(module, member)
            is_the_hosts = name == "pyshmem" and member.startswith("aclshmem")
            if not inspect.ismodule(value) and not is_the_hosts and not member.startswith("_"):
                groups.setdefault(heading_of(value), {})[member] = value
        refused = len(groups.get("Not modelled", ()))
        working = sum(map(len, groups.values())) - refused
        rows.append(f"| [`{name}`](#{name.replace('.', '')}) | {MODULES.get(name, '')} | {working} | {refused} |")
        sections.append(f"## {name}")
        for heading, paragraphs in SECTIONS.items():
            if heading in groups:
                sections += [f"**{heading}**", *paragraphs(groups[heading])]
    table = "\n".join(["| Import | Holds | Names that work | Not modelled |", "|---|---|---|---|", *rows])
    return "\n\n".join([INTRODUCTION.strip(), table, *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")
