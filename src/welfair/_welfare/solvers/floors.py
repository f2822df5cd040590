"""The best selection where what a person counts for depends on the floor: the worst-off person's utility.

It maximises the sum of term(u, floor) over people, by giving a fixed number of them an upgrade from their baseline
to their outcome. For one floor the answer is simple: everyone below it must be upgraded, and the other upgrades go
to the largest gains. Trying every floor would take a pass over the people for each, so this is branch and bound with
a Lagrangian bound:

1. Solve exactly at one floor. The gain at its cut-off is the dual value of an upgrade.
2. At that dual value each person's best term is piecewise linear in the floor, so one pass over their breakpoints
   bounds the welfare at all the floors at once.
3. Drop the floors whose bound cannot beat the best so far, and repeat at the one with the highest bound.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from welfair._base.arrays import Floats
from welfair._base.tolerances import SUM_ROUNDING
from welfair._welfare.people import People
from welfair._welfare.solvers.cutoff import cut

_TERM_ROUNDING = 4e-15  # of a sum of terms, as a share of their size


class Floored(ABC):
    """Welfare as a sum of terms that never fall as a person's utility or the floor rises."""

    @abstractmethod
    def term(self, utility: Floats, floor: float) -> Floats:
        """What each utility counts for."""

    @abstractmethod
    def gain(self, people: People, floor: Floats | float) -> Floats:
        """What an upgrade adds to each term, without the rounding of a subtraction where it adds the benefit."""

    @abstractmethod
    def breakpoints(self, people: People, dual: float) -> list[Floats]:
        """The floors at which each person's term starts rising with the floor, stops, starts again...

        The term is the better of staying and of an upgrade that costs `dual`, until the floor passes the baseline
        and forces the upgrade. Where it rises, its slope is 1.
        """

    def total(self, people: People, chance: Floats, floor: float) -> float:
        low, high = self.term(people.baseline, floor), self.term(people.outcome, floor)
        return people.sum((1 - chance) * low + chance * high)

    def upgrade(self, people: People, upgrades: float, least: float = -math.inf) -> Floats:
        """The best chances that leave nobody under `least`. Rows rise by baseline; no benefit is negative.

        Of floors with equal welfare the highest wins, as leximin asks.
        """
        floors = _possible_floors(people, upgrades, least)
        bound = np.full(len(floors), np.inf)
        # In this unit, `cut` takes gains as equal when they differ by the rounding of a typical utility.
        sizes = (np.abs(people.baseline) + np.abs(people.outcome))[people.benefit > 0]
        unit = float(np.median(sizes)) / 100
        best, best_floor, most = np.zeros(0), -math.inf, -math.inf
        tolerance, trial = 0.0, 0
        while True:
            floor = float(floors[trial])
            gain = self.gain(people, floor)
            chance = cut(people, np.where(people.baseline < floor, np.inf, gain / unit), upgrades).chance
            welfare = self.total(people, chance, floor)
            tolerance = max(tolerance, _TERM_ROUNDING * (abs(welfare) + 2 * people.total * abs(floor)))
            if welfare > most + tolerance or (welfare >= most - tolerance and floor > best_floor):
                best, best_floor, most = chance, floor, max(most, welfare)

            rise = self._lagrangian(people, floors, dual=float(gain[chance < 1].max(initial=0)))
            bound = np.minimum(bound, welfare + (rise - rise[trial]))
            could_win = np.where(floors > best_floor, bound >= most - tolerance, bound > most + tolerance)
            could_win[trial] = False
            if not could_win.any():
                return best
            floors, bound = floors[could_win], bound[could_win]
            trial = int(np.flatnonzero(bound >= bound.max() - tolerance)[-1])

    def _lagrangian(self, people: People, floors: Floats, dual: float) -> Floats:
        """The bound on each floor's welfare at this dual value, less the bound on the first."""
        size, weight = len(floors), people.counts
        forced_from = np.searchsorted(floors, people.baseline, side="right")
        loss_if_forced = np.maximum(dual - self.gain(people, people.baseline), 0)
        step = np.bincount(forced_from, -weight * loss_if_forced, size + 1)[1:size].astype(float)
        slope = np.zeros(size)
        for turn, breakpoints in enumerate(self.breakpoints(people, dual)):
            sign = (-1) ** turn
            inside = (breakpoints > floors[0]) & (breakpoints < floors[-1])
            after = np.searchsorted(floors, breakpoints[inside])
            passed = (
                people.count(breakpoints <= floors[0]) + np.bincount(after, weight[inside], size).cumsum()
            )
            slope += sign * passed
            step += (
                sign * np.bincount(after, weight[inside] * (floors[after] - breakpoints[inside]), size)[1:]
            )
        return np.concatenate([[0], np.cumsum(step + slope[:-1] * np.diff(floors))])


def _possible_floors(people: People, upgrades: float, least: float) -> Floats:
    """Every utility that the worst-off person can have, from `least` up to the maximin value."""
    within_reach = np.searchsorted(np.cumsum(people.counts), upgrades * (1 + SUM_ROUNDING), side="right") + 1
    return np.unique(np.clip(people.baseline[:within_reach], least, people.outcome.min()))
