import re
from importlib import import_module
from operator import attrgetter

import pytest

from pyshmem.device import asc
from pyshmem.errors import NotModelled
from tools.api_page import MODULES, PAGE, heading_of, render

REFUSED = [name for name in asc.__all__ if heading_of(getattr(asc, name)) == "Not modelled" and name.islower()]


def test_the_api_page_is_current():
    assert PAGE.read_text("utf-8") == render(), "run `python tools/api_page.py`"


@pytest.mark.parametrize("name", REFUSED)
def test_a_call_that_the_page_lists_as_not_modelled_says_so(name):
    with pytest.raises(NotModelled, match=name):
        asc.jit(lambda: getattr(asc, name)(""))[1]()


def test_every_asc_name_on_the_porting_page_exists():
    names = set(re.findall(r"\basc\.(\w+(?:\.\w+)*)", PAGE.with_name("cpp.md").read_text().partition("## Porting")[2]))
    assert len(names) > 10
    for name in names:
        attrgetter(name)(asc)


@pytest.mark.parametrize("package", MODULES)
def test_a_front_end_declares_each_public_name_once(package):
    names = import_module(package).__all__
    assert len(names) == len(set(names))


def test_completion_offers_public_names_and_subpackages_but_no_imports():
    import_module("pyshmem.device.asc.adv")
    assert {"jit", "adv"} <= set(dir(asc)) and not {"TYPE_CHECKING", "lazy_exports"} & set(dir(asc))
