"""The continuous model of Chen, Hooker and Leben (sections 4 to 7), for any groups and any benefits."""

from welfair._paper.model.group import Group
from welfair._paper.model.population import Population
from welfair._paper.model.scenarios import scenario

__all__ = ["Group", "Population", "scenario"]
