"""Audit yes/no decisions for group fairness, and find the selection that maximises social welfare.

>>> import welfair as wf
>>> people = {"sex": ["F", "F", "M", "M"], "hired": [1, 0, 1, 1]}
>>> wf.audit(people, group="sex", decision="hired").groups["selection_rate"].to_list()
[0.5, 1.0]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from welfair._base.errors import InputError
from welfair._base.version import VERSION

if TYPE_CHECKING:
    from welfair._api.audit import Audit, audit
    from welfair._api.demo import loan_book
    from welfair._api.select import Selection, select
    from welfair._api.sweep import Sweep, sweep
    from welfair._paper.model.group import Group
    from welfair._paper.model.population import Population
    from welfair._paper.model.scenarios import scenario

__version__ = VERSION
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
    "Audit": "_api.audit",
    "Group": "_paper.model.group",
    "Population": "_paper.model.population",
    "Selection": "_api.select",
    "Sweep": "_api.sweep",
    "audit": "_api.audit",
    "loan_book": "_api.demo",
    "scenario": "_paper.model.scenarios",
    "select": "_api.select",
    "sweep": "_api.sweep",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'welfair' has no attribute {name!r}")
    return getattr(import_module(f"welfair.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
