"""People by decision and label, and the arithmetic of rates."""

from typing import NamedTuple

import numpy as np

from welfair._base.arrays import Floats

LABELS = ("qualified", "unqualified", "unlabelled")  # the order of any array that runs over labels


class Counts(NamedTuple):
    """The confusion matrix, with those who have no label. The arrays share a shape, whose last axis is the group."""

    true_positive: Floats
    false_positive: Floats
    selected_unlabelled: Floats
    false_negative: Floats
    true_negative: Floats
    rejected_unlabelled: Floats

    @classmethod
    def of(cls, selected: Floats, everyone: Floats) -> "Counts":
        """From arrays whose last axis runs over `LABELS`."""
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

    @property
    def labelled(self) -> Floats:
        return self.qualified + self.unqualified

    @property
    def unlabelled(self) -> Floats:
        return self.selected_unlabelled + self.rejected_unlabelled

    def with_labels(self, *, selected_qualify: bool, rejected_qualify: bool) -> "Counts":
        """As they would be if the missing labels were known, and all the same on each side of the decision."""
        nobody = np.zeros_like(self.true_positive)
        return Counts(
            true_positive=self.true_positive + (self.selected_unlabelled if selected_qualify else 0),
            false_positive=self.false_positive + (0 if selected_qualify else self.selected_unlabelled),
            selected_unlabelled=nobody,
            false_negative=self.false_negative + (self.rejected_unlabelled if rejected_qualify else 0),
            true_negative=self.true_negative + (0 if rejected_qualify else self.rejected_unlabelled),
            rejected_unlabelled=nobody,
        )


def divide(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where there is nobody to divide by."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def difference(x1: Floats, n1: Floats, x2: Floats, n2: Floats) -> Floats:
    """x1/n1 - x2/n2, rounded once, so that a threshold such as 0.1 is met exactly when the fractions meet it."""
    return divide(x1 * n2 - x2 * n1, n1 * n2)


def ratio(x1: Floats, n1: Floats, x2: Floats, n2: Floats) -> Floats:
    """x1/n1 over x2/n2, rounded once, so that 3/5 over 3/4 is 0.8 and no less."""
    return divide(x1 * n2, x2 * n1)


def defined(value: float) -> float | None:
    """Results hold None where the arithmetic has NaN."""
    return None if value != value else float(value)


def whole(value: float) -> float:
    """A count of people as an integer, where it is one."""
    return int(value) if value == int(value) else float(value)
