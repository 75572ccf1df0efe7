from types import FrameType
from typing import Any

from pyshmem.location.sites import Site

def running_agent() -> Any: ...
def user_site(frame: FrameType | None = None) -> Site | None: ...
