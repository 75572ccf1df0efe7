"""Turning the few forms of the vendor's language that are not C++ into C++. Every token keeps its line."""

import json
from typing import NamedTuple

from pyshmem.base.pipes import KernelType
from pyshmem.cpp._kernel_types import inferred_type, marked_type
from pyshmem.cpp._tokens import Tokens, is_name

_MARKS = frozenset(["__global__", "__aicore__", "__vector__", "__cube__", "__sk__", "__ubuf__"])
_MARKS_WITH_ARGUMENTS = frozenset(["__mix__", "__schedmode__", "pyshmem_task_type"])
_TYPE_WORDS = {"void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "auto"}
_QUALIFIERS = _MARKS | {"const", "volatile", "struct", "class", "enum", "typename", "__restrict", "__restrict__"}
_BEFORE_AN_EXPRESSION = frozenset(["return", "else", "do", "case"])
_OURS = '\n# 1 "<pyshmem>" 3\n'


class Target(NamedTuple):
    arch: int
    auto_sync: bool
    only_kind: str  # "vec", "cube" or nothing


def rewrite(text: str, target: Target, instance: str = "") -> tuple[str, bool]:
    """Returns the C++, and whether any of it runs on a core."""
    tokens = Tokens(text)
    types: dict[str, KernelType] = {}  # of kernels and sub-functions, by name
    launches = []
    for index, token in enumerate(tokens):
        if token in _MARKS:
            tokens.replace(index, "")
            if token == "__ubuf__":
                _cast_to_ub(tokens, index)
        elif token in _MARKS_WITH_ARGUMENTS and tokens.at(index + 1) == "(":
            _erase(tokens, index, tokens.closer(index + 1))
        elif token == "bisheng" and tokens.at(index + 3) == "(":
            _erase(tokens, index, tokens.closer(index + 3))
        elif token == "constexpr" and tokens.at(index - 1) == "if" and _asks_for_the_kind(tokens, index + 1):
            tokens.replace(index, "")  # one compilation serves both kinds of core
        elif token == "<<<" and tokens.at(index - 1) != "operator":
            launches.append(index)
    for index in launches:
        _launch(tokens, index)
    outline = json.dumps(tokens.outline())  # for the poll finder, which may run where the source is not
    for index, token in enumerate(tokens):
        if token in ("__global__", "__sk__"):
            _function(tokens, index, target, types)
        elif token == "pyshmem_bound":
            _require_one_type(tokens, index, types)
    listing = (
        f'{_OURS}__attribute__((section("pyshmem_outlines"), used)) static const char pyshmem_outline[] = {outline};'
    )
    listing += f'\nstatic ::pyshmem::Listed pyshmem_instance("{instance}", {instance});\n' if instance else "\n"
    return tokens.result() + listing, bool(types) or not _MARKS.isdisjoint(tokens)


def _asks_for_the_kind(tokens: Tokens, opener: int) -> bool:
    names = {"g_coreType", "pyshmem_is_aic", "pyshmem_is_aiv"}
    return tokens.at(opener) == "(" and not names.isdisjoint(tokens[opener : tokens.closer(opener)])


def _erase(tokens: Tokens, first: int, last: int) -> None:
    for index in range(first, min(last + 1, len(tokens))):
        tokens.replace(index, "")


def _cast_to_ub(tokens: Tokens, mark: int) -> None:
    """An address in UB is a small integer, which must become the address of this core's own bytes."""
    opener = mark - 1
    while is_name(tokens.at(opener)) or tokens.at(opener) == "::":
        opener -= 1
    if tokens.at(opener) not in ("(", "<"):
        return
    closer = tokens.closer(opener)
    if [token for token in tokens[opener:closer] if token not in _QUALIFIERS][-2:].count("*") != 1:
        return
    before, after = tokens.at(opener - 1), tokens.at(closer + 1)
    if tokens[opener] == "<":
        if before == "reinterpret_cast":
            tokens.replace(opener - 1, "::pyshmem::in_ub")
    elif not is_name(before) or before in _BEFORE_AN_EXPRESSION:
        is_operand = after[:1].isalnum() or after[:1] == "_" or after in ("(", "*", "&", "::")
        if is_operand and after not in ("const", "noexcept") and tokens[closer - 1] in _QUALIFIERS | {"*"}:
            tokens.replace(closer, ")(::pyshmem::InUb)")


def _launch(tokens: Tokens, opener: int) -> None:
    """`kernel<<<shape>>>(arguments)` becomes `Launch(shape), kernel(arguments)`."""
    closer = opener + 1
    while closer < len(tokens) and tokens[closer : closer + 4] != [">", ">", ">", "("]:
        closer = (tokens.closer(closer) if tokens[closer] in "([{" else closer) + 1
    start = opener
    while True:
        start = _opener_of(tokens, start - 1) if tokens.at(start - 1) in (">", ")", "]") else start
        start -= is_name(tokens.at(start - 1)) and tokens[start - 1] not in _BEFORE_AN_EXPRESSION
        if tokens.at(start - 1) not in ("::", ".", "->"):
            break
        start -= 1
        if tokens.at(start - 1) == ")":  # as in `if (...) ::kernel`
            break
    if closer < len(tokens) and start < opener:  # otherwise the compiler will say what is wrong
        shape = tokens.edited(range(opener + 1, closer))
        _erase(tokens, opener, closer + 2)
        tokens.replace(start, f"::pyshmem::Launch{{{shape}}}, {tokens[start]}")


def _opener_of(tokens: Tokens, closer: int) -> int:
    depth = 0
    for index in range(closer, -1, -1):
        depth += (tokens[index] in ">)]") - (tokens[index] in "<([")
        if not depth:
            return index
    return closer


def _function(tokens: Tokens, mark: int, target: Target, types: dict[str, KernelType]) -> None:
    """A kernel's body becomes a function of its own, which the cores run. The kernel itself launches that."""
    start = opener = mark
    while tokens.at(start - 1) not in ("", ";", "{", "}"):
        start -= 1
    while opener < len(tokens) and tokens[opener] != "(":
        if tokens[opener] in _MARKS_WITH_ARGUMENTS or tokens[opener] == "__attribute__":
            opener += 1
        opener = (tokens.closer(opener) if tokens.at(opener) in ("(", "[", "<") else opener) + 1
    if opener >= len(tokens):
        return
    name = tokens[(_opener_of(tokens, opener - 1) if tokens[opener - 1] == ">" else opener) - 1]
    brace = closer = tokens.closer(opener)
    while tokens.at(brace) not in ("", ";", "{"):
        brace += 1
    end = tokens.closer(brace) if tokens.at(brace) == "{" else brace
    kernel_type = marked_type(tokens, range(start, min(end, len(tokens)))) or types.get(name)
    if kernel_type is not None:
        types[name] = kernel_type
    if tokens[mark] == "__sk__" or tokens.at(end) != "}":
        return
    by_flag = {"vec": KernelType.AIV_ONLY, "cube": KernelType.AIC_ONLY}.get(target.only_kind)
    kernel_type = types[name] = kernel_type or by_flag or inferred_type(tokens, range(brace, end))
    is_batched = "__schedmode__" in tokens[start:brace] and tokens[tokens.index("__schedmode__", start) + 2] == "1"
    pieces = [piece for piece in tokens.pieces(opener + 1, closer) if tokens[piece.start : piece.stop] != ["void"]]
    names = [_parameter_name(tokens, piece, at) for at, piece in enumerate(pieces)]
    facts = f"{kernel_type.value}, {is_batched:d}, {target.arch}, {target.auto_sync:d}"
    tokens.replace(
        brace,
        f"{_OURS}{{ struct pyshmem_body {{ static constexpr ::pyshmem::Facts facts() {{ "
        f'return {{"{name}", "{" ".join(names)}", {facts}}}; }}'
        f"{tokens.marker(brace)}static void {name}({tokens.edited(range(opener + 1, closer))}) {{",
    )
    call = f"::pyshmem::Kernel<pyshmem_body>::launch({', '.join(names)});"
    tokens.replace(end, f"}}{_OURS}static auto function() {{ return &{name}; }} }}; {call} }}{tokens.marker(end)}")


def _parameter_name(tokens: Tokens, piece: range, number: int) -> str:
    """A parameter that has no name is given one."""
    ends = [index for index in piece if tokens[index] in ("=", "[", "__attribute__") and tokens[index + 1] != "["]
    ends = [index for index in ends if index > piece.start + 1]
    words = [index for index in range(piece.start, min(ends, default=piece.stop)) if tokens[index] not in _QUALIFIERS]
    last, name = words[-1], tokens[words[-1]]
    is_type_alone = len(words) == 1 or tokens[last - 1] in ("::", "]")
    if not is_name(name) or name in _TYPE_WORDS or is_type_alone:
        name, last = f"unnamed{number + 1}", min(ends, default=piece.stop) - 1
        tokens.replace(last, f"{tokens.edited(range(last, last + 1))} {name}")
    return name + "..." * ("..." in tokens[piece.start : piece.stop])


def _require_one_type(tokens: Tokens, mark: int, types: dict[str, KernelType]) -> None:
    """SK_BIND names a kernel and then its sub-functions."""
    end = tokens.index(";", mark) if ";" in tokens[mark:] else mark
    named = [name for name in tokens[mark:end] if name in types]
    for name in named[1:]:
        if types[name] is not types[named[0]]:
            message = (
                f"SuperKernel rule 2: the kernel type of {named[0]} is {types[named[0]].name}, but that of its "
                f"sub-function {name} is {types[name].name}. Give both the same __vector__, __cube__ or __mix__"
            )
            tokens.replace(end, f'; static_assert(false, "{message}");')
