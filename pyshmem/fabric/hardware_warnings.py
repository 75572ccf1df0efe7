"""Reporting that a program breaks a rule of `base/hardware_rules.py`."""

from pyshmem.errors import HardwareError, HardwareWarning
from pyshmem.fabric.pe import PE
from pyshmem.location.excuses import is_excused
from pyshmem.location.frames import user_site
from pyshmem.location.languages import spelled_for
from pyshmem.location.sites import Site
from pyshmem.report.reporting import give_warning

__tracebackhide__ = True


def warn_hardware(
    pe: PE, rule: str, message: str, site: Site | None = None, strictly: type[HardwareError] = HardwareError
) -> None:
    """Warn once for each rule and line, or raise under the strict setting. The line is the current one by default."""
    from pyshmem.base.hardware_rules import RULES  # a clean program never needs the texts

    site, fix = site or user_site() or Site("?", 0), RULES[rule].fix
    if is_excused(rule, site):
        return
    if pe.settings.strict:
        raise strictly(f"{message} [{rule}]", fix=fix, where=f"{pe.whereabouts()}, at {site}")
    if pe.is_first_to_warn(f"{rule} {site.file}:{site.line}"):
        text = f"{message} [{rule}] ({pe.whereabouts()})\nFix: {fix}"
        give_warning(f"hardware/{rule}", spelled_for(site, text), HardwareWarning, [site])
