"""The registry of metrics and parities. Everything that computes or shows one reads it from here.

A metric is one rate for each group, and a parity asks that some metrics be equal across the groups. To add a
parity, add its entry to `PARITIES`. Its metric can be one of those below, or be written in the entry.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from welfair._base.arrays import Floats
from welfair._parity.counts import Counts, divide

Value = TypeVar("Value")


@dataclass(frozen=True)
class Metric:
    name: str  # its key in the JSON
    formula: Callable[[Counts], tuple[Floats, Floats]]  # the numerator and denominator, each a sum of counts
    among: str  # whom the denominator counts
    outcome: str  # what is true of those in the numerator
    lacking: str  # why a group can have no such rate

    def __call__(self, counts: Counts) -> Floats:
        """The rate of each group, or NaN where its denominator is empty."""
        return divide(*self.formula(counts))

    @property
    def title(self) -> str:
        return self.name.replace("_", " ")

    @property
    def meaning(self) -> str:
        return f"the share of {self.among} who {self.outcome}"

    @cached_property
    def needs_labels(self) -> bool:
        return bool(np.ptp(self._coefficients, axis=-1).any())

    @cached_property
    def is_linear(self) -> bool:
        """Whether selecting someone leaves the denominator as it is, so that equal rates are a linear constraint."""
        _, (of_selected, of_rejected) = self._coefficients
        return bool((of_selected == of_rejected).all())

    @cached_property
    def counts_only_the_selected(self) -> bool:
        (_, rejected_above), (_, rejected_below) = self._coefficients
        return not (rejected_above.any() or rejected_below.any())

    @cached_property
    def needs_labels_on_both_sides(self) -> bool:
        """Whether it means nothing unless both the selected and the rejected have labels."""
        _, (of_selected, of_rejected) = self._coefficients
        return self.needs_labels and bool(of_selected.any() and of_rejected.any())

    @cached_property
    def _coefficients(self) -> Floats:
        """Of the formula's sums: by numerator or denominator, selected or rejected, and label."""
        one_of_each = Counts(*np.eye(len(Counts._fields)))
        return np.reshape(self.formula(one_of_each), (2, 2, -1))


class Criterion(NamedTuple):
    """A parity."""

    title: str
    question: str
    metrics: tuple[Metric, ...]

    @property
    def needs_labels(self) -> bool:
        return any(metric.needs_labels for metric in self.metrics)


SELECTION_RATE = Metric(
    "selection_rate", lambda c: (c.selected, c.people), "the group", "were selected", "nobody has a decision"
)
TRUE_POSITIVE_RATE = Metric(
    "true_positive_rate",
    lambda c: (c.true_positive, c.qualified),
    "the qualified",
    "were selected",
    "nobody is known to be qualified",
)
FALSE_POSITIVE_RATE = Metric(
    "false_positive_rate",
    lambda c: (c.false_positive, c.unqualified),
    "the unqualified",
    "were selected",
    "nobody is known to be unqualified",
)
PRECISION = Metric(
    "precision",
    lambda c: (c.true_positive, c.true_positive + c.false_positive),
    "the selected",
    "were qualified",
    "nobody with a label was selected",
)
FALSE_NEGATIVE_RATE = Metric(
    "false_negative_rate",
    lambda c: (c.false_negative, c.qualified),
    "the qualified",
    "were rejected",
    "nobody is known to be qualified",
)
NEGATIVE_PREDICTIVE_VALUE = Metric(
    "negative_predictive_value",
    lambda c: (c.true_negative, c.true_negative + c.false_negative),
    "the rejected",
    "were unqualified",
    "nobody with a label was rejected",
)
ACCURACY = Metric(
    "accuracy",
    lambda c: (c.true_positive + c.true_negative, c.labelled),
    "those with a label",
    "were rightly selected or rejected",
    "nobody has a label",
)
BASE_RATE = Metric(
    "base_rate",
    lambda c: (c.qualified, c.labelled),
    "those with a label",
    "were qualified",
    "nobody has a label",
)
_ALSO_REPORTED = (FALSE_NEGATIVE_RATE, NEGATIVE_PREDICTIVE_VALUE, ACCURACY, BASE_RATE)

PARITIES = {
    "demographic_parity": Criterion(
        "demographic parity", "Is every group selected as often?", (SELECTION_RATE,)
    ),
    "equal_opportunity": Criterion(
        "equal opportunity", "Do qualified people have the same chance?", (TRUE_POSITIVE_RATE,)
    ),
    "equalized_odds": Criterion(
        "equalized odds",
        "Do the qualified have the same chance, and the unqualified too?",
        (TRUE_POSITIVE_RATE, FALSE_POSITIVE_RATE),
    ),
    "predictive_parity": Criterion(
        "predictive parity", "Does being selected mean the same in every group?", (PRECISION,)
    ),
}


def parities(labelled: bool = True) -> dict[str, Criterion]:
    """Those that can be judged with labels, or without."""
    return {name: parity for name, parity in PARITIES.items() if labelled or not parity.needs_labels}


def compared(labelled: bool = True) -> dict[str, Metric]:
    """The metrics that some parity equalises."""
    return {metric.name: metric for parity in parities(labelled).values() for metric in parity.metrics}


def reported(labelled: bool = True) -> dict[str, Metric]:
    """Every metric that an audit gives for each group."""
    others = {metric.name: metric for metric in _ALSO_REPORTED if labelled or not metric.needs_labels}
    return compared(labelled) | others


class ByMetric(Generic[Value]):
    """A group's row in a result. Each metric is an attribute, and a key of its JSON: `row.precision`."""

    by_metric: Mapping[str, Value]

    def __getattr__(self, name: str) -> Value | None:
        """None for a metric that was not computed, as without labels."""
        if name not in reported():
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self.by_metric.get(name)
