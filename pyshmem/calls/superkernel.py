"""SuperKernel's C calls, which `pyshmem.host` and `sk` both offer."""

from pyshmem.calls.fusion_scope import Scope, begin_scope, end_scope
from pyshmem.errors import NotModelled
from pyshmem.machine.streams import Stream

__all__ = ["aclskScopeBegin", "aclskScopeEnd", "aclskOptimize"]
__tracebackhide__ = True


def aclskScopeBegin(name: str | bytes | None, stream: Stream | None = None) -> int:
    """Begin to hold the stream's launches back, as `with sk.scope(name, stream):` does."""
    begin_scope(name, stream)
    return 0


def aclskScopeEnd(name: str | bytes | None, stream: Stream | None = None) -> int:
    """Submit the launches since `aclskScopeBegin`, fused."""
    end_scope(name, stream)
    return 0


def aclskOptimize(model: Scope | None = None, options: None = None) -> int:
    """A scope is fused as it ends, so nothing is left to do."""
    if options is not None or not isinstance(model, Scope | None):
        raise NotModelled(
            "aclskOptimize is given a captured model or options, but pyshmem fuses each scope as it ends",
            fix="pass None for both, and give options to sk.scope",
        )
    return 0
