"""The people to choose among."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from welfair._base import threads
from welfair._base.arrays import Bools, Floats, Ints


class Range(NamedTuple):
    """NaN carries through to both ends."""

    least: float
    greatest: float

    @classmethod
    def of(cls, values: Floats) -> "Range":
        """A slice at a time, so that each is read from memory once for both ends."""
        ends = threads.each(
            lambda rows: (values[rows].min(), values[rows].max()), threads.slices(len(values))
        )
        return cls(np.min(ends), np.max(ends)) if ends else cls(0.0, 0.0)


class BySign(NamedTuple):
    """People by block, according to what selection would do to them."""

    harmed: Floats
    indifferent: Floats
    helped: Floats


@dataclass(frozen=True)
class People:
    """One row for each person, or for each set of alike people where there are weights.

    A selection is a `chance` for each row: the share of the row's people who get a place. A block is a set of
    people whom the caller wants counted together. `Groups` gives the group and the label of a tally's blocks.
    """

    benefit: Floats
    baseline: Floats
    weight: Floats | None = None  # positive; None means 1 each
    block: Ints | None = None  # numbered from 0

    def __len__(self) -> int:
        return len(self.benefit)

    def __getitem__(self, rows: Ints | Bools | slice) -> "People":
        return self.by_column(lambda column: column[rows])

    @property
    def blocks(self) -> Ints:
        """`block`, where the caller knows that there is one."""
        assert self.block is not None
        return self.block

    @property
    def columns(self) -> tuple[Any, ...]:
        return self.benefit, self.baseline, self.weight, self.block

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
    def benefits(self) -> Range:
        return Range.of(self.benefit)

    @cached_property
    def baselines(self) -> Range:
        return Range.of(self.baseline)

    def within(self, least: float, most: float) -> bool:
        """Whether every utility lies between these, which NaN does not."""
        if not (np.abs([*self.benefits, *self.baselines]) <= most).all() or self.baselines.least < least:
            return False
        return bool(self.benefits.least >= 0 or self.outcome.min() >= least)

    @cached_property
    def counts(self) -> Floats:
        """How many people each row stands for."""
        return np.ones(len(self)) if self.weight is None else self.weight

    @cached_property
    def total(self) -> float:
        return float(len(self) if self.weight is None else self.weight.sum())

    def weighted(self, values: Floats | Bools) -> Floats:
        return np.asarray(values if self.weight is None else values * self.weight, dtype=float)

    def count(self, rows: Bools) -> float:
        """The number of people in these rows."""
        return float(np.count_nonzero(rows)) if self.weight is None else self.sum(rows)

    def sum(self, values: Floats | Bools) -> float:
        """The total over people."""
        return float(self.weighted(values).sum())

    def sum_by_block(self, values: Floats | Bools, blocks: int) -> Floats:
        return np.asarray(np.bincount(self.blocks, self.weighted(values), blocks), dtype=float)

    def by_sign(self, blocks: int) -> BySign:
        side = np.sign(self.benefit).astype(np.intp) + 1
        people = np.bincount(side * blocks + self.blocks, self.weight, len(BySign._fields) * blocks)
        return BySign(*people.astype(float).reshape(-1, blocks))

    def are_whole(self, places: float) -> bool:
        """Whether people and places come in whole numbers, which survey weights need not."""
        return places == round(places) and (self.weight is None or not (self.weight % 1).any())
