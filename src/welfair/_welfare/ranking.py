"""People lined up within their groups, from the first to be selected to the last."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from welfair._base import threads
from welfair._base.arrays import Bools, Floats, Ints
from welfair._welfare.functions.additive import Additive
from welfair._welfare.people import People
from welfair._welfare.solvers.cutoff import reached
from welfair._welfare.unique_rows import counts


@dataclass(frozen=True)
class Ranking:
    """Everyone in one line. People who are truly tied form one step, and no cut-off can part them."""

    function: Additive
    people: People  # in order; `group` is the block, whose remainder by three is the label
    rows: Ints  # where each of them was in the input
    _queues: dict[tuple[int, bytes], list["Queue"]] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, function: Additive, people: People) -> "Ranking":
        rows = function.order(people)
        ordered: list[Any] = threads.each(
            lambda column: None if column is None else column.take(rows), people.columns
        )
        return cls(function, People(*ordered), rows)

    @cached_property
    def step(self) -> Ints:
        return np.cumsum(np.r_[False, ~self.tied])

    @cached_property
    def tied(self) -> Bools:
        """Whether each row is in the same step as the next."""
        benefit, baseline = self.people.benefit, self.people.baseline
        return np.asarray(
            (benefit[1:] == benefit[:-1]) & ((baseline[1:] == baseline[:-1]) | (benefit[1:] == 0))
        )

    @cached_property
    def sizes(self) -> Floats:
        return counts(self.people)

    @cached_property
    def log_differential(self) -> Floats:
        size = np.empty(len(self.people))

        def fill(rows: slice) -> None:
            size[rows] = self.function.log_differential(self.people.benefit[rows], self.people.baseline[rows])

        threads.each(fill, threads.slices(len(size)))
        size[self.people.benefit == 0] = -np.inf
        return size

    def last(self, places: float) -> int:
        """The position of the person who takes the last place."""
        weight = self.people.weight
        position = np.ceil(places) - 1 if weight is None else reached(np.cumsum(weight), places)
        return int(np.clip(position, 0, len(self.people) - 1))

    def unsorted(self, values: Floats) -> Floats:
        restored = np.empty_like(values)
        restored[self.rows] = values
        return restored

    def queues(self, of_block: Ints, count: int) -> list["Queue"]:
        """One line for each code that `of_block` gives."""
        if (key := (count, of_block.tobytes())) not in self._queues:
            codes = of_block.astype(np.min_scalar_type(count)).take(self.people.codes)
            order = np.argsort(codes, kind="stable")
            starts = np.searchsorted(codes, np.arange(1, count, dtype=codes.dtype), sorter=order)
            steps = self.step if self.tied.any() else None
            self._queues[key] = [Queue(self.people, steps, rows) for rows in np.split(order, starts)]
        return self._queues[key]

    def places_to_match(self, chance: Floats) -> float:
        """The fewest places with which the best selection does as much good as this one, in this order.

        Only the people on whom the two differ are summed, in logs, so nothing cancels at any alpha.
        """
        helped = int(np.count_nonzero(self.people.benefit > 0))
        size, taken = self.log_differential, self.people.weighted(chance)
        harms = helped + np.flatnonzero((taken[helped:] > 0) & (self.people.benefit[helped:] < 0))
        rows = np.r_[harms, :helped]
        gained = _log_totals(size[rows], np.r_[taken[harms], (self.sizes - taken)[:helped]])[len(harms) :]
        lost = _log_totals(size[:helped][::-1], taken[:helped][::-1])[::-1]
        enough = int(np.argmax(gained >= lost - 1e-12))
        if not enough:
            return 0.0
        # Only part of the last row may be needed.
        needed = -np.exp(lost[enough - 1] - self.log_differential[enough - 1])
        needed *= np.expm1(gained[enough - 1] - lost[enough - 1])
        return float(self.sizes[: enough - 1].sum() + min(needed, self.sizes[enough - 1]))


@dataclass(frozen=True)
class Queue:
    """One group's line. Cut-off k takes its first k steps."""

    everyone: People  # in the ranking's order
    step: Ints | None  # of everyone; None if nobody is tied
    rows: Ints  # positions in the ranking

    @cached_property
    def cuts(self) -> Ints:
        """How many rows each cut-off takes."""
        if self.step is None or not len(self.rows):
            return np.arange(len(self.rows) + 1)
        return np.flatnonzero(np.r_[True, np.diff(self.step[self.rows]) > 0, True])

    @cached_property
    def taken(self) -> Floats:
        """How many people each cut-off takes."""
        if self.everyone.weight is None:
            return self.cuts.astype(float)
        return self.at_cuts(np.r_[0, np.cumsum(self.everyone.weight[self.rows])])

    @cached_property
    def by_label(self) -> Floats:
        """The same for the qualified, the unqualified and the unlabelled."""
        label, total = self.everyone.codes[self.rows] % 3, np.zeros((3, len(self.rows) + 1))
        for each in range(3):
            if (has := label == each).any():
                np.cumsum(self.weighted(has.astype(float)), out=total[each, 1:])
        return self.at_cuts(total)

    def weighted(self, values: Floats) -> Floats:
        return values if self.everyone.weight is None else values * self.everyone.weight[self.rows]

    def at_cuts(self, values: Floats) -> Floats:
        """From a value before each row and after the last, to one for each cut-off."""
        return values if self.step is None else values.take(self.cuts, axis=-1)

    def first(self, places: float) -> Floats:
        """Each row's chance when the group has so many places."""
        taken = self.taken
        after = int(np.searchsorted(taken, places))
        if not 0 < after < len(taken):
            return np.full(len(self.rows), float(after > 0))
        share = (places - taken[after - 1]) / (taken[after] - taken[after - 1])
        return self.mixed(np.array([after - 1, after]), np.array([1 - share, share]))

    def mixed(self, cutoffs: Ints, odds: Floats) -> Floats:
        """Each row's chance when the cut-off is drawn at these odds."""
        order = np.argsort(cutoffs)
        reach = np.r_[np.cumsum(odds[order][::-1])[::-1], 0]
        return np.repeat(settled(reach), np.diff(np.r_[0, self.cuts[cutoffs[order]], len(self.rows)]))


def _log_totals(size: Floats, amount: Floats) -> Floats:
    """The log of the running total of amount * exp(size), before each row and after the last."""
    with np.errstate(divide="ignore"):
        if len(size) and np.isfinite(top := size.max()) and top - size.min() < 100:
            return np.asarray(top + np.log(np.cumsum(np.r_[0, amount * np.exp(size - top)])))
        return np.asarray(np.logaddexp.accumulate(np.r_[-np.inf, size + np.log(amount)]))


def settled(chance: Floats) -> Floats:
    """A solver's crumbs are no lottery."""
    return np.where(chance < 1e-11, 0.0, np.where(chance > 1 - 1e-11, 1.0, chance))
