from types import FrameType

from pyshmem.base.sites import Site

def user_site(frame: FrameType | None = None) -> Site | None: ...
