"""People counted by group, decision and label. Every parity figure is a function of these counts.

A *subgroup* is one combination of the keys that were tallied, such as Female, Asian and Sales. A *block* is a
subgroup's people with one label. Elsewhere a block is an opaque number that people carry, so that a selection can be
totalled by block once and read by any grouping. Only this module knows how the counts and the blocks are laid out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from welfair._base.arrays import Bools, Floats, Ints
from welfair._base.errors import InputError
from welfair._parity.counts import LABELS, Counts

MOST_GROUPS = 10_000  # in one table
UNKNOWN = -1  # in place of a position among a grouping's labels
Name = tuple[str, ...]
Column = TypeVar("Column")

# The sums run over subgroup or group, then the power of the weight, the decision and the label.
_PEOPLE, _WEIGHT, _SQUARED_WEIGHT = range(3)
_YES, _NO, _MISSING = range(3)
_POSITIONS = {True: _YES, False: _NO, None: _MISSING}
_DECIDED = _KNOWN = slice(_MISSING)


@dataclass(frozen=True)
class Grouping:
    name: str
    labels: Sequence[str]


class Totals(NamedTuple):
    """A row for each combination of keys, decision and label. Rows may repeat."""

    codes: Ints  # by row and grouping: a position among its labels, or UNKNOWN
    selected: Sequence[bool | None]
    qualified: Sequence[bool | None]
    people: Floats
    weight: Floats
    squared_weight: Floats


@dataclass(frozen=True)
class Tally:
    groupings: Sequence[Grouping]
    labelled: bool
    subgroups: Ints  # the codes of each subgroup that occurs, in rising order
    _sums: Floats

    @classmethod
    def of(cls, groupings: Sequence[Grouping], totals: Totals, *, labelled: bool) -> "Tally":
        subgroups, subgroup = _unique_rows(totals.codes)
        decision = np.array([_POSITIONS[answer] for answer in totals.selected])
        label = np.array([_POSITIONS[answer] for answer in totals.qualified])
        sums = np.zeros((len(subgroups), 3, 3, 3))
        by_power = np.column_stack([totals.people, totals.weight, totals.squared_weight])
        np.add.at(sums, (subgroup, decision, label), by_power)
        return cls(groupings, labelled, subgroups, np.moveaxis(sums, -1, 1))

    @property
    def people(self) -> float:
        return float(self._sums[:, _PEOPLE].sum())

    @property
    def undecided(self) -> float:
        return float(self._sums[:, _PEOPLE, _MISSING].sum())

    @property
    def unlabelled(self) -> float:
        return float(self._sums[:, _PEOPLE, :, _MISSING].sum())

    @property
    def decided(self) -> Counts:
        """Everyone with a decision, whatever their group."""
        return _counts(self._sums[:, _PEOPLE].sum(axis=0))

    @property
    def weight(self) -> float:
        return float(self._sums[:, _WEIGHT].sum())

    @property
    def selected_weight(self) -> float:
        return float(self._sums[:, _WEIGHT, _YES].sum())

    def subgroup(self, codes: Sequence[Any], position: Callable[[Any, list[int]], Any]) -> Any:
        """From a column of codes for each grouping to each row's subgroup. `position` finds values in a list."""
        lowest = int(
            self.subgroups[0, 0]
        )  # every label of a grouping occurs, so the first codes need no lookup
        found, known = codes[0] - lowest, self.subgroups[:, 0] - lowest
        for at in range(1, len(codes)):
            width = len(self.groupings[at].labels) + 1
            pairs, known = np.unique(known * width + self.subgroups[:, at] - UNKNOWN, return_inverse=True)
            found = position(found * width + codes[at] - UNKNOWN, pairs.tolist())
        return found

    def split(self, position: int) -> dict[str | None, "Tally"]:
        """A tally for each label of one grouping that occurs, and last under None for the unknown."""
        codes, labels = self.subgroups[:, position], self.groupings[position].labels
        parts = {}
        for code in sorted(set(codes.tolist()), key=lambda code: (code == UNKNOWN, code)):
            label = None if code == UNKNOWN else labels[code]
            parts[label] = replace(
                self, subgroups=self.subgroups[codes == code], _sums=self._sums[codes == code]
            )
        return parts

    def tables(self, groupings: int) -> list["Groups"]:
        """One for each of the first so many groupings, then one for their intersection."""
        tables = [self.by([position]) for position in range(groupings)]
        if groupings > 1:
            tables.append(self.by(list(range(groupings))))
        return tables

    def by(self, positions: Sequence[int]) -> "Groups":
        """The groups that these groupings make together. Whoever is unknown in any of them is unknown."""
        codes = self.subgroups[:, positions]
        known = (codes != UNKNOWN).all(axis=1)
        found, group = _unique_rows(codes[known])
        by = tuple(self.groupings[at].name for at in positions)
        if len(found) > MOST_GROUPS:
            raise too_many_groups(" and ".join(by))
        of_subgroup = np.full(len(codes), len(found))
        of_subgroup[known] = group
        sums = np.zeros((len(found) + 1, *self._sums.shape[1:]))
        np.add.at(sums, of_subgroup, self._sums)
        labels = [self.groupings[at].labels for at in positions]
        names = [tuple(label[code] for label, code in zip(labels, row)) for row in found.tolist()]
        return Groups(by, positions, names, self.labelled, of_subgroup, sums)


@dataclass(frozen=True)
class Groups:
    """The groups of one table. An array runs over `names`, or over `names_and_unknown` where it says so."""

    by: Name
    positions: Sequence[int]  # of those groupings in the tally
    names: Sequence[Name]
    labelled: bool
    _of_subgroup: Ints
    _sums: Floats  # the people of unknown group come last

    def __len__(self) -> int:
        return len(self.names)

    @property
    def names_and_unknown(self) -> list[tuple[str | None, ...]]:
        return [*self.names, (None,)]

    @cached_property
    def counts(self) -> Counts:
        """People with a decision, whatever their weights."""
        return _counts(self._sums[:-1, _PEOPLE])

    @cached_property
    def weights(self) -> Counts:
        return _counts(self._sums[:-1, _WEIGHT])

    @cached_property
    def squared_weights(self) -> Counts:
        return _counts(self._sums[:-1, _SQUARED_WEIGHT])

    @property
    def undecided(self) -> Floats:
        return np.asarray(self._sums[:-1, _PEOPLE, _MISSING].sum(axis=-1))

    @property
    def unknown(self) -> float:
        """People in none of the groups."""
        return float(self._sums[-1, _PEOPLE].sum())

    @property
    def unknown_weights(self) -> Counts:
        return _counts(self._sums[-1, _WEIGHT])

    @property
    def people(self) -> float:
        """Everyone, with or without a group or a decision."""
        return float(self._sums[:, _PEOPLE].sum())

    @property
    def decided(self) -> float:
        """People with a decision, with or without a group."""
        return float(self._sums[:, _PEOPLE, _DECIDED].sum())

    @property
    def places(self) -> Floats:
        """The weight of the selected, over `names_and_unknown`."""
        return np.asarray(self._sums[:, _WEIGHT, _YES].sum(axis=-1))

    @property
    def places_and_squares(self) -> tuple[float, float]:
        """The sums of the selected people's weights and squared weights, from which their effective number follows."""
        weight, squares = self._sums[:, _WEIGHT:, _YES].sum(axis=(0, 2))
        return weight, squares

    @cached_property
    def labels_depend_on_decision(self) -> Bools:
        """Groups with no label among the rejected, or none among the selected. Their errors cannot be seen."""
        people = self._sums[:, _PEOPLE, _DECIDED]
        labelled = people[..., _KNOWN].sum(axis=-1)  # by group and decision
        unseen = (labelled == 0) & (people[..., _MISSING] > 0)
        unseen_in_all = (labelled.sum(axis=0) == 0) & unseen.any(axis=0)
        return np.asarray(unseen[:-1].any(axis=-1) | unseen_in_all.any())

    def labels_seen(self, among: Bools) -> bool:
        return not self.labels_depend_on_decision[among].any()

    def large(self, min_group: int) -> Bools:
        return self.counts.people >= min_group

    def comparable(self, min_group: int) -> Bools:
        """The groups that a parity binds: the large ones, unless fewer than two would be left."""
        large = self.large(max(min_group, 1))
        return large if large.sum() >= 2 else self.counts.people > 0

    def only(self, kept: Sequence[int]) -> "Groups":
        """Without the counts of the other groups. In totals by block, their people pass for unknown."""
        position = np.full(len(self) + 1, len(kept))
        position[list(kept)] = range(len(kept))
        names = [self.names[at] for at in kept]
        return replace(
            self, names=names, _of_subgroup=position[self._of_subgroup], _sums=self._sums[[*kept, -1]]
        )

    @cached_property
    def of_block(self) -> Ints:
        """Each block's position in `names_and_unknown`."""
        return np.repeat(self._of_subgroup, len(LABELS))

    @property
    def label_of_block(self) -> Ints:
        """Each block's position in `LABELS`."""
        return np.tile(np.arange(len(LABELS)), len(self._of_subgroup))

    def total(self, by_block: Floats) -> Floats:
        """Over `names_and_unknown`."""
        return np.asarray(np.bincount(self.of_block, by_block, len(self) + 1), dtype=float)

    def named_total(self, by_block: Floats) -> Floats:
        return self.total(by_block)[:-1]

    def totals(self, by_block: Floats) -> Floats:
        """`total` for many selections at once. The last axis runs over blocks."""
        return np.asarray(self._by_label(by_block).sum(axis=-1))

    def counts_of(self, selected: Floats, everyone: Floats) -> Counts:
        """What the counts would be under one or many selections. The last axis of each array runs over blocks."""
        chosen, people = (self._by_label(by_block)[..., :-1, :] for by_block in (selected, everyone))
        return Counts.of(
            np.minimum(chosen, people), people
        )  # sums of weights can pass their total by rounding

    def _by_label(self, by_block: Floats) -> Floats:
        """The last axis becomes two: `names_and_unknown`, and `LABELS`."""
        by_subgroup = by_block.reshape(*by_block.shape[:-1], -1, len(LABELS))
        order = np.argsort(self._of_subgroup, kind="stable")
        starts = np.searchsorted(self._of_subgroup[order], np.arange(len(self) + 1))
        nobody = np.zeros_like(
            by_subgroup[..., :1, :]
        )  # so that the unknown have a row even if there are none
        return np.add.reduceat(np.concatenate([by_subgroup[..., order, :], nobody], axis=-2), starts, axis=-2)


def block(subgroup: Column, qualified: Any = 0, unqualified: Any = 0) -> Column:
    """From a position in `Tally.subgroups`, and 1 or 0 for each label. It takes arrays or column expressions."""
    label = _MISSING + (_YES - _MISSING) * qualified + (_NO - _MISSING) * unqualified
    packed: Column = subgroup * len(LABELS) + label  # type: ignore[operator]
    return packed


def too_many_groups(name: str) -> InputError:
    return InputError(
        f'Grouping by "{name}" makes over {MOST_GROUPS:,} groups, the limit for a table. If it is an '
        'identifier, name another column; if it is a number, band it with an expression such as "age >= 40".',
        "group",
    )


def _counts(sums: Floats) -> Counts:
    """From an array whose last two axes are the decision and the label."""
    return Counts(
        true_positive=sums[..., _YES, _YES],
        false_positive=sums[..., _YES, _NO],
        selected_unlabelled=sums[..., _YES, _MISSING],
        false_negative=sums[..., _NO, _YES],
        true_negative=sums[..., _NO, _NO],
        rejected_unlabelled=sums[..., _NO, _MISSING],
    )


def _unique_rows(codes: Ints) -> tuple[Ints, Ints]:
    """The unique rows in rising order, and each row's position among them."""
    inverse = np.zeros(len(codes), int)
    first = inverse[:1]
    for column in codes.T:
        digit = column - UNKNOWN
        key = inverse * (digit.max(initial=0) + 1) + digit
        _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
    return codes[first], inverse
