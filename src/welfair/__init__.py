"""Audit yes/no decisions for group fairness, and find the selection that maximises social welfare.

>>> import welfair as wf
>>> people = {"sex": ["F", "F", "M", "M"], "hired": [1, 0, 1, 1]}
>>> wf.audit(people, group="sex", decision="hired").groups["selection_rate"].to_list()
[0.5, 1.0]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from welfair._base.errors import InputError

if TYPE_CHECKING:
    from welfair._api.demo import loan_book
    from welfair._paper.model import Group, Population, scenario
    from welfair._results.audit import Audit
    from welfair._results.selection import Selection
    from welfair._results.sweep import Sweep
    from welfair._verbs.audit.run import audit
    from welfair._verbs.select import select
    from welfair._verbs.sweep import sweep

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
    "Audit": "_results.audit",
    "Group": "_paper.model",
    "Population": "_paper.model",
    "Selection": "_results.selection",
    "Sweep": "_results.sweep",
    "audit": "_verbs.audit.run",
    "loan_book": "_api.demo",
    "scenario": "_paper.model",
    "select": "_verbs.select",
    "sweep": "_verbs.sweep",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'welfair' has no attribute {name!r}")
    return getattr(import_module(f"welfair.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
