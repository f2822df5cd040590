"""Each group's rates as samples to do statistics on, with a reason for each rate that does not exist."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from welfair._base.arrays import Floats
from welfair._parity.metrics import RATES, Counts, divide
from welfair._parity.tally import Groups

UNSEEN = "the rejected, or the selected, all lack a label, so errors cannot be seen"
_WITHIN_ONE_DECISION = ("selection_rate", "precision", "negative_predictive_value")


@dataclass(frozen=True)
class Samples:
    """Arrays over rate and group. Where a rate is undefined, `value`, `x` and `n` are NaN."""

    rates: list[str]
    groups: Groups
    top: Floats
    bottom: Floats
    value: Floats
    x: Floats
    n: Floats

    @classmethod
    def of(cls, groups: Groups) -> "Samples":
        rates = list(RATES) if groups.labelled else ["selection_rate"]
        top, bottom = np.swapaxes([RATES[rate].parts(groups.weights) for rate in rates], 0, 1)
        squares = np.array([RATES[rate].parts(groups.squares)[1] for rate in rates])
        unseen = np.outer(
            [rate not in _WITHIN_ONE_DECISION for rate in rates], groups.labels_depend_on_decision
        )
        value = np.where(unseen, np.nan, divide(top, bottom))
        scale = np.where(np.isnan(value), np.nan, divide(bottom, squares))  # Kish's effective sample size
        return cls(rates, groups, top, bottom, value, top * scale, bottom * scale)

    def reason(self, rate: str, group: int) -> str:
        unseen = self.groups.labels_depend_on_decision[group] and rate not in _WITHIN_ONE_DECISION
        return UNSEEN if unseen else RATES[rate].lacking

    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the most that each rate could be, whatever the missing labels are."""
        c = self.groups.weights
        none = np.zeros(len(self.groups))
        filled = (
            Counts(
                c.true_positive + selected * c.selected_unlabelled,
                c.false_positive + (1 - selected) * c.selected_unlabelled,
                none,
                c.false_negative + rejected * c.rejected_unlabelled,
                c.true_negative + (1 - rejected) * c.rejected_unlabelled,
                none,
            )
            for selected, rejected in product((0, 1), repeat=2)
        )
        values = np.array([[RATES[rate](counts) for rate in self.rates] for counts in filled])
        return np.fmin.reduce(values), np.fmax.reduce(values)


def difference(x1: Floats, n1: Floats, x2: Floats, n2: Floats) -> Floats:
    """Rounded once, so that a threshold such as 0.1 is met exactly when the fractions meet it."""
    return divide(x1 * n2 - x2 * n1, n1 * n2)


def ratio(x1: Floats, n1: Floats, x2: Floats, n2: Floats) -> Floats:
    """Rounded once, so that 3/5 over 3/4 is 0.8 and no less."""
    return divide(x1 * n2, x2 * n1)


def defined(value: float) -> float | None:
    return None if value != value else float(value)


def whole(value: float) -> float:
    """A count of people as an integer, where it is one."""
    return int(value) if value == int(value) else float(value)
