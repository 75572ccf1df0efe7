"""torch.distributed's `hccl` backend, served by gloo."""

import inspect
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import torch.distributed as dist
from torch.distributed import TCPStore  # type: ignore[attr-defined]

from pyshmem.process.patching import Undo, all_of, patch

LOOPBACK = "127.0.0.1"
_FOR_THE_NPU_ONLY = ("pg_options", "device_id")


def add_hccl_backend() -> Undo:
    if not dist.is_available():
        return bool
    makers = {name: _on_gloo(getattr(dist, name)) for name in ("init_process_group", "new_group")}
    rendezvous = sys.modules["torch.distributed.rendezvous"]
    return all_of(
        patch(dist, is_hccl_available=lambda: True, **makers),
        patch(dist.distributed_c10d, **makers),
        patch(dist.Backend, HCCL="hccl"),
        patch(rendezvous, TCPStore=_store_on_loopback),
    )


def _on_gloo(make_group: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(make_group)
    def make(*args: Any, **named: Any) -> Any:
        __tracebackhide__ = True
        given = inspect.signature(make_group).bind(*args, **named).arguments
        if given.get("backend") is None or "hccl" in str(given["backend"]).lower():
            given = {name: value for name, value in given.items() if name not in _FOR_THE_NPU_ONLY}
            given |= {"backend": "gloo"}
        return make_group(**given)

    return make


def _store_on_loopback(*args: Any, **named: Any) -> Any:
    """torch's store listens on every address, even if it is told this one."""
    named |= zip(("host_name", "port", "world_size", "is_master", "timeout"), args, strict=False)
    if named["host_name"] == LOOPBACK and named.get("is_master") and named["port"]:
        with suppress(OSError):  # torch may share the server that has the port, or else says that it is taken
            named["master_listen_fd"] = socket.create_server((LOOPBACK, named["port"]), backlog=1 << 14).detach()
    return TCPStore(**named)
