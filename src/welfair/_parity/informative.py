"""Which parities say anything here, by the paper's conclusion, once its assumption has been checked.

The paper assumes that each group's qualified people are all selected before any of its unqualified. Then
precision is nearly always 1 when places are scarce, and the true positive rate when they are plentiful.
"""

from dataclasses import dataclass

import numpy as np

from welfair._base.tolerances import NOBODY
from welfair._parity.counts import Counts, divide
from welfair._parity.samples import UNSEEN
from welfair._parity.tally import Groups

HOLDS_FROM = 0.9  # of `ordering`
_SEEN = 0.99  # of the people must be in groups whose errors can be seen
ABOUT_EQUAL = 0.1  # how far from 1 rho may be


@dataclass(frozen=True)
class Informative:
    rho: float | None  # the number selected over the number qualified
    ordering: float | None  # 1 if the qualified always come first, 0 if selection ignores the label
    assumption_holds: bool | None
    uninformative: tuple[str, ...]
    reason: str | None = None


def informative(groups: Groups) -> Informative:
    seen = ~groups.labels_depend_on_decision
    counts = Counts(*(part[seen] for part in groups.weights))
    if counts.people.sum() < _SEEN * groups.weights.people.sum():
        return Informative(None, None, None, (), UNSEEN)
    if not counts.qualified.sum():
        return Informative(None, None, None, (), "nobody is known to be qualified")
    selected = counts.true_positive + counts.false_positive
    by_chance = np.nansum(divide(selected * counts.qualified, counts.labelled))
    room = np.minimum(selected, counts.qualified).sum() - by_chance
    rho = float(selected.sum() / counts.qualified.sum())
    if room <= NOBODY:
        return Informative(rho, None, None, (), "no group has both decisions and both labels")
    ordering = float((counts.true_positive.sum() - by_chance) / room)  # Loevinger's H
    holds = ordering >= HOLDS_FROM
    return Informative(rho, ordering, holds, _uninformative(rho) if holds else ())


def _uninformative(rho: float) -> tuple[str, ...]:
    says_little = {
        "equal_opportunity": rho >= 1 - ABOUT_EQUAL,
        "equalized_odds": abs(rho - 1) <= ABOUT_EQUAL,
        "predictive_parity": rho <= 1 + ABOUT_EQUAL,
    }
    return tuple(parity for parity, applies in says_little.items() if applies)
