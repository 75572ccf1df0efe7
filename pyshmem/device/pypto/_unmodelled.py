"""Names that exist, so that programs import, and raise NotModelled when they are used."""

# ruff: noqa: F822

from collections.abc import Callable
from typing import Any, NoReturn

from pyshmem.base.naming import published
from pyshmem.errors import NotModelled

__all__ = [
    "Vf", "gather", "gatherb", "gathermask", "scatter", "histogram", "quant", "dequant", "mrgsort", "mrgsort2",
    "sort32", "partadd", "partmax", "partmin", "partmul", "ssbuf_load", "ssbuf_store", "set_mask_count",
    "set_mask_norm", "set_vec_mask", "reset_mask", "dump_data",
]  # fmt: skip
__tracebackhide__ = True


def _refusal(name: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **keywords: Any) -> NoReturn:
        """Not modelled."""
        raise NotModelled(f"pl.{name} is not modelled", fix="a SIMT function can compute the same")

    return published(refuse, name)


class _Registers:
    """Not modelled: the calls of register functions."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _refusal(f"Vf.{name}")


Vf = _Registers()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return _refusal(name)
