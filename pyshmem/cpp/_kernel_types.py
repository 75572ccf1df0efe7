"""Which cores a kernel starts. Where its declaration does not say, the calls that it can reach do."""

import re
from collections import defaultdict
from collections.abc import Iterator

from pyshmem.base.pipes import KernelType
from pyshmem.cpp._tokens import Tokens, is_name

_MARKS = {"__vector__": KernelType.AIV_ONLY, "__cube__": KernelType.AIC_ONLY}
_RATIOS = {"1,0": KernelType.MIX_AIC_1_0, "0,1": KernelType.MIX_AIV_1_0}
_RATIOS |= {"1,1": KernelType.MIX_AIC_1_1, "1,2": KernelType.MIX_AIC_1_2}
_OF_THE_CUBE = re.compile(r"Mmad\w*|LoadData\w*|Fixpipe|CO1|[AB][12]|L0[ABC]|PIPE_(FIX|M|MTE1)")
_JOINS_CORES = frozenset(["SyncAll", "CrossCoreSetFlag"])  # hardware runs these only in a MIX kernel
_OF_THE_VECTOR = re.compile(r"VEC(IN|OUT|CALC)|UB|__ubuf__|PIPE_V|pyshmem_is_aiv|(acl)?shmem\w*_(put|get)\w*")


def marked_type(tokens: Tokens, declaration: range) -> KernelType | None:
    for index in declaration:
        if tokens[index] in _MARKS:
            return _MARKS[tokens[index]]
        if tokens[index] in ("__mix__", "core_ratio"):
            return _RATIOS.get("".join(tokens[index + 2 : index + 5]))
        if tokens[index] == "pyshmem_task_type":
            return KernelType.__members__.get(tokens.at(index + 2).removeprefix("KERNEL_TYPE_"))
    return None


def inferred_type(tokens: Tokens, body: range) -> KernelType:
    if _JOINS_CORES.isdisjoint(tokens) and not any(_is_of_the_cube(tokens, index) for index in range(len(tokens))):
        return KernelType.AIV_ONLY
    definitions = defaultdict(list)
    for names, extent in _definitions(tokens):
        for name in names:
            definitions[name].append(extent)
    reached, unread = set[int](), [body]
    while unread:
        indices = unread.pop()
        reached.update(indices)
        unread += [extent for index in indices for extent in definitions.pop(tokens[index], [])]
    joins = any(tokens[index] in _JOINS_CORES for index in reached)
    if not any(_is_of_the_cube(tokens, index) for index in reached):
        return KernelType.MIX_AIV_1_0 if joins else KernelType.AIV_ONLY
    is_mix = any(_OF_THE_VECTOR.fullmatch(tokens[index]) for index in reached)
    return KernelType.MIX_AIC_1_2 if is_mix else KernelType.MIX_AIC_1_0 if joins else KernelType.AIC_ONLY


def is_for_vector_cores(as_vector: bytes, as_cube: bytes) -> bool:
    """Of a file that is preprocessed for each kind: no kernel starts a cube core, and none of its code is for one."""
    vector, cube = (Tokens(text.decode("latin-1")) for text in (as_vector, as_cube))
    marks = {marked_type(vector, range(index, index + 1)) for index in range(len(vector))}
    rest = iter(vector)
    return (
        marks <= {None, KernelType.AIV_ONLY, KernelType.MIX_AIV_1_0}
        and not any(_is_of_the_cube(vector, index) for index in range(len(vector)))
        and all(token in rest for token in cube)
    )


def _is_of_the_cube(tokens: Tokens, index: int) -> bool:
    """Short names count only as positions, because a variable may be called A1."""
    name = tokens[index]
    return bool(_OF_THE_CUBE.fullmatch(name)) and (len(name) > 3 or tokens.at(index - 1) == "::")


def _definitions(tokens: Tokens) -> Iterator[tuple[list[str], range]]:
    """What stands at the level of a namespace: the name of each class, function or alias, and its tokens."""
    start = index = 0
    while index < len(tokens):
        if tokens[index] in ";{}":
            is_open = "namespace" in tokens[start:index] or tokens.at(index - 1) == '"C"'
            if tokens[index] == "{" and not is_open:
                index = tokens.closer(index)
            if "__global__" not in tokens[start:index]:
                yield _defined_names(tokens, start, index), range(start, min(index + 1, len(tokens)))
            start = index + 1
        index += 1


def _defined_names(tokens: Tokens, start: int, stop: int) -> list[str]:
    """A method that is defined outside its class counts as part of the class."""
    names, index = list[str](), start
    while index < stop and tokens[index] not in ("(", "{", "=", ":"):
        if tokens[index] == "<":
            index = tokens.closer(index)
        elif tokens[index] == "__attribute__":
            index = tokens.closer(index + 1)
        elif is_name(tokens[index]):
            names = [*names, tokens[index]] if tokens[index - 1] == "::" else [tokens[index]]
        index += 1
    return names
