"""The people to choose among."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from welfair._base import threads
from welfair._base.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class People:
    """One row for each person, or for each set of alike people where there are weights.

    A selection is a `chance` for each row: the share of the row's people who get a place.
    """

    benefit: Floats
    baseline: Floats
    weight: Floats | None = None  # positive; None means 1 each
    group: Ints | None = None  # codes from 0

    def __len__(self) -> int:
        return len(self.benefit)

    def __getitem__(self, rows: Ints | Bools | slice) -> "People":
        return self.by_column(lambda column: column[rows])

    @property
    def codes(self) -> Ints:
        """`group`, where the caller knows that there is one."""
        assert self.group is not None
        return self.group

    @property
    def columns(self) -> tuple[Any, ...]:
        return self.benefit, self.baseline, self.weight, self.group

    def by_column(self, change: Callable[[Any], Any]) -> "People":
        changed: list[Any] = [None if column is None else change(column) for column in self.columns]
        return People(*changed)

    @cached_property
    def outcome(self) -> Floats:
        """Utility if selected."""
        return self.baseline + self.benefit

    @cached_property
    def logs(self) -> tuple[Floats, Floats]:
        """Of the baseline and the outcome."""
        return np.log(self.baseline), np.log(self.outcome)

    @cached_property
    def ends(self) -> Floats:
        """The least benefit and baseline, then the greatest. NaN carries through."""
        if not len(self):
            return np.zeros((2, 2))

        def of(rows: slice) -> list[list[float]]:
            benefit, baseline = self.benefit[rows], self.baseline[rows]
            return [[benefit.min(), baseline.min()], [benefit.max(), baseline.max()]]

        least, most = np.swapaxes(threads.each(of, threads.slices(len(self))), 0, 1)
        return np.array([least.min(axis=0), most.max(axis=0)])

    def within(self, least: float, most: float) -> bool:
        """Whether every utility lies between these, which NaN does not."""
        benefit, baseline = self.ends[0]
        if not ((np.abs(self.ends) <= most).all() and baseline >= least):
            return False
        return bool(baseline + min(benefit, 0) >= least or self.outcome.min() >= least)

    @cached_property
    def total(self) -> float:
        return float(len(self) if self.weight is None else self.weight.sum())

    def weighted(self, values: Floats | Bools) -> Floats:
        return np.asarray(values if self.weight is None else values * self.weight, dtype=float)

    def sum(self, values: Floats | Bools) -> float:
        """The total over people; of a mask, the number of people."""
        if self.weight is None and values.dtype == bool:
            return float(np.count_nonzero(values))
        return float(self.weighted(values).sum())

    def sum_by_group(self, values: Floats | Bools, groups: int) -> Floats:
        if values.dtype == bool and self.weight is None:
            return np.bincount(2 * self.codes + values, minlength=2 * groups)[1::2].astype(float)
        return np.asarray(np.bincount(self.codes, self.weighted(values), groups), dtype=float)
