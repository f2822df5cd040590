"""The bias-audit tables of New York City's Local Law 144 (6 RCNY 5-301)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from welfair._parity.counts import defined, divide, ratio, whole
from welfair._parity.tally import Groups, Name

Kind = Literal["selection", "scoring"]


@dataclass(frozen=True)
class Category:
    group: Name
    applicants: float
    selected: float  # in a scoring table, those above the whole sample's median
    rate: float | None
    impact_ratio: float | None  # the rate over the highest category's
    excluded: bool
    reason: str | None = None


@dataclass(frozen=True)
class BiasAudit:
    kind: Kind
    by: Name
    unknown: float
    categories: tuple[Category, ...]
    median: float | None = None


def bias_audit(groups: Groups, kind: Kind, exclude_small: bool, median: float | None = None) -> BiasAudit:
    """The rule lets a category under 2% of the data be left out of the ratios; its count and rate stay."""
    selected, people = groups.counts.selected, groups.counts.people
    rate = divide(selected, people)
    excluded = exclude_small & (100 * people < 2 * groups.decided)
    best = np.argmax(np.nan_to_num(rate) * ~excluded, keepdims=True) if len(groups) else []
    impact = np.where(excluded, np.nan, ratio(selected, people, selected[best], people[best]))

    def reason(at: int) -> str | None:
        if not np.isnan(impact[at]):
            return None
        if excluded[at]:
            return "under 2% of the data"
        return "the highest rate is 0" if people[at] else "no decisions"

    categories = tuple(
        Category(
            name,
            whole(people[at]),
            whole(selected[at]),
            defined(rate[at]),
            defined(impact[at]),
            bool(excluded[at]),
            reason(at),
        )
        for at, name in enumerate(groups.names)
    )
    return BiasAudit(kind, groups.by, whole(groups.unknown), categories, median)
