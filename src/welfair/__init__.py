"""Audit yes/no decisions for group fairness, and find the selection that maximises social welfare.

>>> import welfair as wf
>>> people = {"sex": ["F", "F", "M", "M"], "hired": [1, 0, 1, 1]}
>>> wf.audit(people, group="sex", decision="hired").groups["selection_rate"].to_list()
[0.5, 1.0]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from welfair._errors import InputError

if TYPE_CHECKING:
    from welfair._analysis.audit import Audit, audit
    from welfair._analysis.demo import loan_book
    from welfair._analysis.select import Selection, select
    from welfair._analysis.sweep import Sweep, sweep
    from welfair._model import Group, Population, scenario

__version__ = "0.1.0"
__all__ = [
    "Audit",
    "Group",
    "InputError",
    "Population",
    "Selection",
    "Sweep",
    "audit",
    "loan_book",
    "scenario",
    "select",
    "sweep",
]

# Imported on first use, so that `welfair --help` and each verb load only what they need.
_HOMES = {
    "_analysis.audit": ["Audit", "audit"],
    "_analysis.demo": ["loan_book"],
    "_analysis.select": ["Selection", "select"],
    "_analysis.sweep": ["Sweep", "sweep"],
    "_model": ["Group", "Population", "scenario"],
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"welfair.{module}"), name)
    raise AttributeError(f"module 'welfair' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
