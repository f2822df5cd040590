"""Each group's rates as samples to do statistics on, with a reason for each rate that does not exist."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Floats
from welfair._parity.counts import divide
from welfair._parity.metrics import Metric
from welfair._parity.tally import Groups

UNSEEN = "the rejected, or the selected, all lack a label, so errors cannot be seen"


class Rates(NamedTuple):
    """Arrays whose last axis is the group. Where a rate is undefined, `value`, `successes` and `size` are NaN."""

    numerator: Floats
    denominator: Floats
    value: Floats
    successes: Floats  # the numerator and the denominator, scaled to Kish's effective sample size
    size: Floats

    @classmethod
    def stack(cls, each: Iterable["Rates"]) -> "Rates":
        """With a first axis over several metrics."""
        return cls(*map(np.array, zip(*each)))

    def fraction(self, group: int) -> tuple[Floats, Floats]:
        return self.numerator[group], self.denominator[group]


@dataclass(frozen=True)
class Sample:
    """One metric in the groups of one table."""

    metric: Metric
    groups: Groups
    rates: Rates

    @classmethod
    def of(cls, metric: Metric, groups: Groups) -> "Sample":
        numerator, denominator = metric.formula(groups.weights)
        _, squares = metric.formula(groups.squared_weights)
        unseen = groups.labels_depend_on_decision & metric.needs_labels_on_both_sides
        value = np.where(unseen, np.nan, divide(numerator, denominator))
        scale = np.where(np.isnan(value), np.nan, divide(denominator, squares))
        return cls(
            metric, groups, Rates(numerator, denominator, value, numerator * scale, denominator * scale)
        )

    def reason(self, group: int) -> str:
        """Why the group has no such rate."""
        unseen = self.groups.labels_depend_on_decision[group] and self.metric.needs_labels_on_both_sides
        return UNSEEN if unseen else self.metric.lacking

    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the most that each rate could be, whatever the missing labels are."""
        extremes = [
            self.metric(self.groups.weights.with_labels(selected_qualify=selected, rejected_qualify=rejected))
            for selected, rejected in product((False, True), repeat=2)
        ]
        return np.fmin.reduce(extremes), np.fmax.reduce(extremes)
