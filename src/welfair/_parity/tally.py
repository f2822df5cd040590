"""People counted by group, decision and label. Every parity figure is a function of these counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from welfair._base.arrays import Bools, Floats, Ints
from welfair._base.errors import InputError
from welfair._parity.metrics import Counts

MOST_GROUPS = 10_000  # in one table
YES, NO, MISSING = range(3)  # positions on the decision and label axes
Name = tuple[str, ...]


@dataclass(frozen=True)
class Grouping:
    name: str
    labels: Sequence[str]


@dataclass(frozen=True)
class Tally:
    """One cell for each combination of the groupings that occurs."""

    groupings: Sequence[Grouping]
    codes: Ints  # cell, grouping: a position in the grouping's labels, or -1 for unknown
    sums: Floats  # cell, moment (people, weight, squared weight), decision, label
    labelled: bool

    def __getitem__(self, cells: Bools) -> "Tally":
        return replace(self, codes=self.codes[cells], sums=self.sums[cells])

    @property
    def people(self) -> float:
        return float(self.sums[:, 0].sum())

    def tables(self, groupings: int) -> list["Groups"]:
        """One for each of the first so many groupings, then their intersection."""
        positions = [[at] for at in range(groupings)] + [list(range(groupings))] * (groupings > 1)
        return list(map(self.by, positions))

    def by(self, positions: Sequence[int]) -> "Groups":
        codes = self.codes[:, positions]
        known = (codes >= 0).all(axis=1)
        found, inverse = distinct_rows(codes[known])
        by = tuple(self.groupings[at].name for at in positions)
        if len(found) > MOST_GROUPS:
            raise too_many_groups(" and ".join(by))
        of_cell = np.full(len(codes), len(found))
        of_cell[known] = inverse
        sums = np.zeros((len(found) + 1, *self.sums.shape[1:]))
        np.add.at(sums, of_cell, self.sums)
        labels = [self.groupings[at].labels for at in positions]
        names = [tuple(label[code] for label, code in zip(labels, row)) for row in found.tolist()]
        return Groups(by, positions, names, of_cell, sums, self.labelled)


@dataclass(frozen=True)
class Groups:
    """The groups of one table. On the group axis of `sums`, the people of unknown group come last."""

    by: Name
    positions: Sequence[int]  # of those groupings in the tally
    names: Sequence[Name]
    of_cell: Ints
    sums: Floats
    labelled: bool

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def heads(self) -> Counts:
        """People, whatever their weights."""
        return self._moment(0)

    @cached_property
    def weights(self) -> Counts:
        return self._moment(1)

    @cached_property
    def squares(self) -> Counts:
        return self._moment(2)

    @cached_property
    def labels_depend_on_decision(self) -> Bools:
        """Groups with no label among the rejected, or none among the selected. Their errors cannot be seen."""
        people = self.sums[:, 0, :MISSING]
        unseen = (people[..., :MISSING].sum(axis=-1) == 0) & (people[..., MISSING] > 0)
        nowhere = (people[..., :MISSING].sum(axis=(0, -1)) == 0) & unseen.any(axis=0)
        return np.asarray(unseen[:-1].any(axis=-1) | nowhere.any())

    def labels_seen(self, bound: Bools) -> bool:
        return not self.labels_depend_on_decision[bound].any()

    def collect(self, by_cell: Floats) -> Floats:
        """Sum the second-last axis from cells to groups, with the unknown last."""
        order = np.argsort(self.of_cell, kind="stable")
        starts = np.searchsorted(self.of_cell[order], np.arange(len(self) + 1))
        padded = np.concatenate([by_cell[..., order, :], np.zeros_like(by_cell[..., :1, :])], axis=-2)
        return np.add.reduceat(padded, starts, axis=-2)

    def total(self, by_block: Floats) -> Floats:
        """From blocks to groups, with the unknown last."""
        return np.asarray(np.bincount(self.of_block, by_block, len(self) + 1), dtype=float)

    @cached_property
    def of_block(self) -> Ints:
        """The group of each block. A cell has three blocks, one for each label."""
        return np.repeat(self.of_cell, 3)

    @property
    def names_and_unknown(self) -> list[tuple[str | None, ...]]:
        return [*self.names, (None,)]

    def comparable(self, min_group: int) -> Bools:
        """The groups that a parity binds: the large ones, unless fewer than two would be left."""
        large = self.large(max(min_group, 1))
        return large if large.sum() >= 2 else self.heads.people > 0

    def large(self, min_group: int) -> Bools:
        return self.heads.people >= min_group

    def _moment(self, moment: int) -> Counts:
        return Counts(*self.sums[:-1, moment, :MISSING].reshape(-1, 6).T)


def distinct_rows(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct rows in order, and each row's position among them."""
    inverse = np.zeros(len(codes), int)
    first = inverse[:1]
    for column in codes.T:
        key = inverse * (column.max(initial=0) + 2) + column + 1
        _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
    return codes[first], inverse


def too_many_groups(name: str) -> InputError:
    return InputError(
        f'Grouping by "{name}" makes over {MOST_GROUPS:,} groups, the limit for a table. If it is an '
        'identifier, name another column; if it is a number, band it with an expression such as "age >= 40".'
    )
