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
    from welfair._analysis.audit import audit
    from welfair._analysis.audit_result import Audit
    from welfair._analysis.demo import loan_book
    from welfair._analysis.select import select
    from welfair._analysis.select_result import Selection
    from welfair._analysis.sweep import sweep
    from welfair._analysis.sweep_result import Sweep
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
    "Audit": "_analysis.audit_result",
    "Group": "_model",
    "Population": "_model",
    "Selection": "_analysis.select_result",
    "Sweep": "_analysis.sweep_result",
    "audit": "_analysis.audit",
    "loan_book": "_analysis.demo",
    "scenario": "_model",
    "select": "_analysis.select",
    "sweep": "_analysis.sweep",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'welfair' has no attribute {name!r}")
    return getattr(import_module(f"welfair.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
