"""The floor scan: the best selection where what a person counts for depends on the worst-off utility.

Given that floor, everyone below it must be lifted, and the other lifts go to the largest gains. Trying
every floor would take a pass over the people for each. But the gain at one floor's cut-off is a price for
a lift, and at a fixed price each person's best term is piecewise linear in the floor. So one pass bounds
all the floors at once (a Lagrangian bound), and few of them ever need trying.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from welfair._base.arrays import Floats
from welfair._welfare.people import People
from welfair._welfare.solvers.cutoff import cut
from welfair._welfare.unique_rows import counts


class Floored(ABC):
    """Welfare as a sum of terms that never fall as a person's utility or the floor rises."""

    @abstractmethod
    def term(self, utility: Floats, floor: float) -> Floats:
        """What each utility counts for."""

    @abstractmethod
    def gain(self, people: People, floor: Floats | float) -> Floats:
        """What a lift adds to each term, without the rounding of a subtraction where it adds the benefit."""

    @abstractmethod
    def bends(self, people: People, price: float) -> list[Floats]:
        """The floors at which each person's term starts rising with the floor, stops, starts again...

        The term is the better of staying and of a lift at `price`, until the floor passes the baseline and
        forces the lift. Where it rises, its slope is 1.
        """

    def total(self, people: People, chance: Floats, floor: float) -> float:
        low, high = self.term(people.baseline, floor), self.term(people.outcome, floor)
        return people.sum((1 - chance) * low + chance * high)

    def lift(self, people: People, lifts: float, least: float = -math.inf) -> Floats:
        """The best chances that leave nobody under `least`. Rows rise by baseline; no benefit is negative.

        Of floors with equal welfare the highest wins, as leximin asks.
        """
        floors = _floors(people, lifts, least)
        bound = np.full(len(floors), np.inf)
        # In this unit, `cut` takes gains as equal when they differ by the rounding of a typical utility.
        typical = (np.abs(people.baseline) + np.abs(people.outcome))[people.benefit > 0]
        unit = float(np.median(typical)) / 100
        best, best_floor, most, noise, trial = np.zeros(0), -math.inf, -math.inf, 0.0, 0
        while True:
            floor = float(floors[trial])
            gain = self.gain(people, floor)
            chance = cut(people, np.where(people.baseline < floor, np.inf, gain / unit), lifts).chance
            welfare = self.total(people, chance, floor)
            noise = max(noise, 4e-15 * (abs(welfare) + 2 * people.total * abs(floor)))
            if welfare > most + noise or (welfare >= most - noise and floor > best_floor):
                best, best_floor, most = chance, floor, max(most, welfare)
            rise = self._rise(people, floors, price=float(gain[chance < 1].max(initial=0)))
            bound = np.minimum(bound, welfare + (rise - rise[trial]))
            live = np.where(floors > best_floor, bound >= most - noise, bound > most + noise)
            live[trial] = False
            if not live.any():
                return best
            floors, bound = floors[live], bound[live]
            trial = int(np.flatnonzero(bound >= bound.max() - noise)[-1])

    def _rise(self, people: People, floors: Floats, price: float) -> Floats:
        """The bound on each floor's welfare at this price for a lift, less the bound on the first."""
        size, weight = len(floors), counts(people)
        forced = np.searchsorted(floors, people.baseline, side="right")
        loss = np.maximum(price - self.gain(people, people.baseline), 0)
        step = np.bincount(forced, -weight * loss, size + 1)[1:size].astype(float)
        slope = np.zeros(size)
        for turn, bend in enumerate(self.bends(people, price)):
            sign, inside = (-1) ** turn, (bend > floors[0]) & (bend < floors[-1])
            after = np.searchsorted(floors, bend[inside])
            slope += sign * (
                people.sum(bend <= floors[0]) + np.bincount(after, weight[inside], size).cumsum()
            )
            step += sign * np.bincount(after, weight[inside] * (floors[after] - bend[inside]), size)[1:]
        return np.concatenate([[0], np.cumsum(step + slope[:-1] * np.diff(floors))])


def _floors(people: People, lifts: float, least: float) -> Floats:
    """Every utility that the worst-off person can have, from `least` up to the maximin value."""
    within_reach = np.searchsorted(np.cumsum(counts(people)), lifts * (1 + 1e-13), side="right") + 1
    return np.unique(np.clip(people.baseline[:within_reach], least, people.outcome.min()))
