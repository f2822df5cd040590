"""The bias-audit tables of New York City's Local Law 144 (6 RCNY 5-301)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from welfair._parity.metrics import divide
from welfair._parity.samples import defined, ratio, whole
from welfair._parity.tally import MISSING, Groups, Name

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
    x, n = groups.heads.selected, groups.heads.people
    rate = divide(x, n)
    excluded = exclude_small & (50 * n < groups.sums[:, 0, :MISSING].sum())
    counted = np.nan_to_num(rate) * ~excluded
    best = np.argmax(counted, keepdims=True) if len(groups) else []
    impact = np.where(excluded, np.nan, ratio(x, n, x[best], n[best]))

    def reason(at: int) -> str | None:
        if not np.isnan(impact[at]):
            return None
        return (
            "under 2% of the data" if excluded[at] else "the highest rate is 0" if n[at] else "no decisions"
        )

    categories = tuple(
        Category(
            name,
            whole(n[at]),
            whole(x[at]),
            defined(rate[at]),
            defined(impact[at]),
            bool(excluded[at]),
            reason(at),
        )
        for at, name in enumerate(groups.names)
    )
    return BiasAudit(kind, groups.by, whole(groups.sums[-1, 0].sum()), categories, median)
