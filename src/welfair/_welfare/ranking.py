"""People in order, from the first to be selected to the last: all together, and within their groups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from welfair._base.arrays import Floats, Ints
from welfair._parity.counts import LABELS
from welfair._welfare.functions.additive import Additive
from welfair._welfare.people import People
from welfair._welfare.solvers.cutoff import reached
from welfair._welfare.unique_rows import first_of_run

_CERTAIN = 1e-11  # a chance this near 0 or 1 is a solver's rounding, and no lottery
_LOG_ROUNDING = 1e-12  # totals whose logarithms are this close are equal


@dataclass(frozen=True)
class Ranking:
    """Everyone in one order. People who are truly tied form one step, and no cut-off can part them."""

    function: Additive
    people: People  # in order
    rows: Ints  # where each of them was in the input

    @classmethod
    def of(cls, function: Additive, people: People) -> "Ranking":
        rows = function.order(people)
        return cls(function, people[rows], rows)

    @cached_property
    def step(self) -> Ints:
        """Counted from 0. People with no benefit all tie, whatever their baselines."""
        benefit, baseline = self.people.benefit, self.people.baseline
        return np.cumsum(first_of_run(benefit, np.where(benefit == 0, 0, baseline))) - 1

    @cached_property
    def log_differential(self) -> Floats:
        size = self.function.log_differential(self.people.benefit, self.people.baseline)
        return np.where(self.people.benefit == 0, -np.inf, size)

    @property
    def rank(self) -> Floats:
        """From 1, in the input's order. A step shares the rank of its first row."""
        firsts = np.flatnonzero(first_of_run(self.step))
        return self.unsorted(firsts[self.step].astype(float) + 1)

    def last(self, places: float) -> int:
        """The position of the person who takes the last place."""
        return min(reached(np.cumsum(self.people.counts), places), len(self.people) - 1)

    def unsorted(self, values: Floats) -> Floats:
        """From the ranking's order back to the input's."""
        restored = np.empty_like(values)
        restored[self.rows] = values
        return restored

    def as_one_group(self) -> "GroupRanking":
        return GroupRanking(self, np.arange(len(self.rows)))

    def by_group(self, group_of_block: Ints, groups: int) -> list["GroupRanking"]:
        group = group_of_block.astype(np.min_scalar_type(groups))[self.people.blocks]
        order = np.argsort(group, kind="stable")
        ends = np.cumsum(np.bincount(group, minlength=groups))
        return [GroupRanking(self, positions) for positions in np.split(order, ends[:-1])]

    def places_to_match(self, chance: Floats) -> float:
        """The fewest places with which the best selection does as much good as this one, given in this order.

        Taking the first k rows gains those among them whom `chance` left out, is spared the harms that `chance`
        does, and loses those whom `chance` took further down. Both totals are summed in logs over only those people,
        so nothing cancels or overflows at any alpha. The answer is the first k at which the gain reaches the loss.
        """
        people, size = self.people, self.log_differential
        taken = people.weighted(chance)
        helped = int(np.count_nonzero(people.benefit > 0))
        harmed = np.flatnonzero((taken > 0) & (people.benefit < 0))
        passed_over = (people.counts - taken)[:helped]
        gained = _log_running_total(np.r_[size[harmed], size[:helped]], np.r_[taken[harmed], passed_over])
        gained = gained[len(harmed) :]
        lost = _log_running_total(size[:helped][::-1], taken[:helped][::-1])[::-1]
        enough = int(np.argmax(gained >= lost - _LOG_ROUNDING))
        if not enough:
            return 0.0
        last = enough - 1  # of which only a part may be needed
        needed = -np.exp(lost[last] - size[last]) * np.expm1(gained[last] - lost[last])
        return float(people.counts[:last].sum() + min(needed, people.counts[last]))


@dataclass(frozen=True)
class GroupRanking:
    """One group's part of a ranking. Cut-off k takes its first k steps."""

    ranking: Ranking
    positions: Ints  # of its rows in the ranking

    @cached_property
    def counts(self) -> Floats:
        return self.ranking.people.counts[self.positions]

    @cached_property
    def rows_taken(self) -> Ints:
        """By each cut-off."""
        return np.flatnonzero(np.r_[first_of_run(self.ranking.step[self.positions]), True])

    def people_taken(self, label_of_block: Ints) -> Floats:
        """By label and cut-off."""
        label = label_of_block[self.ranking.people.blocks[self.positions]]
        return np.array([self._at_cutoffs(self.counts * (label == each)) for each in range(len(LABELS))])

    def first(self, places: float) -> Floats:
        """Each row's chance when the group has so many places."""
        taken = self._at_cutoffs(self.counts)
        after = int(np.searchsorted(taken, places))
        if not 0 < after < len(taken):
            return np.full(len(self.positions), float(after > 0))
        share = (places - taken[after - 1]) / (taken[after] - taken[after - 1])
        return self.mixed(np.array([after - 1, after]), np.array([1 - share, share]))

    def mixed(self, cutoffs: Ints, probabilities: Floats) -> Floats:
        """Each row's chance when the cut-off is drawn with these probabilities."""
        order = np.argsort(cutoffs)
        chance = np.r_[
            np.cumsum(probabilities[order][::-1])[::-1], 0
        ]  # that the cut-off is this one or later
        chance = np.where(chance < _CERTAIN, 0.0, np.where(chance > 1 - _CERTAIN, 1.0, chance))
        return np.repeat(chance, np.diff(np.r_[0, self.rows_taken[cutoffs[order]], len(self.positions)]))

    def _at_cutoffs(self, by_row: Floats) -> Floats:
        return np.asarray(np.r_[0, np.cumsum(by_row)][self.rows_taken])


def _log_running_total(size: Floats, amount: Floats) -> Floats:
    """The log of the running total of amount * exp(size), before each row and after the last."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.logaddexp.accumulate(np.r_[-np.inf, size + np.log(amount)]))
