from types import FrameType

from pyshmem.location.sites import Site

def user_site(frame: FrameType | None = None) -> Site | None: ...
