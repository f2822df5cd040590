"""Each rate, defined once as a numerator and a denominator, and each parity as the rates it equalises."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Floats


class Counts(NamedTuple):
    """People by decision and label. The arrays share one shape, whose last axis is the group."""

    true_positive: Floats
    false_positive: Floats
    selected_unlabelled: Floats
    false_negative: Floats
    true_negative: Floats
    rejected_unlabelled: Floats

    @classmethod
    def of(cls, selected: Floats, everyone: Floats) -> "Counts":
        """From arrays whose last two axes are the group and the label (qualified, not, unlabelled)."""
        return cls(*np.moveaxis(selected, -1, 0), *np.moveaxis(everyone - selected, -1, 0))

    @property
    def selected(self) -> Floats:
        return self.true_positive + self.false_positive + self.selected_unlabelled

    @property
    def rejected(self) -> Floats:
        return self.false_negative + self.true_negative + self.rejected_unlabelled

    @property
    def people(self) -> Floats:
        return self.selected + self.rejected

    @property
    def qualified(self) -> Floats:
        return self.true_positive + self.false_negative

    @property
    def unqualified(self) -> Floats:
        return self.false_positive + self.true_negative


class Rate(NamedTuple):
    title: str
    parts: Callable[[Counts], tuple[Floats, Floats]]
    lacking: str  # why a group can have no such rate

    def __call__(self, counts: Counts) -> Floats:
        """The rate of each group, or NaN where its denominator is empty."""
        return divide(*self.parts(counts))


def divide(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)


RATES = {
    "selection_rate": Rate("selection rate", lambda c: (c.selected, c.people), "nobody has a decision"),
    "true_positive_rate": Rate(
        "true positive rate", lambda c: (c.true_positive, c.qualified), "nobody is known to be qualified"
    ),
    "false_positive_rate": Rate(
        "false positive rate",
        lambda c: (c.false_positive, c.unqualified),
        "nobody is known to be unqualified",
    ),
    "precision": Rate(
        "precision",
        lambda c: (c.true_positive, c.true_positive + c.false_positive),
        "nobody with a label was selected",
    ),
    "false_negative_rate": Rate(
        "false negative rate", lambda c: (c.false_negative, c.qualified), "nobody is known to be qualified"
    ),
    "negative_predictive_value": Rate(
        "negative predictive value",
        lambda c: (c.true_negative, c.true_negative + c.false_negative),
        "nobody with a label was rejected",
    ),
    "accuracy": Rate(
        "accuracy",
        lambda c: (c.true_positive + c.true_negative, c.qualified + c.unqualified),
        "nobody has a label",
    ),
    "base_rate": Rate(
        "base rate", lambda c: (c.qualified, c.qualified + c.unqualified), "nobody has a label"
    ),
}


class Criterion(NamedTuple):
    title: str
    rates: tuple[str, ...]


PARITIES = {
    "demographic_parity": Criterion("demographic parity", ("selection_rate",)),
    "equal_opportunity": Criterion("equal opportunity", ("true_positive_rate",)),
    "equalized_odds": Criterion("equalized odds", ("true_positive_rate", "false_positive_rate")),
    "predictive_parity": Criterion("predictive parity", ("precision",)),
}

# The rates that some parity equalises.
COMPARED = ("selection_rate", "true_positive_rate", "false_positive_rate", "precision")
