"""Telling a name that pyshmem does not model from a mistake, in a compiler's errors."""

import re

_LONGEST = 60  # lines; the first errors cause most of the others
_QUOTED = "[‘'`]([^’']+)[’']"  # noqa: RUF001
_VENDORS = r"(?:acl|ACL|rt[A-Z]|shmem|SHMEM|[Hh]ccl|HCCL|asc_|GET_TILING|REGIST|TILING_KEY|__simt|__simd|__DAV_)\w*"
_HEADERS = r"acl|kernel_|lib/|tiling|register|basic_api|adv_api|tensor_api|simt_api|c_api|catlass|hccl|runtime/|shmem"
_MISSING = [
    rf"{_QUOTED} (?:is not a member of|in namespace) .(AscendC[\w:]*)",
    rf"{_QUOTED} is not a member of .(QuantMode_t)",
    rf"no (?:member|type|template) named {_QUOTED} in (?:namespace )?.(AscendC[\w:]*)",
    rf".(?:const )?(?:class|struct) AscendC::\w+[^’']*. has no member named {_QUOTED}",  # noqa: RUF001
    r".(AscendC::\w+). has not been declared",
    rf".({_VENDORS}). (?:was not declared|does not name|has not been declared)",
    rf"(?:no arguments to|undeclared identifier|unknown type name|poisoned) .({_VENDORS})",
    rf"fatal error: '?((?:{_HEADERS})[\w/.]*)(?:: No such file|' file not found)",
]
_UNQUALIFIED = (
    r".([A-Z][a-z]\w+). (?:was not declared|does not name)|(?:no arguments to|undeclared identifier) .([A-Z]\w+)"
)
_SEE = "docs/cpp.md says what is modelled"


def explained(said: str) -> tuple[str, str]:
    """The error's message and its fix."""
    lines = said.rstrip().splitlines()
    shown = [*lines[:_LONGEST], *[f"... and {len(lines) - _LONGEST} more lines"] * (len(lines) > _LONGEST)]
    matches = sorted((found for one in _MISSING for found in re.finditer(one, said)), key=re.Match.start)
    names = dict.fromkeys("::".join(reversed(found.groups())) for found in matches)
    unsure = dict.fromkeys(one or other for one, other in re.findall(_UNQUALIFIED, said))
    message = "\n".join(["the C++ code does not compile:", *shown])
    if names:
        return f"{message}\nNot modelled by pyshmem: {', '.join(names)}", f"check the spelling; {_SEE}"
    return message, f"if {', '.join(unsure)} is from Ascend C, it is not modelled; {_SEE}" if unsure else ""
