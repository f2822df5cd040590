"""The people to choose among."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from welfair._arrays import Bools, Floats, Ints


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
        return People(
            self.benefit[rows],
            self.baseline[rows],
            None if self.weight is None else self.weight[rows],
            None if self.group is None else self.group[rows],
        )

    @cached_property
    def outcome(self) -> Floats:
        """Utility if selected."""
        return self.baseline + self.benefit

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
        assert self.group is not None
        return np.asarray(np.bincount(self.group, self.weighted(values), groups), dtype=float)
