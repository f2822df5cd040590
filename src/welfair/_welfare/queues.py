"""People lined up within their groups, from the first to be selected to the last."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from welfair._arrays import Floats, Ints
from welfair._welfare.additive import Additive
from welfair._welfare.people import People


@dataclass(frozen=True)
class Ranking:
    """Everyone in one line. People who are truly tied form one step, and no cut-off can part them."""

    function: Additive
    people: People  # in order; `group` is the block, whose remainder by three is the label
    rows: Ints  # where each of them was in the input

    @classmethod
    def of(cls, function: Additive, people: People) -> "Ranking":
        rows = function.order(people)
        return cls(function, people[rows], rows)

    @cached_property
    def step(self) -> Ints:
        benefit, baseline = self.people.benefit, self.people.baseline
        differs = (benefit[1:] != benefit[:-1]) | ((baseline[1:] != baseline[:-1]) & (benefit[1:] != 0))
        return np.cumsum(np.r_[False, differs])

    @cached_property
    def sizes(self) -> Floats:
        return self.people.weighted(np.ones(len(self.people)))

    @cached_property
    def log_differential(self) -> Floats:
        size = self.function.log_differential(self.people.benefit, self.people.baseline)
        return np.where(self.people.benefit == 0, -np.inf, size)

    def last(self, places: float) -> int:
        """The position of the person who takes the last place."""
        return min(int(np.searchsorted(np.cumsum(self.sizes), places * (1 - 1e-13))), len(self.people) - 1)

    def unsorted(self, values: Floats) -> Floats:
        restored = np.empty_like(values)
        restored[self.rows] = values
        return restored

    def queues(self, of_block: Ints, count: int) -> list["Queue"]:
        """One line for each code that `of_block` gives."""
        assert self.people.group is not None
        codes = of_block.astype(np.int16)[self.people.group]
        order = np.argsort(codes, kind="stable")
        return [
            Queue(self, rows) for rows in np.split(order, np.cumsum(np.bincount(codes, minlength=count))[:-1])
        ]

    def places_to_match(self, chance: Floats) -> float:
        """The fewest places with which the best selection does as much good as this one, in this order.

        Only the people on whom the two differ are summed, in logs, so nothing cancels at any alpha.
        """
        helped = int(np.count_nonzero(self.people.benefit > 0))
        with np.errstate(divide="ignore"):
            taken = self.log_differential + np.log(self.sizes * chance)
            missed = (self.log_differential + np.log(self.sizes * (1 - chance)))[:helped]
        gained = np.logaddexp.accumulate(np.r_[np.logaddexp.reduce(taken[helped:], initial=-np.inf), missed])
        lost = np.logaddexp.accumulate(np.r_[-np.inf, taken[:helped][::-1]])[::-1]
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

    ranking: Ranking
    rows: Ints  # positions in the ranking

    @cached_property
    def cuts(self) -> Ints:
        """How many rows each cut-off takes."""
        if not len(self.rows):
            return np.zeros(1, int)
        return np.flatnonzero(np.r_[True, np.diff(self.ranking.step[self.rows]) > 0, True])

    @cached_property
    def taken(self) -> Floats:
        """How many people each cut-off takes."""
        return self.running(self.ranking.sizes[self.rows])

    @cached_property
    def by_label(self) -> Floats:
        """The same for the qualified, the unqualified and the unlabelled."""
        assert self.ranking.people.group is not None
        label, sizes = self.ranking.people.group[self.rows] % 3, self.ranking.sizes[self.rows]
        return np.array([self.running(sizes * (label == each)) for each in range(3)])

    def running(self, values: Floats) -> Floats:
        total = np.zeros(len(values) + 1)
        np.cumsum(values, out=total[1:])
        return total if len(self.cuts) == len(total) else total[self.cuts]

    def first(self, places: float) -> Floats:
        """Each row's chance when the group has so many places."""
        share = np.clip((places - self.taken[:-1]) / np.diff(self.taken), 0, 1)
        return np.repeat(settled(share), np.diff(self.cuts))

    def mixed(self, cutoffs: Ints, odds: Floats) -> Floats:
        """Each row's chance when the cut-off is drawn at these odds."""
        order = np.argsort(cutoffs)
        reach = np.r_[np.cumsum(odds[order][::-1])[::-1], 0]
        return np.repeat(settled(reach), np.diff(np.r_[0, self.cuts[cutoffs[order]], len(self.rows)]))


def settled(chance: Floats) -> Floats:
    """A solver's crumbs are no lottery."""
    return np.where(chance < 1e-11, 0.0, np.where(chance > 1 - 1e-11, 1.0, chance))
